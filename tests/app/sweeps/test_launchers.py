"""Workers that die or are warned, under a stand-in for the launcher and under real ones."""

import json
import os
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from hyopt.app.sweeps import launchers

DEADLY = """
import os, signal

def f(x):
    if len(x) == 7:
        os.kill(os.getpid(), signal.{})
    return float(x.sum())
"""
SIX_JOBS = [
    "-m",
    "problem=function",
    "problem.objective=deadly.py:f",
    "problem.n=6,7,8,9,10,11",
    "tracking=none",
]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
REQUEUED = 144


@pytest.fixture
def batches(project, monkeypatch):
    """Each job runs in a forked process with submitit's handlers, and a death fails its whole batch."""
    sizes, works = [], []

    def forked(job):
        if not (child := os.fork()):
            signal.signal(signal.SIGTERM, lambda *_: None)
            signal.signal(signal.SIGUSR2, lambda *_: sys.exit(REQUEUED))
            status = 1
            try:
                works[-1](SimpleNamespace(job=job))
                status = 0
            except SystemExit as requeue:
                status = requeue.code
            finally:
                os._exit(status)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def run(self, batch, initial_job_idx):
        sizes.append(len(batch))
        for (job,) in batch:
            while (status := forked(job)) == REQUEUED:
                Path("requeued").write_text(json.dumps(project.records()))
            if status:
                raise RuntimeError("A worker was lost.")
        return [SimpleNamespace(_return_value=[]) for _ in batch]

    submitit = SimpleNamespace(
        Job=SimpleNamespace(results=None), JobEnvironment=SimpleNamespace(USR_SIG="USR2")
    )
    monkeypatch.setitem(sys.modules, "submitit", submitit)
    monkeypatch.setattr(
        launchers.Plugins, "instantiate_launcher", lambda self, _, work, __: works.append(work) or self
    )
    monkeypatch.setattr(launchers.Plugins, "launch", run, raising=False)
    Path("my/hydra/launcher").mkdir(parents=True)
    Path("my/hydra/launcher/submitit_slurm.yaml").write_text("cpus_per_task: null")
    project.guess("tracking=none", "outputs=compiled")  # Or each fork would load the kernels.
    return sizes


def on_slurm(project, *words):
    return project.guess("-m", "hydra/launcher=submitit_slurm", "tracking=none", "--config-dir", "my", *words)


def check_only_the_killed_job_failed(ended):
    assert ended.status == 1 and "5 of 6 runs finished" in ended.out
    assert "problem.n=7 seed=0: " in ended.err and "did not finish" not in ended.err


def test_the_other_jobs_go_on_when_one_is_killed(project, batches):
    Path("deadly.py").write_text(DEADLY.format("SIGKILL"))
    check_only_the_killed_job_failed(project.guess(*SIX_JOBS, *JOBLIB))


def test_submitits_warning_saves_the_run_and_requeues_the_job(project, batches):
    Path("armed").touch()
    assert on_slurm(project, "problem.fault=SIGUSR2", "problem.after=25", "repeats=2").status == 0
    (stopped,) = json.loads(Path("requeued").read_text())
    assert stopped["run"]["status"] == "KILLED" and stopped["spent"]["evaluations"] >= 25


def test_sigterm_is_left_to_submitit(project, batches):
    Path("armed").touch()
    assert on_slurm(project, "problem.fault=SIGTERM", "problem.after=25").status == 0
    assert Path("struck").exists()


def test_no_array_is_longer_than_slurm_allows(project, batches, monkeypatch):
    monkeypatch.setattr("hyopt.app.sweeps.slurm.MAX_ARRAY", 2)
    assert on_slurm(project, "seed=range(3)").status == 0
    assert batches == [2, 1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [("SIGKILL", JOBLIB), ("SIGTERM", JOBLIB), ("SIGKILL", ["hydra/launcher=submitit_local"])],
)
def test_a_real_launcher_goes_on_when_a_job_is_killed(project, name, words):
    Path("deadly.py").write_text(DEADLY.format(name))
    check_only_the_killed_job_failed(project.finish(project.start(*SIX_JOBS, *words)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGUSR2", "SIGTERM"])
def test_a_real_submitit_job_finishes_after_a_signal(project, name):
    Path("armed").touch()
    words = [
        "-m",
        "hydra/launcher=submitit_local",
        "tracking=none",
        f"problem.fault={name}",
        "problem.after=25",
    ]
    ended = project.finish(project.start(*words))
    assert ended.status == 0 and Path("struck").exists(), ended.err
