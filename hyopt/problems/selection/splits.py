"""Stratified splits into modeling and validation rows, each a pure function of its stream and number."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Flags, Ints
from hyopt.core.errors import InputError
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.vectors import viewed
from hyopt.core.rng import below, derive, mix

VALIDATION, MODELING = 0, 1


class Strata(NamedTuple):
    """The units that splits deal out, which are clusters or single rows.

    Units with no, some and only positive rows form the three strata, and lie in that order.
    """

    order: Ints
    """The table's rows, unit after unit."""
    unit_starts: Ints
    """Where each unit begins in `order`, and where the last one ends."""
    stratum_starts: Ints
    """The first unit of each stratum, and the number of units."""


def stratify(outcome: Flags, clusters: Ints | None) -> Strata:
    """Sort rows into units and strata, or refuse them if a split could lack a class on one side."""
    unit = np.arange(len(outcome)) if clusters is None else clusters
    sizes, positives = np.bincount(unit), np.bincount(unit, outcome)
    stratum = (positives > 0).astype(int) + (positives == sizes)
    negative, mixed, positive = counts = np.bincount(stratum, minlength=3)
    if mixed < 2 and min(negative, positive) < 2:
        raise InputError(
            f"Too few {'rows' if clusters is None else 'clusters'} to split: {positive:,} positive, "
            f"{negative:,} negative{f' and {mixed} mixed' if mixed else ''}. Each class needs at least 2."
        )
    return Strata(
        np.lexsort((unit, stratum[unit])),
        np.cumsum([0, *sizes[np.argsort(stratum, kind="stable")]]),
        np.cumsum([0, *counts]),
    )


@subroutine
def draw_split(strata: Strata, stream: int, number: int, modeling: Array) -> None:
    """Set the bytes of `modeling`, in the strata's row order, to 0 for a third of each stratum's units."""
    key = derive(mix(np.uint64(stream)), number)
    words = viewed(modeling, np.uint64)
    unit_count = len(strata.unit_starts) - 1
    drawn = (unit_count + 7) // 8
    for index in range(drawn):
        words[index] = derive(key, index)
    for row in range(unit_count, len(modeling)):
        modeling[row] = 0
    for stratum in range(3):
        # Toss a biased coin for each unit, and then move random ones across until the count is right.
        units = modeling[strata.stratum_starts[stratum] : strata.stratum_starts[stratum + 1]]
        kept = np.int32(0)
        for unit in range(len(units)):
            units[unit] = units[unit] > 84
            kept = np.int32(kept + units[unit])
        excess = kept - (2 * len(units) + 1) // 3
        side, left = np.uint8(excess < 0), abs(excess)
        while left:
            unit = below(derive(key, drawn), len(units))
            drawn += 1
            left -= units[unit] != side
            units[unit] = side
    if unit_count < len(strata.order):
        # Backwards, because a unit's rows never lie before its own byte.
        for unit in range(unit_count - 1, -1, -1):
            side = modeling[unit]
            for row in range(strata.unit_starts[unit], strata.unit_starts[unit + 1]):
                modeling[row] = side
