"""Files as release 0.1.0 wrote them. The archive never changes: a new format gets a new one."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import hyopt
from hyopt.app.cli import main

ARCHIVE = Path(__file__).with_name("format-1.zip")
CHECKPOINTS = [name for name in zipfile.ZipFile(ARCHIVE).namelist() if name.startswith("checkpoints/")]


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall()


@pytest.mark.parametrize("path", CHECKPOINTS, ids=lambda path: Path(path).stem)
def test_a_checkpoint_goes_on_from_where_it_was(path):
    """Each is named after its problem, its algorithm and the step at which it was stopped."""
    source, algo, stopped_at = Path(path).stem.split("-")
    problem = {
        "bits": lambda: hyopt.Jump(11, 2),
        "line": lambda: hyopt.Unitation(range(999), line=True),
        "cohort": hyopt.build("problem", "pneumonia14").load,
    }[source]()
    seen = []
    result = hyopt.solve(
        problem, algo, steps=2048, resume=path, rescore=2, callback=seen.append, callback_every=1
    )
    assert seen[0].steps > int(stopped_at) and result.spent.steps == 2048


def test_a_program_that_names_no_model_resumes_with_the_plain_one():
    path = next(path for path in CHECKPOINTS if "cohort" in path)
    cohort, algo = hyopt.build("problem", "pneumonia14"), Path(path).stem.split("-")[1]
    data, costs = cohort.files()
    problem = hyopt.VariableSelection(hyopt.read_table(data), "died", costs=costs, payoff=cohort.payoff)
    with pytest.raises(hyopt.InputError, match="another problem"):
        hyopt.solve(problem.replace(model="robust"), algo, steps=2048, resume=path, rescore=2)
    assert hyopt.solve(problem, algo, steps=2048, resume=path, rescore=2).spent.steps == 2048


def test_a_rule_is_judged_with_the_payoffs_and_cost_of_its_run():
    assert main(["task=example"]) == 0
    frame, best = hyopt.read_table("patients.csv"), json.loads(Path("run/result.json").read_bytes())["best"]
    evaluation = hyopt.Rule.load("run").evaluate(frame)
    assert evaluation.cost == pytest.approx(best["cost"]) and evaluation.value == pytest.approx(
        best["value"], abs=1.5
    )
    with pytest.raises(hyopt.InputError, match="folder of its run"):
        hyopt.Rule.load(Path("run/rule.json").rename("rule.json")).evaluate(frame)


def test_a_run_resumes_and_its_rule_predicts():
    assert main(["task=example"]) == 0
    assert main(["task=predict", "task.rule=run", "task.data=patients.csv", "task.output=calls.csv"]) == 0
    assert pd.read_csv("calls.csv").probability.mean() == pytest.approx(0.16, abs=0.001)
    assert main(["resume=run", "budget.limit=600"]) == 0
    record = json.loads(Path("run/result.json").read_bytes())
    assert record["spent"]["evaluations"] == 600 and record["curve"]["evaluations"][0] < 300
