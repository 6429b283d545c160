"""A bounded store of the values of solutions, so that none is evaluated twice."""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import inlined, kernel, record
from hyopt.core.rng import mix

MAX_ENTRIES = 2**20
_ODD = np.uint64(0xD1342543DE82EF95)


class Store(NamedTuple):
    """An open hash table from 64-bit digests of solutions to values. It starts afresh when half full.

    Both arrays view one table, in which each value follows its key, so that a look-up misses the cache only once.
    A slot is an even index into either.
    """

    keys: Array
    values: Floats
    usage: Any

    def saved(self) -> dict[str, Array]:
        used = 2 * np.flatnonzero(self.keys[::2])
        dates = np.array([self.usage.edition, self.usage.expiry])
        return {"keys": self.keys[used], "values": self.values[used], "dates": dates}

    def restore(self, saved: dict[str, Array]) -> None:
        refill(self, saved["keys"], saved["values"])
        self.usage.edition, self.usage.expiry = saved["dates"]


def empty_store(entries: int) -> Store:
    """Make room for `entries` solutions."""
    slots = 1 << (2 * entries - 1).bit_length() if entries else 0
    table = np.zeros(2 * slots, np.uint64)
    return Store(table, table.view(float)[1:], record(entries=0, edition=0, expiry=0.0))


def outdate(store: Store) -> None:
    """Forget noisy estimates, and tell those who hold some to read them again."""
    store.keys[::2] = store.usage.entries = 0
    store.usage.edition += 1


@inlined
def key_of(x: Floats, bits: bool) -> Any:
    """A digest that is never 0. Two solutions share one with a chance of 2^-63."""
    words = x.view(np.uint64)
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
def slot_of(store: Store, key: Any) -> int:
    """Find a key's slot. A new key is given one, with the value NaN."""
    mask = len(store.keys) - 2
    slot = int(np.int64(key >> np.uint64(1)) & mask)
    while store.keys[slot] != key:
        if store.keys[slot] == 0:
            store.keys[slot] = key
            store.values[slot] = math.nan
            store.usage.entries += 1
        else:
            slot = (slot + 2) & mask
    return slot


@inlined
def make_room(store: Store, entries: int) -> None:
    if 4 * (store.usage.entries + entries) > len(store.keys) and store.usage.entries:
        clear(store)


@inlined
def clear(store: Store) -> None:
    for slot in range(len(store.keys)):
        store.keys[slot] = 0
    store.usage.entries = 0


@kernel()
def refill(store: Store, keys: Array, values: Floats) -> None:
    for entry in range(len(keys)):
        make_room(store, 1)
        store.values[slot_of(store, keys[entry])] = values[entry]
