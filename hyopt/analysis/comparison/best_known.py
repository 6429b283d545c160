"""A reference for spaces that are too large to enumerate: the best of all that the runs found."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluation.threads import Workers
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.options import available_cores
from hyopt.core.problem import Problem
from hyopt.core.result import stored_row
from hyopt.core.rng import stream_key

TOP = 20
REPLICATES = (8, 32, 128, 512)
"""Each round keeps the best quarter, and at least four times `TOP`, for the next."""
_MOST_FOR_WINNERS = 500_000


def score_against_pool(
    records: Sequence[Mapping[str, Any]], noisy: Problem | None
) -> tuple[pd.DataFrame, float]:
    """Each run's `best_known_recovery` and `best_known_regret`, and the best known value.

    Values of an exact problem are taken from the records. Those of a noisy one are the luckiest of many, so
    it must be given, and the finalists are scored again on replicates that no run has seen.
    """
    sign = 1 if records[0]["maximize"] else -1
    places: dict[tuple[float, ...], int] = {}

    def place(solution: Sequence[float]) -> int:
        return places.setdefault(tuple(solution), len(places))

    rankings = [[place(stored_row(entry)) for entry in record["top"][:TOP]] for record in records]
    winners = np.array([place(stored_row(record["best"])) for record in records])
    if noisy:
        solutions = np.array(list(places), noisy.space.dtype)
        top, values = _rescore(noisy, solutions, winners)
    else:
        found = {place(stored_row(entry)): entry["value"] for each in records for entry in each["top"][:TOP]}
        values = sign * np.array([found[index] for index in range(len(places))], float)
        top = np.argsort(-values, kind="stable")[:TOP]
        # Solutions that tie with the last of the top are as good a find.
        top = np.flatnonzero(values >= values[top[-1]])
    best = np.nanmax(values)
    recovery = [np.isin(ranking, top).sum() / min(TOP, len(top)) for ranking in rankings]
    scores = pd.DataFrame({"best_known_recovery": recovery, "best_known_regret": best - values[winners]})
    return scores, float(sign * best)


def _rescore(problem: Problem, solutions: Array, winners: Array) -> tuple[Array, Floats]:
    """The best solutions, and values to maximise for them and the winners, on replicates that all share."""
    with closing(Workers(available_cores() if problem.thread_safe else 1, None)) as workers:

        def means(chosen: Array, count: int, purpose: str) -> Floats:
            values = shared_replicates(problem, solutions[chosen], stream_key(None, purpose), count, workers)
            return values.mean(axis=1) * (1 if problem.maximize else -1)

        alive = np.arange(len(solutions))
        for count in REPLICATES:
            order = np.argsort(-means(alive, count, "best known"), kind="stable")
            alive = alive[order[: max(len(alive) // 4, 4 * TOP)]]
        valued = np.union1d(alive[:1], winners)
        values = np.full(len(solutions), np.nan)
        count = int(np.clip(_MOST_FOR_WINNERS // len(valued), REPLICATES[-2], REPLICATES[-1]))
        values[valued] = means(valued, count, "best known values")
    return alive[:TOP], values
