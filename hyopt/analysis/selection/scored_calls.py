"""What calls earned on labelled cases that had no part in making the rule."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from hyopt.core.arrays import Flags, Floats, Ints
from hyopt.problems.selection.cases import Cases


class Estimate(NamedTuple):
    value: float
    stderr: float

    def interval(self, freedom: float = math.inf) -> tuple[float, float]:
        """Approximately 95%, for an error with so many degrees of freedom."""
        reach = float(stdtrit(freedom, 0.975)) * self.stderr
        return self.value - reach, self.value + reach


def case_mean(cases: Cases, values: Floats, units: Ints | None = None) -> Estimate:
    """The population mean of a figure for each case, with the error that comes from sampling cases.

    Cases of one unit are sampled together. The units are the clusters, unless others are given.
    """
    weighted, units = cases.shares * values, cases.clusters if units is None else units
    # With a prevalence the share of each class is given, and adds no error.
    strata = np.unique(cases.outcome & bool(cases.prevalence), return_inverse=True)[1]
    centers = np.bincount(strata, weighted) / np.bincount(strata, cases.shares)
    residuals = weighted - cases.shares * centers[strata]
    sums = residuals if units is None else np.bincount(units, residuals)
    variance = sums @ sums * len(sums) / (len(sums) - 1) if len(sums) > 1 else math.inf
    return Estimate(float(weighted.sum()), math.sqrt(variance))


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """Figures are means for each case of the population. Intervals are approximately 95%."""

    cases: Cases
    probabilities: Floats
    calls: Flags
    costs: Floats
    """Of the stages that each case went through."""
    fold_of: Ints
    """Which rule, numbered from 0, called each case."""

    @property
    def utilities(self) -> Floats:
        return self.cases.payoffs_of(self.calls) - self.costs

    @property
    def cost(self) -> float:
        return float(self.cases.shares @ self.costs)

    @property
    def called(self) -> float:
        """The share of cases that were called positive."""
        return float(self.cases.shares @ self.calls)

    @property
    def value(self) -> float:
        """The payoff of the calls, less the cost of collection."""
        return self.mean(self.utilities).value

    @property
    def value_interval(self) -> tuple[float, float]:
        return self.interval(self.utilities)

    @property
    def gain(self) -> float:
        """Over the better constant call."""
        return self.value - self.cases.better_constant_call()[1]

    @property
    def gain_interval(self) -> tuple[float, float]:
        """The gain is the lesser of those over the two constant calls, and so is each end of its interval."""
        lows, highs = zip(*map(self.interval, self.utilities - self.cases.constant_payoffs()), strict=True)
        return min(lows), min(highs)

    def mean(self, values: Floats) -> Estimate:
        """The variance is that between cases or, where the folds' rules differ more, that between folds.

        Folds share their training rows, so their errors go together. The factor 1 + 1 / folds allows for that.
        """
        by_case, folds = case_mean(self.cases, values), self.fold_of.max() + 1
        if folds == 1:
            return by_case
        stderr = max(by_case.stderr, case_mean(self.cases, values, self.fold_of).stderr)
        return Estimate(by_case.value, stderr * math.sqrt(1 + 1 / folds))

    def interval(self, values: Floats) -> tuple[float, float]:
        clusters = self.cases.clusters
        return self.mean(values).interval(
            max(len(values) - 1 if clusters is None else int(clusters.max()), 1)
        )

    def fold(self, number: int) -> Assessment:
        rows = self.fold_of == number
        by_case = self.probabilities, self.calls, self.costs, 0 * self.fold_of
        return Assessment(self.cases.take(rows), *(values[rows] for values in by_case))

    def confusion(self) -> Ints:
        """Counts of rows by true class and then by call, with 1 for positive."""
        return np.bincount(2 * self.cases.outcome + self.calls, minlength=4).reshape(2, 2)

    def rates(self) -> dict[str, float]:
        """The shares of right calls in the population, among each class and each call that occurs."""
        outcome, calls, shares = self.cases.outcome, self.calls, self.cases.shares
        groups = {
            "Sensitivity": outcome,
            "Specificity": ~outcome,
            "Positive predictive value": calls,
            "Negative predictive value": ~calls,
        }
        right = calls == outcome
        return {
            name: np.average(right[rows], weights=shares[rows]) for name, rows in groups.items() if rows.any()
        }

    def calibration(self, groups: int = 10) -> list[tuple[float, Estimate]]:
        """The mean predicted and the observed rate in groups of about equally many rows."""
        groups = max(2, min(groups, len(self.calls) // 25))
        edges = np.quantile(self.probabilities, np.arange(1, groups) / groups)
        group = np.searchsorted(edges, self.probabilities)
        return [self.predicted_and_observed(group == number) for number in np.unique(group)]

    def predicted_and_observed(self, rows: Flags | slice = slice(None)) -> tuple[float, Estimate]:
        """The rate of positives among some rows."""
        outcome, shares = self.cases.outcome[rows], self.cases.shares[rows] / self.cases.shares[rows].sum()
        rate = float(shares @ outcome)
        stderr = float(np.linalg.norm(shares * (outcome - rate)))
        return float(shares @ self.probabilities[rows]), Estimate(rate, stderr)

    def to_dict(self) -> dict[str, Any]:
        positive, _ = self.cases.better_constant_call()
        return {
            "value": self.value,
            "stderr": self.mean(self.utilities).stderr,
            "gain": self.gain,
            "gain_stderr": self.mean(self.utilities - self.cases.constant_payoffs()[int(positive)]).stderr,
            "gain_interval": list(self.gain_interval),
            "constant_call": "positive" if positive else "negative",
            "cost": self.cost,
            "called": self.called,
        }
