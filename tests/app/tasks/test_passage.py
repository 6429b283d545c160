import csv
import json
import shlex
from pathlib import Path

import pytest

JUMP = ["problem=jump", "problem.n=8", "problem.gap=1", "tracking=none"]


def table(name):
    (path,) = Path("outputs").rglob(name)
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (JUMP, "Widen: size 2"),
        (["problem=onemax", "problem.n=16"], "Neither"),
        (["problem=unitation", "problem.values=[9,1,2]"], "already an optimum"),
        (["problem=onemax", "problem.n=32", "problem.line=true"], "Widen: size 7"),
        (["problem=jump", "problem.n=32", "problem.gap=1", "task.neighborhood=6"], "Tune the temperature"),
    ],
)
def test_the_default_output_answers_the_question(project, problem, answer):
    ended = project.hyopt("task=passage", *problem, "tracking=none")
    assert (ended.status, answer in ended.out) == (0, True)
    assert next(Path("outputs").rglob("passage.png")).read_bytes().startswith(b"\x89PNG")


def test_the_best_schedule_runs_as_printed(project):
    project.hyopt("task=passage", *JUMP)
    (scheduled,) = [
        row for row in project.records()[0]["times"] if row["neighborhood"] == 1 and row["beta"] != "inf"
    ][1:]
    assert scheduled["mean"] == pytest.approx(113.742857142857)
    words = [*shlex.split(scheduled["overrides"]), "budget=steps", "budget.target=8", "outputs=run"]
    assert project.hyopt(*JUMP, *words).status == 0
    assert project.records("run")[0]["stop_reason"] == "target"


def test_a_sweep_of_single_times_is_logged(tracked):
    ended = tracked.hyopt("-m", "task=passage", *JUMP[:3], "task.neighborhood=1,2", "task.beta=10,inf")
    assert ended.status == 0
    means = {
        (run.data.params["task.neighborhood"], float(run.data.params["task.beta"])): run.data.metrics.get(
            "mean_steps"
        )
        for run in tracked.logged()
    }
    assert means["2", 10] == pytest.approx(47.6023453828507) and means["1", float("inf")] is None
    assert "stuck at 6 ones" in json.dumps(tracked.records())


def test_other_problems_are_refused(project):
    ended = project.hyopt("task=passage", "tracking=none")
    assert ended.status and "problem=jump" in ended.err


def test_the_papers_tables_are_regenerated(project):
    assert project.hyopt("+experiment=muehlenbein_zimmermann", "task.runs=2", "tracking=none").status == 0
    assert float(table("table1.csv")[2]["τ"]) == pytest.approx(1925.78134764721)
    assert float(table("table4.csv")[3]["gap 3"]) == pytest.approx(251293.071846254)
    assert all(row["umda solved"] == "2" for row in table("measured.csv"))
    assert len([*Path("outputs").rglob("figure?.png")]) == 2


def test_the_verdict_follows_from_the_whole_table(project):
    project.hyopt(
        "task=passage", "problem=jump", "problem.n=64", "problem.gap=3", "task.neighborhood=3", JUMP[-1]
    )
    answer = project.records()[0]["answer"]
    assert answer.startswith("Widen and tune the temperature: size 3") and "133 times" in answer
