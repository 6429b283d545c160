"""Logistic regression under a normal prior: Newton's method, with BFGS updates between Hessians.

Every split of a subset starts from one rough fit on all rows, the anchor. Its Hessian there is the
anchor's less that of the validation rows. A Hessian merely borrowed from the anchor would overlook a
direction of which the modeling rows say nothing, such as a level that only validation rows have.
"""

import math
from typing import cast

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import copy_into, inlined, subroutine
from hyopt.problems.selection.logistic.likelihood import (
    add_hessian,
    measure_curvatures,
    round_coefficients,
    sum_gradient,
)
from hyopt.problems.selection.logistic.quasi_newton import add_scaled, dot, factorise, newton_step
from hyopt.problems.selection.logistic.workspace import Workspace
from hyopt.problems.selection.splits import list_rows

_TOLERANCE = 4e-4
"""The error that a fit may leave, in standard errors. About one split in 500 then has another utility."""
_ANCHOR_TOLERANCE = 0.15  # Splits differ from the fit on all rows by about a standard error anyway.
_COLLINEAR = 1e-3  # The share of a column that the others must leave unexplained for float32 sums to do.
_LEAST_RESPONSE = 1e-6  # The share by which a step must change the slope along it to tell its curvature.
_MAX_PASSES = 400
NO, YES = cast(bool, np.False_), cast(bool, np.True_)
"""For each literal, Numba would compile the callee once more."""


@subroutine
def fit(work: Workspace, modeling: Array, anchored: bool) -> None:
    """Move the current point to the most probable coefficients, given the modeling rows.

    Until the anchor is set, the fit is only rough.
    """
    coefficients, curvature = work.current.coefficients, work.curvature
    gradient, previous, step = work.gradient, work.previous, work.step
    count, lifetime = len(coefficients), len(curvature.steps)
    # In a small table one changed call weighs more, and another pass costs little.
    tolerance = _TOLERANCE * min(1.0, 0.1 + len(modeling) / 2500) if anchored else _ANCHOR_TOLERANCE
    copy_into(coefficients, work.anchor.coefficients)
    # The steps since the Hessian was measured, and how fast the loss fell as the last one set out.
    age, precise, descent = lifetime, NO, np.inf
    for passes in range(_MAX_PASSES):
        at_anchor = anchored and passes == 0
        _measure_gradient(work, modeling, at_anchor, precise)
        ascent = dot(step, gradient)
        if ascent > 0.3 * descent:
            # The step went well past the minimum along it. Go part of the way back.
            kept = min(max(descent / (descent + ascent), 0.1), 0.5)
            add_scaled(coefficients, kept - 1, step)
            add_scaled(step, kept - 1, step)
            descent *= kept
            continue
        unmoved = ascent + descent < _LEAST_RESPONSE * descent
        if unmoved and not precise:
            # Thousands of equal rows all round the same way, so float32 sums miss a short step.
            age, precise, descent = lifetime, True, np.inf
            continue
        if age < lifetime and not unmoved:
            for j in range(count):
                curvature.steps[age, j], curvature.changes[age, j] = step[j], gradient[j] - previous[j]
            age += 1
        else:
            _measure_hessian(work, modeling, at_anchor, precise)
            totals = work.anchor.hessian if at_anchor else curvature.factor
            if factorise(curvature.factor, count, work.precision, totals) < _COLLINEAR and not precise:
                age, precise, descent = lifetime, True, np.inf
                continue
            age = 0
        newton_step(curvature, age, gradient, step)
        decrement, stride, settled = -dot(step, gradient), 1.0, True
        # The error that this step leaves is smaller than it by about as much as it is smaller than the last.
        allowed = tolerance / (min(1.0, max(0.02, math.sqrt(decrement / descent))) if age else 1.0)
        for j in range(count):
            previous[j], size = gradient[j], abs(coefficients[j])
            # Near separation the loss is flat: a full step may fly far, and a small gain prove nothing.
            stride = max(stride, abs(step[j]) / (4 + size))
            settled &= abs(step[j]) <= allowed * (4 / work.reach[j] + size / 4)
        add_scaled(step, 1 / stride - 1, step)
        if anchored and age and not precise:
            _leap(work, curvature.steps[age - 1])
        add_scaled(coefficients, 1.0, step)
        descent = -dot(step, gradient)
        if settled and decrement <= allowed**2:
            break


@subroutine
def set_anchor(work: Workspace, everyone: Array) -> None:
    """Measure all rows at the current point, and keep that as the anchor."""
    _measure_gradient(work, everyone, NO, NO)
    _measure_hessian(work, everyone, NO, NO)
    copy_into(work.anchor.coefficients, work.current.coefficients)
    copy_into(work.anchor.errors, work.current.errors)
    copy_into(work.anchor.curvatures, work.current.curvatures)
    for j in range(len(work.anchor.hessian)):
        copy_into(work.anchor.hessian[j], work.current.hessian[j])


@inlined
def _leap(work: Workspace, last: Floats) -> None:
    """Send a dummy that keeps running one way, as if its rows were of one class, to where the prior stops it.

    Its gradient falls by a factor of e for each unit, so ordinary steps would take ten passes to get there.
    """
    step, gradient = work.step, work.gradient
    for j in range(len(step)):
        way = math.copysign(1.0, step[j])
        if work.reach[j] == 1 and way * step[j] > 0.25 and 0.4 < way * last[j] < 4 and way * gradient[j] < 0:
            pull, distance = abs(gradient[j]) / work.precision[j], 6.0
            for _ in range(2):
                distance = math.log(pull / max(1.0, way * work.current.coefficients[j] + distance))
            step[j] = way * max(abs(step[j]), distance)


@subroutine
def _measure_gradient(work: Workspace, modeling: Array, at_anchor: bool, precise: bool) -> None:
    point, gradient = work.anchor if at_anchor else work.current, work.gradient
    round_coefficients(point.coefficients, work.rounded)
    for j in range(len(gradient)):
        gradient[j] = work.precision[j] * point.coefficients[j]
    single = work.parts.view(np.float32)
    if precise:
        sum_gradient(
            work.blocks, work.weights, modeling, work.rounded, point.errors, at_anchor, work.parts, gradient
        )
    else:
        sum_gradient(
            work.blocks, work.weights, modeling, work.rounded, point.errors, at_anchor, single, gradient
        )


@subroutine
def _measure_hessian(work: Workspace, modeling: Array, at_anchor: bool, precise: bool) -> None:
    """Sum the modeling rows' Hessian, without the prior, where the gradient was last measured."""
    point, hessian = work.anchor if at_anchor else work.current, work.current.hessian
    if not at_anchor:
        measure_curvatures(point.errors, work.weights, point.curvatures)
    for j in range(len(hessian)):
        for k in range(len(hessian)):
            hessian[j, k] = work.anchor.hessian[j, k] if at_anchor else 0.0
    listed, sign = work.listed[: list_rows(modeling, at_anchor, work.listed)], -1.0 if at_anchor else 1.0
    if precise:
        add_hessian(work.rows, listed, point.curvatures, sign, work.parts, hessian)
    else:
        add_hessian(work.rows, listed, point.curvatures, sign, work.parts.view(np.float32), hessian)
