"""Improvement of a flow shop by moving each job to its best place, with the kick of iterated greedy.

By Taillard's acceleration, all places for a job are scored in the time that three makespans take.
"""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import copy_into, inlined, kernel, subroutine
from hyopt.core.local.optimizer import Step
from hyopt.core.records import Record
from hyopt.core.rng import below, derive

_FEWEST_REMOVED, _MOST_REMOVED = 2, 6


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
    """When each machine is done with the first so many jobs. Rows up to `state.heads` are up to date."""
    tails: Floats
    """How long the last so many jobs take, from when each machine begins them. Likewise up to `state.tails`."""
    state: _InsertionState

    def begin(self, x: Array) -> None:
        copy_into(self.kept, x)
        self.undo()
        _update(self)
        self.state.makespan = self.state.kept_makespan = self.heads[-1, -1]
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
    heads, tails = np.zeros((2, jobs + 1, machines))
    return Insertions(np.arange(jobs), np.arange(jobs), times, heads, tails, _InsertionState(jobs=jobs))


def insert_longest_first(times: Floats) -> Ints:
    """The order that Nawaz, Enscore and Ham's heuristic builds."""
    search = insertions(times)
    search.order[:], search.state.jobs = np.argsort(-times.sum(axis=1), kind="stable"), 0
    _put_all_back(search)
    return search.order


@inlined
def append_job(after: Floats, before: Floats, times: Floats) -> None:
    """When each machine is done with one more job."""
    done = 0.0
    for machine in range(len(times)):
        done = (done if done > before[machine] else before[machine]) + times[machine]
        after[machine] = done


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
    times, best, least, least_total = search.times[job], 0, np.inf, np.inf
    for place in range(jobs + 1):
        heads, tails = search.heads[place], search.tails[jobs - place]
        done = makespan = total = 0.0
        for machine in range(len(times)):
            done = (done if done > heads[machine] else heads[machine]) + times[machine]
            path = done + tails[machine]
            makespan = makespan if makespan > path else path
            total += path
        if makespan < least or (makespan == least and total < least_total):
            best, least, least_total = place, makespan, total
    for later in range(jobs, best, -1):
        order[np.uint64(later)] = order[np.uint64(later - 1)]
    order[best] = job
    state.jobs, state.heads, state.tails, state.makespan = jobs + 1, best, jobs - best, least


@subroutine
def _update(search: Insertions) -> None:
    order, state, heads, tails = search.order, search.state, search.heads, search.tails
    for count in range(state.heads, state.jobs):
        append_job(heads[count + 1], heads[count], search.times[order[count]])
    for count in range(state.tails, state.jobs):
        times = search.times[order[state.jobs - 1 - count]]
        append_job(tails[count + 1][::-1], tails[count][::-1], times[::-1])
    state.heads = state.tails = state.jobs
