"""The compiled half of scoring whole solutions: repair, look up, call out for the rest, enter."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.evaluation.cache import ValueCache, clear, key_of, make_room, slot_of
from hyopt.core.evaluation.ledger import RUNNING, Ledger, Tally, enter, pay, progress
from hyopt.core.jit.calls import call_back, call_routine, call_value
from hyopt.core.jit.decorators import inlined, kernel
from hyopt.core.jit.structs import Pinned, Routine
from hyopt.core.jit.vectors import copy_into, viewed

_SHIFTER = np.float64(1.5 * 2**52)
_SHIFTER_BITS = _SHIFTER.view(np.int64)


class BatchBuffers(NamedTuple):
    """Buffers shared with Python callbacks. Rows are floats in every space, so kernels compile once."""

    rows: Floats
    """The candidates. Repair changes them in place."""
    values: Floats
    """Their values: minus infinity if infeasible, and NaN if the search stopped first."""
    slots: Ints
    misses: Ints
    """The rows that the cache has no value for."""
    inputs: Floats
    """Copies of those rows. Unless `real`, the memory holds integers."""
    outputs: Floats
    cache: ValueCache
    bits: bool
    real: bool
    noisy: bool
    sign: float
    repair: int
    """A callback that repairs so many rows and marks the infeasible, or 0."""
    objective: int
    """A callback that scores so many inputs, and returns how many it did."""
    estimate: Routine
    """What takes its place for a noisy objective."""
    native: int

    @property
    def checkpointed(self) -> tuple[str, ...]:
        return ("cache",)


@dataclass(eq=False)
class PinnedBatch(Pinned):
    buffers: BatchBuffers
    ledger: Ledger


@kernel(by_address=True)
def score_batch(pinned: PinnedBatch, count: int, steps_each: int) -> int:
    """Find the values of the first `count` rows, as far as the budget goes, and tell how many that is."""
    buffers, ledger = pinned.buffers, pinned.ledger
    tally = ledger.tally
    for row in range(count):
        buffers.values[row] = math.nan
    if tally.stop != RUNNING or (buffers.repair and not call_back(buffers.repair, count)):
        return 0
    cached = len(buffers.cache.keys) > 0
    make_room(buffers.cache, count)
    if buffers.noisy and progress(tally) >= buffers.cache.usage.expiry:  # So that the noise rule gets a say.
        buffers.cache.usage.expiry = progress(tally) + 0.02
        clear(buffers.cache)
    seen = misses = 0
    while (
        seen < min(count, tally.max_steps - tally.steps)
        and misses < tally.max_evaluations - tally.evaluations
    ):
        row = seen
        seen += 1
        buffers.slots[row] = -1
        if buffers.values[row] == -math.inf:
            continue
        if cached:
            entries = buffers.cache.usage.entries
            buffers.slots[row] = slot_of(buffers.cache, key_of(buffers.rows[row], buffers.bits))
            buffers.values[row] = buffers.cache.values[buffers.slots[row]]
            known = not math.isnan(buffers.values[row])
            if known or (
                entries == buffers.cache.usage.entries and _is_missed(buffers, misses, buffers.slots[row])
            ):
                continue
        _add_input(buffers, misses, row)
        misses += 1

    scored = _call_objective(buffers, tally, misses) if misses else 0
    for miss in range(scored):
        row, value = buffers.misses[miss], buffers.outputs[miss]
        if not buffers.noisy:  # The pool counts replicates itself.
            value = enter(ledger, buffers.rows[row], buffers.sign * value, tally.evaluations + miss + 1)
        buffers.values[row] = value
        if cached:
            buffers.cache.values[buffers.slots[row]] = value
    for row in range(seen):
        if math.isnan(buffers.values[row]) and buffers.slots[row] >= 0:  # A duplicate of a missed row.
            buffers.values[row] = buffers.cache.values[buffers.slots[row]]
    done = seen if scored == misses else buffers.misses[scored]
    pay(tally, 0 if buffers.noisy else scored, done * steps_each)
    return done


@inlined
def _is_missed(buffers: BatchBuffers, misses: int, slot: int) -> bool:
    for miss in range(misses):
        if buffers.slots[buffers.misses[miss]] == slot:
            return True
    return False


@inlined
def _add_input(buffers: BatchBuffers, miss: int, row: int) -> None:
    buffers.misses[miss] = row
    if buffers.real:
        copy_into(buffers.inputs[miss], buffers.rows[row])
    else:
        # Added to this float, a whole number lands in its low bits. Unlike a conversion, that vectorises.
        x, wholes = buffers.rows[row], viewed(buffers.inputs[miss], np.int64)
        for index in range(len(x)):
            wholes[index] = np.float64(x[index] + _SHIFTER).view(np.int64) - _SHIFTER_BITS


@inlined
def _call_objective(buffers: BatchBuffers, tally: Tally, misses: int) -> int:
    if buffers.noisy:
        return call_routine(buffers.estimate, misses)
    if not buffers.native:
        return call_back(buffers.objective, misses)
    for miss in range(misses):
        if tally.stop != RUNNING:
            return miss
        buffers.outputs[miss] = call_value(buffers.native, buffers.inputs[miss])
        if math.isnan(buffers.outputs[miss]) and call_back(buffers.objective, -1 - miss) == 0:
            return miss  # NaN may stand for an exception, which only a call from Python can raise.
    return misses
