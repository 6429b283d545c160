import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from hyopt.analysis.comparison.best_known import score_against_pool
from hyopt.analysis.comparison.factors import factor_effects
from hyopt.analysis.comparison.ranking import holm, paired_tests, rank
from hyopt.analysis.comparison.summary import anytime
from hyopt.core.problem import Problem
from hyopt.core.spaces import Bits


def test_intervals_and_tests_equal_scipy_with_a_run_missing():
    scores = pd.DataFrame(np.random.default_rng(0).normal([[0], [4], [2]], size=(3, 8)), list("abc"))
    scores.iloc[0, 3] = np.nan
    ranking = rank(scores, higher_is_better=True)
    assert list(ranking.index) == list("bca") == list(rank(scores, higher_is_better=False).index[::-1])
    interval = stats.ttest_1samp(scores.loc["a"].dropna(), 0).confidence_interval()
    assert ranking.loc["a", ["low", "high"]].tolist() == pytest.approx(list(interval))
    raw = [
        stats.ttest_rel(scores.loc[x], scores.loc[y], nan_policy="omit").pvalue for x, y in ("ba", "bc", "ca")
    ]
    assert ranking.loc[["a", "c"], "p"].tolist() == pytest.approx(multipletests(raw, method="holm")[1][:2])
    assert holm(np.array([0.01, np.nan, 0.04])) == pytest.approx([0.02, np.nan, 0.04], nan_ok=True)


def test_equal_settings_rarely_get_a_significant_leader():
    rng = np.random.default_rng(1)
    alarms = [(rank(pd.DataFrame(rng.normal(size=(20, 10))), True)["p"] < 0.05).any() for _ in range(100)]
    assert sum(alarms) <= 9


@pytest.mark.parametrize(
    ("rows", "p"), [([[1, 1], [1, 1]], 1), ([[1, 1, 1], [0, 0, 0]], 0.25), ([[1], [0]], np.nan)]
)
def test_scores_without_spread_claim_no_more_than_a_sign_test(rows, p):
    assert paired_tests(pd.DataFrame(rows))["p"].item() == pytest.approx(p, nan_ok=True)


@pytest.fixture
def design():
    runs = pd.DataFrame(itertools.product("xyz", "uv", range(6)), columns=["a", "b", "seed"])
    signal = (runs.a == "x") * 2.0 + ((runs.a == "y") & (runs.b == "u")) + runs.seed
    return runs.assign(score=signal + np.random.default_rng(2).normal(size=len(runs))).drop(index=[3, 20])


def test_factor_effects_equal_a_type_two_anova(design):
    effects = factor_effects(design[["a", "b"]], design.seed, design.score).set_index("term")
    anova = anova_lm(smf.ols("score ~ C(seed) + a * b", design).fit(), typ=2).loc[["a", "b", "a:b"]]
    effects = effects.loc[["a", "b", "a × b"]]
    assert effects["p"].tolist() == pytest.approx(holm(anova["PR(>F)"].to_numpy()))
    assert effects["share"].tolist() == pytest.approx(anova["sum_sq"] / anova["sum_sq"].sum(), rel=0.05)
    assert effects.loc["b", "means"]["u"] == pytest.approx(design.score[design.b == "u"].mean())


def test_confounded_factors_get_no_share(design):
    levels = design[["a", "b"]].assign(copy=design.a, constant="k")
    shares = factor_effects(levels, design.seed, design.score).set_index("term")["share"]
    assert shares[["a", "copy"]].isna().all() and shares["b"] >= 0 and "constant" not in shares


def test_anytime_curves_hold_each_value_until_the_next():
    curves = [{"evaluations": [1, 50], "values": [0, 10]}, {"evaluations": [2, 100], "values": [2, 4]}]
    median = anytime(curves, "evaluations")["median"]
    assert (median.index[0], median[median.index < 50].unique().tolist(), median.iloc[-1]) == (2, [1], 7)


def record(solutions, values, maximize):
    top = [{"solution": solution, "value": value} for solution, value in zip(solutions, values, strict=True)]
    return {"maximize": maximize, "best": top[0], "top": top}


def test_the_best_known_of_an_exact_problem_follows_its_sense():
    records = [record([[0], [1]], [5, 7], False), record([[2], [0], [3]], [3, 5, 9], False)]
    scores, best = score_against_pool(records, None)
    assert (best, scores.to_numpy().tolist()) == (3, [[0.5, 2], [0.75, 0]])


def test_a_lucky_estimate_does_not_become_the_best_known():
    class NoisyOnes(Problem):
        space, noisy = Bits(3), True

        def replicates(self, solutions, streams, first, counts):
            noise = np.random.default_rng(int(streams[0])).normal(size=counts.sum())
            return np.repeat(solutions.sum(axis=1), counts) + noise

    records = [record([[1, 0, 0]], [99], True), record([[1, 1, 1]], [0], True)]
    scores, best = score_against_pool(records, NoisyOnes())
    assert [best, *scores["best_known_regret"]] == pytest.approx([3, 2, 0], abs=0.25)


def test_a_missing_cell_does_not_credit_a_factor_with_the_interaction_of_others():
    runs = pd.DataFrame(itertools.product("xy", "uv", "pq", range(10)), columns=["a", "b", "c", "seed"])[10:]
    runs["score"] = 5.0 * ((runs.b == "u") == (runs.c == "p")) + np.random.default_rng(0).normal(
        size=len(runs)
    )
    effects = factor_effects(runs[["a", "b", "c"]], runs.seed, runs.score).set_index("term")
    anova = anova_lm(smf.ols("score ~ C(seed) + (a + b + c) ** 2", runs).fit(), typ=2)
    expected = anova.loc[effects.index.str.replace(" × ", ":"), "PR(>F)"].to_numpy()
    assert effects["p"].tolist() == pytest.approx(holm(expected)) and effects.loc["a", "p"] > 0.05


def test_a_level_gets_no_credit_for_the_company_that_it_keeps():
    settings = [("low", "x", 1), ("high", "x", 2), ("low", "y", 9)]
    runs = pd.DataFrame(
        [(*each, seed) for each in settings for seed in range(3)], columns=["a", "b", "score", "seed"]
    )
    effects = factor_effects(runs[["a", "b"]], runs.seed, runs.score).set_index("term")
    assert effects.loc["a", "means"] == {"low": 1, "high": 2}
