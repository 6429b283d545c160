"""Standard instances with their best known values, and runs of several seeds."""

import csv
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import hyopt
from benchmarks.harness import data_folder

SEEDS = range(1, 6)


def load(kind: str, name: str) -> Any:
    """An instance named as in best_known.csv, with its kernels compiled."""
    file, _, instance = name.partition("#")
    problem = hyopt.build("problem", kind, file=data_folder() / file, instance=int(instance or 1)).load()
    hyopt.solve(problem, evaluations=10_000)
    return problem


def gap(name: str, value: float) -> float:
    """Percent from the best known value."""
    return 100 * abs(value / _best_known()[name] - 1)


def short(name: str) -> str:
    return name.split("/")[1].split(".")[0]


def over_seeds(search: Callable[[int], float]) -> tuple[float, float]:
    """The mean value and the median seconds of a search."""
    values, times = [], []
    for seed in SEEDS:
        start = time.perf_counter()
        values.append(search(seed))
        times.append(time.perf_counter() - start)
    return float(np.mean(values)), float(np.median(times))


@cache
def _best_known() -> dict[str, float]:
    with (data_folder() / "best_known.csv").open() as rows:
        return {row["file"]: float(row["best_known"]) for row in csv.DictReader(rows)}
