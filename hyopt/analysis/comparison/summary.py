"""All that a comparison says about one set of runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hyopt.analysis.comparison.factors import factor_effects
from hyopt.analysis.comparison.ranking import paired_tests, rank
from hyopt.core.errors import InputError

MAX_SETTINGS = 3_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """The analyses of one metric. The runs have columns `setting`, `algo`, `seed`, factors and metrics."""

    runs: pd.DataFrame
    metric: str
    higher_is_better: bool
    settings: pd.DataFrame
    """The ranking of the settings, with each one's `algo`."""
    algorithms: pd.DataFrame
    """The ranking of the algorithms by their mean over settings."""
    pairs: pd.DataFrame
    """The tests between those means."""
    effects: dict[str, pd.DataFrame]
    """The factorial analysis of each algorithm that has several settings."""

    def leaders(self, most: int) -> list[str]:
        """All settings if they are few, and otherwise the best of each algorithm."""
        shown = self.settings if len(self.settings) <= most else self.settings.drop_duplicates("algo")
        return list(shown.index[:most])


def compare(runs: pd.DataFrame, factors: Sequence[str], metric: str, higher_is_better: bool) -> Comparison:
    scores = runs.pivot(index="setting", columns="seed", values=metric)
    if len(scores) > MAX_SETTINGS:
        raise InputError(f"The sweep has {len(scores):,} settings, and a comparison takes {MAX_SETTINGS:,}.")
    algo = runs.groupby("setting")["algo"].first()
    # A missing run is filled with its setting's mean, or losing a good setting would count against a seed.
    filled = scores.T.fillna(scores.mean(axis=1)).T
    by_algorithm = filled.groupby(algo).mean().where(scores.notna().groupby(algo).any())
    algorithms = rank(by_algorithm, higher_is_better)
    effects = {
        name: factor_effects(own[list(factors)], own["seed"], own[metric])
        for name in algorithms.index
        if (own := runs[runs["algo"] == name])["setting"].nunique() > 1
    }
    settings = rank(scores, higher_is_better).assign(algo=algo)
    pairs = paired_tests(by_algorithm.loc[algorithms.index])
    return Comparison(runs, metric, higher_is_better, settings, algorithms, pairs, effects)


def anytime(curves: Sequence[Mapping[str, Any]], axis: str) -> pd.DataFrame:
    """The quartiles over runs of the best value so far, from the point at which every run has one."""
    points = [np.array([curve[axis], curve["values"]], float) for curve in curves if curve["values"]]
    if not points:
        return pd.DataFrame(columns=["low", "median", "high"])
    first, last = max(places[0] for places, _ in points), max(places[-1] for places, _ in points)
    grid = np.geomspace(max(first, 1e-6), max(last, 1e-6), 80)
    heights = [
        values[np.searchsorted(places, grid * (1 + 1e-12), side="right") - 1] for places, values in points
    ]
    return pd.DataFrame(np.percentile(heights, [25, 50, 75], axis=0).T, grid, ["low", "median", "high"])
