"""Where a search's points come from.

One run of the method asks for them, and is answered from what was told. After a restart it runs again from its
seed, and so finds its way back through the told values. While it waits for values and more points are wanted, a
throwaway run that starts from the best points so far supplies them.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from hyopt.algorithms.baselines import RandomSearch
from hyopt.ask_tell.points import Point, Points
from hyopt.ask_tell.waiting_run import OutsideFunction, WaitingRun
from hyopt.core.arrays import Array
from hyopt.solving import Solver

_MOST_STARTS = 300


class Proposing:
    def __init__(self, problem: OutsideFunction, solver: Solver, points: Points) -> None:
        self._problem, self._solver, self._points = problem, solver, points
        self._sign = 1.0 if problem.maximize else -1.0
        self._begin()

    def _begin(self) -> None:
        self.run = WaitingRun(self._problem, self._solver, self._points.starts)
        self._batch: list[Point] = []
        self._uses: Counter[bytes] = Counter()
        self._unvisited = {point for point in self._points.all if point.by_method}

    def more(self, count: int) -> list[Point]:
        """Add up to so many new points. With a count of 0, the run only catches up with what was told."""
        new: list[Point] = []
        while (wanted := self.run.wanted()) is not None:
            for row in wanted[len(self._batch) :]:
                if point := self._known(row):
                    self._unvisited.discard(point)
                elif len(new) == count:
                    return new
                elif self._unvisited:  # Its settings, a value or its release have changed.
                    self.start_from_best()
                    return new + self.more(count - len(new))
                else:
                    new.append(point := self._points.add(Point(row, by_method=True)))
                self._uses[row.tobytes()] += 1
                self._batch.append(point)
            if any(point.value is None for point in self._batch):
                return new + self._on_the_side(count - len(new))
            self.run.answer(*self._points.columns(self._batch)[1:])
            self._batch = []
        return new

    def start_from_best(self) -> None:
        """Begin a new run, which starts from the best points so far and from the starts not yet tried."""
        points = self._points
        best = [group[0].row for group in points.ranked(self._sign)[:_MOST_STARTS]]
        points.starts = np.array(
            [*best, *(row for row in points.starts if not points.at(row))], points.space.dtype
        )
        for point in points.all:
            point.by_method = False
        self._begin()

    def _known(self, row: Array) -> Point | None:
        """Each call of a noisy objective takes a value of its own."""
        same, use = self._points.at(row), self._uses[row.tobytes()] * self._problem.noisy
        return same[use] if use < len(same) else None

    def _on_the_side(self, count: int) -> list[Point]:
        """Points whose values are not yet told get a middling one, so that a model looks elsewhere."""
        points, new = self._points, list[Point]()
        if not count:
            return new
        ranked = [group[0] for group in points.ranked(self._sign)]
        stand_in = (
            ranked[len(ranked) // 2] if ranked else Point(points.starts, value=0.0, constraints=np.zeros(1))
        )
        starts = points.columns([*ranked[:_MOST_STARTS], *points.pending()[-_MOST_STARTS:]])[0]
        options = self._solver.options
        solver = replace(self._solver, options=options.replace(seed=options.seed + len(points.all)))
        if not ranked:  # Nothing is known, so neighbors of the first point would tell less than any others.
            solver = replace(solver, algorithm=RandomSearch())
        run = WaitingRun(self._problem, solver, starts)
        while (wanted := run.wanted()) is not None:
            for row in wanted:
                if not points.at(row):
                    new.append(points.add(Point(row)))
                if len(new) == count:
                    return new
            batch = [points.at(row)[0] for row in wanted]
            run.answer(*points.columns([stand_in if point.value is None else point for point in batch])[1:])
        return new
