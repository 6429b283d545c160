"""Data that is laid out for kernels once, and not at every call.

Numba takes some ten microseconds to check and unpack a walker's tuples of arrays. Pinned, they are one pointer,
which compiled code can also keep and hand to a routine.
"""

from typing import Any, ClassVar, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import kernel
from hyopt.core.jit.references import Reference

_layouts: dict[Any, tuple[Reference, Any, int]] = {}
_addresses: dict[tuple[Any, int], int] = {}
"""Neither is keyed by Numba's types, since one of these takes 0.1 ms to hash."""


class Pinned:
    """A base for dataclasses that kernels take as references.

    A field may be replaced by a value of the same Numba type. Kernels see that after a call of `pin`.
    """

    _fields: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls._fields = tuple(cls.__annotations__)

    def __post_init__(self) -> None:
        members = self._members()
        if (form := (type(self), _form(members))) not in _layouts:
            kind = types.NamedTuple([*map(numba.typeof, members)], type(self))
            write = _lay_out.compile((_nameless(kind), types.uint8[::1]))  # type: ignore[attr-defined]
            _layouts[form] = Reference(kind), write, write(_addressed(members), np.empty(0, np.uint8))
        self._numba_type_, self._write, size = _layouts[form]
        self._memory = np.empty(size, np.uint8)
        self.address: int = self._memory.ctypes.data
        self.pin()

    def pin(self) -> None:
        self._write(_addressed(self._members()), self._memory)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._members()  # An address means nothing in another process.

    def _members(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self._fields)


class Routine(NamedTuple):
    """A kernel as a C function, and the pinned data that is its first argument. The others are integers."""

    function: int = 0
    data: int = 0

    @classmethod
    def of(cls, function: Any, data: Pinned) -> Routine:
        """`function` must be a `kernel(by_address=True)`, and the caller must keep `data` alive."""
        if (key := (function, data._numba_type_._code)) not in _addresses:
            signature = (data._numba_type_, *[types.int64] * (function.py_func.__code__.co_argcount - 1))
            function.compile(signature)
            code = function.overloads[signature]
            _addresses[key] = code.library.get_pointer_to_function(code.fndesc.llvm_cfunc_wrapper_name)
            assert _addresses[key], "The kernel has no C wrapper."
        return cls(_addresses[key], data.address)


def _form(value: Any) -> Any:
    """What decides a value's Numba type, which takes ten times as long to find."""
    if isinstance(value, tuple):
        return type(value), *map(_form, value)
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    if isinstance(value, np.void):
        return value.dtype
    if isinstance(value, Pinned):
        return value._numba_type_._code
    return type(value) if isinstance(value, int | float | np.number) else numba.typeof(value)


def _nameless(kind: types.Type) -> types.Type:
    """A type of the same layout. The cache would import the module of every class that it has seen."""
    if isinstance(kind, types.BaseTuple):
        return types.Tuple([*map(_nameless, kind)])
    return types.intp if isinstance(kind, Reference) else kind


def _addressed(members: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(member.address if isinstance(member, Pinned) else member for member in members)


@intrinsic
def _write(typing_context: Any, members: Any, memory: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = context.get_constant(types.intp, context.get_abi_sizeof(values[0].type))
        room = context.make_array(memory)(context, builder, values[1])
        with builder.if_then(builder.icmp_signed("<=", size, room.nitems)):
            builder.store(values[0], builder.bitcast(room.data, values[0].type.as_pointer()))
        return size

    return types.intp(members, memory), generate


@kernel()
def _lay_out(members: tuple[Any, ...], memory: Array) -> int:
    """Write the members as a C structure, if they fit, and return its size."""
    return _write(members, memory)
