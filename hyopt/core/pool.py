"""The replicates of a noisy objective, pooled by solution."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.spaces import Space

MAX_BYTES = 2**27
_BYTES_PER_ENTRY = 400
_NO_SAMPLES = np.empty(0)


class Pool:
    """Entries are numbered in the order in which solutions first came. Values are to be maximised.

    With shared random numbers, the first few replicates are lucky or unlucky for all solutions alike.
    Estimates take that luck out, as measured on a reference: the best of the most replicated solutions.
    """

    _bytes: int
    _counts: Ints
    _totals: Floats
    _reference_rank: tuple[int, float]

    def __init__(self, space: Space, shared: bool) -> None:
        self.space = space
        self.shared = shared
        self._reset([], [])

    def __len__(self) -> int:
        return len(self.keys)

    def entry(self, solution: Array) -> int:
        """The number of a solution, which must have the space's dtype. A new one is added."""
        key = solution.tobytes()
        entry = self._entries.setdefault(key, len(self.keys))
        if entry == len(self.keys):
            self.keys.append(key)
            self.samples.append(_NO_SAMPLES)
            self._bytes += len(key) + _BYTES_PER_ENTRY
            if entry == len(self._counts):
                self._counts = np.pad(self._counts, (0, entry))
                self._totals = np.pad(self._totals, (0, entry))
        return entry

    def solutions(self, entries: list[int] | Ints) -> Array:
        flat = bytearray(b"".join([self.keys[entry] for entry in entries]))
        return np.frombuffer(flat, self.space.dtype).reshape(len(entries), self.space.length)

    def add(self, entry: int, values: Floats) -> None:
        earlier = self.samples[entry]
        samples = self.samples[entry] = np.concatenate([earlier, values]) if len(earlier) else values
        total = self._totals[entry] = float(np.add.reduce(samples))
        self._counts[entry] = len(samples)
        self._bytes += values.nbytes
        if self.shared and math.isfinite(total) and (len(samples), total) > self._reference_rank:
            self._reference_rank = (len(samples), total)
            self._luck = samples - total / len(samples)
            self._luck_totals = np.concatenate([[0], np.cumsum(self._luck[:-1]), [0]])

    def estimate(self, entry: int) -> tuple[float, float]:
        """A solution's mean and its standard error. A NaN among its replicates ranks it last."""
        samples, total = self.samples[entry], float(self._totals[entry])
        count = len(samples)
        if not math.isfinite(total):
            return (math.inf if total > 0 else -math.inf), 0.0
        if count <= len(self._luck):
            samples, total = samples - self._luck[:count], total - float(self._luck_totals[count])
        deviations = samples - total / count
        return total / count, math.sqrt(deviations.dot(deviations) / count / max(count - 1, 1))

    def estimates(self) -> Floats:
        """The means of all entries, with NaN for those that have no usable replicates."""
        counts, totals = self._counts[: len(self)], self._totals[: len(self)]
        luck = self._luck_totals[np.minimum(counts, len(self._luck))]
        return (totals - luck) / np.where(counts, counts, np.nan)

    def best(self, count: int) -> tuple[Ints, Floats]:
        """The best entries and their estimates, best first."""
        estimates = self.estimates()
        entries = np.flatnonzero(~np.isnan(estimates))
        if len(entries) > count:
            entries = entries[estimates[entries] >= np.partition(estimates[entries], -count)[-count]]
        entries = entries[np.argsort(-estimates[entries], kind="stable")[:count]]
        return entries, estimates[entries]

    def absorb(self, other: "Pool") -> None:
        """Take over the replicates that another pool of the same run has beyond these."""
        for solution, samples in zip(other.solutions(list(range(len(other)))), other.samples, strict=True):
            entry = self.entry(solution)
            if len(samples) > len(self.samples[entry]):
                self.add(entry, samples[len(self.samples[entry]) :])

    def trim(self) -> None:
        """Forget the worse half once the pool is too large. This renumbers the entries."""
        if self._bytes > MAX_BYTES:
            kept = np.sort(self.best(-(-len(self) // 2))[0])
            self._reset([self.keys[entry] for entry in kept], [self.samples[entry] for entry in kept])

    def saved(self) -> dict[str, Array]:
        return {
            "solutions": self.solutions(list(range(len(self)))),
            "counts": self._counts[: len(self)],
            "samples": np.concatenate([_NO_SAMPLES, *self.samples]),
            "luck": self._luck,
            "luck_totals": self._luck_totals,
        }

    def restore(self, saved: dict[str, Array]) -> None:
        samples = np.split(saved["samples"], np.cumsum(saved["counts"]))[:-1]
        self._reset([solution.tobytes() for solution in saved["solutions"]], samples)
        # Among equally good references, the one that came first must stay.
        self._luck, self._luck_totals = saved["luck"], saved["luck_totals"]

    def _reset(self, keys: list[bytes], samples: list[Floats]) -> None:
        self.keys: list[bytes] = []
        self.samples: list[Floats] = []
        self._entries: dict[bytes, int] = {}
        self._counts, self._totals = np.zeros(256, np.int64), np.zeros(256)
        self._luck, self._luck_totals = _NO_SAMPLES, np.zeros(1)
        self._reference_rank = (0, -math.inf)
        self._bytes = 0
        for key, values in zip(keys, samples, strict=True):
            entry = self.entry(np.frombuffer(key, self.space.dtype))
            if len(values):
                self.add(entry, values.copy())
