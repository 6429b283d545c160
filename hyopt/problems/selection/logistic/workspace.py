"""The memory that the fits of one subset use."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.calls import array_at
from hyopt.core.jit.decorators import allocating, subroutine
from hyopt.core.jit.simd import REGISTER, aligned
from hyopt.problems.selection.logistic.design_matrix import Design
from hyopt.problems.selection.logistic.hessian_updates import Curvature
from hyopt.problems.selection.logistic.likelihood import TILE, Matrix

_LIFETIME = 8  # The steps that one Hessian serves, and one more for every three columns.
_WILD = 1e4  # With an outlier this far out, each step changes the Hessian beyond what updates can follow.


class Workspace(NamedTuple):
    """A subset's columns, and scratch space."""

    matrix: Matrix
    weights: Array
    """Each row's weight in the latest fit: 0 unless it is a modeling row."""
    reach: Floats
    precision: Floats
    anchor: Floats
    anchor_errors: Array
    anchor_factor: Floats
    is_collinear: Floats
    """One flag, for whether the fit on all rows needed float64 sums."""
    coefficients: Floats
    errors: Array
    """The probability that each row gives to the wrong class."""
    curvatures: Array
    gradient: Floats
    previous: Floats
    step: Floats
    curvature: Curvature
    single_parts: Array
    double_parts: Floats


@allocating
def new_workspace(design: Design, subset: Array) -> Workspace:
    """For the intercept and a subset's columns. The anchor starts as the empty model."""
    count = 1
    for variable in range(len(subset)):
        count += design.starts[variable + 1] - design.starts[variable] if subset[variable] else 0
    rows, lifetime = len(design.everyone), _LIFETIME + count // 3
    indices, vectors = np.empty((4, count), np.int64), np.zeros((7 + 2 * lifetime, count))
    squares, doubles = (
        np.zeros((3 * (count + TILE), count + TILE)),
        np.empty(count * REGISTER + 2 * lifetime + 1),
    )
    singles = aligned(4 * rows + count * (REGISTER + 1))
    dense_count = _list_columns(design, subset, indices, vectors)
    for j in range(count):
        lifetime = 0 if vectors[0, j] > _WILD else lifetime
    vectors[2, 0], doubles[-1] = design.base_logit, False
    return Workspace(
        Matrix(
            array_at(design.columns.ctypes.data, design.columns.size, np.float32),
            indices[0],
            indices[1],
            dense_count,
            design.runs,
            indices[2],
            indices[3],
            singles[-count:],
            squares[count + TILE :],
        ),
        weights=singles[:rows],
        reach=vectors[0],
        precision=vectors[1],
        anchor=vectors[2],
        anchor_errors=singles[rows : 2 * rows],
        is_collinear=doubles[-1:],
        coefficients=vectors[3],
        errors=singles[2 * rows : 3 * rows],
        curvatures=singles[3 * rows : 4 * rows],
        gradient=vectors[4],
        previous=vectors[5],
        step=vectors[6],
        curvature=Curvature(
            squares, vectors[7 : 7 + lifetime], vectors[7 + lifetime :], doubles[count * REGISTER :]
        ),
        single_parts=singles[4 * rows :],
        double_parts=doubles,
        anchor_factor=squares[2 * (count + TILE) :],
    )


@subroutine
def _list_columns(design: Design, subset: Array, indices: Ints, vectors: Floats) -> int:
    """Fill in the vectors of a `Matrix`, and each coefficient's reach and precision. Count the dense columns."""
    dense, sparse, place = 0, indices.shape[1], 0
    for variable in range(-1, len(subset)):
        if variable < 0 or subset[variable]:
            for column in range(design.starts[variable] if variable >= 0 else 0, design.starts[variable + 1]):
                first, last = design.run_starts[column], design.run_starts[column + 1]
                j = dense if first == last else sparse - 1
                dense, sparse = dense + (first == last), sparse - (first != last)
                indices[0, j], indices[1, j] = column * design.columns.shape[1], place
                indices[2, j], indices[3, j] = (first, last) if first != last else (0, design.run_starts[0])
                vectors[0, place], vectors[1, place] = design.reach[column], design.precision[column]
                place += 1
    return dense
