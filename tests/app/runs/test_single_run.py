import json
import shlex
from pathlib import Path

import pytest

from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow


def test_the_main_job_reports_recovery_and_reaches_mlflow(tracked):
    status, out, _ = tracked.hyopt("algo=ga", "crossover=hux", "budget.limit=2000", "seed=3")
    (record,) = tracked.records()
    (run,) = tracked.logged()
    assert status == 0
    for words in ("simulated", "recovery", "task=ui", *record["best"]["variables"]):
        assert words in out
    assert (record["format"], record["seed"], record["stop_reason"]) == (1, 3, "budget")
    assert record["spent"]["evaluations"] == 2000
    assert 0 <= record["metrics"]["top_k_recovery"] <= 1

    params, metrics, store = run.data.params, run.data.metrics, connect(Mlflow().located(Path("outputs")))
    assert {"algo": "ga", "crossover": "hux", "budget.limit": "2000", "seed": "3"}.items() <= params.items()
    assert not [key for key in params if "schedule" in key or "tabu" in key]
    assert metrics["best_value"] == record["best"]["value"]
    assert metrics["top_20_recovery"] == record["metrics"]["top_k_recovery"]
    assert run.data.tags["fingerprint"] and run.data.tags["version.numba"]
    assert (
        max(point.step for point in store.client.get_metric_history(run.info.run_id, "best_so_far")) == 2000
    )
    assert store.record(run) == record
    files = {each.path for each in store.client.list_artifacts(run.info.run_id)}
    assert {"result.json", "report.html", "rule.json"} <= files


def test_a_users_table_leads_with_new_cases(project, data):
    table = [f"problem.data={data}/clinical/heart.csv", f"problem.costs={data}/clinical/heart-costs.csv"]
    payoffs = ["problem.payoff.false_negative=-1000", "problem.payoff.false_positive=-500"]
    words = ["problem=table", "problem.outcome=disease", "algo=ga", "budget.limit=3000", "tracking=none"]
    assert project.hyopt(*words, *table, *payoffs).status == 0
    (record,) = project.records()
    assert record["new_cases"]["gain"] > 2 * record["new_cases"]["gain_stderr"]
    assert "top_k_recovery" not in record["metrics"]


def test_later_runs_are_scored_against_an_enumeration(project):
    small = ["tracking=none", "problem.n=8"]
    project.guess(*small)
    project.guess(*small, "algo=exhaustive", "budget.limit=256")
    project.guess(*small)
    project.guess(*small, "problem.n=9")
    before, truth, after, other = project.records()
    assert truth["metrics"]["top_k_recovery"] == 1
    assert before["metrics"] == other["metrics"] == {}
    found = [entry["value"] for entry in after["top"]]
    assert after["metrics"]["top_k_recovery"] == sum(value > 255 - 20 for value in found) / 20 < 1
    assert after["metrics"]["regret"] == 255 - found[0]


def test_repeats_equal_single_runs(project):
    status, out, _ = project.guess("tracking=none", "seed=4", "repeats=3", "hydra.run.dir=all")
    project.guess("tracking=none", "seed=5", "hydra.run.dir=one")
    assert status == 0
    assert "3 of 3 runs" in out
    assert sorted(path.parent.name for path in Path("all").glob("*/result.json")) == [
        "seed_4",
        "seed_5",
        "seed_6",
    ]
    assert [record["top"] == project.records("one")[0]["top"] for record in project.records("all")] == [
        False,
        True,
        False,
    ]


def test_an_objective_that_raises_keeps_the_best_so_far(tracked):
    Path("armed").touch()
    status, out, err = tracked.guess("problem.fault=raise", "problem.after=35")
    (record,) = tracked.records()
    assert status == 1
    assert "plugin.py" in err and "ZeroDivisionError: the objective broke" in err
    assert f"{record['best']['value']:,.0f}" in out
    assert [run.info.status for run in tracked.logged()] == ["FAILED"]


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_saves_the_run_and_resuming_completes_it(tracked, name, status):
    words = [f"problem.fault={name}", "problem.after=25"]
    tracked.guess(*words, "tracking=none", "hydra.run.dir=unbroken")
    Path("armed").touch()
    stopped = tracked.guess(*words, "hydra.run.dir=a broken run é")
    (record,) = tracked.records("a broken run é")
    assert (stopped.status, record["stop_reason"]) == (status, "interrupted")
    assert 25 <= record["spent"]["evaluations"] < 60
    assert [run.info.status for run in tracked.logged()] == ["KILLED"]

    resume = shlex.split(stopped.err.splitlines()[-1])[-1]
    assert tracked.hyopt(resume).status == 0
    assert tracked.answers("a broken run é") == tracked.answers("unbroken")
    assert "already finished" in tracked.hyopt(resume).out
    assert sorted(run.info.status for run in tracked.logged()) == ["FINISHED", "KILLED"]


def test_resuming_takes_a_larger_budget_but_no_other_settings(project, monkeypatch):
    project.guess("tracking=none", "hydra.run.dir=run", "repeats=2")
    monkeypatch.chdir("run")
    for change in ("leap=sparse", "seed=1", "problem.n=9", "budget=steps"):
        refused = project.hyopt("resume=.", "budget.limit=90", change)
        assert refused.status == 1
        assert f"This run had {change.partition('=')[0]}=" in refused.err.replace("algo.leap", "leap")
    assert project.hyopt("resume=seed_1", "budget.limit=90").status == 0
    assert [record["spent"]["evaluations"] for record in project.records(".")] == [60, 90]
    assert project.hyopt("resume=.", "budget.limit=100").status == 0
    assert [record["spent"]["evaluations"] for record in project.records(".")] == [100, 100]


def test_result_json_is_strict_json(project):
    Path("endless.py").write_text("def f(x): return [float('nan'), float('inf'), -float('inf')][x.sum()]")
    problem = ["problem=function", "problem.objective=endless.py:f", "problem.n=2", "algo=random"]
    assert project.hyopt(*problem, "tracking=none", "hydra.run.dir=run").status == 0
    best = json.loads(Path("run/result.json").read_bytes(), parse_constant=pytest.fail)["best"]
    assert sum(best["solution"]) == 1 and best["value"] is None
