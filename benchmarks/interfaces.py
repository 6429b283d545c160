"""How long a user waits at the command line: for each task, on a small and a large input, and to compile."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import Table, data_folder


def wait(folder: Path, *words: str, **environment: str) -> tuple[float, float]:
    """The seconds until a command prints its result, and until it ends."""
    command = [sys.executable, "-m", "hyopt", f"outputs={folder}", *words]
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        process.stdout.readline()
        printed = time.perf_counter() - start
        process.stdout.read()
    if process.returncode:
        raise RuntimeError(f"{' '.join(command)} failed.")
    return printed, time.perf_counter() - start


def commands(folder: Path) -> dict[str, list[str]]:
    data = data_folder()

    def table(name: str, outcome: str, miss: int) -> list[str]:
        files = [
            f"problem.data={data}/clinical/{name}.csv",
            f"problem.costs={data}/clinical/{name}-costs.csv",
        ]
        payoffs = [f"problem.payoff.false_negative={miss}", f"problem.payoff.false_positive={miss // 2}"]
        return [
            "problem=table",
            f"problem.outcome={outcome}",
            *files,
            *payoffs,
            f"hydra.run.dir={folder / name}",
        ]

    def apply(task: str, name: str) -> list[str]:
        return [f"task={task}", f"task.rule={folder / name}", f"task.data={data}/clinical/{name}.csv"]

    sweep = ["-m", "problem=onemax", "algo=ga,random", "budget.limit=500"]
    second = ["budget=seconds", "budget.limit=1"]
    return {
        "`--help`": ["--help"],
        "The default run (pneumonia14)": [],
        "pneumonia83": ["problem=pneumonia83"],
        "A table of 303 rows and 13 variables, with outer folds": table("heart", "disease", -1000),
        "A table of 5,735 rows and 52 variables, with outer folds": table("rhc", "dth30", -140),
        "`task=predict`, 303 rows": apply("predict", "heart"),
        "`task=predict`, 5,735 rows": apply("predict", "rhc"),
        "`task=evaluate`, 5,735 rows": apply("evaluate", "rhc"),
        "That table with weights, a capacity and a list to compare": [
            *table("rhc", "dth30", -140)[:-1],
            *["problem.weight=age", "problem.capacity=0.1", "problem.compare={now:[aps1]}"],
        ],
        "TSP, 52 cities, 1 s budget": ["problem=tsp", f"problem.file={data}/tsplib/berlin52.tsp", *second],
        "TSP, 1,002 cities, 1 s budget": ["problem=tsp", f"problem.file={data}/tsplib/pr1002.tsp", *second],
        "`task=passage`, 64 bits": ["task=passage", "problem=jump", "problem.n=64", "problem.gap=3"],
        "`task=passage`, 640 bits": ["task=passage", "problem=jump", "problem.n=640", "problem.gap=3"],
        "A sweep of 60 short runs": [*sweep, "repeats=30"],
        "`task=compare` on the 60": ["task=compare"],
        "A sweep of 600 short runs": [*sweep, "repeats=300"],
        "`task=compare` on the 600": ["task=compare"],
        "`task=sync` with nothing to do": ["task=sync"],
    }


def measure() -> list[Table]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cold, _ = wait(folder, "tracking=none", NUMBA_CACHE_DIR=str(folder / "kernels"))
        rows = [["The default run, compiling its kernels first", f"{cold:.1f}", ""]]
        for title, words in commands(folder).items():
            rows.append([title, *(f"{seconds:.1f}" for seconds in wait(folder, *words))])
    return [
        Table(
            "Waiting at the command line",
            """Default settings, on all cores, one run each, and compiled kernels unless a row says otherwise.
            After the result is printed, a command writes its report and logs to MLflow. The first to log also
            creates the store.""",
            ["Command", "Result printed (s)", "Ended (s)"],
            rows,
        )
    ]
