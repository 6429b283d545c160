import numpy as np
import pytest

import hyopt

GOAL = np.random.default_rng(0).uniform(-3, 3, 20)


def box(n):
    return hyopt.Reals([-5] * n, 5)


def sphere(x):
    return np.sum((x - GOAL[: len(x)]) ** 2)


@pytest.mark.parametrize("transform", [float, np.log1p])
def test_a_separable_function_is_solved_and_the_result_says_how(transform):
    result = hyopt.minimize(
        lambda x: transform(sphere(x) + 20 * np.sum(np.sin(np.pi * (x - GOAL)) ** 2)),
        box(20),
        evaluations=6000,
        target=1e-3,
    )
    assert result.stop_reason == "target"
    assert result.method.startswith("portfolio (evaluations: bfgs") and "coordinates" in result.method


@pytest.mark.parametrize(("n", "evaluations"), [(4, 32), (20, 40), (4, 150)])
def test_a_good_start_is_improved(n, evaluations):
    start = GOAL[:n] + 0.01
    assert hyopt.minimize(sphere, box(n), start=start, evaluations=evaluations).value < sphere(start) / 2


def test_a_few_evaluations_go_far_beyond_random_search():
    values = [hyopt.minimize(sphere, box(5), algo, evaluations=40).value for algo in ("auto", "random")]
    assert values[0] < values[1] / 50


@pytest.mark.parametrize(("evaluations", "noisy"), [(20, False), (2000, False), (2000, True)])
def test_a_batch_function_gets_batches(evaluations, noisy):
    sizes = []

    def function(rows, *generators):
        sizes.append(len(rows))
        return np.abs(rows - GOAL[:6]).max(axis=1)

    hyopt.minimize(function, box(6), batch=True, noisy=noisy, evaluations=evaluations)
    assert np.mean(sizes) >= 4


def test_a_resumed_run_keeps_the_method_of_its_first_budget(tmp_path):
    hyopt.minimize(sphere, box(2), evaluations=12, checkpoint=tmp_path / "run.npz")
    result = hyopt.minimize(sphere, box(2), evaluations=400, target=1e-3, resume=tmp_path / "run.npz")
    assert (result.method, result.stop_reason) == ("bayes", "target")
