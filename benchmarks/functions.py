"""What a library adds to each call of an objective, against DEAP, pymoo, PyGAD and simanneal."""

import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pygad
import simanneal
from deap import algorithms, base, creator, tools
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

import hyopt
from benchmarks.harness import Table
from benchmarks.instances import SEEDS

POPULATION, GENERATIONS, PROPOSALS = 100, 100, 50_000
Search = Callable[[Any, int, int], int]
"""Takes an objective (None to count ones, in the quickest way), a length and a seed; returns its calls."""


def measure() -> list[Table]:
    creator.create("Fitness", base.Fitness, weights=(1.0,))
    creator.create("Individual", list, fitness=creator.Fitness)
    genetic = {"DEAP": _deap, "pymoo": _pymoo, "PyGAD": _pygad, "hyopt": _hyopt_ga}
    annealers = {"simanneal": _simanneal, "hyopt": _hyopt_sa}
    return [
        Table(
            "Genetic algorithms",
            """Microseconds for each child, with 100 members, 100 generations, uniform crossover and bit flips;
            the median of five seeds. OneMax is vectorised where a library allows it. The plain function does
            next to nothing, and its own time is taken off.
            Peers do not remove duplicates; hyopt does, and also stores values.""",
            ["Objective", "Bits", *genetic, "Fastest peer / hyopt"],
            [
                ["built-in OneMax", 1000, *_compare(genetic, None, 1000)],
                *(["plain function", length, *_compare(genetic, _trivial, length)] for length in (100, 1000)),
            ],
            ["deap", "pymoo", "pygad"],
        ),
        Table(
            "Annealing a plain function",
            """Microseconds of overhead for each call, with one-bit flips; the median of five seeds.
            simanneal copies its list by slicing, its quickest way.
            hyopt hands over a copy, and looks every solution up first.""",
            ["Bits", *annealers, "simanneal / hyopt"],
            [[length, *_compare(annealers, _trivial, length)] for length in (100, 1000)],
            ["simanneal"],
        ),
    ]


def _trivial(x: Any) -> float:
    """Noise-like values keep every search moving, without reading the array."""
    return random.random()


def _compare(searches: dict[str, Search], objective: Any, length: int) -> list[str]:
    start = time.perf_counter()
    for _ in range(100_000):
        _trivial(None)
    own = (time.perf_counter() - start) / 100_000 if objective else 0
    searches["hyopt"](objective, length, 0)
    times: dict[str, list[float]] = {name: [] for name in searches}
    for seed in SEEDS:
        for name, search in searches.items():
            random.seed(seed)
            start = time.perf_counter()
            calls = search(objective, length, seed)
            times[name].append((time.perf_counter() - start) / calls - own)
    medians = [1e6 * np.median(each) for each in times.values()]
    return [*(f"{median:.2f}" for median in medians), f"{min(medians[:-1]) / medians[-1]:.1f}"]


def _hyopt_ga(objective: Any, length: int, seed: int) -> int:
    problem = hyopt.Function(objective, hyopt.Bits(length)) if objective else hyopt.Jump(length)
    budget = POPULATION * (GENERATIONS + 1)
    return hyopt.solve(problem, "ga", population=POPULATION, steps=budget, seed=seed, threads=1).evaluations


def _hyopt_sa(objective: Any, length: int, seed: int) -> int:
    hot = {"name": "geometric", "start": 2, "end": 0.5}
    return hyopt.maximize(
        objective, hyopt.Bits(length), "sa", schedule=hot, steps=PROPOSALS, seed=seed
    ).evaluations


def _simanneal(objective: Any, length: int, seed: int) -> int:
    class Flips(simanneal.Annealer):
        copy_strategy, steps, updates, Tmax, Tmin = "slice", PROPOSALS, 0, 2, 0.5

        def move(self) -> None:
            self.state[random.randrange(length)] ^= 1

        def energy(self) -> float:
            return -objective(self.state)

    Flips([0] * length).anneal()
    return PROPOSALS


def _deap(objective: Any, length: int, seed: int) -> int:
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda x: ((objective or sum)(x),))
    toolbox.register("clone", creator.Individual)  # The default deep copy is several times slower.
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / length)
    toolbox.register("select", tools.selTournament, tournsize=2)
    members = map(
        creator.Individual, np.random.default_rng(seed).integers(2, size=(POPULATION, length)).tolist()
    )
    return sum(
        algorithms.eaSimple(list(members), toolbox, 0.9, 1, GENERATIONS, verbose=False)[1].select("nevals")
    )


def _pymoo(objective: Any, length: int, seed: int) -> int:
    class Ones(ElementwiseProblem if objective else Problem):
        def _evaluate(self, x: Any, out: dict[str, Any]) -> None:
            out["F"] = -objective(x) if objective else -x.sum(axis=1)

    operators = {
        "sampling": BinaryRandomSampling(),
        "crossover": UniformCrossover(),
        "mutation": BitflipMutation(),
    }
    method = GA(POPULATION, eliminate_duplicates=False, **operators)
    problem = Ones(n_var=length, xl=0, xu=1, vtype=bool)
    return minimize(problem, method, ("n_gen", GENERATIONS + 1), seed=seed).algorithm.evaluator.n_eval


def _pygad(objective: Any, length: int, seed: int) -> int:
    def flip(children: Any, _: Any) -> Any:  # Its own mutations loop over every gene in Python.
        return children ^ (rng.random(children.shape) < 1 / length)

    rng = np.random.default_rng(seed)
    pygad.GA(
        num_generations=GENERATIONS,
        num_parents_mating=POPULATION // 2,
        initial_population=rng.integers(2, size=(POPULATION, length)),
        fitness_func=lambda _, x, __: objective(x) if objective else x.sum(axis=1),
        fitness_batch_size=None if objective else POPULATION,
        gene_type=int,
        parent_selection_type="tournament",
        K_tournament=2,
        crossover_type="uniform",
        mutation_type=flip,
        random_seed=seed,
        suppress_warnings=True,
    ).run()
    return POPULATION * (GENERATIONS + 1)
