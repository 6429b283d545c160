"""Quadratic assignment, against the best known values and SciPy."""

import time

import numpy as np
from scipy.optimize import quadratic_assignment

from benchmarks.harness import Table, data_folder
from benchmarks.instances import (
    CPU_SECONDS,
    DEFAULT_RUNS,
    GAP_COLUMNS,
    default_runs,
    gap,
    gap_rows,
    names,
    short,
)
from hyopt.problems.classic.formats.qaplib import read_qap


def measure() -> list[Table]:
    runs = {name: default_runs("qap", name) for name in names("qaplib/*")}
    return [
        Table("Assignments: gap to the best known", DEFAULT_RUNS, GAP_COLUMNS, gap_rows([*runs.values()])),
        Table(
            "Against SciPy",
            f"SciPy restarts its FAQ method from random points for {CPU_SECONDS} CPU seconds, once.",
            ["Instance", "SciPy's gap", "hyopt's mean gap"],
            [
                [short(name), f"{gap(name, _restarts(name)):.3f}%", f"{np.mean(runs[name].gaps):.3f}%"]
                for name in [*runs][-6:]
            ],
            ["scipy"],
        ),
    ]


def _restarts(name: str) -> float:
    flows, distances = read_qap(data_folder() / name)
    options, best = {"P0": "randomized", "rng": np.random.default_rng(1)}, np.inf
    end = time.process_time() + CPU_SECONDS
    while time.process_time() < end:
        best = min(best, quadratic_assignment(flows, distances, options=options).fun)
    return best
