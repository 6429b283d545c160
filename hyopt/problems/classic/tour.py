"""Moves on a tour: their deltas, how they are made cheaply, and which are worth trying."""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Ints
from hyopt.core.grid import SUGGESTED, Grid, order_move
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.moves import NONE, REVERSE, SHIFT, SWAP, Move
from hyopt.core.rng import below, derive
from hyopt.problems.classic.distances import Distances, distance

VARIANTS = 8
"""The ways in which a city is joined to each of its near cities."""


class Tour(NamedTuple):
    """A tour is a cycle, so a move may leave `x` rotated or mirrored where that takes less work."""

    x: Ints
    places: Ints
    distances: Distances
    near: Array
    symmetric: bool

    def value(self, x: Array) -> float:
        length = distance(self.distances, x[-1], x[0])
        for position in range(1, len(x)):
            length += distance(self.distances, x[position - 1], x[position])
        return length

    def refresh(self) -> None:
        for position in range(len(self.x)):
            self.places[self.x[position]] = position

    def delta(self, move: Move) -> float:
        x, table = self.x, self.distances
        if move.kind == SWAP:
            return _swap_delta(x, table, move.i, move.j)
        # A reversal is an exchange with an empty second run.
        end = move.k if move.kind == SHIFT else move.j + 1
        split = move.j if move.kind == SHIFT else end
        before, after = x[move.i - 1], x[end if end < len(x) else 0]
        head, tail = x[move.i], x[split - 1]
        if end - move.i == len(x) or not self.symmetric:
            return _rare_delta(x, table, move.i, split, end, move.amount if move.kind == SHIFT else 1.0)
        change = -distance(table, before, head) - distance(table, x[end - 1], after)
        if move.kind == REVERSE:
            return change + distance(table, before, tail) + distance(table, head, after)
        next_head, next_tail = x[split], x[end - 1]
        change -= distance(table, tail, next_head)
        head, tail = (tail, head) if move.amount == 1 else (head, tail)
        next_head, next_tail = (next_tail, next_head) if move.amount == 2 else (next_head, next_tail)
        return (
            change
            + distance(table, before, next_head)
            + distance(table, next_tail, head)
            + distance(table, tail, after)
        )

    def apply(self, move: Move) -> None:
        x, places, cities = self.x, self.places, len(self.x)
        if move.kind == SWAP:
            x[move.i], x[move.j] = x[move.j], x[move.i]
            places[x[move.i]], places[x[move.j]] = move.i, move.j
        elif move.kind == REVERSE:
            length = move.j + 1 - move.i
            if self.symmetric and 2 * length > cities:
                _reverse(x, places, move.j + 1, cities - length)
            else:
                _reverse(x, places, move.i, length)
        else:  # Of the cycle's three runs, the longest can stay where it is.
            first, second, rest = move.j - move.i, move.k - move.j, cities - move.k + move.i
            if first > max(second, rest) and move.amount != 1:
                _exchange(x, places, move.j, second, rest, move.amount == 2, False)
            elif second > rest and move.amount != 2:
                _exchange(x, places, move.k, rest, first, False, move.amount == 1)
            else:
                _exchange(x, places, move.i, first, second, move.amount == 1, move.amount == 2)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        if grid.kinds[column] != SUGGESTED:
            return order_move(grid, self.x, position, column)
        number = int(grid.reaches[column])
        variant, other = number % VARIANTS, self.places[self.near[self.x[position], number // VARIANTS]]
        if not self.symmetric and variant % 2:
            # One-way distances punish reversals. Or-3opt makes none, and joins two cities to near ones.
            third = self.places[self.near[self.x[other - 1], below(derive(salt, column), self.near.shape[1])]]
            return _exchange_between(position + 1 if position + 1 < len(self.x) else 0, other, third)
        if variant < 2:  # 2-opt, which also joins the two successors, or the two predecessors.
            first, last = min(position, other) + 1 - variant, max(position, other) - variant
            return Move(REVERSE if first < last else NONE, first, last, 0, 0.0)
        # Or-opt: the city and up to two after it go behind the near one, or backwards in front of it.
        end, backwards = position + variant // 2, variant % 2
        cut = other + 1 - backwards
        if cut < position and end <= len(self.x):
            return Move(SHIFT, cut, position, end, 2.0 * backwards)
        return Move(SHIFT if cut > end else NONE, position, end, cut, 1.0 * backwards)


@inlined
def _exchange_between(one: int, two: int, three: int) -> Move:
    """Exchange the runs between three cuts, if they follow one another round the tour."""
    first, last = min(one, two, three), max(one, two, three)
    in_order = (one < two) + (two < three) + (three < one) == 2
    return Move(SHIFT if in_order else NONE, first, one + two + three - first - last, last, 0.0)


@subroutine
def _swap_delta(x: Ints, table: Distances, i: int, j: int) -> float:
    change, cities = 0.0, len(x)
    for sign in (-1.0, 1.0):
        for edge in (i - 1, i, j - 1, j):
            change += sign * distance(table, x[edge], x[(edge + 1) % cities])
        # The edge between neighbors was counted twice.
        change -= sign * (j - i == 1) * distance(table, x[i], x[j])
        change -= sign * (j - i == cities - 1) * distance(table, x[j], x[i])
        x[i], x[j] = x[j], x[i]
    return change


@subroutine
def _rare_delta(x: Ints, table: Distances, start: int, split: int, end: int, turned: float) -> float:
    """The change on one-way distances, or when no city is outside the two runs."""
    whole = end - start == len(x)
    before, after = x[start - 1], x[end % len(x)]
    change = -distance(table, x[end - 1], after) - (0.0 if whole else distance(table, before, x[start]))
    if split < end:
        change -= distance(table, x[split - 1], x[split])
    last = -1 if whole else before
    for first, stop, backwards in ((split, end, turned == 2), (start, split, turned == 1)):
        if first < stop:
            head, tail = (x[stop - 1], x[first]) if backwards else (x[first], x[stop - 1])
            after = head if last < 0 else after
            change += 0.0 if last < 0 else distance(table, last, head)
            last = tail
            for position in range(first + 1, stop if backwards else 0):
                change += distance(table, x[position], x[position - 1]) - distance(
                    table, x[position - 1], x[position]
                )
    return change + distance(table, last, after)


@inlined
def _exchange(
    x: Ints, places: Ints, start: int, first: int, second: int, turn_first: bool, turn_second: bool
) -> None:
    _reverse(x, places, start, 0 if turn_first else first)
    _reverse(x, places, start + first, 0 if turn_second else second)
    _reverse(x, places, start, first + second)


@subroutine
def _reverse(x: Ints, places: Ints, start: int, length: int) -> None:
    """Reverse a run that may wrap around the end."""
    cities, pairs = len(x), length // 2
    left, right = start % cities, (start + length - 1) % cities
    while pairs > 0:
        stretch = min(pairs, cities - left, right + 1)
        for offset in range(stretch):
            i, j = np.uint64(left + offset), np.uint64(right - offset)
            one, other = x[i], x[j]
            x[i], x[j] = other, one
            places[np.uint64(one)], places[np.uint64(other)] = j, i
        left, right, pairs = (left + stretch) % cities, (right - stretch) % cities, pairs - stretch
