"""The figures of the report on a selection."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from hyopt.analysis.selection.frontier import Survey
from hyopt.analysis.selection.outer_folds import HeldOut
from hyopt.analysis.selection.rule import Rule
from hyopt.reports.page import COLORS, figure, image
from hyopt.reports.table import printable
from hyopt.tables.coding import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, ORANGE, GREEN, GREY = COLORS[0], COLORS[1], COLORS[2], "#c3cad2"


def frontier_plot(rough: Survey, fine: Survey, thrifty: int, nothing: float) -> Markup:
    with figure() as drawing:
        axes = drawing.subplots()
        edge = fine.frontier()
        _scatter(axes, rough.costs, rough.benefits - nothing)
        axes.step(fine.costs[edge], fine.benefits[edge] - nothing, ".-", where="post", label="frontier")
        _mark(axes, fine.costs, fine.benefits - nothing, thrifty)
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        axes.axline((0, 0), slope=1, color=COLORS[-1], lw=0.9, ls="--", label="benefit equals cost")
        axes.set(xlabel="cost of collection, a case", ylabel="benefit over collecting nothing, a case")
        axes.legend(loc="lower right", frameon=True, edgecolor="none")
        return image(drawing, "Benefit against cost for the subsets explored, with their frontier")


def size_plot(rough: Survey, fine: Survey, thrifty: int, margin: float) -> Markup:
    with figure() as drawing:
        axes = drawing.subplots()
        best, answer = fine.best_by_size(), fine.utilities[0]
        axes.axhspan(answer - margin, answer, color=GREEN, alpha=0.12, lw=0, label="one standard error")
        jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(rough.sizes))
        _scatter(axes, rough.sizes + jitter, rough.utilities)
        axes.plot(fine.sizes[best], fine.utilities[best], ".-", label="best of each size")
        _mark(axes, fine.sizes, fine.utilities, thrifty)
        # Dear subsets would otherwise squeeze the ones that matter into a sliver.
        low, high = min(fine.utilities[best].min(), answer - margin), fine.utilities.max()
        if high > low:
            axes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
        axes.set(xlabel="number of variables", ylabel="utility, a case")
        axes.locator_params(axis="x", integer=True)
        axes.legend(loc="best", frameon=True, edgecolor="none")
        return image(drawing, "Utility against the number of variables")


def calibration_plot(held_out: HeldOut, cutoff: float) -> Markup:
    predicted, observed = zip(*held_out.calibration(), strict=True)
    rates, highs = np.array([(each.value, each.interval()[1]) for each in observed]).T
    with figure(height=3.4) as drawing:
        axes = drawing.subplots()
        end = min(1.0, 1.1 * max(*predicted, *highs))
        axes.plot([0, end], [0, end], color=COLORS[-1], lw=0.9, ls="--", label="perfect calibration")
        axes.axvline(cutoff, color=ORANGE, lw=1, label="cutoff")
        bars = np.minimum(highs - rates, [rates, 1 - rates]).clip(min=0)
        axes.errorbar(predicted, rates, bars, fmt="o", ms=4, lw=1, label="groups of cases, 95% intervals")
        axes.set(xlabel="predicted probability", ylabel="observed rate", xlim=(-end / 50, end * 1.02))
        axes.legend(loc="upper left", frameon=True, edgecolor="none")
        return image(drawing, "Observed rate against predicted probability for held-out cases")


def effects_plot(rule: Rule) -> Markup | None:
    """How the odds change along each tamed or bent variable, against its median."""
    curved = [
        (item, item.domain.scale)
        for item in rule.variables
        if item.coding.is_curved and item.domain and item.domain.scale
    ]
    if not curved:
        return None
    across = min(len(curved), 3)
    down = -(-len(curved) // across)
    with figure(height=0.5 + 2 * down) as drawing:
        for place, (variable, scale) in enumerate(curved, 1):
            coding, axes = variable.coding, drawing.add_subplot(down, across, place)
            # Points crowd towards the median, where a tamed variable bends most.
            steps = np.linspace(0, 1, 100) ** 3
            values = np.sort(
                coding.median + np.outer([scale.low - coding.median, scale.high - coding.median], steps), None
            )
            logits = np.array(variable.coefficients) @ coding.encode(
                Column("", "number", np.append(values, coding.median))
            )
            axes.plot(values, logits[:-1] - logits[-1])
            axes.axhline(0, color=COLORS[-1], lw=0.9, ls="--")
            axes.locator_params(nbins=4)
            axes.set(xlabel=textwrap.fill(printable(coding.name), 28))
        drawing.supylabel("change in the log odds", fontsize="medium")
        return image(drawing, "The effect of each tamed or bent variable on the log odds")


def _scatter(axes: "Axes", x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, ".", ms=3, color=GREY, label="subsets explored")


def _mark(axes: "Axes", x: np.ndarray, y: np.ndarray, thrifty: int) -> None:
    if thrifty:
        axes.plot(x[thrifty], y[thrifty], "s", ms=7, color=GREEN, label="cheapest within one standard error")
    axes.plot(x[0], y[0], "*", ms=14, color=ORANGE, label="the search's best")
