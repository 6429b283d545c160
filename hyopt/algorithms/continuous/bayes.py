"""Bayesian optimisation, for objectives so costly that each proposal is worth some thought."""

import math
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
import scipy
from pydantic import Field

from hyopt.algorithms.blas import load_blas, one_thread
from hyopt.algorithms.continuous.acquisition import Improvement, climbed, promising
from hyopt.algorithms.continuous.cube import Cube
from hyopt.algorithms.continuous.gaussian_process import Data, features, fit, owners, prior, warped
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import register

_MOST_POINTS = 300
"""A fit takes the cube of this. Beyond it, the points farthest from the best are forgotten."""
_FINE_RADIUS = 0.05
_TRIED_CANDIDATES = 100
_MOST_IDLE_BATCHES = 10


@dataclass
class BayesState:
    cube: Cube
    solutions: Array
    costs: Floats
    """Infinite where the objective failed, or a rule forbade the solution."""
    constraints: Floats
    batches: Ints
    parameters: Floats
    """Those of the process for costs, and of that for the largest constraint."""
    proposals: int = 0


@register("algo", "bayes")
class Bayes(Algorithm):
    """Fit a Gaussian process to all that was scored, and go where it expects the most improvement.

    Proposals take turns to come from the whole space, from near the best solution, and from where one of the
    best solution's choices is changed. Under noise, the answer is where the process is most sure of a good value.
    """

    source = "Jones, Schonlau and Welch's EGO, with Ament and others' log expected improvement"
    spaces = ("integers", "reals", "categories")
    default_noise = "fresh"
    batch: int = Field(4, ge=1, le=1024, description="The proposals that are scored together.")

    def default_budget(self, problem: Problem) -> Budget:
        return Evaluations(limit=100)

    def free_steps(self) -> int:
        return _MOST_IDLE_BATCHES * self.batch

    def start(self, evaluator: Evaluator) -> BayesState:
        import_module("scipy.stats")  # Loading is outside the budget.
        load_blas()
        cube, space = Cube(evaluator.space), evaluator.space
        parameters = np.array([prior(cube.size, noisy)[0] for noisy in (evaluator.problem.noisy, False)])
        none = np.empty((0, space.length), space.dtype), np.empty(0), np.empty((0, 0)), np.empty(0, int)
        return BayesState(cube, *none, parameters)

    def adopt(self, state: BayesState, solution: Array, value: float) -> None:
        if len(state.costs) and not state.constraints.size:
            _add(state, solution[None], np.array([-value]), np.empty((1, 0)))

    def advance(self, state: BayesState, evaluator: Evaluator) -> None:
        is_countable = state.cube.space.kind != "reals" and not evaluator.problem.noisy
        if is_countable and len(np.unique(state.solutions, axis=0)) == state.cube.space.size():
            evaluator.finish()
            return
        if not len(state.costs):
            rows = self._design(state.cube, evaluator)
        elif np.isfinite(state.costs).sum() < 2:
            rows = evaluator.draw(self.batch)
        else:
            with one_thread():
                rows = self._proposals(state, evaluator)
        values, constraints = evaluator.evaluate_constrained(rows)
        scored = np.isfinite(values) | (not evaluator.stopped)
        _add(state, rows[scored], -values[scored], constraints[scored])

    def ranking(self, state: BayesState, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        if not evaluator.problem.noisy or not len(usable := np.flatnonzero(_is_feasible(state))):
            return None
        cube, problem = state.cube, evaluator.problem
        with one_thread():
            model = _fitted(replace(state, parameters=state.parameters.copy()), evaluator)[0].cost

        def assured(points: Floats) -> Floats:
            means, deviations = model(features(cube, points))
            return -means - deviations / 2

        points = cube.points(state.solutions)
        order = usable[(-assured(points[usable])).argsort()]
        answer = evaluator.repair(
            cube.solutions(climbed(assured, points[order[0]], _whole(cube), cube)[None])
        )
        if len(usable) < len(points) or problem.has_constraints or not problem.feasible(answer)[0]:
            answer = state.solutions[order[:1]]
        return answer, -state.costs[order[:3]].mean(keepdims=True)

    def _design(self, cube: Cube, evaluator: Evaluator) -> Array:
        """The user's starts, the centre and a Latin hypercube, in whole batches. Half of it surrounds a start."""
        rng, starts = evaluator.rng, evaluator.starts
        count = math.ceil(max(min(cube.size + 4, 12), len(starts)) / self.batch) * self.batch - len(starts)
        points = scipy.stats.qmc.LatinHypercube(cube.size, seed=rng.integers(2**63)).random(count)
        if len(starts) and not evaluator.problem.noisy and not cube.discrete.all():
            sizes = np.geomspace(0.001, 0.02, count // 2)[:, None] * ~cube.discrete
            points[: count // 2] = cube.points(starts[0]) + sizes * (2 * points[: count // 2] - 1)
        else:
            points[:1, ~cube.unordered] = 0.5
        rows = evaluator.repair(cube.solutions(points))
        if (refused := ~evaluator.problem.feasible(rows)).any():
            rows[refused] = evaluator.draw(int(refused.sum()))
        return np.vstack([starts, rows])

    def _proposals(self, state: BayesState, evaluator: Evaluator) -> Array:
        cube, problem, rng = state.cube, evaluator.problem, evaluator.rng
        wide, leaders = _fitted(state, evaluator)
        near_box, radius = _trust_region(leaders, cube, rng)
        is_fine = radius < _FINE_RADIUS and not problem.noisy and not wide.constraint
        near = _fitted_near(state, leaders[0], radius) if is_fine else wide
        # A noisy objective may be asked again, but not twice with the same random numbers.
        seen, rows = {row.tobytes() for row in state.solutions if not problem.noisy}, []
        for number in range(state.proposals, state.proposals + self.batch):
            if number % 2:
                score, box = near, near_box
            else:
                score, box = wide, _with_other_label(leaders[0], cube, rng) if number % 4 else _whole(cube)
            points = promising(score, leaders, box, cube, rng)[:_TRIED_CANDIDATES]
            repaired = (evaluator.repair(row[None]) for row in cube.solutions(points))
            row = next(
                (row for row in repaired if row.tobytes() not in seen and problem.feasible(row)[0]), None
            )
            rows.append(evaluator.draw(1) if row is None else row)
            seen.add(rows[-1].tobytes())
            wide = wide.expecting(point := cube.points(rows[-1])[0])
            near = near.expecting(point) if is_fine else wide
        state.proposals += self.batch
        return np.vstack(rows)


def _add(state: BayesState, rows: Array, costs: Floats, constraints: Floats) -> None:
    # Until a call succeeds, the number of constraints is unknown.
    earlier = state.constraints
    if earlier.shape[1] != constraints.shape[1]:
        earlier = np.full((len(state.costs), constraints.shape[1]), np.nan)
    state.solutions, state.costs = np.vstack([state.solutions, rows]), np.append(state.costs, costs)
    state.batches = np.append(state.batches, np.full(len(rows), state.batches.max(initial=0) + 1))
    state.constraints = np.vstack([earlier, constraints])


def _is_feasible(state: BayesState) -> Array:
    return np.isfinite(state.costs) & (state.constraints <= 0).all(axis=1)


def _fitted(state: BayesState, evaluator: Evaluator) -> tuple[Improvement, Floats]:
    """The criterion for proposals, and the known points, best first."""
    cube, noisy, feasible = state.cube, evaluator.problem.noisy, _is_feasible(state)
    points, finite = cube.points(state.solutions), np.isfinite(state.costs)
    costs = np.where(finite, state.costs, state.costs[finite].max())
    data = Data(features(cube, points), owners(cube), costs, state.batches if noisy else None)
    state.parameters[0], cost = fit(warped(data, state.parameters[0]), state.parameters[0])
    means, constraint, excess = cost(data.features)[0], None, np.zeros(len(costs))
    if state.constraints.size:
        known = np.isfinite(state.constraints)
        sizes = np.ma.median(np.ma.array(np.abs(state.constraints), mask=~known), axis=0).filled(1)
        excess = np.arcsinh(np.where(known, state.constraints / np.where(sizes > 0, sizes, 1), 1)).max(axis=1)
        state.parameters[1], constraint = fit(data._replace(costs=excess, batches=None), state.parameters[1])
    order = np.lexsort([means if noisy else costs, np.where(feasible, 0, 1 + excess)])
    if len(order) > _MOST_POINTS:
        kept = np.sort(np.abs(data.features - data.features[order[0]]).sum(axis=1).argsort()[:_MOST_POINTS])
        for name in ("solutions", "costs", "constraints", "batches"):
            setattr(state, name, getattr(state, name)[kept])
    return Improvement(cube, cost, means[feasible].min(initial=math.inf), constraint), points[order]


def _fitted_near(state: BayesState, best: Floats, radius: float) -> Improvement:
    """A model of the whole space takes the differences in a small region for noise, so this one sees nothing else."""
    cube, finite = state.cube, np.isfinite(state.costs)
    known = features(cube, cube.points(state.solutions[finite]))
    distances = np.abs(known - features(cube, best[None])).max(axis=1)
    inside, parameters = distances <= max(3 * radius, *np.sort(distances)[:2]), prior(cube.size, False)[0]
    data = Data(known[inside] / (2 * radius), owners(cube), state.costs[finite][inside], None)
    model = fit(warped(data, parameters), parameters)[1]
    lowest = model(data.features)[0].min()
    return Improvement(cube, replace(model, lengths=model.lengths * 2 * radius), lowest, None)


def _whole(cube: Cube) -> Floats:
    return np.array([np.zeros(cube.size), np.ones(cube.size)])


def _trust_region(leaders: Floats, cube: Cube, rng: np.random.Generator) -> tuple[Floats, float]:
    """Bounds around the best point, and their radius. They hold from two known points to two for each entry."""
    distances = np.sort(np.abs(leaders - leaders[0])[:, ~cube.unordered].max(axis=1, initial=0))
    radius = max(distances[min(round(2 * cube.size ** rng.random()), len(leaders) - 1)], 1e-9)
    reach = np.where(cube.unordered, 1, np.maximum(radius, cube.cells))
    return np.clip([leaders[0] - reach, leaders[0] + reach], 0, 1), radius


def _with_other_label(best: Floats, cube: Cube, rng: np.random.Generator) -> Floats:
    """Bounds that change one choice, which may look bad only because the rest was never tuned to it."""
    box = _whole(cube)
    if cube.unordered.any():
        label = rng.choice(np.flatnonzero(cube.unordered))
        box[:, label] = (best[label] + rng.integers(1, max(cube.widths[label], 2)) / cube.widths[label]) % 1
    return box
