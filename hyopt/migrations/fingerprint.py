"""The fingerprints that release 0.1.0 gave, by which its checkpoints, configs, sweeps and truths name a problem.

It took them from class names and from what the kernels held, which are made here again from `Problem.inputs`.
Those of functions cannot be made again, since they digest the bytecode of an earlier Python.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hyopt.migrations.format import Content


def of_format_1(problem: Any) -> list[str]:
    """Each fingerprint that a problem with these inputs may have had."""
    inputs, own_class = problem.inputs(), type(problem)
    kind = _kind(inputs)
    if kind == "selection" and "model" in inputs:  # It had only the plain model in one stage.
        return []
    if kind == "selection":
        return [_digest(inputs["version"], inputs["table"], *_decision(inputs), *_pricing(inputs))]
    if kind in _CLASSIC:
        names, parts_of = _CLASSIC[kind]
        parts = _tour(problem.landscape()) if parts_of is None else parts_of(inputs)
        return [
            _digest(name, problem.maximize, *parts) for name in dict.fromkeys([own_class.__name__, *names])
        ]
    state = [part for item in sorted(vars(problem).items()) for part in item]
    return [_digest(own_class.__qualname__, problem.space.low, problem.space.high, *state)]


def as_in_format_1(problem: Any, fingerprints: list[str]) -> Any:
    """A selection that names no model, with the defaults of 0.1.0 if those give it one of the fingerprints."""
    if type(problem).__name__ == "VariableSelection" and problem.given["model"] is None:
        earlier = problem.replace(table=replace(problem.table, min_level_rows=1), model="plain")
        # Once it has been resumed, a checkpoint has today's traits.
        if set(fingerprints) & set(of_format_1(earlier)) or set(fingerprints) == set(earlier.traits()):
            return earlier
    return problem


def varied_by_processor(problem: Any) -> bool:
    """Whether it has parallel edges. The fingerprint took them in the order that an unstable sort left them in."""
    inputs = problem.inputs()
    if _kind(inputs) != "quadratic":
        return False
    return len(np.unique(np.sort(inputs["pairs"], axis=1), axis=0)) < len(inputs["pairs"])


def _kind(inputs: Content) -> str | None:
    return inputs["problem"] if isinstance(inputs.get("problem"), str) else None


def _digest(*parts: object) -> str:
    summary = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            summary.update(f"{part.dtype}{part.shape}".encode())
            summary.update(np.ascontiguousarray(part).data)
        else:
            summary.update(repr(part).encode())
    return summary.hexdigest()[:20]


def _decision(inputs: Content) -> list[Any]:
    cutoff, payoffs = inputs["cutoff"], inputs["payoff"]
    false_alarm = payoffs[0, 0] - payoffs[0, 1]
    break_even = false_alarm / (false_alarm + payoffs[1, 1] - payoffs[1, 0])
    favorite = float(break_even if isinstance(cutoff, str) else cutoff)
    cutoffs = np.sort(np.append(np.arange(101) / 100, favorite))
    nearest = np.argsort(np.abs(cutoffs - favorite).round(12), kind="stable")
    candidates = nearest if cutoff in ("modeling", "validation") else nearest[:1]
    return [cutoffs, favorite, candidates, int(cutoff != "validation"), payoffs, inputs["prevalence"]]


def _pricing(inputs: Content) -> list[Any]:
    own, group, group_cost = inputs["costs"]
    group_cost = np.append(group_cost, 0.0)
    limits = inputs["max_cost"] * (1 + 1e-12), inputs["max_variables"]
    return [own, group % len(group_cost), group_cost, inputs["required"], *limits]


def _unitation(inputs: Content) -> list[Any]:
    return [np.append([math.nan] * inputs["line"], inputs["values"])]


def _quadratic(inputs: Content) -> list[Any]:
    linear, pairs, weights = inputs["linear"], inputs["pairs"], inputs["weights"]
    loops = pairs[:, 0] == pairs[:, 1]
    owners, partners = np.concatenate([pairs[~loops], pairs[~loops, ::-1]]).T
    order = np.argsort(owners * len(linear) + partners)
    return [
        linear + np.bincount(pairs[loops, 0], weights[loops], len(linear)),
        np.searchsorted(owners[order], np.arange(len(linear) + 1)).astype(np.uint64),
        partners[order].astype(np.uint32),
        np.tile(weights[~loops], 2)[order],
    ]


def _qap(inputs: Content) -> list[Any]:
    matrices = inputs["flows"], inputs["distances"]
    return [np.array([m, m.T, np.add.outer(m.diagonal(), m.diagonal()) - m - m.T]) for m in matrices]


class _Verbatim(str):
    __repr__ = str.__str__


def _tour(tour: Any) -> list[Any]:
    """This one reads the landscape, since its near cities come from a triangulation."""
    rule, table = tour.distances
    return [_Verbatim(f"Distances(rule={rule}, table={table!r})"), tour.near, tour.symmetric]


_CLASSIC: dict[Any, tuple[tuple[str, ...], Callable[[Content], list[Any]] | None]] = {
    "unitation": (("Unitation", "Jump"), _unitation),
    "quadratic": (("Quadratic", "Qubo", "MaxCut"), _quadratic),
    "qap": (("Qap",), _qap),
    "flowshop": (("FlowShop",), lambda inputs: [inputs["times"].T]),
    "tsp": (("Tsp",), None),
}
