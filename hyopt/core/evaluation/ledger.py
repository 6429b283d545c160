"""What a search has spent, whether it must stop, and the best that it has seen.

Kernels and Python share one ledger. Values here are always to be maximised.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.top_solutions import Archive, empty_archive, pack_bits
from hyopt.core.evaluation.trial_log import TrialLog, empty_log, log_trial
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.structs import Pinned
from hyopt.core.jit.vectors import copy_into
from hyopt.core.records import Record
from hyopt.core.spaces import Space

RUNNING, BUDGET, TARGET, FINISHED, STALLED, INTERRUPTED = range(6)
UNLIMITED = 2**62
POINTS_PER_DOUBLING = 16
_MOST_CANCELLATION = 2.0**16
_EXACT_WHOLE_NUMBERS = 2.0**40


class Tally(Record):
    """A search's counters and limits."""

    evaluations: int = 0
    steps: int = 0
    failed: int = 0
    last_paid_step: int = 0
    stop: int = RUNNING
    max_evaluations: int = UNLIMITED
    max_steps: int = UNLIMITED
    max_free_steps: int = UNLIMITED
    target: float = math.nan
    pause_step: int = UNLIMITED
    pause_progress: float = math.inf
    base_progress: float = 0.0
    progress_per_evaluation: float = 0.0
    progress_per_step: float = 0.0
    best_value: float = -math.inf
    kept_value: float = math.nan  # The value of `best`, which a walker fills in late.
    top_count: int = 0
    top_worst: int = 0
    peak: float = 0.0  # The largest magnitude in a sum of deltas since its last full evaluation.
    checks: int = 0  # Full evaluations that checked deltas, with room in the budget beyond `max_evaluations`.


class Ledger(NamedTuple):
    tally: Tally
    best: Floats
    top: Archive
    top_values: Floats
    curve_evaluations: Ints
    curve_values: Floats
    trials: TrialLog


def new_ledger(space: Space, top_k: int, max_trials: int = 0) -> Ledger:
    tally, points = Tally(), 63 * POINTS_PER_DOUBLING
    curve = np.zeros(points, np.int64), np.zeros(points)
    top = empty_archive(space, top_k, tally), np.zeros(top_k)
    return Ledger(tally, np.zeros(space.length), *top, *curve, empty_log(space, max_trials))


@inlined
def progress(tally: Tally) -> float:
    """The share of the budget that is spent. Under a time budget, it is extrapolated within a slice."""
    return (
        tally.base_progress
        + float(tally.evaluations) * tally.progress_per_evaluation
        + float(tally.steps) * tally.progress_per_step
    )


@inlined
def running(tally: Tally) -> bool:
    """Whether the current slice goes on."""
    return tally.stop == RUNNING and tally.steps < tally.pause_step and progress(tally) < tally.pause_progress


@dataclass(eq=False)
class PinnedLedger(Pinned):
    """A ledger as Python uses it often. Arithmetic on a record's fields would take ten times as long."""

    ledger: Ledger


@kernel()
def read(pinned: PinnedLedger) -> tuple[bool, bool, float, int]:
    """Whether the slice goes on, whether the search has stopped, its progress and its allowance."""
    tally = pinned.ledger.tally
    return running(tally), tally.stop != RUNNING, progress(tally), allowance(tally)


@inlined
def allowance(tally: Tally) -> int:
    """How many more candidates can be evaluated once each."""
    left = min(tally.max_evaluations - tally.evaluations, tally.max_steps - tally.steps)
    return left if tally.stop == RUNNING else 0


@inlined
def pay(tally: Tally, evaluations: int, steps: int) -> None:
    """Count work, and stop a search that has used up its budget or only looks values up."""
    tally.evaluations += evaluations
    tally.steps += steps
    if evaluations:
        tally.last_paid_step = tally.steps
    elif tally.steps - tally.last_paid_step >= tally.max_free_steps and tally.stop == RUNNING:
        tally.stop = STALLED
    spent = tally.evaluations >= tally.max_evaluations or tally.steps >= tally.max_steps
    if spent and tally.stop == RUNNING:
        tally.stop = BUDGET


@inlined
def note_record(ledger: Ledger, value: float, evaluation: int) -> None:
    """Enter a value that beats all before it in the curve, and stop if it meets the target."""
    ledger.tally.best_value = value
    point = int(POINTS_PER_DOUBLING * math.log2(max(evaluation, 1)))
    ledger.curve_evaluations[point] = evaluation
    ledger.curve_values[point] = value
    if value >= ledger.tally.target:
        ledger.tally.stop = TARGET


@inlined
def keep_best(ledger: Ledger, x: Array, value: float) -> None:
    if not value <= ledger.tally.kept_value:
        ledger.tally.kept_value = value
        copy_into(ledger.best, x)


@inlined
def offer(ledger: Ledger, x: Array, value: float) -> None:
    """Put a solution among the top ones, if it is good enough and not there yet."""
    tally, top, values = ledger.tally, ledger.top, ledger.top_values
    if tally.top_count < len(values) or value > values[tally.top_worst]:
        if len(top.packed):
            pack_bits(top.packed, x)
            _add_to_top(tally, top.rows, values, top.packed, value)
        else:
            _add_to_top(tally, top.rows, values, x, value)


@subroutine
def _add_to_top(tally: Tally, top: Floats, values: Floats, x: Array, value: float) -> None:
    full = tally.top_count == len(values)
    for entry in range(tally.top_count):
        if values[entry] == value and same(top[entry], x):
            return
    entry = tally.top_worst if full else tally.top_count
    tally.top_count += not full
    copy_into(top[entry], x)
    values[entry] = value
    tally.top_worst = 0
    for entry in range(tally.top_count):
        if values[entry] <= values[tally.top_worst]:
            tally.top_worst = entry


@inlined
def same(x: Array, y: Array) -> bool:
    for index in range(len(x)):
        if x[index] != y[index]:
            return False
    return True


@inlined
def is_cancelled(tally: Tally, value: float) -> bool:
    """Whether a sum of deltas has lost its precision, as it does when a huge penalty is taken off again."""
    if not abs(value) * _MOST_CANCELLATION < tally.peak:
        return False
    # Whole numbers add exactly, and often pass through zero.
    whole = value == np.floor(value) and tally.best_value == np.floor(tally.best_value)
    return not (whole and value <= tally.best_value and tally.peak < _EXACT_WHOLE_NUMBERS)


@inlined
def enter(ledger: Ledger, x: Array, value: float, evaluation: int) -> float:
    """Enter one exact evaluation, and return the value to search with: NaN ranks last."""
    log_trial(ledger.trials, x, value)
    if math.isnan(value):
        ledger.tally.failed += 1
        return -math.inf
    if value > ledger.tally.best_value:
        note_record(ledger, value, evaluation)
    keep_best(ledger, x, value)
    offer(ledger, x, value)
    return value


@kernel()
def enter_rows(pinned: PinnedLedger, solutions: Array, values: Floats) -> None:
    """Pay for and enter a batch of exact evaluations."""
    ledger = pinned.ledger
    for row in range(len(values)):
        values[row] = enter(ledger, solutions[row], values[row], ledger.tally.evaluations + row + 1)
    pay(ledger.tally, len(values), len(values))
