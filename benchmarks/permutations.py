"""Quadratic assignment, tours and flow shops, against SciPy, OR-Tools, LKH and the best known values."""

import subprocess
import sys
import time
from functools import partial
from typing import Any

import elkai
import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist

import hyopt
from benchmarks.harness import Table, data_folder
from benchmarks.instances import gap, load, over_seeds, short
from hyopt.problems.classic.formats.qaplib import read_qap
from hyopt.problems.classic.formats.tsplib import read_tsplib

SECONDS = 5
_MEMORY = """
import hyopt, re
problem = hyopt.build("problem", "{}", n={}).load()
hyopt.solve(problem, threads=1, evaluations={})
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def measure() -> list[Table]:
    flow_shops = [f"flowshop/tai50_10.txt#{number}" for number in (1, 5, 10)]
    return [
        Table(
            "Quadratic assignment",
            """Mean gap to the best known value over five seeds. SciPy restarts its FAQ method from random points
            for 5 s; hyopt has 2.5 s.""",
            ["Instance", "SciPy, 5 s", "hyopt, 2.5 s"],
            [_assignment(f"qaplib/{name}.dat") for name in ("kra30a", "tai50a", "tai100a")],
            ["scipy"],
        ),
        Table(
            "Travelling salesman",
            """Mean gap to the optimum after 5 s, over five seeds. OR-Tools runs guided local search on a matrix; it
            takes no seed, so each seed renumbers the cities. LKH, through elkai, makes one run of its own length.""",
            ["Instance", "OR-Tools", "hyopt", "LKH", "LKH's seconds"],
            [_tour(f"tsplib/{name}.tsp") for name in ("a280", "pcb442", "dsj1000", "pr1002")],
            ["ortools", "elkai"],
        ),
        Table(
            "Flow shop, 50 jobs on 10 machines",
            "Mean gap to the best known makespan after 5 s, over five seeds.",
            ["Instance", "hyopt"],
            [
                [name.split("/")[1], _percent(name, partial(_ours, load("flowshop", name), SECONDS))]
                for name in flow_shops
            ],
        ),
        Table(
            "Memory",
            "The peak resident size of a new process, on generated instances.",
            ["Problem", "Size", "Moves", "MB"],
            [
                _memory(*case)
                for case in [("maxcut", 800, 10**6), ("maxcut", 800, 10**9), ("tsp", 20_000, 5 * 10**7)]
            ],
        ),
    ]


def _ours(problem: Any, seconds: float, seed: int) -> float:
    return hyopt.solve(problem, seconds=seconds, seed=seed, threads=1).value


def _percent(name: str, search: Any) -> str:
    return f"{gap(name, over_seeds(search)[0]):.2f}%"


def _assignment(name: str) -> list[object]:
    flows, distances = read_qap(data_folder() / name)

    def restarts(seed: int) -> float:
        options, end, best = (
            {"P0": "randomized", "rng": np.random.default_rng(seed)},
            time.perf_counter() + SECONDS,
            np.inf,
        )
        while time.perf_counter() < end:
            best = min(best, quadratic_assignment(flows, distances, options=options).fun)
        return best

    return [
        short(name),
        _percent(name, restarts),
        _percent(name, partial(_ours, load("qap", name), SECONDS / 2)),
    ]


def _tour(name: str) -> list[object]:
    problem, (points, metric) = load("tsp", name), read_tsplib(data_folder() / name)
    exact = cdist(points, points)
    matrix = (np.ceil(exact) if metric == "CEIL_2D" else np.floor(exact + 0.5)).astype(int)
    start = time.perf_counter()
    tour = elkai.Coordinates2D(dict(enumerate(map(tuple, points.tolist())))).solve_tsp(runs=1)[:-1]
    lkh = f"{gap(name, problem.evaluate(tour)):.2f}%", f"{time.perf_counter() - start:.1f}"
    return [
        short(name),
        _percent(name, partial(_guided, matrix)),
        _percent(name, partial(_ours, problem, SECONDS)),
        *lkh,
    ]


def _guided(matrix: np.ndarray, seed: int) -> float:
    order = np.random.default_rng(seed).permutation(len(matrix))
    manager = pywrapcp.RoutingIndexManager(len(matrix), 1, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(matrix[np.ix_(order, order)].tolist()))
    settings = pywrapcp.DefaultRoutingSearchParameters()
    settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    settings.local_search_metaheuristic = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    settings.time_limit.FromSeconds(SECONDS)
    return model.SolveWithParameters(settings).ObjectiveValue()


def _memory(kind: str, size: int, moves: int) -> list[object]:
    kilobytes = subprocess.check_output([sys.executable, "-c", _MEMORY.format(kind, size, moves)])
    return [kind, f"{size:,}", f"{moves:,}", int(kilobytes) // 1024]
