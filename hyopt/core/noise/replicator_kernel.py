"""The compiled half of a replicator: which replicates to order, and the estimates that follow from them."""

import math
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.evaluation.ledger import RUNNING, Tally, progress
from hyopt.core.jit.calls import call_back, call_replicates
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.structs import Pinned, Routine
from hyopt.core.noise.replicates_kernel import (
    PoolArrays,
    add,
    entry_of,
    is_overfull,
    mean_of,
    needs_retry,
    stderr_of,
)
from hyopt.core.records import Record
from hyopt.core.rng import derive

ENTRY, STREAM, FIRST, COUNT = range(4)
"""The rows of a matrix of orders, which has a column for each."""


class RuleState(Record):
    """Where the noise rule stands."""

    tolerance: float
    opening: int = 0
    ceiling: int = 0
    due_evaluations: int = 0
    due_progress: float = 0.0
    raised: bool = False  # Whether the ceiling has risen since the bar was found.
    drift: float = 0.0  # Keeps new estimates comparable with those held from a lower ceiling.
    bar: float = -math.inf  # The k-th best estimate.
    leader: np.uint64 = np.uint64(0)  # The digest of the best solution.
    max_inline_count: int = 0  # The most replicates that compiled code fetches by itself.


@dataclass(eq=False)
class ReplicatorArrays(Pinned):
    """What it takes to fill the outputs of `BatchBuffers` for a noisy objective."""

    pool: PoolArrays
    tally: Tally
    rule: RuleState
    stream: int
    sign: float
    inputs: Floats
    outputs: Floats
    scratch: Ints
    """Three rows: the entries of the inputs, those that still contend, and the replicates they want."""
    orders: Ints
    delivery: Floats
    leading: Floats
    """Room for the k best estimates."""
    objective: Routine
    """The problem's `compiled_replicates`, or zeros."""
    prepare: int
    """A callback that makes room for so many inputs, and follows the noise rule."""
    buy: int
    """A callback that fills so many orders."""
    note_leader: int
    """A callback that is told the leading entry."""


@kernel(by_address=True)
def estimate(arrays: ReplicatorArrays, count: int) -> int:
    """Estimate the first inputs by the noise rule, and return how many were answered before a stop."""
    pool, tally, rule = arrays.pool, arrays.tally, arrays.rule
    due = tally.evaluations >= rule.due_evaluations or progress(tally) >= rule.due_progress
    cramped = pool.usage.entries + count > len(pool.counts) or is_overfull(pool)
    if (due or cramped) and not call_back(arrays.prepare, count):
        return 0
    entries, pending, wanted = arrays.scratch[0], arrays.scratch[1], arrays.scratch[2]
    for row in range(count):
        entries[row] = pending[row] = entry_of(pool, arrays.inputs[row])
    waiting, replicates, bar_may_move = count, rule.opening, False
    while waiting:
        for row in range(waiting):
            retry = needs_retry(pool, pending[row])
            wanted[row] = max(replicates, pool.counts[pending[row]] + 1) if retry else replicates
        placed = _place(pool, tally, arrays.stream, pending[:waiting], wanted, arrays.orders)
        if placed and not _fill_directly(arrays, placed):
            call_back(arrays.buy, placed)
        contenders = 0
        for entry in pending[:waiting]:
            shortfall = rule.bar - mean_of(pool, entry)
            bar_may_move |= placed > 0 and shortfall < 0
            contends = replicates < rule.ceiling and shortfall <= rule.tolerance * stderr_of(pool, entry)
            if contends or (placed > 0 and needs_retry(pool, entry)):
                pending[contenders] = entry
                contenders += 1
        waiting, replicates = contenders * (tally.stop == RUNNING), min(4 * replicates, rule.ceiling)
    if bar_may_move or rule.raised:
        _review(arrays)
    for row in range(count):
        if not pool.counts[entries[row]]:
            return row
        mean = mean_of(pool, entries[row])
        arrays.outputs[row] = -math.inf if math.isnan(mean) else mean + rule.drift
    return count


@kernel()
def place_orders(
    pool: PoolArrays, tally: Tally, stream: int, entries: Ints, wanted: Ints, orders: Ints
) -> int:
    return _place(pool, tally, stream, entries, wanted, orders)


@subroutine
def _place(pool: PoolArrays, tally: Tally, stream: int, entries: Ints, wanted: Ints, orders: Ints) -> int:
    """Order what the entries lack, once each and as far as the budget goes, and count the orders."""
    left = tally.max_evaluations - tally.evaluations if tally.stop == RUNNING else 0
    placed = 0
    for row in range(len(entries)):
        entry = entries[row]
        pool.on_order[entry] = max(pool.on_order[entry], wanted[row] - pool.counts[entry])
    for entry in entries:
        more = min(pool.on_order[entry], left)
        if more > 0:
            own = np.int64(derive(pool.digests[entry], stream) >> np.uint64(1))
            orders[ENTRY, placed], orders[STREAM, placed] = entry, stream if pool.shared else own
            orders[FIRST, placed], orders[COUNT, placed] = pool.counts[entry], more
            left -= more
            placed += 1
        pool.on_order[entry] = 0
    return placed


@inlined
def pay_for(tally: Tally, replicates: int, failed: int) -> None:
    """Count replicates. The caller then pays for the steps, which also ends a search whose budget is spent."""
    tally.evaluations += replicates
    tally.failed += failed
    tally.last_paid_step = tally.steps


@inlined
def _fill_directly(arrays: ReplicatorArrays, placed: int) -> bool:
    """Fill orders that are too small to be worth threads, or a trip through Python. Return False to leave them."""
    pool, orders, total, moved = arrays.pool, arrays.orders, 0, 0
    for order in range(placed):
        total += orders[COUNT, order]
        moved += orders[FIRST, order]
    most = min(arrays.rule.max_inline_count, len(arrays.delivery)) if arrays.objective.function else 0
    if total > most or pool.usage.end + moved + total > len(pool.samples):
        return False
    done = 0
    for order in range(placed):
        solution = pool.solutions[orders[ENTRY, order]]
        values = arrays.delivery[done : done + orders[COUNT, order]]
        if not call_replicates(
            arrays.objective, solution, orders[STREAM, order], orders[FIRST, order], values
        ):
            return False
        done += len(values)
    done = failed = 0
    for number in range(total):
        arrays.delivery[number] *= arrays.sign
        failed += math.isnan(arrays.delivery[number])
    for order in range(placed):
        add(pool, orders[ENTRY, order], arrays.delivery[done : done + orders[COUNT, order]])
        done += orders[COUNT, order]
    pay_for(arrays.tally, total, failed)
    return True


@inlined
def _review(arrays: ReplicatorArrays) -> None:
    """Find the bar, which is the k-th best estimate, and the leader."""
    pool, rule, leading, leader, best = arrays.pool, arrays.rule, arrays.leading, -1, -math.inf
    for place in range(len(leading)):
        leading[place] = -math.inf
    for entry in range(pool.usage.entries):
        mean = mean_of(pool, entry)
        if mean > leading[0]:
            _replace_lowest(leading, mean)
            if mean > best:
                leader, best = entry, mean
    rule.bar, rule.raised = leading[0], False
    if leader >= 0 and (pool.digests[leader] != rule.leader or best >= arrays.tally.target):
        rule.leader = pool.digests[leader]
        call_back(arrays.note_leader, leader)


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
