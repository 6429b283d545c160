"""The solutions that a race has screened."""

from dataclasses import dataclass, fields

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints, highest_first
from hyopt.core.jit.decorators import kernel


@dataclass
class Entrants:
    """One row for each solution, oldest first. A benefit is a value before the known cost is taken off."""

    solutions: Array
    costs: Floats
    readings: Floats
    """The benefit at a first glance: a proxy, or a first replicate."""
    counts: Ints
    """The replicates raced since."""
    scores: Floats
    """The value that all the evidence suggests."""
    offsets: Floats
    """The part of the score that no trend explains."""

    @classmethod
    def of(cls, solutions: Array, costs: Floats, values: Floats) -> Entrants:
        return cls(
            solutions, costs, values + costs, np.zeros(len(costs), np.int64), values, np.zeros(len(costs))
        )

    def __len__(self) -> int:
        return len(self.costs)

    def best(self, count: int) -> Ints:
        return highest_first(self.scores, count)

    def totals(self, weights: Floats) -> Floats:
        """For each solution, the sum of the weights of its bits."""
        totals = np.empty(len(self))
        _sum_weights(self.solutions, weights, totals)
        return totals

    def tempered_readings(self) -> Floats:
        """The readings with hopeless ones raised, so that a penalty of -1e9 does not drown a regression."""
        values, rank = self.readings - self.costs, min(len(self) // 4, 200)
        good = -np.partition(-values, rank)[rank]
        lead = values.max() - good
        return np.maximum(self.readings, good - 10 * lead) if lead else self.readings

    def extend(self, others: Entrants) -> None:
        for field in fields(self):
            setattr(
                self, field.name, np.concatenate([getattr(self, field.name), getattr(others, field.name)])
            )

    def keep(self, rows: Array) -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name)[rows])


@kernel(fastmath={"reassoc"})
def _sum_weights(solutions: Array, weights: Floats, totals: Floats) -> None:
    """NumPy would first convert all the bits to floats."""
    for row in range(len(totals)):
        total = 0.0
        for bit in range(len(weights)):
            total += solutions[row, bit] * weights[bit]
        totals[row] = total
