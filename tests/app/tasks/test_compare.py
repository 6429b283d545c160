import csv
from pathlib import Path

import pytest

from hyopt.app.tracking import client


def rows(name):
    path = max(Path("outputs").rglob(name))
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_the_latest_sweep_is_ranked_from_all_its_pages(tracked, monkeypatch):
    monkeypatch.setattr(client, "PAGE", 5)
    tracked.guess("-m", "leap.rate=0.05,0.5", "algo.batch=5,10", "repeats=6")
    ended = tracked.hyopt("task=compare")
    assert ended.status == 0 and "best known" in ended.out
    logged = {
        (record["run"]["setting"], record["seed"]): record["best"]["value"]
        for record in tracked.records("outputs/sweeps")
    }
    runs = rows("runs.csv")
    assert {(row["setting"], int(row["seed"])): float(row["best_value"]) for row in runs} == logged
    assert len(runs) == 24 and min(float(row["best_known_regret"]) for row in runs) == 0
    assert ["leap.rate=0.5" in row["setting"] for row in rows("ranking.csv")] == [True, True, False, False]
    page = max(Path("outputs").rglob("report.html")).read_text("utf-8")
    assert page.count("<img") == 2 and ">leap.rate</td>" in page


@pytest.mark.parametrize("varied", ["budget.limit=20,60", "problem.n=8,9"])
def test_unequal_runs_are_ranked_only_apart(tracked, varied):
    tracked.hyopt("-m", "plugins=plugin.py", "problem=binary", "algo=guess", "leap=even,sparse", varied)
    refused = tracked.hyopt("task=compare")
    key, _, last = varied.replace(",", "=").split("=")
    assert refused.status and f"task.part=2: {key}={last} (2 runs)" in refused.err
    assert tracked.hyopt("task=compare", "task.part=2").status == 0
    assert [row[key] for row in rows("runs.csv")] == [last, last]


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
