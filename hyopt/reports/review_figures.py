"""Figures 1 to 3 of Fouskakis and Draper."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from hyopt.core.arrays import Array
from hyopt.reports.page import COLORS, figure, png, safe_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Columns = Mapping[str, Array]


def figure_files(number: int, columns: Columns, title: str) -> dict[str, bytes]:
    """The figure, and its data."""
    with figure(7.5, 5.2 if number == 3 else 3.8) as drawing:
        (_draw_subsets, _draw_schedules, _draw_trace)[number - 1](drawing, columns)
        drawing.suptitle(title)
        picture = png(drawing)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {f"figure{number}.png": picture, f"figure{number}.csv": safe_csv(list(columns), rows)}


def _draw_subsets(drawing: "Figure", columns: Columns) -> None:
    axes, sizes = drawing.subplots(), np.unique(columns["variables"])
    groups = [columns["utility"][columns["variables"] == size] for size in sizes]
    axes.boxplot(groups, positions=sizes, flierprops={"markersize": 2}, medianprops={"color": COLORS[1]})
    axes.set(xlabel="variables in the subset", ylabel="expected utility for each case")


def _draw_schedules(drawing: "Figure", columns: Columns) -> None:
    axes = drawing.subplots()
    for name in list(columns)[1:]:
        axes.plot(columns["iteration"], columns[name], label=name)
    axes.set(xlabel="iteration", ylabel="temperature")
    axes.legend()


def _draw_trace(drawing: "Figure", columns: Columns) -> None:
    top, bottom = drawing.subplots(2, sharex=True)
    lines = [
        (top, "utility", "apparent expected utility"),
        (top.twinx(), "splits", "N, the splits"),
        (bottom, "variables", "variables in the subset"),
        (bottom.twinx(), "temperature", "temperature"),
    ]
    for index, (axes, name, label) in enumerate(lines):
        on_right = bool(index % 2)
        axes.plot(
            columns["iteration"], columns[name], color=COLORS[on_right], linewidth=1.5 if on_right else 0.7
        )
        axes.set_ylabel(label, color=COLORS[on_right])
        axes.grid(not on_right)
    bottom.set_xlabel("iteration")
