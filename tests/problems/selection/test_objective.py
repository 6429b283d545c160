"""Splits, payoffs, costs and constraints of the expected-utility problem."""

import itertools
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import hyopt
from hyopt.analysis.truth import find_truth
from hyopt.core.jit.decorators import kernel
from hyopt.core.rng import stream_key
from hyopt.problems.selection.splits import draw_split, stratify

PAYOFF = hyopt.Payoff(true_positive=35, false_negative=-140, false_positive=-70, true_negative=9)
COSTS = pd.DataFrame(
    {
        "variable": list("abcdef"),
        "cost": [0.1, 0.2, 0.3, 1, 0, 2],
        "group": [None, None, "lab", "lab", "lab", None],
        "group_cost": [None, None, 0.5, 0.5, 0.5, None],
    }
)
ALL_SUBSETS = hyopt.Bits(6).at(np.arange(64))


@kernel()
def draw_many(strata, stream, splits):
    for number in range(len(splits)):
        draw_split(strata, stream, number, splits[number])


def drawn_splits(outcome, clusters, count, stream=5):
    strata = stratify(outcome, clusters)
    splits = np.zeros((count, len(outcome) + -len(outcome) % 8), np.uint8)
    draw_many(strata, stream, splits)
    return splits[:, np.argsort(strata.order)].astype(bool)


def replicates(problem, subsets, streams, first, counts):
    return problem.replicates(subsets, *(np.full(len(subsets), n) for n in (streams, first, counts)))


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(301, 6)), columns=list("abcdef"))
    return frame.assign(y=frame.a + frame.c + rng.logistic(size=301) > 1, patient=rng.integers(90, size=301))


@pytest.fixture(scope="module")
def problem(frame):
    return hyopt.VariableSelection(frame, outcome="y", costs=COSTS, payoff=PAYOFF, model="plain")


@given(st.integers(2, 200), st.integers(2, 200))
def test_two_thirds_of_each_class_model(negatives, positives):
    outcome = np.random.default_rng(0).permutation(np.arange(negatives + positives) < positives)
    splits = drawn_splits(outcome, None, 5)
    assert set(splits[:, outcome].sum(axis=1)) == {round(2 * positives / 3)}
    assert set(splits[:, ~outcome].sum(axis=1)) == {round(2 * negatives / 3)}


def test_all_splits_are_equally_likely():
    counts = Counter(map(bytes, drawn_splits(np.arange(9) < 3, None, 20_000)))
    assert len(counts) == 3 * 15
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_clusters_stay_together(frame):
    clusters, outcome = pd.factorize(frame.patient)[0], frame.y.to_numpy()
    splits = drawn_splits(outcome, clusters, 300)
    assert (pd.DataFrame(splits.T).groupby(clusters).nunique() == 1).all(axis=None)
    assert splits.mean(axis=0) == pytest.approx(2 / 3, abs=0.12)
    with pytest.raises(hyopt.InputError, match="Too few clusters"):
        stratify(outcome, pd.factorize(np.where(outcome, -1, clusters))[0])


@pytest.mark.parametrize("cluster", [None, "patient"])
def test_replicates_are_the_utilities_of_the_drawn_splits(frame, cluster):
    problem = hyopt.VariableSelection(
        frame, outcome="y", costs=COSTS, payoff=PAYOFF, cluster=cluster, model="plain"
    )
    splits = drawn_splits(problem.table.outcome, problem.table.clusters, 20)
    ours = replicates(problem, problem.table.subset(["a", "d"])[None], 5, 0, 20)
    assert ours.tolist() == problem.utilities(["a", "d"], splits).tolist()


def test_a_replicate_depends_on_nothing_else_in_its_batch(problem):
    together = replicates(problem, ALL_SUBSETS, 7, 0, 6).reshape(64, 6)
    copy = pickle.loads(pickle.dumps(problem))
    with ThreadPoolExecutor(2) as pool:
        alone = list(pool.map(lambda subset: replicates(copy, subset[None], 7, 4, 2), ALL_SUBSETS))
    assert together[:, 4:].tolist() == np.array(alone).tolist()
    assert np.mean(replicates(problem, ALL_SUBSETS, 8, 0, 6) == together.ravel()) < 0.5


def test_a_group_is_charged_once(problem):
    subsets = [problem.table.subset(list(names)) for names in ("", "ab", "e", "cde", "abcdef")]
    assert problem.costs(np.array(subsets)) == pytest.approx([0, 0.3, 0.5, 1.8, 4.1])


@given(
    st.sets(st.sampled_from("abcde"), max_size=2),
    st.sampled_from([None, 1.8, 2.5]),
    st.sampled_from([None, 2, 4]),
)
def test_repair_reaches_exactly_the_feasible_subsets(problem, require, max_cost, max_variables):
    limited = problem.replace(require=require, max_cost=max_cost, max_variables=max_variables)
    feasible = (
        ALL_SUBSETS[:, problem.table.subset(require)].all(axis=1)
        & (problem.costs(ALL_SUBSETS).round(9) <= (max_cost or 99))
        & (ALL_SUBSETS.sum(axis=1) <= (max_variables or 6))
    )
    repaired = limited.repair(ALL_SUBSETS)
    assert repaired[feasible].tolist() == ALL_SUBSETS[feasible].tolist()
    assert set(map(bytes, repaired)) == set(map(bytes, ALL_SUBSETS[feasible]))
    assert limited.repair(ALL_SUBSETS[::-1]).tolist() == repaired[::-1].tolist()


def test_a_limit_that_equals_a_sum_of_costs_admits_it(problem):
    assert problem.replace(max_cost=0.3).repair(np.array([[1, 1, 0, 0, 0, 0]])).sum() == 2


def test_two_of_sixty_variables_start_feasible_and_all_get_a_turn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 60))).assign(y=rng.random(200) < 0.5)
    payoff = hyopt.Payoff(
        true_positive=-1e6, false_negative=-1e6 - 1, false_positive=-1e6 - 1, true_negative=-1e6
    )
    problem = hyopt.VariableSelection(frame, outcome="y", payoff=payoff, max_variables=2)
    for subsets in (problem.sample(rng, 900), problem.repair(problem.space.sample(rng, 900))):
        assert subsets.sum(axis=1).max() == 2
        assert subsets.any(axis=0).all()
    assert replicates(problem, subsets[:5], 1, 0, 3) == pytest.approx(-1e6 - 0.5, abs=0.3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"require": ["a", "b"], "max_variables": 1}, "2 variables are required"),
        ({"require": "c", "max_cost": 0.7}, "cost 0.8"),
        ({"require": "z"}, "Unknown required variable"),
        ({"max_cost": -1}, "0 or more"),
        ({"max_cost": float("nan")}, "0 or more"),
        ({"max_variables": 1.5}, "whole number"),
        ({"cutoff": "modelling"}, "Did you mean modeling"),
        ({"cutoff": 30}, "from 0 to 1"),
        ({"prevalence": 2}, "between 0 and 1"),
        ({"payoff": None}, "must be a hyopt.Payoff"),
        ({"payoff": {"false_negative": 140, "false_positive": -70}}, "write false_negative=-140"),
        ({"payoff": {"false_negative": -140, "false_positive": 0}}, "less than true_negative"),
        ({"payoff": {"false_negative": -140}}, "false_positive is missing"),
        ({"payoff": {"false_negative": -1, "false_positive": -np.inf}}, "must be a number"),
        ({"payoff": {"false_negative": -1, "false_postive": -1}}, "Did you mean false_positive"),
    ],
)
def test_impossible_settings_are_refused(problem, settings, message):
    with pytest.raises(hyopt.InputError, match=message):
        problem.replace(**settings)


@pytest.mark.parametrize("rows", [np.ones((2, 300), bool), np.arange(301), np.ones(301, bool)])
def test_unusable_splits_are_refused(problem, rows):
    with pytest.raises(hyopt.InputError, match="modeling"):
        problem.utilities(["a"], rows)


def test_the_break_even_threshold_favours_the_cheaper_error():
    assert hyopt.Payoff(false_positive=-2, false_negative=-18).break_even == pytest.approx(0.1)


def test_one_positive_in_twenty_rows_is_refused_with_the_counts():
    frame = pd.DataFrame({"x": np.arange(20.0), "y": np.arange(20) == 3})
    with pytest.raises(hyopt.InputError, match="1 positive and 19 negative"):
        hyopt.VariableSelection(frame, outcome="y", costs={"x": 1}, payoff=PAYOFF)


def test_collecting_nothing_wins_when_variables_cost_too_much(frame):
    payoff = hyopt.Payoff(false_negative=-0.9, false_positive=-0.5)
    problem = hyopt.VariableSelection(frame, outcome="y", costs=dict.fromkeys("abc", 1000), payoff=payoff)
    best = hyopt.solve(problem, evaluations=500).solution
    assert not best.any()
    assert problem.fit(best).coefficients == pytest.approx(np.log(frame.y.sum() / (~frame.y).sum()), abs=1e-4)


def test_the_fingerprint_covers_every_setting(problem, frame):
    changes = [
        {"payoff": dict(PAYOFF) | {"true_positive": 36}},
        {"cutoff": "validation"},
        {"cutoff": "payoff"},
        {"cutoff": 0.3},
        {"prevalence": 0.1},
        {"require": "a"},
        {"max_cost": 1},
        {"max_variables": 2},
        {"table": problem.table.take(np.arange(300))},
    ]
    prints = [problem.replace(**change).fingerprint() for change in [{}, *changes]]
    assert prints[0] == problem.fingerprint()
    assert all(one != other for one, other in itertools.combinations(prints, 2))


def test_the_shipped_truth_is_what_the_kernel_gives():
    problem = hyopt.build("problem", "pneumonia14").load()
    truth = find_truth(problem)
    stream, ranks = stream_key(None, "truth"), [0, 1, 19, 20, 199]
    means = replicates(problem, truth.solutions[ranks], stream, 0, 500).reshape(-1, 500).mean(axis=1)
    # Another processor rounds otherwise, which changes a call in about one split of 500.
    assert means == pytest.approx(truth.values[ranks], abs=0.005)
    neighbours = truth.solutions[0] ^ np.eye(14, dtype=int)
    means = replicates(problem, neighbours, stream, 0, 500).reshape(-1, 500).mean(axis=1)
    listed = ~np.isnan(truth.lookup(neighbours))
    assert (means[~listed] < truth.values[-1] + 0.005).all()
