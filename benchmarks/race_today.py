"""How one would look for cost-effective variables without hyopt. Each returns a subset."""

import random
import time
import warnings
from collections.abc import Callable

import numpy as np
from deap import algorithms, base, tools
from sklearn.linear_model import LogisticRegression

from benchmarks.fit_reference import random_splits, reference_utilities
from hyopt.core.arrays import Array, Flags
from hyopt.problems.selection.problem import VariableSelection


def greedy_forward(problem: VariableSelection, seconds: float, seed: int) -> Array:
    """Add the variable that helps most, until none does. Two splits allow about five steps in the time."""
    score, running = _scorer(problem, random_splits(problem.table.outcome, 2, seed)), _timer(seconds)
    best = np.zeros(problem.space.length, np.int8)
    while running():
        step = max(best | np.eye(len(best), dtype=np.int8), key=score)
        if score(step) <= score(best):
            break
        best = step
    return best


def lasso_path(problem: VariableSelection, seconds: float, seed: int) -> Array:
    """Follow a lasso whose penalties are the costs, and spend the rest of the time comparing its supports."""
    running, table, length = _timer(seconds), problem.table, problem.space.length
    owners = np.repeat(np.arange(length), np.diff(table.starts))
    x = np.vstack([table.encode(variable) for variable in range(length)]).T
    x = (x - x.mean(axis=0)) / x.std(axis=0) / np.sqrt(problem.costs(np.eye(length))[owners])
    supports = []
    for strength in np.geomspace(0.001, 0.03, 20):
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegression(
                C=strength, l1_ratio=1, solver="liblinear", intercept_scaling=10, random_state=seed
            )
            supports.append(np.bincount(owners, model.fit(x, table.outcome).coef_[0] != 0, length) > 0)
    subsets = np.unique(supports, axis=0).astype(np.int8)
    totals = np.zeros(len(subsets))
    for split in random_splits(table.outcome, 200, seed):
        totals += [*map(_scorer(problem, split[None]), subsets)]
        if not running():
            break
    return subsets[totals.argmax()]


def deap_ga(problem: VariableSelection, seconds: float, seed: int) -> Array:
    """An elitist GA of 20 from hyopt's sparse starts, with uniform crossover, on two splits."""
    score, running = _scorer(problem, random_splits(problem.table.outcome, 2, seed)), _timer(seconds)
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / problem.space.length)
    population = [*map(_Individual, problem.sample(np.random.default_rng(seed), 20).tolist())]
    while True:
        for individual in population:
            individual.fitness.values = (score(np.array(individual, np.int8)),)
        population = tools.selBest(population, 20)
        if not running():
            return np.array(population[0])
        population += algorithms.varAnd(tools.selTournament(population, 20, 2), toolbox, 0.9, 0.5)


class _Utility(base.Fitness):
    weights = (1.0,)


class _Individual(list):
    def __init__(self, bits: list[int]) -> None:
        super().__init__(bits)
        self.fitness = _Utility()


def _scorer(problem: VariableSelection, splits: Flags) -> Callable[[Array], float]:
    known: dict[bytes, float] = {}

    def score(subset: Array) -> float:
        if (key := subset.tobytes()) not in known:
            try:
                known[key] = reference_utilities(problem, problem.variables(subset), splits).mean()
            except np.linalg.LinAlgError:
                known[key] = -np.inf
        return known[key]

    return score


def _timer(seconds: float) -> Callable[[], bool]:
    end = time.process_time() + seconds
    return lambda: time.process_time() < end
