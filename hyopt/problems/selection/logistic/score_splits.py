"""The kernels of the plain model in one stage, which take subsets through splits, fits and cutoffs to their payoffs."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.calls import array_at
from hyopt.core.jit.decorators import copy_into, kernel, subroutine
from hyopt.problems.selection.costs_and_limits import subset_cost
from hyopt.problems.selection.logistic.cutoff import (
    BINS,
    TALLIES,
    choose_cutoff,
    count_calls,
    mean_payoff,
    prevalence_shift,
)
from hyopt.problems.selection.logistic.design_matrix import select_columns
from hyopt.problems.selection.logistic.fit import NO, YES, fit, set_anchor
from hyopt.problems.selection.logistic.likelihood import round_coefficients
from hyopt.problems.selection.logistic.scoring import COEFFICIENTS, CUTOFF, REORDERING, Scoring, load_split
from hyopt.problems.selection.logistic.workspace import gather
from hyopt.problems.selection.splits import MODELING, VALIDATION


@kernel(allocates=True, fastmath=REORDERING, by_address=True)
def score_splits(
    scoring: Scoring, subset_at: int, stream: int, first: int, count: int, utilities_at: int
) -> int:
    """Fit the subset at one address on `count` splits from number `first` on, and write to the other."""
    design, strata, cutoff_rule, given = scoring.design, scoring.strata, scoring.cutoff_rule, scoring.given
    subset = array_at(subset_at, len(design.starts) - 1, np.int8)
    utilities = array_at(utilities_at, count, np.float64)
    cost = subset_cost(scoring.pricing, subset, np.empty(len(scoring.pricing.group_cost), np.bool_))
    rows, padded, everyone = design.row_count, len(design.everyone), design.everyone
    modeling = np.zeros(padded, np.uint8)
    chosen, slots = np.empty(len(design.columns), np.int64), np.empty(padded, np.uint32)
    calls = np.empty((TALLIES, 2, 2, BINS), np.int32)
    work = gather(design, chosen[: select_columns(design, subset, chosen)])
    fit(work, everyone, anchored=NO)
    set_anchor(work, everyone)
    blocks, coefficients, rounded = work.blocks, work.current.coefficients, work.rounded
    for number in range(first, first + count):
        load_split(strata, given, stream, number, modeling)
        fit(work, modeling, anchored=YES)
        coefficients[0] += prevalence_shift(cutoff_rule, work, modeling)
        round_coefficients(coefficients, rounded)
        count_calls(cutoff_rule, blocks, modeling, rounded, slots[:rows], calls)
        position = choose_cutoff(cutoff_rule, calls[0, cutoff_rule.judged_on])
        utilities[number - first] = mean_payoff(cutoff_rule, calls[0, VALIDATION], position) - cost
        if len(scoring.last_fit):
            scoring.last_fit[0, CUTOFF] = cutoff_rule.cutoffs[position]
            copy_into(scoring.last_fit[0, COEFFICIENTS:], coefficients)
    return 1


@kernel(allocates=True, fastmath=REORDERING)
def smoothed_payoffs(scoring: Scoring, subsets: Array) -> Floats:
    """Fit each subset once, roughly, on all rows, and give their payoff with the cutoff blurred.

    The blur is as wide as a row's logit varies between splits, so this follows the mean over splits
    closely. It is too high by the optimism of judging a fit on its own rows.
    """
    design, cutoff_rule = scoring.design, scoring.cutoff_rule
    payoffs, everyone = np.empty(len(subsets)), design.everyone
    chosen, slots = np.empty(len(design.columns), np.int64), np.empty(len(everyone), np.uint32)
    calls, curve = np.empty((TALLIES, 2, 2, BINS), np.int32), np.empty(len(cutoff_rule.cutoffs))
    favorite = min(max(cutoff_rule.favorite, 1e-9), 1 - 1e-9)
    information = design.row_count / (2 + 2 * math.cosh(design.base_logit))
    for index in range(len(subsets)):
        work = gather(design, chosen[: select_columns(design, subsets[index], chosen)])
        fit(work, everyone, anchored=NO)
        coefficients = work.current.coefficients
        # This moves the favorite cutoff to 1/2, where one step of the grid is only 0.04 in the logit.
        coefficients[0] += prevalence_shift(cutoff_rule, work, everyone) + math.log(1 / favorite - 1)
        round_coefficients(coefficients, work.rounded)
        count_calls(cutoff_rule, work.blocks, everyone, work.rounded, slots[: design.row_count], calls)
        for position in range(len(curve)):
            curve[position] = mean_payoff(cutoff_rule, calls[0, MODELING], position)
        deviation = math.sqrt(len(coefficients) / (2 * information)) / 0.04
        payoffs[index] = _blurred_peak(curve, deviation, len(cutoff_rule.candidates) > 1)
    return payoffs


@subroutine
def _blurred_peak(curve: Floats, deviation: float, searched: bool) -> float:
    """The highest value of a curve under a triangular blur or, if nothing is searched, its middle one."""
    width, middle, best = 1 + 2 * deviation, len(curve) // 2, -math.inf
    for position in range(len(curve)) if searched else range(middle, middle + 1):
        total = weights = 0.0
        for other in range(max(position - int(width), 0), min(position + int(width) + 1, len(curve))):
            weight = width - abs(other - position)
            total, weights = total + weight * curve[other], weights + weight
        best = max(best, total / weights)
    return best
