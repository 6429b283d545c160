"""The sequential fan of a tabu search: several trajectories from one state, of which the best is kept."""

import math
from dataclasses import dataclass, field

import numpy as np

from hyopt.algorithms.local.tabu.kernel import Memory
from hyopt.core.arrays import Array
from hyopt.core.evaluation.ledger import UNLIMITED
from hyopt.core.local.walker import Walker


@dataclass
class Snapshot:
    solution: Array = field(default_factory=lambda: np.empty(0))
    ages: Array = field(default_factory=lambda: np.empty(0))
    value: float = -math.inf

    @classmethod
    def of(cls, walker: Walker, memory: Memory) -> Snapshot:
        return cls(walker.x.copy(), memory.clock.moves - memory.since, float(walker.cursor.value))

    def return_to(self, walker: Walker, memory: Memory) -> None:
        walker.place(self.solution)
        memory.since[:] = memory.clock.moves - self.ages


@dataclass
class Fan:
    """Each trajectory finds the first moves of those before it tabu, and so takes the next best."""

    width: int
    depth: int
    trajectory: int = 0
    moves: int = 0
    """The moves made in the current trajectory."""
    root: Snapshot = field(default_factory=Snapshot)
    best_end: Snapshot = field(default_factory=Snapshot)

    def close(self) -> None:
        self.trajectory = self.moves = 0

    def prepare(self, walker: Walker, memory: Memory) -> int:
        """Put the walker where the fan wants it, and return how many moves it may make from there."""
        if self.width == 1:
            return UNLIMITED
        if self.moves == 1:
            self.root.ages[[memory.clock.last_first, memory.clock.last_second]] = 1
        if self.moves == self.depth:
            if self.trajectory == 0 or walker.cursor.value > self.best_end.value:
                self.best_end = Snapshot.of(walker, memory)
            self.trajectory, self.moves = (self.trajectory + 1) % self.width, 0
            (self.root if self.trajectory else self.best_end).return_to(walker, memory)
        if self.trajectory == self.moves == 0:
            self.root = Snapshot.of(walker, memory)
        return self.depth - self.moves if self.moves else 1
