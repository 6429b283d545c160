"""Logistic regression under a very diffuse prior: Newton's method, with BFGS updates between Hessians."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import inlined, subroutine
from hyopt.problems.selection.design import TILE, Design
from hyopt.problems.selection.likelihood import Rows, add_derivatives, tile_logits, tile_loss

PRIOR_PRECISION = 1e-4
"""Every standardised coefficient, and the intercept, is normal with a standard deviation of 100."""
TOLERANCE = 1e-3
"""The size of the last step, in standard errors. The error that it leaves is some 20 times smaller."""
_COLLINEAR = 1e-3  # The share of a column that others must leave unexplained for float32 sums to do.
_MAX_PASSES = 400


class Work(NamedTuple):
    """Scratch space for fits of one subset. Vectors are as long as `columns`, and zero past `count`."""

    columns: Ints
    count: int
    rows: Rows
    gradient: Floats
    previous: Floats
    step: Floats
    bent: Floats
    diagonal: Floats
    inverse: Floats
    """(count, len(columns)): the Hessian while it is summed, and then its inverse."""


@subroutine
def fit(design: Design, modeling: Array, coefficients: Floats, tolerance: float, work: Work) -> float:
    """Minimise the penalised loss on the modeling rows, starting from `coefficients`, and return it.

    The first Hessian is always exact. A borrowed one would overlook a direction in which these rows
    say nothing, such as a level that only validation rows have, and leave the start's value there.
    """
    count, gradient, previous, step = work.count, work.gradient, work.previous, work.step
    hessian_lifetime = 6 + count // 4  # A Hessian costs about count / 4 passes.
    age, precise, best, decrement = hessian_lifetime, False, np.inf, 0.0
    for _ in range(_MAX_PASSES):
        fresh = age >= hessian_lifetime
        loss = _evaluate(design, modeling, coefficients, work, fresh, precise)
        if loss > best + 1e-6 * (best + len(design.tiles)):
            # Overshot, by more than rounding explains. Go back to the minimum of a parabola.
            kept = max(0.05, decrement / (2 * (loss - best + decrement)))
            for j in range(count):
                coefficients[j] -= (1 - kept) * step[j]
                step[j] *= kept
            decrement *= kept
            age = hessian_lifetime
            continue
        if fresh:
            if _invert(work) < _COLLINEAR and not precise:
                precise = True
                continue
            age = 0
        else:
            _update_inverse(work)
        age += 1
        best, decrement, settled = loss, 0.0, True
        for j in range(count):
            step[j] = -_dot(work.inverse[j], gradient)
            decrement -= step[j] * gradient[j]
            coefficients[j] += step[j]
            previous[j] = gradient[j]
            # Near separation the loss is flat while the logits still move, so they must settle too.
            reach = design.reach[work.columns[j]]
            settled &= abs(step[j]) * reach <= 10 * tolerance * (1 + abs(coefficients[j]) * reach / 4)
        if settled and decrement <= tolerance**2:
            break
    return best - decrement / 2


@subroutine
def _evaluate(
    design: Design, modeling: Array, coefficients: Floats, work: Work, with_hessian: bool, precise: bool
) -> float:
    """Return the penalised loss, and store its gradient and, if asked, its Hessian."""
    columns, rows, gradient = work.columns, work.rows, work.gradient
    hessian = work.inverse[: work.count * with_hessian]
    for j in range(len(columns)):
        gradient[j] = PRIOR_PRECISION * coefficients[j]
    for j in range(len(hessian)):
        for k in range(len(columns)):
            hessian[j, k] = PRIOR_PRECISION * (j == k)
    loss = _dot(gradient, coefficients) / 2
    for number, tile in enumerate(design.tiles):
        tile_logits(tile, columns, coefficients, rows.logit)
        loss += tile_loss(modeling[number * TILE :], rows)
        if precise:
            add_derivatives(tile, columns, rows, rows.double, gradient, hessian)
        else:
            add_derivatives(tile, columns, rows, rows.single, gradient, hessian)
    return loss


@subroutine
def _invert(work: Work) -> float:
    """Invert the Hessian in place (Gauss-Jordan), and return the smallest pivot as a share of its entry."""
    matrix, count, pivot_row = work.inverse, work.count, work.bent
    for j in range(count):
        work.diagonal[j] = matrix[j, j]
        for k in range(j):
            matrix[k, j] = matrix[j, k]
    smallest = 1.0
    for j in range(count):
        smallest = min(smallest, matrix[j, j] / work.diagonal[j])
        pivot = max(matrix[j, j], PRIOR_PRECISION, 1e-14 * work.diagonal[j])
        matrix[j, j] = 1.0
        for k in range(len(pivot_row)):
            pivot_row[k] = matrix[j, k] / pivot
        for i in range(count):
            row = matrix[i]
            factor, row[j] = row[j], 0.0
            for k in range(len(row)):
                row[k] -= factor * pivot_row[k]
        for k in range(len(pivot_row)):
            matrix[j, k] = pivot_row[k]
    return smallest


@subroutine
def _update_inverse(work: Work) -> None:
    """The BFGS update, from the last step and the change in the gradient that it made."""
    step, bent, change = work.step, work.bent, work.previous
    for j in range(work.count):
        change[j] = work.gradient[j] - change[j]
    curvature = _dot(step, change)
    if not curvature > 0:
        return
    for j in range(work.count):
        bent[j] = _dot(work.inverse[j], change) / curvature
    weight = (1 + _dot(bent, change)) / curvature
    for j in range(work.count):
        row, along, across = work.inverse[j], weight * step[j] - bent[j], step[j]
        for k in range(len(row)):
            row[k] += along * step[k] - across * bent[k]


@inlined
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total
