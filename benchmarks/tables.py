"""Tables from a file to a report, the estimate for new cases on noise, and the selector."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.csv import write_csv

import hyopt
from benchmarks.harness import Table, data_folder, seconds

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


def command_line(data: Path, costs: Path, outcome: str, payoff: dict[str, int], *more: str) -> dict[str, Any]:
    """Run the default command. Gives its rule, its peak memory, and the seconds to its answer and its end."""
    settings = {"data": f"'{data.resolve()}'", "costs": f"'{costs.resolve()}'", "outcome": outcome}
    settings |= {f"payoff.{cell}": str(value) for cell, value in payoff.items()}
    command = [sys.executable, "-u", "-m", "hyopt", "problem=table", "tracking=none", *more]
    command += [f"problem.{key}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with subprocess.Popen([*command, f"outputs={folder}"], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            answer = time.perf_counter() - start
            child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"The run on {data.name} failed.")
        return {
            "answer": answer,
            "end": time.perf_counter() - start,
            "memory": usage.ru_maxrss / 1024,
            "names": hyopt.Rule.load(next(Path(folder).rglob("rule.json"))).names,
        }


def whole_runs() -> Table:
    clinical = data_folder() / "clinical"
    runs = {
        "heart.csv: 303 × 13": command_line(
            clinical / "heart.csv",
            clinical / "heart-costs.csv",
            "disease",
            {"false_negative": -1000, "false_positive": -400},
            "problem.categorical=[cp,restecg,slope,thal]",
        ),
        "rhc.csv: 5,735 × 52": command_line(
            clinical / "rhc.csv", clinical / "rhc-costs.csv", "dth30", PAYOFF
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        data, costs = Path(folder, "table.csv"), Path(folder, "costs.csv")
        costs.write_text("variable,cost\n" + "".join(f"x{index},0.3\n" for index in range(VARIABLES)))
        for rows in (10_000, 100_000):
            write_csv(pa.Table.from_pandas(simulate(rows)), data)
            runs[f"Simulated: {rows:,} × {VARIABLES}"] = command_line(
                data, costs, "y", PAYOFF, "budget.limit=3000"
            )
    return Table(
        "From a file to a report",
        f"""The default command on all cores, without tracking: start-up, reading a CSV file, the search, five
        outer folds and the report. The simulated tables have categories and missing values, and x0 to
        x{SIGNALS - 1} predict their outcome; each of their searches has 3,000 evaluations.
        For heart.csv the errors lose 1,000 and 400.""",
        ["Table", "Seconds to the answer", "Seconds in all", "Peak memory (MiB)", "Chosen"],
        [
            [
                name,
                f"{run['answer']:.1f}",
                f"{run['end']:.1f}",
                f"{run['memory']:,.0f}",
                " ".join(run["names"]),
            ]
            for name, run in runs.items()
        ],
    )


def pure_noise(tables: int = 100) -> Table:
    gains = []
    for seed in range(tables):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.standard_normal((200, 100))).assign(y=rng.random(200) < 0.3)
        problem = hyopt.VariableSelection(frame, "y", payoff=PAYOFF)
        result = hyopt.solve(problem, evaluations=1_000, seed=seed, outer_folds=5)
        nothing, new = result.sections["baselines"]["nothing"]["value"], result.sections["new_cases"]
        own = result.value - nothing
        gains.append([(own, own - 1.96 * result.best.stderr), (new["gain"], new["gain_interval"][0])])
    means, claims = np.mean(gains, axis=0)[:, 0], (np.array(gains)[..., 1] > 0).sum(axis=0)
    return Table(
        "Pure noise",
        f"""{tables} tables of 200 rows and 100 free variables that have nothing to do with the outcome, with
        1,000 evaluations a search. No subset truly gains anything over collecting nothing.""",
        ["Estimate", "Mean gain", "Tables whose 95% interval claims a gain"],
        [
            [name, f"{mean:+.2f}", f"{count} of {tables}"]
            for name, mean, count in zip(
                ["On the searched rows", "For new cases"], means, claims, strict=True
            )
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
    return [whole_runs(), pure_noise(), selector()]
