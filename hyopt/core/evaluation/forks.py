"""Sharing a budget and its slices among backends that work side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.threads import Workers


def fork(parent: Backend, count: int) -> list[Backend]:
    """Give each of so many forks an equal share of the budget and of the starts."""
    budget = parent.settings.budget
    count = count if budget.timed else min(count, int(budget.limit))
    for index, seed in enumerate(parent.rng.integers(2**63, size=count)):
        counts = {unit: (limit + count - 1 - index) // count for unit, limit in budget.count_limits().items()}
        share = budget.with_limits({unit: max(limit, 1) for unit, limit in counts.items()})
        settings = replace(parent.settings, budget=share, starts=parent.settings.starts[index::count])
        settings = replace(settings, max_trials=-(-settings.max_trials // count))
        workers = Workers(1, parent.workers.executor, parent.problem.whole_batches)
        parent.forks.append(Backend(parent.problem, settings, np.random.default_rng(seed), workers))
    parent.open_budget()
    return parent.forks


@contextmanager
def shared_slice(parent: Backend, end: float) -> Iterator[None]:
    """Let each fork run for its part of the slice, at most to the progress `end`, and then add up their work."""
    whole, parts = parent.tally, [fork.tally for fork in parent.forks]
    for part in parts:
        part.pause_step = part.steps - (whole.steps - whole.pause_step) // len(parts)
        part.pause_progress, part.base_progress = end, whole.base_progress
        if parent.settings.budget.timed:
            part.progress_per_evaluation = whole.progress_per_evaluation * len(parts)
            part.base_progress = ledger.progress(whole) - part.evaluations * part.progress_per_evaluation
    try:
        yield
    finally:
        whole.evaluations = sum(part.evaluations for part in parts)
        whole.steps, whole.failed = sum(part.steps for part in parts), sum(part.failed for part in parts)
        whole.last_paid_step = whole.steps  # Only forks can stall.
    if any(fork.stop_flag.error for fork in parent.forks):
        parent.halt(ledger.INTERRUPTED)


def stop_with_forks(parent: Backend) -> bool:
    """Stop if one fork has met the target or all have stopped, and say so."""
    reasons = {fork.tally.stop for fork in parent.forks}
    if is_over := ledger.TARGET in reasons or ledger.RUNNING not in reasons:
        reason = ledger.TARGET if ledger.TARGET in reasons else max(reasons)
        if reason == ledger.STALLED and not parent.stop_flag.halted:  # A halt would rule out a restart.
            parent.tally.stop = reason
        else:
            parent.halt(reason)
    return is_over
