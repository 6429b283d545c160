"""A vector of 32 floats for kernels, which LLVM maps to whatever SIMD registers the machine has.

Left to vectorise plain loops, the compiler moves every intermediate value through memory, and cannot
keep a square of the Hessian in registers. Lanes take `+`, `-`, `*` and `/`, with each other or with a number.
Positions in arrays are flat and unchecked. These functions work only inside kernels (see hyopt.core.jit.decorators).
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

LANES = 32
"""Enough independent operations to hide the latency of each."""
PARTS = 8
"""The length of the partial sums that `add_dot` keeps, and of the runs that `tiled` makes."""
_INT = ir.IntType(32)


class Lanes(types.Type):
    """The Numba type."""

    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _declare(
    function: Any, emit: Callable[..., Any], result: types.Type | None, *forms: tuple[Any, ...]
) -> Any:
    """Let kernels call `function` on these forms of arguments. `emit` writes its LLVM code.

    It gets arrays as pointers, and floats as lanes of the widest type among the arguments. That is also
    the type of the result, unless one is given.
    """

    def widest(kinds: Any) -> Lanes:
        double = any(getattr(kind, "dtype", None) == types.float64 for kind in kinds)
        return Lanes(types.float64 if double else types.float32)

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, kinds: Any, keywords: Any) -> Any:
            fits = any(len(form) == len(kinds) and all(map(isinstance, kinds, form)) for form in forms)
            return (result or widest(kinds))(*kinds) if fits else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = widest(signature.args)
        vector = context.get_value_type(lanes)

        def convert(kind: types.Type, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Float):
                return _repeat(builder, context.cast(builder, value, kind, lanes.dtype), LANES)
            return builder.fpext(value, vector) if isinstance(kind, Lanes) else value

        return emit(builder, *map(convert, signature.args, values)) or context.get_dummy_value()

    infer_global(function, types.Function(Typing))
    for form in forms:
        lower_builtin(function, *form)(lower)
    return function


def _operation(*form: Any, result: types.Type | None = None) -> Callable[[Callable[..., Any]], Any]:
    return lambda emit: _declare(emit, emit, result, form)


def _pick(builder: Any, lanes: Any, positions: Any) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(_INT, len(positions))(list(positions)))


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT(0))
    return _pick(builder, single, [0] * count)


def _address(builder: Any, array: Any, start: Any, count: int = LANES) -> Any:
    return builder.bitcast(builder.gep(array, [start]), ir.VectorType(array.type.pointee, count).as_pointer())


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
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


@_operation(types.Array, types.Integer)
def tiled(builder: Any, array: Any, start: Any) -> Any:
    """`tiled(array, start)`: `PARTS` entries, over and over."""
    entries = builder.load(_address(builder, array, start, PARTS), align=1)
    return _pick(builder, entries, [lane % PARTS for lane in range(LANES)])


@_operation(Lanes)
def crossed(builder: Any, lanes: Any) -> Any:
    """`crossed(lanes)`: entry i of run r comes from entry i ^ r of that run."""
    return _pick(builder, lanes, [lane ^ (lane // PARTS) for lane in range(LANES)])


@_operation(Lanes)
def swapped(builder: Any, lanes: Any) -> Any:
    """`swapped(lanes)`: the halves of each run change places."""
    return _pick(builder, lanes, [lane ^ (PARTS // 2) for lane in range(LANES)])


@_operation(types.Array, types.Integer, types.Array, types.Integer, types.Integer, result=types.none)
def copy_plus(builder: Any, target: Any, start: Any, source: Any, origin: Any, addend: Any) -> None:
    """`copy_plus(target, start, source, origin, addend)`: `PARTS` 32-bit integers, each plus `addend`."""
    entries = builder.load(_address(builder, source, origin, PARTS), align=1)
    addends = _repeat(builder, builder.trunc(addend, _INT), PARTS)
    builder.store(builder.add(entries, addends), _address(builder, target, start, PARTS), align=1)


@_operation(types.Array, types.Integer, Lanes, result=types.none)
def store(builder: Any, array: Any, start: Any, lanes: Any) -> None:
    """`store(array, start, lanes)`: into an array of their type, or of 32-bit integers."""
    address = _address(builder, array, start)
    is_whole = isinstance(array.type.pointee, ir.IntType)
    builder.store(builder.fptosi(lanes, address.type.pointee) if is_whole else lanes, address, align=1)


@_operation(types.Array, types.Integer, Lanes, Lanes, result=types.none)
def add_dot(builder: Any, sums: Any, start: Any, left: Any, right: Any) -> None:
    """`add_dot(sums, start, left, right)`: add the products to `PARTS` partial sums, in their precision."""
    address = _address(builder, sums, start, PARTS)
    running = builder.load(address, align=1)
    for offset in range(0, LANES, PARTS):
        factors = (_pick(builder, lanes, range(offset, offset + PARTS)) for lanes in (left, right))
        running = builder.fadd(running, builder.fmul(*factors, flags=["contract"]), flags=["contract"])
    builder.store(running, address, align=1)


@_operation(Lanes, types.Array)
def widened(builder: Any, lanes: Any, array: Any) -> Any:
    """`widened(lanes, array)`: in the precision of the array."""
    return lanes


@_operation(Lanes, result=types.float32)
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


@_operation(Lanes, Lanes)
def times_power_of_two(builder: Any, lanes: Any, exponents: Any) -> Any:
    """`times_power_of_two(lanes, exponents)`: for whole exponents, and results in the normal range."""
    words = ir.VectorType(_INT, LANES)
    shifted = builder.shl(builder.fptosi(exponents, words), words([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(lanes, words), shifted), lanes.type)
