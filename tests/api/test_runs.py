import gc
import json
import os
import signal
import threading
import time

import numpy as np
import pytest

import hyopt
from hyopt.catalog import build


def count(x):
    return x @ np.arange(len(x))


def test_a_result_has_its_top_history_and_plot():
    result = hyopt.minimize(count, hyopt.Bits(30), "ga", evaluations=500, top_k=5)
    values = [entry.value for entry in result.top]
    assert len(values) == 5 and values == sorted(values) and result.stop_reason == "budget"
    history = result.history
    assert history["best"].is_monotonic_decreasing and history["seconds"].is_monotonic_increasing
    assert history.iloc[-1][["evaluations", "best"]].tolist() == [500, result.value]
    assert result.plot().lines[0].get_ydata()[-1] == result.value
    assert json.loads(json.dumps(result.to_dict()))["best"]["solution"] == result.solution.tolist()


@pytest.mark.parametrize("algo", ["sa", "ga", "tabu", "islands"])
def test_a_target_stops_the_run(algo):
    result = hyopt.minimize(count, hyopt.Bits(30), algo, target=20)
    assert result.stop_reason == "target" and result.value <= 20 and result.evaluations < 10_000


def test_a_search_that_only_looks_up_has_stalled_except_under_a_budget_of_steps():
    settings = {"algo": "sa", "schedule": {"name": "constant", "temperature": 0}, "on_stall": "stop"}
    assert hyopt.maximize(count, hyopt.Bits(30), **settings).stop_reason == "stalled"
    assert hyopt.maximize(count, hyopt.Bits(30), steps=200_000, **settings).spent.steps == 200_000


def test_a_callback_sees_the_run_and_can_stop_it():
    seen = []
    result = hyopt.minimize(
        count, hyopt.Bits(99), "sa", callback=lambda status: seen.append(status) or len(seen) == 3
    )
    assert [status.steps for status in seen] == [100, 200, 300]
    assert result.stop_reason == "interrupted" and result.value == seen[-1].value == count(seen[-1].solution)


@pytest.mark.parametrize("algo", ["sa", "ga", "tabu", "chc", "umda", "random", "de", "islands"])
def test_the_start_is_scored(algo):
    start = [1234, -77]
    result = hyopt.maximize(
        lambda x: x.tolist() == start, hyopt.Integers([-9999] * 2, 9999), algo, start=start, evaluations=99
    )
    assert result.solution.tolist() == start


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algo": "tabo"}, "Did you mean tabu"),
        ({"algo": "sa", "crossover": "pmx"}, "algo=sa uses no crossover"),
        ({"algo": "ga", "populaton": 5}, "Did you mean population"),
        ({"start": [0, 1, 1, 3]}, r"start gave \[0 1 1 3\], which is not in Permutations\(4\)"),
        ({"start": [0, 1]}, "4 numbers"),
        ({"evaluations": 0}, "budget.limit=0"),
        ({"evaluations": 10, "seconds": -1}, "not valid"),
        ({"threads": 0}, "threads=0"),
        ({"noisy": True}, r"f\(x, rng\)"),
        ({"noise": "fixed"}, "noise"),
        ({"algo": "umda"}, "does not work on permutations"),
        ({"algo": "independent", "member": "islands"}, "cannot run inside"),
        ({"algo": "ls", "feasible": lambda x: False, "steps": 50}, "No feasible solution"),
        ({"repair": lambda x: x * 0}, "repair gave"),
    ],
)
def test_bad_input_is_refused_before_any_evaluation(settings, message):
    with pytest.raises(hyopt.InputError, match=message):
        hyopt.maximize(lambda x: pytest.fail("evaluated"), hyopt.Permutations(4), **settings)


@pytest.mark.parametrize(
    "make_space",
    [
        lambda: hyopt.Bits(0),
        lambda: hyopt.Bits(2.5),
        lambda: hyopt.Bits(10**9),
        lambda: hyopt.Reals([1], [0]),
        lambda: hyopt.Reals([0], [np.inf]),
        lambda: hyopt.Integers([0.5], [2]),
        lambda: hyopt.Integers([0, 0], [1, 1, 1]),
    ],
)
def test_impossible_spaces_are_refused(make_space):
    with pytest.raises(hyopt.InputError):
        make_space()


def test_a_checkpoint_of_another_run_is_refused(tmp_path):
    path, weights = tmp_path / "state.npz", np.arange(30)
    settings = {"objective": lambda x: x @ weights, "space": hyopt.Bits(30), "algo": "ga", "evaluations": 100}
    hyopt.maximize(**settings, checkpoint=path)
    for change, cause in [
        ({"seed": 1}, "seed"),
        ({"crossover": "hux"}, "setting"),
        ({"objective": np.sum}, "problem"),
    ]:
        with pytest.raises(hyopt.InputError, match=f"another .*{cause}"):
            hyopt.maximize(**settings | change, resume=path)
    weights[0] = 5
    with pytest.raises(hyopt.InputError, match="another problem or data"):
        hyopt.maximize(**settings, resume=path)


def test_a_damaged_or_pickled_checkpoint_is_refused_and_runs_nothing(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    path = tmp_path / "state.npz"
    hyopt.maximize(count, hyopt.Bits(30), "ga", evaluations=100, checkpoint=path)
    whole = path.read_bytes()
    for damage in (lambda: path.write_bytes(whole[:-99]), lambda: np.savez(path, header=np.array([Trap()]))):
        damage()
        with pytest.raises(hyopt.InputError, match="damaged"):
            hyopt.maximize(count, hyopt.Bits(30), "ga", resume=path)
    assert not (tmp_path / "sprung").exists()


def test_a_failed_save_keeps_the_earlier_checkpoint_and_the_answer(tmp_path, monkeypatch, caplog):
    def fill_the_disk(stream, **_):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "state.npz"
    hyopt.maximize(count, hyopt.Bits(30), "ga", evaluations=100, checkpoint=path)
    earlier = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    assert hyopt.maximize(count, hyopt.Bits(30), "ga", evaluations=200, resume=path).evaluations == 200
    assert path.read_bytes() == earlier and list(tmp_path.iterdir()) == [path] and "No space" in caplog.text


def test_ctrl_c_in_a_compiled_loop_saves_a_state_that_resumes_exactly(tmp_path):
    problem, path = build("problem", "maxcut").load(), tmp_path / "state.npz"
    whole = hyopt.solve(problem, evaluations=20_000_000)

    def press(status):
        threading.Timer(
            0.01, os.kill, (os.getpid(), signal.SIGINT)
        ).start() if status.steps == 5_000_000 else None

    with pytest.raises(hyopt.Interrupted) as caught:
        hyopt.solve(
            problem, evaluations=20_000_000, checkpoint=path, callback=press, callback_every=5_000_000
        )
    assert caught.value.result.stop_reason == "interrupted" and caught.value.result.evaluations < 20_000_000
    assert (
        hyopt.solve(problem, evaluations=20_000_000, resume=path).to_dict()["top"] == whole.to_dict()["top"]
    )


def test_ctrl_c_breaks_into_an_objective_that_hangs():
    calls = []

    def objective(x):
        calls.append(count(x))
        if len(calls) == 20:
            signal.raise_signal(signal.SIGINT)
            time.sleep(20)
        return calls[-1]

    with pytest.raises(hyopt.Interrupted) as caught:
        hyopt.maximize(objective, hyopt.Bits(30), "ga")
    assert caught.value.result.value == max(calls[:19])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_name_cannot_be_registered_twice():
    with pytest.raises(hyopt.InputError, match="taken"):

        @hyopt.register("crossover", "hux")
        class Other(hyopt.Crossover):
            pass


def test_a_run_changes_nothing_global():
    def state():
        return gc.get_threshold(), gc.isenabled(), dict(os.environ)

    before, seen = state(), []
    hyopt.maximize(count, hyopt.Bits(99), "sa", seconds=60, callback=lambda _: seen.append(state()) or True)
    assert seen[0] == before == state()


def test_a_converged_ga_breeds_many_generations_at_once():
    broods = []

    class Counting(hyopt.choices("mutation")["flip"]):
        def __call__(self, children, boost, context):
            broods.append(len(children))
            super().__call__(children, boost, context)

    hyopt.maximize(count, hyopt.Bits(300), "ga", mutation=Counting(), evaluations=3000)
    hyopt.maximize(count, hyopt.Bits(8), "ga", mutation=Counting(), replacement="elitist")
    hyopt.maximize(count, hyopt.Bits(8), "ga", mutation=Counting(), steps=3000)
    assert set(broods) == {48, 50}
    hyopt.maximize(count, hyopt.Bits(8), "ga", mutation=Counting())
    assert broods[-1] == 32 * 50
