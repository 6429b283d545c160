"""Settings across instances whose scales differ: gaps, mean ranks, and Friedman's and Nemenyi's tests."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from hyopt.analysis.comparison.ranking import LEVEL
from hyopt.analysis.known_values import known_value

_ROUNDING = 1e-12


class Friedman(NamedTuple):
    """The test that all settings have the same mean rank. For two settings it is the exact sign test."""

    statistic: float
    p: float
    critical_difference: float
    """Nemenyi's: mean ranks that lie further apart differ at the 5% level."""


def best_known(runs: pd.DataFrame, signs: pd.Series, known: Mapping[str, float]) -> pd.DataFrame:
    """Each instance's `best_known` value, and its `source`: given, the optimum or these runs."""
    gains = signs * runs["best_value"]
    found, optimum = (each.groupby(runs["instance"]) for each in (gains, gains + runs.get("regret", np.nan)))
    sign = signs.groupby(runs["instance"]).first()
    given = sign * pd.Series({name: known_value(known, name) for name in sign.index}, dtype=float)
    source = np.select([given.notna(), optimum.count() > 0], ["given", "optimum"], "these runs")
    best = given.fillna(optimum.median()).fillna(found.max())
    return pd.DataFrame({"best_known": sign * best, "source": source, "maximize": sign > 0})


def shortfalls(runs: pd.DataFrame, instances: pd.DataFrame) -> pd.DataFrame:
    """Each run's `best_known_regret`, and as a share of the best known value its `gap`, unless that value is 0."""
    own = instances.loc[runs["instance"]].set_axis(runs.index)
    regret = (own["best_known"] - runs["best_value"]).where(own["maximize"], lambda less: -less)
    if "regret" in runs:  # On a noisy problem it comes from the answer's true value.
        regret = regret.where((own["source"] != "optimum") | runs["regret"].isna(), runs["regret"])
    regret = regret.where(regret.abs() > _ROUNDING * own["best_known"].abs(), 0.0)
    return pd.DataFrame(
        {"best_known_regret": regret, "gap": regret / own["best_known"].abs().replace(0, np.nan)}
    )


def ranks_within(means: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """The rank of each row in each column, from 1 for the best. Ties share the mean of their ranks."""
    rounded = means.map(lambda mean: float(f"{mean:.12g}"))
    return rounded.rank(ascending=not higher_is_better)


def friedman(ranks: pd.DataFrame) -> Friedman:
    settings, instances = ranks.shape
    if settings < 2:
        return Friedman(np.nan, np.nan, np.nan)
    critical = stats.studentized_range.ppf(1 - LEVEL, settings, np.inf) * _standard_error(ranks)
    if (ranks.nunique() == 1).all():
        return Friedman(0.0, 1.0, critical)
    if settings > 2:
        test = stats.friedmanchisquare(*ranks.to_numpy())
        return Friedman(test.statistic, test.pvalue, critical)
    wins, decided = int((ranks.iloc[0] == 1).sum()), int((ranks.iloc[0] != 1.5).sum())
    test = stats.binomtest(wins, decided)
    # The narrowest margin of wins that the same test would accept.
    fewest = stats.binom.isf(LEVEL / 2, decided, 0.5) + 1
    return Friedman((2 * wins - decided) ** 2 / decided, test.pvalue, (2 * fewest - decided - 1) / instances)


def nemenyi(ranks: pd.DataFrame, overall: Friedman) -> pd.Series:
    """The p-value of each row's distance from the best mean rank."""
    distances = (means := ranks.mean(axis=1)) - means.min()
    if len(ranks) <= 2:
        return pd.Series(overall.p, ranks.index)
    distinct, places = np.unique(distances, return_inverse=True)
    p = stats.studentized_range.sf(distinct / _standard_error(ranks), len(ranks), np.inf)
    return pd.Series(p[places], ranks.index)


def _standard_error(ranks: pd.DataFrame) -> float:
    settings, instances = ranks.shape
    return float(np.sqrt(settings * (settings + 1) / (12 * instances)))
