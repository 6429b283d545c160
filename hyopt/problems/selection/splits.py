"""Stratified splits into modeling and validation rows, each a pure function of its stream and number."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Flags, Ints
from hyopt.core.compiled import inlined, subroutine
from hyopt.core.errors import InputError

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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


@inlined
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's output function (Steele, Lea and Flood, 2014), of the state that follows `word`."""
    word += _GOLDEN
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def below(word: np.uint64, bound: int) -> np.uint64:
    """A whole number below `bound`, from the high half of a random word."""
    return ((word >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@subroutine
def draw_split(strata: Strata, stream: int, number: int, modeling: Array) -> None:
    """Set the bytes of `modeling`, in the strata's row order, to 0 for a third of each stratum's units."""
    state = scramble(scramble(np.uint64(stream)) ^ np.uint64(number))
    for stratum in range(3):
        units = modeling[strata.stratum_starts[stratum] : strata.stratum_starts[stratum + 1]]
        for unit in range(len(units)):
            units[unit] = 1
        missing = (len(units) + 1) // 3
        while missing:
            # Redrawing repeats takes fewer steps than a shuffle. A word gives two draws.
            word = scramble(state)
            state += _GOLDEN
            missing -= _hold_out(units, word)
            if missing:
                missing -= _hold_out(units, word << np.uint64(32))
    unit_count = len(strata.unit_starts) - 1
    if unit_count < len(strata.order):
        # Backwards, because a unit's rows never lie before its own byte.
        for unit in range(unit_count - 1, -1, -1):
            side = modeling[unit]
            for row in range(strata.unit_starts[unit], strata.unit_starts[unit + 1]):
                modeling[row] = side


@inlined
def _hold_out(units: Array, word: np.uint64) -> int:
    unit = below(word, len(units))
    was_modeling = units[unit]
    units[unit] = 0
    return np.int64(was_modeling)  # type: ignore[return-value]
