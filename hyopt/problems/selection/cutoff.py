"""From fitted coefficients to a cutoff, and to the payoff of the calls that it makes."""

import math
from numbers import Real
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import inlined, subroutine
from hyopt.core.errors import InputError, unknown_name
from hyopt.problems.selection.design import INTERCEPT, TILE, Design
from hyopt.problems.selection.fit import Work
from hyopt.problems.selection.likelihood import exp_of_minus_abs, f32, tile_logits
from hyopt.problems.selection.payoff import Payoff

Cutoff: TypeAlias = Literal["modeling", "validation", "payoff"] | float
VALIDATION, MODELING = 0, 1
BINS = 103
"""A row's bin is the number of cutoffs that its probability exceeds, out of 102."""


class Decision(NamedTuple):
    """How the cutoff is chosen, and what the calls pay."""

    cutoffs: Floats
    """0, 0.01, ..., 1 and `favorite`, in rising order."""
    favorite: float
    """The break-even threshold, or the user's fixed cutoff."""
    candidates: Ints
    """The positions of the cutoffs to try, nearest to the favorite first, so that it wins ties."""
    judged_on: int
    """The side of the split that chooses."""
    payoffs: Floats
    prevalence: float
    """The population's rate of positives, or 0 to take the rows as they come."""


def build_decision(payoff: Payoff, cutoff: Cutoff, prevalence: float | None) -> Decision:
    """Check the settings, and put them in the form that kernels read."""
    if isinstance(cutoff, str):
        if cutoff not in (rules := ("modeling", "validation", "payoff")):
            raise unknown_name("cutoff rule", cutoff, rules)
    elif not (isinstance(cutoff, Real) and 0 <= cutoff <= 1):
        raise InputError(f"cutoff={cutoff!r} must be modeling, validation, payoff or a number from 0 to 1.")
    if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
        raise InputError(f"prevalence={prevalence!r} must be a share between 0 and 1, such as 0.02 for 2%.")
    favorite = payoff.break_even if isinstance(cutoff, str) else float(cutoff)
    cutoffs = np.sort(np.append(np.arange(101) / 100, favorite))
    nearest = np.argsort(np.abs(cutoffs - favorite).round(12), kind="stable")
    return Decision(
        cutoffs,
        favorite,
        nearest if cutoff in ("modeling", "validation") else nearest[:1],
        VALIDATION if cutoff == "validation" else MODELING,
        payoff.matrix,
        float(prevalence or 0),
    )


@subroutine
def prevalence_shift(decision: Decision, design: Design, modeling: Array) -> float:
    """What moves the intercept from the modeling rows' rate of positives to the population's."""
    if not decision.prevalence:
        return 0.0
    rows, excess = 0.0, 0.0
    for number, tile in enumerate(design.tiles):
        signs, weights = tile[INTERCEPT], modeling[number * TILE :]
        for row in range(TILE):
            rows += f32(weights[row])
            excess += f32(weights[row]) * signs[row]
    return math.log(decision.prevalence / (1 - decision.prevalence) * (rows + excess) / (rows - excess))


@subroutine
def count_calls(
    decision: Decision, design: Design, modeling: Array, coefficients: Floats, work: Work, counts: Array
) -> None:
    """Fill `counts[side, class, i]` with the number of rows whose probability is at most cutoff i."""
    logit, flat = work.rows.logit, counts.reshape(-1)
    slots, favorite = work.rows.single.view(np.uint32), f32(decision.favorite)
    for slot in range(len(flat)):
        flat[slot] = 0
    for number, tile in enumerate(design.tiles):
        tile_logits(tile, work.columns, coefficients, logit)
        signs, sides = tile[INTERCEPT], modeling[number * TILE :]
        for row in range(TILE):
            z = logit[row] * signs[row]
            small = exp_of_minus_abs(z)
            probability = (f32(1) if z > f32(0) else small) / (f32(1) + small)
            exceeded = np.ceil(f32(100) * probability) + (f32(1) if probability > favorite else f32(0))
            section = f32(sides[row]) * f32(2 * BINS) + (f32(BINS) if signs[row] < f32(0) else f32(0))
            slots[row] = np.int32(section + exceeded)
        for row in range(min(TILE, design.row_count - number * TILE)):
            flat[slots[row]] += 1
    for section_start in range(0, len(flat), BINS):
        total = 0
        for slot in range(section_start, section_start + BINS):
            total += flat[slot]
            flat[slot] = total


@subroutine
def choose_cutoff(decision: Decision, counts: Array) -> int:
    """The position of the candidate that pays best on one side's counts."""
    negative_weight, positive_weight = _case_weights(decision, counts)
    saved = negative_weight * (decision.payoffs[0, 0] - decision.payoffs[0, 1])
    missed = positive_weight * (decision.payoffs[1, 1] - decision.payoffs[1, 0])
    rounding = 1e-13 * (saved * counts[0, -1] + missed * counts[1, -1])
    chosen, best = decision.candidates[0], -np.inf
    for position in decision.candidates:
        gain = saved * counts[0, position] - missed * counts[1, position]
        if gain > best + rounding:
            chosen, best = position, gain
    return chosen


@subroutine
def mean_payoff(decision: Decision, counts: Array, position: int) -> float:
    """The payoff for each case on one side's counts, at the cutoff in this position."""
    total = 0.0
    for truth, weight in enumerate(_case_weights(decision, counts)):
        cleared, called = counts[truth, position], counts[truth, -1] - counts[truth, position]
        total += weight * (cleared * decision.payoffs[truth, 0] + called * decision.payoffs[truth, 1])
    return total


@inlined
def _case_weights(decision: Decision, counts: Array) -> tuple[float, float]:
    """The share of the population that one negative row and one positive row stand for."""
    negatives, positives = counts[0, -1], counts[1, -1]
    if decision.prevalence:
        return (1 - decision.prevalence) / negatives, decision.prevalence / positives
    return 1 / (negatives + positives), 1 / (negatives + positives)
