"""Distances between cities, by TSPLIB's rules or from a matrix, and each city's nearest others."""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, constant
from hyopt.core.jit.decorators import inlined, kernel, subroutine

EXACT, ROUNDED, CEILING, ATT, MANHATTAN, MAXIMUM, GEO, MATRIX = range(8)
METRICS = {
    "exact": EXACT,
    "EUC_2D": ROUNDED,
    "EUC_3D": ROUNDED,
    "CEIL_2D": CEILING,
    "ATT": ATT,
    "MAN_2D": MANHATTAN,
    "MAN_3D": MANHATTAN,
    "MAX_2D": MAXIMUM,
    "MAX_3D": MAXIMUM,
    "GEO": GEO,
}
MOST_TABULATED = 3000


class Distances(NamedTuple):
    rule: int
    table: Floats
    """The matrix, or three coordinates for each city."""


def from_points(points: Floats, metric: str) -> Distances:
    if metric == "GEO":  # Degrees and minutes, with TSPLIB's own value of pi.
        degrees = np.trunc(points)
        points = 3.141592 * (degrees + 5 * (points - degrees) / 3) / 180
    return Distances(METRICS[metric], constant(np.pad(points, [(0, 0), (0, 3 - points.shape[1])]), float))


def quickest(distances: Distances) -> Distances:
    """Tabulate distances whose trigonometry costs more than a look-up."""
    if distances.rule != GEO or len(distances.table) > MOST_TABULATED:
        return distances
    return tabulated(distances)


def tabulated(distances: Distances) -> Distances:
    """The same distances as a matrix."""
    matrix = np.empty((len(distances.table),) * 2)
    _tabulate(distances, matrix)
    return Distances(MATRIX, constant(matrix, float))


def near_cities(distances: Distances, count: int) -> Array:
    """Candidates for each city's neighbors in a good tour, nearest first."""
    table, cities = distances.table, len(distances.table)
    if distances.rule == MATRIX:
        others = np.where(np.eye(cities, dtype=bool), np.inf, table)
        nearest = np.argpartition(others, count - 1, axis=1)[:, :count]
        return np.take_along_axis(nearest, np.take_along_axis(others, nearest, 1).argsort(kind="stable"), 1)

    from scipy.spatial import Delaunay, KDTree

    if distances.rule == GEO:
        ring = np.cos(table[:, 0])
        table = np.column_stack([ring * np.cos(table[:, 1]), ring * np.sin(table[:, 1]), np.sin(table[:, 0])])
    table = table - table.mean(axis=0)
    owners, others = np.repeat(np.arange(cities), count + 1), KDTree(table).query(table, count + 1)[1].ravel()
    adjacent = 0
    if cities > 4 and table[:, :2].any() and not table[:, 2].any():
        # The nearest cities alone would never lead from one cluster to the next.
        starts, partners = Delaunay(table[:, :2], qhull_options="QJ").vertex_neighbor_vertices
        owners = np.concatenate([np.repeat(np.arange(cities), np.diff(starts)), owners])
        others, adjacent = np.concatenate([partners, others]), len(partners)
    firsts = np.unique(owners * cities + others, return_index=True)[1]
    firsts = firsts[owners[firsts] != others[firsts]]
    owners, others = owners[firsts], others[firsts]
    order = np.lexsort([np.linalg.norm(table[owners] - table[others], axis=1), firsts >= adjacent, owners])
    return others[order][np.searchsorted(owners[order], np.arange(cities))[:, None] + np.arange(count)]


@inlined
def distance(distances: Distances, one: int, other: int) -> float:
    table, a, b = distances.table, np.uint64(one), np.uint64(other)
    if distances.rule == MATRIX:
        return table[a, b]
    if distances.rule > CEILING:
        return _rare_distance(
            distances.rule, table[a, 0], table[a, 1], table[b, 0], table[b, 1], table[a, 2] - table[b, 2]
        )
    dx, dy, dz = table[a, 0] - table[b, 0], table[a, 1] - table[b, 1], table[a, 2] - table[b, 2]
    length = math.sqrt(dx * dx + dy * dy + dz * dz)
    if distances.rule == ROUNDED:
        return np.floor(length + 0.5)
    return np.ceil(length) if distances.rule == CEILING else length


@subroutine
def _rare_distance(rule: int, x: float, y: float, other_x: float, other_y: float, dz: float) -> float:
    dx, dy = abs(x - other_x), abs(y - other_y)
    if rule == ATT:
        return np.ceil(math.sqrt((dx * dx + dy * dy) / 10))
    if rule == GEO:
        cosine = ((1 + math.cos(dy)) * math.cos(dx) - (1 - math.cos(dy)) * math.cos(x + other_x)) / 2
        return np.floor(6378.388 * math.acos(max(-1.0, min(cosine, 1.0))) + 1)
    return np.floor((dx + dy + abs(dz) if rule == MANHATTAN else max(dx, dy, abs(dz))) + 0.5)


@kernel()
def _tabulate(distances: Distances, matrix: Floats) -> None:
    for one in range(len(matrix)):
        for other in range(len(matrix)):
            matrix[one, other] = distance(distances, one, other)
