"""Calling a user's Numba function from kernels, with no trip through Python."""

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.calls import call_value
from hyopt.core.jit.decorators import kernel


def native_values(address: int, solutions: Array) -> Floats:
    values = np.empty(len(solutions))
    _call_on_rows(address, np.ascontiguousarray(solutions), values)
    return values


@kernel()
def _call_on_rows(address: int, solutions: Array, values: Floats) -> None:
    for row in range(len(solutions)):
        values[row] = call_value(address, solutions[row])
