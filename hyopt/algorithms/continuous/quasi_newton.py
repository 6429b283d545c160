"""BFGS on finite differences, the fastest way down a smooth slope."""

import math
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from hyopt.algorithms.continuous.cube import Cube
from hyopt.algorithms.continuous.multistart import Multistart
from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_ROUNDING = 1e-15
"""The relative error that a value is taken to have."""
_WIDENINGS = (1, 1, 100)
"""Each failed line search moves on: from forward differences to central ones, and then to wider ones."""
_FIRST_STEP = 0.1
_LINE_ROUNDS = 8


@dataclass
class Descent:
    """The way down from one start. Lengths are shares of each entry's range, and slopes are in `unit`s."""

    solution: Array
    cost: float
    unit: float = 0.0
    """The first gradient's largest entry, so that no product overflows."""
    gradient: Floats = field(default_factory=lambda: np.empty(0))
    step: Floats = field(default_factory=lambda: np.empty(0))
    """The move since `gradient` was taken, or empty if the two gradients cannot be compared."""
    inverse_hessian: Floats = field(default_factory=lambda: np.empty((0, 0)))
    curvature: float = 0.0
    """A typical second derivative."""
    failures: int = 0
    costs: Floats = field(default_factory=lambda: np.empty(0))
    """After each of the latest iterations."""


@register("algo", "bfgs")
class QuasiNewton(Multistart):
    """A quasi-Newton method for smooth functions, with gradients by finite differences and steps kept in bounds.

    It begins at the start, or else near the centre. Integers and choices keep the values that they have there.
    """

    source = "Nocedal and Wright, Numerical Optimization, chapters 6 and 8"
    batch: int = Field(4, ge=1, le=64, description="The lengths of a step that are tried at once.")

    def descent_from(self, solution: Array, cost: float) -> Descent:
        return Descent(solution, cost)

    def descend(self, descent: Descent, cube: Cube, evaluator: Evaluator) -> bool:
        with np.errstate(all="ignore"):
            slopes = _slopes(descent, cube, evaluator)
            if evaluator.stopped:
                return False
            direction = _direction(descent, slopes, cube)
            solution, cost = _line_search(descent, direction, self.batch, cube, evaluator)
        if not cost < descent.cost:
            descent.failures, descent.step = descent.failures + (not evaluator.stopped), np.empty(0)
            return descent.failures == len(_WIDENINGS)
        descent.step = (solution - descent.solution)[cube.entries] / cube.widths
        descent.solution, descent.cost = solution, cost
        descent.costs = costs = np.append(descent.costs[-10 - cube.size :], cost)
        is_hopeless = len(costs) > 3 and costs[-4] - cost < 0.01 * (cost + evaluator.best()[1])
        return is_hopeless or (len(costs) > 10 + cube.size and costs[0] - cost < 100 * _ROUNDING * abs(cost))


def _direction(descent: Descent, slopes: Floats, cube: Cube) -> Floats:
    """Learn from a new gradient, and return the quasi-Newton step in the entries that no bound holds."""
    if not slopes.any():
        descent.gradient = slopes
        return slopes
    descent.unit = descent.unit or float(np.abs(slopes).max())
    gradient, here, space = slopes / descent.unit, descent.solution[cube.entries], cube.space
    blocked = np.where(gradient > 0, here <= space.low[cube.entries], here >= space.high[cube.entries])
    if not len(descent.inverse_hessian):
        descent.inverse_hessian = np.eye(cube.size) * 3 / np.linalg.norm(gradient)
    if len(descent.step):
        _learn(descent, (gradient - descent.gradient) * ~(blocked & (descent.step == 0)))
    descent.gradient = gradient
    return -(descent.inverse_hessian @ (gradient * ~blocked)) * (~blocked & ~cube.discrete)


def _slopes(descent: Descent, cube: Cube, evaluator: Evaluator) -> Floats:
    """The gradient by differences, whose width balances the errors of rounding and of curvature."""
    space, moving = cube.space, np.flatnonzero(~cube.discrete)
    entries, count = cube.entries[moving], len(moving)
    here, widths = descent.solution[entries], cube.widths[moving]
    ratio = abs(descent.cost) / descent.unit / descent.curvature if descent.curvature else 1
    finest = (1e-11 if space.needs_rounding else 1e-13) * np.maximum(np.abs(here), 1e-4 * widths)
    reach = np.maximum(2 * math.sqrt(_ROUNDING * ratio) * widths, finest) * _WIDENINGS[descent.failures]
    reach = np.minimum(reach, widths / 10) * np.where(space.high[entries] - here < reach, -1, 1)
    sides = 2 if descent.failures else 1
    rows = np.tile(descent.solution, (sides * count, 1))
    cells = np.arange(sides * count), np.tile(entries, sides)
    rows[cells] += np.concatenate([reach, -reach][:sides])
    rows = space.clipped(rows)
    rises = -evaluator.evaluate(rows) - descent.cost
    runs = rows[cells] - np.tile(here, sides)
    usable = np.isfinite(rises)  # Beside a failure, the other side must do.
    rise, run = (np.where(usable, part, 0).reshape(sides, count) for part in (rises, runs))
    slopes = np.zeros(cube.size)
    slopes[moving] = (rise * np.sign(run)).sum(axis=0) / (np.abs(run).sum(axis=0) / widths)
    return np.where(np.isfinite(slopes), slopes, 0)


def _learn(descent: Descent, change: Floats) -> None:
    """The BFGS update. It is slow to lengthen steps that are too short, so those are scaled up first."""
    step, inverse = descent.step, descent.inverse_hessian
    along = step @ change
    if not along > 1e-10 * np.linalg.norm(step) * np.linalg.norm(change):
        return
    descent.curvature = max(0.9 * descent.curvature, float(change @ change / along) / len(step))
    image = inverse @ change
    scale = min(max(float(along / (change @ image)), 1), 100)
    image *= scale
    half = np.outer(step, (1 + change @ image / along) / 2 * step - image) / along
    descent.inverse_hessian = scale * inverse + half + half.T


def _line_search(
    descent: Descent, direction: Floats, batch: int, cube: Cube, evaluator: Evaluator
) -> tuple[Array, float]:
    """Follow parabolas to near the lowest point of a line. A gradient costs more than a few trials do."""
    slope, best = float(descent.gradient @ direction), (descent.solution, descent.cost)
    if not -math.inf < slope < 0:
        return best
    move = np.zeros(cube.space.length)
    move[cube.entries] = direction * cube.widths
    length = min(1, (1 if len(descent.costs) else _FIRST_STEP) / np.abs(direction).max())
    factors, rises = 2.0 ** (np.arange(batch) - batch // 2), {0.0: 0.0}
    for _ in range(_LINE_ROUNDS):
        rows = cube.space.clipped(descent.solution + length * factors[:, None] * move)
        costs = -evaluator.evaluate(rows)
        rises.update(
            zip((length * factors).tolist(), ((costs - descent.cost) / descent.unit).tolist(), strict=True)
        )
        if costs.min() < best[1]:
            best = rows[costs.argmin()], costs.min()
        lowest = min(rises, key=rises.__getitem__)
        length = _next_length(rises, lowest, slope)
        if abs(length - lowest) < 0.4 * lowest or length in rises or (lowest and len(rises) > 2 + batch):
            break
        factors = factors if lowest in (0, max(rises)) else np.ones(1)
    return best


def _next_length(rises: dict[float, float], lowest: float, slope: float) -> float:
    """The lowest point of a parabola through the best length and those beside it, within safe limits."""
    lengths = sorted(rises)
    place = lengths.index(lowest)
    if place == 0 or len(lengths) == 2:
        far = lengths[1]
        bend = (rises[far] / far - slope) / far
        vertex = -slope / (2 * bend) if bend > 0 else math.inf
        return min(max(vertex, far / 50), far / 2) if place == 0 else min(vertex, 10 * far)
    a, b, c = lengths[place - 2 : place + 1] if lowest == lengths[-1] else lengths[place - 1 : place + 2]
    left, right = (rises[b] - rises[a]) / (b - a), (rises[c] - rises[b]) / (c - b)
    if not math.isfinite(right):
        return (b + c) / 2
    return min((a + b) / 2 - left * (c - a) / (2 * (right - left)), 10 * c) if right > left else 10 * c
