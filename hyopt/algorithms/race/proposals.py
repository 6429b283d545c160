"""How a race finds new entrants: variations of the leaders, sifted by a linear model of the readings."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.algorithms.race.entrants import Entrants
from hyopt.core.arrays import Array, Flags, Floats, Ints, constant, highest_first
from hyopt.core.evaluator import Evaluator
from hyopt.core.jit.decorators import inlined, kernel
from hyopt.core.problem import Problem
from hyopt.core.rng import below, derive, fraction

_AT_RANDOM = 0.25
"""The share of a batch that is taken whatever the model says."""
_FRESH = 0.05
_WINDOW, _RIDGE = 500, 1.0
_MAX_PRICED = 5000
_MAX_SEEN = 2**20
_MAX_CELLS = 2**22
"""Bits in one batch of proposals, and in the rows that the effects are fitted to."""


@dataclass
class Screening:
    """What has been learnt of the readings, and which solutions have had one."""

    effects: Floats
    """What setting each bit adds to a reading."""
    prices: Floats
    """What each bit costs by itself."""
    seen: Array
    """Sorted hashes of what has been read, after a zero."""
    salts: Array

    @classmethod
    def new(cls, problem: Problem) -> Screening:
        length = problem.space.length
        prices = problem.costs(np.eye(length, dtype=np.int8)) if length <= _MAX_PRICED else np.zeros(length)
        salts = np.random.default_rng(0).integers(2**64, size=-(-length // 8), dtype=np.uint64) | np.uint64(1)
        return cls(
            np.zeros(length), constant(prices, float), np.zeros(1, np.uint64), constant(salts, np.uint64)
        )

    def propose(self, entrants: Entrants, count: int, corrections: Floats, evaluator: Evaluator) -> Array:
        """Up to `count` new feasible solutions. `corrections` turn the effects into those on benefits."""
        problem, rng = evaluator.problem, evaluator.rng
        tries = max(16, min(4 * count + 200, _MAX_CELLS // len(self.effects)))
        if not len(entrants):
            proposals = evaluator.repair(evaluator.sample(max(min(count, tries), len(evaluator.starts))))
            proposals = np.vstack([proposals, problem.promising()])
            return proposals[self._usable(proposals, problem)]

        leaders = entrants.best(5 * evaluator.top_k)
        # The r-th best is a parent with a chance in proportion to 1 / r.
        parents, mates = leaders[((len(leaders) + 1) ** rng.random((2, tries))).astype(int) - 1]
        effects, origins = self.effects + corrections, entrants.solutions.take(parents, axis=0)
        proposals = origins.copy()
        _vary(
            proposals, entrants.solutions.take(mates, axis=0), effects > self.prices, int(rng.integers(2**63))
        )
        fresh = 1 + int(_FRESH * tries)
        proposals[:fresh] = evaluator.draw(fresh)
        proposals = evaluator.repair(proposals)
        usable = self._usable(proposals, problem)
        proposals, parents = proposals[usable], parents[usable]
        promise = entrants.scores[parents] + entrants.costs[parents] - problem.costs(proposals)
        promise += np.einsum("ij,j->i", proposals - origins[usable], effects)
        promise[rng.permutation(len(promise))[: int(_AT_RANDOM * count)]] = np.inf
        return proposals[highest_first(promise, count)]

    def learn(self, solutions: Array, readings: Floats) -> None:
        """Move the effects towards a ridge regression on the latest readings, by conjugate gradients."""
        length = len(self.effects)
        recent = slice(-max(2, min(_WINDOW + 4 * length, _MAX_CELLS // length)), None)
        x, y = solutions[recent].astype(np.float32), readings[recent] - readings[recent].mean()
        x -= x.mean(axis=0)
        scale = np.abs(y).max()
        if not scale:
            return
        effects, y = np.clip(self.effects / scale, -2, 2).astype(np.float32), (y / scale).astype(np.float32)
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

    def remember(self, solutions: Array) -> None:
        """Never propose these again."""
        self.seen = np.sort(np.concatenate([self.seen, self._hashes(solutions)]), kind="stable")

    def forget_all_but(self, kept: Array) -> None:
        """Let other solutions be proposed again, if there are too many to remember."""
        if len(self.seen) > _MAX_SEEN:
            self.seen = self.seen[:1]
            self.remember(kept)

    def _usable(self, proposals: Array, problem: Problem) -> Ints:
        """The rows that are new and feasible, once each."""
        hashes, rows = np.unique(self._hashes(proposals), return_index=True)
        known = self.seen[np.searchsorted(self.seen, hashes, "right") - 1] == hashes
        rows = np.sort(rows[~known])
        return rows[problem.feasible(proposals[rows])]

    def _hashes(self, solutions: Array) -> Array:
        return (np.packbits(solutions, axis=1).astype(np.uint64) + np.uint64(1)) @ self.salts


@kernel()
def _vary(proposals: Array, mates: Array, favored: Flags, seed: int) -> None:
    """Drop a bit, add one, do both, cross with the mate, flip many at random, or move towards the favored."""
    length = proposals.shape[1]
    for row in range(len(proposals)):
        x, salt = proposals[row], derive(np.uint64(seed), row)
        kind, rate = fraction(derive(salt, length)), length ** -fraction(derive(salt, length + 1))
        if kind < 0.6:
            dropped, added = _random_place(x, 1, derive(salt, 0)), _random_place(x, 0, derive(salt, 1))
            x[dropped] ^= kind < 0.35
            x[added] ^= kind > 0.1
            continue
        rate = 0.5 if kind < 0.75 else 1 / length + rate / 8 if kind < 0.85 else rate
        for bit in range(length):
            wanted = mates[row, bit] if kind < 0.75 else 1 - x[bit] if kind < 0.85 else favored[bit]
            x[bit] ^= (x[bit] != wanted) & (fraction(derive(salt, bit)) < rate)


@inlined
def _random_place(x: Array, value: int, bits: Any) -> int:
    """One of the places that hold the value or, if none does, any place."""
    count = 0
    for place in range(len(x)):
        count += x[place] == value
    skipped = below(bits, count)
    for place in range(len(x)):
        skipped -= x[place] == value
        if skipped < 0:
            return place
    return below(bits, len(x))
