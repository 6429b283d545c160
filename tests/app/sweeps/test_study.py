import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from hyopt.app.config.compose import Composer
from hyopt.app.config.overrides import parsed
from hyopt.app.sweeps.plan import plan_settings


def columns(name):
    rows = list(csv.DictReader(next(Path("outputs").rglob(name)).read_text().splitlines()))
    return {key: np.array([row[key] for row in rows], float) for key in rows[0]}


@pytest.mark.parametrize(
    ("experiment", "counts", "seeds"),
    [("fouskakis_draper", (49, 108, 144), 30), ("fouskakis_draper_quick", (8, 8, 8), 10)],
)
def test_the_study_has_its_distinct_settings_on_equal_terms(project, experiment, counts, seeds):
    lines = plan_settings(Composer([parsed(f"+experiment={experiment}")]))
    parts = [line.spec.parts for line in lines]
    expected = dict(zip(("tabu", "sa", "ga"), counts, strict=True), race=1)
    assert Counter(each["algo"].name for each in parts) == expected
    assert all(line.jobs == [list(range(seeds))] for line in lines)
    assert {(each["budget"].name, each["budget"].limit) for each in parts} == {("cpu", 0.06)}
    assert {(each["noise"].name, each["noise"].shared) for each in parts if "noise" in each} == {
        ("adaptive", False)
    }


def test_the_reviews_figures(project):
    for number in (1, 2, 3):
        assert project.hyopt("task=review_figure", f"task.number={number}", "task.splits=2").status == 0
    subsets, schedules, trace = (columns(f"figure{number}.csv") for number in (1, 2, 3))
    assert np.bincount(subsets["variables"].astype(int))[[0, 1, 7, 14]].tolist() == [1, 14, 3432, 1]
    assert [schedules[name][499] for name in ("straight", "logarithmic")] == pytest.approx(
        [0.55045045, 0.11113839]
    )
    assert len(trace["iteration"]) >= 4989 and abs(np.diff(trace["variables"])).max() == 1
    assert trace["splits"][[0, -1]].tolist() == [1, 50]
    assert trace["temperature"][[0, -1]] == pytest.approx([1, 0.001], rel=0.01)


def test_the_classic_experiment_gives_every_method_every_instance(project):
    plan = plan_settings(Composer([parsed("+experiment=classic")]))
    assert sum(len(planned.labels) for planned in plan) == 6 * 20
    assert len({planned.spec.fingerprint for planned in plan}) == 20
    assert len({planned.spec.parts["budget"] for planned in plan}) == 1
