"""The tables of Mühlenbein and Zimmermann, computed afresh, and searches measured on the same functions."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from hyopt.analysis.passage import Chain, best_beta, best_schedule, gap_estimate
from hyopt.analysis.passage.tuning import downhill_schedule
from hyopt.core.budget import Steps
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.registry import build
from hyopt.core.run.loop import run
from hyopt.problems.classic.unitation import Unitation

Row = dict[str, Any]

LENGTHS = (8, 16, 24, 32, 64, 96, 128)
PRINTED_BETAS = {1: (0.8, 1.8, 2.3, 2.6, 3.3, 3.8, 4.1), 3: (0.0, 0.2, 0.9, 1.4, 2.2, 2.6, 2.9)}
PRINTED_SIZES = {"f1": 4, "f2": 5, "f3": 4}
MEASURED_JUMPS = ((16, 1), (16, 3), (32, 1), (32, 3), (64, 1), (128, 1))
# The paper gives no settings for either method.
MEASURED = {
    "vns": ({"name": "vns", "sizes": 5}, 5_000_000),
    "umda": ({"name": "umda", "population": 128}, 25_600),
}


def jump(n: int, gap: int, line: bool = False) -> Chain:
    return Chain(_load("jump", n=n, gap=gap, line=line).table, line=line)


def exact_tables() -> dict[str, list[Row]]:
    """The rows of Tables 1 to 5."""
    return {
        "table1": [_constant_beta(n, gap) for n, gap in product(LENGTHS, (1, 3))],
        "table2": [
            {"n": n, **{f"gap {gap}": jump(n, gap).resized(gap + 1).time(10) for gap in (1, 2, 3)}}
            for n in LENGTHS
        ],
        "table3": [
            {
                "size": size,
                "β": beta,
                **{f"n = {n}": jump(n, 0).resized(size).time(beta) for n in (32, 64, 128)},
            }
            for beta, size in product((10, math.inf), range(1, 6))
        ],
        "table4": [{"n": n, **{f"gap {gap}": _scheduled(jump(n, gap)) for gap in (1, 3)}} for n in LENGTHS],
        "table5": [row for name in PRINTED_SIZES for row in _rugged(name)],
    }


def measured_table(runs: int, seed: int) -> list[Row]:
    """Mean steps of VNS and UMDA, beside the exact times of the paper's three ways to search."""
    problems = {f"Jump {n}, {gap}": (_load("jump", n=n, gap=gap), gap + 1) for n, gap in MEASURED_JUMPS}
    problems |= {name: (_load("unitation", values=name), size) for name, size in PRINTED_SIZES.items()}
    rows = []
    for name, (problem, size) in problems.items():
        chain = Chain(problem.table)
        row: Row = {
            "function": name,
            "best β": chain.time(best_beta(chain)),
            "best schedule": _scheduled(chain),
        }
        row["wide"] = chain.resized(size).time()
        for method in MEASURED:
            row |= _measure(problem, method, range(seed, seed + runs))
        rows.append(row)
    return rows


def _measure(problem: Unitation, method: str, seeds: range) -> Row:
    """The steps of all runs for each success, so that failures count against a method."""
    settings, limit = MEASURED[method]
    algorithm, budget = build("algo", settings), Steps(limit=limit, target=problem.optimum)
    hooks = Hooks(start=np.zeros(problem.space.length, int) if method == "vns" else None)
    results = [run(problem, algorithm, budget, RunOptions(seed=seed, threads=1), hooks) for seed in seeds]
    steps = np.array([result.spent.steps for result in results])
    hits = np.array([result.stop_reason == "target" for result in results])
    solved = int(hits.sum())
    mean = steps.sum() / (solved or math.nan)
    error = (steps - mean * hits).std(ddof=1) * math.sqrt(len(steps)) / (solved or math.nan)
    return {method: float(mean), f"{method} ±": float(error), f"{method} solved": solved}


def _constant_beta(n: int, gap: int) -> Row:
    chain, printed = jump(n, gap), PRINTED_BETAS[gap][LENGTHS.index(n)]
    best = best_beta(chain)
    paper = {"paper's β": printed, "τ": chain.time(printed), "eq. 26": gap_estimate(n, gap, printed)}
    return {"n": n, "gap": gap, **paper, "best β": best, "τ at the best β": chain.time(best)}


def _scheduled(chain: Chain) -> float:
    return chain.time(best_schedule(chain))


def _rugged(name: str) -> Iterator[Row]:
    chain, size = Chain(_load("unitation", values=name).table), PRINTED_SIZES[name]
    rule = downhill_schedule(chain)
    times = {"the paper's schedule": chain.time(rule)}
    if name == "f3":
        times["the same, β = 2 at the 7"] = chain.time(np.where(chain.values == 7, 2, rule))
        times["best schedule"] = chain.time(best_schedule(chain))
    times[f"size {size}, β = inf"] = chain.resized(size).time()
    for search, time in times.items():
        yield {"function": name, "search": search, "τ": time, "std": time.std}


def _load(name: str, **settings: Any) -> Unitation:
    return build("problem", name, **settings).load()
