"""A run's folder: nothing in it is replaced by another run, its files belong together, and it can move."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hyopt.app.tasks.base import TaskOutput
from hyopt.app.tasks.solve import Solve
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow

LOCAL = ["tracking=none", "hydra.run.dir=run"]


def content(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


def record(folder="run"):
    return json.loads(Path(folder, "result.json").read_bytes())


@pytest.fixture
def reports(project, monkeypatch):
    """Runs get a rule and a report that name their evaluations. While `stop` exists, Ctrl-C hits the report."""
    solve = Solve.run

    def run(self, run) -> TaskOutput:
        outcome = solve(self, run)
        spent = str(outcome.record["spent"]["evaluations"]).encode()

        def report():
            if Path("stop").exists():
                raise KeyboardInterrupt
            return {"report.html": spent}

        outcome.files["rule.json"], outcome.slow_files = spent, report
        return outcome

    monkeypatch.setattr(Solve, "run", run)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("config.yaml", []),
        ("config.yaml", ["start=[1,0]"]),
        ("config.yaml", ["repeats=2"]),
        ("result.json", []),
        ("sweep.json", ["-m", "hydra.sweep.dir=run"]),
    ],
)
def test_a_users_file_is_never_replaced(project, name, words):
    Path("run").mkdir()
    Path("run", name).write_text("mine: 1")
    status, _, err = project.guess(*LOCAL, *words)
    assert status == 1 and name in err
    assert content("run") == {name: b"mine: 1"}


def test_a_task_keeps_a_users_file_that_has_the_name_of_one_of_its_own(project):
    Path("run").mkdir()
    Path("run/states.csv").write_text("mine")
    assert project.hyopt("task=passage", "problem=onemax", "problem.n=4", "task.beta=1", *LOCAL).status == 1
    assert content("run") == {"states.csv": b"mine"}


def test_other_files_may_share_the_folder_but_not_another_run(project):
    Path("run").mkdir()
    Path("run/log.txt").write_text("mine")
    assert project.guess(*LOCAL).status == 0
    before = content("run")
    status, _, err = project.guess(*LOCAL, "seed=1")
    assert status == 1 and "resume=run" in err
    assert content("run") == before


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_finished_run_stays_whole_until_its_continuation_has_finished(project, reports, repeats):
    project.guess(*LOCAL, "problem.fault=SIGINT", "problem.after=25", f"repeats={repeats}")
    folder = "run" if repeats == 1 else "run/seed_0"
    before = content(folder)
    Path("armed").touch()
    assert project.hyopt("resume=run", "budget.limit=200").status == 130
    assert content(folder) == before
    assert project.hyopt("resume=run").status == 0
    assert record(folder)["spent"]["evaluations"] == 200
    assert content(folder).keys() == before.keys() and not Path(folder, "continued").exists()
    assert {content(folder).get(name, b"200") for name in ("rule.json", "report.html")} == {b"200"}


def test_a_smaller_budget_is_refused(project):
    project.guess(*LOCAL)
    before = content("run")
    status, _, err = project.hyopt("resume=run", "budget.limit=30")
    assert status == 1 and "budget.limit=60" in err
    assert content("run") == before


def test_a_refused_continuation_changes_nothing(project):
    project.guess(*LOCAL)
    Path("run/checkpoint.npz").write_text("damaged")
    before = content("run")
    assert project.hyopt("resume=run", "budget.limit=90").status == 1
    assert content("run") == before and not Path("run/continued").exists()


def test_resuming_builds_a_report_that_ctrl_c_cut_short(project, reports):
    Path("stop").touch()
    status, _, err = project.guess(*LOCAL)
    assert status == 130 and "resume=run" in err
    before = record()
    Path("stop").unlink()
    assert project.hyopt("resume=run").status == 0
    assert Path("run/report.html").read_text() == "60" and record()["top"] == before["top"]
    assert "already finished" in project.hyopt("resume=run").out


def test_a_run_goes_on_with_the_default_that_it_had(project):
    project.guess(*LOCAL)
    project.edit_plugin("batch: int = 10", "batch: int = 5")
    assert project.hyopt("resume=run", "budget.limit=90").status == 0
    assert record()["settings"]["algo"]["batch"] == 10


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_the_project_can_move(tracked, monkeypatch, tmp_path_factory, move):
    old, new = tmp_path_factory.mktemp("old") / "project", tmp_path_factory.mktemp("new") / "project é"
    monkeypatch.chdir(shutil.copytree(tracked.folder, old))
    Path("f.py").write_text("def f(x): return float(x.sum())")
    words = ["problem=function", "problem.objective=f.py:f", "problem.n=9", "algo=random", "budget.limit=20"]
    tracked.hyopt(*words, "hydra.run.dir=outputs/run")
    tracked.hyopt(*words, "-m", "seed=1,2")
    with closing(sqlite3.connect("outputs/mlflow.db")) as database:
        database.execute("PRAGMA wal_checkpoint")
    move(old, new)
    left = sorted(old.rglob("result.json"))
    monkeypatch.chdir(new.parent)
    assert tracked.hyopt(f"resume={new}/outputs/run", "budget.limit=40").status == 0
    assert sorted(old.rglob("result.json")) == left
    shutil.rmtree(old, ignore_errors=True)
    monkeypatch.chdir(new)
    store = connect(Mlflow().located(Path("outputs")))
    assert sorted(store.record(run)["spent"]["evaluations"] for run in tracked.logged()) == [20, 20, 20, 40]
    assert "2 are already done" in tracked.hyopt(*words, "-m", "seed=1,2").err


def test_outputs_can_move_alone_with_a_run_that_mlflow_missed(project, blank_database):
    Path("outputs/mlflow.db").mkdir(parents=True)
    project.guess("hydra.run.dir=outputs/run")
    Path("outputs/mlflow.db").rmdir()
    shutil.copy(blank_database, "outputs/mlflow.db")
    Path("outputs").rename("results")
    assert "meant for" not in project.hyopt("task=sync", "outputs=results").out
    assert project.hyopt("resume=results/run", "budget.limit=90").status == 0
    assert len(project.logged(outputs="results")) == 2 and not Path("outputs").exists()


def test_a_run_may_be_named_like_a_seed(project):
    project.guess("tracking=none", "hydra.run.dir=seed_3")
    assert project.hyopt("resume=seed_3", "budget.limit=90").status == 0
    assert record("seed_3")["spent"]["evaluations"] == 90


def test_one_run_of_a_sweep_resumes_in_its_own_folder(project):
    project.guess("-m", "tracking=none")
    (folder,) = Path("outputs/sweeps").glob("*/*/seed_0")
    assert project.hyopt(f"resume={folder}", "budget.limit=90").status == 0
    assert record(folder)["spent"]["evaluations"] == 90
    assert record(folder)["run"]["sweep"] == folder.parents[1].name
