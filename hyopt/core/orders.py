"""The compiled half of a sampler: which replicates to order, and the estimates that follow from them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.calls import call_back, call_replicates
from hyopt.core.compiled import inlined, kernel, subroutine
from hyopt.core.ledger import RUNNING, progress
from hyopt.core.pinning import Pinned, Routine
from hyopt.core.shelves import Shelves, add, entry_of, is_overfull, mean_of, stderr_of
from hyopt.core.streams import derive

ENTRY, STREAM, FIRST, COUNT = range(4)
"""The rows of a matrix of orders, which has a column for each."""


@dataclass(eq=False)
class Desk(Pinned):
    """What it takes to answer a `BlackBox`'s questions about a noisy objective."""

    shelves: Shelves
    tally: Any
    rule: Any
    stream: int
    sign: float
    questions: Floats
    answers: Floats
    scratch: Ints
    """Three rows: the entries of the questions, those that still contend, and the replicates they want."""
    orders: Ints
    delivery: Floats
    leading: Floats
    """Room for the k best estimates."""
    replicates: Routine
    """The problem's own, if it is compiled."""
    prepare: int
    """A callback that makes room for so many questions, and follows the noise rule."""
    buy: int
    """A callback that fills so many orders."""
    crown: int
    """A callback that is told the leading entry."""


@kernel(no_cfunc_wrapper=False)
def estimate(desk: Desk, count: int) -> int:
    """Estimate the first questions by the noise rule, and return how many were answered before a stop."""
    shelves, tally, rule = desk.shelves, desk.tally, desk.rule
    due = tally.evaluations >= rule.due_evaluations or progress(tally) >= rule.due_progress
    cramped = shelves.usage.entries + count > len(shelves.counts) or is_overfull(shelves)
    if (due or cramped) and not call_back(desk.prepare, count):
        return 0
    entries, pending, wanted = desk.scratch[0], desk.scratch[1], desk.scratch[2]
    for row in range(count):
        entries[row] = pending[row] = entry_of(shelves, desk.questions[row])
    waiting, replicates, shaken = count, rule.opening, False
    while waiting:
        for row in range(waiting):
            wanted[row] = replicates
        placed = _place(shelves, tally, desk.stream, pending[:waiting], wanted, desk.orders)
        if placed and not _fill_directly(desk, placed):
            call_back(desk.buy, placed)
        contenders = 0
        for entry in pending[:waiting]:
            shortfall = rule.bar - mean_of(shelves, entry)
            shaken |= placed > 0 and shortfall < 0
            if replicates < rule.ceiling and shortfall <= rule.margin * stderr_of(shelves, entry):
                pending[contenders] = entry
                contenders += 1
        waiting, replicates = contenders * (tally.stop == RUNNING), min(4 * replicates, rule.ceiling)
    if shaken or rule.raised:
        _review(desk)
    for row in range(count):
        if not shelves.counts[entries[row]]:
            return row
        mean = mean_of(shelves, entries[row])
        desk.answers[row] = -math.inf if math.isnan(mean) else mean + rule.drift
    return count


@kernel()
def place_orders(shelves: Shelves, tally: Any, stream: int, entries: Ints, wanted: Ints, orders: Ints) -> int:
    return _place(shelves, tally, stream, entries, wanted, orders)


@subroutine
def _place(shelves: Shelves, tally: Any, stream: int, entries: Ints, wanted: Ints, orders: Ints) -> int:
    """Order what the entries lack, once each and as far as the budget goes, and count the orders."""
    left = tally.max_evaluations - tally.evaluations if tally.stop == RUNNING else 0
    placed = 0
    for row in range(len(entries)):
        entry = entries[row]
        shelves.ordered[entry] = max(shelves.ordered[entry], wanted[row] - shelves.counts[entry])
    for entry in entries:
        more = min(shelves.ordered[entry], left)
        if more > 0:
            own = np.int64(derive(shelves.digests[entry], stream) >> np.uint64(1))
            orders[ENTRY, placed], orders[STREAM, placed] = entry, stream if shelves.shared else own
            orders[FIRST, placed], orders[COUNT, placed] = shelves.counts[entry], more
            left -= more
            placed += 1
        shelves.ordered[entry] = 0
    return placed


@inlined
def pay_for(tally: Any, replicates: int, failed: int) -> None:
    """Steps are paid for apart, and only that ends a search whose budget is spent."""
    tally.evaluations += replicates
    tally.failed += failed
    tally.last_paid_step = tally.steps


@inlined
def _fill_directly(desk: Desk, placed: int) -> bool:
    """Fill orders that are too small to be worth threads, or a trip through Python. Tell if they were."""
    shelves, orders, total, moved = desk.shelves, desk.orders, 0, 0
    for order in range(placed):
        total += orders[COUNT, order]
        moved += orders[FIRST, order]
    if total > desk.rule.handful or shelves.usage.end + moved + total > len(shelves.samples):
        return False
    done = 0
    for order in range(placed):
        solution = shelves.solutions[orders[ENTRY, order]]
        values = desk.delivery[done : done + orders[COUNT, order]]
        if not call_replicates(
            desk.replicates, solution, orders[STREAM, order], orders[FIRST, order], values
        ):
            return False
        done += len(values)
    done = failed = 0
    for number in range(total):
        desk.delivery[number] *= desk.sign
        failed += math.isnan(desk.delivery[number])
    for order in range(placed):
        add(shelves, orders[ENTRY, order], desk.delivery[done : done + orders[COUNT, order]])
        done += orders[COUNT, order]
    pay_for(desk.tally, total, failed)
    return True


@inlined
def _review(desk: Desk) -> None:
    """Find the bar, which is the k-th best estimate, and the leader."""
    shelves, rule, leading, leader, best = desk.shelves, desk.rule, desk.leading, -1, -math.inf
    for place in range(len(leading)):
        leading[place] = -math.inf
    for entry in range(shelves.usage.entries):
        mean = mean_of(shelves, entry)
        if mean > leading[0]:
            _replace_lowest(leading, mean)
            if mean > best:
                leader, best = entry, mean
    rule.bar, rule.raised = leading[0], False
    if leader >= 0 and (shelves.digests[leader] != rule.leader or best >= desk.tally.target):
        rule.leader = shelves.digests[leader]
        call_back(desk.crown, leader)


@inlined
def _replace_lowest(heap: Floats, value: float) -> None:
    place, child = 0, 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = value
