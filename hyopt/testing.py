"""The contract that every algorithm and operator keeps. Plug-in authors can check their own against it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hyopt.api import solve
from hyopt.catalog import build, choices
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.arrays import Array
from hyopt.core.budget import Evaluations
from hyopt.core.discrete_spaces import Categories, Subsets
from hyopt.core.registry import slots
from hyopt.core.result import Result
from hyopt.core.run.rescoring import search_budget
from hyopt.core.spaces import Bits, Integers, Permutations, Reals, Space
from hyopt.problems.function.problem import Function

SPACES: dict[str, Space] = {
    "bits": Bits(11),
    "permutations": Permutations(6),
    "integers": Integers([4, 0, -3, 0], [4, 1, 9, 20]),
    "reals": Reals([-1, 0, 2], [1, 5, 2]),
    "subsets": Subsets(13, 4),
    "categories": Categories(5, 4),
}


def check_component(group: str, choice: Any, *, evaluations: int = 301) -> None:
    """Check a component on every space that it claims, with an exact and with a noisy objective."""
    component = build(group, choice)
    for kind in component.spaces:
        for noisy in (False, True):
            check_contract(host_of(component), SPACES[kind], noisy=noisy, evaluations=evaluations)


def host_of(component: Part) -> Algorithm:
    """The component if it is an algorithm, or else a basic algorithm that uses it."""
    if isinstance(component, Algorithm):
        return component
    for group, name in [("algo", "sa"), ("algo", "tabu"), ("algo", "ga"), ("selection", "proportional")]:
        if component.group in slots(choices(group)[name]):
            host = build(group, name, **{component.group: component})
            return host_of(host.replace(population=9) if name == "ga" else host)
    raise ValueError(f"No algorithm has a slot for the group {component.group}.")


def check_contract(
    algorithm: Algorithm, space: Space, *, noisy: bool, evaluations: int, **settings: Any
) -> None:
    """Assert valid solutions, a kept budget, a true best, and one result for a seed however it is run."""
    calls: list[Array] = []

    def objective(x: Any, rng: np.random.Generator | None = None) -> float:
        calls.append(space.checked(x, "The search")[0] if isinstance(x, dict) else x.copy())
        for key in x if isinstance(x, dict) else [...]:
            x[key] = -1  # This must not reach the search.
        return _rugged(calls[-1]) + (rng.normal() if rng else 0)

    problem = Function(objective if noisy else lambda x: objective(x), space, maximize=False, noisy=noisy)
    search = partial(solve, problem, algorithm, evaluations=evaluations, seed=3, top_k=3, **settings)
    result = search()
    assert space.contains(np.array(calls)).all(), "A solution outside the space was scored."
    assert len(calls) == result.evaluations + result.spent.rescoring, "Not every call was counted."
    assert result.evaluations <= evaluations, "The budget was exceeded."
    granted = search_budget(Evaluations(limit=evaluations), 3).limit if noisy else evaluations
    assert result.evaluations >= granted or result.stop_reason != "budget", "The budget was not spent."
    assert len({entry.row.tobytes() for entry in result.top}) == len(result.top), "The top repeats itself."
    assert any(np.array_equal(result.best.row, x) for x in calls), "The best solution was never scored."
    if noisy:
        error = abs(result.value - _rugged(result.best.row))
        assert error < 5 * np.sqrt(2 * len(result.top) / result.spent.rescoring), (
            "The value is not the solution's."
        )
    else:
        assert result.value == _rugged(result.best.row) == min(map(_rugged, calls)), (
            "The best is not the best."
        )
    assert _outcome(search(threads=2)) == _outcome(result), "Two threads gave another result."
    assert _outcome(_in_three_parts(search, result.spent.steps)) == _outcome(result), (
        "Resuming changed the result."
    )


def _rugged(x: Array) -> float:
    weights = np.arange(len(x)) - 1.5
    return float(x @ weights + 3 * np.sin(x[1:] @ x[:-1]))


def _in_three_parts(search: Callable[..., Result], steps: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        path, stop = (
            Path(folder, "checkpoint.npz"),
            {"callback": lambda _: True, "callback_every": steps // 3 + 1},
        )
        search(checkpoint=path, **stop)
        search(resume=path, **stop)
        return search(resume=path)


def _outcome(result: Result) -> object:
    return (
        [entry.to_dict() for entry in result.top],
        result.evaluations,
        result.spent.steps,
        result.stop_reason,
    )
