"""The replicates of a noisy objective, pooled by solution."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints, highest_first
from hyopt.core.compiled import record
from hyopt.core.shelves import Shelves, add_all, find_entries, find_means, is_overfull
from hyopt.core.spaces import Space
from hyopt.core.store import empty_store, refill

_FIRST_BYTES, _FIRST_SAMPLES = 2**20, 2**17
_BY_ENTRY = ("digests", "solutions", "counts", "ordered", "totals", "starts")


class Pool:
    """Owns `Shelves`, makes room on them, and reads them for Python."""

    def __init__(self, space: Space, shared: bool) -> None:
        self.space = space
        width = space.low.nbytes
        room = min(4096, -(-_FIRST_BYTES // width))
        self.shelves = Shelves(
            usage=record(entries=0, held=0, end=0, reference_count=0, reference_total=-math.inf),
            index=empty_store(room),
            digests=np.zeros(room, np.uint64),
            solutions=np.zeros((room, width), np.int8),
            counts=np.zeros(room, np.int64),
            ordered=np.zeros(room, np.int64),
            totals=np.zeros(room),
            starts=np.zeros(room, np.int64),
            samples=np.empty(_FIRST_SAMPLES),
            luck=np.zeros(_FIRST_SAMPLES + 1),
            shared=shared,
        )

    def __len__(self) -> int:
        return int(self.shelves.usage.entries)

    def entries(self, solutions: Array) -> Ints:
        """The numbers of solutions. New ones are added."""
        self.make_room(len(solutions))
        entries = np.empty(len(solutions), np.int64)
        find_entries(self.shelves, solutions.astype(self.space.public_dtype, "C").view(float), entries)
        return entries

    def solutions(self, entries: Ints | list[int]) -> Array:
        return self.shelves.solutions[entries].view(self.space.dtype)

    def samples(self, entries: Ints) -> list[Floats]:
        """The replicates of each entry. Later ones are put elsewhere, so these arrays never change."""
        shelves = self.shelves
        places = zip(shelves.starts[entries].tolist(), shelves.counts[entries].tolist(), strict=True)
        return [shelves.samples[start : start + count] for start, count in places]

    def add(self, entries: Ints, counts: Ints, values: Floats) -> None:
        """Give distinct entries in turn so many of the values each, for as long as those last."""
        shelves = self.shelves
        needed = int(shelves.counts[entries].sum()) + len(values)
        if shelves.usage.end + needed > len(shelves.samples):
            self._repack(2 * (int(shelves.usage.held) + needed))
        add_all(shelves, entries, counts, values)

    def estimates(self) -> Floats:
        """The means of all entries, with NaN for those that have no usable replicates."""
        means = np.empty(len(self))
        find_means(self.shelves, means)
        return means

    def best(self, count: int) -> tuple[Ints, Floats]:
        """The best entries and their estimates, best first."""
        estimates = self.estimates()
        entries = np.flatnonzero(~np.isnan(estimates))
        entries = entries[highest_first(estimates[entries], count)]
        return entries, estimates[entries]

    def absorb(self, other: "Pool") -> None:
        """Take over the replicates that another pool of the same run has beyond these."""
        theirs = np.arange(len(other))
        entries = self.entries(other.solutions(theirs))
        pairs = zip(other.samples(theirs), self.shelves.counts[entries].tolist(), strict=True)
        extra = [samples[have:] for samples, have in pairs]
        self.add(entries, np.array([*map(len, extra)], np.int64), _joined(extra))

    def make_room(self, newcomers: int) -> None:
        shelves, count = self.shelves, len(self)
        if count + newcomers > len(shelves.counts):
            room = 2 * (count + newcomers)
            for name in _BY_ENTRY:
                old = getattr(shelves, name)
                setattr(shelves, name, new := np.zeros((room, *old.shape[1:]), old.dtype))
                new[:count] = old[:count]
            shelves.index = empty_store(room)
            refill(shelves.index, shelves.digests[:count], np.arange(count, dtype=float))
            shelves.pin()

    def trim(self) -> None:
        """Forget the worse half once the pool is too large. This renumbers the entries."""
        if is_overfull(self.shelves):
            self._refill(self._contents(np.sort(self.best(-(-len(self) // 2))[0])))

    def saved(self) -> dict[str, Array]:
        luck = self.shelves.luck[: self.shelves.usage.reference_count + 1]
        return self._contents(np.arange(len(self))) | {"luck_totals": luck}

    def restore(self, saved: dict[str, Array]) -> None:
        self._refill(saved)
        # Among equally good references, the one that came first must stay.
        self.shelves.luck[: len(saved["luck_totals"])] = saved["luck_totals"]

    def _contents(self, entries: Ints) -> dict[str, Array]:
        samples, counts = _joined(self.samples(entries)), self.shelves.counts[entries]
        return {"solutions": self.solutions(entries), "counts": counts, "samples": samples}

    def _refill(self, contents: dict[str, Array]) -> None:
        solutions, counts, samples = (contents[key] for key in ("solutions", "counts", "samples"))
        # Kernels check no bounds, and these may come from a file.
        if solutions.shape != (len(counts), self.space.length) or counts.min(initial=0) < 0:
            raise ValueError("These are not the contents of a pool.")
        empty = Pool(self.space, self.shelves.shared).shelves
        for name in Shelves._fields:  # In place, since a desk has the address of these shelves.
            setattr(self.shelves, name, getattr(empty, name))
        self.shelves.pin()
        self.add(self.entries(solutions), counts.astype(np.int64), samples.astype(float))

    def _repack(self, room: int) -> None:
        """Move all replicates to new memory, without the gaps that topping up leaves."""
        shelves, count = self.shelves, len(self)
        kept, counts, luck = self.samples(np.arange(count)), shelves.counts[:count], shelves.luck
        room = max(room, len(shelves.samples))
        shelves.samples, shelves.luck = np.empty(room), np.zeros(room + 1)
        np.concatenate(kept, out=shelves.samples[: shelves.usage.held])
        shelves.luck[: shelves.usage.reference_count] = luck[: shelves.usage.reference_count]
        shelves.starts[:count], shelves.usage.end = np.cumsum(counts) - counts, shelves.usage.held
        shelves.pin()


def _joined(pieces: list[Floats]) -> Floats:
    return np.concatenate([np.empty(0), *pieces])
