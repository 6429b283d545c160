"""A global search along each entry, which solves a separable function however many local optima it has."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field

from hyopt.algorithms.continuous.cube import Cube, best_start
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_TESTED_ROUNDS = 2
_INTERACTION = 0.01
"""A function counts as additive if changes add up to within this share of their size."""
_PATIENCE, _MOST_ROUNDS = 25, 400
_FINEST = 1e-10
_HOPED_GAIN = 1e-4


@dataclass
class LinesState:
    cube: Cube
    base: Array = field(default_factory=lambda: np.empty(0))
    """The solution through which all lines pass."""
    cost: float = math.inf
    places: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """A row for each line, with the places that were tried, in order."""
    rises: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Their costs over that of the base."""
    additive: bool = True
    last_round: int = 0
    """Where changes do not add up, the search goes on only while they combine well."""
    record: float = -math.inf
    """The best value of the run when these lines were begun."""


@register("algo", "coordinates")
class CoordinateSearch(Algorithm):
    """Search the whole range of every entry through one solution, and combine the best values of all.

    Each round tries one place on each line: the lowest point of a promising parabola, or else the middle of the
    interval in which a better value would need the least curvature.
    """

    source = "Pošík and Baudiš's Brent-STEP"
    spaces = ("integers", "reals")
    restart: Literal["best", "none"] = Field(
        "best",
        description="When the lines give no more, go on from the best solution or a random one, or stop.",
    )

    def start(self, evaluator: Evaluator) -> LinesState:
        return LinesState(Cube(evaluator.space))

    def advance(self, state: LinesState, evaluator: Evaluator) -> None:
        # On whole numbers, the places soon repeat themselves.
        most = min(_MOST_ROUNDS, 5 + 4 / (state.cube.cells.min() + _FINEST))
        is_over = state.places.shape[1] > (most if state.additive else min(most, state.last_round))
        if is_over and self.restart == "none":
            evaluator.finish()
        elif is_over or not math.isfinite(state.cost):
            _begin(state, evaluator)
        else:
            with np.errstate(all="ignore"):
                _search_round(state, evaluator)


def _begin(state: LinesState, evaluator: Evaluator) -> None:
    if not len(state.base):
        best_start(evaluator)
    best, value = evaluator.best()
    rows = np.array([best]) if value > state.record else evaluator.draw(1)
    state.cost, state.base, state.record = -evaluator.evaluate(rows)[0], rows[0], max(state.record, value)
    state.places, state.rises = state.cube.points(rows).T, np.zeros((state.cube.size, 1))
    state.additive, state.last_round = True, _PATIENCE


def _search_round(state: LinesState, evaluator: Evaluator) -> None:
    cube, lines, rounds = state.cube, np.arange(state.cube.size), state.places.shape[1]
    if is_test := rounds <= _TESTED_ROUNDS:
        places = evaluator.rng.random(cube.size)
    elif rounds <= _TESTED_ROUNDS + 2:
        places = np.full(cube.size, float(rounds % 2))
    else:
        places = _next_places(state.places, state.rises)
    all_moved, rows = cube.solutions(places[None]), np.tile(state.base, (cube.size, 1))
    rows[lines, cube.entries] = all_moved[0, cube.entries]
    rises = -evaluator.evaluate(np.vstack([rows, all_moved if is_test else _combined(state)])) - state.cost
    if evaluator.stopped:
        return
    rises, joint = rises[:-1], rises[-1]
    if is_test:
        state.additive &= bool(abs(joint - rises.sum()) <= _INTERACTION * np.abs(rises).sum() < math.inf)
    elif joint > state.rises.min() * (1 - _INTERACTION) and np.count_nonzero(state.rises.min(axis=1)) > 1:
        state.last_round = 0
    elif (rises < state.rises.min(axis=1) * (1 + _INTERACTION)).any():
        state.last_round = rounds + _PATIENCE
    places, rises = np.column_stack([state.places, places]), np.column_stack([state.rises, rises])
    order = lines[:, None], places.argsort(axis=1, kind="stable")
    state.places, state.rises = places[order], rises[order]


def _combined(state: LinesState) -> Array:
    """The base with the best place of each line."""
    cube, best = state.cube, state.rises.argmin(axis=1)
    combined = cube.solutions(state.places[np.arange(cube.size), best][None])
    unchanged = cube.entries[state.rises.min(axis=1) >= 0]
    combined[0, unchanged] = state.base[unchanged]
    return combined


def _next_places(places: Floats, rises: Floats) -> Floats:
    """A new place on each line. Heights are scaled to lie between 0 and 1, and failures count as high ground."""
    lines, gaps, rounds = np.arange(len(places)), np.diff(places), places.shape[1]
    heights = rises - rises.min(axis=1, keepdims=True)
    heights = np.fmin(
        heights / (np.where(np.isfinite(heights), heights, 0).max(axis=1, keepdims=True) + 1e-300), 2
    )
    roots = np.sqrt(heights + _HOPED_GAIN)
    easiest = np.where(gaps > _FINEST, (roots[:, 1:] + roots[:, :-1]) / gaps, np.inf).argmin(axis=1)
    middles = places[lines, easiest] + gaps[lines, easiest] / 2
    if rounds % 5 == 0:  # Parabolas alone would never leave a basin.
        return middles
    if rounds % 5 == 2:  # And they close in on a kink from one side only.
        best, padded = heights.argmin(axis=1), np.pad(gaps, ((0, 0), (1, 1)))
        before, after = padded[lines, best], padded[lines, best + 1]
        step = 0.3 * np.where(before > after, -before, after)
        return np.where(np.abs(step) > _FINEST, places[lines, best] + step, middles)
    slopes = np.diff(heights) / gaps
    left, right = slopes[:, :-1], slopes[:, 1:]
    bends = (right - left) / (gaps[:, :-1] + gaps[:, 1:])
    shifts = -left / (2 * bends) - gaps[:, :-1] / 2
    floors = heights[:, 1:-1] - bends * shifts**2
    floors = np.where((left < 0) & (right >= 0) & (np.abs(shifts) > _FINEST), floors, np.inf)
    deepest = np.fmin(floors, np.inf).argmin(axis=1)
    return np.where(
        floors[lines, deepest] < -1e-17, places[lines, deepest + 1] + shifts[lines, deepest], middles
    )
