import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import hyopt

PAYOFF = {"false_negative": -100, "false_positive": -20}
COSTS = {"calls": 0.1, "plan": 0.1, "spend": 0.1}
EVERYTHING = [1, 1, 1]


def customers(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    calls, spend, plan = rng.normal(size=rows), rng.normal(size=rows), rng.choice(["a", "b", "c"], rows)
    left = calls**2 + spend + (plan == "b") + rng.logistic(size=rows) > 2
    frame = pd.DataFrame({"calls": calls, "plan": plan, "spend": np.exp(2 * spend), "left": left})
    frame.loc[::9, "spend"] = np.nan
    return frame.assign(w=rng.integers(0, 5, rows), revenue=rng.lognormal(4, 1, rows))


def problem_of(frame, **settings):
    return hyopt.VariableSelection(frame, "left", **{"payoff": PAYOFF, "costs": COSTS} | settings)


def rule_of(frame, **settings):
    return hyopt.Rule.fit(problem_of(frame, **settings), EVERYTHING)


@pytest.mark.parametrize(
    "settings", [{"model": "plain"}, {"cutoff": "payoff"}, {"model": "plain", "prevalence": 0.1}]
)
def test_whole_weights_give_the_same_fit_as_copied_rows(settings):
    frame = customers()
    frame, copies = frame[frame.w > 0], frame.loc[frame.index.repeat(frame.w)]
    weighted, copied = rule_of(customers(), weight="w", **settings), rule_of(copies, **settings)
    assert weighted.predict(frame).probability.to_numpy() == pytest.approx(
        copied.predict(frame).probability, abs=1e-4
    )
    assert weighted.cutoff == pytest.approx(copied.cutoff)

    splits = np.random.default_rng(0).random((4, len(frame))) < 2 / 3
    if settings == {"model": "plain"}:
        utilities = problem_of(copies, **settings).utilities(COSTS, splits.repeat(frame.w, axis=1))
        assert problem_of(frame, weight="w", **settings).utilities(COSTS, splits) == pytest.approx(
            utilities, abs=1e-3
        )


def test_other_weights_count_by_their_ratios_as_in_statsmodels():
    frame = customers()
    problem = problem_of(frame, weight="revenue", model="plain")
    expected = sm.GLM(
        frame.left, sm.add_constant(frame.calls), sm.families.Binomial(), var_weights=frame.revenue
    ).fit()
    assert hyopt.Rule.fit(problem, [1, 0, 0]).predict(frame).probability.to_numpy() == pytest.approx(
        expected.predict(), abs=1e-4
    )
    small, large = (rule_of(frame.assign(w=frame.w * factor), weight="w") for factor in (1e-3, 1e4))
    assert small.intercept == pytest.approx(large.intercept, abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"model": "plain"}, {"stages": 2}, {"capacity": 0.2}])
def test_a_constant_column_is_the_same_as_a_number(settings):
    frame, splits = customers().assign(loss=50), np.random.default_rng(0).random((4, 600)) < 2 / 3
    number = problem_of(frame, **settings)
    column = problem_of(frame, payoff=PAYOFF | {"false_negative": "-2*loss"}, **settings)
    assert column.utilities(COSTS, splits) == pytest.approx(number.utilities(COSTS, splits), abs=1e-3)
    ours, theirs = (hyopt.Rule.fit(each, EVERYTHING).predict(frame) for each in (column, number))
    assert ours.call.equals(theirs.call) and ours.stage.equals(theirs.stage)


def test_each_case_is_called_at_its_own_threshold():
    frame = customers()
    payoff = PAYOFF | {"false_negative": "-revenue"}
    predicted = rule_of(frame, payoff=payoff, cutoff="payoff").predict(frame)
    assert predicted.call.equals(predicted.probability > 20 / (20 + frame.revenue))
    assert "revenue" not in problem_of(frame, payoff=payoff, costs=None).names
    assert "revenue" in problem_of(frame, payoff=payoff, costs={"revenue": 0}).names


def test_a_capacity_goes_to_the_highest_expected_benefit():
    rule, new = (
        rule_of(customers(), payoff=PAYOFF | {"false_negative": "-revenue"}, capacity=0.1),
        customers(255, 1),
    )
    predicted = rule.predict(new)
    benefit = predicted.probability * new.revenue - (1 - predicted.probability) * 20
    assert set(np.flatnonzero(predicted.call)) == set(benefit.nlargest(25).index)
    alone = [
        rule.predict(new.loc[[row]]).call.item() for row in (benefit.idxmax(), benefit.nlargest(60).idxmin())
    ]
    assert alone == [True, False]


def test_ties_for_a_capacity_gain_nothing_from_a_table_sorted_by_outcome():
    frame = customers(3000).sort_values("left", ascending=False)
    evaluation = hyopt.Rule.fit(problem_of(frame, capacity=0.2), [0, 0, 0]).evaluate(frame)
    assert evaluation.calls.sum() == 600 and evaluation.gain_interval[0] < 0 < evaluation.gain_interval[1]


def test_several_values_can_be_positive():
    frame = customers()
    several = frame.assign(left=np.where(frame.left, np.where(frame.w > 2, "moved", "quit"), "stayed"))
    rule = rule_of(several, positive=["Quit", "moved"])
    assert rule.intercept == rule_of(frame).intercept and set(rule.predict(frame).call) == {
        "moved or quit",
        "stayed",
    }
    assert rule.evaluate(several).value == pytest.approx(rule_of(frame).evaluate(frame).value)


def test_the_classifier_takes_the_same_words():
    frame, payoff = customers(), PAYOFF | {"false_negative": "-revenue"}
    X, y = frame.drop(columns="left"), frame.left
    model = hyopt.CostAwareClassifier(COSTS, payoff, weight="w", capacity=0.1, evaluations=100).fit(X, y)
    called = model.predict(X)
    assert 0.09 < np.average(called, weights=X.w) <= 0.1
    assert model.score(X, y) == pytest.approx(model.rule_.evaluate(frame).value)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"w": -1}, {"weight": "w"}, "weight must be 0 or more"),
        ({"w": np.nan}, {"weight": "w"}, "weight column 'w' is blank in row 1"),
        ({}, {"payoff": PAYOFF | {"false_negative": "revenue"}}, "write false_negative=-revenue"),
        ({}, {"payoff": PAYOFF | {"false_negative": "-revenu"}}, "payoff column.*revenue"),
        ({}, {"payoff": PAYOFF | {"false_negative": "-spend"}}, "payoff column 'spend' is blank"),
        ({}, {"payoff": PAYOFF | {"false_negative": "-revenue"}, "cutoff": 0.3}, "its own threshold"),
        ({}, {"capacity": 10}, "such as 0.1 for 10%"),
        ({}, {"compare": {"now": ["w"]}}, "candidate to compare with"),
        ({"w": "03/04/2026"}, {"time": "w"}, "day or the month may come first"),
        ({"w": "May"}, {"time": "w"}, "Write dates as"),
    ],
)
def test_bad_settings_name_their_cause(change, settings, message):
    with pytest.raises(hyopt.InputError, match=message):
        problem_of(customers().assign(**change), **settings)
