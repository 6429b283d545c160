"""Cross-validation of the whole procedure, which estimates what its answer is worth for new cases."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from hyopt.analysis.selection.rule import Rule
from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.rng import stream_key
from hyopt.problems.selection.problem import VariableSelection
from hyopt.tables.table import Table


class Estimate(NamedTuple):
    value: float
    stderr: float

    def interval(self, freedom: float = math.inf) -> tuple[float, float]:
        """Approximately 95%, for an error with so many degrees of freedom."""
        reach = float(stdtrit(freedom, 0.975)) * self.stderr
        return self.value - reach, self.value + reach


def constant_payoffs(problem: VariableSelection) -> Floats:
    """Each row's payoff if everyone is called negative, and then if everyone is called positive."""
    return problem.payoff.matrix[problem.table.outcome.astype(int)].T


def better_constant_call(problem: VariableSelection) -> tuple[bool, float]:
    """Whether it pays more to call everyone positive than negative, and what the better call pays."""
    means = constant_payoffs(problem) @ problem.case_weights
    return bool(means.argmax()), float(means.max())


def case_mean(problem: VariableSelection, values: Floats, units: Ints | None = None) -> Estimate:
    """The population mean of a figure for each case, with the error that comes from sampling cases.

    Cases of one unit are sampled together. The units are the table's clusters, unless others are given.
    """
    outcome, weights = problem.table.outcome, problem.case_weights
    units = problem.table.clusters if units is None else units
    mean = weights @ values
    # With a prevalence the share of each class is given, and adds no error.
    center = (
        np.where(outcome, values[outcome].mean(), values[~outcome].mean()) if problem.prevalence else mean
    )
    residuals = weights * (values - center)
    shares = residuals if units is None else np.bincount(units, residuals)
    return Estimate(float(mean), float(np.sqrt(shares @ shares * len(shares) / (len(shares) - 1))))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What happened to each row under a rule that was made without it."""

    problem: VariableSelection
    subsets: Array
    """The subset of each fold."""
    probabilities: Floats
    calls: Flags
    costs: Floats
    """Of the stages that each row went through."""
    fold_of: Ints

    @property
    def utilities(self) -> Floats:
        return self.problem.payoff.of(self.calls, self.problem.table.outcome) - self.costs

    def lead_over(self, other: "HeldOut") -> Estimate:
        """The difference within each case from another procedure on the same folds."""
        return self._mean(self.utilities - other.utilities)

    @property
    def value(self) -> Estimate:
        return self._mean(self.utilities)

    @property
    def value_interval(self) -> tuple[float, float]:
        return self.value.interval(self._freedom)

    @property
    def gain(self) -> Estimate:
        """Over the better constant call, from the differences within each case."""
        return min(self._gains())

    @property
    def gain_interval(self) -> tuple[float, float]:
        """The gain is the lesser of those over the two constant calls, and so is each end of its interval."""
        lows, highs = zip(*(gain.interval(self._freedom) for gain in self._gains()), strict=True)
        return min(lows), min(highs)

    def _gains(self) -> list[Estimate]:
        return [self._mean(self.utilities - payoffs) for payoffs in constant_payoffs(self.problem)]

    @property
    def _freedom(self) -> int:
        clusters = self.problem.table.clusters
        return len(self.fold_of) - 1 if clusters is None else int(clusters.max())

    def _mean(self, values: Floats) -> Estimate:
        """The variance is that between cases or, where the folds' rules differ more, that between folds.

        Folds share their training rows, so their errors go together. The factor 1 + 1 / folds allows for that.
        """
        by_case, by_fold = case_mean(self.problem, values), case_mean(self.problem, values, self.fold_of)
        stderr = max(by_case.stderr, by_fold.stderr) * math.sqrt(1 + 1 / len(self.subsets))
        return Estimate(by_case.value, stderr)

    def confusion(self) -> Ints:
        """Counts of rows by true class and then by call, with 1 for positive."""
        return np.bincount(2 * self.problem.table.outcome + self.calls, minlength=4).reshape(2, 2)

    def rates(self) -> dict[str, float]:
        """The shares of right calls in the population, among each class and each call that occurs."""
        outcome, calls, weights = self.problem.table.outcome, self.calls, self.problem.case_weights
        groups = {
            "Sensitivity": outcome,
            "Specificity": ~outcome,
            "Positive predictive value": calls,
            "Negative predictive value": ~calls,
        }
        right = calls == outcome
        return {
            name: np.average(right[rows], weights=weights[rows])
            for name, rows in groups.items()
            if rows.any()
        }

    def calibration(self, groups: int = 10) -> list[tuple[float, Estimate]]:
        """The mean predicted and the observed rate in groups of about equally many rows."""
        outcome, weights = self.problem.table.outcome, self.problem.case_weights
        groups = max(2, min(groups, len(outcome) // 25))
        edges = np.quantile(self.probabilities, np.arange(1, groups) / groups)
        group = np.searchsorted(edges, self.probabilities)
        points = []
        for rows in (group == number for number in np.unique(group)):
            shares = weights[rows] / weights[rows].sum()
            rate = float(shares @ outcome[rows])
            stderr = float(np.linalg.norm(shares * (outcome[rows] - rate)))
            points.append((float(shares @ self.probabilities[rows]), Estimate(rate, stderr)))
        return points

    def to_dict(self) -> dict[str, Any]:
        value, gain = self.value, self.gain
        return {
            "value": value.value,
            "stderr": value.stderr,
            "gain": gain.value,
            "gain_stderr": gain.stderr,
            "gain_interval": list(self.gain_interval),
            "constant_call": "positive" if better_constant_call(self.problem)[0] else "negative",
            "cost": float(self.problem.case_weights @ self.costs),
            "folds": len(self.subsets),
            "variables": [self.problem.variables(subset) for subset in self.subsets],
        }


def deal_folds(table: Table, folds: int, seed: int) -> Ints:
    """Give each row a fold. Clusters stay whole, and each fold gets its share of both classes."""
    unit = np.arange(len(table.outcome)) if table.clusters is None else table.clusters
    sizes, positives = np.bincount(unit), np.bincount(unit, table.outcome)
    lots = np.random.default_rng(stream_key(seed, "outer folds")).random(len(sizes))
    order = np.lexsort((lots, positives, positives == sizes))
    return (np.argsort(order) % folds)[unit]


def cross_validate(
    problem: VariableSelection, choose: Callable[[VariableSelection], Array], folds: int, seed: int
) -> HeldOut:
    """Hold out each fold in turn, and repeat the coding, `choose`, the fit and the cutoff without it."""
    table, fold_of = problem.table, deal_folds(problem.table, folds, seed)
    probabilities, costs = np.empty((2, len(fold_of)))
    calls, subsets = np.empty(len(fold_of), dtype=bool), []
    for fold in np.unique(fold_of):
        held = fold_of == fold
        inner = problem.replace(table=table.take(~held))
        subsets.append(subset := choose(inner))
        rule = Rule.fit(inner, subset)
        probabilities[held], calls[held], stages = rule.calls_on(table, held)
        costs[held] = problem.costs_by_stage(rule.stages)[stages - 1]
        del inner  # A large table is copied for one fold at a time.
    return HeldOut(problem, np.array(subsets), probabilities, calls, costs, fold_of)
