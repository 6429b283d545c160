import json
import math

import numpy as np
import pandas as pd
import pytest

import hyopt

PAYOFF = {"false_negative": -100, "false_positive": -50}
COSTS = pd.DataFrame(
    [("age", 0.1, None, None), ("ward", 0.1, None, None), ("urea", 1, "blood", 2), ("iron", 1, "blood", 2)],
    columns=["variable", "cost", "group", "group_cost"],
)
EVERYTHING = [1, 1, 1, 1]


def clinic(rows, seed):
    """Age has a U-shaped effect, urea is skewed, and iron is sometimes missing."""
    rng = np.random.default_rng(seed)
    age, urea, iron = rng.normal(size=(3, rows))
    ward = rng.choice(list("ABCDEFG"), rows, p=[0.5, 0.3, 0.192, 0.002, 0.002, 0.002, 0.002])
    ill = 1.2 * age**2 + age + (ward == "B") + 1.5 * urea + iron + rng.logistic(size=rows) > 2.5
    columns = {"age": 60 + 10 * age, "ward": ward, "urea": np.exp(1.5 * urea)}
    columns["iron"] = np.where(rng.random(rows) < 0.1, np.nan, iron)
    return pd.DataFrame(columns).assign(loss=rng.lognormal(4.5, 0.7, rows), ill=ill)


def problem_of(frame, **settings):
    return hyopt.VariableSelection(frame, "ill", costs=COSTS, **{"payoff": PAYOFF, "stages": 3} | settings)


@pytest.fixture(scope="module")
def rule():
    return hyopt.Rule.fit(problem_of(clinic(1500, 0)), EVERYTHING)


def terms(coding, value):
    missing = pd.isna(value)
    if coding["kind"] == "category":
        own = [value == level for level in coding["levels"][1:]]
        own += [not missing and value not in coding["levels"]] * coding["has_other"]
    else:
        x = coding["median"] if missing else value
        if taming := coding["taming"]:
            x = math.asinh((x - taming["center"]) / taming["scale"])
        own = [x] * coding["has_slope"]
        if coding["knots"]:
            a, b, c = coding["knots"]
            u, s = (x - a) / (c - a), (b - a) / (c - a)
            v = min(max(u, 0), 1)
            own.append(v**3 - max(v - s, 0) ** 3 / (1 - s) + 3 * s * max(u - 1, 0))
    return own + [missing] * coding["has_missing"]


def by_hand(saved, row):
    """As docs/tables.md describes it: the call, the stage, the probability and the benefit."""
    codings = {item["coding"]["name"]: item["coding"] for item in saved["variables"]}
    last = {item["coding"]["name"]: item["coefficients"] for item in saved["variables"]}
    last = {"intercept": saved["intercept"], "coefficients": last, "positive_above": saved["cutoff"]}
    by_column = isinstance(saved["payoff"]["false_negative"], str)
    miss, alarm = row["loss"] if by_column else 100, 50
    for number, stage in enumerate([*saved["early_stages"], last], 1):
        z = stage["intercept"]
        z += sum(np.dot(own, terms(codings[name], row[name])) for name, own in stage["coefficients"].items())
        p = 1 / (1 + math.exp(-z))
        if by_column:
            t = min((alarm + saved["least_benefit"] * (stage is not last)) / (miss + alarm), 1 - 1e-16)
            z += math.log(saved["break_even"] / (1 - saved["break_even"])) - math.log(t / (1 - t))
        score = 1 / (1 + math.exp(-z))
        if stage is last or score < stage["negative_below"] or score > stage["positive_above"]:
            return score > stage["positive_above"], number, p, p * miss - (1 - p) * alarm
    raise AssertionError


@pytest.mark.parametrize("loss", [-100, "-loss"])
@pytest.mark.parametrize("capacity", [None, 0.1])
def test_the_saved_rule_can_be_applied_by_hand(loss, capacity):
    problem = problem_of(clinic(1500, 0), payoff=PAYOFF | {"false_negative": loss}, capacity=capacity)
    rule, new = hyopt.Rule.fit(problem, EVERYTHING), clinic(400, 1)
    saved, predicted = json.loads(rule.to_json()), rule.predict(new)
    assert saved["early_stages"] and all(
        any(v["coding"][key] for v in saved["variables"]) for key in ["taming", "knots"]
    )
    ours = pd.DataFrame(
        [by_hand(saved, row) for _, row in new.iterrows()], columns=["call", "stage", "p", "benefit"]
    )
    if capacity:
        ours["call"] = ours.index.isin(ours[ours.call].nlargest(40, "benefit").index)
    assert predicted.call.tolist() == ours.call.tolist() and predicted.stage.tolist() == ours.stage.tolist()
    assert predicted.probability.to_numpy() == pytest.approx(ours.p.to_numpy())


def test_stages_earn_more_on_new_cases_and_pay_a_group_charge_once(rule):
    new, at_once = clinic(20_000, 2), hyopt.Rule.fit(problem_of(clinic(1500, 0), stages=1), EVERYTHING)
    assert rule.evaluate(new).value > at_once.evaluate(new).value + 0.25
    assert rule.costs[-1] == pytest.approx(4.2) and "age" in rule.stages[0]


def test_a_call_never_depends_on_a_variable_that_its_row_was_not_charged_for(rule):
    new = clinic(500, 3)
    predicted, scrambled, other = rule.predict(new), new.copy(), clinic(500, 4)
    for number, names in enumerate(rule.stages, 1):
        scrambled.loc[predicted.stage < number, names] = other.loc[predicted.stage < number, names]
    assert not scrambled.equals(new)
    pd.testing.assert_frame_equal(rule.predict(scrambled), predicted)


def test_a_row_gets_a_call_or_the_names_to_collect_next(rule):
    new = clinic(300, 5)
    whole, begun = rule.predict(new), rule.predict(new[rule.stages[0]])
    settled = whole.stage == 1
    assert 0 < settled.sum() < 300 and (begun.call[settled] == whole.call[settled]).all()
    assert begun.call[~settled].isna().all() and (begun.no_call[~settled] == "in doubt").all()
    assert begun.collect.tolist() == [[] if done else rule.stages[1] for done in settled]


def test_the_search_keeps_the_constraints():
    problem = problem_of(clinic(600, 6), require=["iron"], max_cost=3.15)
    rule = hyopt.Rule.fit(problem, hyopt.solve(problem, evaluations=300).solution)
    assert "iron" in rule.stages[0] and len(rule.names) == 2 and rule.costs[-1] <= 3.15


def test_free_variables_need_no_second_stage():
    problem = hyopt.VariableSelection(clinic(600, 7), "ill", exclude="loss", payoff=PAYOFF, stages=8)
    assert len(hyopt.Rule.fit(problem, EVERYTHING).stages) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "plain"},
        {"capacity": 0.15},
        {"prevalence": 0.1},
        {"weight": "loss"},
        {"payoff": PAYOFF | {"false_negative": "-loss"}, "capacity": 0.15},
    ],
)
def test_the_objective_is_what_the_rule_earns(settings):
    problem = problem_of(frame := clinic(12_000, 8), **settings)
    splits = np.random.default_rng(0).random((12, len(frame))) < 2 / 3
    earned = hyopt.Rule.fit(problem, EVERYTHING).evaluate(frame).value
    assert problem.utilities(problem.names, splits).mean() == pytest.approx(earned, abs=0.35)


def test_a_variable_cannot_hide_in_a_stage_that_no_one_reaches():
    frame = clinic(600, 9)
    problem = hyopt.VariableSelection(frame, "ill", costs={"age": 0.1, "loss": 50}, payoff=PAYOFF, stages=2)
    splits = np.random.default_rng(0).random((5, 600)) < 2 / 3
    assert (problem.utilities(["age", "loss"], splits) < problem.utilities(["age"], splits) - 1).all()
