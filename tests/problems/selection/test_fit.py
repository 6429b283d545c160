"""The kernel against statsmodels, and against a slow float64 fit where maximum likelihood does not exist."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

import hyopt
from benchmarks.fit_reference import careful_logits, design_matrix, random_splits, reference_utilities, rhc

PAYOFF = hyopt.Payoff(true_positive=35, false_negative=-140, false_positive=-70, true_negative=9)


def free(frame, **settings):
    costs = dict.fromkeys(frame.columns.drop("y"), 0)
    return hyopt.VariableSelection(
        frame, outcome="y", costs=costs, **{"payoff": PAYOFF, "model": "plain"} | settings
    )


def share_identical(ours, theirs):
    return np.isclose(ours, theirs, rtol=0, atol=1e-9).mean()


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def cohort():
    return hyopt.build("problem", "pneumonia14").load()


@pytest.fixture(scope="module")
def awkward():
    rng, n = np.random.default_rng(0), 400
    x, z = rng.normal(size=(2, n))
    y = rng.random(n) < expit(1.5 * x - 1)
    columns = {
        "separating": y + 0.9 * rng.random(n),
        "with_z": y - z,
        "quasi": 1.0 * (y & (rng.random(n) < 0.3)),
        "copy": 3 * x + 1,
        "constant": 1.0,
        "sum": x + z,
        "near": x + 1e-4 * rng.normal(size=n),
        "huge": 1e9 * x,
        "shifted": z + 1e9,
        "missing": np.where(rng.random(n) < 0.95, np.nan, z),
        "rare": rng.choice(list("abcdef"), n, p=[0.6, 0.3, 0.05, 0.03, 0.01, 0.01]),
        "outlier": np.where(np.arange(n) == y.argmax(), 1e9, x),
        "contrary": np.where(np.arange(n) == y.argmin(), 1e6, x),
        "skewed": np.exp(4 * x),
    }
    return free(pd.DataFrame({"y": y, "x": x, "z": z, **columns}))


@pytest.mark.parametrize("size", [0, 3, 7, 14])
def test_utilities_are_those_of_statsmodels(cohort, size):
    splits = random_splits(cohort.table.outcome, 150)
    names = cohort.names[:size]
    ours, theirs = cohort.utilities(names, splits), reference_utilities(cohort, names, splits)
    assert share_identical(ours, theirs) >= 0.98
    assert abs(ours.mean() - theirs.mean()) < 0.005


def test_categories_and_missing_values_of_real_patients(data):
    frame = pd.read_csv(data / "clinical" / "rhc.csv")
    names = ["age", "ca", "aps1", "urin1", "adld3p", "ninsclas"]
    problem = hyopt.VariableSelection(
        frame, outcome="dth30", costs=dict.fromkeys(names, 1), payoff=PAYOFF, model="plain"
    )
    splits = random_splits(problem.table.outcome, 60)
    assert (
        share_identical(problem.utilities(names, splits), reference_utilities(problem, names, splits)) >= 0.98
    )


def test_levels_of_two_and_seven_real_patients(data):
    problem, names = rhc(), ["cat1", "cat2", "aps1", "ortho"]
    splits = random_splits(problem.table.outcome, 25)
    expected = reference_utilities(problem, names, splits, careful_logits)
    assert share_identical(problem.utilities(names, splits), expected) >= 24 / 25


@pytest.mark.parametrize("prevalence", [None, 0.03, 0.6])
@pytest.mark.parametrize("cutoff", ["modeling", "validation", "payoff", 0.123, 0, 1])
def test_cutoff_rules_and_prevalence(awkward, cutoff, prevalence):
    problem = awkward.replace(cutoff=cutoff, prevalence=prevalence)
    splits = random_splits(problem.table.outcome, 12)
    expected = reference_utilities(problem, ["x", "z"], splits)
    assert share_identical(problem.utilities(["x", "z"], splits), expected) >= 11 / 12


@pytest.mark.parametrize(
    "names",
    [
        "separating",
        "separating x z",
        "with_z z x",
        "quasi x",
        "x copy constant",
        "x z sum",
        "x near",
        "huge shifted",
        "missing x",
        "rare x z",
        "outlier z",
        "contrary z",
        "skewed z",
        "x z with_z quasi copy constant sum near huge missing rare outlier contrary skewed",
    ],
)
def test_hard_fits_agree_with_a_slow_one(awkward, names):
    splits = random_splits(awkward.table.outcome, 30)
    expected = reference_utilities(awkward, names.split(), splits, careful_logits)
    assert share_identical(awkward.utilities(names.split(), splits), expected) >= 29 / 30


@given(st.integers(0, 2**32), st.integers(12, 150), st.integers(1, 20), st.sampled_from([0.0, 1.0, 8.0]))
def test_any_small_table_gets_the_most_probable_fit(seed, rows, width, strength):
    rng = np.random.default_rng(seed)
    x = np.where(rng.random(width) < 0.4, rng.random((rows, width)) < 0.1, rng.standard_t(2, (rows, width)))
    y = rng.random(rows) < expit(strength * x @ rng.normal(size=width))
    y[:10] = np.arange(10) % 2
    problem = free(pd.DataFrame(x).rename(columns=str).assign(y=y))
    matrix = design_matrix(problem, problem.names)
    logits = matrix @ problem.fit(np.ones(width)).coefficients
    expected = careful_logits(matrix, y, np.ones(rows, bool))
    assert expit(logits) == pytest.approx(expit(expected), abs=0.002)
    # The tolerance is in standard errors, which are huge for the logits of rows near separation.
    assert logits == pytest.approx(expected, rel=0.2, abs=0.2)


@pytest.mark.parametrize("twin", [False, True])
def test_what_only_validation_rows_know_is_forgotten(twin):
    # The marked rows are all that tells `mark` from zero, or from its twin, and most of them are positive.
    rng = np.random.default_rng(1)
    x, common, marked = rng.normal(size=900), twin & (rng.random(900) < 0.3), np.arange(900) < 60
    y = rng.random(900) < np.where(marked, 0.9, expit(x - 2))
    problem = free(
        pd.DataFrame({"y": y, "x": x, "twin": 1.0 * (common & ~marked), "mark": 1.0 * (common | marked)})
    )
    splits = random_splits(y, 10) & ~marked
    ours = problem.utilities(problem.names, splits)
    assert ours == pytest.approx(reference_utilities(problem, problem.names, splits, careful_logits))
    if not twin:
        assert ours == pytest.approx(problem.utilities(["x"], splits))


def test_noise_variables_gain_nothing():
    rng = np.random.default_rng(2)
    gains = []
    for _ in range(30):
        frame = pd.DataFrame(rng.normal(size=(600, 6))).rename(columns=str).assign(y=rng.random(600) < 0.3)
        problem, splits = free(frame), random_splits(frame.y.to_numpy(), 30)
        gains.append(np.mean(problem.utilities(problem.names, splits) - problem.utilities([], splits)))
    assert np.mean(gains) < 2 * np.std(gains) / np.sqrt(30)


def test_the_rule_has_the_coefficients_of_statsmodels(awkward):
    from statsmodels.discrete.discrete_model import Logit

    for problem in (awkward, awkward.replace(prevalence=0.02)):
        y = problem.table.outcome
        expected = Logit(1.0 * y, design_matrix(problem, ["z", "copy"])).fit(disp=0).params
        expected[0] += np.log(0.02 / 0.98 * (1 / y.mean() - 1)) if problem.prevalence else 0
        assert problem.fit(problem.table.subset(["z", "copy"])).coefficients == pytest.approx(
            expected, abs=2e-4
        )


def test_separation_with_a_copy_and_a_constant_is_finite_or_refused():
    x = np.tile(np.arange(1.0, 9), 10)
    frame = pd.DataFrame({"y": x > 4, "x": x, "copy": x, "constant": 1})
    problem = free(frame)
    assert np.isfinite(problem.fit([1, 1, 1]).coefficients).all()
    assert problem.utilities(problem.names, random_splits(x > 4, 5)) == pytest.approx((35 + 9) / 2)
    with pytest.raises(hyopt.InputError, match="'x' all but gives away the outcome"):
        hyopt.VariableSelection(frame, outcome="y", payoff=PAYOFF)


def test_a_rare_outcome_is_called_positive_below_the_first_step_of_the_grid():
    frame = pd.DataFrame({"y": np.arange(6000) < 30, "x": np.arange(6000) % 7})
    payoff = hyopt.Payoff(false_negative=-499, false_positive=-1)
    assert payoff.break_even == pytest.approx(0.002)
    for cutoff in ("modeling", "payoff"):
        problem = free(frame, payoff=payoff, cutoff=cutoff)
        assert problem.fit([0]).cutoff == pytest.approx(0.002)
        assert problem.utilities([], random_splits(frame.y.to_numpy(), 3)) == pytest.approx(-0.995)


def test_sums_stay_exact_over_many_rows():
    rng = np.random.default_rng(3)
    x = rng.normal(size=60_000)
    frame = pd.DataFrame(
        {"y": rng.random(len(x)) < expit(x - 1), "x": x, "flag": x + rng.normal(size=len(x)) > 1}
    )
    problem, splits = free(frame), random_splits(frame.y.to_numpy(), 4)
    expected = reference_utilities(problem, problem.names, splits)
    assert problem.utilities(problem.names, splits) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("seed", range(12))
def test_many_equal_rows_get_the_log_odds_of_their_group(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"flag": rng.random(150_000) < 0.4, "y": rng.random(150_000) < rng.uniform(0.03, 0.6)}
    )
    problem, (without, flagged) = free(frame), logit(frame.groupby("flag").y.mean())
    assert problem.fit([0]).coefficients == pytest.approx([logit(frame.y.mean())], abs=1e-4)
    assert problem.fit([1]).coefficients == pytest.approx([without, flagged - without], abs=1e-4)


@pytest.mark.parametrize("clustered", [False, True])
def test_rare_levels_are_skipped_and_still_fitted(clustered):
    rng, n = np.random.default_rng(4), 3000
    x, place = rng.normal(size=n), np.minimum(rng.geometric(0.35, n), 14)
    gap = rng.random(n) < 0.02
    y = (rng.random(n) < expit(x - 1 + 0.1 * place)) & (place != 9)
    columns = {"x": x, "place": place.astype(str), "rare": rng.exponential(size=n) * (rng.random(n) < 0.03)}
    columns |= {name: np.where(gap, np.nan, rng.normal(size=n)) for name in ("one", "twin")}
    frame = pd.DataFrame(columns | {"y": y, "ward": rng.integers(300, size=n)})
    settings = {"cluster": "ward"} if clustered else {"exclude": ["ward"]}
    problem = hyopt.VariableSelection(
        frame,
        "y",
        payoff=PAYOFF,
        model="plain",
        categorical=["place"],
        min_level_rows=1,
        strict=False,
        **settings,
    )
    assert (np.diff(problem.regressions.design.run_starts) > 0).sum() >= 10
    splits = random_splits(y, 20)
    expected = reference_utilities(problem, problem.names, splits, careful_logits)
    assert share_identical(problem.utilities(problem.names, splits), expected) >= 19 / 20
