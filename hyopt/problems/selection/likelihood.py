"""The logistic loss and its derivatives, one tile at a time, in loops that the compiler vectorises.

Sums are float32 within a tile and float64 across tiles.
"""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import inlined, subroutine
from hyopt.problems.selection.design import GROUP, TILE

FAST_MATH = {"reassoc", "contract", "nsz"}
"""What kernels must allow for these loops to vectorise. Infinity and NaN keep their meaning."""

f32 = np.float32
_ZERO, _ONE = f32(0), f32(1)
_LOG2_E = f32(math.log2(math.e))
_SATURATED = f32(60)  # Smaller exponentials would make subnormal products, which are slow.
# 2**x for |x| <= 1/2, to the precision of float32. The highest power comes first.
_EXP2 = tuple(map(f32, [0.0013390863, 0.009676032, 0.05550357, 0.24022107, 0.6931472, 1.0]))


class Rows(NamedTuple):
    """Scratch space, with one entry for each row of a tile."""

    logit: Array
    slope: Array
    curvature: Array
    single: Array
    double: Floats


@inlined
def exp_of_minus_abs(x: f32) -> f32:
    """exp(-|x|). The library's exp does not vectorise."""
    power = -min(abs(x), _SATURATED) * _LOG2_E
    whole = np.rint(power)
    part = power - whole
    c = _EXP2
    value = ((((c[0] * part + c[1]) * part + c[2]) * part + c[3]) * part + c[4]) * part + c[5]
    return value * np.int32((np.int32(whole) + 127) << 23).view(f32)


@subroutine
def tile_logits(tile: Array, columns: Ints, coefficients: Floats, logit: Array) -> None:
    """Each row's linear predictor, negated for positive rows."""
    for row in range(TILE):
        logit[row] = _ZERO
    for j in range(0, len(columns), GROUP):
        x0, x1, x2, x3 = tile[columns[j]], tile[columns[j + 1]], tile[columns[j + 2]], tile[columns[j + 3]]
        b0, b1 = f32(coefficients[j]), f32(coefficients[j + 1])
        b2, b3 = f32(coefficients[j + 2]), f32(coefficients[j + 3])
        for row in range(TILE):
            logit[row] += b0 * x0[row] + b1 * x1[row] + b2 * x2[row] + b3 * x3[row]


@subroutine
def tile_loss(modeling: Array, rows: Rows) -> float:
    """Sum log(1 + exp(logit)) over the modeling rows, and store each row's first two derivatives."""
    logit, slope, curvature, factors = rows.logit, rows.slope, rows.curvature, rows.single
    linear = _ZERO
    for row in range(TILE):
        z, weight = logit[row], f32(modeling[row])
        small = exp_of_minus_abs(z)
        inverse = _ONE / (_ONE + small)
        small *= weight
        slope[row] = inverse * (weight if z > _ZERO else small)
        curvature[row] = small * inverse * inverse
        factors[row] = _ONE + small
        linear += weight * max(z, _ZERO)
    # One logarithm serves the whole tile: factors of at most 2 cannot overflow.
    product = 1.0
    for row in range(TILE // 4):
        product *= (
            factors[row] * factors[row + TILE // 4] * factors[row + TILE // 2] * factors[row + 3 * TILE // 4]
        )
    return linear + math.log(product)


@subroutine
def add_derivatives(
    tile: Array, columns: Ints, rows: Rows, term: Array, gradient: Floats, hessian: Floats
) -> None:
    """Add a tile to the gradient and to the lower triangle of the Hessian, which may have no rows.

    The type of the scratch array `term` sets the precision of the sums.
    """
    for row in range(TILE):
        term[row] = rows.slope[row]
    _add_dots(tile, columns, len(columns), term, gradient)
    for j in range(len(hessian)):
        x = tile[columns[j]]
        for row in range(TILE):
            term[row] = term.dtype.type(rows.curvature[row]) * x[row]
        _add_dots(tile, columns, j + 1, term, hessian[j])


@inlined
def _add_dots(tile: Array, columns: Ints, count: int, term: Array, sums: Floats) -> None:
    for j in range(0, count, GROUP):
        x0, x1, x2, x3 = tile[columns[j]], tile[columns[j + 1]], tile[columns[j + 2]], tile[columns[j + 3]]
        s0 = s1 = s2 = s3 = term.dtype.type(0)
        for row in range(TILE):
            s0 += term[row] * x0[row]
            s1 += term[row] * x1[row]
            s2 += term[row] * x2[row]
            s3 += term[row] * x3[row]
        sums[j] += s0
        sums[j + 1] += s1
        sums[j + 2] += s2
        sums[j + 3] += s3
