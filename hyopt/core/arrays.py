"""Names for the array types that recur, and helpers for arrays that must not change."""

import hashlib
import re
from numbers import Number
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]

_DEPTH = 8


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
    """Fingerprint arrays by their bytes and functions by their code, at any depth, and the rest by its repr."""
    summary = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and not part.dtype.hasobject:
            summary.update(f"{part.dtype}{part.shape}".encode())
            summary.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            summary.update(repr(_plain(part, _DEPTH)).encode())
    return summary.hexdigest()[:20]


def _plain(part: Any, depth: int) -> Any:
    """Something whose repr is whole, as a large array's is not, and holds no address."""
    if part is None or isinstance(part, str | bytes | Number | np.generic):
        return part
    if not depth or isinstance(part, type | ModuleType):
        return getattr(part, "__name__", None)
    if hasattr(part, "__array__"):
        array = np.asarray(part)
        return _plain(array.tolist(), depth) if array.dtype.hasobject else digest(array)
    if isinstance(part, dict):
        return {key: _plain(value, depth - 1) for key, value in list(part.items())}
    if isinstance(part, list | tuple):
        return (list if isinstance(part, list) else tuple)(_plain(item, depth - 1) for item in part)
    if isinstance(part, set | frozenset):
        return sorted(repr(_plain(item, depth - 1)) for item in part)
    if isinstance(code := getattr(part, "__code__", part), CodeType):
        return code.co_code, code.co_names, _plain(code.co_consts, depth - 1)
    if hasattr(part, "__dict__"):
        return _plain(vars(part), depth - 1)
    return re.sub(r" at 0x\w+", "", repr(part))
