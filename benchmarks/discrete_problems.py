"""Plain functions of bits to maximise: IOH's suites, and generated traps and NK landscapes."""

from collections.abc import Callable
from typing import NamedTuple

import ioh
import numpy as np

from hyopt.core.arrays import Array

Objective = Callable[[Array], float]


class Case(NamedTuple):
    """`make` takes a seed, which chooses the instance."""

    name: str
    length: int
    make: Callable[[int], Objective]


def pbo(number: int, length: int) -> Case:
    """Instances up to 50 flip a random set of bits, and later ones shuffle the positions."""

    def make(seed: int) -> Objective:
        return ioh.get_problem(number, 2 + seed % 49 + 49 * (seed % 2), length, ioh.ProblemClass.PBO)

    return Case(f"PBO {number}, {ioh.ProblemClass.PBO.problems[number]}", length, make)


def graph(number: int) -> Case:
    problem = ioh.get_problem(number, problem_class=ioh.ProblemClass.GRAPH)
    return Case(problem.meta_data.name, problem.meta_data.n_variables, lambda _: problem)


def traps(length: int, size: int) -> Case:
    """In each block, every step towards the best setting loses, except the last."""

    def make(seed: int) -> Objective:
        rng = np.random.default_rng(seed)
        table = np.append(np.arange(size)[::-1], size)[np.bitwise_count(np.arange(2**size))]
        tables = table[np.arange(2**size) ^ rng.integers(2**size, size=(length // size, 1))]
        return _sum_of_tables(rng.permutation(length).reshape(-1, size), tables)

    return Case(f"Shuffled traps of {size}", length, make)


def nk(length: int, k: int, *, ring: bool) -> Case:
    """Each bit's term depends on k others: those that follow it on a hidden ring, or any."""

    def make(seed: int) -> Objective:
        rng = np.random.default_rng(seed)
        others = [rng.choice(length - 1, k, replace=False) for _ in range(length)]
        steps = np.arange(k + 1) if ring else np.insert(np.add(others, 1), 0, 0, axis=1)
        groups = rng.permutation(length)[(np.arange(length)[:, None] + steps) % length]
        return _sum_of_tables(groups, rng.random((length, 2 ** (k + 1))))

    return Case(f"NK, k = {k}, {'on a ring' if ring else 'random'}", length, make)


def _sum_of_tables(groups: Array, tables: Array) -> Objective:
    places, firsts = 2 ** np.arange(groups.shape[1]), tables.shape[1] * np.arange(len(groups))
    return lambda x: float(tables.take(x[groups] @ places + firsts).sum())
