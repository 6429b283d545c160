"""Cross-validation of the whole procedure, which estimates what its answer is worth for new cases."""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from hyopt.analysis.rule import Rule
from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.streams import stream_key
from hyopt.problems.selection.problem import VariableSelection
from hyopt.problems.selection.table import Table

Z95 = NormalDist().inv_cdf(0.975)
_LARGE_CELLS = 1_000_000


class Estimate(NamedTuple):
    value: float
    stderr: float

    @property
    def interval(self) -> tuple[float, float]:
        """Approximately 95%."""
        return self.value - Z95 * self.stderr, self.value + Z95 * self.stderr


def case_weights(problem: VariableSelection) -> Floats:
    """Each row's share of the population."""
    outcome, rate = problem.table.outcome, problem.prevalence
    if not rate:
        return np.full(len(outcome), 1 / len(outcome))
    return np.where(outcome, rate / outcome.sum(), (1 - rate) / (~outcome).sum())


def case_mean(problem: VariableSelection, values: Floats) -> Estimate:
    """The population mean of a figure for each case, with the error that comes from sampling cases."""
    outcome, clusters, weights = problem.table.outcome, problem.table.clusters, case_weights(problem)
    mean = weights @ values
    # With a prevalence the share of each class is given, and adds no error.
    center = (
        np.where(outcome, values[outcome].mean(), values[~outcome].mean()) if problem.prevalence else mean
    )
    residuals = weights * (values - center)
    shares = residuals if clusters is None else np.bincount(clusters, residuals)
    return Estimate(float(mean), float(np.sqrt(shares @ shares * len(shares) / (len(shares) - 1))))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What happened to each row under a rule that was made without it."""

    problem: VariableSelection
    subsets: Array
    """The subset of each fold."""
    probabilities: Floats
    calls: Flags
    utilities: Floats
    """Each row's payoff, less the cost of its fold's subset."""
    baseline: Floats
    """Each row's payoff when nothing is collected."""

    @property
    def value(self) -> Estimate:
        return case_mean(self.problem, self.utilities)

    @property
    def gain(self) -> Estimate:
        """Over collecting nothing, from the differences within each case."""
        return case_mean(self.problem, self.utilities - self.baseline)

    def confusion(self) -> Ints:
        """Counts of rows by true class and then by call, with 1 for positive."""
        return np.bincount(2 * self.problem.table.outcome + self.calls, minlength=4).reshape(2, 2)

    def calibration(self, groups: int = 10) -> list[tuple[float, Estimate]]:
        """The mean predicted and the observed rate in groups of about equally many rows."""
        outcome, weights = self.problem.table.outcome, case_weights(self.problem)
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
            "gain_interval": list(gain.interval),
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
    probabilities, utilities, baseline = np.empty((3, len(fold_of)))
    calls, subsets = np.empty(len(fold_of), dtype=bool), []
    for fold in np.unique(fold_of):
        held = fold_of == fold
        inner = problem.replace(table=table.take(~held))
        subsets.append(subset := choose(inner))
        probabilities[held], calls[held] = _apply(inner, subset, table, held)
        utilities[held] = problem.payoff.of(calls[held], table.outcome[held]) - problem.costs(subset)[0]
        _, blind_calls = _apply(inner, np.zeros_like(subset), table, held)
        baseline[held] = problem.payoff.of(blind_calls, table.outcome[held])
        del inner
        if len(fold_of) * table.starts[-1] > _LARGE_CELLS:
            gc.collect()  # A finished search refers to itself, which would keep each fold's copy of the rows.
    return HeldOut(problem, np.array(subsets), probabilities, calls, utilities, baseline)


def _apply(inner: VariableSelection, subset: Array, table: Table, held: Flags) -> tuple[Floats, Flags]:
    rule = Rule.fit(inner, subset)
    columns = (table.columns[index].take(held) for index in np.flatnonzero(subset))
    probabilities = rule.probabilities(columns, int(held.sum()))
    return probabilities, probabilities > rule.cutoff
