import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from hyopt.app.tracking import client
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow
from hyopt.core.options import available_cores

SWEEP = ["-m", "problem.n=8", "leap=even,sparse", "leap.spare=1,2", "repeats=2"]


@pytest.fixture
def serial(project):
    """The answers of the sweep without a launcher, scored against a truth that only the driver has."""
    project.guess(
        "tracking=none", "problem.n=8", "algo=exhaustive", "budget.limit=256", "hydra.run.dir=truth"
    )
    project.guess(*SWEEP, "tracking=none", "hydra.sweep.dir=serial")
    answers = project.answers("serial")
    assert len(answers) == 6
    assert all(recovery is not None for _, recovery in answers.values())
    return answers


def test_a_mixed_sweep_applies_overrides_where_they_are_used_and_runs_equal_settings_once(
    tracked, monkeypatch
):
    words = ["algo=ga,random", "-m", "crossover=hux,uniform", "algo.population=10", "seed=0,1", "repeats=2"]
    assert tracked.hyopt("problem=onemax", "budget.limit=50", *words).status == 0
    labels = ["algo=ga crossover=hux", "algo=ga crossover=uniform", "algo=random"]
    monkeypatch.setattr(client, "PAGE", 2)
    opened = connect(Mlflow().located(Path("outputs")))
    runs = opened.runs(opened.latest_sweep())
    assert sorted(run.info.run_name for run in runs) == [
        f"onemax-64 {label} seed={n}" for label in labels for n in range(3)
    ]
    assert Counter(run.data.params.get("algo.population") for run in runs) == {"10": 6, None: 3}
    assert len({frozenset(run.data.metrics) for run in runs}) == 1


def test_grids_make_a_union_of_sweeps(project):
    Path("my/experiment").mkdir(parents=True)
    Path("my/experiment/study.yaml").write_text(
        "# @package _global_\ngrids: {a: {leap: even, leap.rate: '0.1,0.2'},"
        " b: {leap: sparse, algo.batch: '3,4,5'}}"
    )
    assert project.guess("tracking=none", "+experiment=study", "--config-dir", "my").status == 0
    assert Counter(record["run"]["grid"] for record in project.records()) == {"a": 2, "b": 3}


def test_failures_are_recorded_and_listed_and_only_they_run_again(tracked):
    Path("armed").touch()
    words = ["-m", "problem.fault=raise,null", "problem.n=0,8", "repeats=2"]
    status, out, err = tracked.guess(*words)
    assert status == 1
    assert "2 of 8 runs finished" in out
    assert "problem.fault=raise problem.n=8 seed=0,1: ZeroDivisionError: the objective broke" in err
    assert "problem.n=0 seed=0,1: A space of bits needs" in err
    assert Counter(run.info.status for run in tracked.logged()) == {"FINISHED": 2, "FAILED": 6}

    assert len(list(Path("outputs/sweeps").rglob("failure.json"))) == 6

    Path("armed").unlink()
    assert "2 are already done" in tracked.guess(*words).err
    assert Counter(run.info.status for run in tracked.logged())["FINISHED"] == 4
    assert len(list(Path("outputs/sweeps").rglob("failure.json"))) == 4


def test_an_interrupted_sweep_does_only_what_is_missing(tracked):
    words = ["-m", "leap=even,sparse", "repeats=3", "problem.fault=SIGINT", "problem.after=200"]
    tracked.guess(*words, "tracking=none", "outputs=unbroken")
    Path("armed").touch()
    assert tracked.guess(*words).status == 130
    before = {record["run"]["id"] for record in tracked.records() if record["stop_reason"] == "budget"}
    assert len(before) == 3
    for _ in range(2):
        assert tracked.guess(*words).status == 0
        assert before < {record["run"]["id"] for record in tracked.records()}
        assert tracked.answers() == tracked.answers("unbroken")
        assert Counter(run.info.status for run in tracked.logged()) == {"FINISHED": 6, "KILLED": 1}


def test_a_sweep_starts_afresh_once_the_users_code_has_changed(project):
    project.guess("-m", "tracking=none")
    with Path("plugin.py").open("a") as plugin:
        plugin.write("# edited\n")
    assert "already done" not in project.guess("-m", "tracking=none").err
    assert len(project.records()) == 2


@pytest.mark.slow
def test_joblib_and_a_server_give_the_serial_results_and_show_reports(project, serial, blank_database):
    with project.server(project.free_port(), blank_database) as uri:
        words = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2", f"tracking.uri={uri}"]
        ended = project.finish(project.start(*SWEEP, *words))
        assert ended.status == 0, ended.err
        assert project.answers() == serial
        opened = connect(Mlflow(uri=uri))
        records = [opened.record(run) for run in project.logged(uri)]
        assert sorted(records, key=str) == sorted(project.records(), key=str)
        shutil.rmtree("outputs/sweeps")
        compared = project.hyopt("task=compare", f"tracking.uri={uri}", "hydra.run.dir=compared")
        assert compared.status == 0 and "6 runs of 3 settings" in Path("compared/report.html").read_text(
            "utf-8"
        )
        assert project.hyopt("task=example", "task.folder=data").status == 0
        table = [
            "problem=table",
            "problem.data=data/patients.csv",
            "problem.costs=data/costs.csv",
            "problem.outcome=died",
        ]
        table += [
            "problem.payoff={false_negative:-140,false_positive:-70}",
            "problem.outer_folds=0",
            "problem.model=plain",
        ]
        assert (
            project.hyopt(
                *table, "algo=random", "budget.limit=40", f"tracking.uri={uri}", "hydra.run.dir=run"
            ).status
            == 0
        )
        run = project.logged(uri)[0]
        address = f"{uri}/get-artifact?path=report.html&run_uuid={run.info.run_id}"
        assert run.info.run_name == "patients.csv algo=random seed=0"
        assert project.fetch(address) == Path("run/report.html").read_bytes()


@pytest.mark.parametrize(
    ("words", "jobs", "threads"), [([], 8, 1), (["threads=4"], 2, 4), (["hydra.launcher.n_jobs=2"], 2, 4)]
)
def test_parallel_jobs_share_the_cores(project, monkeypatch, words, jobs, threads):
    from hyopt.app.sweeps import launchers

    seen = []

    def instantiate(self, context, work, config):
        seen.append(config.hydra.launcher.n_jobs)
        return self

    def record(self, batch, initial_job_idx):
        seen.extend({launchers.json.loads(job)["threads"] for (job,) in batch})
        return []

    monkeypatch.setattr(launchers, "available_cores", lambda: 8)
    monkeypatch.setattr(launchers.Plugins, "instantiate_launcher", instantiate)
    monkeypatch.setattr(launchers.Plugins, "launch", record, raising=False)
    project.guess("-m", "seed=range(20)", "tracking=none", "hydra/launcher=joblib", *words)
    assert seen == [jobs, threads]


@pytest.mark.slow
def test_submitit_gives_the_serial_results(project, serial):
    ended = project.finish(project.start(*SWEEP, "hydra/launcher=submitit_local"))
    assert ended.status == 0, ended.err
    assert project.answers() == serial
    assert [run.info.status for run in project.logged()] == ["FINISHED"] * 6


@pytest.mark.slow
@pytest.mark.parametrize("store_kind", ["sqlite", "server"])
def test_ray_workers_without_the_drivers_disk_give_the_serial_results(
    project, serial, blank_database, store_kind
):
    # Ray asks cloud metadata addresses at start-up, so it gets a network with only loopback.
    interfaces = [line.split(":")[0].strip() for line in Path("/proc/net/dev").read_text().splitlines()[2:]]
    if interfaces != ["lo"]:
        pytest.skip("needs a network namespace with only loopback")
    Path("home").mkdir()
    Path("home/ray_bootstrap_config.yaml").write_text("{}")
    Path("shipped").mkdir()
    Path("shipped/plugin.py").write_bytes(Path("plugin.py").read_bytes())
    environment = os.environ | {
        "HOME": str(Path("home").absolute()),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    # With a working_dir, workers run in a copy of it, and so see neither outputs/ nor the truth table.
    ray = {"runtime_env.working_dir": "shipped", "include_dashboard": "false", "num_cpus": available_cores()}
    words = [
        *SWEEP,
        "hydra/launcher=ray",
        *(f"++hydra.launcher.ray.init.{key}={value}" for key, value in ray.items()),
    ]

    def check(uri):
        ended = project.finish(project.start(*words, env=environment | {"MLFLOW_TRACKING_URI": uri}))
        assert ended.status == 0, ended.err
        assert project.answers() == serial
        assert [run.info.status for run in project.logged(uri)] == ["FINISHED"] * 6

    if store_kind == "sqlite":
        return check("sqlite:///outputs/mlflow.db")
    with project.server(project.free_port(), blank_database) as uri:
        check(uri)
        assert all("working_dir" in record["run"]["folder"] for record in project.records())
        next(Path("outputs").rglob("result.json")).unlink()  # As if the driver had died before it arrived.
        return check(uri)


@pytest.mark.slow
def test_the_ui_serves_the_store_on_loopback_and_stops_on_sigterm(tracked):
    import subprocess

    tracked.guess()
    port = tracked.free_port()
    with subprocess.Popen([sys.executable, "-m", "hyopt", "task=ui", f"task.port={port}"]) as ui:
        try:
            tracked.wait_for(
                lambda: ui.poll() is not None or tracked.fetch(f"http://127.0.0.1:{port}/health")
            )
            assert len(tracked.logged(f"http://127.0.0.1:{port}")) == 1
            assert "not free" in tracked.hyopt("task=ui", f"task.port={port}").err
        finally:
            ui.terminate()
    tracked.wait_for(lambda: not tracked.fetch(f"http://127.0.0.1:{port}/health"))
