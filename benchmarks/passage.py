"""Exact first-passage times: speed and accuracy against SciPy's banded solver."""

import math
from functools import partial

import numpy as np
from scipy.linalg import solve_banded

from benchmarks.harness import Table, seconds
from hyopt import build
from hyopt.analysis.passage import Chain
from hyopt.analysis.passage.advice import advise
from hyopt.analysis.passage.paper import exact_tables


def jump(n: int, gap: int) -> np.ndarray:
    return build("problem", "jump", n=n, gap=gap).load().table


def banded_lu(values: np.ndarray, size: int, beta: float) -> float:
    """The paper's eq. 9 with LAPACK, from the same transition probabilities."""
    moves = np.exp(Chain(values, size).log_moves(np.array([[beta]]))[:-1, :, 0])
    moves[:, size] = -moves.sum(axis=1)
    diagonals = [-np.roll(moves[:, size + offset], offset) for offset in range(size, -size - 1, -1)]
    try:
        return solve_banded((size, size), np.array(diagonals), np.ones(len(moves)))[0]
    except np.linalg.LinAlgError:
        return math.nan


def measure() -> list[Table]:
    rows = []
    for n, gap, size, beta in [
        (128, 3, 1, 2.9),
        (128, 3, 1, 10),
        (1000, 0, 1, 0),
        (10_000, 3, 5, 10),
        (10_000, 3, 5, 1),
    ]:
        values = jump(n, gap)
        ours, theirs = partial(Chain(values, size).time, beta), partial(banded_lu, values, size, beta)
        times = [seconds(lambda: Chain(values, size).time(beta), 3), seconds(theirs, 3)]  # noqa: B023
        rows.append(
            [
                f"{n:,}, {gap}, {size}, {beta}",
                ours().text(),
                f"{theirs():.6g}",
                *(f"{1e3 * t:.3g}" for t in times),
            ]
        )
    whole = {
        "Tables 1 to 5 of the paper, with the best β and schedules": exact_tables,
        "Best size, β and schedules for Jump, n = 64, gap 3": partial(advise, Chain(jump(64, 3))),
        "The same for n = 10,000": partial(advise, Chain(jump(10_000, 3))),
    }
    return [
        Table(
            "One passage time",
            """Jump from all zeros. hyopt gives the mean and the standard deviation, and the tests check
            it against 500-digit arithmetic. `scipy.linalg.solve_banded` gives the mean alone; it is faster,
            and wrong without warning on long times. Both times include building the chain.""",
            ["n, gap, size, β", "hyopt's mean", "SciPy's mean", "hyopt, ms", "SciPy, ms"],
            rows,
            ["scipy"],
        ),
        Table(
            "Whole analyses",
            "Without drawing the plots.",
            ["Analysis", "Seconds"],
            [[name, f"{seconds(work):.2g}"] for name, work in whole.items()],
        ),
    ]
