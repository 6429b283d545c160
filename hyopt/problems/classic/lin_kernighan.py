"""Variable-depth improvement of a tour, after Lin and Kernighan, with double-bridge kicks.

A chain opens the tour at an edge (t1, t2), and goes on by 3-opt moves while it has removed more length than it has
added. Each move adds (t2, t3) and (t4, t5) between near cities, and removes (t3, t4) and (t5, t6). The chain ends
as soon as (t6, t1) closes a shorter tour. On one-way distances it makes only the move that reverses nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.local.optimizer import Step
from hyopt.core.records import Record
from hyopt.core.rng import below, derive, fraction
from hyopt.problems.classic.candidates import CandidateEdges
from hyopt.problems.classic.cycle import (
    AFTER,
    BEFORE,
    Cycle,
    lay_out,
    list_cities,
    neighbor,
    new_cycle,
    reverse,
    way,
)
from hyopt.problems.classic.distances import Distances, distance

_DEPTH = 10
"""The most moves in a chain."""
_MOST_REVERSALS = 4096
_ROUNDING = 1e-12
"""A gain must exceed this share of the lengths that it was summed from."""
_LONGEST_WALK = 80
_FAR_KICKS = 0.1
"""The share of kicks that cut long edges anywhere, which reorders clusters."""
_NEAR_TRIES, _FAR_TRIES = 10, 100
"""The most cities that are looked at to find a long edge."""
_TWO_REVERSALS, _EXCHANGE, _REVERSED_IN_PLACE, _TWO_OPT = range(4)


class _TourState(Record):
    head: int = 0
    waiting: int = 0
    """Where the queue begins, and its length."""
    logged: int = 0
    chains: int = 0
    scored: int = 0
    change: float = 0.0
    """Since before the latest kick."""


class LinKernighan(NamedTuple):
    cycle: Cycle
    distances: Distances
    near: Array
    near_lengths: Floats
    symmetric: bool
    queue: Array
    """A ring of the cities from which a chain may succeed, because their edges have changed."""
    queued: Array
    joined: Array
    """For each city, the latest chain that gave it a new edge."""
    log: Array
    """The reversals that lead from the kept tour to the trial."""
    state: _TourState

    def begin(self, x: Array) -> None:
        lay_out(self.cycle, x)
        self.state.logged = 0
        _clear_queue(self)
        for city in self.cycle.order:
            _enqueue(self, city)

    def kick(self, bits: Any) -> Step:
        self.state.change = _double_bridge(self, bits)
        return self.state.change, 1

    def improve(self, bits: Any) -> Step:
        state = self.state
        if not state.waiting or state.logged + 3 * _DEPTH > len(self.log):
            return 0.0, 0
        city, gain, state.scored = _dequeue(self), 0.0, 1
        for side in range(2 if self.symmetric else 1):
            gain = gain or _chain(self, city, side)
        state.change -= gain
        if gain and not state.change:  # The kick has most likely been reversed.
            _clear_queue(self)
        return -gain, state.scored

    def keep(self) -> None:
        self.state.logged = 0

    def undo(self) -> None:
        _unwind(self, 0)
        _clear_queue(self)

    def write(self, x: Array) -> None:
        logged = self.state.logged
        _unwind(self, 0)
        list_cities(self.cycle)
        cities = self.cycle.spare
        first = 0
        while cities[first]:
            first += 1
        # From city 0 and towards its lower neighbor, so that a tour has one spelling.
        backwards = self.symmetric and cities[first - 1] < cities[first + 1 - len(x)]
        for place in range(len(x)):
            x[place] = cities[first - place if backwards else first + place - len(x)]
        for entry in range(logged):
            _reverse(self, self.log[entry, 0], self.log[entry, 1], np.int64(self.log[entry, 2]))


def lin_kernighan(candidates: CandidateEdges, symmetric: bool) -> LinKernighan:
    cities, log = len(candidates.near), np.zeros((_MOST_REVERSALS, 3), np.uint32)
    queue, queued, joined = np.zeros(cities, np.uint32), np.zeros(cities, bool), np.zeros(cities, np.int64)
    return LinKernighan(new_cycle(cities), *candidates, symmetric, queue, queued, joined, log, _TourState())


@subroutine
def _chain(search: LinKernighan, t1: Any, side: int) -> float:
    """Try to shorten the tour by opening it on one side of t1. Return the gain, or else 0 and the tour as it was."""
    state, start = search.state, search.state.logged
    t2 = neighbor(search.cycle, t1, side)
    gain = distance(search.distances, t2, t1)
    state.chains += 1
    for depth in range(_DEPTH):
        kind, t3, t4, t5, t6, gain, closed = _best_move(search, t1, t2, side, gain)
        if kind < 0 or (not closed and depth == _DEPTH - 1):
            break
        _reverse(search, t2, t3 if kind == _EXCHANGE else t6 if kind == _REVERSED_IN_PLACE else t4, side)
        if kind == _TWO_REVERSALS:
            _reverse(search, t4, t6, side)
        elif kind == _EXCHANGE:
            _reverse(search, t3, t6, side)
            _reverse(search, t5, t2, side)
        elif kind == _REVERSED_IN_PLACE:
            _reverse(search, t5, t3, side)
        if closed:
            for entry in range(start, state.logged):
                _enqueue_around(search, search.log[entry, 0])
                _enqueue_around(search, search.log[entry, 1])
            return gain
        for city in (t2, t3, t4, t5):
            search.joined[city] = state.chains
        t2 = t6
    _unwind(search, start)
    return 0.0


@inlined
def _best_move(search: LinKernighan, t1: Any, t2: Any, side: int, gain: float) -> tuple[Any, ...]:
    """The first move that closes a shorter tour, with its gain; or else the one that leaves the most gain open."""
    cycle, distances, near, lengths = search.cycle, search.distances, search.near, search.near_lengths
    best, scored, onward = (-1, t1, t1, t1, t1, 0.0, False), 0, neighbor(cycle, t2, side)
    for first in range(near.shape[1]):
        t3, after_t3 = near[t2, first], gain - lengths[t2, first]
        if after_t3 <= 0:
            break
        if t3 == t1 or t3 == onward:
            continue
        for splits in range(0 if search.symmetric else 1, 2):
            # Removing the edge beyond t3 splits off the cycle from t2 to t3, which t5 must then open.
            t4 = neighbor(cycle, t3, side ^ splits ^ 1)
            if _is_new(search, t3, t4):
                continue
            after_t4 = after_t3 + distance(distances, t4, t3)
            closed = 0.0 if splits else after_t4 - distance(distances, t4, t1)
            if closed > _ROUNDING * after_t4:
                search.state.scored += scored
                return _TWO_OPT, t3, t4, t4, t4, closed, True
            reach = way(cycle, t2, t3, side)
            for second in range(near.shape[1]):
                t5, after_t5 = near[t4, second], after_t4 - lengths[t4, second]
                if after_t5 <= 0:
                    break
                inside = way(cycle, t2, t5, side) <= reach
                if (
                    t5 == cycle.links[t4, 0]
                    or t5 == cycle.links[t4, 1]
                    or (splits and not inside)
                    or t5 == t1
                ):
                    continue
                both_ways = splits == 1 and search.symmetric and t5 != t2
                for kind in range(splits, 3 if both_ways else splits + 1):
                    t6 = neighbor(cycle, t5, side if inside and kind != _REVERSED_IN_PLACE else side ^ 1)
                    after_t6 = after_t5 + distance(distances, t6, t5)
                    scored += 1
                    closed = after_t6 - distance(distances, t6, t1)
                    if closed > _ROUNDING * after_t6:
                        search.state.scored += scored
                        return kind, t3, t4, t5, t6, closed, True
                    if after_t6 > best[5] and after_t6 > lengths[t6, 0] and not _is_new(search, t5, t6):
                        best = kind, t3, t4, t5, t6, after_t6, False
    search.state.scored += scored
    return best


@inlined
def _is_new(search: LinKernighan, one: Any, other: Any) -> bool:
    """Whether the chain may have added this edge, which it then must not remove."""
    return search.joined[one] == search.state.chains and search.joined[other] == search.state.chains


@subroutine
def _double_bridge(search: LinKernighan, bits: Any) -> float:
    """Cut the tour after four cities, and put the three paths between them in reverse order."""
    cycle, distances, far = search.cycle, search.distances, fraction(bits) < _FAR_KICKS
    a = _badly_joined(search, _FAR_TRIES if far else _NEAR_TRIES, derive(bits, 0))
    steps = 1 + below(bits, _LONGEST_WALK)
    b = _next_cut(search, a, far, steps, derive(bits, 1))
    c = _next_cut(search, b, far, steps, derive(bits, 2))
    d = _next_cut(search, c, far, steps, derive(bits, 3))
    b, c = (b, c) if way(cycle, a, b, AFTER) < way(cycle, a, c, AFTER) else (c, b)
    c, d = (c, d) if way(cycle, a, c, AFTER) < way(cycle, a, d, AFTER) else (d, c)
    b, c = (b, c) if way(cycle, a, b, AFTER) < way(cycle, a, c, AFTER) else (c, b)
    if a == b or b == c or c == d:
        return 0.0
    change = 0.0
    for city, other in ((a, c), (b, d), (c, a), (d, b)):
        following = neighbor(cycle, city, AFTER)
        change += distance(distances, other, following) - distance(distances, city, following)
        _enqueue(search, city)
        _enqueue(search, following)
    first, second, third = neighbor(cycle, a, AFTER), neighbor(cycle, b, AFTER), neighbor(cycle, c, AFTER)
    for start, end in ((first, d), (d, third), (c, second), (b, first)):
        _reverse(search, start, end, AFTER)
    return change


@subroutine
def _badly_joined(search: LinKernighan, most_tries: Any, bits: Any) -> Any:
    """Of some random cities, the one whose next edge is the most above its shortest."""
    worst, most = np.uint32(0), -np.inf
    for turn in range(1 + below(bits, most_tries)):
        city: Any = np.uint32(below(derive(bits, turn), len(search.near)))
        excess = (
            distance(search.distances, city, neighbor(search.cycle, city, AFTER))
            - search.near_lengths[city, 0]
        )
        if excess > most:
            worst, most = city, excess
    return worst


@subroutine
def _next_cut(search: LinKernighan, city: Any, far: bool, steps: int, bits: Any) -> Any:
    if far:
        return _badly_joined(search, np.int64(_FAR_TRIES), bits)
    for step in range(steps):
        city = search.near[city, below(derive(bits, step), search.near.shape[1])]
    return city


@subroutine
def _reverse(search: LinKernighan, start: Any, end: Any, side: Any) -> None:
    reverse(search.cycle, start, end, np.int64(side))
    entry = search.log[search.state.logged]
    entry[0], entry[1], entry[2] = start, end, side
    search.state.logged += 1


@subroutine
def _unwind(search: LinKernighan, logged: int) -> None:
    while search.state.logged > logged:
        search.state.logged -= 1
        entry = search.log[search.state.logged]
        reverse(search.cycle, entry[1], entry[0], np.int64(entry[2]))


@inlined
def _enqueue(search: LinKernighan, city: Any) -> None:
    if not search.queued[city]:
        search.queued[city] = True
        search.queue[search.state.head + search.state.waiting - len(search.queue)] = city
        search.state.waiting += 1


@subroutine
def _enqueue_around(search: LinKernighan, city: Any) -> None:
    for other in (city, neighbor(search.cycle, city, BEFORE), neighbor(search.cycle, city, AFTER)):
        _enqueue(search, other)


@inlined
def _dequeue(search: LinKernighan) -> Any:
    state = search.state
    city = search.queue[state.head]
    state.head = state.head + 1 if state.head + 1 < len(search.queue) else 0
    state.waiting -= 1
    search.queued[city] = False
    return city


@inlined
def _clear_queue(search: LinKernighan) -> None:
    while search.state.waiting:
        _dequeue(search)
