from functools import partial

import numpy as np
import pytest

import hyopt

FROZEN = {"name": "sa", "schedule": {"name": "constant", "temperature": 0}}
CONVERGING = {"name": "umda", "population": 10, "margins": False}
STALLING = [
    FROZEN,
    CONVERGING,
    {"name": "ga", "population": 6, "mutation": {"name": "flip", "rate": 0}},
    pytest.param({"name": "relay", "first": CONVERGING, "second": FROZEN}, marks=pytest.mark.slow),
    pytest.param({"name": "portfolio", "members": [FROZEN, CONVERGING]}, marks=pytest.mark.slow),
    {"name": "independent", "member": FROZEN, "workers": 2},
    {"name": "switching", "member": FROZEN, "workers": 2},
]


def weight(x):
    return x @ np.arange(1, len(x) + 1)


@pytest.mark.parametrize("algo", STALLING, ids=lambda algo: algo["name"])
def test_a_method_that_stalls_uses_its_budget_all_the_same(algo, tmp_path):
    search = partial(hyopt.maximize, weight, hyopt.Bits(14), algo, evaluations=700)
    stopped, whole = search(on_stall="stop"), search()
    assert stopped.stop_reason == "stalled" and stopped.evaluations < 600
    assert whole.stop_reason == "budget" and whole.evaluations == 700
    assert whole.trials["value"][: stopped.evaluations // 2].equals(
        stopped.trials["value"][: stopped.evaluations // 2]
    )
    search(
        checkpoint=tmp_path / "run.npz", callback=lambda status: status.evaluations > 600, callback_every=500
    )
    resumed = search(resume=tmp_path / "run.npz", threads=2)
    assert resumed.to_dict()["top"] == whole.to_dict()["top"] and resumed.spent.steps == whole.spent.steps


def test_it_ends_at_once_when_it_has_seen_the_whole_space():
    search = partial(hyopt.maximize, weight, hyopt.Bits(5), "ga")
    assert search().evaluations == 32 and search().spent.steps == search(on_stall="stop").spent.steps


def test_it_ends_when_restarts_reach_nothing_new():
    result = hyopt.maximize(weight, hyopt.Bits(30), CONVERGING, repair=lambda x: x * (np.arange(30) < 3))
    assert (result.stop_reason, result.evaluations) == ("stalled", 8)


def test_a_resumed_run_keeps_its_choice(tmp_path):
    search = partial(hyopt.maximize, weight, hyopt.Bits(14))
    search(
        FROZEN, on_stall="stop", checkpoint=tmp_path / "run.npz", callback=lambda _: True, callback_every=5
    )
    assert search(resume=tmp_path / "run.npz").evaluations < 600
