"""A digest of a user's function, by which checkpoints and truths of other functions are told apart."""

import inspect
from functools import lru_cache, partial
from types import CodeType
from typing import Any

import numpy as np

from hyopt.core.arrays import digest

_DEPTH = 5


def traits_of(function: Any) -> list[str]:
    """Digests of a function's code and of each thing that it names, the same in every process."""
    function = getattr(function, "py_func", function)
    return [_identity(function, 0), *(_identity(part, _DEPTH) for part in _parts(function))]


def _identity(thing: Any, depth: int) -> str:
    thing = getattr(thing, "py_func", thing)
    if thing is None or isinstance(thing, str | bytes | int | float | complex | np.generic):
        return repr(thing)
    if hasattr(thing, "__array__") and not isinstance(thing, type):
        array = np.asarray(thing)
        return digest(array.tolist() if array.dtype.hasobject else array)
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", type(thing).__qualname__)
    return digest(name, [_identity(part, depth - 1) for part in _parts(thing)] if depth else None)


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, set | frozenset):
        return sorted(_identity(part, 1) for part in thing)
    if isinstance(thing, dict):
        return [part for item in thing.items() for part in item]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, *thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, *thing.args, thing.keywords]
    if inspect.ismethod(thing):
        return [thing.__func__, thing.__self__]
    if inspect.isfunction(thing):
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        named = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *cells, *named]
    if inspect.ismodule(thing) or inspect.isclass(thing):
        return []
    call = inspect.getattr_static(thing, "__call__") if callable(thing) else None
    members = [member for kind in type(thing).__mro__ for member in vars(kind).values()]
    methods = tuple(member.__code__ for member in members if inspect.isfunction(member))
    return [*getattr(thing, "__dict__", {}).values(), call, _identity_of_methods(methods)]


@lru_cache(256)
def _identity_of_methods(methods: tuple[CodeType, ...]) -> str:
    """Digested once, since an objective may name thousands of objects of one class."""
    return _identity(list(methods), _DEPTH)


def _names(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part)]
    return [*code.co_names, *inner]
