import csv
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest

from hyopt.app.tracking import client
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow


def rows(name):
    path = max(Path("outputs").rglob(name))
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_latest_sweep_is_ranked(tracked):
    tracked.guess("-m", "leap=even,sparse")
    tracked.guess("-m", "leap.rate=0.05,0.5", "algo.batch=5,10", "repeats=6", "tracking=none", "sweep=last")
    ended = tracked.hyopt("task=compare")
    assert ended.status == 0 and "best known" in ended.out and "report.html" in ended.out
    logged = {
        (record["run"]["setting"], record["seed"]): record["best"]["value"]
        for record in tracked.records("outputs/sweeps/last")
    }
    runs = rows("runs.csv")
    assert {(row["setting"], int(row["seed"])): float(row["best_value"]) for row in runs} == logged
    assert len(runs) == 24 and min(float(row["best_known_regret"]) for row in runs) == 0
    assert ["leap.rate=0.5" in row["setting"] for row in rows("ranking.csv")] == [True, True, False, False]
    page = max(Path("outputs").rglob("report.html")).read_text("utf-8")
    assert "leap.rate matters, and is best at 0.5; algo.batch (p" in page


def test_runs_come_from_mlflow_where_their_folders_are_gone_and_deleted_ones_are_left_out(
    tracked, monkeypatch
):
    monkeypatch.setattr(client, "PAGE", 2)
    tracked.guess("-m", "leap=even,sparse", "repeats=3")
    connect(Mlflow().located(Path("outputs"))).client.delete_run(tracked.logged()[0].info.run_id)
    tracked.hyopt("task=compare")
    from_folders = rows("runs.csv")
    shutil.rmtree("outputs/sweeps")
    assert tracked.hyopt("task=compare").status == 0
    assert len(from_folders) == 5 and rows("runs.csv") == from_folders


def test_the_printed_command_compares_a_sweep_in_any_folder_without_mlflow(project):
    ended = project.guess("-m", "leap=even,sparse", "tracking=none", "hydra.sweep.dir=my sweep")
    words = shlex.split(ended.out.rpartition("To compare them: python -m hyopt ")[2])
    assert project.hyopt(*words).status == 0 and len(rows("runs.csv")) == 2


def test_instances_are_ranked_together_but_unequal_budgets_only_apart(project):
    words = ["plugins=plugin.py", "problem=binary", "algo=guess", "leap=even,sparse", "problem.n=20,30"]
    project.hyopt("-m", *words, "budget.limit=20,60", "tracking=none")
    refused = project.hyopt("task=compare")
    assert (
        refused.status and "task.part=6: 2 instances with budget=evaluations budget.limit=60" in refused.err
    )
    assert project.hyopt("task=compare", "task.part=2").status == 0
    assert {(row["instance"], row["budget.limit"]) for row in rows("runs.csv")} == {("binary-20", "60")}
    Path("best.csv").write_text(f"binary-20,{2**20 - 1}")
    assert (
        project.hyopt("task=compare", "task.part=6", "best_known=best.csv", "task.export=ioh.zip").status == 0
    )
    assert [row["setting"] for row in rows("ranking.csv")] == ["leap=even", "leap=sparse"]
    for row in rows("instances.csv")[:2]:
        assert float(row["gap"]) == pytest.approx(1 - float(row["best_value"]) / (2**20 - 1))
    assert len(zipfile.ZipFile("ioh.zip").namelist()) == 8


def test_settings_that_coincide_on_one_instance_share_its_runs(project):
    plugin = Path("plugin.py")
    plugin.write_text(
        plugin.read_text().replace('return "even"', 'return "even" if space.length == 8 else "sparse"')
    )
    project.guess("-m", "leap=null,even", "problem.n=8,9", "tracking=none")
    assert len(project.records()) == 3
    assert project.hyopt("task=compare").status == 0
    assert len(rows("instances.csv")) == 4


def test_failed_runs_and_missed_targets_are_counted(tracked):
    Path("armed").touch()
    failing = ["problem.fault=raise", "problem.after=100", "budget.target=65000", "sweep=mixed"]
    tracked.guess("-m", "leap.rate=0.9,0.1", "repeats=2", *failing)
    ended = tracked.hyopt("task=compare", "sweep=mixed", "task.metric=evaluations_to_target")
    words = " ".join(ended.out.split())
    assert "left out: 1." in words and "missed the target: 1." in words and "lower is better" in words
    assert "Unknown metric" in tracked.hyopt("task=compare", "task.metric=best").err


def test_nothing_to_compare_is_said_plainly(tracked):
    assert "no sweep" in tracked.hyopt("task=compare").err
    assert "no finished search" in tracked.hyopt("task=compare", "sweep=absent").err
