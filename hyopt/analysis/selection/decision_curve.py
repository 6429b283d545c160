"""What the calls would have gained if a false alarm were dearer or cheaper against a miss (Vickers and Elkin, 2006)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.analysis.selection.scored_calls import Assessment
from hyopt.core.arrays import Floats
from hyopt.problems.selection.cases import logistic, logit, within_capacity
from hyopt.problems.selection.payoff import error_losses

_NEARBY = np.log(2) * np.arange(-16, 17) / 4
"""The given threshold's odds, from a sixteenth to sixteenfold."""


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """The variables and probabilities stay as they are, and so does a miss's loss. Only the threshold moves."""

    thresholds: Floats
    given: int
    """The position of the payoffs' own threshold."""
    net_benefit: Floats
    """Over calling no one and before costs, in misses avoided for each case."""
    net_benefit_of_all: Floats
    """The same for calling everyone, or a random share within capacity."""
    miss: float
    cost: float

    @property
    def ratios(self) -> Floats:
        """The false alarms that lose as much as one miss."""
        return (1 - self.thresholds) / self.thresholds

    @property
    def gains(self) -> Floats:
        """Over the better constant call, in money and after costs."""
        return self.miss * (self.net_benefit - self.net_benefit_of_all.clip(min=0)) - self.cost

    def paying_ratios(self) -> tuple[float, float] | None:
        """The ends of the unbroken range around the given ratio in which there is a gain."""
        losing = np.flatnonzero(self.gains <= 1e-9 * self.miss)
        if self.given in losing:
            return None
        first = losing[losing < self.given].max(initial=-1) + 1
        last = losing[losing > self.given].min(initial=len(self.thresholds)) - 1
        return float(self.ratios[last]), float(self.ratios[first])

    def to_dict(self) -> dict[str, Any]:
        columns = {"threshold": self.thresholds, "net_benefit": self.net_benefit}
        columns |= {"net_benefit_of_all": self.net_benefit_of_all, "gain": self.gains}
        return {"paying_ratios": self.paying_ratios()} | {
            key: values.tolist() for key, values in columns.items()
        }


def decision_curve(assessment: Assessment) -> DecisionCurve:
    cases, probabilities = assessment.cases, assessment.probabilities
    (miss, alarm), given = error_losses(cases.payoffs), logit(cases.break_even)
    thresholds = np.unique(np.append(np.arange(1, 100) / 100, logistic(given + _NEARBY)).round(12))
    thresholds = thresholds[(thresholds > 0) & (thresholds < 1)]
    folds = assessment.fold_of == np.unique(assessment.fold_of)[:, None] if cases.capacity else []
    mean_miss, benefits = float(error_losses(cases.mean_payoffs)[0]), []
    for factor in np.exp(logit(thresholds) - given):
        expected = probabilities * miss - (1 - probabilities) * factor * alarm
        called = expected > 0
        for rows in folds:
            called[rows] = within_capacity(
                called[rows], expected[rows], cases.capacity or 1, cases.shares[rows]
            )
        earned = cases.shares * np.where(cases.outcome, miss, -factor * alarm) / mean_miss
        benefits.append((earned @ called, earned.sum() * (cases.capacity or 1)))
    own, of_all = np.transpose(benefits)
    nearest = int(np.abs(thresholds - cases.break_even).argmin())
    return DecisionCurve(thresholds, nearest, own, of_all, mean_miss, assessment.cost)
