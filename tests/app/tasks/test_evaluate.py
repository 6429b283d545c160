from pathlib import Path

import pytest

import hyopt

COMMAND = ["task=evaluate", "task.rule=rule.json", "task.data=later.csv"]


@pytest.fixture
def rule(project, patients):
    payoff = {"false_negative": -100, "false_positive": -60}
    problem = hyopt.VariableSelection(patients, "died", costs={"marker": 1, "age": 0}, payoff=payoff)
    rule = hyopt.Rule.fit(problem, [1, 1])
    Path("rule.json").write_text(rule.to_json())
    return rule


def test_a_saved_rule_is_judged_and_no_row_is_kept(tracked, rule, patients):
    later = patients.assign(age=patients.age + 15, who="Ada Lovelace")
    later.to_csv("later.csv", index=False)
    ended, expected = tracked.hyopt(*COMMAND), rule.evaluate(later)
    (record,), (logged,) = tracked.records(), tracked.logged()
    page = Path(ended.out.partition("Report: ")[2].splitlines()[0]).read_text("utf-8")
    assert record["gain"] == logged.data.metrics["gain"] == pytest.approx(expected.gain)
    assert record["shifted"] == ["age"]
    for text in (" ".join(ended.out.split()), page):
        assert f"gained {expected.gain:.2f} a case" in text
        assert f"{expected.auc:.3f}" in text
        assert "Shifted since the fit: age." in text
    stored = b"".join(path.read_bytes() for path in Path("outputs").rglob("*") if path.is_file())
    assert b"Ada Lovelace" not in stored
    assert f"{later.marker[0]:.2f}".encode() not in stored


def test_a_rule_that_loses_is_said_to_and_one_class_is_enough(project, rule, patients):
    patients.assign(died=0).to_csv("later.csv", index=False)
    told = " ".join(project.hyopt(*COMMAND, "tracking=none").out.split())
    assert "The rule did worse" in told
    assert "more than chance explains" in told
    assert "AUC" not in told


def test_a_file_without_the_outcome_is_refused_and_leaves_no_run(project, rule, patients):
    patients.drop(columns="died").to_csv("later.csv", index=False)
    ended = project.hyopt(*COMMAND, "tracking=none")
    assert ended.status
    assert "outcome column" in ended.err
    assert not project.records()
