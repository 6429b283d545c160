"""Calling a user's Numba function from kernels, with no trip through Python."""

import math
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.calls import call_value
from hyopt.core.jit.decorators import kernel


def native_address(function: Any, dtype: type) -> int:
    """The address of a C wrapper around a Numba function, or 0 for any other."""
    if not is_jitted(function):
        return 0
    wrappers = vars(function).setdefault("_hyopt_wrappers", {})  # There they last as long as the function.
    if dtype not in wrappers:
        wrappers[dtype] = _wrapper(function, dtype)
    return wrappers[dtype].address if wrappers[dtype] else 0


def native_values(address: int, solutions: Array) -> Floats:
    values = np.empty(len(solutions))
    _call_on_rows(address, np.ascontiguousarray(solutions), values)
    return values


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


@kernel()
def _call_on_rows(address: int, solutions: Array, values: Floats) -> None:
    for row in range(len(solutions)):
        values[row] = call_value(address, solutions[row])
