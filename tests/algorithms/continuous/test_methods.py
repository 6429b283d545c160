import numpy as np
import pytest
from scipy.optimize import rosen

import hyopt


def box(n):
    return hyopt.Reals([-5] * n, 5)


def rotated_ellipsoid(n, decades=6):
    rng = np.random.default_rng(n)
    axes = np.linalg.qr(rng.normal(size=(n, n)))[0] * np.logspace(0, decades / 2, n)
    goal = rng.uniform(-3, 3, n)
    return lambda x: np.sum(((x - goal) @ axes) ** 2)


def rastrigin(x):
    return np.sum((x - 1.23) ** 2 + 20 * np.sin(np.pi * (x - 1.23)) ** 2)


@pytest.mark.parametrize(
    ("algo", "function", "n", "evaluations"),
    [
        ("bfgs", rosen, 3, 600),
        ("bfgs", rotated_ellipsoid(10), 10, 800),
        ("sqp", rosen, 3, 600),
        ("cmaes", rotated_ellipsoid(5), 5, 400),
        ({"name": "cmaes", "model": False}, rotated_ellipsoid(5), 5, 2000),
        ("coordinates", rastrigin, 10, 1500),
    ],
)
def test_each_method_solves_its_kind_of_function(algo, function, n, evaluations):
    assert (
        hyopt.minimize(function, box(n), algo, evaluations=evaluations, target=1e-7).stop_reason == "target"
    )


@pytest.mark.parametrize("algo", ["bfgs", "sqp", "cmaes", "coordinates"])
@pytest.mark.parametrize(("scale", "offset"), [(1e250, 0), (1e-200, 0), (1, 1e6)])
def test_an_optimum_on_the_bounds_is_found_at_any_scale(algo, scale, offset):
    goal = np.array([7, -6, 1])
    result = hyopt.minimize(lambda x: scale * np.sum((x - goal) ** 2) + offset, box(3), algo, evaluations=400)
    assert result.solution == pytest.approx([5, -5, 1], abs=0.01)


@pytest.mark.parametrize("algo", ["bfgs", "sqp", "cmaes", "coordinates", "bayes"])
def test_failures_beside_the_optimum_are_avoided(algo):
    def function(x):
        return np.nan if x[0] < 1 else np.sum((x - 1.5) ** 2)

    assert hyopt.minimize(function, box(2), algo, evaluations=40 if algo == "bayes" else 300).value < 0.05


def test_sqp_reaches_the_published_optimum_of_g06():
    result = hyopt.minimize(
        lambda x: (x[0] - 10) ** 3 + (x[1] - 20) ** 3,
        hyopt.Reals([13, 0], 100),
        "sqp",
        constraints=lambda x: [100 - np.sum((x - 5) ** 2), np.sum((x - [6, 5]) ** 2) - 82.81],
        evaluations=150,
    )
    assert result.feasible and result.value == pytest.approx(-6961.81388, abs=0.01)


def test_cmaes_keeps_whole_numbers_moving():
    goal = np.array([17, -40, 3, 88, 0, -5])
    result = hyopt.minimize(
        lambda x: np.abs(x - goal).sum(), hyopt.Integers([-100] * 6, 100), "cmaes", target=0
    )
    assert result.evaluations < 1500


@pytest.mark.parametrize(("algo", "evaluations", "error"), [("cmaes", 3000, 0.05), ("bayes", 60, 0.5)])
def test_the_answer_under_noise_is_far_better_than_one_value_could_tell(algo, evaluations, error):
    own = np.random.default_rng(0)
    result = hyopt.minimize(
        lambda x, rng: np.sum((x - 1) ** 2) + own.normal(), box(3), algo, noisy=True, evaluations=evaluations
    )
    assert np.sum((result.solution - 1) ** 2) < error


def test_bayes_finds_the_best_choice_and_its_numbers():
    space = hyopt.Parameters(
        rate=hyopt.Real(1e-6, 1, log=True), k=hyopt.Integer(1, 9), c=hyopt.Choice([*"abc"])
    )
    result = hyopt.minimize(
        lambda p: (np.log10(p["rate"]) + 4) ** 2 + (p["k"] - 7) ** 2 + (p["c"] != "b"),
        space,
        "bayes",
        evaluations=40,
    )
    assert result.value < 0.01


def test_bayes_follows_a_constraint():
    result = hyopt.minimize(np.sum, box(2), "bayes", constraints=lambda x: [x @ x - 2], evaluations=40)
    assert result.feasible and result.value < -1.9
