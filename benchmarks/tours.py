"""Tours, against the optima and LKH."""

import time
from typing import Any

import numpy as np
from elkai import _elkai  # The public call takes none of LKH's settings, and only one metric.

import hyopt
from benchmarks.harness import Table, data_folder
from benchmarks.instances import (
    CPU_SECONDS,
    DEFAULT_RUNS,
    GAP_COLUMNS,
    SEEDS,
    best_known,
    default_runs,
    gap,
    gap_rows,
    names,
    short,
    size,
)
from hyopt.problems.classic.formats.tsplib import read_tsplib

_QUICK = {"CANDIDATE_SET_TYPE": "DELAUNAY", "INITIAL_PERIOD": 100}
LKH_RUNS = [
    ("Quick, first tour", {**_QUICK, "MAX_TRIALS": 1}, 20_000),
    (f"Quick, {CPU_SECONDS} s of trials", {**_QUICK, "TIME_LIMIT": CPU_SECONDS}, 20_000),
    ("Default, first tour", {"MAX_TRIALS": 1}, 6000),
    ("Default, whole run", {}, 1300),
]
"""With the most cities on which each is run."""
MANY_CITIES = 100_000


def measure() -> list[Table]:
    symmetric = names("tsplib/*.tsp")
    groups = {
        "Up to 3,500 cities": [name for name in symmetric if size(name) <= 3500],
        "More cities": [name for name in symmetric if size(name) > 3500],
        "Asymmetric": names("tsplib/*.atsp"),
    }
    return [
        *(
            Table(
                f"{title}: gap to the optimum",
                DEFAULT_RUNS,
                GAP_COLUMNS,
                gap_rows([default_runs("tsp", name) for name in group]),
            )
            for title, group in groups.items()
        ),
        Table(
            "Against LKH",
            """One run of each at equal CPU times, which include building the problem from coordinates. LKH's quick
            settings are Delaunay candidates and an initial period of 100; its default preprocessing takes quadratic
            time. The last column is hyopt's mean time to come within 1% of the optimum, over five seeds.""",
            ["Instance", "LKH's settings", "Seconds", "LKH's gap", "hyopt's gap", "Share of that time to 1%"],
            [row for name in symmetric if size(name) >= 1000 for row in _against_lkh(name)],
            ["elkai"],
        ),
        Table(
            f"{MANY_CITIES:,} random cities",
            """One run for each time, which includes building the problem. The optimum of n cities in a unit square
            is near 0.7124 √n + 0.55, to about 0.1%.""",
            ["CPU seconds", "Above that estimate"],
            [_many_cities(seconds) for seconds in (5, 20)],
        ),
    ]


def _solve(points: np.ndarray, metric: str, seconds: float, **settings: Any) -> tuple[float, float]:
    """The length, and the CPU seconds from the coordinates on."""
    start = time.process_time()
    problem = hyopt.Tsp(points, metric=metric)
    left = max(seconds - (time.process_time() - start), 1e-3)
    return hyopt.solve(problem, cpu=left, threads=1, **settings).value, time.process_time() - start


def _against_lkh(name: str) -> list[list[object]]:
    (points, metric), optimum, rows = read_tsplib(data_folder() / name), best_known(name), []
    near = [_solve(points, metric, CPU_SECONDS, target=1.01 * optimum, seed=seed) for seed in SEEDS]
    to_near = np.mean([seconds if length <= 1.01 * optimum else np.inf for length, seconds in near])
    for label, settings, most_cities in LKH_RUNS:
        if len(points) <= most_cities:
            tour, seconds = _lkh(points, metric, settings)
            lengths = (
                hyopt.Tsp(points, metric=metric).evaluate(tour),
                _solve(points, metric, seconds, target=optimum)[0],
            )
            gaps = [f"{gap(name, length):.3f}%" for length in lengths]
            rows.append([short(name), label, f"{seconds:.2f}", *gaps, f"{to_near / seconds:.3f}"])
    return rows


def _lkh(points: np.ndarray, metric: str, settings: dict[str, Any]) -> tuple[np.ndarray, float]:
    parameters = "".join(f"{key} = {value}\n" for key, value in {"RUNS": 1, **settings}.items())
    header = f"TYPE : TSP\nDIMENSION : {len(points)}\nEDGE_WEIGHT_TYPE : {metric}\nNODE_COORD_SECTION\n"
    cities = "".join(f"{number} {x} {y}\n" for number, (x, y) in enumerate(points.tolist(), 1))
    start = time.process_time()
    tour = _elkai.solve_problem(f"{parameters}PROBLEM_FILE = :stdin:\n", header + cities)
    return np.array(tour) - 1, time.process_time() - start


def _many_cities(seconds: float) -> list[object]:
    length = _solve(np.random.default_rng(1).random((MANY_CITIES, 2)), "exact", seconds)[0]
    return [seconds, f"{100 * (length / (0.7124 * MANY_CITIES**0.5 + 0.55) - 1):.1f}%"]
