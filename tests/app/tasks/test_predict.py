import json
from pathlib import Path

import pandas as pd
import pytest

import hyopt
from hyopt.app.cli import main


@pytest.fixture
def run_folder(patients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients.to_csv("old.csv", sep=";", decimal=",")
    pd.DataFrame({"variable": ["marker", "site", "lab"], "cost": ["$1", "$0.50", "$9"]}).to_excel(
        "costs.xlsx"
    )
    table = "problem=table problem.data=old.csv problem.outcome=died problem.costs=costs.xlsx"
    payoff = "problem.payoff.false_negative=-100 problem.payoff.false_positive=-60"
    assert main(f"{table} {payoff} budget.limit=300 threads=1 tracking=none".split()) == 0
    return next(tmp_path.rglob("rule.json")).parent


def test_from_two_files_to_calls_on_a_third(patients, run_folder, tmp_path, capsys):
    result = json.loads((run_folder / "result.json").read_text("utf-8"))
    assert result["best"]["variables"] == ["marker", "site"]
    assert result["new_cases"]["gain"] > 2 * result["new_cases"]["gain_stderr"] > 0
    assert "Fitted after selection" in (run_folder / "report.html").read_text("utf-8")

    (tmp_path / "new.csv").write_text("site,marker\nNorth,2000\n\nMoon,100\n")
    command = ["task=predict", f"task.rule={run_folder}", "task.data=new.csv", "task.output=calls.csv"]
    assert main(command) == 0
    told = capsys.readouterr().out
    assert "reference level: 1 in site" in told
    assert "no prediction: 1." in told
    calls = (tmp_path / "calls.csv").read_bytes()
    assert pd.read_csv("calls.csv")[["line", "call", "unseen_levels"]].to_numpy().tolist() == [
        [2, 1, 0],
        [4, 0, 1],
    ]

    assert main(command) != 0
    assert "already exists" in capsys.readouterr().err
    assert (tmp_path / "calls.csv").read_bytes() == calls


def test_negative_numbers_stay_numbers_and_formulas_become_text(patients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    patients = patients.assign(died=2 * patients.died - 1)
    costs, payoff = {"marker": 1e6}, {"false_negative": -1, "false_positive": -99}
    problem = hyopt.VariableSelection(patients, "died", positive=1, costs=costs, payoff=payoff)
    Path("rule.json").write_text(
        hyopt.Rule.fit(problem, hyopt.solve(problem, evaluations=20).solution).to_json()
    )
    Path("new.csv").write_text("note,balance\n-1+cmd,-2.5\n")
    command = [
        "task=predict",
        "task.rule=.",
        "task.data=new.csv",
        "task.keep=[note,balance]",
        "task.output=calls.csv",
    ]
    assert main(command) == 0
    assert pd.read_csv("calls.csv")[["note", "balance", "call"]].to_numpy().tolist() == [
        ["'-1+cmd", -2.5, -1]
    ]


def test_the_example_never_overwrites_a_users_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("costs.csv").write_text("mine")
    assert main(["task=example"]) == 1 and "already exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
