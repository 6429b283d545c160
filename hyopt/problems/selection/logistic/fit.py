"""Logistic regression under a normal prior: Newton's method, with BFGS updates between Hessians.

Every split of a subset starts from one rough fit on all rows, the anchor, and takes its first step by the anchor's
Hessian. It then measures its own, since the anchor's would overlook a direction of which the modeling rows say
nothing, such as a level that only validation rows have.
"""

import math
from typing import cast

import numpy as np

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.simd import LANES, load, store
from hyopt.core.jit.vectors import copy_into
from hyopt.problems.selection.logistic.hessian_updates import (
    add_scaled,
    dot,
    factorise,
    newton_step,
    remember,
)
from hyopt.problems.selection.logistic.likelihood import (
    add_gradient,
    begin_logits,
    has_twin,
    is_opposed,
    sum_hessian,
)
from hyopt.problems.selection.logistic.workspace import Workspace

_TOLERANCE = 8e-4
"""The error that a fit may leave, in standard errors. About one split in 1,000 then has another utility."""
_ANCHOR_TOLERANCE = 0.15  # Splits differ from the fit on all rows by about a standard error anyway.
_COLLINEAR = 1e-4  # The share of a column that the others must leave unexplained for float32 sums to do.
_LEAST_RESPONSE = 1e-6  # The share by which a step must change the slope along it to tell its curvature.
_SHORT, _SHORT_FOR_EACH_COLUMN = 0.2, 0.02
"""The share of its slope that a step must leave for a new Hessian to pay. Dense columns make one dearer."""
_PLAIN_PASSES = 6  # Most rough fits end within so many, by their first Hessian.
_MODELING_SHARE = 2 / 3
_MAX_PASSES = 400
_CURVING = 0.2  # The share by which curvatures typically change when the farthest row's logit moves by 1.
NO, YES = cast(bool, np.False_), cast(bool, np.True_)
"""For each literal, Numba would compile the callee once more."""


@subroutine
def fit(work: Workspace, weights: Array, modeling: Array, anchored: bool) -> None:
    """Move the coefficients to the most probable ones, given the modeling rows and their weights, if any.

    Until the anchor is set, the fit is only rough.
    """
    coefficients, curvature, gradient, step = work.coefficients, work.curvature, work.gradient, work.step
    _weigh_rows(work.weights, weights, modeling)
    # In a small table one changed call weighs more, and another pass costs little.
    tolerance = _TOLERANCE * min(1.0, 0.1 + len(modeling) / 2500) if anchored else _ANCHOR_TOLERANCE
    copy_into(coefficients, work.anchor)
    # The steps since the Hessian was measured, and how fast the loss fell as the last one set out.
    lifetime = age = len(curvature.steps)
    precise, descent, leapt = work.is_collinear[0] > 0, np.inf, False
    for passes in range(_MAX_PASSES):
        at_anchor = anchored and passes == 0
        _measure_gradient(work, work.anchor_errors if at_anchor else work.errors, at_anchor, precise)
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
        # Where rare levels held the step back, only their part of the Hessian is out of date.
        by_rare = leapt or _sparse_ascent(work) < ascent / 2
        short = _SHORT + (0 if by_rare else _SHORT_FOR_EACH_COLUMN * work.matrix.dense_count)
        outdated = leapt or (-ascent > short * descent and (anchored or passes >= _PLAIN_PASSES))
        expired, is_fresh = age == lifetime or unmoved, False
        if not (outdated or expired):
            remember(curvature, age, step, gradient, work.previous)
            age += 1
        elif not at_anchor:
            is_fresh = expired or precise or not by_rare
            if _measure_hessian(work, work.errors, is_fresh, precise) and not precise:
                age, precise, descent = lifetime, True, np.inf
                continue
            age = 0
        newton_step(
            work.anchor_factor if at_anchor else curvature.factor,
            curvature,
            age * (not at_anchor),
            gradient,
            step,
        )
        if at_anchor:
            add_scaled(step, 1 / _MODELING_SHARE - 1, step)
        decrement, allowed = -dot(step, gradient), tolerance
        if lifetime and descent < np.inf:
            # The error that this step leaves is smaller than it by about as much as it is smaller than the last.
            left = max(0.02, math.sqrt(decrement / descent))
            allowed /= min(1.0, left, _newton_error(work) if is_fresh else 1.0)
        settled = _limit_step(work, allowed)
        leapt = anchored and not at_anchor and _leap(work)
        copy_into(work.previous, gradient)
        add_scaled(coefficients, 1.0, step)
        descent = -dot(step, gradient) or np.inf
        if settled and decrement <= allowed**2 and not (at_anchor or leapt):
            break
    if not anchored:
        work.is_collinear[0] = precise


@subroutine
def set_anchor(work: Workspace) -> None:
    """After the rough fit on all rows, make it the point from which splits start."""
    copy_into(work.anchor, work.coefficients)
    _measure_gradient(work, work.anchor_errors, NO, NO)
    if _measure_hessian(work, work.anchor_errors, YES, work.is_collinear[0] > 0):
        work.is_collinear[0] = True
    for j in range(len(work.anchor)):
        copy_into(work.anchor_factor[j], work.curvature.factor[j][: j + 1])


@inlined
def _weigh_rows(target: Array, weights: Array, modeling: Array) -> None:
    for row in range(0, len(modeling), LANES):
        store(target, row, load(modeling, row) * load(weights, row) if len(weights) else load(modeling, row))


@inlined
def _sparse_ascent(work: Workspace) -> float:
    """The sparse columns' part of the slope along the last step."""
    ascent = 0.0
    for j in work.matrix.places[work.matrix.dense_count :]:
        ascent += work.step[j] * work.gradient[j]
    return ascent


@inlined
def _newton_error(work: Workspace) -> float:
    """The share of itself by which a step misses if its Hessian is new: as much as it changes the curvatures."""
    change = 1e-9
    for j in range(len(work.step)):
        change += (work.step[j] * work.reach[j]) ** 2
    return _CURVING * math.sqrt(change)


@inlined
def _limit_step(work: Workspace, allowed: float) -> bool:
    """Shorten a step that is too long, and tell whether it is negligible in every coefficient.

    Near separation the loss is flat: a full step may fly far, and a small gain prove nothing.
    """
    step, stride, settled = work.step, 1.0, True
    for j in range(len(step)):
        size = abs(work.coefficients[j])
        stride = max(stride, abs(step[j]) / (4 + size))
        settled &= abs(step[j]) <= allowed * (4 / work.reach[j] + size / 4)
    add_scaled(step, 1 / stride - 1, step)
    return settled


@inlined
def _leap(work: Workspace) -> bool:
    """Send each dummy whose rows are of one class to where the prior stops it, and tell if there was one.

    Its gradient falls by a factor of e for each unit, so ordinary steps would take ten passes to get there.
    """
    step, gradient, leapt = work.step, work.gradient, False
    for column, j in enumerate(work.matrix.places):
        way = math.copysign(1.0, step[j])
        is_running = work.reach[j] == 1 and way * step[j] > 0.25 and way * gradient[j] < 0
        if is_running and not is_opposed(work.matrix, column, way, work.weights):
            pull, distance = abs(gradient[j]) / work.precision[j], 6.0
            for _ in range(2):
                distance = math.log(pull / max(1.0, way * work.coefficients[j] + distance))
            if distance > abs(step[j]) + 1:
                step[j], leapt = way * distance, True
    return leapt


@subroutine
def _measure_gradient(work: Workspace, errors: Array, known: bool, precise: bool) -> None:
    gradient, precision, coefficients = work.gradient, work.precision, work.coefficients
    for j in range(len(gradient)):
        gradient[j] = precision[j] * coefficients[j]
    if not known:
        begin_logits(work.matrix, coefficients, errors)
    if precise:
        add_gradient(work.matrix, work.weights, errors, known, work.double_parts, gradient)
    else:
        add_gradient(work.matrix, work.weights, errors, known, work.single_parts, gradient)


@subroutine
def _measure_hessian(work: Workspace, errors: Array, dense_too: bool, precise: bool) -> bool:
    """Sum and factorise the Hessian at these errors, and tell whether the columns are nearly collinear."""
    curvatures, weights, factor = work.curvatures, work.weights, work.curvature.factor
    for row in range(0, len(errors), LANES):
        store(curvatures, row, load(errors, row) * (1.0 - load(errors, row)) * load(weights, row))
    if precise:
        sum_hessian(work.matrix, curvatures, dense_too, work.double_parts, factor)
    else:
        sum_hessian(work.matrix, curvatures, dense_too, work.single_parts, factor)
    factorise(factor, work.precision)
    for column, j in enumerate(work.matrix.places):
        whole = work.matrix.sums[column, column] + work.precision[j]
        if _COLLINEAR * whole * factor[j, j] ** 2 > 1 and not has_twin(work.matrix, column):
            return True
    return False
