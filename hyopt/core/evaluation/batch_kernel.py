"""The compiled half of scoring whole solutions: repair, look up, call out for the rest, enter."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.evaluation.cache import Store, clear, key_of, make_room, slot_of
from hyopt.core.evaluation.ledger import RUNNING, Ledger, enter, pay, progress
from hyopt.core.jit.calls import call_back, call_routine, call_value
from hyopt.core.jit.decorators import copy_into, inlined, kernel, subroutine
from hyopt.core.jit.structs import Pinned, Routine

_SHIFTER = np.float64(1.5 * 2**52)
_SHIFTER_BITS = _SHIFTER.view(np.int64)


class BlackBox(NamedTuple):
    """Buffers shared with Python callbacks. Rows are floats in every space, so kernels compile once."""

    rows: Floats
    """The candidates. Repair changes them in place."""
    values: Floats
    """Their values: minus infinity if infeasible, and NaN if the search stopped first."""
    slots: Ints
    asked: Ints
    """The rows that the store could not answer."""
    questions: Floats
    """Copies of those rows. Unless `real`, the memory holds integers."""
    answers: Floats
    store: Store
    bits: bool
    real: bool
    noisy: bool
    sign: float
    repair: int
    """A callback that repairs so many rows and marks the infeasible, or 0."""
    answer: int
    """A callback that answers so many questions, and returns how many it did."""
    estimate: Routine
    """What takes its place for a noisy objective."""
    native: int

    @property
    def checkpointed(self) -> tuple[str, ...]:
        return ("store",)


@subroutine
def settle(box: BlackBox, ledger: Ledger, count: int, steps_each: int) -> None:
    """Find the values of the first `count` rows, as far as the budget goes."""
    tally = ledger.tally
    for row in range(count):
        box.values[row] = math.nan
    if tally.stop != RUNNING or (box.repair and not call_back(box.repair, count)):
        return
    stored = len(box.store.keys) > 0
    make_room(box.store, count)
    if box.noisy and progress(tally) >= box.store.usage.expiry:  # So that the noise rule gets a say.
        box.store.usage.expiry = progress(tally) + 0.02
        clear(box.store)
    seen = asked = 0
    while (
        seen < min(count, tally.max_steps - tally.steps) and asked < tally.max_evaluations - tally.evaluations
    ):
        row = seen
        seen += 1
        box.slots[row] = -1
        if box.values[row] == -math.inf:
            continue
        if stored:
            entries = box.store.usage.entries
            box.slots[row] = slot_of(box.store, key_of(box.rows[row], box.bits))
            box.values[row] = box.store.values[box.slots[row]]
            known = not math.isnan(box.values[row])
            if known or (entries == box.store.usage.entries and _is_asked(box, asked, box.slots[row])):
                continue
        _ask(box, asked, row)
        asked += 1

    answered = _answer(box, tally, asked) if asked else 0
    for question in range(answered):
        row, value = box.asked[question], box.answers[question]
        if not box.noisy:  # The pool keeps the books of replicates.
            value = enter(ledger, box.rows[row], box.sign * value, tally.evaluations + question + 1)
        box.values[row] = value
        if stored:
            box.store.values[box.slots[row]] = value
    for row in range(seen):
        if math.isnan(box.values[row]) and box.slots[row] >= 0:  # A twin of a row that was asked.
            box.values[row] = box.store.values[box.slots[row]]
    done = seen if answered == asked else box.asked[answered]
    pay(tally, 0 if box.noisy else answered, done * steps_each)


@dataclass(eq=False)
class Batches(Pinned):
    """Where Python hands whole batches in."""

    box: BlackBox
    ledger: Ledger


@kernel()
def settle_batch(batches: Batches, count: int) -> None:
    settle(batches.box, batches.ledger, count, 1)


@inlined
def _is_asked(box: BlackBox, asked: int, slot: int) -> bool:
    for question in range(asked):
        if box.slots[box.asked[question]] == slot:
            return True
    return False


@inlined
def _ask(box: BlackBox, question: int, row: int) -> None:
    box.asked[question] = row
    if box.real:
        copy_into(box.questions[question], box.rows[row])
    else:
        # Added to this float, a whole number lands in its low bits. Unlike a conversion, that vectorises.
        x, wholes = box.rows[row], box.questions[question].view(np.int64)
        for index in range(len(x)):
            wholes[index] = np.float64(x[index] + _SHIFTER).view(np.int64) - _SHIFTER_BITS


@inlined
def _answer(box: BlackBox, tally: Any, asked: int) -> int:
    if box.noisy:
        return call_routine(box.estimate, asked)
    if not box.native:
        return call_back(box.answer, asked)
    for question in range(asked):
        if tally.stop != RUNNING:
            return question
        box.answers[question] = call_value(box.native, box.questions[question])
        if math.isnan(box.answers[question]) and call_back(box.answer, -1 - question) == 0:
            return question  # NaN may stand for an exception, which only a call from Python can raise.
    return asked
