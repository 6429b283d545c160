"""The compiled half of a pool: solutions and their replicates in flat arrays, which only Python can enlarge."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import inlined, kernel, subroutine
from hyopt.core.pinning import Pinned
from hyopt.core.store import Store, key_of, slot_of

MAX_BYTES = 2**27
_BYTES_PER_ENTRY = 200


@dataclass(eq=False)
class PoolArrays(Pinned):
    """Entries are numbered in the order in which solutions first came. Values are to be maximised.

    With shared random numbers, the first few replicates are lucky or unlucky for all solutions alike.
    Estimates take that luck out, as measured on a reference: the best of the most replicated solutions.
    """

    usage: Any
    """The `entries`, the samples `held` and their `end`, and the reference's count and total."""
    index: Store
    """From a solution's digest to its entry."""
    digests: Array
    solutions: Array
    """The bytes of each solution, in the space's dtype."""
    counts: Ints
    on_order: Ints
    """The replicates that the orders being placed will add."""
    totals: Floats
    starts: Ints
    """Where each entry's replicates begin in `samples`."""
    samples: Floats
    luck: Floats
    """The running total of the reference's deviations from its mean, from 0."""
    shared: bool


@inlined
def is_overfull(pool: PoolArrays) -> bool:
    each = pool.solutions.shape[1] + _BYTES_PER_ENTRY
    return pool.usage.entries * each + 8 * pool.usage.held > MAX_BYTES


@subroutine
def entry_of(pool: PoolArrays, words: Floats) -> int:
    """The entry of a solution in its public dtype, viewed as floats. A new one is added."""
    digest = key_of(words, False)
    slot = slot_of(pool.index, digest)
    if math.isnan(pool.index.values[slot]):
        entry = pool.usage.entries
        pool.usage.entries += 1
        pool.index.values[slot], pool.digests[entry] = entry, digest
        whole, kept = words.view(np.int64), pool.solutions[entry]
        for position in range(len(whole)):
            if len(kept) == len(whole):
                kept[position] = whole[position]
            else:
                kept.view(np.int64)[position] = whole[position]
    return int(pool.index.values[slot])


@subroutine
def add(pool: PoolArrays, entry: int, values: Floats) -> None:
    """Move an entry's replicates to the free end of `samples`, and append more."""
    usage, have, total = pool.usage, pool.counts[entry], pool.totals[entry]
    earlier, samples = pool.samples[pool.starts[entry] :], pool.samples[usage.end :]
    for number in range(have):
        samples[number] = earlier[number]
    for number in range(len(values)):
        samples[have + number] = values[number]
        total += values[number]
    count = have + len(values)
    pool.starts[entry], pool.counts[entry], pool.totals[entry] = usage.end, count, total
    usage.end += count
    usage.held += len(values)
    leads = count > usage.reference_count or (
        count == usage.reference_count and total > usage.reference_total
    )
    if pool.shared and leads and math.isfinite(total):
        usage.reference_count, usage.reference_total = count, total
        for number in range(count - 1):
            pool.luck[number + 1] = pool.luck[number] + (samples[number] - total / count)
        pool.luck[count] = 0.0


@inlined
def mean_of(pool: PoolArrays, entry: int) -> float:
    """NaN for an entry without replicates, or with a NaN among them."""
    count = pool.counts[entry]
    return (pool.totals[entry] - pool.luck[min(count, pool.usage.reference_count)]) / count


@inlined
def stderr_of(pool: PoolArrays, entry: int) -> float:
    count, mean, luck = pool.counts[entry], mean_of(pool, entry), pool.luck
    samples, squares = pool.samples[pool.starts[entry] :], 0.0
    for number in range(count):
        lucky = luck[number + 1] - luck[number] if count <= pool.usage.reference_count else 0.0
        squares += (samples[number] - lucky - mean) ** 2
    return math.sqrt(squares / count / max(count - 1, 1))


@kernel()
def find_entries(pool: PoolArrays, solutions: Floats, entries: Ints) -> None:
    for row in range(len(entries)):
        entries[row] = entry_of(pool, solutions[row])


@kernel()
def add_all(pool: PoolArrays, entries: Ints, counts: Ints, values: Floats) -> None:
    """Give the entries in turn so many of the values each, for as long as those last."""
    done = 0
    for row in range(len(entries)):
        if counts[row] and done < len(values):
            add(pool, entries[row], values[done : done + counts[row]])
            done += counts[row]


@kernel()
def find_means(pool: PoolArrays, means: Floats) -> None:
    for entry in range(len(means)):
        means[entry] = mean_of(pool, entry)
