"""Standard instances with their best known values, and runs of several seeds."""

import csv
import re
import time
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import hyopt
from benchmarks.harness import data_folder

SEEDS = range(1, 6)
CPU_SECONDS = 5
DEFAULT_RUNS = f"""Default settings, {CPU_SECONDS} CPU seconds, {len(SEEDS)} seeds. A run stops once it has the
best known value, and its time leaves out reading the instance and building the problem."""
GAP_COLUMNS = ["Instance", "Size", "Mean gap", "Worst gap", "Runs at the best known", "Their mean seconds"]


class Runs(NamedTuple):
    """The default method's runs on one instance, or on several."""

    label: str
    size: str
    gaps: list[float]
    seconds: list[float]
    """Of those that reached the best known value."""

    def row(self) -> list[object]:
        gaps = f"{np.mean(self.gaps):.3f}%", f"{max(self.gaps):.3f}%"
        seconds = f"{np.mean(self.seconds):.2f}" if self.seconds else ""
        return [self.label, self.size, *gaps, f"{len(self.seconds)} of {len(self.gaps)}", seconds]


def default_runs(kind: str, name: str) -> Runs:
    problem, target = load(kind, name), best_known(name)
    results = [hyopt.solve(problem, cpu=CPU_SECONDS, target=target, seed=seed, threads=1) for seed in SEEDS]
    seconds = [result.spent.cpu_seconds for result in results if result.stop_reason == "target"]
    return Runs(
        short(name), f"{problem.space.length:,}", [gap(name, result.value) for result in results], seconds
    )


def pooled(label: str, runs: Sequence[Runs]) -> Runs:
    sizes = runs[0].size if runs[0].size == runs[-1].size else f"{runs[0].size} to {runs[-1].size}"
    gaps, seconds = [gap for one in runs for gap in one.gaps], [time for one in runs for time in one.seconds]
    return Runs(f"{label} ({len(runs)})", sizes, gaps, seconds)


def gap_rows(runs: Sequence[Runs]) -> list[list[object]]:
    """A row for each instance that a run missed, one for the others, and one for all."""
    missed, solved = ([one for one in runs if any(one.gaps) == misses] for misses in (True, False))
    groups = [
        pooled(label, some) for label, some in [("The others", solved), ("All", runs)] if some and missed
    ]
    return [one.row() for one in [*missed, *groups] or [pooled("All", runs)]]


def names(pattern: str) -> list[str]:
    """The instances of best_known.csv that match, from the smallest."""
    matching = [name for name in _listed() if fnmatch(name, pattern)]
    return sorted(matching, key=size)


def size(name: str) -> int:
    return int(_listed()[name]["size"].partition("x")[0])


def best_known(name: str) -> float:
    return float(_listed()[name]["best_known"])


def load(kind: str, name: str) -> Any:
    """An instance named as in best_known.csv, with its kernels compiled."""
    file, _, instance = name.partition("#")
    problem = hyopt.build("problem", kind, file=data_folder() / file, instance=int(instance or 1)).load()
    hyopt.solve(problem, evaluations=10_000)
    return problem


def gap(name: str, value: float) -> float:
    """Percent short of the best known value."""
    return 100 * (
        value / best_known(name) - 1 if _listed()[name]["sense"] == "min" else 1 - value / best_known(name)
    )


def short(name: str) -> str:
    return re.sub(r".*/|\.\w+", "", name)


def over_seeds(search: Callable[[int], float]) -> tuple[float, float]:
    """The mean value and the median seconds of a search."""
    values, times = [], []
    for seed in SEEDS:
        start = time.perf_counter()
        values.append(search(seed))
        times.append(time.perf_counter() - start)
    return float(np.mean(values)), float(np.median(times))


@cache
def _listed() -> dict[str, dict[str, str]]:
    with (data_folder() / "best_known.csv").open() as rows:
        return {row["file"]: row for row in csv.DictReader(rows)}
