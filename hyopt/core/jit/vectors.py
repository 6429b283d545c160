"""Copying and viewing vectors in kernels, in forms that are quick to compile."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import INLINED_OPTIONS


def copy_into(target: Array, source: Array) -> None:
    """Copy a vector. A slice assignment would need a temporary."""
    for index in range(len(source)):
        target[index] = source[index]


@overload(copy_into, jit_options=INLINED_OPTIONS, strict=False)
def _copy_into(target: Any, source: Any) -> Callable[..., None]:
    """LLVM would vectorise the loop again wherever it is inlined."""
    if target.dtype == source.dtype and target.layout == source.layout == "C":
        return lambda target, source: _move_bytes(target, source)
    return copy_into


@intrinsic
def _move_bytes(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, out_of = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip((target, source), values, strict=True)
        )
        size = context.get_abi_sizeof(context.get_data_type(source.dtype))
        cgutils.raw_memmove(builder, into.data, out_of.data, out_of.nitems, size)

    return types.none(target, source), generate


@intrinsic
def viewed(typing_context: Any, vector: Any, dtype: Any) -> Any:
    """In a kernel without reference counts, `vector.view(dtype)` less the checks, which are slow to compile."""
    result = vector.copy(dtype=dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old, new = (
            context.make_array(vector)(context, builder, values[0]),
            context.make_array(result)(context, builder),
        )
        size = old.itemsize.type(context.get_abi_sizeof(context.get_data_type(result.dtype)))
        length = builder.udiv(builder.mul(old.nitems, old.itemsize), size)
        data = builder.bitcast(old.data, new.data.type)
        context.populate_array(new, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
        return new._getvalue()

    return (result(vector, dtype), generate) if (vector.ndim, vector.layout) == (1, "C") else None
