"""What a search needs to know about a problem."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.registry import Component
from hyopt.core.spaces import Space


class Problem:
    """An objective over a space. Define `values`, or `replicates` if it is noisy; the rest is optional.

    Methods take solutions as the rows of a matrix, and give values in the problem's own units and sign.
    A problem holds no state of a run, so runs and threads can share it.
    """

    space: Space
    maximize: bool = True
    noisy: bool = False
    constrained: bool = False
    """Whether `repair` and `feasible` apply."""
    thread_safe: bool = False
    """Whether evaluations release the GIL, so that runs should use every core by default."""
    optimum: float | None = None
    """The best possible value, where it is known."""
    advice: Mapping[str, Any] = {}
    """Choices that suit this kind of problem, by config group, for the slots that users leave open."""

    def values(self, solutions: Array) -> Floats:
        """The exact value of each solution."""
        raise NotImplementedError

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        """Noisy values: for each solution in turn, `counts` replicates from number `first` on.

        A replicate is a pure function of the solution, its stream (a 63-bit key) and its number, whatever
        else is in the batch. Solutions that share a stream share their random numbers.
        """
        raise NotImplementedError

    def repair(self, solutions: Array) -> Array:
        """Map each solution to a feasible one, leaving feasible ones as they are."""
        return solutions

    def feasible(self, solutions: Array) -> Flags:
        """Tell which repaired solutions may be scored."""
        return np.ones(len(solutions), dtype=bool)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Draw starting solutions."""
        return self.space.sample(rng, count)

    def guess(self) -> Array | None:
        """A good solution from a quick heuristic."""
        return None

    def costs(self, solutions: Array) -> Floats:
        """A charge that is known exactly without an evaluation, and is already part of the value."""
        return np.zeros(len(solutions))

    def landscape(self) -> Any:
        """A fresh `hyopt.core.landscape.Landscape`, if the problem can score moves in compiled code."""
        return None

    def describe(self, solution: Array) -> dict[str, Any]:
        """More fields for a solution in the result, such as the names of its variables."""
        return {}

    def fingerprint(self) -> str:
        """A digest of all that determines the values. Truth tables and checkpoints are matched by it."""
        raise NotImplementedError


class ProblemSource(Component):
    """The settings from which the command line loads a problem."""

    group: ClassVar[str] = "problem"

    @abstractmethod
    def load(self) -> Problem:
        """Read or generate the problem."""
