"""A space of numbers seen as the unit cube, so that methods need not mind scales or fixed entries."""

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.parameters import Choice, Parameters
from hyopt.core.spaces import Box, Space

MOST_ENTRIES = 2000
"""These methods keep square matrices."""


class Cube:
    """It has a dimension for each entry that can vary."""

    checkpointed = ()

    def __init__(self, space: Space) -> None:
        assert isinstance(space, Box)
        self.space, varying = space, space.low < space.high
        self.entries = np.flatnonzero(varying) if varying.any() else np.array([0])
        self.size = len(self.entries)
        if self.size > MOST_ENTRIES:
            raise InputError(
                f"This method takes at most {MOST_ENTRIES:,} numbers. Choose algo=de or algo=auto."
            )
        self.discrete, self.unordered = space.discrete[self.entries], space.unordered[self.entries]
        self.widths = (space.edges[1] - space.edges[0])[self.entries]
        counts = self.widths
        if isinstance(space, Parameters):  # On a log scale, the width does not tell.
            kinds = [[*space.parameters.values()][entry] for entry in self.entries]
            counts = np.array([len(k.values) if isinstance(k, Choice) else k.high - k.low + 1 for k in kinds])
        self.cells = np.where(self.discrete, 1 / np.maximum(counts, 1), 0)
        """The mean distance between an entry's values, which is 0 for reals."""

    def points(self, solutions: Array) -> Floats:
        return self.space.to_unit(solutions)[..., self.entries]

    def solutions(self, points: Floats) -> Array:
        if self.size == self.space.length:
            return self.space.from_unit(points)
        whole = np.zeros((len(points), self.space.length))
        whole[:, self.entries] = points
        return self.space.from_unit(whole)

    def central(self, solutions: Array, spread: float) -> Array:
        """Solutions moved towards the centre, which is nearest to an unknown optimum. Labels have no centre."""
        points = self.points(solutions)
        return self.solutions(np.where(self.unordered, points, 0.5 + spread * (points - 0.5)))


def best_start(evaluator: Evaluator) -> Array | None:
    """Score the user's starts. Returns the best solution known, unless there are none or all of them fail."""
    rows = evaluator.starts.copy()
    if not len(rows) or (values := evaluator.evaluate(rows)).max() == -np.inf:
        return None
    return rows[values.argmax()] if evaluator.problem.noisy else evaluator.best()[0]
