"""What the two kernels that score subsets are given."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.structs import Pinned
from hyopt.problems.selection.costs_and_limits import Pricing
from hyopt.problems.selection.logistic.cutoff import CutoffRule
from hyopt.problems.selection.logistic.design_matrix import Design
from hyopt.problems.selection.splits import Strata, draw_split

REORDERING = {"reassoc", "contract", "nsz"}  # Lets short sums vectorise.
UTILITY, PROXY, COST = range(3)
LOW, HIGH, CUTOFF, THRESHOLD, LEAST_BENEFIT, COEFFICIENTS = range(6)
"""Places in a row of `Scoring.last_fit`."""


class Judging(NamedTuple):
    """How `score_protocol` scores a subset. Its arrays are float32, with an entry for each row."""

    most_stages: int
    is_smooth: bool
    """Whether calls are smoothed, or only counted."""
    capacity: float
    """Infinite where there is none."""
    payoffs_differ: bool
    outcome: Array
    weights: Array
    """In the population."""
    alarms: Array
    """What a false alarm loses."""
    stakes: Array
    """What a false alarm and a miss lose together."""
    offsets: Array
    """How far the logit of the row's break-even threshold lies above that of the mean payoffs."""
    uncalled: Array
    """The payoff of a negative call, less its mean."""
    mean_uncalled: float
    largest_miss: float
    output: int = UTILITY
    """Or else the utility or the mean cost on all rows, after one rough fit on them."""


@dataclass(eq=False)
class Scoring(Pinned):
    """All that a subset's utility on a split depends on."""

    design: Design
    strata: Strata
    cutoff_rule: CutoffRule
    pricing: Pricing
    judging: Judging
    given: Array
    """Splits as rows of bytes that flag modeling rows. Without any, they are drawn from the stream."""
    last_fit: Floats
    """Unless it is empty, each stage gets a row: the logits between which cases go on to it, the cutoff, the
    protocol's threshold and least benefit, and the coefficients."""
    last_stages: Ints
    """With `last_fit`, each variable's stage from 1, or 0."""


@subroutine
def load_split(scoring: Scoring, stream: int, first: int, done: int, count: int, flags: Array) -> None:
    """Flag the modeling rows of the next of `count` splits, in the first of three rows of zeroed bytes.

    Putting rows into the design's order is slow, so it is done for eight splits at once, as the bits of a byte.
    """
    modeling, ordered, packed = flags[0], flags[1], flags[2]
    order, places, given = scoring.design.order, scoring.design.places, scoring.given
    if done % 8 == 0:
        for number in range(first + min(done + 8, count) - 1, first + done - 1, -1):
            if not len(given):
                draw_split(scoring.strata, stream, number, modeling)
            split = given[number] if len(given) else modeling
            for row in range(len(split)):
                packed[row] = 2 * packed[row] + split[row]
        if len(given):
            for row in range(len(order)):
                ordered[row] = packed[np.uint64(order[row])]
        else:
            for row in range(len(places)):
                ordered[row] = packed[places[row]]
    bits, bit = ordered if len(given) or len(places) else packed, np.uint8(1 << done % 8)
    for row in range(len(modeling)):
        modeling[row] = np.uint8(bits[row] & bit) != 0
