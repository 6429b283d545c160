"""The derivatives of the logistic loss. These loops are where a search spends its time.

Sums run in the precision of their scratch array for a limited number of rows, and then in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit import simd
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.simd import (
    LANES,
    REGISTER,
    folded,
    if_above,
    load,
    load_register,
    store,
    total,
    widened,
    zero_register,
)
from hyopt.problems.selection.logistic.design_matrix import BLOCK

TILE = 3
"""The side of the squares in which the Hessian is summed. Nine sums and their factors fit in 16 registers."""
_LOG2_E = math.log2(math.e)
_SATURATED = 80.0  # In powers of two. Farther out, products would be subnormal, which is slow.
_ROWS_A_GRADIENT, _ROWS_A_HESSIAN = 4096, 1024
_RUNS_A_HESSIAN = 64
_CACHED = 6000  # Floats.


class Matrix(NamedTuple):
    """A subset's columns where they lie in the design: the intercept's, the other dense ones, the sparse ones."""

    values: Array
    starts: Ints
    """Where each column begins in `values`."""
    places: Ints
    """Its place among the coefficients."""
    dense_count: int
    runs: Ints
    first_runs: Ints
    last_runs: Ints
    """Column j is 0 outside `runs[first_runs[j] : last_runs[j]]`."""
    rounded: Array
    """Scratch space for the coefficients as float32, with logarithms to base 2."""
    sums: Floats
    """And for the Hessian, with `TILE` spare rows and columns."""


@subroutine
def begin_logits(matrix: Matrix, coefficients: Floats, logits: Array) -> None:
    """Put in the terms of the intercept and the sparse columns. `block_logits` adds the others."""
    values, rounded, runs = matrix.values, matrix.rounded, matrix.runs
    for j in range(len(coefficients)):
        rounded[j] = coefficients[matrix.places[j]] * _LOG2_E
    intercept = rounded[0]
    for row in range(0, len(logits) if matrix.dense_count < len(rounded) else 0, LANES):
        store(logits, row, load(values, row) * intercept)
    for j in range(matrix.dense_count, len(coefficients)):
        start, coefficient = matrix.starts[j], rounded[j]
        for row in runs[matrix.first_runs[j] : matrix.last_runs[j]]:
            store(logits, row, load(logits, row) + load(values, start + row) * coefficient)


@inlined
def block_logits(matrix: Matrix, logits: Array, row: int) -> tuple[Any, Any]:
    """The linear predictors of a block's two halves, to base 2 and negated for positive rows."""
    values, starts, rounded = matrix.values, matrix.starts, matrix.rounded
    if matrix.dense_count < len(rounded):
        first, second = load(logits, row), load(logits, row + LANES)
    else:
        first, second = load(values, row) * rounded[0], load(values, row + LANES) * rounded[0]
    for j in range(1, matrix.dense_count):
        first = first + load(values, starts[j] + row) * rounded[j]
        second = second + load(values, starts[j] + row + LANES) * rounded[j]
    return first, second


@inlined
def chance_of(logits: Any) -> Any:
    """The logistic function of logits to base 2, within a millionth of itself.

    On [-1/2, 1/2], 2**x is a ratio of quadratics, whose division is the one that the function needs anyway.
    """
    logits = if_above(logits, -_SATURATED, logits, -_SATURATED)
    logits = if_above(logits, _SATURATED, _SATURATED, logits)
    whole = simd.nearest(logits)
    x = logits - whole
    even = x * x + 25.045724
    above = simd.times_power_of_two(even + 8.68012 * x, whole)
    return above / (above + (even + -8.68012 * x))


@subroutine
def add_gradient(
    matrix: Matrix, weights: Array, errors: Array, known: bool, parts: Array, gradient: Floats
) -> None:
    """Add the weighted rows' gradient.

    Unless they are `known`, `errors` come from `begin_logits`, and get each row's probability of the wrong class.
    """
    matrix = local_copy(matrix)
    values, starts, dense_count = matrix.values, matrix.starts, matrix.dense_count
    # The rows of one stretch are still in the first cache when they are read again.
    stretch, summed = max(_CACHED // (dense_count + 2) // BLOCK, 1) * BLOCK, 0
    for j in range(dense_count):
        store(parts, j * REGISTER, zero_register(parts))
    for begin in range(0, len(weights), stretch):
        end = min(begin + stretch, len(weights))
        for row in range(begin, begin if known else end, BLOCK):
            first, second = block_logits(matrix, errors, row)
            store(errors, row, chance_of(first))
            store(errors, row + LANES, chance_of(second))
        for row in range(begin, end, BLOCK):
            left = widened(load(errors, row) * load(weights, row), parts)
            right = widened(load(errors, row + LANES) * load(weights, row + LANES), parts)
            for j in range(dense_count):
                terms = left * load(values, starts[j] + row) + right * load(values, starts[j] + row + LANES)
                store(parts, j * REGISTER, load_register(parts, j * REGISTER) + folded(terms))
        if end == len(weights) or end - summed >= _ROWS_A_GRADIENT:
            summed = end
            for j in range(dense_count):
                gradient[matrix.places[j]] += total(widened(load_register(parts, j * REGISTER), gradient))
                store(parts, j * REGISTER, zero_register(parts))
    for j in range(dense_count, len(gradient)):
        sums = zero_register(gradient)
        for row in matrix.runs[matrix.first_runs[j] : matrix.last_runs[j]]:
            sums = sums + folded(
                widened(load(errors, row) * load(weights, row), parts) * load(values, starts[j] + row)
            )
        gradient[matrix.places[j]] += total(sums)


@subroutine
def sum_hessian(matrix: Matrix, weights: Array, dense_too: bool, parts: Array, hessian: Floats) -> None:
    """The lower triangle of the columns' weighted products. Unless `dense_too`, the dense ones' stay as they were."""
    values, starts, count, sums = matrix.values, matrix.starts, len(matrix.starts), matrix.sums
    # A last row that would be alone in its tiles is summed like a sparse one.
    last = matrix.dense_count - 1 - (dense_too and matrix.dense_count % TILE == 1)
    for j in range(last + 1 if dense_too else 0):
        for k in range(j + 1):
            sums[j, k] = 0
    for begin in range(0, len(weights) if dense_too else 0, _ROWS_A_HESSIAN):
        for j in range(0, last + 1, TILE):
            for k in range(0, j + 1, TILE):
                at_a, at_b, at_c = starts[j], starts[min(j + 1, last)], starts[min(j + 2, last)]
                at_x, at_y, at_z = starts[k], starts[min(k + 1, last)], starts[min(k + 2, last)]
                ax = ay = az = bx = by = bz = cx = cy = cz = zero_register(parts)
                for row in range(begin, min(begin + _ROWS_A_HESSIAN, len(weights)), REGISTER):
                    weight = widened(load_register(weights, row), parts)
                    a, x = weight * load_register(values, at_a + row), load_register(values, at_x + row)
                    b, y = weight * load_register(values, at_b + row), load_register(values, at_y + row)
                    c, z = weight * load_register(values, at_c + row), load_register(values, at_z + row)
                    ax, ay, az = ax + a * x, ay + a * y, az + a * z
                    bx, by, bz = bx + b * x, by + b * y, bz + b * z
                    cx, cy, cz = cx + c * x, cy + c * y, cz + c * z
                _add_three(sums[j], k, ax, ay, az)
                _add_three(sums[j + 1], k, bx, by, bz)
                _add_three(sums[j + 2], k, cx, cy, cz)
    for j in range(last + 1, count):
        runs, at_a = matrix.runs[matrix.first_runs[j] : matrix.last_runs[j]], starts[j]
        for k in range(0, j + 1, TILE):
            at_x, at_y, at_z = starts[k], starts[min(k + 1, j)], starts[min(k + 2, j)]
            sums[j, k] = sums[j, k + 1] = sums[j, k + 2] = 0
            for first in range(0, len(runs), _RUNS_A_HESSIAN):
                ax = ay = az = zero_register(parts)
                for row in runs[first : first + _RUNS_A_HESSIAN]:
                    own = widened(load(weights, row), parts) * load(values, at_a + row)
                    ax = ax + folded(own * load(values, at_x + row))
                    ay = ay + folded(own * load(values, at_y + row))
                    az = az + folded(own * load(values, at_z + row))
                _add_three(sums[j], k, ax, ay, az)
    for j in range(count):
        for k in range(j + 1):
            one, other = matrix.places[j], matrix.places[k]
            hessian[np.uint64(max(one, other)), np.uint64(min(one, other))] = sums[j, k]


@subroutine
def has_twin(matrix: Matrix, column: int) -> bool:
    """Whether an earlier column had the very same sums, as do the indicators of values that are missing together.

    Rounding then cancels between the two.
    """
    own = matrix.sums[column, column]
    for other in range(len(matrix.starts)):
        shared = matrix.sums[max(column, other), min(column, other)]
        if matrix.places[other] < matrix.places[column] and own == shared == matrix.sums[other, other]:
            return True
    return False


@subroutine
def is_opposed(matrix: Matrix, column: int, way: float, weights: Array) -> bool:
    """Whether any row with a weight loses as a column's coefficient moves this way."""
    start = matrix.starts[column]
    for row in matrix.runs[matrix.first_runs[column] : matrix.last_runs[column]]:
        if total(if_above(load(matrix.values, start + row) * way, 0.0, load(weights, row), 0.0)):
            return True
    return False


@inlined
def _add_three(target: Floats, start: int, first: Any, second: Any, third: Any) -> None:
    target[np.uint64(start)] += total(first)
    target[np.uint64(start + 1)] += total(second)
    target[np.uint64(start + 2)] += total(third)
