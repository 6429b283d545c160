"""A (1+λ) evolutionary algorithm that learns which entries are worth changing."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import MAX_GENES
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.evaluator import Evaluator
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register
from hyopt.core.rng import derive, fraction
from hyopt.operators.genetic.mutations import other_values

_AFTER_TIE, _OTHERWISE = 2.0, 0.85
"""The factors on the rate of an entry that was changed. It holds steady where a fifth of its changes tie."""
_LEAST_RATE, _MOST_RATE = 0.3, 0.5
"""The least is in units of one over the length."""
_FREE_RATE = 0.2
"""An entry with a higher rate hardly matters at present."""
_WINDOW_CHANGES = 0.5, 4.0
"""The expected changes in a window are log-uniform between these."""
_MOST_AT_ONCE = 256


@dataclass
class Parent:
    solution: Array
    rates: Floats
    recent: Ints
    """The positions, by their last accepted change, the latest first."""
    value: float = np.nan
    estimate_version: int = 0
    at_once: int = 0
    """The children to draw, if more than λ. Looking up a few that are known takes longer than scoring them."""


@register("algo", "ea")
class AdaptiveEa(Algorithm):
    """A (1+λ) EA with a mutation rate for each entry: the best child replaces its parent unless it is worse.

    An entry's rate rises when a change to it ties, and falls otherwise. So the entries that do not matter yet
    are redrawn all at once, which crosses plateaus. Some children instead change a few of the entries that
    have come to matter most recently, which is where a wrong turn is likeliest to lie. While its
    children are all in the store already and none is accepted, it draws more than λ at a time.
    """

    spaces = ("bits", "integers", "categories")
    children: int = Field(1, ge=1, le=100_000, description="λ, the children that are scored together.")
    focus: float = Field(0.5, ge=0, le=1, description="The share of them that revisit recent changes.")

    def start(self, evaluator: Evaluator) -> Parent:
        space = evaluator.space
        rates = np.full(space.length, min(1 / space.length, _MOST_RATE))
        return Parent(np.empty(0, space.dtype), rates, evaluator.rng.permutation(space.length))

    def free_steps(self) -> int:
        return 5000 + self.children

    def adopt(self, state: Parent, solution: Array, value: float) -> None:
        state.solution, state.value = solution.astype(state.solution.dtype), value

    def advance(self, state: Parent, evaluator: Evaluator) -> None:
        space, rng = evaluator.space, evaluator.rng
        if not len(state.solution) or state.estimate_version != evaluator.estimate_version:
            state.estimate_version = evaluator.estimate_version
            rows = (
                state.solution[None]
                if len(state.solution)
                else evaluator.sample(max(len(evaluator.starts), 1))
            )
            values = evaluator.evaluate(rows)
            self.adopt(state, rows[values.argmax()], values.max())
            return
        count, spent = max(self.children, state.at_once), evaluator.evaluations
        hits = np.empty((min(count, MAX_GENES // space.length), space.length), bool)
        _choose_entries(hits, state.rates, state.recent, self.focus, rng.bit_generator.random_raw() >> 1)
        if space.kind == "bits":
            children = state.solution ^ hits
        else:
            children, positions = np.tile(state.solution, (len(hits), 1)), hits.nonzero()[1]
            children[hits] = other_values(state.solution[positions], positions, space, rng)
        values = evaluator.evaluate(children)
        if (winner := _learn(hits, values, state.value, state.rates, state.recent)) >= 0:
            state.solution, state.value, state.at_once = children[winner], values[winner], 0
        else:
            state.at_once = (
                min(2 * count, _MOST_AT_ONCE) if evaluator.evaluations == spent else 3 * count // 4
            )


@kernel()
def _choose_entries(hits: Flags, rates: Floats, recent: Ints, focus: float, seed: int) -> None:
    """Mark at least one entry in each row."""
    length, total, settled = len(rates), 0.0, 0
    for position in range(length):
        total += rates[position]
        settled += rates[position] < _FREE_RATE
    for position in range(length if total < 1 else 0):
        rates[position] = min(rates[position] / total, _MOST_RATE)
    bits = np.uint64(seed)
    for row in range(len(hits)):
        count, bits = 0, derive(bits, 0)
        # The window holds the latest of the settled entries. Narrow ones are the commonest.
        focused = settled > 2 and fraction(derive(bits, 1)) < focus
        window, changes = 0, 0.0
        if focused:
            breadth, (fewest, most) = fraction(derive(bits, 2)), _WINDOW_CHANGES
            window = int(2 * (settled / 2) ** (breadth * breadth)) + 1
            changes = fewest * (most / fewest) ** fraction(derive(bits, 4))
        while not count:
            left, bits = window, derive(bits, 3)
            for position in recent:
                rate = rates[position]
                if focused and rate < _FREE_RATE:
                    rate, left = min(changes / window, _MOST_RATE) * (left > 0), left - 1
                hits[row, position] = fraction(derive(bits, 5 + position)) < rate
                count += hits[row, position]


@kernel()
def _learn(hits: Flags, values: Floats, parent_value: float, rates: Floats, recent: Ints) -> int:
    """Adjust the rates and the order. Return the child that replaces the parent, or -1."""
    winner, best, length = -1, parent_value, len(rates)
    for row in range(len(hits)):
        if values[row] >= best:
            winner, best = row, values[row]
        factor = _AFTER_TIE if values[row] == parent_value else _OTHERWISE
        for position in range(length):
            if hits[row, position]:
                rates[position] = min(max(factor * rates[position], _LEAST_RATE / length), _MOST_RATE)
    if winner >= 0:
        place = length  # The unchanged entries close ranks at the back, and the changed ones fill the front.
        for index in range(length - 1, -1, -1):
            if not hits[winner, recent[index]]:
                place -= 1
                recent[place] = recent[index]
        for position in range(length):
            if hits[winner, position]:
                place -= 1
                recent[place] = position
    return winner
