"""What `auto` runs on an exact function over bits, subsets, categories, orders or a few whole numbers."""

import math
from typing import Any

from hyopt.algorithms.composite.portfolio import portfolio_of
from hyopt.core.problem import Problem
from hyopt.core.registry import Choice

_ROUNDS_TO_LEARN_LINKAGE = 60
"""With fewer evaluations for each neighbor of a solution, too few climbs would end for a model to be learned."""
_LEAST_FOR_BATCHES = 1000
"""While most proposals pass, a batch of them is largely wasted, and a short run never gets beyond that."""
_SWAPS_TOO = {"name": "mixture", "start": [1, 1]}


def discrete_method(problem: Problem, evaluations: int) -> Choice:
    """Each of the methods wins widely on some functions, and nothing tells those apart beforehand.

    `ea` crosses plateaus and climbs fastest, `sa` suits rugged landscapes, and `gomea` deceptive ones.
    """
    space, batch = problem.space, _batch_size(problem, evaluations)
    proposal = {"name": "simultaneous", "size": batch} if batch > 1 else "random"
    annealing = {"name": "sa", "heuristic_start": True, "warmth": 0.6, "proposal": proposal}
    climb = {"name": "ls", "ties": True, "proposal": proposal}
    ea = {"name": "ea", "children": max(batch, 4)}
    if problem.cheap_moves or problem.native or problem.advice.neighborhood:
        # Only single-solution methods stay in compiled code, and make the advised moves.
        return "relay"
    # In a small space most proposals are looked up, which only compiled methods do quickly.
    if space.kind == "permutations" or space.log_size() < math.log10(evaluations) + 1:
        second = {"name": "ls", "proposal": proposal} if batch > 1 else "ls"
        return {"name": "relay", "first": annealing, "second": second}
    if space.kind == "subsets":
        return {"name": "relay", "first": annealing, "second": climb}
    if space.kind == "bits" and (problem.constrained or problem.has_constraints):
        # Along a limit every single flip is infeasible or loses, and crossover exchanges items.
        return portfolio_of((ea, 1), ({"name": "ga", "population": 25}, 12)) | {"discount": 1}
    neighbors = space.length * int(space.high[0] if space.kind == "categories" else 1)
    members: list[tuple[Any, float]] = [(ea, 3), (annealing, 4)]
    if can_learn := evaluations >= _ROUNDS_TO_LEARN_LINKAGE * neighbors:
        members.append(({"name": "gomea", "cohort": max(batch, 4)}, 3))
    if space.kind == "categories":  # Where labels must stay balanced, only a swap can gain.
        first = portfolio_of(*members) if can_learn else annealing
        return {
            "name": "relay",
            "first": first,
            "second": climb | {"neighborhood": _SWAPS_TOO},
            "handover": 0.8,
        }
    return portfolio_of(*members)


def _batch_size(problem: Problem, evaluations: int) -> int:
    """It does not follow the threads, because they must not change a result."""
    is_long = evaluations >= _LEAST_FOR_BATCHES
    return (16 if is_long else 4) if problem.whole_batches else (4 if is_long else 1)
