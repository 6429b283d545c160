"""Names for the array types that recur, and helpers for arrays that must not change."""

import hashlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]


def constant(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Copy into a read-only array, which searches can share and checkpoints leave out."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def highest_first(values: Floats, count: int) -> Ints:
    """The places of the `count` highest values, best first, with ties in their order."""
    if len(values) <= 4 * count:
        return np.argsort(-values, kind="stable")[:count]
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.argsort(-values[places], kind="stable")[:count]]


def digest(*parts: object) -> str:
    """Fingerprint arrays by their content and anything else by its repr."""
    summary = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            summary.update(f"{part.dtype}{part.shape}".encode())
            summary.update(np.ascontiguousarray(part).data)
        else:
            summary.update(repr(part).encode())
    return summary.hexdigest()[:20]
