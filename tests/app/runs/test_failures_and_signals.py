import errno
import json
import os
import random
import shlex
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from hyopt.app.tracking.client import MlflowStore
from hyopt.app.tracking.direct_writer import DirectWriter


def test_with_the_server_down_the_answer_is_kept_and_sync_logs_it_once(tracked):
    uri = f"http://127.0.0.1:{tracked.free_port()}"
    status, out, err = tracked.guess(f"tracking.uri={uri}")
    assert status == 1
    assert "Best value" in out
    assert err.index("does not answer") < err.index(f"task=sync tracking.uri={uri}")
    assert "2 of 2 runs finished" in tracked.guess(f"tracking.uri={uri}", "-m", "seed=1,2").out
    tracked.guess("tracking=none")
    assert tracked.hyopt("task=sync", f"tracking.uri={uri}").status == 1
    assert "Logged 3 missed runs" in tracked.hyopt("task=sync").out
    assert "Logged 0 missed runs" in tracked.hyopt("task=sync").out
    assert sorted(run.data.params["seed"] for run in tracked.logged()) == ["0", "1", "2"]


def test_sync_completes_a_run_whose_logging_was_cut_short(tracked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(DirectWriter, "add", lambda *_: False)
        patch.setattr(MlflowStore, "_artifacts", lambda *_: 1 / 0)
        assert tracked.guess().status == 1
    assert [run.info.status for run in tracked.logged()] == ["RUNNING"]
    assert "Logged 1 missed run " in tracked.hyopt("task=sync").out
    assert [run.info.status for run in tracked.logged()] == ["FINISHED"]
    assert not list(Path("outputs").rglob("*pending*"))


@pytest.mark.parametrize("words", [[], ["-m", "seed=0,1"]])
def test_with_the_disk_full_the_answer_is_still_printed(project, monkeypatch, words):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    status, out, err = project.guess("tracking=none", "leap.rate=1", *words)
    assert status == 1
    assert "65,535" in out
    assert "No space left on device" in err
    assert "Traceback" not in err
    assert not project.records()


def test_a_damaged_database_costs_no_answer(project):
    Path("outputs").mkdir()
    Path("outputs/mlflow.db").write_text(
        "This is not a database, though it is long enough to be taken for one."
    )
    status, _, err = project.guess()
    assert status == 1
    assert "not a database" in err
    assert len(project.records()) == 1


@pytest.mark.parametrize("route", ["typed", "environment", "file", "interpolated"])
@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_a_password_appears_in_no_output_and_no_file(project, monkeypatch, route, scheme):
    uri = f"{scheme}://me:hunter2,é@127.0.0.1:{project.free_port()}/db"
    words = [f"tracking.uri={uri}"] if route == "typed" else []
    if route == "environment":
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    elif route == "interpolated":
        monkeypatch.setenv("SECRET", "hunter2,é")
        words = ["tracking.uri=" + uri.replace("hunter2,é", "${oc.env:SECRET}")]
    elif route == "file":
        Path("my/tracking").mkdir(parents=True)
        Path("my/tracking/team.yaml").write_text(f"name: mlflow\nuri: '{uri}'", encoding="utf-8")
        words = ["tracking=team", "--config-dir", "my"]
    printed = [
        project.guess(*words, *more) for more in ([], ["-m", "seed=0,1"], ["--cfg", "all"], ["--cfg", "job"])
    ]
    project.guess(*words)
    assert os.environ["MLFLOW_TRACKING_URI"] == uri
    assert "me:***@127.0.0.1" in printed[0].err
    assert "hunter2" not in str(printed)
    assert len(project.records()) == 4
    assert not [
        path for path in Path("outputs").rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]


def test_odd_paths_work(project, blank_database):
    outputs = Path("résultats (1) a=b 50%20?")
    outputs.mkdir()
    shutil.copy(blank_database, outputs / "mlflow.db")
    status, out, _ = project.guess(f"outputs={outputs}")
    assert status == 0
    assert shlex.split(out.splitlines()[-1])[-1] == f"outputs={outputs}"
    assert len(project.logged(outputs=outputs)) == 1
    assert len(list((outputs / "mlartifacts").rglob("result.json"))) == 1
    assert {path.name for path in Path().iterdir()} <= {outputs.name, "plugin.py", "__pycache__"}


@pytest.mark.slow
def test_eight_processes_on_empty_outputs_each_get_a_folder_and_a_run(project):
    project.guess("tracking=none", "outputs=compiled")  # Or each of the eight would compile.
    for ended in map(project.finish, [project.start() for _ in range(8)]):
        assert ended.status == 0, ended.err
    assert len(project.records()) == 8
    assert [run.info.status for run in project.logged()] == ["FINISHED"] * 8


@pytest.mark.slow
def test_everything_opens_after_fifty_kills(project):
    rng, words = (
        random.Random(0),
        ["-m", "algo=guess,exhaustive", "problem.n=5,6,7", "budget.limit=128", "repeats=60"],
    )
    project.finish(project.start(*words, "tracking=none", "outputs=unbroken"))

    def saved():
        return len(list(Path("outputs/sweeps").glob("*/*/*/result.json")))

    for kill in range(50):
        # MLflow loads after a process's first run. Kills fall in the store's creation until that succeeds.
        has_store = Path("outputs/mlflow.db").exists()
        wanted = saved() + (2 if has_store else 1)
        process = project.start(*words)
        project.wait_for(lambda: saved() >= wanted or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.1 if has_store else 2 + kill))
        process.send_signal(signal.SIGKILL)
        assert project.finish(process).status == -signal.SIGKILL
        for path in Path("outputs").rglob("[!.]*.json"):
            if "mlartifacts" not in path.parts:
                json.loads(path.read_bytes())
        for path in Path("outputs").rglob("checkpoint.npz"):
            dict(np.load(path))
        if Path("outputs/mlflow.db").exists():
            with closing(sqlite3.connect("outputs/mlflow.db")) as database:
                assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert project.finish(project.start(*words)).status == 0
    tops = [
        {key: top for key, (top, _) in project.answers(under).items()} for under in ("outputs", "unbroken")
    ]
    assert tops[0] == tops[1]
    assert [run.info.status for run in project.logged()] == ["FINISHED"] * 360


@pytest.mark.parametrize(
    "form", ["hunter2@{}", "hunter2:@{}", "{}?access_token=hunter2", "{}/?a=b&api-key=hunter2"]
)
def test_a_token_appears_in_no_output_and_no_file(project, form):
    uri = "http://" + form.format(f"127.0.0.1:{project.free_port()}")
    printed = project.guess("-m", f"tracking.uri={uri}")
    assert "***" in printed.err and "hunter2" not in str(printed)
    assert os.environ["MLFLOW_TRACKING_URI"] == uri
    assert not [
        path for path in Path("outputs").rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()
    ]
