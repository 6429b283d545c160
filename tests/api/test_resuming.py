"""A checkpoint loses no work, and never passes an old value off as new."""

import gc
import os
import runpy
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hyopt

WEIGHTS = np.random.default_rng(0).normal(size=20)
SPACE = hyopt.Bits(20)


class Service:
    """Stands for what an objective reads from outside, where no fingerprint sees it."""

    calls, fails_at, shift, watch = 0, None, 0.0, None

    def ask(self, x):
        self.calls += 1
        if self.watch:
            self.watch()
        if self.calls == self.fails_at:
            raise ConnectionError("The service is down.")
        return x @ WEIGHTS + self.shift


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(os, "service", Service(), raising=False)
    return os.service


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


def asked(x):
    return os.service.ask(x)


def asked_noisily(x, rng):
    return asked(x) + rng.normal()


def asked_in_batches(rows):
    return [asked(x) for x in rows]


def outcome(result):
    return result.to_dict()["top"], result.evaluations, result.spent.steps


def defined(tmp_path, source):
    (script := tmp_path / "objective.py").write_text(source)
    return runpy.run_path(str(script))["f"]


@pytest.mark.parametrize("fails_at", [3, 170])
@pytest.mark.parametrize("algo", ["sa", "ga", "tabu", "umda", "islands", "relay"])
@pytest.mark.parametrize(
    "spread", [{}, {"threads": 2}, {"executor": ThreadPoolExecutor(1)}, {"store": False}]
)
def test_an_exception_loses_no_evaluation_and_changes_no_result(
    service, path, algo, fails_at, spread, monkeypatch
):
    monkeypatch.setattr("hyopt.core.evaluation.threads.PIECE_SECONDS", 1e-9)  # As for a slow objective.
    whole = hyopt.maximize(asked, SPACE, algo, evaluations=300, **spread)
    service.calls, service.fails_at = 0, fails_at
    with pytest.raises(ConnectionError) as caught:
        hyopt.maximize(asked, SPACE, algo, evaluations=300, checkpoint=path, **spread)
    assert caught.value.result.value == pytest.approx(caught.value.result.solution @ WEIGHTS)
    assert outcome(hyopt.maximize(asked, SPACE, resume=path, **spread)) == outcome(whole)
    assert service.calls <= 300 + 1 + 3  # The one that failed, and the check of stored values.


@pytest.mark.parametrize("algo", ["race", "ga", "sa"])
def test_a_noisy_run_goes_on_after_an_exception(service, path, algo):
    whole = hyopt.maximize(asked_noisily, SPACE, algo, noisy=True, evaluations=1200)
    service.calls, service.fails_at = 0, 700
    with pytest.raises(ConnectionError) as caught:
        hyopt.maximize(asked_noisily, SPACE, algo, noisy=True, evaluations=1200, checkpoint=path)
    service.calls, service.fails_at = 0, None
    assert outcome(hyopt.maximize(asked_noisily, SPACE, noisy=True, resume=path)) == outcome(whole)
    assert service.calls <= 1200 - caught.value.result.evaluations + 3


def test_a_batch_objective_and_a_callback_that_raise_lose_nothing(service, path):
    whole = hyopt.maximize(asked_in_batches, SPACE, "ga", batch=True, evaluations=300)
    service.calls, service.fails_at = 0, 120
    with pytest.raises(ConnectionError):
        hyopt.maximize(asked_in_batches, SPACE, "ga", batch=True, evaluations=300, checkpoint=path)
    with pytest.raises(ZeroDivisionError) as caught:
        hyopt.maximize(asked_in_batches, SPACE, batch=True, resume=path, callback=lambda _: 1 / 0)
    service.calls, service.fails_at = 0, None
    assert outcome(hyopt.maximize(asked_in_batches, SPACE, batch=True, resume=path)) == outcome(whole)
    assert service.calls == 300 - caught.value.result.evaluations + 3


def test_a_long_generation_is_saved_as_it_goes(service, path, tmp_path, monkeypatch):
    """Each call takes a minute of a mock clock. A copy of the file is what a kill would leave."""
    monkeypatch.setattr("hyopt.core.run.clock.wall", lambda: 60.0 * service.calls)
    left = tmp_path / "left.npz"
    service.watch = lambda: service.calls == 30 and left.write_bytes(path.read_bytes())
    whole = hyopt.maximize(asked, SPACE, "ga", evaluations=40, checkpoint=path)
    service.calls, service.watch = 0, None
    assert outcome(hyopt.maximize(asked, SPACE, resume=left)) == outcome(whole)
    assert service.calls == 40 - 29 + 3


def test_processes_survive_a_death_run_new_code_and_leave_joblib_alone(tmp_path):
    (tmp_path / "model.py").write_text(
        "import os\n"
        "def f(x):\n"
        "    with open('calls', 'a') as log:\n"
        "        log.write('.')\n"
        "    if os.path.getsize('calls') == 30:\n"
        "        os._exit(1)\n"
        "    return x.sum() + 0\n"
    )
    script = """
import importlib, pathlib, hyopt, joblib, model
def search(**settings):
    return hyopt.maximize(model.f, hyopt.Bits(20), "ga", evaluations=60, processes=1, **settings)
try:
    search(checkpoint="run.npz")
except Exception as error:
    assert error.result.evaluations == 29
assert search(resume="run.npz").evaluations == 60 and len(pathlib.Path("calls").read_text()) == 64
pathlib.Path("model.py").write_text("def f(x): return -5")
importlib.reload(model)
assert search().value == -5
assert joblib.Parallel(2)(joblib.delayed(abs)(-n) for n in range(2)) == [0, 1]
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=200
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize(
    ("objective", "settings"),
    [
        (asked, {"algo": "sa"}),
        (asked, {"algo": "islands"}),
        (asked_noisily, {"noisy": True}),
        (asked_noisily, {"noisy": True, "algo": "ga", "noise": {"name": "fixed", "shared": False}}),
    ],
)
def test_a_change_that_no_fingerprint_sees_is_refused(service, path, objective, settings):
    hyopt.maximize(objective, SPACE, evaluations=200, checkpoint=path, **settings)
    saved, service.shift = path.read_bytes(), 0.01
    with pytest.raises(hyopt.InputError, match="score differently"):
        hyopt.maximize(objective, SPACE, evaluations=400, resume=path, **settings)
    assert path.read_bytes() == saved


def test_a_subclass_may_return_an_array_of_one_number():
    class Boxed(hyopt.Problem):
        space = SPACE

        def value(self, x):
            return x[None] @ WEIGHTS

    assert Boxed().values(np.ones((1, 20))) == pytest.approx([WEIGHTS.sum()])


def test_a_changed_class_attribute_is_refused(path):
    class Scaled(hyopt.Problem):
        space, scale = hyopt.Bits(8), 1

        def value(self, x):
            return self.scale * x.sum()

    hyopt.solve(Scaled(), "exhaustive", checkpoint=path)
    Scaled.scale = -10
    with pytest.raises(hyopt.InputError, match="another problem"):
        hyopt.solve(Scaled(), "exhaustive", resume=path)


PLAIN = """
import numpy as np
W, P = np.arange(20), 50
def f(x):
    return x @ W - P * (x.sum() > 99) - 70 * (x[1:].sum() > 98)
"""


@pytest.mark.parametrize(
    "source",
    [
        PLAIN.replace("    return", "    try: return") + "    except ValueError: return -1e9\n",
        PLAIN + "g = f\ndef f(x):\n    try: return g(x)\n    except Exception: return np.nan\n",
    ],
)
def test_an_objective_that_was_only_wrapped_in_try_goes_on(tmp_path, path, source):
    plain = defined(tmp_path, PLAIN)
    whole = hyopt.maximize(plain, SPACE, "ga", evaluations=300)
    hyopt.maximize(plain, SPACE, "ga", evaluations=300, checkpoint=path, callback=lambda _: True)
    assert outcome(hyopt.maximize(defined(tmp_path, source), SPACE, resume=path)) == outcome(whole)


@pytest.mark.parametrize("edit", [("50", "5"), ("70", "7"), ("x @ W", "-x @ W"), ("1:", "3:")])
def test_an_edit_is_refused_even_where_no_stored_solution_shows_it(tmp_path, path, edit):
    hyopt.maximize(defined(tmp_path, PLAIN), SPACE, "ga", evaluations=100, checkpoint=path)
    with pytest.raises(hyopt.InputError, match="another problem"):
        hyopt.maximize(defined(tmp_path, PLAIN.replace(*edit)), SPACE, resume=path)


def test_a_log_of_calls_is_no_input_and_a_wrapper_can_be_taken_off(path):
    log = []

    def logged(x):
        log.append(1)
        return x @ WEIGHTS

    def failing(x):
        return 1 / (len(log) - 70) and logged(x)

    with pytest.raises(ZeroDivisionError):
        hyopt.maximize(failing, SPACE, "ga", evaluations=100, checkpoint=path)
    for limit in (100, 200):
        log.clear()
        assert hyopt.maximize(logged, SPACE, evaluations=limit, resume=path).evaluations == limit


def test_an_objective_that_never_repeats_a_value_goes_on(service, path):
    rng = np.random.default_rng(0)
    service.watch = lambda: setattr(service, "shift", rng.normal())
    hyopt.maximize(asked, SPACE, "ga", evaluations=200, checkpoint=path)
    assert hyopt.maximize(asked, SPACE, evaluations=300, resume=path).evaluations == 300


def test_what_a_call_leaves_open_comes_from_the_stored_run(service, path):
    algo = {"name": "ga", "population": 12, "selection": {"name": "tournament", "size": 3}}
    first = hyopt.maximize(asked, SPACE, algo, store=False, steps=100, checkpoint=path)
    for named in ({}, {"algo": "ga"}, {"selection": "tournament"}, {"population": 12}):
        assert hyopt.maximize(asked, SPACE, resume=path, **named).settings == first.settings
    with pytest.raises(hyopt.InputError, match="another algorithm or setting"):
        hyopt.maximize(asked, SPACE, resume=path, population=50)


def test_no_file_is_replaced_and_no_budget_lowered(service, path, tmp_path):
    hyopt.maximize(asked, SPACE, evaluations=100, checkpoint=path)
    (notes := tmp_path / "notes.txt").write_text("mine")
    saved = path.read_bytes()
    for settings in ({"checkpoint": path}, {"checkpoint": notes}, {"checkpoint": notes, "resume": path}):
        with pytest.raises(hyopt.InputError, match="exists already"):
            hyopt.maximize(asked, SPACE, **settings)
    with pytest.raises(hyopt.InputError, match="budget of 100 evaluations"):
        hyopt.maximize(asked, SPACE, evaluations=50, resume=path)
    assert (path.read_bytes(), notes.read_text(), service.calls) == (saved, "mine", 100)


@pytest.mark.parametrize("algo", ["race", "ga"])
@pytest.mark.parametrize("limit", [4, 30, 200, 3000])
def test_rescoring_fits_in_the_budget_of_a_function(service, algo, limit):
    result = hyopt.maximize(asked_noisily, SPACE, algo, noisy=True, evaluations=limit)
    assert 0.9 * limit <= service.calls == result.evaluations + result.spent.rescoring <= limit
    assert all(entry.stderr > 0 for entry in result.top)


def test_rescoring_fits_in_a_time_limit(service, monkeypatch):
    """Each call takes a millisecond of a mock clock."""
    monkeypatch.setattr("hyopt.core.run.clock.now", lambda: (service.calls / 1000,) * 2)
    monkeypatch.setattr("hyopt.core.run.time_slices.SliceTimer.time_left", lambda _: 60)
    result = hyopt.maximize(
        asked_noisily,
        SPACE,
        noisy=True,
        seconds=1,
        callback=lambda status: status.progress >= 1,
        callback_every=1,
    )
    assert result.spent.rescoring > 0 and 700 < service.calls <= 1000


def test_rescoring_shrinks_after_an_early_stop(service):
    result = hyopt.maximize(asked_noisily, SPACE, noisy=True, target=-5)
    assert result.stop_reason == "target" and 0 < result.spent.rescoring <= result.evaluations < 200


@pytest.mark.parametrize("settings", [{}, {"algo": "islands"}, {"threads": 2}, {"noisy": True}], ids=str)
@pytest.mark.parametrize("saves", [False, True])
def test_an_objective_is_freed_when_its_run_ends(path, settings, saves):
    def search():
        data = np.ones(20)
        objective = (lambda x, rng: x @ data) if "noisy" in settings else lambda x: x @ data
        checkpoint = path if saves else None
        return weakref.ref(data), hyopt.maximize(
            objective, SPACE, evaluations=300, checkpoint=checkpoint, **settings
        )

    search(), path.unlink(missing_ok=True)  # Loading a kernel leaves cycles of Numba's own.
    gc.disable()
    try:
        data, result = search()
        assert data() is None and result.value > 0
    finally:
        gc.enable()
