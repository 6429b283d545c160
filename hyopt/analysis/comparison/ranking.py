"""Means with confidence intervals, and tests between settings that are paired by seed."""

import numpy as np
import pandas as pd
from scipy import special, stats

from hyopt.core.arrays import Flags, Floats

LEVEL = 0.05


def rank(scores: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """Order the rows of `scores`, which has a column for each seed, by their mean.

    `low` and `high` bound a 95% t interval, and `p` tests the difference from the first row.
    """
    mean, runs = scores.mean(axis=1), scores.count(axis=1)
    margin = stats.t.ppf(1 - LEVEL / 2, runs - 1) * scores.sem(axis=1)
    ranking = pd.DataFrame({"runs": runs, "mean": mean, "low": mean - margin, "high": mean + margin})
    ranking = ranking.sort_values("mean", ascending=not higher_is_better, kind="stable")
    pairs = paired_tests(scores.loc[ranking.index])
    return ranking.assign(p=pairs[pairs["first"] == ranking.index[0]].set_index("second")["p"])


def paired_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Paired t tests of all pairs of rows, on the seeds that both have, with Holm's correction.

    The correction covers all pairs even where only the leader's are shown, because the data chose the leader.
    """
    first, second = np.triu_indices(len(scores), 1)
    difference, p = _all_pairs(scores.to_numpy(float))
    pairs = {"first": scores.index[first], "second": scores.index[second], "difference": difference}
    return pd.DataFrame({**pairs, "p": p})


def level_with_best(scores: Floats) -> Flags:
    """Which rows the same tests cannot tell from that with the highest mean. A row that has no test is one."""
    means = np.nanmean(scores, axis=1)
    order = np.argsort(-means, kind="stable")
    p = np.append(1, _all_pairs(scores[order])[1][: len(scores) - 1])[np.argsort(order)]
    return ~(p < LEVEL)


def holm(p: Floats) -> Floats:
    """Adjust p-values for their number. NaN stands for a test that could not be made.

    The version in statsmodels collects all garbage on each call, which takes seconds beside a large sweep.
    """
    adjusted = np.array(p, float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _all_pairs(matrix: Floats) -> tuple[Floats, Floats]:
    difference, p = np.hstack([_test(matrix[row] - matrix[row + 1 :]) for row in range(len(matrix))])
    return difference, holm(p)


def _test(differences: Floats) -> Floats:
    """The mean of each row, and its p-value."""
    count = (~np.isnan(differences)).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(differences, axis=1) / count
        spread = np.sqrt(np.nansum((differences - mean[:, None]) ** 2, axis=1) / (count - 1))
        p = 2 * special.stdtr(count - 1, -abs(mean) / spread * np.sqrt(count))
    # Equal differences leave a t test no spread to judge by, so the sign test stands in.
    p = np.where(spread <= 1e-12 * abs(mean), np.where(mean == 0, 1, 2.0 ** (1 - count)), p)
    return np.array([mean, np.where(count > 1, p, np.nan)])
