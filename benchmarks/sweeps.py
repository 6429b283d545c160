"""What a sweep adds to its searches, and what a second worker gains."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import hyopt
from benchmarks.harness import Table, seconds

ALGORITHMS = ["ga", "sa", "tabu"]
SEEDS = 30
EVALUATIONS = 500


def sweep(*words: str) -> tuple[float, list[dict]]:
    """Run a sweep on an empty outputs folder. Return the command's time, and each run's result.json."""
    with tempfile.TemporaryDirectory() as outputs:
        command = [sys.executable, "-m", "hyopt", "-m", f"outputs={outputs}", *words]
        took = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        return took, [json.loads(path.read_bytes()) for path in Path(outputs, "sweeps").rglob("result.json")]


def overhead() -> Table:
    problem = hyopt.build("problem", "pneumonia14").load()

    def searches(seeds: int) -> None:
        for algo in ALGORITHMS:
            for seed in range(seeds):
                hyopt.solve(problem, algo, evaluations=EVALUATIONS, seed=seed, threads=1, rescore=2)

    searches(1)
    count = SEEDS * len(ALGORITHMS)
    alone = seconds(lambda: searches(SEEDS)) / count
    common = [f"algo={','.join(ALGORITHMS)}", f"budget.limit={EVALUATIONS}", "threads=1", "rescore=2"]
    rows = []
    for words in ([f"repeats={SEEDS}"], [f"seed=range({SEEDS})"], [f"repeats={SEEDS}", "tracking=none"]):
        took, records = sweep(*common, *words)
        settings: dict[str, list[float]] = {}
        for record in records:
            settings.setdefault(record["run"]["setting"], []).append(record["run"]["started"])
        # A setting's first run also loads its kernels and, once, MLflow.
        each = sum((max(starts) - sorted(starts)[1]) / (SEEDS - 2) for starts in settings.values()) / len(
            settings
        )
        rows.append([f"`{' '.join(words)}`", f"{1000 * (each - alone):.0f}", f"{took - each * count:.1f}"])
    return Table(
        "Overhead",
        f"""A serial sweep of {count} runs on pneumonia14, into a new SQLite store. The overhead is the
        time from one run's start to the next, less the {1000 * alone:.0f} ms that the same search takes
        through `hyopt.solve`. It covers scoring against the truth, the files and MLflow. The rest of the
        command's time is imports, composing the configs and creating the store.""",
        ["Sweep", "Overhead of a run (ms)", "Rest of the command (s)"],
        rows,
        ["hydra-core", "mlflow"],
    )


def speed_up() -> Table:
    study = ["+experiment=fouskakis_draper_quick"]
    times = []
    for launcher in ([], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]):
        took, records = sweep(*study, *launcher)
        # A process loads its kernels and MLflow around its first run, and so the tenth is past that.
        starts = sorted(record["run"]["started"] for record in records)
        times.append((took, starts[-1] - starts[10]))
    rows = [
        [title, f"{serial:.1f}", f"{parallel:.1f}", f"{serial / parallel:.2f}"]
        for title, serial, parallel in zip(
            ["The whole command", "From the tenth run on"], *times, strict=True
        )
    ]
    return Table(
        "Two workers",
        f"`{' '.join(study)}`: {len(records)} runs of the study, logged to a new SQLite store.",
        ["Span", "Serial (s)", "joblib on two workers (s)", "Ratio"],
        rows,
        ["joblib"],
    )


def comparison() -> Table:
    methods = ["algo=sa,tabu,ls,random", "schedule=geometric,straight,reciprocal,logarithmic"]
    methods += ["tabu_rule=constant,sqrt,taillard,dynamic"]
    sweeps = {
        "10 settings on 20 instances, 50 seeds": ["problem.instance=range(1,21)", *methods, "repeats=50"],
        "200 settings of `sa` on one instance, 50 seeds": [
            *("algo=sa", methods[1], "algo.coolings=range(1,11)", "schedule.end=1,2,4,8,16", "repeats=50"),
            "schedule.start=2000",
        ],
    }
    rows = []
    for title, words in sweeps.items():
        with tempfile.TemporaryDirectory() as outputs:
            command = [sys.executable, "-m", "hyopt", f"outputs={outputs}"]
            search = ["-m", "problem=qap", "budget.limit=2000", "threads=1", "tracking=none", *words]
            subprocess.run([*command, *search], check=True, capture_output=True)
            took = seconds(
                partial(subprocess.run, [*command, "task=compare"], check=True, capture_output=True)
            )
            rows.append([title, f"{took:.1f}"])
    return Table(
        "Comparing 10,000 runs",
        """The whole command `task=compare`, with its page and files, on runs of generated QAP instances of 30 items.
        It reads the runs' folders, whether or not an SQLite store has them too.""",
        ["Sweep", "Time (s)"],
        rows,
    )


def measure() -> list[Table]:
    return [overhead(), speed_up(), comparison()]
