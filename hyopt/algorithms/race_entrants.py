"""The solutions that a race has scouted, and how it proposes more."""

from dataclasses import dataclass, fields

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints, constant
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem

_AT_RANDOM = 0.25
_WINDOW = 500
_RIDGE = 1.0
_MAX_PRICED = 5000
_MAX_SEEN = 2**20
_MAX_CELLS = 2**22
"""Bits in one batch of proposals, and in the rows that the effects are fitted to."""


@dataclass
class Entrants:
    """One row for each solution, oldest first. A benefit is a value before the known cost is taken off."""

    solutions: Array
    costs: Floats
    readings: Floats
    """The benefit at a first glance: a proxy, or the opening replicates."""
    counts: Ints
    means: Floats
    """The mean benefit over the `counts` replicates raced since."""
    scores: Floats
    """The value that all the evidence suggests."""
    offsets: Floats
    """The part of the score that the reading does not explain."""

    @classmethod
    def of(cls, solutions: Array, costs: Floats, readings: Floats) -> "Entrants":
        counts, (means, offsets) = np.zeros(len(costs), np.int64), np.zeros((2, len(costs)))
        return cls(solutions, costs, readings, counts, means, readings - costs, offsets)

    def __len__(self) -> int:
        return len(self.costs)

    def best(self, count: int) -> Ints:
        return np.argsort(-self.scores, kind="stable")[:count]

    def extend(self, others: "Entrants") -> None:
        for field in fields(self):
            setattr(
                self, field.name, np.concatenate([getattr(self, field.name), getattr(others, field.name)])
            )

    def keep(self, rows: Array) -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name)[rows])


@dataclass
class Scout:
    """Proposes variations of the leading entrants, guided by a linear model of the readings."""

    effects: Floats
    """What setting each bit adds to a reading."""
    seen: Array
    """Sorted hashes of what has been proposed."""
    salts: Array
    prices: Floats
    """What each bit costs by itself."""

    @classmethod
    def new(cls, problem: Problem) -> "Scout":
        length = problem.space.length
        prices = problem.costs(np.eye(length, dtype=np.int8)) if length <= _MAX_PRICED else np.zeros(length)
        salts = np.random.default_rng(0).integers(2**64, size=-(-length // 8), dtype=np.uint64) | np.uint64(1)
        return cls(
            np.zeros(length), np.zeros(1, np.uint64), constant(salts, np.uint64), constant(prices, float)
        )

    def propose(self, entrants: Entrants, count: int, corrections: Floats, evaluator: Evaluator) -> Array:
        """Up to `count` new feasible solutions: mostly the most promising of many, and some at random."""
        problem, rng = evaluator.problem, evaluator.rng
        tries = max(count, min(4 * count + 200, _MAX_CELLS // len(self.effects)))
        if not len(entrants):
            proposals = problem.repair(evaluator.sample(max(count, len(evaluator.terms.starts))))
            return self._remember(proposals[self._usable(proposals, evaluator)])

        leaders = entrants.best(5 * evaluator.terms.top_k)
        parents, mates = leaders[((len(leaders) + 1) ** rng.random((2, tries))).astype(int) - 1]
        effects = self.effects + corrections
        origins = entrants.solutions[parents]
        proposals = _vary(origins, entrants.solutions[mates], effects - self.prices, rng)
        proposals[: tries // 20] = problem.sample(rng, tries // 20)
        proposals = problem.repair(proposals)
        usable = self._usable(proposals, evaluator)
        proposals, parents = proposals[usable], parents[usable]
        promise = entrants.scores[parents] + entrants.costs[parents] - problem.costs(proposals)
        promise += np.einsum("ij,j->i", proposals - origins[usable], effects)
        promise[rng.permutation(len(promise))[: int(_AT_RANDOM * count)]] = np.inf
        return self._remember(proposals[np.argsort(-promise, kind="stable")[:count]])

    def learn(self, entrants: Entrants) -> None:
        """Move the effects towards a ridge regression on the latest entrants, by conjugate gradients."""
        length = len(self.effects)
        recent = slice(-max(2, min(_WINDOW + 4 * length, _MAX_CELLS // length)), None)
        x, y = entrants.solutions[recent].astype(np.float32), entrants.readings[recent]
        x -= x.mean(axis=0)
        low, middle, high = np.sort(y)[[len(y) // 4, len(y) // 2, 3 * len(y) // 4]]
        if high > low:  # A penalty of -1e9 for one solution must not drown the rest.
            y = np.maximum(y, low - 10 * (high - low))
        scale = np.abs(y - middle).max() or 1.0
        effects, y = (self.effects / scale).astype(np.float32), ((y - middle) / scale).astype(np.float32)
        diagonal = np.einsum("ij,ij->j", x, x) + _RIDGE
        residual = (y - x @ effects) @ x - _RIDGE * effects
        direction = residual / diagonal
        for _ in range(6):
            if not (size := residual @ (residual / diagonal)) > 1e-12:
                break
            pushed = (x @ direction) @ x + _RIDGE * direction
            step = size / (direction @ pushed)
            effects, residual = effects + step * direction, residual - step * pushed
            direction = residual / diagonal + residual @ (residual / diagonal) / size * direction
        self.effects = effects.astype(float) * scale

    def _usable(self, proposals: Array, evaluator: Evaluator) -> Ints:
        """The rows that are new and feasible, once each."""
        hashes, rows = np.unique(self._hashes(proposals), return_index=True)
        known = self.seen[np.searchsorted(self.seen, hashes, "right") - 1] == hashes
        rows = np.sort(rows[~known])
        return rows[evaluator.problem.feasible(proposals[rows])]

    def _remember(self, proposals: Array) -> Array:
        self.seen = np.sort(np.concatenate([self.seen, self._hashes(proposals)]), kind="stable")
        return proposals

    def _hashes(self, solutions: Array) -> Array:
        return (np.packbits(solutions, axis=1).astype(np.uint64) + np.uint64(1)) @ self.salts

    def forget_all_but(self, kept: Entrants) -> None:
        """Bound the memory of what has been proposed."""
        if len(self.seen) > _MAX_SEEN:
            self.seen = self.seen[:1]
            self._remember(kept.solutions)


def _vary(parents: Array, mates: Array, gains: Floats, rng: np.random.Generator) -> Array:
    """Flip one bit, exchange two, cross with the mate, flip many at random, or flip some that should gain."""
    count, length = parents.shape
    draws, kinds = rng.random((count, length), np.float32), rng.random(count)
    rates = (length ** -rng.random((count, 1))).astype(np.float32)
    flips = np.zeros((count, length), bool)
    for value, rows in [(1, kinds < 0.35), (0, (kinds > 0.1) & (kinds < 0.6))]:
        flips[rows, (draws[rows] + (parents[rows] == value)).argmax(axis=1)] = True
    rows = (kinds >= 0.6) & (kinds < 0.75)
    flips[rows] = (parents[rows] != mates[rows]) & (draws[rows] < 0.5)
    rows = (kinds >= 0.75) & (kinds < 0.85)
    flips[rows] = draws[rows] < 1 / length + rates[rows] / 8
    rows = kinds >= 0.85
    flips[rows] = (draws[rows] < rates[rows]) & (parents[rows] != (gains > 0))
    return parents ^ flips
