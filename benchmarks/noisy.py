"""The default method against pycma on noisy functions of reals, by the true error of the answer."""

from collections.abc import Callable
from itertools import product
from typing import Any

import cma
import ioh
import numpy as np
from scipy.stats import gmean

import hyopt
from benchmarks.harness import Table

FUNCTIONS = {
    "Sphere": 1,
    "Attractive sector": 6,
    "Rosenbrock": 8,
    "Rotated ellipsoid": 10,
    "Different powers": 14,
    "Rotated Rastrigin": 15,
    "Step ellipsoid †": 7,
    "Sharp ridge †": 13,
    "Schaffer †": 17,
}
"""By their numbers in BBOB. Those marked † had no part in setting the defaults."""
NOISES: dict[str, Callable[[float, Any, Any], float]] = {
    "Normal, independent": lambda error, shared, own: error + own.normal(),
    "Normal, drawn from `rng`": lambda error, shared, own: error + shared.normal(),
    "A lognormal factor, independent": lambda error, shared, own: error * own.lognormal(0, 0.3),
    "Student's t with 2 degrees, independent †": lambda error, shared, own: error + own.standard_t(2),
}
DIMENSIONS = (4, 10)
BUDGETS = (200, 2000, 20_000)
INSTANCE = 11
FLOOR = 1e-4
"""Errors count as at least this, so that no solved function rules the mean."""


class Noisy:
    def __init__(self, number: int, dimension: int, noise: str, instance: int) -> None:
        self.function, self.noise = ioh.get_problem(number, instance, dimension), NOISES[noise]
        self.dimension, self.seed, self.least = dimension, 100 * instance + number, self.function.optimum.y
        self.own = np.random.default_rng([self.seed, 1])

    def error(self, x: Any) -> float:
        return self.function(x) - self.least

    def __call__(self, x: Any, rng: Any = None) -> float:
        return self.noise(self.error(x), rng or self.own, self.own)


def with_hyopt(noisy: Noisy, calls: int) -> float:
    space = hyopt.Reals([-5] * noisy.dimension, 5)
    return noisy.error(hyopt.minimize(noisy, space, noisy=True, evaluations=calls, seed=noisy.seed).solution)


def with_pycma(noisy: Noisy, budgets: tuple[int, ...] = BUDGETS) -> list[float]:
    """The error of its mean, which it recommends under noise, at each budget. It stays there once it stops."""
    start = np.random.default_rng(noisy.seed).uniform(-4, 4, noisy.dimension)
    strategy = cma.CMAEvolutionStrategy(start, 2, {"bounds": [-5, 5], "seed": noisy.seed, "verbose": -9})
    errors = []
    for calls in budgets:
        while strategy.countevals < calls and not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [noisy(x) for x in points])
        errors.append(noisy.error(strategy.result.xfavorite))
    return errors


def measure() -> list[Table]:
    ratios = {}
    for name, size, noise in product(FUNCTIONS, DIMENSIONS, NOISES):
        ours = [with_hyopt(Noisy(FUNCTIONS[name], size, noise, INSTANCE), calls) for calls in BUDGETS]
        theirs = with_pycma(Noisy(FUNCTIONS[name], size, noise, INSTANCE))
        ratios[name, f"{size} dimensions", noise, "All"] = np.maximum(ours, FLOOR) / np.maximum(theirs, FLOOR)
    groups = dict.fromkeys(group for column in zip(*ratios, strict=True) for group in column)
    return [
        Table(
            "Noisy reals",
            f"""The true error of `auto`'s answer over that of pycma's mean, as a geometric mean; below 1 is better.
            hyopt's calls include its re-scoring. Noise that is drawn from `rng` is shared within a batch, and so
            cancels. Errors count as at least {FLOOR:g}. The defaults were set on other instances and dimensions, and
            without the rows marked †.""",
            ["Runs", *(f"{calls:,} calls" for calls in BUDGETS)],
            [
                [group, *(f"{mean:.2g}" for mean in gmean([ratios[key] for key in ratios if group in key]))]
                for group in groups
            ],
            ["cma", "ioh"],
        )
    ]
