"""Calls from a kernel to code that is chosen at run time: Python functions, and compiled ones by address."""

import math
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import allocating, inlined, kernel
from hyopt.core.jit.structs import Routine


@intrinsic
def call_back(typing_context: Any, function: Any, number: Any) -> Any:
    """Call the Python function with this `id`, from an integer to an integer. An exception is lost, and gives 0.

    ctypes would convert the arguments more slowly, which shows beside a quick objective.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python, answer = context.get_python_api(builder), cgutils.alloca_once_value(builder, values[1])
        lock, argument = python.gil_ensure(), python.long_from_longlong(values[1])
        result = python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), [argument])
        with builder.if_else(cgutils.is_null(builder, result)) as (raised, returned):
            with raised:
                python.err_clear()
                builder.store(values[1].type(0), answer)
            with returned:
                builder.store(python.long_as_longlong(result), answer)
        python.decref(result)
        python.decref(argument)
        python.gil_release(lock)
        return builder.load(answer)

    return types.int64(types.intp, types.int64), generate


def _caller(result: types.Type, *parameters: types.Type) -> Callable[..., Any]:
    """Make `call(address, arguments)` for C functions of this signature."""

    @intrinsic
    def call(typing_context: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            shape = ir.FunctionType(context.get_value_type(result), map(context.get_value_type, parameters))
            function = builder.inttoptr(values[0], shape.as_pointer())
            return builder.call(function, cgutils.unpack_tuple(builder, values[1]))

        return result(types.intp, types.Tuple(parameters)), generate

    return call


_call_value = _caller(types.float64, types.uintp, types.intp)
_call_routine = _caller(types.int64, types.intp, types.int64)
_call_batch = _caller(types.int64, types.intp, types.int64, types.int64)
_call_replicates = _caller(types.int64, types.intp, *[types.int64] * 5)


@intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return types.voidptr(types.int64), generate


@allocating  # It allocates nothing, but only such a function may return a new array.
def array_at(address: int, length: int, dtype: type) -> Array:
    """The vector at an address that a routine was given."""
    return numba.carray(_pointer(address), length, dtype)


def native_address(function: Any, dtype: type) -> int:
    """The address of a C wrapper around a Numba function, or 0 for any other."""
    if not is_jitted(function):
        return 0
    wrappers = vars(function).setdefault("_hyopt_wrappers", {})  # There they last as long as the function.
    if dtype not in wrappers:
        wrappers[dtype] = _wrapper(function, dtype)
    return wrappers[dtype].address if wrappers[dtype] else 0


def _wrapper(function: Any, dtype: type) -> Any:
    def guarded(pointer: Any, length: int) -> float:
        try:
            return function(numba.carray(pointer, length)) * 1.0  # An optional None raises here.
        except Exception:
            return math.nan

    try:
        return numba.cfunc(types.float64(types.CPointer(numba.from_dtype(dtype)), types.intp))(guarded)
    except numba.core.errors.NumbaError:
        return None  # Called from Python, the function reports its own error.


@inlined
def call_value(address: int, x: Array) -> float:
    """Call a `Problem.native`."""
    return _call_value(address, (x.ctypes.data, len(x)))


@inlined
def call_routine(routine: Routine, number: int) -> int:
    return _call_routine(routine.function, (routine.data, number))


@inlined
def call_batch(routine: Routine, count: int, steps_each: int) -> None:
    """Call `score_batch`, which is too large to compile into every kernel that needs it."""
    _call_batch(routine.function, (routine.data, count, steps_each))


@inlined
def call_replicates(routine: Routine, solution: Array, stream: int, first: int, values: Floats) -> bool:
    """Fill `values` by a `Problem.compiled_replicates`. Tell whether that worked."""
    arguments = routine.data, solution.ctypes.data, stream, first, len(values), values.ctypes.data
    return _call_replicates(routine.function, arguments) != 0


@kernel()
def replicate_rows(
    routine: Routine, solutions: Array, streams: Ints, first: Ints, counts: Ints, values: Floats
) -> None:
    """What `Problem.replicates` does, by a `Problem.compiled_replicates`."""
    done = 0
    for row in range(len(solutions)):
        if not call_replicates(
            routine, solutions[row], streams[row], first[row], values[done:][: counts[row]]
        ):
            raise MemoryError
        done += counts[row]
