import json
import signal
import weakref

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import hyopt
from hyopt import InputError, Payoff, Rule, VariableSelection
from hyopt.analysis.selection.coefficients import coefficient_table
from hyopt.analysis.selection.cross_validation import cross_validate, deal_folds
from hyopt.analysis.selection.frontier import Survey, survey
from hyopt.analysis.selection.recommendation import decide
from hyopt.analysis.selection.scored_calls import case_mean
from hyopt.core.evaluation.threads import Workers
from hyopt.reports.selection.text import Sentences
from hyopt.tables.table import code_table

PAYOFF = Payoff(true_positive=35, false_negative=-140, false_positive=-70, true_negative=9)
COSTS = {"age": 2, "marker": 1, "site": 0.5, "smoker": 2, "lab": 2}


def problem_of(frame, costs=COSTS, **options):
    return VariableSelection(frame, "died", payoff=PAYOFF, costs=costs, **{"model": "plain"} | options)


def search(problem, fold=None):
    return hyopt.solve(problem, evaluations=500, rescore=10, threads=1)


def reference_design(frame, median):
    """Marker, site against West, and lab with its indicator, coded without hyopt."""
    columns = [
        frame.marker,
        frame.site == "North",
        frame.site == "Süd Ost",
        frame.lab.fillna(median),
        frame.lab.isna(),
    ]
    return sm.add_constant(np.column_stack(columns).astype(float))


@pytest.mark.parametrize("clustered", [False, True])
def test_the_rule_and_its_errors_are_those_of_statsmodels(patients, clustered):
    ward = np.arange(300) // 5
    problem = problem_of(patients.assign(ward=ward), cluster="ward" if clustered else None)
    rule = Rule.fit(problem, problem.table.subset(["marker", "site", "lab"]))
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": ward}} if clustered else {}
    fit = sm.Logit(patients.died, reference_design(patients, patients.lab.median())).fit(disp=0, **errors)
    assert rule.predict(patients).probability.to_numpy() == pytest.approx(fit.predict(), abs=2e-4)
    terms = {term.name: term for term in coefficient_table(problem, rule)}
    for name, position in [("marker", 1), ("lab", 4), ("lab is missing", 5)]:
        assert terms[name].coefficient == pytest.approx(fit.params.iloc[position], rel=2e-3)
        assert terms[name].stderr == pytest.approx(fit.bse.iloc[position], rel=0.012)


def test_prevalence_moves_only_the_intercept(patients):
    plain, rare = (problem_of(patients, prevalence=rate) for rate in (None, 0.02))
    before, after = (coefficient_table(p, Rule.fit(p, [0, 1, 0, 0, 0])) for p in (plain, rare))
    rate = patients.died.mean()
    assert after[0].coefficient - before[0].coefficient == pytest.approx(
        np.log(0.02 / 0.98 * (1 - rate) / rate)
    )
    assert after[1].stderr == pytest.approx(before[1].stderr)


def test_separation_and_copies_give_a_finite_rule_without_errors():
    x = np.tile(np.arange(1, 9), 10)
    frame = pd.DataFrame({"x": x, "copy": x, "constant": 1, "died": x > 4})
    problem = problem_of(frame, {"x": 0, "copy": 0, "constant": 0})
    rule = Rule.fit(problem, [1, 1, 1])
    assert (rule.predict(frame).call == frame.died).all()
    assert [term.stderr for term in coefficient_table(problem, rule)] == [None] * 4


def test_a_saved_rule_needs_only_its_columns_and_counts_what_it_never_saw(patients, tmp_path):
    rule = Rule.fit(problem_of(patients), [0, 1, 1, 0, 0])
    (tmp_path / "rule.json").write_text(rule.to_json(), "utf-8")
    assert Rule.load(tmp_path) == rule
    reference = rule.variables[1].coding.levels[0]
    scored = rule.predict(pd.DataFrame({"Site": [reference.upper(), "Moon", None], "marker": "900"}))
    assert scored.unseen_levels.tolist() == [0, 1, 0]
    assert scored.missing_values.tolist() == [0, 0, 1]
    assert scored.probability.nunique() == 1
    with pytest.raises(InputError, match=r"lacks.*'site'"):
        rule.predict(patients[["marker"]])


@pytest.mark.parametrize("change", [{"outcome": 2}, {"cutoff": 7}, {"intercept": None}, {"variables": [{}]}])
def test_a_damaged_rule_is_refused(patients, tmp_path, change):
    saved = json.loads(Rule.fit(problem_of(patients), [0, 1, 1, 0, 0]).to_json())
    (tmp_path / "rule.json").write_text(json.dumps(saved | change))
    with pytest.raises(InputError, match=f"not a rule: {next(iter(change))}"):
        Rule.load(tmp_path / "rule.json")


@given(st.integers(2, 6), st.integers(1, 5), st.integers(0, 99))
def test_folds_keep_clusters_whole_and_share_out_the_classes(folds, size, seed):
    frame = pd.DataFrame({"x": 0, "unit": np.arange(120) // size, "y": np.arange(120) // size % 4 == 0})
    fold = pd.Series(deal_folds(code_table(frame, "y", cluster="unit"), folds, seed))
    assert (fold.groupby(frame.unit).nunique() == 1).all()
    assert np.ptp(np.bincount(fold[frame.y], minlength=folds)) <= size


def test_held_out_predictions_match_a_loop_over_statsmodels(patients):
    problem = problem_of(patients, cutoff="payoff")
    held_out = cross_validate(problem, lambda _: np.array([0, 1, 1, 0, 1]), 5, seed=3)
    fold, expected = deal_folds(problem.table, 5, seed=3), np.empty(300)
    for held in fold == np.arange(5)[:, None]:
        design = reference_design(patients, patients.lab[~held].median())
        expected[held] = sm.Logit(patients.died[~held], design[~held]).fit(disp=0).predict(design[held])
    assert held_out.probabilities == pytest.approx(expected, abs=5e-4)
    died, called = patients.died == 1, expected > 79 / 254
    utility = np.where(died, np.where(called, 35, -140), np.where(called, -70, 9)) - 3.5
    gain = utility - np.where(died, 35, -70)
    by_case, by_fold = gain.std(ddof=1) / np.sqrt(300), pd.Series(gain).groupby(fold).mean().sem()
    assert (held_out.gain, held_out.to_dict()["gain_stderr"]) == pytest.approx(
        (gain.mean(), max(by_case, by_fold) * np.sqrt(1.2)), rel=0.02
    )
    assert held_out.gain == pytest.approx(gain.mean())


def test_copying_rows_within_clusters_does_not_narrow_the_interval(patients):
    copies = pd.concat([patients.assign(patient=patients.index)] * 4)
    once = case_mean(problem_of(patients).cases, patients.marker.to_numpy())
    assert case_mean(problem_of(copies, cluster="patient").cases, copies.marker.to_numpy()) == pytest.approx(
        once
    )


def test_new_cases_are_weighted_to_the_prevalence(patients):
    held_out = cross_validate(problem_of(patients, prevalence=0.02), lambda _: np.zeros(5, int), 5, seed=0)
    assert held_out.mean(held_out.utilities) == pytest.approx((0.02 * -140 + 0.98 * 9, 0))


def test_noise_looks_good_on_its_own_rows_but_claims_no_gain():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 100))).assign(died=rng.random(200) < 0.3)
    problem = problem_of(frame, None)
    decision = decide(problem, search(problem), search, folds=5)
    assert decision.result.value > decision.nothing.value + 2
    assert decision.new_cases.gain_interval[0] < 0
    assert "no gain" in Sentences(decision).new_cases()
    assert not Sentences(decision).choice().startswith("Collect")


def test_real_signal_gains_and_each_fold_searches_without_its_rows(patients):
    problem, sizes = problem_of(patients), []
    decision = decide(
        problem, search(problem), lambda p, _: sizes.append(len(p.table.outcome)) or search(p), 5
    )
    assert sizes == [240] * 5
    assert decision.sections()["new_cases"]["gain_interval"][0] > 0


def test_an_interrupted_fold_leaves_the_recommendation(patients):
    result = search(problem := problem_of(patients))
    decision = decide(problem, result, lambda *_: signal.raise_signal(signal.SIGINT), 5)
    assert "new_cases" not in decision.sections()
    assert "interrupted" in Sentences(decision).new_cases()


def test_the_survey_keeps_the_constraints_and_follows_the_stakes(patients):
    problem = problem_of(patients, require="smoker", max_variables=3)
    rough, _ = survey(problem, search(problem), Workers(1))
    assert rough.subsets[:, 3].all()
    assert len(rough.subsets) == 1 + 4 + 6
    dear = problem_of(patients, dict.fromkeys(COSTS, 15))
    _, fine = survey(dear, search(dear), Workers(1))
    assert [dear.variables(fine.subsets[fine.best_at(stakes)]) for stakes in (0.25, 1)] == [[], ["marker"]]


def test_the_frontier_and_the_thrifty_subset_by_hand():
    points = Survey(np.eye(5), costs=np.array([3.0, 0, 1, 2, 5]), benefits=np.array([10, 0, 7.5, 7, 11]))
    assert points.frontier().tolist() == [1, 2, 0, 4]
    assert [points.cheapest_within(margin) for margin in (0.4, 0.5, 7)] == [0, 2, 1]


def test_a_large_table_is_copied_for_one_fold_at_a_time(patients):
    earlier = []

    def choose(inner):
        assert not any(reference() for reference in earlier)
        earlier.append(weakref.ref(inner))
        return search(inner).solution

    cross_validate(problem_of(patients), choose, 3, seed=0)
    assert len(earlier) == 3


def test_outer_folds_are_checked_first_and_an_interruption_keeps_the_answer(patients):
    class Impatient(hyopt.VariableSelection):
        def replace(self, **changes):
            raise KeyboardInterrupt

    problem = Impatient(
        patients, "died", costs={"marker": 1}, payoff={"false_negative": -9, "false_positive": -5}
    )
    with pytest.raises(hyopt.InputError, match="outer_folds=1"):
        hyopt.solve(problem, outer_folds=1, callback=pytest.fail)
    with pytest.raises(hyopt.Interrupted) as caught:
        hyopt.solve(problem, evaluations=50, outer_folds=2)
    assert "interrupted" in caught.value.result.sections["new_cases_obstacle"]
