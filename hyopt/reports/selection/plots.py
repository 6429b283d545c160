"""The figures of the reports on a selection and on a saved rule."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from hyopt.analysis.selection.cross_validation import Period
from hyopt.analysis.selection.decision_curve import DecisionCurve
from hyopt.analysis.selection.frontier import Survey
from hyopt.analysis.selection.rule import Rule, Variable
from hyopt.analysis.selection.scored_calls import Assessment, Estimate
from hyopt.reports.page import COLORS, figure, image, legend
from hyopt.tables.coding import Column

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ORANGE, GREEN, GREY = COLORS[1], COLORS[2], "#b4bcc6"
_GUIDE: dict[str, Any] = {"color": COLORS[-1], "lw": 0.9, "ls": "--"}
_RATIO_SPAN = 16.01
"""A decision curve is drawn up to this factor on either side of the given ratio."""


def frontier_plot(survey: Survey, thrifty: int, nothing: float) -> Markup:
    with figure() as drawing:
        axes, edge, benefits = drawing.subplots(), survey.frontier(), survey.benefits - nothing
        axes.plot(survey.costs, benefits, ".", ms=4, color=GREY, label="other subsets")
        axes.step(survey.costs[edge], benefits[edge], ".-", where="post", label="frontier")
        _mark(axes, survey.costs, benefits, thrifty)
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        axes.axline((0, 0), slope=1, **_GUIDE, label="benefit equals cost")
        axes.set(xlabel="cost of collection, a case", ylabel="benefit, a case")
        legend(drawing)
        return image(drawing, "Benefit against cost for the subsets explored, with their frontier")


def size_plot(survey: Survey, thrifty: int, margin: float) -> Markup:
    with figure() as drawing:
        axes, best, utilities = drawing.subplots(), survey.best_by_size(), survey.utilities
        axes.plot(survey.sizes, utilities, ".", ms=4, color=GREY, label="other subsets")
        axes.plot(survey.sizes[best], utilities[best], ".-", label="best of each size")
        _mark(axes, survey.sizes, utilities, thrifty)
        least = utilities[0] - margin
        axes.axhspan(least, utilities[0], color=GREEN, alpha=0.12, lw=0, label="one standard error")
        # Dear subsets would otherwise squeeze the ones that matter into a sliver.
        low, high = min(utilities[best].min(), least), utilities.max()
        if high > low:
            axes.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
        axes.set(xlabel="number of variables", ylabel="utility, a case")
        axes.locator_params(axis="x", integer=True)
        legend(drawing)
        return image(drawing, "Utility against the number of variables")


def calibration_plot(assessment: Assessment, cutoff: float | None) -> Markup:
    predicted, observed = zip(*assessment.calibration(), strict=True)
    with figure() as drawing:
        axes = drawing.subplots()
        _draw_rates(axes, predicted, observed, "groups of cases, 95% intervals")
        end = min(1.0, 1.1 * max(*predicted, *(rate.interval()[1] for rate in observed)))
        axes.plot([0, end], [0, end], **_GUIDE, label="perfect")
        if cutoff is not None:
            axes.axvline(cutoff, color=ORANGE, lw=1, label="cutoff")
        axes.set(xlabel="predicted probability", ylabel="observed rate", xlim=(-end / 50, end * 1.02))
        legend(drawing)
        return image(drawing, "Observed rate against predicted probability")


def decision_plot(curve: DecisionCurve, everyone: str) -> Markup:
    given = curve.ratios[curve.given]
    shown = np.abs(np.log(curve.ratios / given)) < np.log(_RATIO_SPAN)
    ratios, own = curve.ratios[shown], (curve.miss * curve.net_benefit - curve.cost)[shown]
    of_all = curve.miss * curve.net_benefit_of_all[shown]
    with figure() as drawing:
        axes = drawing.subplots()
        axes.plot(ratios, own, lw=2, label="these variables")
        axes.plot(ratios, of_all, label=f"call {everyone}")
        axes.axhline(0, color="black", lw=1, label="call no one")
        axes.axvline(given, **_GUIDE, label="the given payoffs")
        if ends := curve.paying_ratios():
            axes.axvspan(*ends, color=GREEN, alpha=0.12, lw=0, label="the variables pay")
        # Calling everyone loses without bound as false alarms grow dear.
        reach = max(own.max(), of_all.max(), curve.cost, curve.miss / 1e6)
        axes.set_ylim(min(-0.15 * reach, own[ratios == given][0] - 0.1 * reach), 1.08 * reach)
        axes.set(xscale="log", xlim=(ratios.min(), ratios.max()))
        axes.set(xlabel="loss from a miss ÷ loss from a false alarm", ylabel="gain over calling no one")
        axes.locator_params("x", subs=(1, 3))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        legend(drawing)
        return image(
            drawing, "The gain of the variables and of the constant calls, by the ratio of the errors"
        )


def period_plots(periods: Sequence[Period]) -> list[Markup]:
    """The gain, and the predicted and observed rates."""
    numbers, images = np.arange(1, len(periods) + 1), []
    gains, lows, highs = np.array([(each.gain, *each.gain_interval) for each in periods]).T
    with figure(height=3.2) as drawing:
        axes = drawing.subplots()
        axes.plot(numbers, gains, "o", label="gain, 95% interval")
        axes.vlines(numbers, lows, highs, lw=1)
        axes.axhline(0, **_GUIDE, label="the better constant call")
        axes.set(xlabel="period", xticks=numbers, ylabel="gain, a case")
        legend(drawing)
        images.append(image(drawing, "The gain in each period"))
    with figure(height=3.2) as drawing:
        axes, rates = (
            drawing.subplots(),
            [Estimate(each.observed_rate, each.observed_stderr) for each in periods],
        )
        _draw_rates(axes, numbers, rates, "observed, 95% interval")
        axes.plot(numbers, [each.predicted_rate for each in periods], ".-", label="predicted")
        axes.set(xlabel="period", xticks=numbers, ylabel="rate of positives")
        legend(drawing)
        images.append(image(drawing, "The predicted and the observed rate in each period"))
    return images


def effect_plots(rule: Rule) -> dict[str, Markup]:
    """How the odds change along each tamed or bent variable, against its median."""
    return {
        item.coding.name: _effect_plot(item, item.domain.scale.low, item.domain.scale.high)
        for item in rule.variables
        if item.coding.is_curved and item.domain and item.domain.scale
    }


def _effect_plot(variable: Variable, low: float, high: float) -> Markup:
    coding = variable.coding
    # Points crowd towards the median, where a tamed variable bends most.
    steps = np.outer([low - coding.median, high - coding.median], np.linspace(0, 1, 60) ** 3)
    values = np.sort(coding.median + steps, None)
    logits = np.array(variable.coefficients) @ coding.encode(
        Column("", "number", np.append(values, coding.median))
    )
    with figure(2.2, 1.6) as drawing:
        axes = drawing.subplots()
        axes.plot(values, logits[:-1] - logits[-1])
        axes.axhline(0, **_GUIDE)
        axes.locator_params(nbins=3)
        return image(drawing, f"The change in the log odds along {coding.name}")


def _draw_rates(axes: "Axes", places: Any, rates: Sequence[Estimate], label: str) -> None:
    axes.plot(places, [rate.value for rate in rates], "o", ms=4, label=label)
    axes.vlines(places, *np.clip([rate.interval() for rate in rates], 0, 1).T, lw=1)


def _mark(axes: "Axes", x: np.ndarray, y: np.ndarray, thrifty: int) -> None:
    axes.plot(x[0], y[0], "*", ms=14, color=ORANGE, label="best")
    if thrifty:
        axes.plot(x[thrifty], y[thrifty], "s", ms=7, color=GREEN, label="cheaper, about as good")
