"""A digest of a user's function, by which checkpoints and truths of other functions are told apart."""

import dis
import inspect
import sys
from collections.abc import Collection
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from hyopt.core.arrays import digest
from hyopt.core.problem import Problem

_DEPTH = 5
_INLINE_LITERALS = ("LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT")
"""These instructions hold their value, which is then not among the code's constants."""


def traits_of(function: Any) -> list[str]:
    """Digests of a function's code and of each thing that it names, the same in every process."""
    function = getattr(function, "py_func", function)
    return [_identity(function, 0), *(_identity(part, _DEPTH) for part in _parts(function))]


def data_of(*functions: Any) -> list[str]:
    """`Problem.traits` for each literal and all data that the functions name, however they wrap each other."""
    found: list[str] = []
    pending, seen = [("", function) for function in functions], {}
    while pending:
        name, thing = pending.pop()
        thing = getattr(thing, "py_func", thing)
        if isinstance(thing, Problem) and not thing.has_users_code:
            found += thing.traits()
        elif (members := _members(thing)) is None:
            found += [] if thing is None else [f"{name}={digest(_identity(thing, _DEPTH))}"]
        elif id(thing) not in seen:
            seen[id(thing)] = thing
            pending += members
    return found


def _members(thing: Any) -> list[tuple[str, Any]] | None:
    """What a piece of code or a user's object names, or None for data."""
    if isinstance(thing, CodeType):
        inline = [step.argval for step in dis.get_instructions(thing) if step.opname in _INLINE_LITERALS]
        return [("", constant) for constant in (*thing.co_consts, *inline)]
    if isinstance(thing, partial):
        return [("", thing.func), ("arguments", thing.args), *thing.keywords.items()]
    if inspect.ismethod(thing):
        return [("", thing.__func__), ("self", thing.__self__)]
    if inspect.isfunction(thing):
        code, cells = thing.__code__, (cell.cell_contents for cell in thing.__closure__ or ())
        bound = [
            *zip(code.co_freevars, cells, strict=True),
            ("defaults", thing.__defaults__),
            ("keywords", thing.__kwdefaults__),
        ]
        named = [(name, thing.__globals__.get(name)) for name in _names(code)]
        return [*bound, ("", code), *named] if _is_users(thing) else bound
    if inspect.isclass(thing):
        own = [vars(kind).items() for kind in thing.__mro__ if _is_users(kind)]
        return [item for items in own for item in items if item[0] == "__call__" or item[0][:2] != "__"]
    if inspect.ismodule(thing) or inspect.isroutine(thing) or isinstance(thing, property | np.ufunc):
        return []
    if hasattr(thing, "__dict__") and _is_users(type(thing)) and not isinstance(thing, Collection):
        return [*vars(thing).items(), ("", type(thing))]
    return None


def _is_users(definition: Any) -> bool:
    """Whether a function or class comes from neither Python, hyopt nor an installed package."""
    name = definition.__module__ or ""
    if name.partition(".")[0] in ("hyopt", *sys.stdlib_module_names):
        return False
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return not {"site-packages", "dist-packages"} & {*Path(file).parts}


def _identity(thing: Any, depth: int) -> str:
    thing = getattr(thing, "py_func", thing)
    if thing is None or isinstance(thing, str | bytes | int | float | complex | slice | np.generic):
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
        return [part for item in list(thing.items()) for part in item]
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
