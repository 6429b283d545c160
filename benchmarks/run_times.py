"""How long the default run takes on the real tables, against the last release."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import hyopt
from benchmarks.harness import Table, data_folder
from benchmarks.release import environments

ENLARGED = "spam"


def cpu_seconds(words: list[str], environment: dict[str, str], folder: str) -> float:
    command = [sys.executable, "-P", "-m", "hyopt", "problem=table", "tracking=none", "threads=1", *words]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def overrides(case: pd.Series) -> list[str]:
    files = [f"problem.{key}={data_folder() / case[key]}" for key in ("data", "costs")]
    payoffs = [f"problem.payoff.{cell}={case[cell]}" for cell in hyopt.Payoff.model_fields]
    return [*files, f"problem.outcome={case.outcome}", *payoffs]


def measure() -> list[Table]:
    cases, rows = pd.read_csv(data_folder() / "decisions/cases.csv", index_col="name"), []
    with environments() as (release, present), tempfile.TemporaryDirectory() as folder:
        runs = [([], release), ([], present), (["problem.stages=3"], present)]
        for more, environment in runs[:2]:  # Compile.
            cpu_seconds(overrides(cases.iloc[0]) + more, environment, folder)
        for name, case in cases.iterrows():
            old, *new = (
                cpu_seconds(overrides(case) + more, environment, folder) for more, environment in runs
            )
            rows.append([name, f"{old:.1f}", *(f"{time:.1f} ({time / old:.2f})" for time in new)])
        case, larger = cases.loc[ENLARGED].copy(), Path(folder, "larger.csv")
        pd.concat([pd.read_csv(data_folder() / case.data)] * 10).to_csv(larger, index=False)
        case["data"] = larger
        times = (f"{cpu_seconds(overrides(case) + more, present, folder):.1f}" for more, _ in runs[1:])
        rows.append([f"{ENLARGED}, ten times over", "", *times])
    method = """CPU seconds of the whole command on one thread, with its outer folds and its report, and in brackets
        the ratio to release 0.1.0. Kernels are already compiled."""
    return [Table("A run on a real table", method, ["Table", "0.1.0", "Default", "`stages=3`"], rows)]
