"""Solve banded Markov chains without a subtraction (Grassmann, Taksar and Heyman, 1985).

An ordinary solve of (I − M)τ = 1 loses log10 τ digits. Here a pivot is the sum of a state's exits and never
1 − M[k, k], so every number keeps its relative accuracy, and the same steps also work on logarithms.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from hyopt.core.arrays import Flags, Floats

# In logarithms every state leaks into the target at the rate exp(-1e200). A trap then needs no special case:
# it shows as a time beyond `NEVER`, in just those states that can reach it.
_LEAK = -1e200
NEVER = 1e199
_SAFE = np.log(1e100)  # Below this time, whatever underflowed in plain floats cannot have mattered.


class Arithmetic(NamedTuple):
    add: np.ufunc
    multiply: np.ufunc
    divide: np.ufunc
    from_log: Callable[[Floats], Floats]
    to_log: Callable[[Floats], Floats]


PLAIN = Arithmetic(np.add, np.multiply, np.divide, np.exp, np.log)
LOGARITHMS = Arithmetic(np.logaddexp, np.add, np.subtract, np.asarray, np.asarray)


class Elimination:
    """Chains with their states eliminated in ascending order, in O(states × reach²) time each.

    `log_moves[i, reach + d, c]` is the log probability that chain c moves from state i to i + d.
    """

    def __init__(self, log_moves: Floats, targets: Flags, arithmetic: Arithmetic = LOGARITHMS) -> None:
        add, multiply, divide, from_log, _ = self.arithmetic = arithmetic
        states, width, chains = log_moves.shape
        reach = self.reach = width // 2
        self.targets = targets
        band = from_log(self._padded(np.where(targets[:, None, None], -np.inf, log_moves)))
        self.exits = exits = from_log(self._padded(np.where(targets[:, None], 0.0, [_LEAK] * chains)))
        self.pivots = np.empty((states, chains))

        down, across, _ = strides = band.strides
        skewed = (down, down - across, *strides[1:])
        # windows[k, a, b] is the move from k + a to k + b.
        windows = as_strided(band[:, reach:], (states, reach + 1, reach + 1, chains), skewed)
        self.rows, self.columns = windows[:, 0, 1:], windows[:, 1:, 0]
        steps = zip(self.rows, self.columns, windows[:, 1:, 1:], self.pivots, strict=True)
        for k, (row, column, block, pivot) in enumerate(steps):
            add(add.reduce(row), exits[k], out=pivot)
            divide(row, pivot, out=row)
            exits[k] = divide(exits[k], pivot)
            add(block, multiply(column[:, None], row), out=block)
            later = exits[k + 1 : k + 1 + reach]
            add(later, multiply(column, exits[k]), out=later)

    def log_costs_to_climb(self, log_costs: Floats) -> Floats:
        """What each state is expected to pay until it first reaches a higher state or a target."""
        add, multiply, divide, from_log, to_log = self.arithmetic
        costs = from_log(self._padded(np.where(self.targets[:, None], -np.inf, log_costs)))
        for k, (column, pivot) in enumerate(zip(self.columns, self.pivots, strict=True)):
            costs[k] = divide(costs[k], pivot)
            later = costs[k + 1 : k + 1 + self.reach]
            add(later, multiply(column, costs[k]), out=later)
        return to_log(costs[: -self.reach])

    def log_totals(self, log_costs: Floats) -> Floats:
        """What each state is expected to pay until a target, if a step from state i costs `costs[i]`."""
        add, multiply, _, from_log, to_log = self.arithmetic
        totals = from_log(self._padded(self.log_costs_to_climb(log_costs)))
        for k in reversed(range(len(self.rows))):
            totals[k] = add(totals[k], add.reduce(multiply(self.rows[k], totals[k + 1 : k + 1 + self.reach])))
        return to_log(totals[: -self.reach])

    def _padded(self, logs: Floats) -> Floats:
        """Append states that are never entered, so that the last windows are as large as the others."""
        return np.concatenate([logs, np.full((self.reach, *logs.shape[1:]), -np.inf)])


def log_moments(log_moves: Floats, targets: Flags, count: int) -> Floats:
    """The logs of τ = E[T] and, for a count of 2, of E[T(T + 1)/2]: (count, states, chains).

    Plain floats are many times faster, so logarithms serve only the chains that need them.
    """

    def solve(elimination: Elimination) -> Floats:
        moments = [np.zeros_like(elimination.pivots)]
        for _ in range(count):
            moments.append(elimination.log_totals(moments[-1]))
        return np.array(moments[1:])

    moments = np.full((count, *log_moves.shape[::2]), np.inf)
    with np.errstate(all="ignore"):
        plain = Elimination(log_moves, targets, PLAIN)
        if (np.log(plain.pivots) > -_SAFE).all(axis=0).any():  # A time is at least 1 / its pivot.
            moments = solve(plain)
    if (unsafe := ~(moments[0] < _SAFE).all(axis=0)).any():
        moments[..., unsafe] = solve(Elimination(log_moves[..., unsafe], targets))
    return np.where(moments > NEVER, np.inf, moments)
