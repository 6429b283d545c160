import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyopt
from hyopt.core.constraints import merit, violation_in

WEIGHTS, PROFITS = np.random.default_rng(0).integers(10, 99, (2, 12))
DISK = hyopt.Reals([-10, -10], 10)


def overweight(x):
    return x @ WEIGHTS - 150


def outside_disk(x):
    """It takes up 0.008% of the space."""
    return (x[0] - 3) ** 2 + (x[1] - 3) ** 2 - 0.01


@given(*[st.tuples(st.floats(-1e60, 1e60), st.just(0.0) | st.floats(1e-29, 1e39))] * 2)
def test_merits_follow_debs_rules(one, other):
    def key(value, violation):
        return -violation, 0 if violation else value

    assert (merit(*one) < merit(*other)) == (key(*one) < key(*other))
    assert violation_in(merit(*one)) == one[1]


@pytest.mark.parametrize("algo", ["auto", "sa", "ls", "tabu", "de", "ga", "chains"])
def test_a_tiny_region_is_found_and_searched(algo):
    result = hyopt.minimize(sum, DISK, algo, constraints=outside_disk, evaluations=2500)
    assert result.feasible and all(outside_disk(entry.solution) <= 0 for entry in result.top)
    assert result.value == sum(result.solution) < 6 - 0.1 * math.sqrt(2) + 0.02
    assert result.history["best"].between(5.8, 6.2).all()


@pytest.mark.parametrize("noisy", [False, True])
def test_a_knapsack_agrees_with_enumeration(noisy):
    best = max(x @ PROFITS for x in map(np.array, itertools.product([0, 1], repeat=12)) if overweight(x) <= 0)
    profit = (lambda x, rng: x @ PROFITS + rng.normal()) if noisy else PROFITS.dot
    result = hyopt.maximize(profit, hyopt.Bits(12), noisy=noisy, constraints=overweight, evaluations=2000)
    assert result.solution @ PROFITS == best and result.value == pytest.approx(best, abs=1)


def test_without_a_feasible_solution_it_says_so_and_gives_the_least_violation(caplog):
    seen = []
    result = hyopt.maximize(
        lambda x: x.sum(),
        hyopt.Integers([0, 0], 9),
        constraints=lambda x: [5 - x[0], 2 * (x[0] - 3), x[1]],
        callback=seen.append,
        evaluations=100,
    )
    assert (result.feasible, result.violation, result.value, result.solution.tolist()) == (
        False,
        2,
        3,
        [3, 0],
    )
    assert "No feasible solution" in caplog.text and "feasible=False" in repr(result)
    assert (
        result.to_dict()["best"]["violation"] == seen[-1].violation == result.trials["violation"].min() == 2
    )
    assert (result.trials["value"] == result.trials["x0"] + result.trials["x1"]).all()


def test_the_objective_may_raise_only_outside_the_constraints():
    space, settings = hyopt.Reals([-1], 1), {"algo": "de", "evaluations": 300}
    result = hyopt.minimize(lambda x: math.sqrt(x[0]), space, constraints=lambda x: -x, **settings)
    assert 0 <= result.value < 0.1 and result.spent.failed == 0
    with pytest.raises(ValueError, match=r"math domain|nonnegative"):
        hyopt.minimize(lambda x: math.sqrt(x[0]), space, constraints=lambda x: x, **settings)


def test_threads_and_a_resume_after_a_crash_change_neither_result_nor_trials(tmp_path):
    calls = itertools.count()

    def crashing(x):
        if next(calls) == 130:
            raise KeyboardInterrupt
        return sum(x)

    settings = {"constraints": outside_disk, "evaluations": 300}
    with pytest.raises(KeyboardInterrupt):
        hyopt.minimize(crashing, DISK, checkpoint=tmp_path / "run.npz", **settings)
    resumed = hyopt.minimize(crashing, DISK, resume=tmp_path / "run.npz", **settings)
    assert resumed.trials.equals(hyopt.minimize(sum, DISK, threads=2, **settings).trials)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (lambda x: x[0] <= 3, "return a - b"),
        (lambda x: None, "must return numbers"),
        (lambda x: [0] * (1 + (x[0] > 0)), "before"),
        ([outside_disk], "one function"),
    ],
)
def test_bad_constraints_are_explained(constraints, message):
    with pytest.raises(hyopt.InputError, match=message):
        hyopt.minimize(sum, DISK, "de", constraints=constraints, evaluations=50)
