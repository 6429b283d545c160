"""Gene-pool optimal mixing on a pyramid of populations."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import Population
from hyopt.algorithms.population.linkage import linkage_tree
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register
from hyopt.operators.genetic.mutations import other_values

_CLIMB = -1
_DONORS = 16
"""So many members are searched for one that differs in the cluster."""
_GROWTH = 4
"""A cohort is smaller by this factor than the bottom level."""
_MAX_COHORT, _MAX_LEVEL, _MAX_LEVEL_GENES = 128, 2048, 2**23
_MAX_CHANGES = 16
"""The other values that a climb tries for an entry."""


@dataclass
class Pyramid(Population):
    """`members` and `values` are the cohort that is on its way up."""

    entry_values: Floats
    """The cohort's values when it came to this level."""
    donors: Array
    """The solutions of all levels."""
    donor_levels: Ints
    positions: Ints
    clusters: Ints
    """The runs of `positions` that are still to be tried at this level."""
    level: int = _CLIMB


@register("algo", "gomea")
class OptimalMixing(Algorithm):
    """Linkage learning with optimal mixing (GOMEA) on a population pyramid (P3), which has no size to set.

    A cohort of random solutions climbs, and then rises through the levels. Each level clusters the entries
    that vary together among its members. A solution copies one cluster at a time from a member, and keeps
    each change that does not lose. If it has gained, it joins the next level. A cohort is scored as one batch,
    and grows with the pyramid.
    """

    source = "Dushatskiy, Virgolin, Bouter, Thierens and Bosman, Parameterless GOMEAs (2021)"
    spaces = ("bits", "integers", "categories")
    cohort: int = Field(4, ge=1, le=1024, description="The solutions of the first cohort.")

    def start(self, evaluator: Evaluator) -> Pyramid:
        rows, none = np.empty((0, evaluator.space.length), evaluator.space.dtype), np.empty(0, np.int64)
        return Pyramid(rows, np.empty(0), np.empty(0), rows, none, none, np.empty((0, 2), np.int64))

    def free_steps(self) -> int:
        return 20_000

    def advance(self, state: Pyramid, evaluator: Evaluator) -> None:
        if not len(state.members):
            self._new_cohort(state, evaluator)
        elif state.estimate_version != evaluator.estimate_version:
            # Noisy values have more replicates by now.
            state.estimate_version, state.values = (
                evaluator.estimate_version,
                evaluator.evaluate(state.members),
            )
        elif not len(state.clusters):
            self._rise(state, evaluator)
        else:
            (start, end), state.clusters = state.clusters[0], state.clusters[1:]
            _mix(state, state.positions[start:end], evaluator)

    def _new_cohort(self, state: Pyramid, evaluator: Evaluator) -> None:
        space = evaluator.space
        size = max(self.cohort, min(int((state.donor_levels == 0).sum()) // _GROWTH, _MAX_COHORT))
        state.members = evaluator.sample(size)
        state.values = evaluator.evaluate(state.members)
        state.entry_values = state.values.copy()
        changes = np.minimum(space.high - space.low, _MAX_CHANGES)
        state.positions = evaluator.rng.permutation(np.repeat(np.arange(space.length), changes))
        state.clusters = np.arange(len(state.positions))[:, None] + np.arange(2)
        state.level, state.estimate_version = _CLIMB, evaluator.estimate_version

    def _rise(self, state: Pyramid, evaluator: Evaluator) -> None:
        gained = (state.values > state.entry_values) | (state.level == _CLIMB)
        state.level += 1
        _join(state, state.members[gained & (state.values > -np.inf)])
        donors = state.donors[state.donor_levels == state.level]
        if len(donors):
            state.positions, state.clusters = linkage_tree(donors, evaluator.space, evaluator.rng)
            state.entry_values = state.values.copy()
        else:
            state.members = state.members[:0]


def _join(state: Pyramid, rows: Array) -> None:
    """Add to the present level the rows that no level has yet. A full level loses its oldest."""
    known = {row.tobytes() for row in state.donors}
    new = {key: row for row in rows if (key := row.tobytes()) not in known}
    donors = np.vstack([state.donors, *new.values()])
    levels = np.append(state.donor_levels, np.full(len(new), state.level))
    room = min(_MAX_LEVEL, max(_MAX_LEVEL_GENES // donors.shape[1], 2))
    oldest = np.flatnonzero(levels == state.level)[:-room]
    state.donors, state.donor_levels = np.delete(donors, oldest, axis=0), np.delete(levels, oldest)


def _mix(state: Pyramid, cluster: Ints, evaluator: Evaluator) -> None:
    """Give each solution of the cohort other entries in the cluster, and keep them unless they lose."""
    own = state.members[:, cluster]
    if state.level == _CLIMB:
        entries = other_values(own, cluster, evaluator.space, evaluator.rng)
    else:
        entries = _donated(own, cluster, state, evaluator.rng)
    rows = (entries != own).any(axis=1).nonzero()[0]
    trials = state.members[rows]
    trials[:, cluster] = entries[rows]
    values = evaluator.evaluate(trials)
    kept = values >= state.values[rows]
    state.members[rows[kept]], state.values[rows[kept]] = trials[kept], values[kept]


def _donated(own: Array, cluster: Ints, state: Pyramid, rng: np.random.Generator) -> Array:
    level = (state.donor_levels == state.level).nonzero()[0]
    drawn = level[(rng.random((len(own), _DONORS)) * len(level)).astype(np.int64)]
    offers = state.donors[drawn[:, :, None], cluster]
    first = (offers != own[:, None]).any(axis=2).argmax(axis=1)
    return offers[np.arange(len(own)), first]
