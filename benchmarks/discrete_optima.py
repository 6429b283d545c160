"""Knapsacks and p-median problems as black boxes, with their optima from an integer program."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.generated_classic import distances
from hyopt.core.arrays import Array


class Knapsack(NamedTuple):
    profits: Array
    weights: Array
    """A row for each limit."""
    rooms: Array

    @classmethod
    def drawn(cls, seed: int, n: int, limits: int, correlated: bool, share: float) -> Knapsack:
        """The room is a `share` of all items' weight. Profits that follow the weights make the choice harder."""
        rng = np.random.default_rng([seed, n, limits])
        weights = rng.integers(1, 1000, (limits, n))
        profits = weights.mean(axis=0) + rng.integers(500, size=n) if correlated else rng.integers(1, 1000, n)
        return cls(np.round(profits).astype(float), weights, np.floor(share * weights.sum(axis=1)))

    def profit(self, x: Array) -> float:
        return float(self.profits @ x)

    def excess(self, x: Array) -> Array:
        return self.weights @ x - self.rooms

    def fits(self, x: Array) -> bool:
        return bool(self.excess(x).max() <= 0)

    def optimum(self) -> float:
        return -_least(-self.profits, 1, LinearConstraint(self.weights, ub=self.rooms))


class Medians(NamedTuple):
    """Open `p` of the sites, so that the distances from all sites to their nearest open one sum to the least."""

    lengths: Array
    p: int

    @classmethod
    def drawn(cls, seed: int, n: int, p: int, points: Callable[[np.random.Generator, int], Array]) -> Medians:
        return cls(distances(points(np.random.default_rng([seed, n, p]), n)), p)

    def cost(self, x: Array) -> float:
        return float(self.lengths[x.nonzero()[0]].min(axis=0).sum())

    def optimum(self) -> float:
        """The unknowns are whether site i serves site j, and then whether each site is open."""
        n = len(self.lengths)
        each, ones = sparse.eye_array(n), np.ones((1, n))
        served = sparse.hstack([sparse.kron(ones, each), 0 * each])
        from_open = sparse.hstack([sparse.eye_array(n * n), -sparse.kron(each, ones.T)])
        is_site = np.arange(n * n + n) >= n * n
        rules = [(served, 1, 1), (from_open, -np.inf, 0), (is_site, self.p, self.p)]
        return _least(
            np.append(self.lengths, np.zeros(n)), is_site, [LinearConstraint(*rule) for rule in rules]
        )


def _least(costs: Array, is_whole: Array | int, rules: LinearConstraint | list[LinearConstraint]) -> float:
    solved = milp(
        costs, integrality=is_whole, bounds=Bounds(0, 1), constraints=rules, options={"mip_rel_gap": 0}
    )
    assert solved.success, solved.message
    return solved.fun
