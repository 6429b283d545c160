"""The fit kernel against a statsmodels loop, and how much of its rate whole searches keep."""

import copy
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import hyopt
from benchmarks.fit_reference import design_matrix, random_splits, reference_utilities, rhc
from benchmarks.harness import Table, seconds
from hyopt.core.arrays import Array, Floats
from hyopt.core.noise.replicator import shared_replicates
from hyopt.problems.selection.problem import VariableSelection

SIZES = (3, 7, 14)
RARE = ["age", "cat1", "cat2", "ortho", "urin1", "adld3p"]


def measure() -> list[Table]:
    cohort = hyopt.build("problem", "pneumonia14").load()
    return [speed(cohort), agreement(cohort), searches(cohort), enumeration()]


def microseconds(problem: VariableSelection, names: list[str], rounds: int, peer_splits: int) -> list[float]:
    """For one fit: by statsmodels, and by hyopt in calls of 500 and of 10 splits."""
    subset, x = problem.table.subset(names)[None], design_matrix(problem, names)
    # statsmodels fails on a split whose modeling rows lack a level.
    splits = random_splits(problem.table.outcome, 2 * peer_splits)
    splits = splits[(splits @ (x != 0)).all(axis=1)][:peer_splits]
    calls = {
        500: partial(shared_replicates, problem, subset, 0, 500),
        10: partial(shared_replicates, problem, subset, 0, 10),
        peer_splits: partial(reference_utilities, problem, names, splits),
    }
    for count in (10, peer_splits):
        calls[count]()
    times = [
        [1e6 * seconds(calls[count], 1 + 9 * (count == 10)) / count for count in (peer_splits, 500, 10)]
        for _ in range(rounds)
    ]
    return np.min(times, axis=0).tolist()


def speed(cohort: VariableSelection) -> Table:
    def row(label: str, peer: float, many: float, few: float) -> list[str]:
        return [
            label,
            f"{peer:,.0f}",
            f"{many:,.1f}",
            f"{peer / many:.0f}x",
            f"{few:,.1f}",
            f"{peer / few:.0f}x",
        ]

    times = [microseconds(cohort, cohort.names[:size], 8, 20) for size in SIZES]
    rows = [row(f"pneumonia14, {size} variables", *own) for size, own in zip(SIZES, times, strict=True)]
    rows.append(row("Their geometric mean", *map(geometric_mean, zip(*times, strict=True))))
    patients = rhc()
    rows.append(row("rhc, 6 with rare levels and missing values", *microseconds(patients, RARE, 2, 20)))
    rows.append(row("rhc, all 52", *microseconds(patients, patients.names, 2, 8)))
    return Table(
        "Time for one fit",
        """Microseconds for one split, with its cutoff search, at best of several rounds; hyopt's include
        drawing the split. pneumonia14 is simulated and has 2,532 rows; rhc has 5,735. The peer is
        `Logit(...).fit()` on ready-made splits, with a vectorised cutoff search.""",
        ["Subset", "statsmodels", "hyopt, 500 splits", "Ratio", "hyopt, 10 splits", "Ratio"],
        rows,
        ["statsmodels"],
    )


def agreement(cohort: VariableSelection) -> Table:
    splits, rows = random_splits(cohort.table.outcome, 500), []
    for size in SIZES:
        names = cohort.names[:size]
        difference = cohort.utilities(names, splits) - reference_utilities(cohort, names, splits)
        rows.append([size, f"{np.mean(np.abs(difference) < 1e-9):.1%}", f"{abs(difference.mean()):.4f}"])
    columns = ["Variables", "Splits with the same utility", "Difference of the means"]
    return Table("Agreement with statsmodels", "The same 500 splits of pneumonia14.", columns, rows)


def same_fits(problem: VariableSelection, algo: str, evaluations: int) -> Callable[[], object]:
    """A call that makes all the fits of a search, with no search between them."""
    requests: dict[str, list[list[Array]]] = {"replicates": [], "proxy": []}

    def note(method: str, *arguments: Array) -> Floats:
        requests[method].append([argument.copy() for argument in arguments])
        return getattr(problem, method)(*arguments)

    spy = copy.copy(problem)
    vars(spy).update({method: partial(note, method) for method in requests})
    hyopt.solve(spy, algo, evaluations=evaluations, threads=1, rescore=2)
    del requests["replicates"][-2:]  # The finalists' two batches are outside the budget.
    whole = {
        name: [*map(np.concatenate, zip(*calls, strict=True))] for name, calls in requests.items() if calls
    }
    return lambda: [getattr(problem, method)(*arguments) for method, arguments in whole.items()]


def thread_speedups(cohort: VariableSelection) -> tuple[float, float]:
    """What a second thread gives to the kernel alone, and to an enumeration."""
    subsets = np.tri(14, dtype=np.int8)[np.array(SIZES) - 1].repeat(8, axis=0)
    work = partial(shared_replicates, cohort, subsets, 0, 500)
    with ThreadPoolExecutor(2) as pool:
        alone = 2 * seconds(work, 5) / seconds(lambda: wait([pool.submit(work), pool.submit(work)]), 5)
    problem = hyopt.build("problem", "pneumonia14", exclude=cohort.names[:6]).load()
    solve = partial(hyopt.solve, problem, "exhaustive", rescore=2)
    one, two = np.min([[solve(threads=n).spent.seconds for n in (1, 2)] for _ in range(3)], axis=0)
    return alone, one / two


def search_row(problem: VariableSelection, algo: str, evaluations: int) -> list[str]:
    """The fits a second, their share of the kernel's rate, and the gain from a second thread."""
    fits = same_fits(problem, algo, evaluations)
    solve = partial(hyopt.solve, problem, algo, evaluations=evaluations, rescore=2)
    rounds = [(seconds(fits), solve(threads=1).spent, solve(threads=2).spent) for _ in range(3)]
    alone, one, two = np.min([(alone, one.seconds, two.seconds) for alone, one, two in rounds], axis=0)
    return [f"{rounds[0][1].evaluations / one:,.0f}", f"{alone / one:.0%}", f"{one / two:.2f}x"]


def searches(cohort: VariableSelection) -> Table:
    larger = hyopt.build("problem", "pneumonia83").load()
    cases = [
        ("pneumonia14", cohort, 20_000),
        ("pneumonia14", cohort, 100_000),
        ("pneumonia83", larger, 20_000),
    ]
    rows = [
        [f"`{algo}`", name, f"{evaluations:,}", *search_row(problem, algo, evaluations)]
        for algo in ("race", "ga", "sa", "tabu")
        for name, problem, evaluations in [*cases, ("rhc", rhc(), 5_000)]
    ]
    alone, listing = thread_speedups(cohort)
    return Table(
        "Whole searches",
        f"""Default settings, at best of three rounds. The kernel's rate is that of the very same fits in one call.
        Two threads give {alone:.2f} times the rate of one in the kernel alone, and {listing:.2f} times in an
        enumeration of 8 variables.""",
        ["Method", "Problem", "Budget", "Fits a second", "Share of the kernel's rate", "With two threads"],
        rows,
    )


def enumeration() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hyopt", "algo=exhaustive", "tracking=none", f"outputs='{folder}'"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        spent = json.loads(next(Path(folder).rglob("result.json")).read_bytes())["spent"]
    row = [
        f"{spent['evaluations']:,}",
        f"{spent['seconds']:.0f}",
        f"{spent['cpu_seconds']:.0f}",
        f"{peak / 1e6:.0f}",
    ]
    method = "`python -m hyopt algo=exhaustive` on all cores: 500 splits of each of pneumonia14's subsets."
    return Table("The enumeration", method, ["Fits", "Seconds", "CPU seconds", "Peak memory, MB"], [row])
