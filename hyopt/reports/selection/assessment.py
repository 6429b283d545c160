"""Calls on labelled cases in words, tables and figures, for the outer folds and for a saved rule alike."""

import math
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from hyopt.analysis.selection.decision_curve import DecisionCurve
from hyopt.analysis.selection.rule import Rule
from hyopt.analysis.selection.scored_calls import Assessment
from hyopt.reports.selection import plots
from hyopt.reports.selection.formats import Money, constant_call, everyone, rounded
from hyopt.reports.table import TextTable

_BEYOND_CHANCE = 3.0
"""Standard errors between a predicted and an observed rate."""


def rates_differ(predicted: float, observed: float, stderr: float, rows: int) -> bool:
    """An observed rate of 0 or 1 has no error of its own, so that of the predicted rate is the least."""
    least = math.sqrt(predicted * (1 - predicted) / rows)
    return abs(observed - predicted) > _BEYOND_CHANCE * max(stderr, least)


@dataclass(frozen=True)
class AssessmentParts:
    """`templates/assessment.html` puts these on a page."""

    assessment: Assessment
    curve: DecisionCurve
    rule: Rule

    @property
    def money(self) -> Money:
        return Money(self.assessment.cases)

    def tiles(self, case: str) -> list[tuple[str, str]]:
        judged, money = self.assessment, self.money
        gain = (
            f"against {constant_call(judged.cases)}, for each {case} ({money.interval(judged.gain_interval)})"
        )
        value = f"utility for each {case} ({money.interval(judged.value_interval)})"
        return [(money(judged.gain, "+"), gain), (money(judged.value), value)]

    def confusion(self) -> TextTable:
        cases, outcome = self.assessment.cases, self.rule.outcome
        rows = [
            [f"{outcome.name} = {label}", self._cell(actual, True), self._cell(actual, False)]
            for actual, label in [(True, outcome.positive), (False, outcome.negative)]
        ]
        note = f"Rows, and in brackets what each pays{' on average' * cases.payoffs_differ}."
        if cases.prevalence or cases.weights is not None:
            note += " The rates and the calibration are weighted."
        return TextTable("", ["Outcome", "Called positive", "Called negative"], rows, note)

    def _cell(self, actual: bool, call: bool) -> str:
        cases = self.assessment.cases
        if not (rows := (cases.outcome == actual) & (self.assessment.calls == call)).any():
            return "0"
        payoff = np.average(cases.payoffs_of(call)[rows], weights=cases.shares[rows])
        return f"{rows.sum():,} ({rounded(payoff, 4)})"

    def rates(self) -> list[tuple[str, str]]:
        return [(f"{rate:.1%}", name.lower()) for name, rate in self.assessment.rates().items()]

    def paying_range(self) -> str:
        """How far the payoffs may be wrong before a constant call does as well."""
        curve, cases = self.curve, self.assessment.cases
        ratio = rounded(curve.ratios[curve.given])
        given = f"A miss loses {f'{ratio} times ' * (ratio != '1')}as much as a false alarm"
        given += " on average." if cases.payoffs_differ else "."
        call = f"calling {everyone(cases)}"
        if (ends := curve.paying_ratios()) is None:
            return f"{given} At that ratio, calling no one or {call} does at least as well as the variables."
        low = rounded(ends[0], 2) + " or less" * bool(ends[0] == curve.ratios.min())
        high = rounded(ends[1], 2) + " or more" * bool(ends[1] == curve.ratios.max())
        return f"{given} The variables beat both calling no one and {call} at ratios from {low} to {high}."

    def calibration_plot(self) -> Markup:
        has_one_cutoff = not (self.rule.least_benefit or self.assessment.cases.payoffs_differ)
        return plots.calibration_plot(self.assessment, self.rule.cutoff if has_one_cutoff else None)

    def decision_plot(self) -> Markup:
        return plots.decision_plot(self.curve, everyone(self.assessment.cases))
