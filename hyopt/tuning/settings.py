"""From a point of the tuned space, such as `{"crossover": "hux", "mutation.rate": 0.02}`, to a method."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hyopt.analysis.records import flattened, hoisted
from hyopt.catalog import build
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import slots
from hyopt.solving import operator_groups, with_operators

_CHECKED_POINTS = 300


def configured(
    base: Algorithm, problem: Problem, point: Mapping[str, Any]
) -> tuple[Algorithm, dict[str, Any]]:
    """The method with every slot filled, and the part of the point that it uses.

    As in a sweep, a name applies where it is used: `selection.size` counts only with a selection that has a size.
    """
    groups, used = operator_groups(), {}
    values = {name.removeprefix("algo."): value for name, value in point.items()}

    def adjusted(part: Part, prefix: str) -> Any:
        keys = [key for key in type(part).model_fields if slots(type(part)).get(key, "algo") == "algo"]
        own = {key: values[prefix + key] for key in keys if prefix + key in values}
        used.update({prefix + key: value for key, value in own.items()})
        return part.replace(**own) if own else part

    def adjusted_inside(part: Part) -> Any:
        inner = {
            key: adjusted(adjusted_inside(each), f"{key}.") for key, each in part if isinstance(each, Part)
        }
        return part.replace(**inner) if inner else part

    if "algo" in values:
        used["algo"], chosen = values["algo"], build("algo", values["algo"])
        base = base if chosen.name == base.name else chosen
    operators = {group: values[group] for group in groups if group in values}
    algorithm, unused = with_operators(adjusted(base, ""), problem, operators)
    used |= {group: choice for group, choice in operators.items() if group not in unused}
    algorithm = adjusted_inside(algorithm)
    return algorithm, {name: point[name] for name in point if name.removeprefix("algo.") in used}


def check_space(base: Algorithm, problem: Problem, space: Parameters) -> None:
    """Refuse a name that nothing uses, and a choice that never gives a valid method."""
    if base.name == "auto" and "algo" not in space.names:
        raise InputError("auto has no settings to tune. Name a method, such as ga or sa.")
    used, known = set[str](), {*operator_groups(), "algo"}
    faults: dict[object, InputError | None] = {}
    for row in space.sample(np.random.default_rng(0), _CHECKED_POINTS):
        choices = [None, *((index, row[index]) for index in np.flatnonzero(space.unordered))]
        try:
            algorithm, point = configured(base, problem, space.decode(row))
        except InputError as error:
            faults = dict.fromkeys(choices, error) | faults
        else:
            faults |= dict.fromkeys(choices)
            used |= point.keys()
            known |= flattened(hoisted({"algo": algorithm.settings()})).keys()
    for fault in filter(None, faults.values()):
        raise fault
    for name in (name for name in space.names if name not in used):
        if name in known:
            raise InputError(f"{base.label()} uses no {name}. Leave it out of the space.")
        raise unknown_name(
            f"setting of {base.label()}", name, sorted(key.removeprefix("algo.") for key in known)
        )


def point_of(algorithm: Algorithm, space: Parameters) -> dict[str, Any]:
    """The values that a resolved method has for those parameters that can take them."""
    flat = flattened(hoisted({"algo": algorithm.settings()}))
    values = {name: flat.get(name, flat.get(f"algo.{name}")) for name in space.names}
    return {
        name: value for name, value in values.items() if space.parameters[name].coordinate(value) is not None
    }
