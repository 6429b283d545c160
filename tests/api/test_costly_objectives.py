"""Calls that crash or hang, several limits, trials and progress."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hyopt

LINE = hyopt.Integers([0], 5)


def fragile(x):
    return 1 / int(x[0] % 3)


@pytest.mark.parametrize(
    ("objective", "settings"),
    [
        (fragile, {}),
        (fragile, {"executor": ThreadPoolExecutor(2), "timeout": 60}),
        (lambda rows: [*map(fragile, rows)], {"batch": True}),
    ],
)
def test_calls_that_raise_are_skipped_and_explained(objective, settings, caplog):
    result = hyopt.minimize(objective, LINE, "exhaustive", on_error="skip", **settings)
    assert (result.value, result.spent.failed) == (0.5, 2)
    assert result.trials["error"].str.startswith("ZeroDivisionError").tolist() == [True, False, False] * 2
    assert caplog.text.count("ZeroDivisionError") == 1


def test_a_run_in_which_every_call_fails_names_the_error():
    with pytest.raises(hyopt.InputError, match=r"Every call.*KeyError"):
        hyopt.minimize(lambda x: {}["typo"], LINE, "exhaustive", on_error="skip")


def test_a_call_that_hangs_is_given_up_and_stopped():
    def hanging(x):
        while x[0] == 1:
            try:  # noqa: SIM105
                time.sleep(0.001)
            except Exception:
                pass
        if x[0] == 2:
            subprocess.run([sys.executable, "-S", "-c", "import time; time.sleep(600)"], check=False)
        return -x[0]

    before = {*threading.enumerate()}
    result = hyopt.minimize(hanging, LINE, "exhaustive", timeout=0.5)
    assert result.value == -5 and result.trials["error"].str.startswith("Timeout").to_numpy()[1:3].all()
    for thread in {*threading.enumerate()} - before:
        thread.join(30)
        assert not thread.is_alive()


def test_an_objectives_own_timeout_error_is_no_timeout():
    def refused(x):
        raise TimeoutError("of the server")

    with pytest.raises(TimeoutError, match="of the server"):
        hyopt.minimize(refused, LINE, "exhaustive", timeout=60)


@pytest.mark.slow
def test_a_process_that_dies_or_hangs_is_replaced():
    def deadly(x):
        return os._exit(1) if x[0] == 1 else time.sleep(600) if x[0] == 3 else x[0]

    result = hyopt.maximize(deadly, LINE, "exhaustive", processes=2, on_error="skip", timeout=3)
    assert [error.partition(":")[0] for error in result.trials["error"]] == [
        "",
        "Crash",
        "",
        "Timeout",
        "",
        "",
    ]


@pytest.mark.parametrize("algo", ["sa", "islands"])
def test_the_first_limit_that_is_met_ends_the_run(algo):
    def search(**limits):
        return hyopt.minimize(np.linalg.norm, hyopt.Reals([-1] * 9, 1), algo, **limits)

    alone = search(evaluations=400)
    assert search(evaluations=400, seconds=1e4, cpu=1e4, steps=10**6).trials.equals(alone.trials)
    assert search(evaluations=400, steps=99).spent.steps == 99
    assert search(evaluations=10**12, cpu=0.05).stop_reason == "budget"


@pytest.mark.parametrize("algo", ["sa", "chains"])
def test_schedules_hurry_when_time_runs_out_first(algo, monkeypatch):
    calls = []
    monkeypatch.setattr("hyopt.core.run.clock.now", lambda: (len(calls),) * 2)
    limits = {"evaluations": 10**12, "seconds": 2000, "callback": lambda status: status.progress == 1}
    result = hyopt.minimize(lambda x: calls.append(1) or x @ x, hyopt.Reals([-1] * 3, 1), algo, **limits)
    assert 2000 <= result.evaluations < 2300 and result.value < 1e-3


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("algo", ["auto", "islands"])
def test_the_shortest_time_gives_an_answer(algo, noisy):
    result = hyopt.maximize(lambda x, *_: x.sum(), hyopt.Bits(9), algo, noisy=noisy, seconds=1e-9)
    assert result.evaluations >= 1 and result.value == result.solution.sum()


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("space", [hyopt.Bits(70), hyopt.Permutations(5), hyopt.Reals([0, 0], 1)], ids=str)
@pytest.mark.parametrize("algo", ["sa", "ga"])
def test_trials_are_the_calls_in_order(algo, space, noisy):
    calls = []

    def objective(x, *rng):
        calls.append([*x, x @ np.arange(len(x)) + (rng[0].normal() if rng else 0)])
        return calls[-1][-1]

    trials = hyopt.minimize(objective, space, algo, noisy=noisy, evaluations=100).trials
    assert trials.to_numpy().tolist() == calls and trials.columns[-1] == "value"


def test_trials_are_bounded_and_say_so(monkeypatch, caplog):
    monkeypatch.setattr("hyopt.core.evaluation.trial_log.MAX_TRIALS", 30)
    space = hyopt.Parameters(value=hyopt.Real(0, 1), kind=hyopt.Choice(["a", "b"]))
    result = hyopt.maximize(
        lambda x: x["value"], space, "ga", constraints=lambda x: 9 - x["value"], evaluations=200
    )
    assert len(result.trials) == 30 and "first 30 calls" in caplog.text
    assert result.trials["value"].equals(result.trials["value_"]) and {*result.trials["kind"]} == {"a", "b"}
    assert result.value == result.solution["value"]


@pytest.mark.parametrize(("settings", "size"), [({}, 50), ({"executor": ThreadPoolExecutor(2)}, 25)])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_slow_batch_function_gets_one_call_for_each_worker(noisy, settings, size):
    sizes = []

    def slow(rows, *_):
        sizes.append(len(rows))
        time.sleep(0.03)
        return rows.sum(axis=1)

    noise = {"noise": {"name": "fixed", "replicates": 1}, "rescore": 2} if noisy else {}
    hyopt.maximize(slow, hyopt.Bits(99), "ga", batch=True, noisy=noisy, evaluations=50, **noise, **settings)
    assert sizes[0] == size


def test_only_a_long_run_shows_its_progress(monkeypatch, capsys):
    def search(**settings):
        hyopt.maximize(sum, hyopt.Bits(30), "ga", evaluations=200, **settings)
        return capsys.readouterr().err

    monkeypatch.setattr("hyopt.reports.terminal.LINE_SECONDS", 0)
    assert "Searching" not in search()
    monkeypatch.setattr("hyopt.api.QUIET_SECONDS", 0)
    assert "Searching: 25%, 50 evaluations, best" in search() and not search(progress=False)
