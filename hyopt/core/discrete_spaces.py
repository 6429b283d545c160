"""Subsets of a fixed size, and labels that have no order."""

import math
from numbers import Integral

import numpy as np

from hyopt.core.arrays import Array, Flags, Ints, constant
from hyopt.core.errors import InputError
from hyopt.core.spaces import Box, Space

MAX_LABELS = 100_000


class Subsets(Space):
    """Choices of exactly `k` of `n` items, as `n` zeros and ones."""

    kind = "subsets"
    dtype = np.int8

    def __init__(self, n: int, k: int) -> None:
        super().__init__(n, 0, 1)
        if not isinstance(k, Integral) or not 0 <= k <= n:
            raise InputError(f"A subset of {n:,} items has 0 to {n:,} of them, not {k!r}.")
        self.k: int = int(k)

    def __repr__(self) -> str:
        return f"Subsets({self.length}, {self.k})"

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.permuted(np.tile(np.arange(self.length) < self.k, (count, 1)), axis=1).view(np.int8)

    def size(self) -> int:
        return math.comb(self.length, self.k)

    def log_size(self) -> float:
        logs = math.lgamma(self.length + 1) - math.lgamma(self.k + 1) - math.lgamma(self.length - self.k + 1)
        return logs / math.log(10)

    def at(self, indices: Ints) -> Array:
        # A number is a sum of binomial coefficients, one for each item (the combinatorial number system).
        rarer, count = int(2 * self.k <= self.length), min(self.k, self.length - self.k)
        rows, left = np.full((len(indices), self.length), 1 - rarer, self.dtype), indices.copy()
        for rank in range(count, 0, -1):
            coefficients = np.array([math.comb(item, rank) for item in range(self.length)])
            items = np.searchsorted(coefficients, left, side="right") - 1
            rows[np.arange(len(rows)), items] = rarer
            left -= coefficients[items]
        return rows

    def contains(self, solutions: Array) -> Flags:
        return super().contains(solutions) & (solutions.sum(axis=1) == self.k)


class Categories(Box):
    """Vectors of `n` labels from 0 to `k` - 1, of which no two are nearer than any other two."""

    kind = "categories"
    dtype = np.int64

    def __init__(self, n: int, k: int) -> None:
        if not isinstance(k, Integral) or not 1 <= k <= MAX_LABELS:
            raise InputError(f"Categories needs 1 to {MAX_LABELS:,} labels, not {k!r}.")
        Space.__init__(self, n, 0, k - 1)
        super().__init__(self.low, self.high)
        self.k: int = int(k)
        self.unordered = constant(np.ones(n), bool)

    def __repr__(self) -> str:
        return f"Categories({self.length}, {self.k})"

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.integers(self.k, size=(count, self.length))
