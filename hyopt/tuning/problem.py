"""A method's performance as a noisy function of its settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.tuning.runs import Run, RunValues
from hyopt.tuning.settings import configured


class Performance(Problem):
    """Replicate k of every point is a run on the same instance with the same seed: the kth of `blocks`.

    Values are to be maximised, whichever way each instance goes.
    """

    noisy = constrained = whole_batches = True
    space: Parameters

    def __init__(
        self,
        base: Algorithm,
        space: Parameters,
        problems: Sequence[Problem],
        blocks: Sequence[tuple[int, int]],
        values_of: RunValues,
    ) -> None:
        self.space, self._base, self._problems, self._blocks = space, base, problems, blocks
        self._values_of = values_of
        self._methods: dict[bytes, tuple[Algorithm, dict[str, Any]] | None] = {}
        self.rows: dict[tuple[bytes, int], dict[str, Any]] = {}
        """The settings, instance, seed and value of each run so far."""

    def method(self, row: Array) -> tuple[Algorithm, dict[str, Any]] | None:
        """What `configured` gives for a row, or None if its settings do not go together."""
        if (key := row.tobytes()) not in self._methods:
            try:
                self._methods[key] = configured(self._base, self._problems[0], self.space.decode(row))
            except InputError:
                self._methods[key] = None
        return self._methods[key]

    def feasible(self, solutions: Array) -> Flags:
        return np.array([self.method(row) is not None for row in solutions], bool)

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        asked = [
            (row.tobytes(), number, method)
            for row, start, count in zip(solutions, first.tolist(), counts.tolist(), strict=True)
            for number in range(start, start + count)
            if (method := self.method(row))
        ]
        runs = [Run(method[0], *self._blocks[number]) for _, number, method in asked]
        values = self._values_of(runs)
        for (key, number, method), run, value in zip(asked, runs, values.tolist(), strict=True):
            self.rows[key, number] = method[1] | {"instance": run.instance, "seed": run.seed, "value": value}
        return values * [1 if self._problems[run.instance].maximize else -1 for run in runs]
