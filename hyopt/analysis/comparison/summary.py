"""All that a comparison says about one set of runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hyopt.analysis.comparison.best_known import score_against_pool
from hyopt.analysis.comparison.factors import factor_effects
from hyopt.analysis.comparison.instances import (
    Friedman,
    best_known,
    friedman,
    nemenyi,
    ranks_within,
    shortfalls,
)
from hyopt.analysis.comparison.ranking import level_with_best, paired_tests, rank
from hyopt.analysis.comparison.runs import Cell, tidy
from hyopt.analysis.comparison.targets import Attainment
from hyopt.analysis.records import Record
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.problem import Problem

MAX_SETTINGS = 3_000
_MOST_POOLED = 500_000
"""Runs times the length of a solution, beyond which exact finalists are pooled only on request."""
_HIGHER_IS_BETTER = ("recovery", "new_cases.value", "new_cases.gain")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """Settings ranked by one metric: over seeds on one instance, or by their mean ranks over several."""

    runs: pd.DataFrame
    """A row for each run: its `setting`, `algo`, `instance`, `seed`, metrics and parameters."""
    records: Sequence[Record]
    """Each run's result.json."""
    factors: Sequence[str]
    metric: str
    higher_is_better: bool
    instances: pd.DataFrame
    """Each instance's `best_known` value, and its `source`."""
    gaps: Sequence[float] = ()
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        cells: Sequence[Cell],
        load: Callable[[Record], Problem],
        metric: str | None = None,
        known: Mapping[str, float] | None = None,
        gaps: Sequence[float] = (),
    ) -> Self:
        """`load` gives a run's problem. It is called only where a noisy one has to score finalists again."""
        runs, records, factors = tidy(cells)
        if (count := runs["setting"].nunique()) > MAX_SETTINGS:
            raise InputError(f"The sweep has {count:,} settings, and a comparison takes {MAX_SETTINGS:,}.")
        if not _complete(runs, "best_value"):
            raise InputError("Some runs found no solution with a finite value, so they cannot be ranked.")
        pairs = zip(runs["instance"], records, strict=True)
        stored = {name: record["best_known"] for name, record in pairs if "best_known" in record}
        signs = pd.Series([1 if record["maximize"] else -1 for record in records])
        instances = best_known(runs, signs, known or stored)
        if known and not (instances["source"] == "given").any():
            raise InputError(f"best_known names none of the instances, such as {instances.index[0]}.")
        runs, notes, noisy = runs.assign(**shortfalls(runs, instances)), [], "best_stderr" in runs
        is_small = len(records) * len(records[0]["best"]["solution"]) <= _MOST_POOLED
        if len(instances) > 1:
            metric = "best_known_regret" if metric in (None, "best_value", "gap") else metric
        elif noisy and _complete(runs, "top_k_recovery"):
            metric = metric or "top_k_recovery"
        elif noisy:
            scores, best = score_against_pool(records, load(records[0]))
            runs = runs.assign(**scores, gap=scores["best_known_regret"] / (abs(best) or np.nan))
            instances, metric = (
                instances.assign(best_known=best, source="these runs"),
                metric or "best_known_regret",
            )
        elif metric == "best_known_recovery" or (is_small and not _complete(runs, "regret")):
            runs["best_known_recovery"] = score_against_pool(records, None)[0]["best_known_recovery"]
        notes += _fill_or_refuse(runs, metric := metric or "best_value")
        higher = metric.endswith(_HIGHER_IS_BETTER) or (metric == "best_value" and bool(signs[0] > 0))
        return cls(runs, records, factors, metric, higher, instances, gaps, notes)

    @property
    def is_across(self) -> bool:
        """Whether there are several instances."""
        return len(self.instances) > 1

    @property
    def noisy(self) -> bool:
        return "best_stderr" in self.runs

    @cached_property
    def by_instance(self) -> pd.DataFrame:
        """The mean of the metric for each instance and setting."""
        return self.runs.groupby(["instance", "setting"])[self.metric].mean().unstack()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """What is tested: each setting's metric by seed, or its rank on each instance that all settings have."""
        if not self.is_across:
            return self.runs.pivot(index="setting", columns="seed", values=self.metric)
        if (complete := self.by_instance.dropna()).empty:
            raise InputError(
                "No instance has runs of every setting. Compare one instance, as with task.part=1."
            )
        return ranks_within(complete.T, self.higher_is_better)

    @property
    def scores_rise(self) -> bool:
        """Whether a higher score is better."""
        return self.higher_is_better and not self.is_across

    @cached_property
    def friedman(self) -> Friedman | None:
        return friedman(self.scores) if self.is_across else None

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each setting, best first. `p` tests its difference from the first."""
        own = self.runs.groupby("setting")
        if self.friedman is None:
            return rank(self.scores, self.higher_is_better).assign(algo=own["algo"].first())
        gaps = self.runs.groupby(["setting", "instance"])["gap"].mean().unstack()[self.scores.columns]
        ranking = pd.DataFrame(
            {
                "runs": own.size(),
                "mean_rank": self.scores.mean(axis=1),
                "mean_gap": gaps.mean(axis=1),
                "wins": (self.scores == self.scores.min()).sum(axis=1),
                "p": nemenyi(self.scores, self.friedman),
                "algo": own["algo"].first(),
            }
        ).sort_values(["mean_rank", "mean_gap"], kind="stable")
        return ranking.assign(p=ranking["p"].iloc[1:])

    @cached_property
    def means(self) -> pd.Series:
        """Each setting's mean score, best first."""
        return self.ranking["mean_rank" if self.is_across else "mean"]

    @cached_property
    def level_with_best(self) -> pd.DataFrame:
        """For each instance and setting, whether its seeds leave it level with the best there."""
        table = self.runs.pivot(index=["instance", "setting"], columns="seed", values=self.metric)
        signed = table.to_numpy() * (1 if self.higher_is_better else -1)
        level = np.zeros(len(table), bool)
        for rows in table.groupby("instance").indices.values():
            level[rows] = level_with_best(signed[rows])
        return pd.Series(level, table.index).unstack(fill_value=False)

    @property
    def has_clear_best(self) -> pd.Series:
        """For each instance, whether one setting is clearly ahead of all others."""
        return (self.level_with_best.sum(axis=1) == 1) & (self.by_instance.count(axis=1) > 1)

    @cached_property
    def algorithms(self) -> pd.DataFrame:
        """The ranking of the algorithms by their mean score over settings."""
        return rank(self._by_algorithm, self.scores_rise)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The tests between those means."""
        return paired_tests(self._by_algorithm.loc[self.algorithms.index])

    @cached_property
    def effects(self) -> dict[str, pd.DataFrame]:
        """The factorial analysis of each algorithm that has several settings."""
        levels = self.runs.drop_duplicates("setting").set_index("setting")[list(self.factors)]
        effects = {}
        for name in self.algorithms.index:
            if len(own := self.scores[self.ranking["algo"].reindex(self.scores.index) == name]) > 1:
                scores = own.stack(future_stack=True).dropna()
                blocks = pd.Series(scores.index.get_level_values(1))
                design = levels.loc[scores.index.get_level_values(0)].reset_index(drop=True)
                effects[name] = factor_effects(design, blocks, scores.reset_index(drop=True))
        return effects

    @cached_property
    def attainment(self) -> Attainment | None:
        """None on a noisy problem, whose curves are each search's own estimates."""
        return None if self.noisy else Attainment.of(self.runs, self.records, self.instances, self.gaps)

    def leaders(self, most: int) -> list[str]:
        """The best setting of each algorithm, and then the best of the rest, in the order of the ranking."""
        chosen = self.ranking["algo"].duplicated().sort_values(kind="stable").index[:most]
        return [setting for setting in self.ranking.index if setting in chosen]

    @cached_property
    def _by_algorithm(self) -> pd.DataFrame:
        # A missing run is filled with its setting's mean, or losing a good setting would count against a seed.
        scores, algo = self.scores, self.ranking["algo"]
        filled = scores.mask(scores.isna(), scores.mean(axis=1), axis=0)
        return filled.groupby(algo).mean().where(scores.notna().groupby(algo).any())


def _complete(runs: pd.DataFrame, metric: str) -> bool:
    return metric in runs and runs[metric].notna().all()


def _fill_or_refuse(runs: pd.DataFrame, metric: str) -> list[str]:
    """Leaving out the runs that lack a metric would flatter the settings that fail most."""
    metrics = runs.select_dtypes("number").columns.drop("seed", errors="ignore")
    if metric not in metrics:
        raise unknown_name("metric", metric, metrics)
    if not (missing := runs[metric].isna().sum()):
        return []
    if not metric.endswith("_to_target"):
        raise InputError(f"{missing:,} of the runs have no {metric}. Choose another metric.")
    runs[metric] = runs[metric].fillna(
        runs.groupby("instance")[metric.removesuffix("_to_target")].transform("max")
    )
    return [
        f"Runs that missed the target: {missing:,}. They count as the most that any run spent on their instance, "
        "so their true means are higher."
    ]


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
