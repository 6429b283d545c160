"""The default method against pycma with IPOP restarts, on the 24 BBOB functions."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import cma
import ioh
import numpy as np

import hyopt
from benchmarks.harness import Table

FUNCTIONS = range(1, 25)
DIMENSIONS = (2, 3, 5, 10, 20, 40)
INSTANCES = (11, 12)
"""The defaults were set on instances 1 to 5, in 3, 8 and 16 dimensions."""
TARGETS = np.logspace(2, -8, 51)
EVALUATIONS = 1000
"""For each dimension."""
GROUPS = {
    "Separable": range(1, 6),
    "Mildly conditioned": range(6, 10),
    "Ill conditioned": range(10, 15),
    "Multimodal, with a trend": range(15, 20),
    "Multimodal, without": range(20, 25),
}
Solver = Callable[[Any, int, int], None]


class Run(NamedTuple):
    share: float
    """Of the targets."""
    cpu_seconds: float


def with_hyopt(function: Any, evaluations: int, seed: int, algo: Any = "auto") -> None:
    space, target = hyopt.Reals(function.bounds.lb, function.bounds.ub), function.optimum.y + TARGETS[-1]
    hyopt.minimize(lambda x: function(x), space, algo, evaluations=evaluations, seed=seed, target=target)


def with_pycma(function: Any, evaluations: int, seed: int) -> None:
    """As in pycma's own BBOB experiments: a step of 2 from a random point of [-4, 4]."""
    rng = np.random.default_rng(seed)
    options = {"bounds": [-5, 5], "maxfevals": evaluations, "ftarget": function.optimum.y + TARGETS[-1]}
    options |= {"seed": seed, "verbose": -9, "verb_log": 0}
    cma.fmin2(function, lambda: rng.uniform(-4, 4, function.meta_data.n_variables), 2, options, restarts=9)


def run(solver: Solver, number: int, dimension: int, instance: int, evaluations: int) -> Run:
    function, began = ioh.get_problem(number, instance, dimension), time.process_time()
    solver(function, evaluations * dimension, 100 * instance + number)
    error = function.state.current_best.y - function.optimum.y
    return Run(float(np.mean(error <= TARGETS)), time.process_time() - began)


def runs(solver: Solver, evaluations: int) -> Any:
    """By dimension, function, instance, and field of `Run`."""
    return np.array(
        [
            [
                [run(solver, number, size, instance, evaluations) for instance in INSTANCES]
                for number in FUNCTIONS
            ]
            for size in DIMENSIONS
        ]
    )


def measure() -> list[Table]:
    run(with_hyopt, 1, 2, 1, EVALUATIONS)
    entrants = [(with_pycma, EVALUATIONS), (with_hyopt, EVALUATIONS // 2), (with_hyopt, EVALUATIONS)]
    results = [runs(*entrant) for entrant in entrants]
    parts = {f"{size} dimensions": np.s_[index] for index, size in enumerate(DIMENSIONS)}
    parts |= {name: np.s_[:, numbers.start - 1 : numbers.stop - 1] for name, numbers in GROUPS.items()}
    rows = [
        [name, *(f"{result[part][..., 0].mean():.1%}" for result in results)]
        for name, part in (parts | {"All": np.s_[:]}).items()
    ]
    return [
        Table(
            "BBOB",
            f"""The share of {len(TARGETS)} targets, from 100 to 1e-8 above the optimum, that a run reaches within
            so many evaluations for each dimension. All 24 functions, on instances {INSTANCES}; the defaults were
            set on others. Runs end at the last target, and their CPU time includes the function's.""",
            ["Functions", "pycma IPOP, 1,000", "`auto`, 500", "`auto`, 1,000"],
            [*rows, ["CPU seconds", *(f"{result[..., 1].sum():.0f}" for result in results)]],
            ["cma", "ioh"],
        )
    ]
