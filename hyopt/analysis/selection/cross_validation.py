"""Cross-validation of the whole procedure, which estimates what its answer is worth for new cases."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyopt.analysis.selection.rule import Rule
from hyopt.analysis.selection.scored_calls import Assessment, Estimate
from hyopt.core.arrays import Array, Ints
from hyopt.core.errors import InputError
from hyopt.core.rng import stream_key
from hyopt.problems.selection.problem import VariableSelection
from hyopt.tables.table import Table

_UNSCORED = -1
_FIRST_TRAINING_SHARE = 1 / 3


class Period(NamedTuple):
    """One fold in time. Its gain is over the constant call that was better in that period."""

    first: str
    last: str
    rows: int
    gain: float
    gain_interval: tuple[float, float]
    predicted_rate: float
    observed_rate: float
    observed_stderr: float


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut(Assessment):
    """What happened to each scored row under a rule that was made without it."""

    subsets: Array
    """The subset of each fold."""
    times: Array | None

    def lead_over(self, other: HeldOut) -> Estimate:
        """The difference within each case from another procedure on the same folds."""
        return self.mean(self.utilities - other.utilities)

    def periods(self) -> list[Period]:
        """The folds, if they follow one another in time."""
        if self.times is None:
            return []
        periods = []
        for number in range(len(self.subsets)):
            fold, times = self.fold(number), self.times[self.fold_of == number]
            predicted, observed = fold.predicted_and_observed()
            span = _spelt(times.min()), _spelt(times.max())
            periods.append(Period(*span, len(times), fold.gain, fold.gain_interval, predicted, *observed))
        return periods


def deal_folds(table: Table, folds: int, seed: int) -> Ints:
    """Give each row a fold. Clusters stay whole, and each fold gets its share of both classes."""
    unit = np.arange(len(table.outcome)) if table.clusters is None else table.clusters
    sizes, positives = np.bincount(unit), np.bincount(unit, table.outcome)
    lots = np.random.default_rng(stream_key(seed, "outer folds")).random(len(sizes))
    order = np.lexsort((lots, positives, positives == sizes))
    return (np.argsort(order) % folds)[unit]


def cut_periods(times: Array, folds: int) -> Ints:
    """The earliest third of the rows is only trained on, and the rest form periods. Equal times stay together."""
    _, moment, counts = np.unique(times, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        raise InputError("All rows have the same time. Leave time out, or give finer times.")
    middles = (counts.cumsum() - counts / 2) / len(times)
    periods = np.searchsorted(np.linspace(_FIRST_TRAINING_SHARE, 1, folds + 1), middles[1:])
    return (np.unique(np.append(0, periods), return_inverse=True)[1] + _UNSCORED)[moment]


def cross_validate(
    problem: VariableSelection, choose: Callable[[VariableSelection], Array], folds: int, seed: int
) -> HeldOut:
    """Hold out each fold in turn, and repeat the coding, `choose`, the fit and the cutoff without it."""
    table, times = problem.table, problem.table.times
    fold_of = deal_folds(table, folds, seed) if times is None else cut_periods(times, folds)
    probabilities, costs = np.empty((2, len(fold_of)))
    calls, subsets, scored = np.empty(len(fold_of), dtype=bool), [], fold_of != _UNSCORED
    for fold in np.unique(fold_of[scored]):
        held = fold_of == fold
        inner = problem.replace(table=table.take(~held if times is None else fold_of < fold))
        subsets.append(subset := choose(inner))
        rule = Rule.fit(inner, subset)
        called = rule.calls_on(problem, held)
        probabilities[held], calls[held], costs[held] = (
            called.probability,
            called.positive,
            rule.costs_of(called),
        )
        del inner  # A large table is copied for one fold at a time.
    by_case = probabilities[scored], calls[scored], costs[scored], fold_of[scored]
    times = None if times is None else times[scored]
    return HeldOut(problem.cases.take(scored), *by_case, np.array(subsets), times)


def _spelt(time: np.generic) -> str:
    return str(np.datetime_as_string(time, "auto")) if isinstance(time, np.datetime64) else f"{time:.12g}"
