"""`problem=function`: a user's objective, named on the command line."""

import pkgutil
import runpy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hyopt.core.discrete_spaces import Categories, Subsets
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem, ProblemSource
from hyopt.core.registry import register
from hyopt.core.spaces import Bits, Integers, Permutations, Reals, Space
from hyopt.problems.function.problem import Function


@register("problem", "function")
class FunctionSource(ProblemSource):
    """Your own objective, as `module:name` or `file.py:name`."""

    objective: str = Field(description="The function, as `module:name` or `file.py:name`.")
    space: Literal["bits", "subsets", "categories", "permutations", "integers", "reals"] = Field(
        "bits", description="The kind of space."
    )
    parameters: dict[str, Any] | None = Field(
        None,
        description="Named parameters in place of `space`, each as `{real: [0.001, 1], log: true}`, "
        "`{integer: [1, 10]}` or `{choice: [a, b]}`. The function then gets a dict.",
    )
    n: int | None = Field(None, ge=1, description="The length of a solution, unless the bounds are lists.")
    k: int | None = Field(None, ge=0, description="The items of a subset, or the labels of categories.")
    low: float | list[float] | None = Field(None, description="The lower bounds of integers or reals.")
    high: float | list[float] | None = Field(None, description="The upper bounds, which are included.")
    sense: Literal["maximize", "minimize"] = Field("maximize", description="Which way is better.")
    noisy: bool = Field(False, description="Whether it is `f(x, rng)`.")
    batch: bool = Field(False, description="Whether it takes a matrix of solutions.")
    feasible: str | None = Field(None, description="A rule `feasible(x)`, named like the objective.")
    repair: str | None = Field(None, description="A rule `repair(x)`, named like the objective.")
    constraints: str | None = Field(
        None, description="A function of numbers that must be at most 0, named likewise."
    )
    on_error: Literal["raise", "skip"] = Field("raise", description="Whether an exception ends the run.")
    timeout: float | None = Field(None, gt=0, description="Seconds after which a call counts as failed.")

    def load(self) -> Problem:
        find = partial(_find, members_of=cache(_members))  # A file that holds several of them runs once.
        return Function(
            find(self.objective),
            self._space(),
            maximize=self.sense == "maximize",
            noisy=self.noisy,
            batch=self.batch,
            feasible=find(self.feasible) if self.feasible else None,
            repair=find(self.repair) if self.repair else None,
            constraints=find(self.constraints) if self.constraints else None,
            on_error=self.on_error,
            timeout=self.timeout,
        )

    def _space(self) -> Space:
        if self.space in ("subsets", "categories") and self.parameters is None:
            if self.n is None or self.k is None or self.low is not None or self.high is not None:
                raise InputError(
                    f"problem.space={self.space} needs problem.n and problem.k, and takes no bounds."
                )
            return (Subsets if self.space == "subsets" else Categories)(self.n, self.k)
        if self.k is not None:
            raise InputError(
                "problem.k goes with problem.space=subsets or categories. Name one, or leave it out."
            )
        if self.parameters is not None:
            if self.space != "bits" or (self.n, self.low, self.high) != (None, None, None):
                raise InputError("problem.parameters is the whole space. Leave out space, n, low and high.")
            return Parameters(self.parameters)
        if self.space in ("bits", "permutations"):
            if self.n is None or self.low is not None or self.high is not None:
                raise InputError(f"problem.space={self.space} needs problem.n, and takes no bounds.")
            return Bits(self.n) if self.space == "bits" else Permutations(self.n)
        if self.low is None or self.high is None:
            raise InputError(f"problem.space={self.space} needs problem.low and problem.high.")
        if self.n and any(
            isinstance(bound, list) and len(bound) != self.n for bound in (self.low, self.high)
        ):
            raise InputError(f"problem.low and problem.high must each be one number, or {self.n}.")
        low = np.broadcast_to(self.low, self.n) if self.n else self.low
        return Integers(low, self.high) if self.space == "integers" else Reals(low, self.high)


def _find(reference: str, members_of: Callable[[str], dict[str, Any]]) -> Any:
    place, _, name = reference.rpartition(":" if ":" in reference else ".")
    if not place:
        raise InputError(f"Name the function as module:{name} or file.py:{name}.")
    if name not in (members := members_of(place)):
        functions = [key for key, value in members.items() if callable(value)]
        raise unknown_name(f"function in {place}", name, functions)
    return members[name]


def _members(place: str) -> dict[str, Any]:
    if place.endswith(".py"):
        if not Path(place).is_file():
            raise InputError(f"There is no file {place}. Check its path.")
        return runpy.run_path(place)
    try:
        return vars(pkgutil.resolve_name(place))
    except (ModuleNotFoundError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {place}: {error}. Run from its folder, or give its file.") from None
