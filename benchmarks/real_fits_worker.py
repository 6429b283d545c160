"""Times the fits of whichever hyopt it can import. Each line of input names a table and a subset."""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import hyopt

SPLITS, EVALUATIONS = 100, 20_000
SHORTER = {"adult": 2_000}
CELLS = ("true_positive", "true_negative", "false_positive", "false_negative")


@cache
def load(folder: str, name: str, weighted: bool = False, model: str = "plain") -> hyopt.VariableSelection:
    case = pd.read_csv(f"{folder}/decisions/cases.csv", index_col="name").loc[name]
    frame, costs = (pd.read_csv(f"{folder}/{case[key]}") for key in ("data", "costs"))
    settings: dict[str, Any] = {"costs": costs, "payoff": {cell: float(case[cell]) for cell in CELLS}}
    if hasattr(hyopt, "Search"):  # These give the objective of 0.1.0, which has neither.
        settings |= {"model": model, "min_level_rows": 1}
    if weighted:
        frame["weight"], settings["weight"] = np.random.default_rng(0).uniform(0.5, 1.5, len(frame)), "weight"
    return hyopt.VariableSelection(frame, case.outcome, **settings)


def given_splits(problem: hyopt.VariableSelection) -> np.ndarray:
    return np.random.default_rng(0).random((SPLITS, len(problem.table.outcome))) < 2 / 3


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(folder: str, name: str, names: list[str]) -> dict[str, Any]:
    problem = load(folder, name)
    splits = given_splits(problem)
    utilities = problem.utilities(names, splits[:10])
    limited = problem.replace(require=names[:-2], max_variables=len(names))
    spent = hyopt.solve(
        limited, evaluations=SHORTER.get(name, EVALUATIONS), threads=1, rescore=2, **_quiet()
    ).spent
    return {
        "given": cpu_seconds(lambda: problem.utilities(names, splits)) / SPLITS,
        "searched": spent.cpu_seconds / spent.evaluations,
        "utilities": utilities.tolist(),
    }


def _quiet() -> dict[str, bool]:
    return {"progress": False, "polish": False} if hasattr(hyopt, "Search") else {}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(measure(*json.loads(line))), flush=True)
