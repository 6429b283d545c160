"""The peers on bits. Each returns the best value among its first `evaluations` calls."""

import gomea
import numpy as np

from benchmarks.discrete_problems import Objective
from hyopt.core.arrays import Array


def one_plus_one(objective: Objective, length: int, evaluations: int, seed: int) -> float:
    """The (1+1) EA with a rate of 1/n. It accepts ties, and spends nothing on a child that equals its parent."""
    rng = np.random.default_rng(seed)
    parent = rng.integers(2, size=length)
    best = objective(parent)
    counts = rng.binomial(length, 1 / length, 3 * evaluations)
    for count in counts[counts > 0][: evaluations - 1].tolist():
        child = parent.copy()
        child[rng.integers(length) if count == 1 else rng.choice(length, count, replace=False)] ^= 1
        if (value := objective(child)) >= best:
            parent, best = child, value
    return best


def library_gomea(objective: Objective, length: int, evaluations: int, seed: int) -> float:
    """The authors' GOMEA with its defaults and a linkage tree."""
    values = []

    class Fitness(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _: int, variables: Array) -> float:
            values.append(objective(np.asarray(variables, np.int64)))
            return values[-1]

    fitness, tree = Fitness(length), gomea.linkage.LinkageTree()  # The library keeps no reference to them.
    gomea.DiscreteGOMEA(
        fitness=fitness, linkage_model=tree, max_number_of_evaluations=evaluations, random_seed=seed + 1
    ).run()
    return max(values[:evaluations])
