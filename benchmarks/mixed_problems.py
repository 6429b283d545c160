"""Problems on named, mixed parameters: generated functions with a known least value, and scikit-learn models."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import ioh
import numpy as np
from sklearn import datasets
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from hyopt import Choice, Integer, Parameters, Real


class Tunable(NamedTuple):
    loss: Callable[[dict[str, Any]], float]
    space: Parameters
    least: float | None = 0.0
    """None where it is unknown."""


def mixed_bbob(number: int, reals: int, integers: int, choices: int) -> Callable[[int], Tunable]:
    """A BBOB function in which some entries are whole numbers, and some are five levels in a shuffled order."""

    def task(seed: int) -> Tunable:
        size, rng = reals + integers + choices, np.random.default_rng(seed)
        function = ioh.get_problem(number, seed, size)
        goal = function.optimum.x
        kinds = [Real(1e-5, 1e5, log=True) if index % 2 else Real(-5, 5) for index in range(reals)]
        kinds += [Integer(0, 10)] * integers + [Choice(rng.permutation(5).tolist()) for _ in range(choices)]
        spacing = np.array([1] * integers + [2] * choices)
        # The grids are shifted so that the optimum lies on them.
        origin = (goal[reals:] + 5) % spacing - 5

        def loss(point: dict[str, Any]) -> float:
            x = np.array(list(point.values()), float)
            x[1:reals:2], x[reals:] = np.log10(x[1:reals:2]), origin + spacing * x[reals:]
            return function(x) - function.optimum.y

        return Tunable(loss, Parameters({f"x{index}": kind for index, kind in enumerate(kinds)}))

    return task


def branches(seed: int) -> Tunable:
    """A choice decides where the best numbers lie, and how good they are. Two parameters do nothing."""
    rng = np.random.default_rng(seed)
    goals, floors = rng.uniform(0.1, 0.9, (4, 3)), rng.permutation([0, 0.1, 0.2, 0.4])

    def loss(p: dict[str, Any]) -> float:
        return floors[p["kind"]] + np.sum((np.array([p["a"], p["b"], p["c"]]) - goals[p["kind"]]) ** 2)

    numbers = dict.fromkeys(["a", "b", "c", "idle"], Real(0, 1))
    return Tunable(loss, Parameters(numbers, kind=Choice(range(4)), unused=Choice(["a", "b", "c"])))


def training(seed: int) -> Tunable:
    """Like a network's loss: flat at low rates, best just short of a cliff, and slightly rough."""
    rng = np.random.default_rng(seed)
    cliffs, extra, depth = rng.uniform(-2.5, -1, 3), rng.permutation([0, 0.03, 0.08]), rng.integers(2, 8)

    def loss(p: dict[str, Any]) -> float:
        short = cliffs[p["solver"]] - np.log10(p["rate"])
        if short < -0.3:
            return 10.0
        misfit = (
            np.tanh(short**2 / 2) + 0.01 * (p["depth"] - depth) ** 2 + 0.02 * np.log2(p["width"] / 128) ** 2
        )
        return misfit + extra[p["solver"]] + (p["dropout"] - 0.2) ** 2 + 0.003 * np.sin(1e4 * short) ** 2

    sizes = {"depth": Integer(1, 10), "width": Integer(8, 1024, log=True), "dropout": Real(0, 0.8)}
    return Tunable(loss, Parameters(sizes, rate=Real(1e-6, 1, log=True), solver=Choice(range(3))))


@cache
def _split(name: str, seed: int) -> list[Any]:
    makers = {
        "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
        "friedman": lambda: datasets.make_friedman1(400, 8, noise=0.5, random_state=seed),
        "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    }
    inputs, outcome = makers[name]()
    outcome = outcome if name == "cancer" else (outcome - outcome.mean()) / outcome.std()
    return train_test_split(StandardScaler().fit_transform(inputs), outcome, test_size=0.5, random_state=seed)


def model(make: Callable[..., Any], data: str, **space: Any) -> Callable[[int], Tunable]:
    """The squared error, or for classes the log loss, on a held-out half."""

    def task(seed: int) -> Tunable:
        def loss(point: dict[str, Any]) -> float:
            train, test, known, truth = _split(data, seed)
            with warnings.catch_warnings(action="ignore"):
                fitted = make(**point).fit(train, known)
            if data == "cancer":
                return log_loss(truth, fitted.predict_proba(test))
            return mean_squared_error(truth, fitted.predict(test))

        return Tunable(loss, Parameters(space), None)

    return task


TASKS = {
    "Sphere, 5 reals": mixed_bbob(1, 5, 0, 0),
    "Rosenbrock, 3 + 2 + 1": mixed_bbob(8, 3, 2, 1),
    "Step ellipsoid, 2 + 2 + 2": mixed_bbob(7, 2, 2, 2),
    "Rastrigin, 3 + 1 + 1": mixed_bbob(15, 3, 1, 1),
    "Gallagher, 2 + 1 + 1": mixed_bbob(21, 2, 1, 1),
    "Different powers, 6 + 3 + 3": mixed_bbob(14, 6, 3, 3),
    "Branches": branches,
    "Training with a cliff": training,
    "Sharp ridge, 3 + 2 + 2 †": mixed_bbob(13, 3, 2, 2),
    "Schaffer, 4 + 2 + 2 †": mixed_bbob(17, 4, 2, 2),
    "Separable ellipsoid, 4 + 3 + 3 †": mixed_bbob(2, 4, 3, 3),
    "Support vectors, diabetes": model(
        partial(SVR, max_iter=5000),
        "diabetes",
        C=Real(1e-3, 1e3, log=True),
        gamma=Real(1e-4, 10, log=True),
        epsilon=Real(1e-3, 1, log=True),
        kernel=Choice(["rbf", "poly", "sigmoid"]),
    ),
    "Tree, Friedman": model(
        partial(DecisionTreeRegressor, random_state=0),
        "friedman",
        max_depth=Integer(1, 15),
        min_samples_leaf=Integer(1, 50, log=True),
        max_features=Real(0.1, 1),
        ccp_alpha=Real(1e-5, 0.1, log=True),
        splitter=Choice(["best", "random"]),
    ),
    "Kernel ridge, Friedman †": model(
        KernelRidge,
        "friedman",
        alpha=Real(1e-6, 100, log=True),
        gamma=Real(1e-4, 10, log=True),
        degree=Integer(1, 5),
        kernel=Choice(["rbf", "laplacian", "poly"]),
    ),
    "Neighbors, diabetes †": model(
        KNeighborsRegressor,
        "diabetes",
        n_neighbors=Integer(1, 100, log=True),
        p=Real(1, 4),
        weights=Choice(["uniform", "distance"]),
    ),
    "Linear by SGD, breast cancer †": model(
        partial(SGDClassifier, "log_loss", max_iter=20, random_state=0),
        "cancer",
        alpha=Real(1e-7, 1, log=True),
        eta0=Real(1e-5, 1, log=True),
        penalty=Choice(["l1", "l2", "elasticnet"]),
        learning_rate=Choice(["constant", "invscaling", "adaptive"]),
    ),
}
"""The counts are of reals, integers and choices. Tasks marked † had no part in setting the defaults."""
