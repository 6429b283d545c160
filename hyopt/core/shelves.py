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
class Shelves(Pinned):
    """Entries are numbered in the order in which solutions first came. Values are to be maximised.

    With shared random numbers, the first few replicates are lucky or unlucky for all solutions alike.
    Estimates take that luck out, as measured on a reference: the best of the most replicated solutions.
    """

    usage: Any
    index: Store
    """From a solution's digest to its entry."""
    digests: Array
    solutions: Array
    """The bytes of each solution, in the space's dtype."""
    counts: Ints
    ordered: Ints
    """The replicates that the orders being placed will add."""
    totals: Floats
    starts: Ints
    """Where each entry's replicates begin in `samples`."""
    samples: Floats
    luck: Floats
    """The running total of the reference's deviations from its mean, from 0."""
    shared: bool


@inlined
def is_overfull(shelves: Shelves) -> bool:
    each = shelves.solutions.shape[1] + _BYTES_PER_ENTRY
    return shelves.usage.entries * each + 8 * shelves.usage.held > MAX_BYTES


@subroutine
def entry_of(shelves: Shelves, words: Floats) -> int:
    """The entry of a solution in its public dtype, viewed as floats. A new one is added."""
    digest = key_of(words, False)
    slot = slot_of(shelves.index, digest)
    if math.isnan(shelves.index.values[slot]):
        entry = shelves.usage.entries
        shelves.usage.entries += 1
        shelves.index.values[slot], shelves.digests[entry] = entry, digest
        whole, kept = words.view(np.int64), shelves.solutions[entry]
        for position in range(len(whole)):
            if len(kept) == len(whole):
                kept[position] = whole[position]
            else:
                kept.view(np.int64)[position] = whole[position]
    return int(shelves.index.values[slot])


@subroutine
def add(shelves: Shelves, entry: int, values: Floats) -> None:
    """Move an entry's replicates to the free end of `samples`, and append more."""
    usage, have, total = shelves.usage, shelves.counts[entry], shelves.totals[entry]
    earlier, samples = shelves.samples[shelves.starts[entry] :], shelves.samples[usage.end :]
    for number in range(have):
        samples[number] = earlier[number]
    for number in range(len(values)):
        samples[have + number] = values[number]
        total += values[number]
    count = have + len(values)
    shelves.starts[entry], shelves.counts[entry], shelves.totals[entry] = usage.end, count, total
    usage.end += count
    usage.held += len(values)
    leads = count > usage.reference_count or (
        count == usage.reference_count and total > usage.reference_total
    )
    if shelves.shared and leads and math.isfinite(total):
        usage.reference_count, usage.reference_total = count, total
        for number in range(count - 1):
            shelves.luck[number + 1] = shelves.luck[number] + (samples[number] - total / count)
        shelves.luck[count] = 0.0


@inlined
def mean_of(shelves: Shelves, entry: int) -> float:
    """NaN for an entry without replicates, or with a NaN among them."""
    count = shelves.counts[entry]
    return (shelves.totals[entry] - shelves.luck[min(count, shelves.usage.reference_count)]) / count


@inlined
def stderr_of(shelves: Shelves, entry: int) -> float:
    count, mean, luck = shelves.counts[entry], mean_of(shelves, entry), shelves.luck
    samples, squares = shelves.samples[shelves.starts[entry] :], 0.0
    for number in range(count):
        lucky = luck[number + 1] - luck[number] if count <= shelves.usage.reference_count else 0.0
        squares += (samples[number] - lucky - mean) ** 2
    return math.sqrt(squares / count / max(count - 1, 1))


@kernel()
def find_entries(shelves: Shelves, solutions: Floats, entries: Ints) -> None:
    for row in range(len(entries)):
        entries[row] = entry_of(shelves, solutions[row])


@kernel()
def add_all(shelves: Shelves, entries: Ints, counts: Ints, values: Floats) -> None:
    """Give the entries in turn so many of the values each, for as long as those last."""
    done = 0
    for row in range(len(entries)):
        if counts[row] and done < len(values):
            add(shelves, entries[row], values[done : done + counts[row]])
            done += counts[row]


@kernel()
def find_means(shelves: Shelves, means: Floats) -> None:
    for entry in range(len(means)):
        means[entry] = mean_of(shelves, entry)
