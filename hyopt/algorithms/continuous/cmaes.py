"""CMA-ES with restarts, for rugged, ill-conditioned and noisy functions."""

import math
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from hyopt.algorithms.blas import load_blas
from hyopt.algorithms.continuous.cube import Cube, best_start
from hyopt.algorithms.continuous.evolution import Evolution, folded
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import INFEASIBLE
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_NEAR_START, _NEAR_NOISY_START = 0.1, 0.5
"""Around a user's start, sigma is cut to this share. It soon grows again, unless noise hides the slope."""
_LARGEST_POPULATION = 2000


@dataclass
class CmaesState:
    cube: Cube
    run: Evolution
    answers: Array
    """For a noisy objective: the solutions at which earlier runs ended."""
    levels: Floats
    """The typical costs there."""
    start: Array = field(default_factory=lambda: np.empty(0))
    """The best of the user's starts, if it is known to be feasible."""
    runs: int = 0
    between: bool = True


@register("algo", "cmaes")
class Cmaes(Algorithm):
    """The evolution strategy that adapts a covariance matrix, restarted with ever larger populations.

    While a quadratic model ranks the generations well, some generations run on the model alone. Under noise, the
    population grows whenever progress stops, and the answer is the averaged mean.
    """

    source = "Hansen's tutorial, with Auger and Hansen's restarts"
    spaces = ("integers", "reals")
    default_noise = "fresh"
    population: int | None = Field(None, ge=4, le=100_000, description="At first; by default 4 + 3 ln n.")
    growth: float = Field(
        1.5, ge=1, le=10, description="The factor by which a restart enlarges the population."
    )
    sigma: float = Field(
        0.2, gt=0, le=1, description="The first standard deviation, as a share of each range."
    )
    model: bool = Field(True, description="Use the quadratic model, which saves evaluations and costs time.")

    def start(self, evaluator: Evaluator) -> CmaesState:
        if self.model:
            load_blas()
        cube, space = Cube(evaluator.space), evaluator.space
        no_answers = np.empty((0, space.length), space.dtype), np.empty(0)
        return CmaesState(cube, Evolution.around(np.zeros(1), self.sigma, 4), *no_answers)

    def free_steps(self) -> int:
        return 20 * max(self.population or 0, _LARGEST_POPULATION)

    def advance(self, state: CmaesState, evaluator: Evaluator) -> None:
        if state.between:
            self._begin_run(state, evaluator)
        run = state.run
        with np.errstate(invalid="ignore", over="ignore"):  # Failures cost infinity.
            run.generation(state.cube, evaluator, self.model)
            if evaluator.problem.noisy:
                left = evaluator.evaluations * (1 / max(evaluator.progress, 1e-9) - 1)
                run.outgrow_noise(min(left / 6, _LARGEST_POPULATION))
                state.between = run.has_collapsed()
            else:
                state.between = run.has_collapsed() or run.is_hopeless(-evaluator.best()[1])

    def ranking(self, state: CmaesState, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        if not evaluator.problem.noisy:
            return None
        answers, levels = _with_answer(state, evaluator)
        if not len(answers):
            return None
        if len(state.start):  # Re-scoring may yet prefer it.
            answers, levels = np.vstack([answers, state.start]), np.append(levels, levels.min())
        order = levels.argsort(kind="stable")
        order = order[np.sort(np.unique(answers[order], axis=0, return_index=True)[1])]
        return answers[order], -levels[order]

    def _begin_run(self, state: CmaesState, evaluator: Evaluator) -> None:
        cube, start = state.cube, None if state.runs else best_start(evaluator)
        if evaluator.problem.noisy:
            state.answers, state.levels = _with_answer(state, evaluator)
        first = self.population or 4 + int(3 * math.log(cube.size))
        population = int(first * min(self.growth ** min(state.runs, 50), max(_LARGEST_POPULATION / first, 1)))
        if start is None:
            start, sigma = evaluator.draw(1)[0], self.sigma
            central = cube.central(start[None], 0.4)
            start = central[0] if evaluator.problem.feasible(central)[0] else start
        else:
            state.start = start if not evaluator.problem.has_constraints else state.start
            sigma = self.sigma * (_NEAR_NOISY_START if evaluator.problem.noisy else _NEAR_START)
        state.run = Evolution.around(cube.points(start), sigma, population)
        state.runs, state.between = state.runs + 1, False


def _with_answer(state: CmaesState, evaluator: Evaluator) -> tuple[Array, Floats]:
    """The answers and levels of all runs, with those of the present one if it has scored anything."""
    run, problem = state.run, evaluator.problem
    feasible = run.sample[run.sample.costs < -INFEASIBLE]
    if not len(feasible):
        return state.answers, state.levels
    answer = evaluator.repair(state.cube.solutions(folded(run.estimate[None])))
    # Where calls fail or constraints bind, only a point that was scored is known to be usable.
    if run.has_failures or problem.has_constraints or not problem.feasible(answer)[0]:
        nearest = np.linalg.norm(run.gaussian.normals(feasible.points), axis=1).argmin()
        answer = evaluator.repair(state.cube.solutions(folded(feasible.points[[nearest]])))
    level = run.level() if run.level() < -INFEASIBLE else feasible.costs.mean()
    return np.vstack([state.answers, answer]), np.append(state.levels, level)
