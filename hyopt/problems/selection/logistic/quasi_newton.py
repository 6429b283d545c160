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


@subroutine
def factorise(factor: Floats, count: int, floors: Floats, totals: Floats) -> float:
    """Factorise in place, and return the smallest pivot as a share of its entry on the diagonal of `totals`.

    `floors` are added to the diagonal, and no pivot falls below its own.
    """
    smallest = 1.0
    for j in range(count):
        floor = floors[j]
        row, total = factor[j], totals[j, j] + floor
        pivot = row[j] + floor - dot(row[:j], row)
        smallest = min(smallest, pivot / total)
        row[j] = 1 / math.sqrt(max(pivot, floor, 1e-14 * total))
        for below in range(j + 1, count):
            other = factor[below]
            other[j] = (other[j] - dot(row[:j], other)) * row[j]
    return smallest


@subroutine
def newton_step(curvature: Curvature, age: int, gradient: Floats, step: Floats) -> None:
    """Solve for the step, by the two-loop recursion over the first `age` steps (Nocedal, 1980)."""
    factor, steps, changes, weights = curvature
    for j in range(len(step)):
        step[j] = -gradient[j]
    for past in range(age - 1, -1, -1):
        weights[past] = dot(steps[past], step) / dot(steps[past], changes[past])
        add_scaled(step, -weights[past], changes[past])
    for j in range(len(step)):
        step[j] = (step[j] - dot(step[:j], factor[j])) * factor[j, j]
    for j in range(len(step) - 1, -1, -1):
        step[j] *= factor[j, j]
        add_scaled(step[:j], -step[j], factor[j])
    for past in range(age):
        weight = weights[past] - dot(changes[past], step) / dot(steps[past], changes[past])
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
