"""How close a run came: top-k recovery, regret, and the work that it took to reach a target."""

from dataclasses import replace

import numpy as np

from hyopt.analysis.truth import Truth
from hyopt.core.arrays import Array, Floats
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.problem import Problem
from hyopt.core.result import Result
from hyopt.core.rng import stream_key
from hyopt.core.run.setup import TRUTH_RANKING

DEPTHS = (1, 5, 10, 20)
_ROUNDING = 1e-12


def recovery(ranking: Array, truth: Truth, k: int, values: Floats | None = None) -> float:
    """The share of the true k best among the first k of a ranking.

    Any of the solutions that tie for k-th place may fill the places that are left. Giving the ranking's
    exact `values` also finds ties that lie below the stored top.
    """
    k, sign = min(k, len(truth.values)), 1 if truth.maximize else -1
    true = sign * truth.values[:k]
    found = sign * (truth.lookup(ranking[:k]) if values is None else values[:k])

    def ahead(numbers: Floats) -> int:
        return int(np.sum((numbers > true[-1]) & ~_equal(numbers, true[-1])))

    return (ahead(found) + min(int(_equal(found, true[-1]).sum()), k - ahead(true))) / k


def scored(result: Result, problem: Problem, truth: Truth | None, top_k: int = 20) -> Result:
    """The result with every metric that can be known. One that cannot is absent."""
    metrics = dict(result.metrics)
    value, optimum = result.value, None if problem.noisy else problem.optimum
    if truth:
        exact = None if problem.noisy else result.ranking_values
        for name, k in {"k": top_k, **{str(depth): depth for depth in DEPTHS}}.items():
            # A table that is shorter than usual lists the whole space.
            if k <= len(truth.values) or len(truth.values) < TRUTH_RANKING:
                metrics[f"top_{name}_recovery"] = recovery(result.ranking, truth, k, exact)
        optimum = float(truth.values[0])
        if problem.noisy:
            value = truth.lookup(result.best.row[None])[0]
        if np.isnan(value) and truth.replicates and result.stop_reason != "interrupted":
            value = shared_replicates(
                problem, result.best.row[None], stream_key(None, "truth"), truth.replicates
            ).mean()
            result = replace(
                result, spent=replace(result.spent, rescoring=result.spent.rescoring + truth.replicates)
            )
    if optimum is not None and np.isfinite(value):
        regret = (
            0.0 if _equal(value, optimum) else float(optimum - value if problem.maximize else value - optimum)
        )
        metrics |= {"regret": regret, **({"gap": regret / abs(optimum)} if optimum else {})}
    return replace(result, metrics=metrics | _to_target(result, problem, optimum))


def _to_target(result: Result, problem: Problem, optimum: float | None) -> dict[str, float]:
    """The target is the budget's, or else the optimum. A noisy objective only seems to reach its optimum."""
    evaluations, seconds = result.spent.evaluations, result.spent.seconds
    if result.stop_reason != "target":
        if optimum is None or problem.noisy or result.settings["budget"]["target"] is not None:
            return {}
        curve = result.curve
        if not (reached := np.flatnonzero(np.isclose(curve.values, optimum, rtol=1e-9, atol=0))).size:
            return {}
        evaluations, seconds = int(curve.evaluations[reached[0]]), float(curve.seconds[reached[0]])
    return {"evaluations_to_target": evaluations, "seconds_to_target": seconds}


def _equal(numbers: Floats | float, other: float) -> Array:
    return np.asarray(np.isclose(numbers, other, rtol=_ROUNDING, atol=0))
