"""The tables and figures of Mühlenbein and Zimmermann as text, files and a page."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hyopt.analysis.passage.paper import Row, jump
from hyopt.reports.page import figure, image, png, render, safe_csv
from hyopt.reports.passage.summary import draw_by_beta, draw_by_size, label_steps
from hyopt.reports.table import TextTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HEADINGS = {
    "table1": ("Table 1: Jump, size 1, constant β", "Eq. 26 is the paper's estimate at its own β."),
    "table2": ("Table 2: Jump, size gap + 1, β = 10", ""),
    "table3": (
        "Table 3: OneMax by neighborhood size",
        "The paper's caption says β = inf, but it prints β = 10.",
    ),
    "table4": ("Table 4: Jump, size 1, the best β for each state", ""),
    "table5": (
        "Table 5: functions with many optima",
        "The paper simulated these, and its f3 lacks two values.",
    ),
    "measured": (
        "VNS and UMDA, measured beside the exact times",
        "Mean steps. Best β and best schedule use size 1; wide is the paper's size at β = inf. "
        "Measured figures are the steps of all runs for each success, ± a standard error. "
        "UMDA starts at random, the others at all zeros.",
    ),
}


def paper_tables(tables: Mapping[str, Sequence[Row]]) -> list[TextTable]:
    formatted = []
    for name, rows in tables.items():
        title, note = _HEADINGS[name]
        digits = 4 if name == "measured" else 7
        cells = [[_cell(value, digits) for value in row.values()] for row in rows]
        formatted.append(TextTable(title, list(rows[0]), cells, note))
    return formatted


def paper_files(tables: Mapping[str, Sequence[Row]]) -> dict[str, bytes]:
    files = {
        f"{name}.csv": safe_csv(list(rows[0]), [[*row.values()] for row in rows])
        for name, rows in tables.items()
    }
    images = []
    for number, draw in enumerate((_draw_temperatures, _draw_sizes), 1):
        with figure() as drawing:
            axes = drawing.subplots()
            draw(axes)
            label_steps(axes)
            axes.set_ylabel("mean steps to the optimum")
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
            files[f"figure{number}.png"] = png(drawing)
            images.append(image(drawing, axes.get_title()))
    return files | {"report.html": render("passage_paper.html", tables=paper_tables(tables), images=images)}


def _draw_temperatures(axes: "Axes") -> None:
    for gap in (0, 1, 4):
        draw_by_beta(axes, jump(16, gap), np.linspace(0, 4, 401), label=f"gap {gap}")
    axes.set_title("Figure 1: Jump on 16 bits, size 1")


def _draw_sizes(axes: "Axes") -> None:
    for n in (32, 64, 128, 256):
        chain = jump(n, 0, line=True)
        times = {size: chain.resized(size).log_means(np.array([math.inf]))[0] for size in range(1, 51)}
        draw_by_size(axes, times, label=f"n = {n}")
    axes.set_title("Figure 2: the line with no gap, β = inf")


def _cell(value: object, digits: int) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "–"
    return f"{value:.0f}" if 10**digits <= value < 1e7 else f"{value:.{digits}g}"
