"""From a backend's ledger to the solutions, values and curve that a result reports."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.constraints import violation_in
from hyopt.core.errors import InputError
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.threads import Workers
from hyopt.core.evaluation.trial_log import TrialLog, log_replicates
from hyopt.core.noise.replicates import ReplicatePool
from hyopt.core.noise.replicates_kernel import unit_of
from hyopt.core.noise.replicator import fill_failures, fresh_replicates
from hyopt.core.problem import Problem
from hyopt.core.result import Candidate
from hyopt.core.rng import stream_key
from hyopt.core.run.exact_values import verified
from hyopt.core.trials import Trials

_CONFINED_SHARE, _CONFINED_PROPOSALS = 0.98, 1000


def ranking(backend: Backend) -> tuple[Array, Floats]:
    """The best distinct solutions and their values, to be maximised, best first."""
    problem, top_k = backend.problem, backend.settings.top_k
    if problem.noisy:
        pool = _joint_pool(backend)
        entries, values = pool.best(top_k)
        return pool.solutions(entries), values
    found: dict[bytes, tuple[Array, float]] = {}
    error = next((member.stop_flag.error for member in backend.family() if member.stop_flag.error), None)
    for member in backend.family():
        if not math.isnan(member.tally.kept_value):
            for solution, value in _archived(member, error):
                found.setdefault(solution.tobytes(), (solution, value))
    best = sorted(found.values(), key=lambda pair: -pair[1])[:top_k]
    solutions = np.array([solution for solution, _ in best], backend.space.dtype)
    return solutions, np.array([value for _, value in best])


def _archived(backend: Backend, error: BaseException | None) -> list[tuple[Array, float]]:
    """The solutions in one backend's ledger, with the objective's own values."""
    ledger, count = backend.ledger, backend.tally.top_count
    solutions = np.concatenate(
        [ledger.best[None], ledger.top.solutions()], dtype=backend.space.dtype, casting="unsafe"
    )
    values = np.append(ledger.tally.kept_value, ledger.top_values[:count])
    if backend.by_deltas:  # Each costs a call, so only those that will be listed.
        rows = {solutions[row].tobytes(): row for row in np.argsort(-values, kind="stable")}
        chosen = [*rows.values()][: backend.settings.top_k]
        solutions, values = solutions[chosen], values[chosen]
    values = verified(backend, solutions, values, error)
    return [pair for pair in zip(solutions, values.tolist(), strict=False) if not math.isnan(pair[1])]


def warn_if_confined(backend: Backend) -> None:
    """Explain a search whose moves were nearly all refused."""
    proposed = sum(member.checked.proposed for member in backend.family())
    refused = sum(member.checked.refused for member in backend.family())
    if proposed >= _CONFINED_PROPOSALS and refused > _CONFINED_SHARE * proposed:
        logging.getLogger("hyopt").warning(
            "%s of %s proposals were infeasible, so the search could hardly move. "
            "Give a repair rule, or a neighborhood whose moves keep the constraints.",
            f"{refused:,}",
            f"{proposed:,}",
        )


def require_any(solutions: Array, backend: Backend) -> None:
    """Explain a search that has nothing to show."""
    if len(solutions):
        return
    if error := backend.settings.outcomes.first_error:
        raise InputError(f"Every call of the objective failed. The first: {error}")
    if backend.tally.failed:
        raise InputError("The objective gave NaN for every solution. Check it on one solution by hand.")
    if backend.problem.constrained and backend.tally.steps:
        raise InputError("No feasible solution was found. Give one as the start, or a repair rule.")
    raise InputError("The run ended before its first evaluation. Give it a larger budget.")


def is_infeasible(backend: Backend, merits: Floats) -> Flags:
    return (violation_in(merits) > 0) & backend.problem.has_constraints


def least_violation(backend: Backend, solution: Array, merit: float) -> Candidate:
    """The answer of a run that found nothing feasible."""
    value, violation = backend.settings.outcomes.of(solution[None])[0][0], float(violation_in(merit))
    warn_of_violation(violation)
    return replace(candidate(backend.problem, solution, value), violation=violation)


def warn_of_violation(violation: float) -> None:
    logging.getLogger("hyopt").warning(
        "No feasible solution was found. The result is the nearest, which violates the constraints by %.6g.",
        violation,
    )


def trials(backend: Backend) -> Trials:
    """The calls that were logged, those of each worker of a team in turn."""
    members, most = [*backend.family()[1:], backend], backend.settings.max_trials
    logs = [member.ledger.trials.contents(backend.space) for member in members]
    joined = (np.concatenate(column)[:most] for column in zip(*logs, strict=True))
    # A copy would cost a cheap run a tenth of its time.
    solutions, merits = joined if backend.forks else logs[0]
    if backend.settings.outcomes.is_empty:
        return Trials(backend.space, solutions, backend.sign * merits + 0.0)
    values, constraints, errors = backend.settings.outcomes.of(solutions)
    values = np.where(is_infeasible(backend, merits), values, backend.sign * merits + 0.0)
    errors = [error if math.isnan(value) else "" for value, error in zip(values, errors, strict=True)]
    return Trials(
        backend.space, solutions, values, constraints if backend.problem.has_constraints else None, errors
    )


def curve(backend: Backend) -> tuple[Ints, Floats]:
    """The evaluations at which the best value rose, and those values, ending at the last evaluation."""
    pool = _joint_pool(backend) if backend.problem.noisy else None
    counts, values = [], []
    for member in backend.family():
        pace = 1 if member is backend else len(backend.forks)  # Forks keep level with each other.
        if pool is not None:  # The latest estimates are the least flattering.
            entries = pool.entries(member.replicator.leaders)
            counts.append(pace * member.replicator.led_since)
            values.append(pool.estimates()[entries])
        else:
            counts.append(pace * member.ledger.curve_evaluations)
            values.append(member.ledger.curve_values)
    total = backend.spent
    when, value = np.minimum(np.concatenate(counts), total), np.concatenate(values)
    order = np.flatnonzero((when > 0) & ~np.isnan(value) & ~is_infeasible(backend, value))
    order = order[np.argsort(when[order], kind="stable")]
    when, value = when[order], np.maximum.accumulate(value[order])
    if len(when):
        when, value = np.append(when, total), np.append(value, value[-1])
    last_at_count = np.append(np.diff(when) > 0, True)[: len(when)]
    return when[last_at_count], value[last_at_count]


def rescore(
    problem: Problem,
    workers: Workers,
    finalists: Array,
    size: int,
    seed: int | None,
    purposes: Sequence[str],
    log: TrialLog | None = None,
) -> tuple[list[Candidate], int, int]:
    """Order finalists on one fresh batch, and value them on a second, so that no value is a maximum of noise.

    `purposes` names the batches that are wanted: "ordering", "reporting", or both. Returns the finalists that
    have a value, the replicates, and how many of those failed and were left out.
    """
    order, failed = np.arange(len(finalists)), 0
    for purpose in purposes:
        values = fresh_replicates(problem, finalists, stream_key(seed, purpose), size, workers)
        if log:
            log_replicates(log, finalists, size, values.ravel() if problem.maximize else -values.ravel())
        failed += int(np.isnan(values).sum())
        if purpose == "ordering":
            means = fill_failures(values).mean(axis=1)
            order = np.argsort(-means if problem.maximize else means, kind="stable")
    top = []
    for row in order:
        if count := len(usable := values[row][~np.isnan(values[row])]):
            unit = unit_of(np.abs(usable).max())
            stderr = float(unit * (usable / unit).std(ddof=1) / math.sqrt(count)) if count > 1 else math.nan
            top.append(candidate(problem, finalists[row], usable.mean(), stderr))
    return top, len(purposes) * values.size, failed


def candidate(problem: Problem, solution: Array, value: float, stderr: float | None = None) -> Candidate:
    public = solution.astype(problem.space.public_dtype)
    return Candidate(problem.space.decode(public), float(value) + 0.0, stderr, problem.describe(public))


def _joint_pool(backend: Backend) -> ReplicatePool:
    if not backend.forks:
        return backend.replicator.pool
    pool = ReplicatePool(backend.space, backend.settings.noise.same_stream())
    for member in backend.family():
        pool.absorb(member.replicator.pool)
    return pool
