"""Stochastic local search as a Markov chain over the number of ones, or over the points of a line."""

import math
import warnings
from functools import cached_property
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hyopt.analysis.passage.elimination import NEVER, Elimination, log_moments
from hyopt.analysis.passage.times import PassageTime
from hyopt.core.arrays import Flags, Floats, constant
from hyopt.core.errors import InputError

MAX_STATES = 1_000_001
MAX_BAND = 5_000_000  # states × size
MAX_WORK = 1_100_000_000  # states × size²

type Start = int | Literal["random"]


class Chain:
    """A search that maximises `values`, and accepts a proposal with probability min(1, exp(β Δf)).

    On bit strings, `values[i]` is the value at i ones, and a proposal is uniform over all strings at
    distance 1 to `neighborhood`. On the line it is uniform over the offsets ±1 to ±`neighborhood`, and one
    beyond an end is rejected. The search ends in any state of the highest value.
    """

    def __init__(self, values: ArrayLike, neighborhood: int = 1, line: bool = False) -> None:
        self.values: Floats = constant(_floats(values, "values"), float)
        states = self.values.size
        if self.values.ndim != 1 or not 2 <= states <= MAX_STATES or not (abs(self.values) < 1e300).all():
            raise InputError(f"values must be a list of 2 to {MAX_STATES:,} finite numbers.")
        if not isinstance(neighborhood, Integral) or neighborhood < 1:
            raise InputError(f"neighborhood={neighborhood!r} must be a whole number from 1.")
        self.size: int = int(neighborhood)
        self.line: bool = line
        self.reach: int = min(self.size, states - 1)
        if self.reach > (largest := min(MAX_BAND // states, math.isqrt(MAX_WORK // states))):
            raise InputError(f"With {states:,} states, the neighborhood size is limited to {largest}.")
        self.targets: Flags = self.values == self.values.max()

    def resized(self, neighborhood: int) -> Chain:
        return Chain(self.values, neighborhood, self.line)

    def name(self, state: int) -> str:
        return f"point {state + 1}" if self.line else f"{state} one{'' if state == 1 else 's'}"

    def time(self, beta: ArrayLike = math.inf, start: Start = 0) -> PassageTime:
        """The mean and standard deviation of the number of proposals until the optimum is reached."""
        log_moves = self.log_moves(self._betas(beta))
        moments = log_moments(log_moves, self.targets, 2)[..., 0]
        log_mean, log_triangular = self.from_start(moments.T, start)
        if log_mean == math.inf:
            return PassageTime.from_log(math.inf, math.inf, self._why_never(log_moves[..., 0], start))
        if log_mean == -math.inf:
            return PassageTime.from_log(-math.inf, -math.inf)
        # Each logarithm carries the rounding error of the largest one, which only an absurd β makes felt.
        if moments[0][moments[0] < np.inf].max() > 1e6 * max(log_mean, 1):
            raise InputError("beta is too large for an accurate time on these values. Lower it, or use inf.")
        variance_share = 2 - math.exp(np.logaddexp(log_mean, 2 * log_mean) - log_triangular)
        log_std = (log_triangular + math.log(variance_share)) / 2 if variance_share > 1e-14 else -math.inf
        return PassageTime.from_log(log_mean, log_std)

    def log_means(self, betas: Floats, start: Start = 0) -> Floats:
        """The natural log of the mean time at each of many constant β."""
        batches = np.array_split(betas, min(len(betas), 1 + len(betas) * self.drops.size // MAX_BAND))
        times = [log_moments(self.log_moves(batch[None]), self.targets, 1)[0] for batch in batches]
        return self.from_start(np.hstack(times), start)

    def equilibrium(self, beta: ArrayLike) -> Floats:
        """The long-run share of steps in each state, for a search that does not stop at the optimum."""
        chain = Elimination(self.log_moves(self._betas(beta)), np.zeros_like(self.targets))
        closed = np.flatnonzero(chain.pivots < -NEVER)  # The last state of each set that is never left.
        if len(closed) > 1:
            raise InputError(
                f"There is no single equilibrium: the search stays around {self.name(closed[0])} or "
                f"{self.name(closed[1])} for ever. Use a finite beta or a larger neighborhood."
            )
        logs: Floats = np.full((len(self.values) + self.reach, 1), -np.inf)
        logs[closed] = 0
        for k in reversed(range(closed[0])):
            inflow = np.logaddexp.reduce(chain.columns[k] + logs[k + 1 : k + 1 + self.reach])
            logs[k] = inflow - chain.pivots[k]
        shares = np.exp(logs[: -self.reach, 0] - logs.max())
        return shares / shares.sum()

    @cached_property
    def drops(self) -> Floats:
        """`[i, reach + d]` is the value lost from state i to i + d; 0 for a gain or no such state."""
        neighbors = np.pad(self.values, self.reach, constant_values=np.inf)
        return np.maximum(self.values[:, None] - sliding_window_view(neighbors, 2 * self.reach + 1), 0)

    @cached_property
    def log_proposals(self) -> Floats:
        """`[i, reach + d]` is the log probability that state i proposes i + d."""
        states, reach = len(self.values), self.reach
        if self.line:
            inside = np.pad(np.full(states, -math.log(2 * self.size)), reach, constant_values=-np.inf)
            logs = sliding_window_view(inside, 2 * reach + 1).copy()
        else:
            ones = log_binomials(np.arange(states), reach)
            zeros = ones[::-1]
            logs = np.full((states, 2 * reach + 1), -np.inf)
            for lost in range(reach + 1):
                gains = reach - lost + 1
                offsets = logs[:, reach - lost : reach - lost + gains]
                np.logaddexp(offsets, ones[:, lost, None] + zeros[:, :gains], out=offsets)
            logs -= np.logaddexp.reduce(ones[-1, 1:])
        logs[:, reach] = -np.inf  # Staying is whatever probability is left.
        return logs

    def log_moves(self, betas: Floats) -> Floats:
        """Log probabilities (states, offsets, chains) of moving, for β of (states or 1, chains)."""
        drops = self.drops[..., None]
        with np.errstate(invalid="ignore"):  # Ties are accepted even at β = ∞.
            return self.log_proposals[..., None] + np.where(drops > 0, -betas[:, None] * drops, 0)

    def from_start(self, logs: Floats, start: Start) -> Floats:
        """Pick the start's row of logarithms, or average the rows over a uniformly random start."""
        last = len(self.values) - 1
        if start == "random":
            weights = np.zeros(last + 1) if self.line else log_binomials(np.array([last]), last)[0]
            return np.logaddexp.reduce(logs + weights[:, None]) - np.logaddexp.reduce(weights)
        if not isinstance(start, Integral) or not 0 <= start <= last:
            raise InputError(f"start={start!r} must be 'random' or a state from 0 to {last}.")
        return logs[int(start)]

    def _betas(self, beta: ArrayLike) -> Floats:
        betas, states = _floats(beta, "beta"), len(self.values)
        if betas.shape not in ((), (states,)) or not (betas >= 0).all():
            raise InputError(f"beta must be a number from 0 to inf, or {states} of them, one for each state.")
        if float(betas[betas < np.inf].max(initial=0)) * float(self.drops.max()) > 1e100:
            raise InputError("beta is too large for an accurate time on these values. Lower it, or use inf.")
        return betas.reshape(-1, 1)

    def _why_never(self, log_moves: Floats, start: Start) -> str:
        """Name a state that the search can enter and from which no optimum can be reached."""

        def flood(seen: set[int], backwards: bool) -> set[int]:
            sources, offsets = np.nonzero((log_moves > -np.inf) & ~self.targets[:, None])
            ends = (sources, sources + offsets - self.reach)
            links: list[list[int]] = [[] for _ in self.values]
            for here, there in zip(*(end.tolist() for end in ends[:: -1 if backwards else 1]), strict=True):
                links[here].append(there)
            frontier = list(seen)
            while frontier:
                fresh = set(links[frontier.pop()]) - seen
                seen |= fresh
                frontier += fresh
            return seen

        entered = flood(set(range(len(self.values))) if start == "random" else {start}, backwards=False)
        trapped = entered - flood(set(np.flatnonzero(self.targets).tolist()), backwards=True)
        peak = max(trapped, key=lambda state: self.values[state])
        return (
            f"The search can get stuck at {self.name(peak)}: with size {self.size}, every way from there "
            "to the optimum needs a worse move, which beta=inf rejects."
        )


def first_passage_time(
    values: ArrayLike, neighborhood: int = 1, beta: ArrayLike = math.inf, start: Start = 0, line: bool = False
) -> PassageTime:
    """The exact mean number of proposals that stochastic local search needs to reach the optimum.

    Parameters
    ----------
    values
        The value at each number of ones from 0, or at each point of the line. It is maximised.
    neighborhood
        The most bits that a proposal flips, or its longest step on the line.
    beta
        The inverse temperature, from 0 to infinity: one number, or one for each current state.
    start
        An index into `values`, or "random" for a uniformly random solution.
    line
        Whether the states are points of a line, and not bit strings.

    Returns
    -------
    A float that also has `std`, `log10` and, if it is infinite, the `reason`.
    """
    time = Chain(values, neighborhood, line).time(beta, start)
    if time.reason and math.isfinite(time.log10):
        warnings.warn(f"{time.reason} Use the result's .log10.", RuntimeWarning, stacklevel=2)
    return time


def log_binomials(totals: np.ndarray, most: int) -> Floats:
    """`[i, k]` is log C(totals[i], k). A running product is more accurate than a difference of log-gammas."""
    chosen = np.arange(most)
    with np.errstate(divide="ignore"):
        factors = np.log(np.maximum(totals[:, None] - chosen, 0) / (chosen + 1))
    return np.pad(factors.cumsum(axis=1), ((0, 0), (1, 0)))


def _floats(numbers: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(numbers, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
