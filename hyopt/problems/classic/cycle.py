"""A round trip in which a path is reversed in O(√n) steps, and a city's neighbors and place are found in O(1).

It has two levels. The cities lie in an array that reversals leave alone. They cut it into segments, and
turn and move whole segments, until there are so many that the array is written afresh.

A city's key is its place on a circle of 2^32 points, most of them empty. Reversing a path mirrors its keys.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.records import Record

BEFORE, AFTER = 0, 1
"""The two sides of a city."""
_BATCH = 64
"""Segments are scanned in multiples of this, so that the vectorised loop has no remainder."""


class _Usage(Record):
    segments: int = 0


class Cycle(NamedTuple):
    order: Array
    places: Array
    """Each city's index in `order`."""
    links: Array
    """Each city's two neighbors, as they lie if its segment is not turned."""
    owners: Array
    """The segment at each index of `order`."""
    firsts: Array
    lasts: Array
    offsets: Array
    signs: Array
    """A key is `offset + sign * place`, modulo 2^32. A turned segment has the sign -1."""
    spare: Array
    used: _Usage


def new_cycle(cities: int) -> Cycle:
    """Room for a round trip, which `lay_out` fills."""
    order, places, spare = np.zeros((3, cities), np.uint32)
    most_segments = _BATCH * math.ceil(3 * math.sqrt(cities) / _BATCH)
    firsts, lasts, offsets, signs = np.zeros((4, most_segments), np.uint32)
    links, owners = np.zeros((cities, 2), np.uint32), np.zeros(cities, np.uint16)
    return Cycle(order, places, links, owners, firsts, lasts, offsets, signs, spare, _Usage())


@subroutine
def lay_out(cycle: Cycle, x: Array) -> None:
    """Visit the cities in this order."""
    previous = np.uint32(x[-1])
    for place in range(len(x)):
        city = np.uint32(x[place])
        cycle.order[place], cycle.places[city], cycle.owners[place] = city, place, 0
        cycle.links[city, BEFORE], cycle.links[previous, AFTER] = previous, city
        previous = city
    cycle.firsts[0], cycle.lasts[0], cycle.offsets[0], cycle.signs[0] = 0, len(x) - 1, 0, 1
    cycle.used.segments = 1


@subroutine
def list_cities(cycle: Cycle) -> None:
    """Fill `spare` with the cities in their order, from any of them."""
    segment, done = np.uint16(0), 0
    while done < len(cycle.order):
        source = cycle.order[cycle.firsts[segment] : cycle.lasts[segment] + 1]
        target, turned = cycle.spare[done:], cycle.signs[segment] != 1
        for index in range(len(source)):
            target[index] = source[np.uint64(len(source) - 1 - index if turned else index)]
        done += len(source)
        segment = cycle.owners[cycle.places[neighbor(cycle, cycle.spare[done - 1], AFTER)]]


@inlined
def key(cycle: Cycle, city: Any) -> Any:
    place = cycle.places[city]
    segment = cycle.owners[place]
    return np.uint32(cycle.offsets[segment] + cycle.signs[segment] * place)


@inlined
def way(cycle: Cycle, start: Any, city: Any, side: int) -> Any:
    """A number that grows with the way from `start` to `city`, going to one side."""
    ahead = key(cycle, city) - key(cycle, start)
    return np.uint32(ahead if side == AFTER else -ahead)


@inlined
def neighbor(cycle: Cycle, city: Any, side: int) -> Any:
    return cycle.links[city, _slot(cycle, city, side)]


@subroutine
def reverse(cycle: Cycle, start: Any, end: Any, side: Any) -> None:
    """Reverse the path from `start` to `end` on one side, which must leave out a city."""
    if cycle.used.segments + 2 > len(cycle.signs):
        list_cities(cycle)
        lay_out(cycle, cycle.spare)
    head, tail = (start, end) if side == AFTER else (end, start)
    before, after = neighbor(cycle, head, BEFORE), neighbor(cycle, tail, AFTER)
    _cut(cycle, head, BEFORE)
    _cut(cycle, tail, AFTER)
    cycle.links[before, _slot(cycle, before, AFTER)] = tail
    cycle.links[tail, _slot(cycle, tail, AFTER)] = before
    cycle.links[head, _slot(cycle, head, BEFORE)] = after
    cycle.links[after, _slot(cycle, after, BEFORE)] = head

    low, high = key(cycle, head), key(cycle, tail)
    firsts, offsets, signs = cycle.firsts, cycle.offsets, cycle.signs
    for segment in range((cycle.used.segments + _BATCH - 1) // _BATCH * _BATCH):
        index = np.uint64(segment)
        offset, sign = offsets[index], signs[index]
        inside = np.uint32(offset + sign * firsts[index] - low) <= np.uint32(high - low)
        offsets[index] = np.uint32(low + high - offset) if inside else offset
        signs[index] = np.uint32(-sign) if inside else sign


@inlined
def _slot(cycle: Cycle, city: Any, side: int) -> Any:
    return np.uint64(side ^ (cycle.signs[cycle.owners[cycle.places[city]]] != 1))


@inlined
def _cut(cycle: Cycle, city: Any, side: int) -> None:
    """Make a segment end on one side of a city. The shorter part becomes a new segment."""
    old, new = cycle.owners[cycle.places[city]], cycle.used.segments
    first, end = np.int64(cycle.firsts[old]), np.int64(cycle.lasts[old]) + 1
    cut = np.int64(cycle.places[city]) + np.int64(_slot(cycle, city, side))
    if cut == first or cut == end:
        return
    if cut - first < end - cut:
        cycle.firsts[old], end = cut, cut
    else:
        cycle.lasts[old], first = cut - 1, cut
    for place in range(first, end):
        cycle.owners[np.uint64(place)] = new
    cycle.firsts[new], cycle.lasts[new] = first, end - 1
    cycle.offsets[new], cycle.signs[new] = cycle.offsets[old], cycle.signs[old]
    cycle.used.segments += 1
