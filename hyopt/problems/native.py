"""Calling a user's Numba function from kernels, with no trip through Python."""

import math
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted

from hyopt.core.arrays import Array, Floats
from hyopt.core.calls import call_value
from hyopt.core.compiled import kernel


def native_address(function: Any, dtype: type) -> int:
    """The address of a C wrapper around a Numba function, or 0 for any other."""
    wrapper = _wrapper(function, dtype) if is_jitted(function) else None
    return wrapper.address if wrapper else 0


def native_values(address: int, solutions: Array) -> Floats:
    values = np.empty(len(solutions))
    _call_on_rows(address, solutions, values)
    return values


@lru_cache(64)
def _wrapper(function: Any, dtype: type) -> Any:
    def guarded(pointer: Any, length: int) -> float:
        try:
            return function(numba.carray(pointer, length))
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
