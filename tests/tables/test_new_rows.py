"""A saved rule calls new rows rightly, marks them, or refuses them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hyopt
from hyopt import InputError, Rule
from hyopt.app.cli import main

ROWS = 400
FORMAT_1 = json.loads((Path(__file__).parents[1] / "stored" / "rules-format-1.json").read_bytes())


def noisy(signal):
    signal = np.asarray(signal, dtype=float)
    return (
        3 * (signal - signal.mean()) / signal.std() + np.random.default_rng(2).logistic(size=ROWS) > 0
    ) * 1


def fitted(frame, **options):
    """A rule on all columns but `y`, as it comes back from its file."""
    costs = {name: 0 for name in frame if name != "y"}
    payoff = {"false_negative": -1, "false_positive": -1}
    problem = hyopt.VariableSelection(frame, "y", costs=costs, payoff=payoff, **options)
    Path("rule.json").write_text(Rule.fit(problem, np.ones(len(costs))).to_json(), "utf-8")
    return Rule.load("rule.json")


def rule_on(values, **options):
    return fitted(pd.DataFrame({"x": values, "y": noisy(pd.factorize(values, sort=True)[0])}), **options)


def scored(rule, *cells):
    return rule.predict(pd.DataFrame({"x": cells}))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_percentages_mean_the_same_in_excel_and_in_text(rng):
    points = rng.integers(0, 101, ROWS)
    frame = pd.DataFrame({"x": points / 100, "y": noisy(points)})
    frame.to_excel("shares.xlsx", index=False)
    frame.assign(x=[f"{point}%" for point in points]).to_csv("shares.csv", index=False)
    tables = [hyopt.read_table(name) for name in ("shares.xlsx", "shares.csv")]
    first, *others = (fitted(old).predict(new) for old in tables for new in tables)
    assert 150 < (first.call == "1").sum() < 250
    assert all(other.equals(first) for other in others)

    in_points = fitted(frame.assign(x=points))
    assert in_points.predict(tables[1]).probability.tolist() == pytest.approx(first.probability, abs=1e-3)
    with pytest.raises(InputError, match="'x' lies off the scale"):
        in_points.predict(tables[0])
    with pytest.raises(InputError, match="'64' in row 2, without the percent sign"):
        scored(fitted(frame), "85%", "64")


@pytest.mark.parametrize("text", ["id\tx\n1\t85.000\n2\t72.500\n3\t900\n", "id;x\n1;85,000\n2;900\n"])
def test_thousands_taken_for_decimals_are_refused(rng, text):
    Path("new.txt").write_text(text)
    with pytest.raises(InputError, match="'x' lies off the scale"):
        rule_on(rng.integers(0, 90_000, ROWS)).predict(hyopt.read_table("new.txt"))


@pytest.mark.parametrize(
    ("draw", "convert"),
    [
        (lambda rng: rng.normal(37, 1, ROWS), lambda celsius: 32 + 1.8 * celsius),
        (lambda rng: rng.normal(200, 40, ROWS), lambda cholesterol: cholesterol / 38.7),
        (lambda rng: rng.integers(18, 90, ROWS), lambda years: 12 * years),
        (lambda rng: rng.normal(75, 10, ROWS), lambda kilos: 2.2 * kilos),
        (lambda rng: rng.exponential(50, ROWS) * (rng.random(ROWS) < 0.2), lambda rare: 1000 * rare),
    ],
)
def test_a_column_in_other_units_is_refused_and_new_rows_in_its_own_are_not(rng, draw, convert):
    rule, new = rule_on(draw(rng)), draw(rng)
    with pytest.raises(InputError, match="'x' lies off the scale"):
        scored(rule, *convert(new))
    assert sum(scored(rule, *batch).wild_values.sum() for batch in np.split(new, 40)) <= 4


def test_a_wild_value_is_marked_and_counted(rng, capsys):
    age, smoker = rng.integers(18, 90, ROWS), rng.integers(0, 2, ROWS)
    fitted(pd.DataFrame({"age": age, "smoker": smoker, "y": noisy(age)}))
    Path("new.csv").write_text("age,smoker\n40,0\n999,1\n50,2\n95,1\n")
    assert main(["task=predict", "task.rule=.", "task.data=new.csv", "task.output=calls.csv"]) == 0
    assert pd.read_csv("calls.csv").wild_values.tolist() == [0, 1, 1, 0]
    assert "1 in age, 1 in smoker" in " ".join(capsys.readouterr().out.split())


def test_the_range_that_a_rule_keeps_is_coarse_and_ignores_outliers(rng):
    scale = rule_on(np.append(rng.uniform(21_345, 87_654, ROWS - 1), 7_654_321)).variables[0].domain.scale
    assert (scale.low, scale.high, scale.typical) == (20_000, 90_000, 50_000)


@pytest.mark.parametrize("values", [(0, 1), (False, True), ("No", "Yes")])
def test_f_is_false_only_where_it_was_when_fitted(rng, values):
    rule = rule_on(rng.choice(values, ROWS))
    with pytest.raises(InputError, match="'F' in row 1, which need not mean false"):
        scored(rule, "F")
    assert scored(rule, "F", "T").call.tolist() == scored(rule, "no", "yes").call.tolist() == [0, 1]
    assert scored(rule_on(rng.choice(["F", "T"], ROWS)), "F").call.tolist() == [0]


def test_yes_and_no_are_no_measurements(rng):
    with pytest.raises(InputError, match="fitted on numbers"):
        scored(rule_on(rng.integers(0, 9, ROWS)), "no", "yes")


@pytest.mark.parametrize(
    ("levels", "spellings"),
    [
        (["02116", "02139", "10001"], [2116, 2139, 10001]),
        (["2116", "2139"], ["02116", "02139"]),
        (["F", "M"], ["f", "m"]),
        ([0, 1], [False, True]),
        (["No", "Yes"], ["n", 1]),
    ],
)
def test_a_level_is_matched_in_another_spelling(rng, levels, spellings):
    rule = rule_on(rng.choice(levels, ROWS), categorical="x")
    assert scored(rule, *spellings).equals(scored(rule, *levels))


def test_a_spelling_is_not_matched_where_spelling_told_levels_apart(rng):
    values = np.append(rng.choice(["AA", "BB"], ROWS - 1), "Aa")
    assert scored(rule_on(values, categorical="x"), "AA", "Aa").unseen_levels.tolist() == [0, 1]


def test_mostly_unseen_levels_are_refused_unless_most_were_rare_when_fitted(rng):
    with pytest.raises(InputError, match="2 of 3 rows a level that the rule has never seen"):
        scored(rule_on(rng.choice(["F", "M"], ROWS)), "Female", "Male", "M")
    towns = [f"town {n // 4}" if n < 280 else "city" for n in range(ROWS)]
    assert scored(rule_on(np.array(towns)), *towns).unseen_levels.sum() == 280


def test_a_row_that_lacks_every_variable_gets_no_call(rng, capsys):
    age = rng.integers(18, 90, ROWS)
    rule = rule_on(age)
    assert scored(rule, 20, None, 85).call.tolist() == [0, pd.NA, 1]
    Path("new.csv").write_text("id,x\n1,20\n2,85\nSource: registry\n")
    assert main(["task=predict", "task.rule=.", "task.data=new.csv", "task.output=calls.csv"]) == 0
    assert Path("calls.csv").read_text().splitlines()[3] == "4,,,1,0,0,all variables missing,0,"
    assert "no call, since they lack every variable: 1." in capsys.readouterr().out
    assert scored(rule_on(np.where(age % 9, age, np.nan)), None).call.notna().all()


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (0.0, 1.0), ("No", "Yes"), ("0.0", "1.0")])
def test_calls_have_the_outcomes_own_labels(rng, labels):
    x = rng.normal(size=ROWS)
    frame = pd.DataFrame({"x": x, "y": np.array(labels)[noisy(x)]})
    call = fitted(frame).predict(frame).call
    assert call.dtype == frame.y.dtype and (call == frame.y).mean() > 0.75


@pytest.mark.parametrize("case", FORMAT_1)
def test_a_rule_of_format_1_scores_as_it_did(case):
    """The file holds rules that release 0.1.0 fitted, new rows, and that release's predictions for them."""
    stored = FORMAT_1[case]
    Path("rule.json").write_text(json.dumps(stored["rule"]))
    rule = Rule.load("rule.json")
    Path("rule.json").write_text(rule.to_json(), "utf-8")
    assert Rule.load("rule.json") == rule and rule.format == 2
    found = rule.predict(pd.DataFrame(stored["rows"])).to_dict("list")
    assert found.pop("probability") == pytest.approx(stored["predictions"]["probability"], rel=1e-14)
    assert all(found[key] == values for key, values in stored["predictions"].items() if key != "probability")


def test_a_rule_of_a_later_format_asks_for_an_upgrade():
    Path("rule.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade hyopt"):
        Rule.load("rule.json")
