import gc
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import hyopt

BOX = hyopt.Reals([-5] * 4, 5)
MIXED = hyopt.Parameters(
    rate=hyopt.Real(1e-5, 1, log=True), depth=hyopt.Integer(1, 10), kind=hyopt.Choice(["a", "b"])
)


def bowl(x):
    if isinstance(x, dict):
        return (np.log10(x["rate"]) + 3) ** 2 + (x["depth"] - 4) ** 2 / 9 + (x["kind"] == "a")
    return float(((x - np.arange(len(x)) % 2) ** 2).sum())


def plain(point):
    return tuple(point.values() if isinstance(point, dict) else point.tolist())


def finish(search, count=1):
    seen = []
    while points := search.ask(count):
        search.tell(points, [*map(bowl, points)])
        seen += points
    return [*map(plain, seen)]


@pytest.mark.parametrize(
    ("space", "algo"),
    [
        (BOX, "auto"),
        (BOX, "sa"),
        (MIXED, "auto"),
        *((hyopt.Bits(20), a) for a in ("auto", "ga", "tabu", "islands")),
    ],
)
def test_in_order_it_gives_the_points_of_minimize_across_restarts(space, algo, tmp_path):
    calls, path = [], tmp_path / "lab.npz"
    expected = hyopt.minimize(
        lambda x: calls.append(plain(x)) or bowl(x), space, algo, evaluations=70, seed=4
    )
    search, seen = hyopt.Search(space, algo, maximize=False, evaluations=70, seed=4, file=path), []
    for _ in range(55):
        point = search.ask()
        search.tell(point, bowl(point))
        seen.append(plain(point))
    search.ask()  # Its value is lost, so it comes again.
    search = hyopt.Search(space, file=path)
    assert seen + finish(search) == [*dict.fromkeys(calls)]
    result = search.result()
    assert result.value == expected.value and len(result.trials) == result.evaluations


@pytest.mark.parametrize("algo", ["auto", "sa", "ga"])
def test_batches_are_full_and_new_while_others_are_pending(algo):
    search, rng = hyopt.Search(BOX, algo, maximize=False, evaluations=240), np.random.default_rng(0)
    pending, told = search.ask(5) + search.ask(5), {}
    while pending:
        done = [pending.pop(rng.integers(len(pending))) for _ in range(min(4, len(pending)))]
        search.tell(done, [*map(bowl, done)])
        told |= {plain(x): bowl(x) for x in done}
        pending += search.ask(4)
        assert len(pending) == min(10, 240 - len(told)) == len(search.pending)
    result = search.result()
    assert len(told) == 240 and result.stop_reason == "budget" and result.value == min(told.values())
    assert result.value < hyopt.minimize(bowl, BOX, "random", evaluations=240).value


def test_rounded_repeated_failed_and_unasked_points(caplog):
    search = hyopt.Search(BOX, "sa", maximize=False, evaluations=9)
    points = np.round(search.ask(3), 3)
    for _ in range(2):
        search.tell(points, [5, None, 7])
    assert not search.pending and search.result().spent.failed == 1 and search.result().evaluations == 3
    search.tell([0, 1, 0, 1], 1.0)
    search.tell([0, 1, 0, 1], 0.0)
    assert search.result().value == 0 and "0 replaces 1" in caplog.text
    assert np.count_nonzero(search.ask() != [0, 1, 0, 1]) == 1  # A move from the new best.
    assert len(search.ask(99)) == 4


def test_a_told_value_that_meets_the_target_ends_the_search():
    search = hyopt.Search(BOX, "ga", target=5)
    search.tell(search.ask(2), [4, 6])
    assert search.ask(8) == [] and search.result().stop_reason == "target"


def test_told_constraints_rank_by_violation_first():
    search = hyopt.Search(BOX, "de", maximize=False, evaluations=400, constraints=True)
    search.tell([[4, 0, 0, 0], [0, 0, 0, 0]], [9, 1], constraints=[[0.5], [2]])
    assert (search.result().feasible, search.result().violation, search.result().value) == (False, 0.5, 9)
    while points := search.ask(40):
        search.tell(points, [*map(bowl, points)], constraints=[4.5 - x[0] for x in points])
    assert search.result().feasible and 4.5 <= search.result().solution[0] < 4.7


def test_a_noisy_search_asks_for_replicates_and_ends_with_fresh_values():
    rng = np.random.default_rng(1)
    search = hyopt.Search(hyopt.Bits(6), maximize=False, evaluations=400, noisy=True)
    while (x := search.ask()) is not None:
        search.tell(x, bowl(x) + 0.3 * rng.normal())
    result = search.result()
    assert bowl(result.solution) == 0 and abs(result.value) < 4 * result.best.stderr


def test_other_settings_go_on_from_the_best_and_another_problem_is_refused(tmp_path):
    path = tmp_path / "lab.npz"
    finish(first := hyopt.Search(BOX, "ga", maximize=False, evaluations=60, file=path), 50)
    best, second = first.result().solution, hyopt.Search(BOX, "ls", evaluations=80, file=path)
    assert np.count_nonzero(np.array(finish(second))[0] != best) == 1
    assert first.result().evaluations == 80  # It reads what the other wrote.
    before = path.read_bytes()
    for space, settings in [(MIXED, {}), (BOX, {"maximize": True}), (BOX, {"noisy": True})]:
        with pytest.raises(hyopt.InputError, match="made with another"):
            hyopt.Search(space, file=path, **settings)
    assert path.read_bytes() == before
    path.write_bytes(before[:99])
    with pytest.raises(hyopt.InputError, match="damaged"):
        hyopt.Search(BOX, file=path)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda search: search.result(), "No value"),
        (lambda search: search.ask(1.5), "whole number"),
        (lambda search: search.tell(search.ask(2), [1]), "one value for each"),
        (lambda search: search.tell(search.ask(2), [1, "two"]), "number"),
        (lambda search: search.tell([9, 9, 9, 9], 1), "tell"),
        (lambda search: search.tell(search.ask(), 1, constraints=0), "constraints=True"),
        (lambda search: hyopt.Search(BOX, seconds=3), "does not apply"),
        (lambda search: hyopt.Search(BOX, "ga", popluation=3), "population"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(action, message):
    search = hyopt.Search(BOX, "ga")
    with pytest.raises(hyopt.InputError, match=message):
        action(search)
    with pytest.raises(hyopt.InputError, match="No value"):
        search.result()


def test_a_search_that_is_dropped_leaves_no_thread():
    before = {*threading.enumerate()}
    hyopt.Search(BOX, "sa").ask(3)
    gc.collect()
    for thread in {*threading.enumerate()} - before:
        thread.join(30)
        assert not thread.is_alive()


SCRIPT = """
import sys, hyopt
search = hyopt.Search(hyopt.Reals([-5] * 4, 5), "ga", file=sys.argv[1])
while True:
    point = search.ask()
    search.tell(point, point[0])
    print(point[0], flush=True)
"""


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_a_kill_loses_no_value_that_was_told(kills, tmp_path):
    told, path = [], tmp_path / "lab.npz"
    for delay in np.random.default_rng(0).uniform(0, 0.05, kills):
        with subprocess.Popen([sys.executable, "-c", SCRIPT, path], stdout=subprocess.PIPE) as process:
            told.append(process.stdout.readline())
            time.sleep(delay)
            process.kill()
            told += [line for line in process.stdout if line.endswith(b"\n")]
    assert {*map(float, told)} <= {*hyopt.Search(BOX, "ga", file=path).result().trials["value"]}
