"""The compiled half of a pool: solutions and their replicates in flat arrays, which only Python can enlarge."""

import math
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.cache import ValueCache, key_of, slot_of
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.structs import Pinned
from hyopt.core.jit.vectors import viewed
from hyopt.core.records import Record

MAX_BYTES = 2**27
_BYTES_PER_ENTRY = 200
MOST_ATTEMPTS = 8
_RISK_OF_LOSS = 1e-3
"""The chance with which a solution may be given up for failures that were mere chance."""


class PoolUsage(Record):
    entries: int = 0
    held: int = 0  # The samples in use, which lie before `end`.
    end: int = 0
    viable: int = 0  # The replicates of entries that have a usable one. Of these, `sporadic` have failed.
    sporadic: int = 0
    reference_count: int = 0
    reference_total: float = -math.inf


@dataclass(eq=False)
class PoolArrays(Pinned):
    """Entries are numbered in the order in which solutions first came. Values are to be maximised.

    With shared random numbers, the first few replicates are too high or too low for all solutions alike.
    Estimates take that shared offset out, as measured on a reference: the best of the most replicated solutions.
    A replicate that gave NaN keeps its place among the samples, and is left out of every estimate.
    """

    usage: PoolUsage
    index: ValueCache
    """From a solution's digest to its entry."""
    digests: Array
    solutions: Array
    """The bytes of each solution, in the space's dtype."""
    counts: Ints
    failures: Ints
    """How many of those replicates gave NaN."""
    on_order: Ints
    """The replicates that the orders being placed will add."""
    totals: Floats
    starts: Ints
    """Where each entry's replicates begin in `samples`."""
    samples: Floats
    shared_offsets: Floats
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
        whole, kept = viewed(words, np.int64), pool.solutions[entry]
        for position in range(len(whole)):
            if len(kept) == len(whole):
                kept[position] = whole[position]
            else:
                viewed(kept, np.int64)[position] = whole[position]
    return int(pool.index.values[slot])


@subroutine
def add(pool: PoolArrays, entry: int, values: Floats) -> None:
    """Move an entry's replicates to the free end of `samples`, and append more."""
    usage, have, total = pool.usage, pool.counts[entry], pool.totals[entry]
    if have > pool.failures[entry]:
        usage.viable -= have
        usage.sporadic -= pool.failures[entry]
    earlier, samples = pool.samples[pool.starts[entry] :], pool.samples[usage.end :]
    for number in range(have):
        samples[number] = earlier[number]
    for number in range(len(values)):
        samples[have + number] = values[number]
        if math.isnan(values[number]):
            pool.failures[entry] += 1
        else:
            total += values[number]
    count = have + len(values)
    pool.starts[entry], pool.counts[entry], pool.totals[entry] = usage.end, count, total
    usage.end += count
    usage.held += len(values)
    usable = count - pool.failures[entry]
    if usable:
        usage.viable += count
        usage.sporadic += pool.failures[entry]
    if not (pool.shared and usable and math.isfinite(total)):
        return
    level = total * (count / usable)  # What the total would be without failures.
    if count > usage.reference_count or (count == usage.reference_count and level > usage.reference_total):
        usage.reference_count, usage.reference_total = count, level
        for number in range(count - 1):
            deviation = 0.0 if math.isnan(samples[number]) else samples[number] - total / usable
            pool.shared_offsets[number + 1] = pool.shared_offsets[number] + deviation
        pool.shared_offsets[count] = 0.0


@inlined
def needs_retry(pool: PoolArrays, entry: int) -> bool:
    """Whether all of an entry's replicates have failed, and are too few to tell that the next would."""
    if not 0 < pool.failures[entry] == pool.counts[entry] < MOST_ATTEMPTS:
        return False
    return ((pool.usage.sporadic + 1) / (pool.usage.viable + 1)) ** pool.counts[entry] > _RISK_OF_LOSS


@inlined
def mean_of(pool: PoolArrays, entry: int) -> float:
    """NaN for an entry without a usable replicate."""
    count, failures = pool.counts[entry], pool.failures[entry]
    paired = min(count, pool.usage.reference_count)
    offsets = pool.shared_offsets[paired]
    for number in range(paired if failures else 0):
        if math.isnan(pool.samples[pool.starts[entry] + number]):
            offsets -= pool.shared_offsets[number + 1] - pool.shared_offsets[number]
    return (pool.totals[entry] - offsets) / (count - failures) if count > failures else math.nan


@inlined
def unit_of(magnitude: float) -> float:
    """A power of two near it, in which squares neither overflow nor vanish, and round as they would without."""
    return math.ldexp(1.0, math.frexp(magnitude)[1] - 1)


@inlined
def stderr_of(pool: PoolArrays, entry: int) -> float:
    count, mean, offsets = pool.counts[entry], mean_of(pool, entry), pool.shared_offsets
    samples, squares = pool.samples[pool.starts[entry] :], 0.0
    unit = unit_of(abs(mean) + abs(offsets[1]) + (0.0 if math.isnan(samples[0]) else abs(samples[0])))
    for number in range(count):
        offset = offsets[number + 1] - offsets[number] if count <= pool.usage.reference_count else 0.0
        squares += 0.0 if math.isnan(samples[number]) else ((samples[number] - offset - mean) / unit) ** 2
    usable = count - pool.failures[entry]
    return unit * math.sqrt(squares / usable / max(usable - 1, 1))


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
