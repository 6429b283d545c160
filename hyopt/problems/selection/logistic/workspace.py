"""The memory that the fits of one subset use."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import allocating, subroutine
from hyopt.core.jit.simd import LANES, PARTS, load, store
from hyopt.problems.selection.logistic.design_matrix import Design
from hyopt.problems.selection.logistic.quasi_newton import Curvature

_WILD = 1e4  # With an outlier this far out, each step changes the Hessian beyond what updates can follow.


class Iterate(NamedTuple):
    """Coefficients, and what has been measured there."""

    coefficients: Floats
    errors: Array
    """The probability that each row gives to the wrong class."""
    curvatures: Array
    hessian: Floats


class Workspace(NamedTuple):
    """A subset's columns in two layouts, and scratch space."""

    blocks: Array
    """(block, column, row in block), so that a pass over all rows reads memory from start to end."""
    rows: Array
    """(row, column), for sums over some of the rows."""
    weights: Array
    reach: Floats
    precision: Floats
    anchor: Iterate
    current: Iterate
    rounded: Array
    gradient: Floats
    previous: Floats
    step: Floats
    curvature: Curvature
    listed: Array
    parts: Floats


@allocating
def gather(design: Design, chosen: Ints) -> Workspace:
    """Gather some of a design's columns. The anchor starts as the empty model."""
    count, padded = len(chosen), design.columns.shape[1]
    width = count + -count % PARTS
    lifetime = 8 + count // 3  # The steps that one Hessian serves. A new one costs about half as much.
    reach, precision = np.empty(count), np.empty(count)
    for j in range(count):
        reach[j], precision[j] = design.reach[chosen[j]], design.precision[chosen[j]]
        if reach[j] > _WILD:
            lifetime = 0
    vectors, squares = np.zeros((5 + 2 * lifetime, count)), np.zeros((2, width, width))
    by_row = np.empty((4, padded), np.float32)
    work = Workspace(
        blocks=np.empty((padded // LANES, count, LANES), np.float32),
        rows=np.empty((padded, width), np.float32),
        weights=design.weights,
        reach=reach,
        precision=precision,
        anchor=Iterate(vectors[0], by_row[0], by_row[1], squares[0]),
        current=Iterate(vectors[1], by_row[2], by_row[3], squares[1]),
        rounded=np.empty(count, np.float32),
        gradient=vectors[2],
        previous=vectors[3],
        step=vectors[4],
        curvature=Curvature(
            squares[1], vectors[5 : 5 + lifetime], vectors[5 + lifetime :], np.empty(lifetime)
        ),
        listed=np.empty(padded, np.uint32),
        parts=np.empty((count + PARTS) * PARTS),
    )
    _copy_columns(design, chosen, work.blocks, work.rows)
    work.anchor.coefficients[0] = design.base_logit
    return work


@subroutine
def _copy_columns(design: Design, chosen: Ints, blocks: Array, rows: Array) -> None:
    last = len(chosen) - 1
    for number in range(len(blocks)):
        block = blocks[number]
        for j in range(len(chosen)):
            store(block, j * LANES, load(design.columns[chosen[j]], number * LANES))
        for j in range(0, rows.shape[1], 4):
            # The last column also fills the spare ones, whose sums nobody reads.
            a, b = block[min(j, last)], block[min(j + 1, last)]
            c, d = block[min(j + 2, last)], block[min(j + 3, last)]
            for row in range(LANES):
                target = rows[np.uint64(number * LANES + row), j:]
                target[0], target[1], target[2], target[3] = a[row], b[row], c[row], d[row]
