"""Every method through the command line, the Python API and the selector, on a small and a large table."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import hyopt
from benchmarks.harness import Table, seconds
from benchmarks.tables import PAYOFF, simulate

SHAPES = [(250, 8), (25_000, 140)]
EVALUATIONS = 2_000


def measure() -> list[Table]:
    algorithms = [name for name, kind in hyopt.choices("algo").items() if "bits" in kind.spaces]
    rows = {name: [f"`{name}`"] for name in algorithms if name not in ("auto", "exhaustive")}
    for shape in SHAPES:
        frame = simulate(*shape)
        with tempfile.TemporaryDirectory() as folder:
            frame.to_csv(Path(folder, "table.csv"), index=False)
            pd.DataFrame({"variable": frame.columns[:-1], "cost": 0.3}).to_csv(
                Path(folder, "costs.csv"), index=False
            )
            for name, row in rows.items():
                row += [
                    f"{wait:.2f}"
                    for wait in (*_in_python(frame, name), _at_the_command_line(Path(folder), name))
                ]
    interfaces = ["`solve`", "Selector", "Command"]
    return [
        Table(
            "Every method through every interface",
            f"""Seconds from a simulated table, with categories and missing values, to the answer: reading or coding
            it, {EVALUATIONS:,} evaluations and the re-scoring. One run each, on all cores, with compiled kernels and no
            outer folds. The small table is {SHAPES[0][0]:,} × {SHAPES[0][1]}. The large one, {SHAPES[1][0]:,} ×
            {SHAPES[1][1]}, has ten times the rows and the variables of pneumonia14.""",
            ["Method", *(f"{interface}, {size}" for size in ("small", "large") for interface in interfaces)],
            list(rows.values()),
        )
    ]


def _in_python(frame: pd.DataFrame, algo: str) -> tuple[float, float]:
    X, costs = frame.drop(columns="y"), dict.fromkeys(frame.columns[:-1], 0.3)

    def solve(rows: pd.DataFrame = frame, evaluations: int = EVALUATIONS) -> None:
        hyopt.solve(
            hyopt.VariableSelection(rows, "y", costs=costs, payoff=PAYOFF), algo, evaluations=evaluations
        )

    solve(frame[:250], 1000)
    selector = hyopt.CostAwareSelector(costs, PAYOFF, algo=algo, evaluations=EVALUATIONS)
    return seconds(solve), seconds(lambda: selector.fit(X, frame.y))


def _at_the_command_line(folder: Path, algo: str) -> float:
    problem = {"data": folder / "table.csv", "costs": folder / "costs.csv", "outcome": "y", "outer_folds": 0}
    problem |= {f"payoff.{cell}": value for cell, value in PAYOFF.items()}
    words = [
        f"algo={algo}",
        f"budget.limit={EVALUATIONS}",
        "tracking=none",
        f"outputs={folder}",
        "problem=table",
    ]
    words += [f"problem.{key}={value}" for key, value in problem.items()]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-u", "-m", "hyopt", *words], stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            raise SystemExit(f"algo={algo} failed.")
        waited = time.perf_counter() - start
        process.kill()  # The report takes the same time after every method.
    return waited
