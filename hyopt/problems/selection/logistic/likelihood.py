"""The derivatives of the logistic loss. These loops are where a search spends its time.

Sums run in the precision of their scratch array for a limited number of rows, and then in float64.
"""

import math
from typing import Any

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit import simd
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.simd import LANES, PARTS, add_dot, if_above, load, store, tiled, widened

_LOG2_E = math.log2(math.e)
_SATURATED = 80.0  # In powers of two. Farther out, products would be subnormal, which is slow.
_BLOCKS_A_SUM, _ROWS_A_SUM = 128, 512


@inlined
def round_coefficients(coefficients: Floats, rounded: Array) -> None:
    """Convert to what `block_logits` takes: float32, with logarithms to base 2."""
    for j in range(len(coefficients)):
        rounded[j] = coefficients[j] * _LOG2_E


@inlined
def block_logits(block: Array, rounded: Array) -> Any:
    """Each row's linear predictor, negated for positive rows."""
    logits = load(block, 0) * rounded[0]
    for j in range(1, len(block)):
        logits = logits + load(block, j * LANES) * rounded[j]
    return logits


@inlined
def odds(logits: Any) -> Any:
    """2**logits to the precision of float32, by a polynomial on [-1, 0]."""
    logits = if_above(logits, -_SATURATED, logits, -_SATURATED)
    logits = if_above(logits, _SATURATED, _SATURATED, logits)
    whole = simd.ceiling(logits)
    x = logits - whole
    power = ((((0.000946877 * x + 0.00920918) * x + 0.05529812) * x + 0.24017896) * x + 0.6931431) * x + 1.0
    return simd.times_power_of_two(power, whole)


@inlined
def weighted(values: Any, weights: Array, start: int) -> Any:
    """A block's values times its rows' weights, if there are any."""
    return values * load(weights, start) if len(weights) else values


@subroutine
def sum_gradient(
    blocks: Array,
    weights: Array,
    modeling: Array,
    rounded: Array,
    errors: Array,
    known: bool,
    parts: Array,
    gradient: Floats,
) -> None:
    """Add the modeling rows' gradient to `gradient`.

    `errors` gets the probability that each row gives to the wrong class, unless they are `known` already.
    """
    for begin in range(0, len(blocks), _BLOCKS_A_SUM):
        for part in range(len(gradient) * PARTS):
            parts[part] = 0.0
        end = min(begin + _BLOCKS_A_SUM, len(blocks))
        # The three stages work on successive blocks, so that none waits for the one before.
        for number in range(begin, end + 2):
            if not known and number < end:
                store(errors, number * LANES, block_logits(blocks[number], rounded))
            if not known and begin < number <= end:
                against = odds(load(errors, (number - 1) * LANES))
                store(errors, (number - 1) * LANES, against / (1.0 + against))
            if number >= begin + 2:
                block, start = blocks[number - 2], (number - 2) * LANES
                slopes = widened(weighted(load(errors, start) * load(modeling, start), weights, start), parts)
                for j in range(len(gradient)):
                    add_dot(parts, j * PARTS, slopes, load(block, j * LANES))
        for j in range(len(gradient)):
            for part in range(PARTS):
                gradient[j] += parts[j * PARTS + part]


@inlined
def measure_curvatures(errors: Array, weights: Array, curvatures: Array) -> None:
    """The second derivative of each row's loss."""
    for start in range(0, len(errors), LANES):
        store(curvatures, start, weighted(load(errors, start) * (1.0 - load(errors, start)), weights, start))


@subroutine
def add_hessian(
    rows: Array, listed: Array, curvatures: Array, sign: float, parts: Array, hessian: Floats
) -> None:
    """Add the listed rows to the lower triangle of `hessian`, a square of `PARTS` by `PARTS` at a time."""
    width = rows.shape[1]
    for begin in range(0, len(listed), _ROWS_A_SUM):
        chunk = listed[begin : begin + _ROWS_A_SUM]
        for j in range(0, width, PARTS):
            for k in range(0, j + 1, PARTS):
                straight = skew = widened(tiled(rows, 0) * 0.0, parts)
                for position in range(len(chunk)):
                    row = chunk[position]
                    # Between them, these shuffles pair every entry of one run with every entry of the other.
                    across = widened(tiled(rows, row * width + k), parts) * curvatures[row]
                    down = simd.crossed(tiled(rows, row * width + j))
                    straight = straight + down * across
                    skew = skew + down * simd.swapped(across)
                store(parts, 0, straight)
                store(parts, LANES, skew)
                for lane in range(LANES):
                    run, i = lane // PARTS, lane % PARTS
                    target = hessian[j + (i ^ run), k:]
                    target[i] += sign * parts[lane]
                    target[i ^ (PARTS // 2)] += sign * parts[LANES + lane]
