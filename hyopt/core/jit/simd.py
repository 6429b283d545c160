"""Vectors of floats for kernels, which LLVM maps to whatever SIMD registers the machine has.

Left to vectorise plain loops, the compiler moves every intermediate value through memory, and cannot
keep a square of the Hessian in registers. Lanes take `+`, `-`, `*` and `/`, with each other or with a number.
Positions in arrays are flat and unchecked. These functions work only inside kernels (see hyopt.core.jit.decorators).
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import allocating

LANES = 32
"""Enough independent operations to hide the latency of each."""
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER = 16 if "+avx512f" in _FEATURES else 8
"""The float32 entries of one register, for loops that keep many sums."""
LINE = 16
"""Those of a cache line. A load that spans two lines takes twice as long."""
_INT = ir.IntType(32)


class Lanes(types.Type):
    """The Numba type."""

    def __init__(self, dtype: types.Float, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(
            manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count)
        )


def _declare(function: Any, emit: Callable[..., Any], result: Any, *forms: tuple[Any, ...]) -> Any:
    """Let kernels call `function` on these forms of arguments. `emit` writes its LLVM code.

    It gets arrays as pointers, and floats as lanes of the widest type among the arguments. That is also
    the type of the result, unless `result` is a function that makes another of it.
    """

    def widest(kinds: Any) -> Lanes:
        double = any(getattr(kind, "dtype", None) == types.float64 for kind in kinds)
        count = next((kind.count for kind in kinds if isinstance(kind, Lanes)), LANES)
        return Lanes(types.float64 if double else types.float32, count)

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, kinds: Any, keywords: Any) -> Any:
            fits = any(
                len(form) == len(kinds) and all(map(isinstance, kinds, form, strict=True)) for form in forms
            )
            return (result(widest(kinds)) if result else widest(kinds))(*kinds) if fits else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = widest(signature.args)
        vector = context.get_value_type(lanes)

        def convert(kind: types.Type, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Float):
                return _repeat(builder, context.cast(builder, value, kind, lanes.dtype), lanes.count)
            return builder.fpext(value, vector) if isinstance(kind, Lanes) else value

        return emit(builder, *map(convert, signature.args, values, strict=True)) or context.get_dummy_value()

    infer_global(function, types.Function(Typing))
    for form in forms:
        lower_builtin(function, *form)(lower)
    return function


def _operation(*form: Any, result: Any = None) -> Callable[[Callable[..., Any]], Any]:
    return lambda emit: _declare(
        emit, emit, (lambda _: result) if isinstance(result, types.Type) else result, form
    )


def _one_register(lanes: Lanes) -> Lanes:
    return Lanes(lanes.dtype, REGISTER)


def _pick(builder: Any, lanes: Any, positions: Any) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, len(positions))(list(positions)))


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT(0))
    return _pick(builder, single, [0] * count)


def _address(builder: Any, array: Any, start: Any, count: int = LANES) -> Any:
    return builder.bitcast(builder.gep(array, [start]), ir.VectorType(array.type.pointee, count).as_pointer())


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    vector = arguments[-1].type
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, fastmath=["reassoc"])


for _function, _name in [
    (operator.add, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
]:
    _emit = partial(getattr(ir.IRBuilder, _name), flags=["contract"])
    _declare(_function, _emit, None, (Lanes, Lanes), (Lanes, types.Float), (types.Float, Lanes))


@_operation(types.Array, types.Integer)
def load(builder: Any, array: Any, start: Any) -> Any:
    """`load(array, start)`: entries of a float array, or of a uint8 array as float32."""
    entries = builder.load(_address(builder, array, start), align=1)
    is_bytes = isinstance(array.type.pointee, ir.IntType)
    return builder.uitofp(entries, ir.VectorType(ir.FloatType(), LANES)) if is_bytes else entries


@_operation(types.Array, types.Integer, result=_one_register)
def load_register(builder: Any, array: Any, start: Any) -> Any:
    """`load_register(array, start)`: `REGISTER` entries of a float array."""
    return builder.load(_address(builder, array, start, REGISTER), align=1)


@_operation(types.Array, result=_one_register)
def zero_register(builder: Any, array: Any) -> Any:
    """`zero_register(array)`: `REGISTER` zeros, in the precision of the array."""
    return ir.VectorType(array.type.pointee, REGISTER)(None)


@_operation(Lanes, result=_one_register)
def folded(builder: Any, lanes: Any) -> Any:
    """`folded(lanes)`: added up into `REGISTER` partial sums."""
    while (half := lanes.type.count // 2) >= REGISTER:
        halves = _pick(builder, lanes, range(half)), _pick(builder, lanes, range(half, 2 * half))
        lanes = builder.fadd(*halves, flags=["contract"])  # Free to reorder, LLVM would make one slow chain.
    return lanes


@_operation(types.Array, types.Integer, Lanes, result=types.none)
def store(builder: Any, array: Any, start: Any, lanes: Any) -> None:
    """`store(array, start, lanes)`: into an array of their type, or of integers of up to 32 bits."""
    address = _address(builder, array, start, lanes.type.count)
    if isinstance(array.type.pointee, ir.IntType):
        lanes = builder.fptosi(lanes, ir.VectorType(_INT, lanes.type.count))
        lanes = builder.trunc(lanes, address.type.pointee) if array.type.pointee != _INT else lanes
    builder.store(lanes, address, align=1)


def _within(builder: Any, array: Any, start: Any, low: Any, high: Any, count: int) -> Any:
    low, high = (_repeat(builder, builder.trunc(end, ir.IntType(8)), count) for end in (low, high))
    entries = builder.load(_address(builder, array, start, count), align=1)
    return builder.icmp_unsigned("<=", builder.sub(entries, low), builder.sub(high, low))


@_operation(types.Array, types.Integer, types.Integer, types.Integer, result=types.int64)
def count_within(builder: Any, array: Any, start: Any, low: Any, high: Any) -> Any:
    """`count_within(array, start, low, high)`: how many of 64 bytes lie from `low` to `high`."""
    return builder.ctpop(builder.bitcast(_within(builder, array, start, low, high, 64), ir.IntType(64)))


@_operation(types.Array, types.Integer, types.Integer, types.Integer, Lanes)
def where_within(builder: Any, array: Any, start: Any, low: Any, high: Any, lanes: Any) -> Any:
    """`where_within(array, start, low, high, lanes)`: 0 in each lane whose byte lies outside."""
    return builder.select(_within(builder, array, start, low, high, LANES), lanes, lanes.type(None))


@_operation(Lanes, types.Array)
def widened(builder: Any, lanes: Any, array: Any) -> Any:
    """`widened(lanes, array)`: in the precision of the array."""
    return lanes


@_operation(Lanes, result=lambda lanes: lanes.dtype)
def total(builder: Any, lanes: Any) -> Any:
    """`total(lanes)`: their sum."""
    return _llvm(builder, "vector.reduce.fadd", lanes.type.element, lanes.type.element(-0.0), lanes)


@_operation(Lanes, types.Float, types.Type, types.Type)
def if_above(builder: Any, lanes: Any, bound: Any, then: Any, otherwise: Any) -> Any:
    """`if_above(lanes, bound, then, otherwise)`: choose lane by lane."""
    return builder.select(builder.fcmp_ordered(">", lanes, bound), then, otherwise)


@_operation(Lanes)
def ceiling(builder: Any, lanes: Any) -> Any:
    """`ceiling(lanes)`: rounded up."""
    return _llvm(builder, "ceil", lanes.type, lanes)


@_operation(Lanes)
def nearest(builder: Any, lanes: Any) -> Any:
    """`nearest(lanes)`: rounded to whole numbers."""
    return _llvm(builder, "rint", lanes.type, lanes)


@_operation(Lanes, Lanes)
def times_power_of_two(builder: Any, lanes: Any, exponents: Any) -> Any:
    """`times_power_of_two(lanes, exponents)`: for whole exponents, and results in the normal range."""
    words = ir.VectorType(_INT, LANES)
    shifted = builder.shl(builder.fptosi(exponents, words), words([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(lanes, words), shifted), lanes.type)


@allocating
def aligned(count: int) -> Array:
    """An empty float32 vector that begins a cache line. Python can call this too."""
    memory = np.empty(count + LINE, np.float32)
    first = (LINE - memory.ctypes.data // 4 % LINE) % LINE
    return memory[int(first) : int(first) + count]
