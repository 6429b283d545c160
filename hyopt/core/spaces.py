"""The basic search spaces. A solution is a vector; several are the rows of a matrix."""

import math
from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.arrays import Array, Flags, Floats, Ints, constant
from hyopt.core.errors import InputError

SPACE_KINDS = ("bits", "permutations", "integers", "reals", "subsets", "categories")
MAX_LENGTH = 1_000_000
MAX_INTEGER = 2**50  # Kernels hold numbers as floats.
MAX_REAL = 1e307  # Ranges, and the steps that methods take across them, must not overflow.


class Space(ABC):
    """Vectors of `length` entries, each between its `low` and `high`, both included."""

    kind: str
    dtype: type[np.generic]
    public_dtype: type[np.generic] = np.int64
    """What users' code is handed: sums and products of narrow integers would overflow."""
    needs_rounding = False
    """Whether reals stand for values that are further apart, so that rows must be `clipped` to be solutions."""

    def __init__(self, length: int, low: ArrayLike, high: ArrayLike) -> None:
        if not isinstance(length, Integral) or not 1 <= length <= MAX_LENGTH:
            raise InputError(f"A space of {self.kind} needs 1 to {MAX_LENGTH:,} entries, not {length!r}.")
        self.length: int = int(length)
        self.low: Array = constant(np.broadcast_to(low, length), self.dtype)
        self.high: Array = constant(np.broadcast_to(high, length), self.dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length})"

    @abstractmethod
    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Draw solutions uniformly."""

    def size(self) -> int:
        """The number of solutions in a discrete space."""
        return math.prod((self.high - self.low + 1).tolist())

    def log_size(self) -> float:
        """Its logarithm to base 10, which is quick to find however large the space is."""
        return float(np.log10(self.high - self.low + 1.0).sum())

    def at(self, indices: Ints) -> Array:
        """The solutions that have these numbers in a listing of a discrete space."""
        return (self.low + _digits(indices, self.high - self.low + 1)).astype(self.dtype)

    def contains(self, solutions: Array) -> Flags:
        """Tell for each row whether it lies in the space."""
        whole = (solutions == np.floor(solutions)) | (self.kind == "reals")
        return np.all((solutions >= self.low) & (solutions <= self.high) & whole, axis=1)

    def decode(self, row: Array) -> Any:
        """A solution as users see it. `checked` is the way back."""
        return row.astype(self.public_dtype)

    def checked(self, solutions: Any, origin: str) -> Array:
        """Convert one solution or several to rows of the space, or refuse them, blaming `origin`."""
        try:
            rows = np.atleast_2d(np.asarray(solutions, dtype=float))
        except TypeError, ValueError, OverflowError:
            rows = np.empty((0, 0))
        if rows.shape[1:] != (self.length,):
            raise InputError(f"{origin} must give {self.length} numbers for each solution.")
        if not (inside := self.contains(rows)).all():
            stray = np.array2string(rows[~inside][0], threshold=12, formatter={"all": "{:g}".format})
            raise InputError(f"{origin} gave {stray}, which is not in {self!r}.")
        return rows.astype(self.dtype, order="C")


class Bits(Space):
    """Strings of `length` zeros and ones."""

    kind = "bits"
    dtype = np.int8

    def __init__(self, length: int) -> None:
        super().__init__(length, 0, 1)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        packed = np.frombuffer(rng.bytes(-(-count * self.length // 8)), np.uint8)
        return np.unpackbits(packed, count=count * self.length).view(np.int8).reshape(count, self.length)


class Permutations(Space):
    """Orders of the items 0 to `length` - 1."""

    kind = "permutations"
    dtype = np.int64

    def __init__(self, length: int) -> None:
        super().__init__(length, 0, length - 1)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.permuted(np.tile(np.arange(self.length), (count, 1)), axis=1)

    def size(self) -> int:
        return math.factorial(self.length)

    def log_size(self) -> float:
        return math.lgamma(self.length + 1) / math.log(10)

    def at(self, indices: Ints) -> Array:
        # Each digit is an item's rank among those that follow it (Lehmer's code).
        rows = _digits(indices, np.arange(self.length, 0, -1))
        for position in range(self.length - 2, -1, -1):
            rows[:, position + 1 :] += rows[:, position + 1 :] >= rows[:, [position]]
        return rows

    def contains(self, solutions: Array) -> Flags:
        return np.all(np.sort(solutions, axis=1) == np.arange(self.length), axis=1)


class Box(Space):
    """A space with its own bounds for each entry."""

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        try:
            bounds = np.array(np.broadcast_arrays(np.atleast_1d(low), np.atleast_1d(high)), dtype=float)
        except TypeError, ValueError:
            raise InputError("low and high must be lists of numbers of the same length.") from None
        if bounds.ndim != 2 or not np.isfinite(bounds).all():
            raise InputError("low and high must be flat lists of finite numbers.")
        if (crossed := np.flatnonzero(bounds[0] > bounds[1])).size:
            raise InputError(f"low exceeds high at position {crossed[0]}. Exchange them.")
        if self.kind == "integers" and (np.any(bounds % 1) or np.abs(bounds).max(initial=0) > MAX_INTEGER):
            raise InputError(
                "The bounds of Integers must be whole numbers within ±2^50. Otherwise use Reals."
            )
        if np.abs(bounds).max(initial=0) > MAX_REAL:
            raise InputError(
                f"The bounds of Reals must lie within ±{MAX_REAL:g}. Give the range in which to search."
            )
        super().__init__(bounds.shape[1], *bounds)
        self.discrete: Flags = constant(np.full(self.length, self.kind != "reals"), bool)
        self.unordered: Flags = constant(np.zeros(self.length), bool)
        """The entries that are labels, of which none is nearer to another."""
        self.edges: Floats = constant(bounds + np.outer([-0.5, 0.5], self.discrete), float)
        """The bounds, widened so that each whole number has a cell of the same size."""

    def __repr__(self) -> str:
        low, high = (np.array2string(edge, threshold=8, separator=", ") for edge in (self.low, self.high))
        return f"{type(self).__name__}(low={low}, high={high})"

    def clipped(self, points: Array) -> Array:
        """The nearest solutions to arbitrary points."""
        nearest = points if self.kind == "reals" else np.rint(points)
        return np.clip(nearest, self.low, self.high).astype(self.dtype)

    def from_unit(self, points: Floats) -> Array:
        """The solutions for points of the unit cube, in which methods need not mind scales."""
        return self.clipped(self.edges[0] * (1 - points) + self.edges[1] * points)

    def to_unit(self, solutions: Array) -> Floats:
        widths = self.edges[1] - self.edges[0]
        return (solutions - self.edges[0]) / np.where(widths > 0, widths, 1)


class Integers(Box):
    """Vectors of whole numbers from `low` to `high`, both included."""

    kind = "integers"
    dtype = np.int64

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.integers(self.low, self.high, (count, self.length), endpoint=True)


class Reals(Box):
    """Vectors of real numbers from `low` to `high`."""

    kind = "reals"
    dtype = public_dtype = np.float64

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return self.low + rng.random((count, self.length)) * (self.high - self.low)


def _digits(numbers: Ints, bases: Array) -> Ints:
    places = np.cumprod(np.concatenate([[1], bases[:-1]]), dtype=np.int64)
    return numbers[:, None] // places % bases
