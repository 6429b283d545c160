"""Variable-depth moves on a quadratic function of bits, after Kernighan and Lin.

A chain flips one bit, and then again and again the best of the bits that interact with those flipped. It is cut
where it was best. So whole clusters turn at once, where single flips would have to climb over a barrier.
"""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.grid import flip_of
from hyopt.core.jit.decorators import inlined
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.optimizer import Step
from hyopt.core.moves import Move
from hyopt.core.records import Record
from hyopt.core.rng import below, following, fraction

_DEPTH = 100
_DEEPEST_LOSS = 3
"""A chain is given up at a loss of one to so many times the largest weight at its first bit."""
_OUTSIDE, _IN_CHAIN = -1, -2


class _FlipState(Record):
    changed: int = 0
    bit: int = 0
    untried: int = 0
    """The bit that was tried last, and how many more must fail to make a local optimum."""


class FlipChains(NamedTuple):
    trial: Any
    """The problem's landscape."""
    sign: float
    kept: Array
    changed: Array
    """The bits that were flipped since the trial was last kept, the latest chain among them."""
    border: Array
    gains: Floats
    """The bits that the chain may flip next, and what each would gain."""
    places: Array
    """Each bit's index in `border`, or where else it is."""
    state: _FlipState

    def begin(self, x: Array) -> None:
        copy_into(self.kept, x)
        copy_into(self.trial.x, x)
        self.trial.refresh()
        self.state.changed, self.state.untried = 0, len(x)

    def kick(self, bits: Any) -> Step:
        """Make the best chain from the next bit, even at a loss."""
        gain, self.state.changed, scored = _best_chain(self, _next_bit(self), bits)
        for bit in self.changed[: self.state.changed]:
            self.trial.apply(_flip(bit))
        return self.sign * gain, scored

    def improve(self, bits: Any) -> Step:
        """Climb by single flips, which only a new solution needs."""
        state, gain, scored = self.state, 0.0, 0
        while state.untried and scored + state.changed < len(self.kept):
            bit = _next_bit(self)
            state.untried, scored = state.untried - 1, scored + 1
            rise = self.sign * self.trial.delta(flip_of(bit))
            if rise > 0:
                self.trial.apply(flip_of(bit))
                self.changed[state.changed] = bit
                state.changed, state.untried, gain = state.changed + 1, len(self.kept), gain + rise
        return self.sign * gain, scored

    def keep(self) -> None:
        for bit in self.changed[: self.state.changed]:
            self.kept[bit] = self.trial.x[bit]
        self.state.changed = 0

    def undo(self) -> None:
        for bit in self.changed[: self.state.changed]:
            self.trial.apply(_flip(bit))
        self.state.changed = 0

    def write(self, x: Array) -> None:
        copy_into(x, self.kept)


def flip_chains(landscape: Any, maximize: bool) -> FlipChains:
    length = len(landscape.x)
    changed, border = np.zeros((2, length), np.uint32)
    places, state = np.full(length, _OUTSIDE, np.int32), _FlipState()
    sign = 1.0 if maximize else -1.0
    return FlipChains(landscape, sign, landscape.x.copy(), changed, border, np.zeros(length), places, state)


@inlined
def _flip(bit: Any) -> Move:
    return flip_of(bit + 0)  # The sum is a plain integer, for which the landscape is compiled already.


@inlined
def _next_bit(search: FlipChains) -> int:
    state = search.state
    state.bit = state.bit + 1 if state.bit + 1 < len(search.kept) else 0
    return state.bit


@inlined
def _best_chain(search: FlipChains, first: int, bits: Any) -> tuple[float, int, int]:
    """The gain and the length of the best chain, which is left in `changed`, and the flips that were scored."""
    trial, border, gains, places = search.trial, search.border, search.gains, search.places
    bit, gain = np.uint32(first), search.sign * trial.delta(flip_of(first))
    strength = 0.0
    for entry in range(trial.starts[bit], trial.starts[bit + 1]):
        strength = max(strength, abs(trial.weights[entry]))
    floor = -strength * (1 + (_DEEPEST_LOSS - 1) * fraction(bits))
    total, best, best_length, length, count, scored = 0.0, -np.inf, 0, 0, 0, 1
    while True:
        search.changed[length], places[bit] = bit, _IN_CHAIN
        total, length = total + gain, length + 1
        if total >= best:
            best, best_length = total, length
        if total > 0 or total < floor or length == _DEPTH:
            break
        direction = search.sign * (1 - 2 * trial.x[bit])
        for entry in range(trial.starts[bit], trial.starts[bit + 1]):
            other = trial.partners[entry]
            if places[other] == _OUTSIDE:
                border[count], places[other] = other, count
                gains[count] = search.sign * trial.delta(_flip(other))
                count += 1
            if places[other] != _IN_CHAIN:
                gains[np.uint64(places[other])] += direction * (1 - 2 * trial.x[other]) * trial.weights[entry]
                scored += 1
        if not count:
            break
        bits = following(bits)
        place = _highest(gains[:count], below(bits >> np.uint64(32), count))
        bit, gain, count = border[place], gains[place], count - 1
        border[place], gains[place] = border[count], gains[count]
        places[border[place]] = place
    for other in border[:count]:
        places[other] = _OUTSIDE
    for other in search.changed[:length]:
        places[other] = _OUTSIDE
    return best, best_length, scored


@inlined
def _highest(gains: Floats, start: int) -> Any:
    """Of equal gains, the last up to `start` wins, or else the first."""
    best, highest = 0, -np.inf
    for place in range(len(gains)):
        wins = (gains[place] > highest) | ((gains[place] == highest) & (place <= start))
        best, highest = place if wins else best, max(highest, gains[place])
    return np.uint64(best)
