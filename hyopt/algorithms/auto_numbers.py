"""What `auto` runs on reals, on integers with many values, and on named parameters."""

import math
from typing import Any

import numpy as np

from hyopt.algorithms.composite.portfolio import portfolio_of
from hyopt.algorithms.continuous.cube import MOST_ENTRIES
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import Choice
from hyopt.core.spaces import Box, Space

_MODEL_ENTRIES, _START_MODEL_ENTRIES = 30, 8
"""In more dimensions a Gaussian process learns too little, and in fewer still it improves a good start too slowly."""
_FEW_EVALUATIONS, _FEW_NOISY_EVALUATIONS = 300, 1000
_COSTLY_SECONDS = 60
"""So few evaluations, so much time or named parameters are the signs of a costly objective."""
_COVARIANCE_ENTRIES = 200
"""With more, CMA-ES spends most of its time on its matrix."""


def suits_numeric_methods(space: Space) -> bool:
    """Reals, integers with so many values that they are much like them, or a few named parameters."""
    if isinstance(space, Parameters) and space.length <= _MODEL_ENTRIES:
        return True
    if space.kind != "integers" or not isinstance(space, Box):
        return space.kind == "reals"
    digits = np.log10(space.high - space.low + 1) * ~space.unordered
    return bool(np.median(digits) > 0.8 and digits.sum() > 3.5)


def numeric_method(problem: Problem, evaluations: int, seconds: float, has_start: bool) -> Choice:
    """`bayes` for few evaluations, `cmaes` under noise, and otherwise a portfolio. `seconds` is 0 without a limit."""
    space, is_named = problem.space, isinstance(problem.space, Parameters)
    assert isinstance(space, Box)
    if space.length > MOST_ENTRIES:
        return "de" if problem.noisy or problem.whole_batches else {"name": "relay", "first": "de"}
    # Batches do not follow the threads, because those must not change a result.
    bayes = {"name": "bayes", "batch": 8 if problem.whole_batches and evaluations >= 100 else 4}
    suits_model = space.length <= _MODEL_ENTRIES
    if problem.noisy:
        most = _FEW_NOISY_EVALUATIONS if space.unordered.any() else _FEW_EVALUATIONS
        return bayes if suits_model and evaluations <= most else "cmaes"

    opening, members = 200 if is_named else 100, _exact_methods(problem, space)
    if not space.discrete.any():
        # Then slopes lead along constraints, and on from a start, sooner than a model.
        is_far_from_model = space.length > _START_MODEL_ENTRIES or evaluations > opening
        suits_model &= not problem.has_constraints and not (has_start and is_far_from_model)
    if suits_model and evaluations <= opening:
        return bayes
    if suits_model and (is_named or evaluations <= _FEW_EVALUATIONS or seconds >= _COSTLY_SECONDS):
        return portfolio_of((bayes, 0.005), *members) | {"opening": opening}
    return portfolio_of(*members)


def _exact_methods(problem: Problem, space: Box) -> list[tuple[Any, float]]:
    """A smooth function needs slopes, a separable one lines and a rugged one CMA-ES. Each comes with its share."""
    members: list[tuple[Any, float]] = []
    if not space.discrete.all():
        members.append(("sqp", 2) if problem.has_constraints else ("bfgs", 0.2))
    if not problem.has_constraints:  # It soon stops by itself where it is of no use.
        members.append(({"name": "coordinates", "restart": "none"}, 3))
    population = (4 if problem.whole_batches else 2) * (4 + int(3 * math.log(space.length)))
    share = 1 if space.length <= _COVARIANCE_ENTRIES else 0.1
    members.append(({"name": "cmaes", "population": population, "model": False}, share))
    if space.discrete.any():  # Whole numbers may be labels, or lie in a landscape that has no trend.
        members.append(
            (
                {"name": "sa", "proposal": {"name": "simultaneous", "size": 4}},
                round(2 * space.discrete.mean(), 3) + 0.1,
            )
        )
    if problem.constrained or problem.has_constraints:
        members.append(("de", 0.5))  # Rules cut across the moves of the others.
    return members
