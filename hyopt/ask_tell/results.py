"""A result from the values that were told."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from hyopt.ask_tell.points import Point, Points
from hyopt.core.constraints import total_violation
from hyopt.core.errors import InputError
from hyopt.core.problem import Problem
from hyopt.core.result import Candidate, Curve, Result, Spent, StopReason
from hyopt.core.run.finalists import candidate, warn_of_violation
from hyopt.core.trials import Trials
from hyopt.reports.result import search_page


def result_of(
    points: Points, problem: Problem, top_k: int, reason: StopReason, seed: int, settings: dict[str, Any]
) -> Result:
    sign = 1.0 if problem.maximize else -1.0
    top = [_candidate(problem, group) for group in points.ranked(sign)[:top_k]]
    if not top:
        raise InputError("No value has been told yet, other than of failures. Call ask, and then tell.")
    if top[0].violation:
        warn_of_violation(top[0].violation)
    top = [entry for entry in top if not entry.violation] or top[:1]
    rows, values, constraints = points.columns(points.told())
    feasible = (constraints <= 0).all(axis=1)
    best = np.fmax.accumulate(np.where(feasible, sign * values, np.nan))
    calls = np.flatnonzero(~np.isnan(best))
    return Result(
        top=top,
        ranking=np.array([entry.row for entry in top]),
        ranking_values=np.array([entry.value for entry in top]),
        stop_reason=reason,
        spent=Spent(len(values), len(values), 0, int(np.isnan(values).sum()), 0.0, 0.0),
        curve=Curve(calls + 1, np.zeros(len(calls)), sign * best[calls]),
        seed=seed,
        settings=settings,
        method=settings["algo"]["name"],
        calls=Trials(problem.space, rows, values, constraints if problem.has_constraints else None),
        page=search_page,
    )


def _candidate(problem: Problem, group: list[Point]) -> Candidate:
    values = np.array([point.value for point in group], float)
    stderr = float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    entry = candidate(problem, group[0].row, values.mean(), stderr if problem.noisy else None)
    return replace(entry, violation=max(total_violation(point.constraints) for point in group))
