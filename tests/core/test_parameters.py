import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import hyopt
from hyopt import Choice, Integer, Parameters, Real

SPACE = Parameters(
    rate=Real(1e-5, 1, log=True),
    shift=Real(-1, 1),
    depth=Integer(1, 4),
    trees=Integer(1, 1000, log=True),
    kind=Choice(["a", None, (1, 2)]),
)
START = {"rate": 0.003, "shift": 0.1, "depth": 2, "trees": 300, "kind": None}


def loss(p):
    return abs(np.log10(p["rate"]) + 3) + p["shift"] ** 2 + p["depth"] + 1 / p["trees"] + (p["kind"] == "a")


def test_draws_are_even_on_each_scale():
    drawn = pd.DataFrame(map(SPACE.decode, SPACE.sample(np.random.default_rng(0), 4000)))
    assert (drawn.rate < 1e-4).mean() == pytest.approx(1 / 5, abs=0.03)
    assert (drawn.trees <= 10).mean() == pytest.approx(np.log(21) / np.log(2001), abs=0.03)
    assert [*Counter(drawn.depth).values()] == pytest.approx([1000] * 4, rel=0.1)
    assert [*Counter(drawn.kind).values()] == pytest.approx([1333] * 3, rel=0.1)


def test_rows_and_dicts_convert_without_loss():
    rows = SPACE.sample(np.random.default_rng(1), 300)
    assert np.array_equal(SPACE.checked([SPACE.decode(row) for row in rows], "test"), rows)
    assert SPACE.decode(SPACE.checked(START, "start")[0]) == START
    assert np.array_equal(SPACE.checked(pd.DataFrame([START]), "start"), SPACE.checked(START, "start"))


def test_choices_that_are_equal_keep_their_types():
    space = Parameters(features=Choice([1, 1.0, True]))
    assert [space.checked({"features": value}, "start").item() for value in (True, 1.0, 1)] == [2, 1, 0]


@pytest.mark.parametrize("algo", ["auto", "de", "ga", "sa"])
def test_the_function_gets_dicts_and_none_twice(algo):
    calls, seen = [], []
    result = hyopt.minimize(
        lambda p: calls.append(p) or loss(p),
        SPACE,
        algo,
        evaluations=50,
        start=START,
        callback=lambda status: seen.append(status.solution),
    )
    assert calls[0] == START
    assert len({repr(call) for call in calls}) == len(calls) == 50
    assert {tuple(map(type, call.values()))[:4] for call in calls} == {(float, float, int, int)}
    assert result.solution == min(calls, key=loss) == seen[-1]
    assert json.loads(json.dumps(result.to_dict()))["best"]["solution"]["rate"] == result.solution["rate"]


def test_batches_noise_and_rules_take_dicts_too():
    result = hyopt.minimize(
        lambda points, rngs: [loss(p) + rng.normal() for p, rng in zip(points, rngs, strict=True)],
        SPACE,
        "de",
        batch=True,
        noisy=True,
        feasible=lambda p: p["kind"] is None,
        repair=lambda p: p | {"depth": 3},
        evaluations=100,
    )
    assert {(entry.solution["kind"], entry.solution["depth"]) for entry in result.top} == {(None, 3)}


def test_a_space_of_integers_and_choices_can_be_listed():
    space = Parameters({"a.b": {"integer": [1, 3]}}, c={"choice": ["x", "y"]})
    result = hyopt.maximize(lambda p: p["a.b"] + (p["c"] == "x"), space, "exhaustive")
    assert (result.solution, result.evaluations) == ({"a.b": 3, "c": "x"}, 6)


def test_a_run_is_not_resumed_with_other_choices(tmp_path):
    def search(labels, **settings):
        return hyopt.minimize(lambda p: p["x"], Parameters(x=Real(0, 1), y=Choice(labels)), "de", **settings)

    search(["a", "b"], evaluations=10, checkpoint=tmp_path / "run.npz")
    assert search(["a", "b"], evaluations=20, resume=tmp_path / "run.npz").evaluations == 20
    with pytest.raises(hyopt.InputError, match="another problem"):
        search(["b", "a"], resume=tmp_path / "run.npz")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Real(0, 1, log=True), "positive low"),
        (lambda: Real(2, 1), "Exchange"),
        (lambda: Real(0, np.nan), "numbers within"),
        (lambda: Real("0", 1), "numbers within"),
        (lambda: Integer(0, 2.5), "whole numbers"),
        (lambda: Choice("abc"), "list of values"),
        (lambda: Choice({"a", "b"}), "list of values"),
        (lambda: Choice(["a", "a"]), "twice"),
        (Parameters, "named parameters"),
        (lambda: Parameters(x=(0, 1)), "must be a Real"),
        (lambda: Parameters(x={"real": [0, 1], "logs": True}), "must be a Real"),
        (lambda: SPACE.checked({"rate": 0.1}, "start"), "for each of rate, shift"),
        (lambda: SPACE.checked(START | {"deph": 1}, "start"), "depth"),
        (lambda: SPACE.checked(START | {"depth": 2.5}, "start"), "depth=2.5"),
        (lambda: SPACE.checked(START | {"kind": "c"}, "start"), "kind='c'"),
    ],
)
def test_bad_input_is_explained(make, words):
    with pytest.raises(hyopt.InputError, match=words):
        make()
