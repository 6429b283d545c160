"""Large tables from a file to a report, and the scikit-learn selector."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.csv import write_csv

import hyopt
from benchmarks.harness import Table, seconds

VARIABLES, SIGNALS = 200, 6
PAYOFF = {"true_positive": 35, "false_negative": -140, "false_positive": -70, "true_negative": 9}


def simulate(rows: int, variables: int = VARIABLES) -> pd.DataFrame:
    """Numbers, of which the first few predict `y`. A tenth have gaps, and a tenth are categories."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((variables, rows)).round(3)
    outcome = 0.7 * values[:SIGNALS].sum(axis=0) + rng.logistic(size=rows) > 2
    columns = {f"x{index}": column for index, column in enumerate(values)}
    for index in range(8, variables, 10):
        values[index, rng.random(rows) < 0.1] = np.nan
        columns[f"x{index + 1}"] = rng.choice(["north", "south", "east", "west"], rows)
    return pd.DataFrame(columns | {"y": outcome.astype(int)})


def command_line(rows: int, folder: Path) -> dict[str, float]:
    """Run the default command on a CSV file, and give its processor time and peak memory."""
    frame = simulate(rows)
    write_csv(pa.Table.from_pandas(frame), folder / "table.csv")
    pd.DataFrame({"variable": frame.columns[:-1], "cost": 0.3}).to_csv(folder / "costs.csv", index=False)
    del frame
    settings = ["problem=table", "problem.data=table.csv", "problem.costs=costs.csv", "problem.outcome=y"]
    settings += [f"problem.payoff.{cell}={value}" for cell, value in PAYOFF.items()]
    command = [sys.executable, "-m", "hyopt", *settings, "threads=1", "tracking=none", f"outputs=out{rows}"]
    environment = os.environ | {"PYTHONPATH": str(Path(hyopt.__file__).parents[1])}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"The run on {rows:,} rows failed.")
    names = hyopt.Rule.load(next((folder / f"out{rows}").rglob("rule.json"))).names
    signals = len({f"x{index}" for index in range(SIGNALS)} & set(names))
    return {
        "seconds": usage.ru_utime + usage.ru_stime,
        "memory": usage.ru_maxrss / 1024,
        "signals": signals,
        "others": len(names) - signals,
    }


def scale() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        runs = {rows: command_line(rows, Path(folder)) for rows in (10_000, 100_000)}
    return Table(
        "Large tables",
        f"""The whole default command with one thread, on a simulated CSV file of {VARIABLES} variables with
        categories and missing values: reading, the search, five outer folds and the report. {SIGNALS} of
        the variables predict the outcome. Times are processor time.""",
        [
            "Rows",
            "Seconds",
            "Against 10,000 rows",
            "Peak memory (MiB)",
            "True variables chosen",
            "Others chosen",
        ],
        [
            [
                f"{rows:,}",
                f"{run['seconds']:.0f}",
                f"{run['seconds'] / runs[10_000]['seconds']:.1f}×",
                f"{run['memory']:,.0f}",
                f"{run['signals']} of {SIGNALS}",
                run["others"],
            ]
            for rows, run in runs.items()
        ],
    )


def selector() -> Table:
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    frame = simulate(2_500, 20).select_dtypes("number").dropna(axis="columns")
    X, y = frame.drop(columns="y"), frame["y"]
    hyopt.CostAwareSelector(evaluations=100).fit(X, y)
    contenders = {
        "CostAwareSelector": hyopt.CostAwareSelector([0.3] * X.shape[1], PAYOFF, threads=1),
        "SequentialFeatureSelector": SequentialFeatureSelector(
            LogisticRegression(), n_features_to_select=SIGNALS
        ),
    }
    with threadpool_limits(1):
        times = {name: seconds(lambda one=one: one.fit(X, y)) for name, one in contenders.items()}
    ours = contenders["CostAwareSelector"].result_.spent
    fits = [ours.evaluations + ours.rescoring, 5 * sum(X.shape[1] - step for step in range(SIGNALS))]
    return Table(
        "The scikit-learn selector",
        f"""`fit` on 2,500 simulated rows of {X.shape[1]} numbers, with one thread. The peer selects forwards
        by five-fold accuracy, knows no costs, and is told that {SIGNALS} variables matter.""",
        ["Selector", "Seconds", "Against the peer", "Logistic fits", "Chosen"],
        [
            [
                name,
                f"{times[name]:.2f}",
                f"{times[name] / times['SequentialFeatureSelector']:.2f}×",
                f"{count:,}",
                " ".join(one.get_feature_names_out()),
            ]
            for (name, one), count in zip(contenders.items(), fits, strict=True)
        ],
        ["scikit-learn"],
    )


def measure() -> list[Table]:
    return [selector(), scale()]
