"""A bounded cache of the values of solutions, so that none is evaluated twice."""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import inlined, kernel
from hyopt.core.jit.vectors import viewed
from hyopt.core.records import Record
from hyopt.core.rng import mix

MAX_ENTRIES = 2**20
_ODD = np.uint64(0xD1342543DE82EF95)


class CacheUsage(Record):
    entries: int = 0
    estimate_version: int = 0
    expiry: float = 0.0  # The progress at which noisy estimates are next cleared out.


class ValueCache(NamedTuple):
    """An open hash table from 64-bit digests of solutions to values. It starts afresh when half full.

    Both arrays view one table, in which each value follows its key, so that a look-up misses the cache only once.
    A slot is an even index into either.
    """

    keys: Array
    values: Floats
    usage: CacheUsage

    def saved(self) -> dict[str, Array]:
        used = 2 * np.flatnonzero(self.keys[::2])
        dates = np.array([self.usage.estimate_version, self.usage.expiry])
        return {"keys": self.keys[used], "values": self.values[used], "dates": dates}

    def restore(self, saved: dict[str, Array]) -> None:
        refill(self, saved["keys"], saved["values"])
        self.usage.estimate_version, self.usage.expiry = saved["dates"]


def empty_cache(entries: int) -> ValueCache:
    """Make room for `entries` solutions."""
    slots = 1 << (2 * entries - 1).bit_length() if entries else 0
    table = np.zeros(2 * slots, np.uint64)
    return ValueCache(table, table.view(float)[1:], CacheUsage())


def outdate(cache: ValueCache) -> None:
    """Forget noisy estimates, and tell those who hold some to read them again."""
    cache.keys[::2] = cache.usage.entries = 0
    cache.usage.estimate_version += 1


@inlined
def key_of(x: Floats, bits: bool) -> Any:
    """A digest that is never 0. Two solutions share one with a chance of 2^-63."""
    words = viewed(x, np.uint64)
    total = salt = np.uint64(0)
    for start in range(0, len(words), 64 if bits else 1):
        word = _packed(words[start : start + 64]) if bits else words[start]
        salt += _ODD
        total += mix(word + salt)
    return total | np.uint64(1)


@inlined
def _packed(words: Array) -> Any:
    """Up to 64 floats that are 0 or 1, as one word. Bit 61 tells the two apart."""
    packed = np.uint64(0)
    for index in range(len(words)):
        packed |= (words[index] >> np.uint64(61)) << np.uint64(index)
    return packed


@inlined
def slot_of(cache: ValueCache, key: Any) -> int:
    """Find a key's slot. A new key is given one, with the value NaN."""
    mask = len(cache.keys) - 2
    slot = int(np.int64(key >> np.uint64(1)) & mask)
    while cache.keys[slot] != key:
        if cache.keys[slot] == 0:
            cache.keys[slot] = key
            cache.values[slot] = math.nan
            cache.usage.entries += 1
        else:
            slot = (slot + 2) & mask
    return slot


@inlined
def make_room(cache: ValueCache, entries: int) -> None:
    if 4 * (cache.usage.entries + entries) > len(cache.keys) and cache.usage.entries:
        clear(cache)


@inlined
def clear(cache: ValueCache) -> None:
    for slot in range(len(cache.keys)):
        cache.keys[slot] = 0
    cache.usage.entries = 0


@kernel()
def refill(cache: ValueCache, keys: Array, values: Floats) -> None:
    for entry in range(len(keys)):
        make_room(cache, 1)
        cache.values[slot_of(cache, keys[entry])] = values[entry]
