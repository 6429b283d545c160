"""The data behind Figures 1 to 3 of Fouskakis and Draper, as columns by name."""

from typing import Any

import numpy as np

from hyopt.algorithms.baselines import Exhaustive
from hyopt.algorithms.local.annealing import Annealing, AnnealingState
from hyopt.core.arrays import Array
from hyopt.core.budget import Steps
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.noise.rules import RisingReplicates
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.problem import Problem
from hyopt.core.registry import build
from hyopt.core.run.loop import run

MAX_VARIABLES = 16
PROPOSALS = 4_989


def all_subsets(problem: Problem, splits: int, hooks: Hooks) -> dict[str, Array]:
    """Figure 1: the size and the expected utility of every subset."""
    if problem.space.length > MAX_VARIABLES:
        raise InputError(f"Figure 1 shows every subset, so it takes at most {MAX_VARIABLES} variables.")
    options = RunOptions(top_k=problem.space.size(), rescore=2)
    result = run(problem, Exhaustive(replicates=splits), options=options, hooks=hooks)
    return {"variables": result.ranking.sum(axis=1), "utility": result.ranking_values}


def schedules() -> dict[str, Array]:
    """Figure 2: the four cooling schedules, from 1 to 0.1 in 1,000 iterations."""
    columns = {"iteration": np.arange(1, 1001)}
    for name in ("straight", "geometric", "reciprocal", "logarithmic"):
        columns[name] = build("schedule", name, levels=1000).cooling(1, 0.1).temperatures
    return columns


def annealing_trace(problem: Problem, seed: int) -> dict[str, Array]:
    """Figure 3: one run from the empty subset, as T falls from 1 to 0.001 and N rises from 1 to 50."""
    noise, rows = RisingReplicates(start=1, end=50, shared=False), {}

    class Traced(Annealing):
        def proceed(self, state: AnnealingState, evaluator: Evaluator) -> bool:
            over = super().proceed(state, evaluator)
            splits = noise.ceiling(evaluator.evaluations, evaluator.progress)
            row = state.walker.cursor.value, splits, state.walker.x.sum(), state.thermostat.state.temperature
            rows[evaluator.steps] = row
            return over

    settings: dict[str, Any] = {"name": "geometric", "start": 1, "end": 0.001, "levels": PROPOSALS}
    algorithm = Traced(schedule=settings, proposal="cyclic", neighborhood="flip")
    # A callback after every step ends the slice there.
    hooks = Hooks(start=np.zeros(problem.space.length, int), callback=lambda _: False, callback_every=1)
    run(problem, algorithm, Steps(limit=PROPOSALS), RunOptions(seed=seed, noise=noise, rescore=2), hooks)
    columns = zip(
        ("utility", "splits", "variables", "temperature"), np.array([*rows.values()]).T, strict=True
    )
    return {"iteration": np.array([*rows]), **dict(columns)}
