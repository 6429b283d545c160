"""The best constant β, the best neighborhood size, and the best β for each state."""

import math
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyopt.analysis.passage.chain import MAX_BAND, Chain, Start, log_binomials
from hyopt.analysis.passage.elimination import Elimination
from hyopt.core.arrays import Flags, Floats

SCAN_WORK = 300_000_000  # The most states × size² that the search for a size tries.
_TIE = 1e-10


def beta_grid(chain: Chain) -> Floats:
    """β from ∞ down to 0, spanning the range in which the chain's losses are sometimes accepted."""
    losses = chain.drops[chain.drops > 1e-80 * chain.drops.max()]
    if not losses.size:
        return np.array([np.inf, 0])
    cold, hot = 200 / losses.min(), 0.02 / losses.max()
    return np.array([np.inf, *np.geomspace(cold, hot, min(round(4 * math.log10(cold / hot)), 80)), 0])


def best_beta(chain: Chain, start: Start = 0) -> float:
    """The constant β with the shortest mean time, to four digits."""
    return _rounded(_minimise(lambda betas: chain.log_means(betas[0], start)[None], beta_grid(chain))[0])


def best_neighborhood(chain: Chain, beta: float = math.inf, start: Start = 0) -> int:
    """The neighborhood size with the shortest mean time at a constant β. The chain's own size is ignored."""
    times = scan_sizes(chain, beta, start)
    return min(times, key=times.__getitem__)


def scan_sizes(chain: Chain, beta: float, start: Start, margin: float = 0) -> dict[int, float]:
    """The log mean time by size: at every size up to 32, then in steps of 25%, refined around the best.

    It stops where no larger size can come within `margin` of the best log time.
    """
    states = len(chain.values)
    largest = min(states - 1, math.isqrt(SCAN_WORK // states), MAX_BAND // states)
    times: dict[int, float] = {}

    def measure(size: int) -> None:
        times[size] = float(chain.resized(size).log_means(np.array([beta]), start)[0])

    size = 1
    while size <= largest and not _cannot_improve(
        chain, size, start, min(times.values(), default=math.inf) + margin
    ):
        measure(size)
        size = size + 1 if size < 32 or size == largest else min(round(size * 1.25), largest)
    while True:
        best = min(sorted(times), key=times.__getitem__)
        below = max((other for other in times if other < best), default=0)
        above = min((other for other in times if other > best), default=size)
        if not (untried := {(below + best + 1) // 2, (best + above) // 2} - set(times)):
            return dict(sorted(times.items()))
        for between in untried:
            measure(between)


def best_schedule(chain: Chain) -> Floats:
    """The β for each state that gives the shortest mean time from every start, by policy iteration."""
    betas = downhill_schedule(chain)
    grid = beta_grid(chain)
    best, shortest = betas, np.full(len(betas), np.inf)
    for _ in range(100):
        log_times, differences = _times_and_differences(chain.log_moves(betas[:, None]), chain.targets)
        if not (log_times <= shortest + 1e-7).all():  # Only rounding can make a step worse.
            break
        best, shortest = betas, log_times
        betas = _improve(chain, betas, differences, grid)
        if np.array_equal(betas, best):
            break
    return np.array([_rounded(beta) for beta in best])


def downhill_schedule(chain: Chain) -> Floats:
    """The paper's rule: β = 0 where the next state towards the nearest optimum is worse, and ∞ elsewhere."""
    states, targets = np.arange(len(chain.values)), np.flatnonzero(chain.targets)
    nearest = targets[np.searchsorted((targets[:-1] + targets[1:]) / 2, states)]
    return np.where(chain.values[states + np.sign(nearest - states)] < chain.values, 0, np.inf)


def _rounded(beta: float) -> float:
    """Short enough to type, and the time is flat around its minimum."""
    return float(f"{beta:.4g}")


def _cannot_improve(chain: Chain, size: int, start: Start, best: float) -> bool:
    """Whether no size from here on can beat `best`: a step hits a solution once in |neighborhood|."""
    n = len(chain.values) - 1
    if chain.line:
        neighbors, optima = math.log(2 * size), math.log(chain.targets.sum())
    else:
        strings = log_binomials(np.array([n]), n)[0]
        neighbors, optima = map(np.logaddexp.reduce, (strings[1 : size + 1], strings[chain.targets]))
    unsolved = chain.from_start(np.where(chain.targets, -np.inf, 0)[:, None], start)[0]
    return bool(unsolved + max(neighbors - optima, 0) >= best)


def _minimise(costs_at: Callable[[Floats], Floats], grid: Floats) -> Floats:
    """Minimise several functions of β at once, by zooming in on the best point of a descending grid.

    `costs_at` maps β of (functions or 1, points) to costs of (functions, points). Ties go to the colder β.
    """
    betas = grid[None]
    for _ in range(6):
        costs = costs_at(betas)
        betas, rows = np.broadcast_to(betas, costs.shape), np.arange(len(costs))
        lowest = costs.min(axis=1, keepdims=True)
        places = np.isclose(costs, lowest, rtol=1e-12, atol=0).argmax(axis=1)
        best = betas[rows, places]
        if np.isinf(best).all():
            break
        colder = betas[rows, np.maximum(places - 1, 0)]
        hotter = betas[rows, np.minimum(places + 1, costs.shape[1] - 1)]
        zoomed = np.linspace(np.minimum(colder, grid[1]), np.minimum(hotter, grid[1]), 13, axis=1)
        betas = np.where(np.isinf(best)[:, None], np.inf, zoomed)
    return best


def _improve(chain: Chain, betas: Floats, differences: Floats, grid: Floats) -> Floats:
    """Give each state the β under which its next move is expected to shorten the remaining time most."""
    reach = chain.reach
    steps = sliding_window_view(np.pad(differences, reach), 2 * reach)
    longer = np.zeros_like(chain.drops)  # [i, reach + d] is τ(i + d) − τ(i).
    longer[:, :reach] = steps[:, reach - 1 :: -1].cumsum(axis=1)[:, ::-1]
    longer[:, reach + 1 :] = -steps[:, reach:].cumsum(axis=1)
    stakes = np.exp(chain.log_proposals) * longer * (chain.drops > 0) * ~chain.targets[:, None]
    # A state that gains by no worse move is best at β = ∞, and most states are of that kind.
    open_states = np.flatnonzero((stakes < 0).any(axis=1))
    stakes, drops = stakes[open_states], np.where(stakes != 0, chain.drops, 1)[open_states]

    def costs_at(candidates: Floats) -> Floats:
        return np.array([(stakes * np.exp(-beta[:, None] * drops)).sum(axis=1) for beta in candidates.T]).T

    improved = np.full_like(betas, np.inf)
    if open_states.size:
        pair = np.column_stack([betas[open_states], _minimise(costs_at, grid)])
        old, new = costs_at(pair).T
        improved[open_states] = np.where(new < old - _TIE * abs(old), pair[:, 1], pair[:, 0])
    return improved


def _times_and_differences(log_moves: Floats, targets: Flags) -> tuple[Floats, Floats]:
    """log τ, and τ(k) − τ(k + 1) up to a common factor.

    Subtracting the times would lose a difference of 100 beside a τ of 1e20, though the choice at that state
    can still multiply τ. So the differences get a recursion of their own, run from both ends to the optimum.
    """

    def ascend(log_moves: Floats, targets: Flags) -> tuple[Floats, Floats]:
        chain = Elimination(log_moves, targets)
        one_each = np.zeros_like(chain.pivots)
        log_times = chain.log_totals(one_each)[:, 0]
        scale = max(log_times.max() - 600, 0)
        differences = np.exp(chain.log_costs_to_climb(one_each)[:-1, 0] - scale)
        differences -= np.exp(chain.exits[: len(differences), 0] + log_times[1:] - scale)
        # The chance of passing over k + 1, k + 2, ... when k is first left upwards.
        passing = np.exp(chain.rows[:, :0:-1, 0]).cumsum(axis=1)[:, ::-1]
        differences = np.pad(differences, (0, chain.reach))
        for k in reversed(range(len(targets) - 1)):
            differences[k] -= passing[k] @ differences[k + 1 : k + chain.reach]
        return log_times, differences[: -chain.reach]

    log_times, differences = ascend(log_moves, targets)
    if (last := np.flatnonzero(targets)[-1]) < len(differences):
        differences[last:] = -ascend(log_moves[::-1, ::-1], targets[::-1])[1][::-1][last:]
    return log_times, differences
