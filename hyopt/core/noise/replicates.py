"""The replicates of a noisy objective, pooled by solution."""

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints, highest_first
from hyopt.core.errors import InputError
from hyopt.core.evaluation.cache import empty_cache, refill
from hyopt.core.noise.replicates_kernel import (
    PoolArrays,
    PoolUsage,
    add_all,
    find_entries,
    find_means,
    is_overfull,
    needs_retry,
)
from hyopt.core.spaces import Space

_FIRST_BYTES, _FIRST_SAMPLES = 2**20, 2**17
_BY_ENTRY = ("digests", "solutions", "counts", "failures", "on_order", "totals", "starts")


class ReplicatePool:
    """Owns `PoolArrays`, enlarges them, and reads them for Python."""

    def __init__(self, space: Space, shared: bool) -> None:
        self.space = space
        width = space.low.nbytes
        room = min(4096, -(-_FIRST_BYTES // width))
        self.arrays = PoolArrays(
            usage=PoolUsage(),
            index=empty_cache(room),
            digests=np.zeros(room, np.uint64),
            solutions=np.zeros((room, width), np.int8),
            counts=np.zeros(room, np.int64),
            failures=np.zeros(room, np.int64),
            on_order=np.zeros(room, np.int64),
            totals=np.zeros(room),
            starts=np.zeros(room, np.int64),
            samples=np.empty(_FIRST_SAMPLES),
            shared_offsets=np.zeros(_FIRST_SAMPLES + 1),
            shared=shared,
        )

    def __len__(self) -> int:
        return int(self.arrays.usage.entries)

    def entries(self, solutions: Array) -> Ints:
        """The numbers of solutions. New ones are added."""
        if solutions.shape[1:] != (self.space.length,):
            raise InputError(
                f"Solutions must be rows of {self.space.length} numbers, not of shape {solutions.shape}."
            )
        self.make_room(len(solutions))
        entries = np.empty(len(solutions), np.int64)
        find_entries(self.arrays, solutions.astype(self.space.public_dtype, "C").view(float), entries)
        return entries

    def solutions(self, entries: Ints | list[int]) -> Array:
        return self.arrays.solutions[entries].view(self.space.dtype)

    def samples(self, entries: Ints) -> list[Floats]:
        """The replicates of each entry, in line with those of the others.

        The place of a failed one is taken by the entry's estimate plus that replicate's shared offset. The estimate
        stays the same, and NaN remains only where all have failed.
        """
        arrays, samples = self.arrays, self._stored(entries)
        for row in np.flatnonzero(arrays.failures[entries]):
            failed = np.isnan(values := samples[row])
            offsets = np.zeros(len(values))
            paired = min(len(values), arrays.usage.reference_count)
            offsets[:paired] = np.diff(arrays.shared_offsets[: paired + 1])
            if not failed.all():
                samples[row] = np.where(failed, (values - offsets)[~failed].mean() + offsets, values)
        return samples

    def to_retry(self, entries: Ints) -> Ints:
        """The entries whose few replicates have all failed."""
        failing = entries[self.arrays.failures[entries] > 0]
        return failing[[bool(needs_retry(self.arrays, entry)) for entry in failing]]

    def _stored(self, entries: Ints) -> list[Floats]:
        """The replicates as they came. Later ones are put elsewhere, so these arrays never change."""
        arrays = self.arrays
        places = zip(arrays.starts[entries].tolist(), arrays.counts[entries].tolist(), strict=True)
        return [arrays.samples[start : start + count] for start, count in places]

    def add(self, entries: Ints, counts: Ints, values: Floats) -> None:
        """Give distinct entries in turn so many of the values each, for as long as those last."""
        arrays = self.arrays
        needed = int(arrays.counts[entries].sum()) + len(values)
        if arrays.usage.end + needed > len(arrays.samples):
            self._repack(2 * (int(arrays.usage.held) + needed))
        add_all(arrays, entries, counts, values)

    def estimates(self) -> Floats:
        """The means of all entries, with NaN for those that have no usable replicates."""
        means = np.empty(len(self))
        find_means(self.arrays, means)
        return means

    def best(self, count: int) -> tuple[Ints, Floats]:
        """The best entries and their estimates, best first."""
        estimates = self.estimates()
        entries = np.flatnonzero(~np.isnan(estimates))
        entries = entries[highest_first(estimates[entries], count)]
        return entries, estimates[entries]

    def absorb(self, other: ReplicatePool) -> None:
        """Take over the replicates that another pool of the same run has beyond these."""
        theirs = np.arange(len(other))
        entries = self.entries(other.solutions(theirs))
        pairs = zip(other._stored(theirs), self.arrays.counts[entries].tolist(), strict=True)
        extra = [samples[have:] for samples, have in pairs]
        self.add(entries, np.array([*map(len, extra)], np.int64), _joined(extra))

    def make_room(self, newcomers: int) -> None:
        arrays, count = self.arrays, len(self)
        if count + newcomers > len(arrays.counts):
            room = 2 * (count + newcomers)
            for name in _BY_ENTRY:
                old = getattr(arrays, name)
                setattr(arrays, name, new := np.zeros((room, *old.shape[1:]), old.dtype))
                new[:count] = old[:count]
            arrays.index = empty_cache(room)
            refill(arrays.index, arrays.digests[:count], np.arange(count, dtype=float))
            arrays.pin()

    def trim(self) -> None:
        """Forget the worse half once the pool is too large. This renumbers the entries."""
        if is_overfull(self.arrays):
            self._refill(self._contents(np.sort(self.best(-(-len(self) // 2))[0])))

    def saved(self) -> dict[str, Array]:
        usage = self.arrays.usage
        offsets, total = (
            self.arrays.shared_offsets[: usage.reference_count + 1],
            np.array(usage.reference_total),
        )
        return self._contents(np.arange(len(self))) | {"shared_offsets": offsets, "reference_total": total}

    def restore(self, saved: dict[str, Array]) -> None:
        self._refill(saved)
        # The samples do not tell which was the reference: it may have an equal.
        usage, offsets = self.arrays.usage, saved["shared_offsets"]
        self.arrays.shared_offsets[: len(offsets)] = offsets
        usage.reference_count, usage.reference_total = (
            max(len(offsets) - 1, 0),
            saved["reference_total"].item(),
        )

    def _contents(self, entries: Ints) -> dict[str, Array]:
        samples, counts = _joined(self._stored(entries)), self.arrays.counts[entries]
        return {"solutions": self.solutions(entries), "counts": counts, "samples": samples}

    def _refill(self, contents: dict[str, Array]) -> None:
        solutions, counts, samples = (contents[key] for key in ("solutions", "counts", "samples"))
        # Kernels check no bounds, and these may come from a file.
        if solutions.shape != (len(counts), self.space.length) or counts.min(initial=0) < 0:
            raise ValueError("These are not the contents of a pool.")
        empty = ReplicatePool(self.space, self.arrays.shared).arrays
        for name in PoolArrays._fields:  # In place, since compiled code has their address.
            setattr(self.arrays, name, getattr(empty, name))
        self.arrays.pin()
        self.add(self.entries(solutions), counts.astype(np.int64), samples.astype(float))

    def _repack(self, room: int) -> None:
        """Move all replicates to new memory, without the gaps that topping up leaves."""
        arrays, count = self.arrays, len(self)
        kept, counts, offsets = self._stored(np.arange(count)), arrays.counts[:count], arrays.shared_offsets
        room = max(room, len(arrays.samples))
        arrays.samples, arrays.shared_offsets = np.empty(room), np.zeros(room + 1)
        np.concatenate(kept, out=arrays.samples[: arrays.usage.held])
        arrays.shared_offsets[: arrays.usage.reference_count] = offsets[: arrays.usage.reference_count]
        arrays.starts[:count], arrays.usage.end = np.cumsum(counts) - counts, arrays.usage.held
        arrays.pin()


def _joined(pieces: list[Floats]) -> Floats:
    return np.concatenate([np.empty(0), *pieces])
