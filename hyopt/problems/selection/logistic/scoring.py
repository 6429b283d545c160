"""What the two kernels that score subsets are given."""

from dataclasses import dataclass
from typing import NamedTuple

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.structs import Pinned
from hyopt.problems.selection.costs_and_limits import Pricing
from hyopt.problems.selection.logistic.cutoff import CutoffRule
from hyopt.problems.selection.logistic.design_matrix import Design
from hyopt.problems.selection.splits import Strata, draw_split

REORDERING = {"reassoc", "contract", "nsz"}  # Lets short sums vectorise.
UTILITY, PROXY, COST = range(3)
LOW, HIGH, CUTOFF, COEFFICIENTS = range(4)
"""Places in a row of `Scoring.last_fit`."""


class Judging(NamedTuple):
    """How `score_protocol` scores a subset."""

    most_stages: int
    is_smooth: bool
    """Whether calls are smoothed, or only counted."""
    weights: Array
    """Each row's weight in the population, as float32."""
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
    """Splits as rows of modeling flags. Without any, they are drawn from the stream."""
    last_fit: Floats
    """Unless it is empty, each stage gets a row: the logits between which cases go on to it, the cutoff, and
    the coefficients."""
    last_stages: Ints
    """With `last_fit`, each variable's stage from 1, or 0."""


@subroutine
def load_split(strata: Strata, given: Array, stream: int, number: int, modeling: Array) -> None:
    if len(given):
        for row in range(len(strata.order)):
            modeling[row] = given[number, strata.order[row]]
    else:
        draw_split(strata, stream, number, modeling)
