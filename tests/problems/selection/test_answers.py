"""The default's answer on tables that mislead a search, and what is claimed for it."""

import json
import signal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hyopt
from benchmarks.defaults_tables import reference, utilities, verdict
from benchmarks.generated_tables import HELD_BACK, KINDS, dominant, generated_table
from hyopt.analysis.selection.cross_validation import cross_validate
from hyopt.analysis.selection.recommendation import decide
from hyopt.reports.selection.text import Sentences


@pytest.fixture(scope="module")
def screening():
    """One dear test that finds most of the few ill, among cheap questions that tell nothing."""
    rng = np.random.default_rng(3)
    ill = rng.random(800) < 0.055
    frame = pd.DataFrame(rng.random((800, 28)) < 0.2).add_prefix("q").assign(ill=ill)
    frame = frame.assign(
        test=rng.random(800) < np.where(ill, 0.93, 0.04), scan=rng.normal(ill), smear=ill & frame.q0
    )
    costs = {f"q{number}": 0.5 for number in range(28)} | {"test": 40, "scan": 80, "smear": 30}
    payoff = hyopt.Payoff(true_positive=-300, false_positive=-300, false_negative=-4000)
    return hyopt.VariableSelection(frame, "ill", costs=costs, payoff=payoff)


@pytest.mark.parametrize("seed", range(4))
def test_the_race_alone_keeps_hopeless_subsets_from_the_top(seed):
    problem = generated_table(dominant, 1)
    test = problem.table.subset([]).astype(np.int8)
    test[np.argsort(problem.table.costs.own)[-2]] = 1
    assert hyopt.solve(problem, seed=seed, rescore=2).ranking[:5, test.argmax()].all()


@pytest.mark.parametrize("seed", range(3))
def test_a_one_variable_optimum_is_the_answer(screening, seed):
    assert hyopt.solve(screening, seed=seed).best.details["variables"] == ["test"]


def test_every_seed_finds_the_test_in_the_screening_table(data):
    payoff = {"true_positive": -300, "false_positive": -300, "false_negative": -4000}
    files = {"data": data / "faults/screening.csv", "costs": data / "faults/screening-costs.csv"}
    problem = hyopt.build("problem", "table", outcome="ill", payoff=payoff, **files).load()
    assert {tuple(hyopt.solve(problem, seed=seed).best.details["variables"]) for seed in range(10)} == {
        ("test",)
    }


@pytest.mark.parametrize("kind", KINDS + HELD_BACK, ids=lambda kind: kind.__name__)
def test_the_default_is_as_good_as_enumeration(kind):
    problem = generated_table(kind, 2)
    assert verdict(problem, hyopt.solve(problem).solution, reference(problem)).passes


def test_no_add_drop_or_swap_is_clearly_better_even_after_a_blind_search():
    problem = hyopt.build("problem", "pneumonia14").load()
    answer = hyopt.solve(problem, "random", evaluations=40, rescore=200).solution
    flips = np.eye(14, dtype=int)
    swaps = (flips[answer == 1, None] ^ flips[answer == 0]).reshape(-1, 14)
    values = utilities(problem, np.vstack([answer, answer ^ flips, answer ^ swaps]), "check", 300)
    leads = values[1:] - values[0]
    assert (leads.mean(axis=1) < 4 * stats.sem(leads, axis=1)).all()


def test_without_polish_the_answer_is_one_that_the_search_met(screening):
    result = hyopt.solve(screening, "random", evaluations=40, rescore=50, polish=False)
    assert result.solution.tolist() in result.ranking.tolist()
    assert result.spent.rescoring == 2 * 50 * len(result.top)


@pytest.mark.parametrize("met_in", ["survey", "folds"])
def test_a_better_subset_that_turns_up_later_becomes_the_answer(screening, met_in):
    poor = hyopt.solve(screening, "random", start=np.zeros(31), evaluations=1, polish=False)
    poor.settings["polish"] = True
    folds = 2 * (met_in == "folds")
    decision = decide(screening, poor, lambda rows, _: hyopt.solve(rows), folds, explore=not folds)
    assert decision.rule.names == decision.result.best.details["variables"] == ["test"]
    assert folds or screening.variables(decision.surveys[1].subsets[0]) == ["test"]


def sites(count, seed=0):
    """Sites whose rates lie on both sides of the break-even threshold."""
    rng, site = np.random.default_rng(seed), np.arange(1000) % count
    x = rng.normal(size=1000)
    ill = x + np.linspace(-2.5, 0.5, count)[site] + rng.logistic(size=1000) > 0
    frame = pd.DataFrame({"x": x, "site": site, "ill": ill})
    payoff = hyopt.Payoff(false_negative=-100, false_positive=-50)
    return hyopt.VariableSelection(frame, "ill", costs={"x": 1}, payoff=payoff, cluster="site"), ill


def test_the_gain_is_over_the_better_constant_call_which_is_named():
    problem, ill = sites(5)
    result = hyopt.solve(problem, evaluations=100)
    decision = decide(problem, result, lambda *_: result, 5)
    constants = {"negative": -100 * ill.mean(), "positive": -50 * (~ill).mean()}
    new_cases, better = decision.sections()["new_cases"], max(constants, key=constants.get)
    assert new_cases["gain"] == pytest.approx(new_cases["value"] - constants[better])
    assert new_cases["constant_call"] == better
    assert f"calling everyone {better}" in Sentences(decision).new_cases()


@pytest.mark.parametrize("count", [5, 10])
def test_few_clusters_widen_the_interval_as_t_does(count):
    held_out = cross_validate(sites(count)[0], lambda _: np.ones(1, int), 5, seed=0)
    assert held_out.value_interval == pytest.approx(
        stats.t.interval(0.95, count - 1, *held_out.mean(held_out.utilities))
    )
    gain = held_out.gain, held_out.to_dict()["gain_stderr"]
    assert held_out.gain_interval[0] <= stats.t.interval(0.95, count - 1, *gain)[0] + 1e-9


def test_finished_folds_are_not_searched_again(screening, tmp_path):
    result, searched = hyopt.solve(screening, evaluations=300), []

    def search(rows, fold):
        searched.append(fold)
        if searched == [0, 1, 2]:
            signal.raise_signal(signal.SIGINT)
        return hyopt.solve(rows, evaluations=300)

    kept = {"folds_file": tmp_path / "folds.json"}
    assert decide(screening, result, search, 4, **kept).interruption
    resumed = decide(screening, result, search, 4, **kept).sections()
    assert searched == [0, 1, 2, 2, 3]
    assert json.dumps(resumed) == json.dumps(decide(screening, result, search, 4).sections())
    decide(screening, hyopt.solve(screening, evaluations=400), search, 4, **kept)
    assert searched[-5:] == [3, 0, 1, 2, 3]
