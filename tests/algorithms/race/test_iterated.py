import numpy as np
import pytest

import hyopt
from hyopt.algorithms.race.iterated import friedman_losers


def test_an_entrant_as_good_as_the_other_is_dropped_at_about_the_stated_rate():
    rng = np.random.default_rng(0)
    dropped = [friedman_losers(rng.normal(size=(2, 60)), 0.9)[1][0] for _ in range(600)]
    assert 0.06 < np.mean(dropped) < 0.14


def test_two_replicates_do_not_part_two_entrants_and_five_do():
    assert not friedman_losers(np.array([[1, 1], [0, 0]]), 0.9)[1].any()
    assert friedman_losers(np.array([[1] * 5, [0] * 5]), 0.9)[1].tolist() == [False, True]


def test_replicates_may_differ_in_scale_by_any_amount():
    space = hyopt.Parameters(x=hyopt.Real(0, 1), kind=hyopt.Choice(["a", "b", "c"]))

    def loss(point, rng):
        return ((point["x"] - 0.7) ** 2 + (point["kind"] != "b")) * 10 ** rng.uniform(-9, 9)

    best = hyopt.minimize(loss, space, "irace", noisy=True, evaluations=200).solution
    assert best["kind"] == "b" and best["x"] == pytest.approx(0.7, abs=0.05)
