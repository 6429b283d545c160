"""Sequential quadratic programming, which follows smooth constraints. SciPy's SLSQP takes the steps."""

import warnings
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np
import scipy

from hyopt.algorithms.continuous.cube import Cube
from hyopt.algorithms.continuous.multistart import Multistart, MultistartState
from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_DIFFERENCE = 1e-8
_MARGIN = 1e-10
"""Steps aim so far inside the constraints, because they reach an active one from outside."""
_FAILED = 1e10


@dataclass
class SqpDescent:
    """SLSQP cannot be paused, so its state is the log of what it was told, and it is replayed from that."""

    solution: Array
    points: Floats = field(default_factory=lambda: np.empty(0))
    answers: Floats = field(default_factory=lambda: np.empty(0))
    """For each point, its cost and then its constraints' values."""
    batches: int = 0
    is_second: bool = False
    """Whether it goes on from where another ended, with new scales."""


@register("algo", "sqp")
class Sqp(Multistart):
    """Sequential quadratic programming, for smooth functions under smooth graded constraints.

    Gradients are finite differences. Integers and choices keep the values that they have where a descent begins.
    """

    source = "Kraft's SLSQP, from SciPy"

    def start(self, evaluator: Evaluator) -> MultistartState:
        import_module("scipy.optimize")  # Loading is outside the budget.
        return super().start(evaluator)

    def descent_from(self, solution: Array, cost: float) -> SqpDescent:
        return SqpDescent(solution)

    def descend(self, descent: SqpDescent, cube: Cube, evaluator: Evaluator) -> bool:
        if cube.discrete.all():
            return True
        try:
            with np.errstate(all="ignore"):
                end = _Replay(descent, cube, evaluator).run()
        except _Paused:
            return False
        if descent.is_second:
            return True
        vars(descent).update(vars(SqpDescent(end, is_second=True)))
        return False


class _Paused(Exception):
    """The step has had its share of evaluations."""


class _Replay:
    """Answers SLSQP from the log, and then from the evaluator. Points are moves, as shares of each range."""

    def __init__(self, descent: SqpDescent, cube: Cube, evaluator: Evaluator) -> None:
        self._descent, self._space, self._evaluator = descent, cube.space, evaluator
        self._entries, self._widths = cube.entries[~cube.discrete], cube.widths[~cube.discrete]
        self._known = {
            point.tobytes(): answer for point, answer in zip(descent.points, descent.answers, strict=True)
        }
        # The log grows geometrically, so that replays take a fixed share of the time.
        self._last_batch = descent.batches + 2 + descent.batches // 2
        here = descent.solution[self._entries]
        self._low, self._high = (
            (edge[self._entries] - here) / self._widths for edge in (cube.space.low, cube.space.high)
        )

    def run(self) -> Array:
        """The solution at which SLSQP ends. Each function is scaled to a first gradient of length 1."""
        origin = np.zeros(len(self._entries))
        largest = np.abs(slopes := self._slopes(origin)).max(axis=0)
        units = largest * np.linalg.norm(slopes / largest, axis=0)
        units, level = np.where(units > 0, units, 1), self._answers(origin[None])[0, 0]

        def scaled(point: Floats) -> Floats:
            answer = self._answers(point[None])[0]
            return np.nan_to_num(np.append(answer[0] - level, answer[1:]) / units, False, *[_FAILED] * 3)

        constraints = {
            "type": "ineq",
            "fun": lambda point: -scaled(point)[1:] - _MARGIN * (largest[1:] > 0),
            "jac": lambda point: -(self._slopes(point) / units)[:, 1:].T,
        }
        with warnings.catch_warnings(action="ignore"):
            end = scipy.optimize.minimize(
                lambda point: scaled(point)[0],
                origin,
                jac=lambda point: self._slopes(point)[:, 0] / units[0],
                method="SLSQP",
                bounds=np.column_stack([self._low, self._high]),
                constraints=[constraints] if len(units) > 1 else [],
                options={"maxiter": 40 + 3 * len(origin), "ftol": _MARGIN / 100},
            )
        return self._solutions(end.x[None])[0]

    def _slopes(self, point: Floats) -> Floats:
        """A row for each entry, and a column for each function."""
        steps = np.where(point + _DIFFERENCE > self._high, -_DIFFERENCE, _DIFFERENCE)
        answers = self._answers(np.vstack([point, point + np.diag(steps)]))
        return np.nan_to_num((answers[1:] - answers[0]) / steps[:, None], False, 0, 0, 0)

    def _solutions(self, points: Floats) -> Array:
        rows = np.tile(self._descent.solution, (len(points), 1))
        rows[:, self._entries] += np.nan_to_num(points) * self._widths
        return self._space.clipped(rows)

    def _answers(self, points: Floats) -> Floats:
        descent = self._descent
        if len(new := points[[point.tobytes() not in self._known for point in points]]):
            if descent.batches == self._last_batch:
                raise _Paused
            values, constraints = self._evaluator.evaluate_constrained(self._solutions(new))
            if self._evaluator.stopped:
                raise _Paused
            answers = np.column_stack([-values, constraints])
            self._known.update(zip((point.tobytes() for point in new), answers, strict=True))
            descent.points = np.vstack([descent.points.reshape(-1, new.shape[1]), new])
            descent.answers = np.vstack([descent.answers.reshape(-1, answers.shape[1]), answers])
            descent.batches += 1
        return np.array([self._known[point.tobytes()] for point in points])
