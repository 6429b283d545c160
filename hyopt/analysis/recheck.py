"""Whether the values in a stored result or truth table are still those of a problem."""

from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.problem import Problem
from hyopt.core.result import stored_row
from hyopt.core.rng import stream_key
from hyopt.core.run.recheck import most_varied, reproduces, values_hold


def result_holds(problem: Problem, record: dict[str, Any]) -> bool:
    """Score a few of the solutions in the content of a result.json again."""
    if not (top := [entry for entry in record["top"] if entry["value"] is not None]):
        return False
    solutions = np.array([stored_row(entry) for entry in top])
    values = np.array([entry["value"] for entry in top], float)
    if not problem.noisy:
        return ranking_holds(problem, solutions, values)
    seed = None if record["settings"]["algo"]["name"] == "exhaustive" else record["seed"]
    most = record["spent"]["rescoring"] // len(record["top"])
    return most > 0 and ranking_holds(problem, solutions, values, stream_key(seed, "reporting"), most)


def ranking_holds(
    problem: Problem, solutions: Array, values: Floats, stream: int = 0, replicates: int | None = None
) -> bool:
    """A noisy value must be the mean of its solution's first replicates in a stream: of so many, or fewer."""
    if solutions.shape[1:] != (problem.space.length,) or not problem.space.contains(solutions).all():
        return False
    if not problem.noisy:
        return values_hold(problem, solutions, values)
    rows, sizes = most_varied(solutions), []

    def means() -> Floats:
        samples = shared_replicates(problem, solutions[rows], stream, replicates or 1)
        running = np.nancumsum(samples, axis=1) / np.maximum(np.cumsum(~np.isnan(samples), axis=1), 1)
        sizes.append(np.abs(running - values[rows, None]).sum(axis=0).argmin())
        return running[:, sizes[0]]

    return reproduces(means, values[rows])
