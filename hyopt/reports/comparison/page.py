"""A comparison as a page with its figures."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from hyopt.analysis.comparison.summary import Comparison, anytime
from hyopt.reports.comparison import summary
from hyopt.reports.page import COLORS, figure, image, png, render

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curves = Mapping[str, Sequence[Mapping[str, Any]]]
"""For some settings, the `curve` of each run's result.json."""
RANKED_ON_PAGE = 15


def comparison_files(
    comparison: Comparison, curves: Curves, title: str, notes: Sequence[str]
) -> dict[str, bytes]:
    with figure(7.5, 3.8) as drawing:
        caption = _draw_boxes(drawing, comparison)
        boxes, boxes_file = image(drawing, caption), png(drawing)
    with figure(8.5, 3.6 + 0.25 * len(curves)) as drawing:
        _draw_curves(drawing, curves)
        progress, progress_file = image(drawing, "The best value so far"), png(drawing)
    page = render(
        "comparison.html",
        title=title,
        notes=notes,
        headline=summary.headline(comparison),
        boxes=boxes,
        caption=caption,
        progress=progress,
        ranking=summary.ranking_table(comparison, RANKED_ON_PAGE),
        everything=summary.ranking_table(comparison),
        algorithms=summary.algorithm_tables(comparison),
        effects=summary.effect_tables(comparison),
    )
    return {
        "report.html": page,
        "runs.csv": summary.tidy_csv(comparison.runs),
        "ranking.csv": summary.tidy_csv(comparison.settings.assign(metric=comparison.metric).reset_index()),
        "algorithms.png": boxes_file,
        "anytime.png": progress_file,
    }


def _draw_boxes(drawing: "Figure", comparison: Comparison) -> str:
    """The review's Figure 4, or the spread over seeds if algorithms have one setting. Gives the caption."""
    names, axes = list(comparison.algorithms.index), drawing.subplots()
    if over_settings := len(comparison.settings) > len(names):
        frame, column = comparison.settings, "mean"
    else:
        frame, column = comparison.runs, comparison.metric
    groups = [frame.loc[frame["algo"] == name, column].to_numpy() for name in names]
    labels = [
        f"{name}\n{len(group)} setting{'s' * (len(group) > 1)}" if over_settings else name
        for name, group in zip(names, groups, strict=True)
    ]
    axes.boxplot(groups, tick_labels=labels, widths=0.5, showfliers=False, medianprops={"color": "black"})
    rng = np.random.default_rng(0)
    for place, (group, color) in enumerate(zip(groups, cycle(COLORS)), 1):
        jitter = rng.uniform(-0.2, 0.2, len(group)) * (len(group) > 1)
        axes.scatter(
            place + jitter, group, s=14 if len(group) > 1 else 40, color=color, alpha=0.6, linewidths=0
        )
    axes.set_ylabel(summary.label(comparison.metric))
    axes.grid(axis="x", visible=False)
    if comparison.metric.endswith("recovery"):
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return "Each point is one setting's mean over its seeds." if over_settings else "Each point is one run."


def _draw_curves(drawing: "Figure", curves: Curves) -> None:
    panels = drawing.subplots(1, 2, sharey=True)
    for axes, axis in zip(panels, ("evaluations", "seconds"), strict=True):
        for (setting, runs), color in zip(curves.items(), cycle(COLORS)):
            band = anytime(runs, axis).astype(float)
            axes.plot(
                band.index,
                band["median"],
                color=color,
                label=textwrap.fill(setting, 125),
                drawstyle="steps-post",
            )
            axes.fill_between(
                band.index, band["low"], band["high"], color=color, alpha=0.15, lw=0, step="post"
            )
        axes.set(xscale="log", xlabel=axis)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
    panels[0].set_ylabel("best value so far")
    drawing.legend(handles=panels[0].lines, loc="outside lower left", fontsize=8)
