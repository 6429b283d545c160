"""The figures of a comparison."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from hyopt.analysis.comparison.summary import Analysis, anytime
from hyopt.reports.comparison.formats import metric_name, short
from hyopt.reports.page import COLORS, WIDTH, legend
from hyopt.reports.table import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FEWEST_IN_A_BOX = 5
_LABEL, _SIDE_LABEL = 50, 14
"""The characters that fit in a line, and beside an axis."""


def draw_seeds(drawing: "Figure", analysis: Analysis, settings: Sequence[str]) -> None:
    """A row for each setting, with its runs, its mean and the mean's interval."""
    axes, places = _rows(drawing, settings)
    rng = np.random.default_rng(0)
    for place, setting, color in zip(places, settings, cycle(COLORS), strict=False):
        values, row = analysis.scores.loc[setting].dropna(), analysis.ranking.loc[setting]
        axes.scatter(values, place + rng.uniform(-0.1, 0.1, len(values)), s=14, color=color, alpha=0.5, lw=0)
        axes.errorbar(
            row["mean"],
            place,
            xerr=row["high"] - row["mean"],
            fmt="D",
            ms=4,
            color="black",
            lw=1.2,
            capsize=4,
        )
    axes.set_xlabel(metric_name(analysis))
    _format_scores(axes.xaxis, analysis)


def draw_critical_difference(drawing: "Figure", analysis: Analysis, settings: Sequence[str]) -> None:
    """Mean ranks, with a bar under each largest group that lies within the critical difference."""
    assert analysis.friedman
    ranks, critical = analysis.means[list(settings)].to_numpy(), analysis.friedman.critical_difference
    ends = np.searchsorted(ranks, ranks + critical, side="right") - 1
    groups = [
        (first, last) for first, last in enumerate(ends) if last > max(first, ends[first - 1] if first else 0)
    ]
    axes, places = _rows(drawing, settings, 0.9 + 0.2 * len(groups))
    floor = places[-1] + 0.45
    for place, rank, color in zip(places, ranks, cycle(COLORS), strict=False):
        axes.plot(rank, place, "o", color=color, zorder=3)
        axes.vlines(rank, place, floor + 0.2 * len(groups), color=color, lw=0.8, alpha=0.35)
    for level, (first, last) in enumerate(groups):
        axes.plot(
            ranks[[first, last]], [floor + 0.2 * level] * 2, color="black", lw=3.5, solid_capstyle="round"
        )
    ruler = floor + 0.2 * len(groups) + 0.45
    axes.plot(ranks[0] + np.array([0, critical]), [ruler] * 2, "|-", color="#5a6572")
    axes.annotate(
        f"critical difference {critical:.2f}",
        (ranks[0], ruler),
        (3, 4),
        textcoords="offset points",
        color="#5a6572",
    )
    axes.set_xlabel("mean rank (lower is better)")


def draw_boxes(drawing: "Figure", analysis: Analysis) -> None:
    """The review's Figure 4. An algorithm with few settings shows their intervals, since a box would mean nothing."""
    drawing.set_size_inches(WIDTH, 3.4)
    axes, rng, labels = drawing.subplots(), np.random.default_rng(0), []
    for place, (name, color) in enumerate(zip(analysis.algorithms.index, cycle(COLORS))):
        own = analysis.ranking[analysis.ranking["algo"] == name]
        means = analysis.means[own.index]
        labels.append(f"{name}\n{len(own)} setting{'s' * (len(own) > 1)}")
        if len(own) >= FEWEST_IN_A_BOX:
            axes.boxplot(
                means, positions=[place], widths=0.5, showfliers=False, medianprops={"color": "black"}
            )
            axes.scatter(place + rng.uniform(-0.2, 0.2, len(own)), means, s=14, color=color, alpha=0.6, lw=0)
        else:
            places = place + 0.12 * (np.arange(len(own)) - (len(own) - 1) / 2)
            axes.errorbar(
                places,
                means,
                None if analysis.is_across else own["high"] - means,
                fmt="o",
                ms=4,
                color=color,
                capsize=3,
            )
    axes.set_xticks(range(len(labels)), labels, rotation=90 * (len(labels) > 5))
    axes.set(
        xlim=(-0.5, len(labels) - 0.5), ylabel="mean rank" if analysis.is_across else metric_name(analysis)
    )
    axes.grid(axis="x", visible=False)
    _format_scores(axes.yaxis, analysis)


def draw_ecdf(drawing: "Figure", analysis: Analysis, settings: Sequence[str]) -> None:
    assert analysis.attainment
    for axis, axes in _panels(drawing, settings).items():
        for setting, shares in analysis.attainment.ecdf(axis, settings).items():
            axes.plot(shares, label=_wrapped(setting), drawstyle="steps-post")
        axes.set_ylabel("targets reached")
        axes.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    legend(drawing, _columns(settings))


def draw_curves(drawing: "Figure", analysis: Analysis, settings: Sequence[str]) -> None:
    rows = analysis.runs.groupby("setting").indices
    for axis, axes in _panels(drawing, settings).items():
        for setting, color in zip(settings, cycle(COLORS)):
            band = anytime([analysis.records[row]["curve"] for row in rows[setting]], axis).astype(float)
            axes.plot(band["median"], color=color, label=_wrapped(setting), drawstyle="steps-post")
            axes.fill_between(
                band.index, band["low"], band["high"], color=color, alpha=0.15, lw=0, step="post"
            )
        axes.set_ylabel("best value so far")
    legend(drawing, _columns(settings))


def _rows(drawing: "Figure", settings: Sequence[str], below: float = 0.0) -> tuple["Axes", list[float]]:
    """Axes with a row for each setting. Long names go above their rows, where they take no room from the data."""
    axes, labels = drawing.subplots(), [*map(_wrapped, settings)]
    places = np.cumsum([0.9 + 0.32 * label.count("\n") for label in labels]).tolist()
    axes.set(ylim=(places[-1] + 0.35 + below, 0.3))
    axes.set_yticks(places, labels if (fit := max(map(len, labels)) <= _SIDE_LABEL) else [""] * len(labels))
    for place, label in zip(places, [] if fit else labels, strict=False):
        axes.text(0, place - 0.17, label, transform=axes.get_yaxis_transform(), va="bottom")
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    drawing.set_size_inches(WIDTH, 0.6 + 0.55 * (places[-1] + below))
    return axes, places


def _panels(drawing: "Figure", settings: Sequence[str]) -> dict[str, "Axes"]:
    from matplotlib.ticker import EngFormatter

    lines = sum(_wrapped(name).count("\n") + 1 for name in settings) / _columns(settings)
    drawing.set_size_inches(WIDTH, 4.9 + 0.21 * lines)
    panels = dict(zip(("evaluations", "seconds"), drawing.subplots(2, sharey=True), strict=True))
    for axis, axes in panels.items():
        axes.set(xscale="log", xlabel=axis)
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if axis == "evaluations" else "{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
    return panels


def _columns(settings: Sequence[str]) -> int:
    """Of a legend."""
    return int(np.clip(_LABEL // (max(len(short(name)) for name in settings) + 7), 1, 4))


def _wrapped(setting: str) -> str:
    return textwrap.fill(printable(short(setting)), _LABEL, max_lines=4, placeholder=" …")


def _format_scores(axis: Any, analysis: Analysis) -> None:
    axis.axes.locator_params(axis=axis.axis_name, nbins=5)
    is_share = analysis.metric.endswith("recovery") and not analysis.is_across
    axis.set_major_formatter(lambda score, _: f"{100 * score:g}%" if is_share else f"{score:,.10g}")
