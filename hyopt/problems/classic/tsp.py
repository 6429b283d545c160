"""The travelling salesman problem."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Ints, constant
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.jit.decorators import kernel
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Permutations
from hyopt.problems.classic.base import CompiledProblem, InstanceSource, finite_matrix, moves_budget
from hyopt.problems.classic.candidates import CandidateEdges, among, for_one_way_matrix, for_symmetric_matrix
from hyopt.problems.classic.distances import (
    MATRIX,
    METRICS,
    MOST_TABULATED,
    Distances,
    distance,
    from_points,
    near_cities,
    quickest,
    tabulated,
)
from hyopt.problems.classic.formats.tsplib import Coordinates, read_tsplib
from hyopt.problems.classic.lin_kernighan import LinKernighan, lin_kernighan
from hyopt.problems.classic.tour import VARIANTS, Tour

MAX_CITIES = 200_000
MAX_COORDINATE = 1e50  # The triangulation takes powers of them.
NEAR_CITIES = 7


class Tsp(CompiledProblem):
    """Find the shortest round trip through `points` in two or three dimensions, or by a matrix of `distances`.

    `metric` is `exact` for plain Euclidean distance, or a TSPLIB name such as `EUC_2D`. The matrix is
    indexed [from, to], and need not be symmetric.
    """

    maximize = False

    def __init__(
        self, points: ArrayLike | None = None, *, distances: ArrayLike | None = None, metric: str = "exact"
    ) -> None:
        if (points is None) == (distances is None):
            raise InputError("Give Tsp either points or distances=.")
        if distances is not None:
            table = Distances(MATRIX, constant(finite_matrix(distances, "distances", square=True), float))
            self._inputs: dict[str, Any] = {"distances": table.table}
        elif metric not in METRICS:
            raise unknown_name("metric", metric, METRICS)
        elif (coordinates := finite_matrix(points, "points")).shape[1] in (2, 3):
            if np.abs(coordinates).max(initial=0) > MAX_COORDINATE:
                raise InputError(f"points must lie within ±{MAX_COORDINATE:g}. Give them in larger units.")
            table = from_points(coordinates, metric)
            self._inputs = {"points": constant(coordinates, float), "metric": metric}
        else:
            raise InputError("points must have two or three columns. Pass a matrix as distances=.")
        cities = len(table.table)
        if not 3 <= cities <= MAX_CITIES:
            raise InputError(f"A tour needs 3 to {MAX_CITIES:,} cities, not {cities:,}.")
        self.space = Permutations(cities)
        self._near = constant(near_cities(table, min(NEAR_CITIES, cities - 1)), np.uint32)
        self._distances = quickest(table)
        self._symmetric = table.rule != MATRIX or np.array_equal(table.table, table.table.T)
        self.suggestions = VARIANTS * self._near.shape[1]
        self.advice = Advice(
            algo={
                "name": "ils",
                "heuristic_start": True,
                "accepted": 0.7 if self._symmetric else 0.25,
                "patience": 50,
            },
            budget=moves_budget(min(200_000 * cities, 50_000_000)),
            neighborhood="near",
            proposal="cyclic",
            # Most moves on one-way distances lose much, so the chain freezes only at a lower rate.
            calibration=(0.42, 0.015 if self._symmetric else 0.001),
            mutation="reversal" if self._symmetric else "shift",
        )

    def inputs(self) -> dict[str, Any]:
        return {"problem": "tsp", **self._inputs}

    def landscape(self) -> Tour:
        order = np.arange(self.space.length)
        return Tour(order, order.copy(), self._distances, self._near, self._symmetric)

    def local_optimizer(self) -> LinKernighan:
        return lin_kernighan(self._candidates, self._symmetric)

    @cached_property
    def _candidates(self) -> CandidateEdges:
        distances = self._distances
        if distances.rule == MATRIX:
            return (for_symmetric_matrix if self._symmetric else for_one_way_matrix)(distances.table)
        # Only in the plane do the near cities include those that lead from one cluster to the next.
        if distances.table[:, 2].any() and self.space.length <= MOST_TABULATED:
            return for_symmetric_matrix(tabulated(distances).table)
        return among(distances, self._near)

    def guess(self) -> Array:
        tour = self.landscape()
        _visit_nearest(tour.x, tour.places, self._distances, self._near)
        return tour.x


@kernel()
def _visit_nearest(x: Ints, places: Ints, distances: Distances, near: Array) -> None:
    """Always go on to the nearest city not yet visited, looking among the near ones first."""
    for position in range(1, len(x)):
        here, best, shortest = x[position - 1], -1, np.inf
        for city in near[here]:
            if places[city] >= position and distance(distances, here, city) < shortest:
                best, shortest = places[city], distance(distances, here, city)
        for other in range(position if best < 0 else len(x), len(x)):
            if distance(distances, here, x[other]) < shortest:
                best, shortest = other, distance(distances, here, x[other])
        x[position], x[best] = x[best], x[position]
        places[x[position]], places[x[best]] = position, best


@register("problem", "tsp")
class TspSource(InstanceSource):
    """The shortest round trip, from a TSPLIB file (asymmetric too), or through 200 random cities."""

    def load(self) -> Problem:
        if not self.file:
            return Tsp(self.rng().integers(10_000, size=(self.size(200, MAX_CITIES), 2)), metric="EUC_2D")
        instance = read_tsplib(self.only_file())
        return (
            Tsp(instance.points, metric=instance.metric)
            if isinstance(instance, Coordinates)
            else Tsp(distances=instance)
        )
