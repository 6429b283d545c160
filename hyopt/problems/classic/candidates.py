"""The edges that variable-depth moves may add to a tour."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, constant
from hyopt.core.jit.decorators import kernel
from hyopt.problems.classic.distances import MATRIX, Distances, distance

_SYMMETRIC_COUNT, _ONE_WAY_COUNT = 8, 10
_DIRECTIONS = 4
_MOST_ASSIGNED = 3000
"""The assignment problem takes cubic time at worst."""
_MOST_RELAXATIONS = 200


class CandidateEdges(NamedTuple):
    distances: Distances
    """They may differ from the problem's, but by the same amount for every tour."""
    near: Array
    lengths: Floats
    """The distances to each city's `near` ones, in rising order."""


def among(distances: Distances, near: Array) -> CandidateEdges:
    near, lengths = constant(near, np.uint32), np.empty(near.shape)
    _measure(distances, near, lengths)
    order = lengths.argsort(kind="stable")
    return CandidateEdges(
        distances,
        constant(np.take_along_axis(near, order, 1), np.uint32),
        constant(np.take_along_axis(lengths, order, 1), float),
    )


def for_symmetric_matrix(matrix: Floats) -> CandidateEdges:
    """The nearest cities, and some that lead out of a cluster: none of these lies behind a nearer one."""
    others = _without_loops(matrix)
    ranks, unshadowed, cities = others.copy(), others.copy(), np.arange(len(matrix))
    for _ in range(_DIRECTIONS):
        nearest = unshadowed.argmin(axis=1)
        found = np.isfinite(unshadowed[cities, nearest])
        ranks[cities[found], nearest[found]], unshadowed[cities, nearest] = -np.inf, np.inf
        unshadowed[matrix[nearest] < others] = np.inf
    return among(Distances(MATRIX, matrix), _least(ranks, _SYMMETRIC_COUNT))


def for_one_way_matrix(matrix: Floats) -> CandidateEdges:
    """The cheapest edges after each city is charged its price in the assignment problem, which bounds the tour.

    By plain distance, all cities may be nearest to the same few.
    """
    if len(matrix) <= _MOST_ASSIGNED:
        matrix = constant(_reduced_costs(_without_loops(matrix)), float)
    return among(Distances(MATRIX, matrix), _least(_without_loops(matrix), _ONE_WAY_COUNT))


def _reduced_costs(costs: Floats) -> Floats:
    from scipy.optimize import linear_sum_assignment

    cities, successors = linear_sum_assignment(costs)
    regrets, prices, changed = costs - costs[cities, successors, None], np.zeros(len(costs)), cities
    for _ in range(_MOST_RELAXATIONS):  # Bellman and Ford's. Any prices keep the order of tours.
        lower = (prices[successors[changed], None] + regrets[changed]).min(axis=0, initial=np.inf)
        changed, prices = np.flatnonzero((lower < prices)[successors]), np.minimum(prices, lower)
    np.fill_diagonal(regrets, 0)
    return regrets + prices[successors, None] - prices


def _without_loops(matrix: Floats) -> Floats:
    return np.where(np.eye(len(matrix), dtype=bool), np.inf, matrix)


def _least(ranks: Floats, count: int) -> Array:
    """The columns of each row's least entries. Rows break ties differently, or they would all pick the same."""
    cities, near = len(ranks), []
    scattered = np.argsort(np.arange(cities) * 0.6180339887 % 1)
    for city, row in enumerate(ranks):
        columns = np.roll(scattered, city)
        near.append(columns[row[columns].argsort(kind="stable")[: min(count, cities - 1)]])
    return np.array(near)


@kernel()
def _measure(distances: Distances, near: Array, lengths: Floats) -> None:
    for city in range(len(near)):
        for index in range(near.shape[1]):
            lengths[city, index] = distance(distances, city, near[city, index])
