"""Generators of plain Python functions to minimise, on each space. Each takes a random generator and a size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

import hyopt
from benchmarks.generated_classic import Kind, clustered_points, distances, heavy_tailed
from hyopt.core.problem import Problem
from hyopt.core.spaces import Space

Objective = tuple[Callable[[Any], float], Space]


def couplings(rng: Generator, n: int, decades: float = 1) -> Objective:
    terms = heavy_tailed(rng, (n, n), decades) * rng.choice([-1, 1], (n, n)) * (rng.random((n, n)) < 5 / n)
    return lambda x: x @ terms @ x, hyopt.Bits(n)


def knapsack(rng: Generator, n: int) -> Objective:
    weights = rng.integers(1, 100, n).astype(float)
    profits, room = weights + rng.integers(30, size=n), weights.sum() // 3
    return lambda x: 1e12 * max(weights @ x - room, 0) - profits @ x, hyopt.Bits(n)


def blocks(rng: Generator, n: int) -> Objective:
    """A block of four bits counts only once all four are right."""
    goal = rng.integers(2, size=n)
    return lambda x: (x != goal).reshape(-1, 4).any(axis=1).sum(), hyopt.Bits(n)


def clauses(rng: Generator, n: int) -> Objective:
    bits, wrong = rng.integers(n, size=(3, 5 * n)), rng.integers(2, size=(3, 5 * n))
    return lambda x: (x[bits] == wrong).all(axis=0).sum(), hyopt.Bits(n)


def tardiness(rng: Generator, n: int, decades: float = 1) -> Objective:
    times, weights = rng.integers(1, 100, n), heavy_tailed(rng, n, decades)
    due = rng.uniform(0, 0.7 * times.sum(), n)
    return lambda x: weights[x] @ np.maximum(times[x].cumsum() - due[x], 0), hyopt.Permutations(n)


def path(rng: Generator, n: int) -> Objective:
    lengths = distances(clustered_points(rng, n))
    return lambda x: lengths[x[:-1], x[1:]].sum(), hyopt.Permutations(n)


def longest_leg(rng: Generator, n: int) -> Objective:
    lengths = rng.integers(1, 100, (n, n))
    return lambda x: lengths[x[:-1], x[1:]].max(), hyopt.Permutations(n)


def colouring(rng: Generator, n: int) -> Objective:
    one, other = rng.integers(n, size=(2, 5 * n))
    return lambda x: (x[one] == x[other]).sum(), hyopt.Integers([0] * n, [3] * n)


def medians(rng: Generator, n: int) -> Objective:
    lengths = distances(clustered_points(rng, n))
    return lambda x: lengths[x == 1].min(axis=0).sum(), hyopt.Subsets(n, 3 + n // 15)


def densest(rng: Generator, n: int) -> Objective:
    ties = heavy_tailed(rng, (n, n), 2) * (rng.random((n, n)) < 0.2)
    return lambda x: -(x @ ties @ x), hyopt.Subsets(n, n // 3)


def regression(rng: Generator, n: int) -> Objective:
    """The least squared error with so many of the correlated columns."""
    columns = rng.normal(size=(2 * n, n)) + rng.normal(size=(2 * n, 3)) @ rng.normal(size=(3, n))
    goal = columns @ (rng.normal(size=n) * (rng.random(n) < 0.3)) + rng.normal(size=2 * n)
    return lambda x: np.linalg.lstsq(columns[:, x == 1], goal)[1].sum(), hyopt.Subsets(n, 5)


def potts(rng: Generator, n: int) -> Objective:
    one, other = rng.integers(n, size=(2, 2 * n))
    costs = rng.normal(size=(2 * n, 5, 5))
    return lambda x: costs[np.arange(2 * n), x[one], x[other]].sum(), hyopt.Categories(n, 5)


def makespan(rng: Generator, n: int) -> Objective:
    times = rng.integers(1, 100, (n, 6)).astype(float)
    return lambda x: np.bincount(x, times[np.arange(n), x]).max(), hyopt.Categories(n, 6)


def teams(rng: Generator, n: int) -> Objective:
    """Unlike people should not share a team, and teams should be of one size."""
    lengths = distances(clustered_points(rng, n))
    return (
        lambda x: lengths[x[:, None] == x].sum() + 1e5 * np.ptp(np.bincount(x, minlength=4)),
        hyopt.Categories(n, 4),
    )


def lattice(rng: Generator, n: int) -> Objective:
    basis, goal = rng.normal(size=(n, n)), rng.uniform(0, 9, n)
    return lambda x: np.abs(basis @ (x - goal)).sum(), hyopt.Integers([0] * n, [9] * n)


def ellipsoid(rng: Generator, n: int, decades: float = 6) -> Objective:
    weights, goal = np.logspace(0, decades, n), rng.uniform(-4, 4, n)
    return lambda x: weights @ (x - goal) ** 2, hyopt.Reals([-5] * n, [5] * n)


def rastrigin(rng: Generator, n: int) -> Objective:
    goal = rng.uniform(-4, 4, n)
    return (
        lambda x: ((x - goal) ** 2 + 20 * np.sin(np.pi * (x - goal)) ** 2).sum(),
        hyopt.Reals([-5] * n, [5] * n),
    )


def stairs(rng: Generator, n: int) -> Objective:
    rotation, goal = np.linalg.qr(rng.normal(size=(n, n)))[0], rng.uniform(-4, 4, n)
    return lambda x: np.floor(np.abs(rotation @ (x - goal))).sum(), hyopt.Reals([-5] * n, [5] * n)


def mixed(rng: Generator, n: int, coupled: bool = False) -> Objective:
    """Rates, counts and choices in turn. If `coupled`, each choice moves the best values of the two before it."""
    kinds = [hyopt.Real(1e-6, 1, log=True), hyopt.Integer(0, 30), hyopt.Choice(range(4))]
    groups = np.arange(n // 3)
    goals, charges = rng.uniform(0.1, 0.9, (n // 3, 4, 2)), 0.2 * rng.random((n // 3, 4))

    def objective(point: dict[str, float]) -> float:
        rates, counts, labels = np.reshape([*point.values()], (-1, 3)).T
        labels, places = labels.astype(int), np.column_stack([-np.log10(rates) / 6, counts / 30])
        return np.abs(places - goals[groups, labels * coupled]).sum() + charges[groups, labels].sum()

    return objective, hyopt.Parameters({f"x{index}": kinds[index % 3] for index in range(n)})


def minimised(
    generate: Callable[..., Objective], scale: float = 1, offset: float = 0, **settings: float
) -> Callable[[Generator, int], Problem]:
    def problem(rng: Generator, n: int) -> Problem:
        objective, space = generate(rng, n, **settings)
        return hyopt.Function(lambda x: scale * float(objective(x)) + offset, space, maximize=False)

    return problem


held_out = partial(Kind, held_out=True)
BITS, ORDERS, INTEGERS, REALS = (12, 60), (7, 25), (4, 20), (4, 20)
SUBSETS, CATEGORIES = (20, 90), (6, 40)
KINDS = [
    Kind("Bits, couplings", minimised(couplings), BITS),
    Kind("Bits, heavy-tailed couplings", minimised(couplings, decades=8), BITS),
    Kind("Bits, knapsack with a penalty", minimised(knapsack), BITS),
    Kind("Bits, plateaus at a tiny scale", minimised(blocks, scale=1e-200), BITS),
    held_out("Bits, clauses with a huge offset", minimised(clauses, offset=1e12), BITS),
    Kind("Orders, tardiness", minimised(tardiness), ORDERS),
    Kind("Orders, clustered path", minimised(path), ORDERS),
    held_out("Orders, heavy-tailed tardiness", minimised(tardiness, decades=6), ORDERS),
    held_out("Orders, longest leg", minimised(longest_leg), ORDERS),
    Kind("Subsets, medians", minimised(medians), SUBSETS),
    Kind("Subsets, densest subgraph", minimised(densest), SUBSETS),
    held_out("Subsets, regression", minimised(regression), SUBSETS),
    Kind("Categories, random tables", minimised(potts), CATEGORIES),
    Kind("Categories, makespan", minimised(makespan), CATEGORIES),
    held_out("Categories, balanced teams", minimised(teams), CATEGORIES),
    Kind("Integers, colouring", minimised(colouring), INTEGERS),
    held_out("Integers, lattice at a huge scale", minimised(lattice, scale=1e250), INTEGERS),
    Kind("Reals, ellipsoid", minimised(ellipsoid), REALS),
    Kind("Reals, Rastrigin", minimised(rastrigin), REALS),
    held_out("Reals, sphere with a huge offset", minimised(ellipsoid, offset=1e9, decades=0), REALS),
    held_out("Reals, stairs", minimised(stairs), REALS),
    Kind("Parameters, independent", minimised(mixed), (6, 21)),
    held_out("Parameters, choices that move the rest", minimised(mixed, coupled=True), (6, 21)),
]
