"""Generators of classic instances of many kinds. Each takes a random generator and a size."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

import hyopt
from hyopt.core.arrays import Array
from hyopt.core.problem import Problem


class Kind(NamedTuple):
    name: str
    generate: Callable[[Generator, int], Problem]
    sizes: tuple[int, ...]
    held_out: bool = False
    """Whether the defaults were set without it."""


def symmetric(matrix: Array) -> Array:
    upper = np.triu(matrix, 1)
    return upper + upper.T


def uniform_points(rng: Generator, n: int) -> Array:
    return rng.uniform(0, 1000, (n, 2))


def clustered_points(rng: Generator, n: int, radius: float = 15) -> Array:
    centres = uniform_points(rng, max(n // 10, 3))
    return centres[rng.integers(len(centres), size=n)] + rng.normal(0, radius, (n, 2))


def nested_points(rng: Generator, n: int) -> Array:
    """Clusters of clusters, each level a twentieth as wide as the last."""
    return sum(uniform_points(rng, 4)[rng.integers(4, size=n)] / 20**level for level in range(3)) + (
        uniform_points(rng, n) / 20**3
    )


def grid_points(n: int) -> Array:
    return np.column_stack(np.divmod(np.arange(n), round(n**0.5)))


def distances(points: Array, metric: str = "euclidean") -> Array:
    return np.ceil(cdist(points, points, metric))


def heavy_tailed(rng: Generator, shape: int | tuple[int, ...], decades: float = 4) -> Array:
    return np.floor(10 ** rng.uniform(0, decades, shape))


def qap_uniform(rng: Generator, n: int, scale: float = 1, offset: float = 0) -> Problem:
    flows, lengths = (symmetric(rng.integers(100, size=(n, n))) for _ in range(2))
    return hyopt.Qap(scale * (flows + offset), lengths)


def qap_grid(rng: Generator, n: int) -> Problem:
    flows = rng.integers(10, size=(n, n)) * (rng.random((n, n)) < 0.6)
    return hyopt.Qap(symmetric(flows), distances(grid_points(n), "cityblock"))


def qap_tree(rng: Generator, n: int) -> Problem:
    flows = np.zeros((n, n))
    flows[rng.integers(np.arange(1, n)), np.arange(1, n)] = rng.integers(1, 100, n - 1)
    return hyopt.Qap(symmetric(flows), symmetric(rng.integers(1, 100, (n, n))))


def qap_heavy(rng: Generator, n: int) -> Problem:
    flows = heavy_tailed(rng, (n, n), 5) * (rng.random((n, n)) < 0.4)
    return hyopt.Qap(flows, distances(clustered_points(rng, n)))


def qap_hubs(rng: Generator, n: int) -> Problem:
    """Flows in proportion to the sizes of both ends, as between cities."""
    sizes = heavy_tailed(rng, n, 3)
    flows = np.outer(sizes, sizes) * rng.integers(4, size=(n, n))
    return hyopt.Qap(symmetric(flows), distances(uniform_points(rng, n)))


def qap_pareto(rng: Generator, n: int) -> Problem:
    return hyopt.Qap(np.floor(rng.pareto(0.8, (n, n))), distances(nested_points(rng, n)))


def qap_ties(rng: Generator, n: int) -> Problem:
    return hyopt.Qap(symmetric(rng.random((n, n)) < 0.15), symmetric(rng.integers(1, 4, (n, n))))


def tsp_asymmetric(rng: Generator, n: int) -> Problem:
    return hyopt.Tsp(distances=rng.integers(1, 1000, (n, n)))


def tsp_hills(rng: Generator, n: int) -> Problem:
    """Distances on a map, each way up to a third longer."""
    return hyopt.Tsp(distances=np.ceil(distances(uniform_points(rng, n)) * rng.uniform(1, 1.3, (n, n))))


def tsp_forbidden(rng: Generator, n: int) -> Problem:
    """A third of the roads are closed by a huge length."""
    return hyopt.Tsp(distances=distances(uniform_points(rng, n)) + 1e9 * symmetric(rng.random((n, n)) < 0.3))


def tsp_lines(rng: Generator, n: int) -> Problem:
    """Holes to drill, close together in rows that lie far apart."""
    return hyopt.Tsp(np.column_stack([rng.uniform(0, 1000, n), 200 * rng.integers(5, size=n)]))


def flow_shop_correlated(rng: Generator, n: int) -> Problem:
    return hyopt.FlowShop(rng.integers(1, 80, n) + rng.integers(20, size=(10, n)))


def max_cut(rng: Generator, n: int, weights: Callable[[Generator, int], Array]) -> Problem:
    return hyopt.MaxCut(rng.integers(n, size=(4 * n, 2)), weights(rng, 4 * n), nodes=n)


def signs(rng: Generator, count: int) -> Array:
    return rng.choice([-1, 1], count)


def max_cut_torus(rng: Generator, n: int) -> Problem:
    nodes = np.arange(n).reshape(10, -1)
    edges = [np.column_stack([nodes.ravel(), np.roll(nodes, 1, axis).ravel()]) for axis in (0, 1)]
    return hyopt.MaxCut(np.vstack(edges), signs(rng, 2 * n))


def qubo_dense(rng: Generator, n: int, scale: float = 1) -> Problem:
    return hyopt.Qubo(scale * rng.integers(-100, 101, (n, n)))


def qubo_two_scales(rng: Generator, n: int) -> Problem:
    """A third of the bits interact a million times as strongly as the rest."""
    strengths = np.where(np.arange(n) < n // 3, 1e6, 1)
    terms = rng.integers(-100, 101, (n, n)) * (rng.random((n, n)) < 8 / n)
    return hyopt.Qubo(terms * np.minimum.outer(strengths, strengths))


def qubo_independent_set(rng: Generator, n: int) -> Problem:
    """The heaviest nodes of which no two are joined, with a huge penalty for each edge."""
    return hyopt.Qubo(np.diag(rng.integers(1, 100, n)) - 1e6 * np.triu(rng.random((n, n)) < 6 / n, 1))


def qubo_cardinality(rng: Generator, n: int) -> Problem:
    """The most distant quarter of some points, with a squared penalty on their number."""
    penalty, count = 300 * n, n // 4
    return hyopt.Qubo(distances(uniform_points(rng, n)) - penalty * (1 - 2 * count * np.eye(n)))


QAP, TSP, FLOW_SHOP, BITS = (8, 20, 40), (8, 60, 200), (8, 20, 50), (16, 100, 400)
KINDS = [
    Kind("QAP, uniform", qap_uniform, QAP),
    Kind("QAP, grid", qap_grid, QAP),
    Kind("QAP, sparse", qap_tree, QAP),
    Kind("QAP, heavy-tailed flows", qap_heavy, QAP),
    Kind("QAP, hubs", qap_hubs, QAP),
    Kind("QAP, Pareto flows", qap_pareto, QAP, held_out=True),
    Kind("QAP, ties", qap_ties, QAP),
    Kind("QAP, huge offset", partial(qap_uniform, offset=1e6), QAP[:2], held_out=True),
    Kind("TSP, uniform", lambda rng, n: hyopt.Tsp(uniform_points(rng, n)), TSP),
    Kind("TSP, clustered", lambda rng, n: hyopt.Tsp(clustered_points(rng, n)), TSP),
    Kind("TSP, nested clusters", lambda rng, n: hyopt.Tsp(nested_points(rng, n)), TSP),
    Kind("TSP, asymmetric", tsp_asymmetric, TSP),
    Kind("TSP, closed roads", tsp_forbidden, TSP),
    Kind("TSP, nearly symmetric", tsp_hills, TSP, held_out=True),
    Kind("TSP, rows", tsp_lines, TSP, held_out=True),
    Kind("Flow shop, uniform", lambda rng, n: hyopt.FlowShop(rng.integers(1, 100, (10, n))), FLOW_SHOP),
    Kind("Flow shop, heavy-tailed", lambda rng, n: hyopt.FlowShop(heavy_tailed(rng, (10, n))), FLOW_SHOP),
    Kind("Flow shop, correlated", flow_shop_correlated, FLOW_SHOP, held_out=True),
    Kind("Max-Cut, signs", partial(max_cut, weights=signs), BITS),
    Kind("Max-Cut, heavy-tailed", partial(max_cut, weights=partial(heavy_tailed, decades=6)), BITS),
    Kind("Max-Cut, Cauchy", partial(max_cut, weights=Generator.standard_cauchy), BITS, held_out=True),
    Kind("Max-Cut, torus", max_cut_torus, BITS[1:], held_out=True),
    Kind("QUBO, dense", qubo_dense, BITS),
    Kind("QUBO, two scales", qubo_two_scales, BITS),
    Kind("QUBO, independent set", qubo_independent_set, BITS),
    Kind("QUBO, fixed count", qubo_cardinality, BITS[:2], held_out=True),
    Kind("QUBO, tiny scale", partial(qubo_dense, scale=1e-200), BITS[:2], held_out=True),
]
