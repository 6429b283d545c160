"""From an evaluator's books to the solutions, values and curve that a result reports."""

import math
from collections.abc import Sequence

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.pool import Pool
from hyopt.core.problem import Problem
from hyopt.core.result import Candidate
from hyopt.core.sampler import shared_replicates
from hyopt.core.streams import stream_key
from hyopt.core.workers import Workers


def leader(evaluator: Evaluator) -> tuple[Array | None, float]:
    """The best solution so far and its value, to be maximised."""
    best: tuple[Array | None, float] = (None, math.nan)
    for member in evaluator.family():
        solution, value = member.ledger.best, member.tally.kept_value
        if member.sampler:
            entries, estimates = member.sampler.pool.best(1)
            solution, value = member.sampler.pool.solutions(entries).ravel(), max(estimates, default=math.nan)
        if not math.isnan(value) and not value <= best[1]:
            best = solution.astype(evaluator.space.public_dtype), float(value)
    return best


def standings(evaluator: Evaluator) -> tuple[Array, Floats]:
    """The best distinct solutions and their values, to be maximised, best first."""
    problem, top_k = evaluator.problem, evaluator.terms.top_k
    if problem.noisy:
        pool = _joint_pool(evaluator)
        entries, values = pool.best(top_k)
        return pool.solutions(entries), values
    ledgers = [member.ledger for member in evaluator.family() if not math.isnan(member.tally.kept_value)]
    found: dict[bytes, tuple[Floats, float]] = {}
    for ledger in ledgers:
        kept = [ledger.best, *ledger.top[: ledger.tally.top_count]]
        for solution, value in zip(kept, [ledger.tally.kept_value, *ledger.top_values], strict=False):
            found.setdefault(solution.tobytes(), (solution, value))
    solutions = np.array([solution for solution, _ in found.values()], evaluator.space.dtype)
    values = np.array([value for _, value in found.values()])
    if evaluator.inline and found:  # Summed deltas carry rounding errors.
        values = problem.values(solutions) * (1 if problem.maximize else -1)
    order = np.argsort(-values, kind="stable")[:top_k]
    return solutions[order], values[order]


def require_any(solutions: Array, evaluator: Evaluator) -> None:
    """Explain a search that has nothing to show."""
    if len(solutions):
        return
    if evaluator.tally.failed:
        raise InputError("The objective gave NaN for every solution. Check it on one solution by hand.")
    if evaluator.problem.constrained and evaluator.tally.steps:
        raise InputError("No feasible solution was found. Give one as the start, or a repair rule.")
    raise InputError("The run ended before its first evaluation. Give it a larger budget.")


def curve(evaluator: Evaluator) -> tuple[Ints, Floats]:
    """The evaluations at which the best value rose, and those values, ending at the last evaluation."""
    pool = _joint_pool(evaluator) if evaluator.problem.noisy else None
    counts, values = [], []
    for member in evaluator.family():
        pace = 1 if member is evaluator else len(evaluator.forks)  # Forks keep level with each other.
        if pool is not None and member.sampler:  # The latest estimates are the least flattering.
            entries = pool.entries(member.sampler.leaders)
            counts.append(pace * member.sampler.led_since)
            values.append(pool.estimates()[entries])
        else:
            counts.append(pace * member.ledger.curve_evaluations)
            values.append(member.ledger.curve_values)
    total = int(evaluator.tally.evaluations)
    when, value = np.minimum(np.concatenate(counts), total), np.concatenate(values)
    order = np.flatnonzero((when > 0) & ~np.isnan(value))
    order = order[np.argsort(when[order], kind="stable")]
    when, value = when[order], np.maximum.accumulate(value[order])
    if len(when):
        when, value = np.append(when, total), np.append(value, value[-1])
    last_at_count = np.append(np.diff(when) > 0, True)[: len(when)]
    return when[last_at_count], value[last_at_count]


def rescored(
    problem: Problem, workers: Workers, finalists: Array, size: int, seed: int | None, purposes: Sequence[str]
) -> tuple[list[Candidate], int]:
    """Order finalists on one fresh batch, and value them on a second, so that no value is a maximum of noise.

    `purposes` names the batches that are wanted: "ordering", "reporting", or both.
    """
    order = np.arange(len(finalists))
    for purpose in purposes:
        values = shared_replicates(problem, finalists, stream_key(seed, purpose), size, workers)
        if purpose == "ordering":
            order = np.argsort(values.mean(axis=1) * (-1 if problem.maximize else 1), kind="stable")
    means, errors = values.mean(axis=1), values.std(axis=1, ddof=1) / math.sqrt(size)
    top = [candidate(problem, finalists[row], means[row], float(errors[row])) for row in order]
    return top, len(purposes) * values.size


def candidate(problem: Problem, solution: Array, value: float, stderr: float | None = None) -> Candidate:
    public = solution.astype(problem.space.public_dtype)
    return Candidate(public, float(value) + 0.0, stderr, problem.describe(public))


def _joint_pool(evaluator: Evaluator) -> Pool:
    assert evaluator.sampler
    if not evaluator.forks:
        return evaluator.sampler.pool
    pool = Pool(evaluator.space, evaluator.terms.noise.shared)
    for member in evaluator.family():
        assert member.sampler
        pool.absorb(member.sampler.pool)
    return pool
