"""Improvement of a flow shop by moving each job to its best place, with the kick of iterated greedy.

By Taillard's acceleration, all places for a job are scored in the time that three makespans take.
"""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.optimizer import Step
from hyopt.core.records import Record
from hyopt.core.rng import below, derive

_FEWEST_REMOVED, _MOST_REMOVED = 2, 6
_ABREAST = 4


class _InsertionState(Record):
    jobs: int
    heads: int = 0
    tails: int = 0
    makespan: float = 0.0
    kept_makespan: float = 0.0
    place: int = 0
    untried: int = 0
    """The place that was tried last, and how many more must fail to make a local optimum."""


class Insertions(NamedTuple):
    order: Ints
    """The trial's jobs, and behind the first `state.jobs` those that are taken out."""
    kept: Ints
    times: Floats
    """A row for each job."""
    heads: Floats
    """When each machine is done with the first so many jobs. Columns up to `state.heads` are up to date."""
    tails: Floats
    """How long the last so many jobs take, from when each machine begins them. Likewise up to `state.tails`."""
    scores: Floats
    """Three rows of scratch space, with an entry for each place."""
    state: _InsertionState

    def begin(self, x: Array) -> None:
        copy_into(self.kept, x)
        self.undo()
        _update(self)
        self.state.makespan = self.state.kept_makespan = self.heads[-1, len(x)]
        self.state.untried = len(x)

    def kick(self, bits: Any) -> Step:
        """Take some jobs out, and put each back where it then fits best."""
        state, jobs, before = self.state, len(self.order), self.state.makespan
        count = min(_FEWEST_REMOVED + below(bits, _MOST_REMOVED - _FEWEST_REMOVED + 1), jobs)
        for turn in range(count):
            _take_out(self, below(derive(bits, turn), state.jobs))
        for _ in range(count):
            _put_back(self)
        state.untried, state.place = jobs, below(bits >> np.uint64(32), jobs)
        return state.makespan - before, count * jobs

    def improve(self, bits: Any) -> Step:
        state, jobs, before = self.state, len(self.order), self.state.makespan
        if not state.untried:
            return 0.0, 0
        state.place = (state.place + 1) % jobs
        _take_out(self, state.place)
        _put_back(self)
        state.untried = jobs if state.makespan < before * (1 - 1e-12) else state.untried - 1
        return state.makespan - before, jobs

    def keep(self) -> None:
        copy_into(self.kept, self.order)
        self.state.kept_makespan = self.state.makespan

    def undo(self) -> None:
        copy_into(self.order, self.kept)
        self.state.makespan, self.state.heads, self.state.tails = self.state.kept_makespan, 0, 0

    def write(self, x: Array) -> None:
        copy_into(x, self.kept)


def insertions(times: Floats) -> Insertions:
    jobs, machines = times.shape
    (heads, tails), scores = np.zeros((2, machines, jobs + _ABREAST)), np.zeros((3, jobs + 1))
    return Insertions(
        np.arange(jobs), np.arange(jobs), times, heads, tails, scores, _InsertionState(jobs=jobs)
    )


def insert_longest_first(times: Floats) -> Ints:
    """The order that Nawaz, Enscore and Ham's heuristic builds."""
    search = insertions(times)
    search.order[:], search.state.jobs = np.argsort(-times.sum(axis=1), kind="stable"), 0
    _put_all_back(search)
    return search.order


@kernel()
def _put_all_back(search: Insertions) -> None:
    while search.state.jobs < len(search.order):
        _put_back(search)


@inlined
def _take_out(search: Insertions, place: int) -> None:
    order, state, job = search.order, search.state, search.order[place]
    state.jobs -= 1
    for later in range(place, state.jobs):
        order[np.uint64(later)] = order[np.uint64(later + 1)]
    order[state.jobs] = job
    state.heads, state.tails = min(state.heads, place), min(state.tails, state.jobs - place)


@subroutine
def _put_back(search: Insertions) -> None:
    """Insert the first job that is out where the makespan is least. A tie goes to the place with the most slack."""
    order, state = search.order, search.state
    jobs, job = state.jobs, order[state.jobs]
    _update(search)
    done, makespans, totals = search.scores[0], search.scores[1], search.scores[2]
    for place in range(jobs + 1):
        done[place] = makespans[place] = totals[place] = 0.0
    for machine in range(len(search.heads)):
        heads, tails, time = search.heads[machine], search.tails[machine], search.times[job, machine]
        for place in range(jobs + 1):
            done[place] = _later(done[place], heads[place]) + time
            path = done[place] + tails[np.uint64(jobs - place)]
            makespans[place], totals[place] = _later(makespans[place], path), totals[place] + path
    best, least = 0, np.inf
    for place in range(jobs + 1):
        if makespans[place] < least or (makespans[place] == least and totals[place] < totals[best]):
            best, least = place, makespans[place]
    for later in range(jobs, best, -1):
        order[np.uint64(later)] = order[np.uint64(later - 1)]
    order[best] = job
    state.jobs, state.heads, state.tails, state.makespan = jobs + 1, best, jobs - best, least


@subroutine
def _update(search: Insertions) -> None:
    state = search.state
    _extend(search.heads, search, state.heads, False)
    _extend(search.tails, search, state.tails, True)
    state.heads = state.tails = state.jobs


@inlined
def _extend(table: Floats, search: Insertions, known: int, backwards: bool) -> None:
    """Fill the columns after `known`. A job's times wait for one another, so four jobs are added side by side."""
    machines = len(table)
    for count in range(known, search.state.jobs, _ABREAST):
        first, second = _job_at(search, count, backwards), _job_at(search, count + 1, backwards)
        third, fourth = _job_at(search, count + 2, backwards), _job_at(search, count + 3, backwards)
        a = b = c = d = 0.0
        for turn in range(machines):
            machine = np.uint64(machines - 1 - turn if backwards else turn)
            row = table[machine, np.uint64(count) :]
            a = _later(a, row[0]) + search.times[first, machine]
            b = _later(b, a) + search.times[second, machine]
            c = _later(c, b) + search.times[third, machine]
            d = _later(d, c) + search.times[fourth, machine]
            row[1], row[2], row[3], row[4] = a, b, c, d


@inlined
def _job_at(search: Insertions, count: int, backwards: bool) -> Any:
    """The job after so many others. Beyond the last, any will do."""
    last = search.state.jobs - 1
    return np.uint64(search.order[np.uint64(max(last - count, 0) if backwards else min(count, last))])


@inlined
def _later(one: float, other: float) -> float:
    return one if one > other else other  # Unlike `max`, this is one instruction.
