"""What a search from the command line and one from Python have in common."""

from collections.abc import Callable, Mapping
from typing import Any

from hyopt.catalog import choices, groups
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.problem import Problem


def operator_groups() -> list[str]:
    """The groups whose components fill an algorithm's slots."""
    kinds = {group: next(iter(choices(group).values())) for group in groups() if group != "algo"}
    return [group for group, kind in kinds.items() if issubclass(kind, Part)]


def with_operators(
    algorithm: Algorithm,
    problem: Problem,
    operators: Mapping[str, Any],
    adjust: Callable[[Part, Mapping[str, Any]], Part] = lambda picked, settings: picked.replace(**settings),
) -> tuple[Algorithm, list[str]]:
    """The algorithm with every slot filled, and the groups of the `operators` that it has no use for.

    Settings that come without a name adjust the operator that is picked for the problem.
    """
    unnamed = {group for group, each in operators.items() if isinstance(each, Mapping) and "name" not in each}
    chosen = {group: each for group, each in operators.items() if group not in unnamed}
    resolved = algorithm.resolved(problem, chosen)
    picked = {part.group: part for part in reversed([*resolved.parts()])}
    if adjusted := {group: adjust(picked[group], operators[group]) for group in unnamed & picked.keys()}:
        resolved = algorithm.resolved(problem, chosen | adjusted)
    return resolved, [group for group in operators if group not in picked]
