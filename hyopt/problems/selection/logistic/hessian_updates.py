"""Newton steps from a Cholesky factor of the Hessian and the steps taken since (limited-memory BFGS)."""

import math
from typing import NamedTuple

from hyopt.core.arrays import Floats
from hyopt.core.jit.decorators import inlined, subroutine


class Curvature(NamedTuple):
    """What a fit knows of its Hessian."""

    factor: Floats
    """The Hessian's lower triangle, and then its Cholesky factor, with reciprocals on the diagonal."""
    steps: Floats
    changes: Floats
    """The change in the gradient that each step made."""
    weights: Floats
    """Scratch space for each step, and then 1 / (step · change) for each."""


@subroutine
def factorise(factor: Floats, floors: Floats) -> None:
    """Factorise in place. `floors` are added to the diagonal, and no pivot falls below its own."""
    for j in range(len(floors)):
        row, total = factor[j], factor[j, j] + floors[j]
        pivot = total - dot(row[:j], row)
        row[j] = 1 / math.sqrt(max(pivot, floors[j], 1e-14 * total))
        for below in range(j + 1, len(floors)):
            other = factor[below]
            other[j] = (other[j] - dot(row[:j], other)) * row[j]


@inlined
def remember(curvature: Curvature, age: int, step: Floats, gradient: Floats, previous: Floats) -> None:
    """Enter a step that led from the previous gradient to this one."""
    for j in range(len(step)):
        curvature.steps[age, j], curvature.changes[age, j] = step[j], gradient[j] - previous[j]
    curvature.weights[len(curvature.steps) + age] = 1 / dot(step, curvature.changes[age])


@subroutine
def newton_step(factor: Floats, curvature: Curvature, age: int, gradient: Floats, step: Floats) -> None:
    """Solve for the step, by the two-loop recursion over the first `age` steps (Nocedal, 1980)."""
    steps, changes, weights = curvature.steps, curvature.changes, curvature.weights
    for j in range(len(step)):
        step[j] = -gradient[j]
    for past in range(age - 1, -1, -1):
        weights[past] = dot(step, steps[past]) * weights[len(steps) + past]
        add_scaled(step, -weights[past], changes[past])
    for j in range(len(step)):
        step[j] = (step[j] - dot(step[:j], factor[j])) * factor[j, j]
    for j in range(len(step) - 1, -1, -1):
        step[j] *= factor[j, j]
        add_scaled(step[:j], -step[j], factor[j])
    for past in range(age):
        weight = weights[past] - dot(step, changes[past]) * weights[len(steps) + past]
        add_scaled(step, weight, steps[past])


@inlined
def dot(left: Floats, right: Floats) -> float:
    """The dot product over the length of `left`."""
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@inlined
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    """Add a multiple of `source`, over the length of `target`."""
    for j in range(len(target)):
        target[j] += factor * source[j]
