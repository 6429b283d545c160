"""The kernels that take subsets through splits, fits and cutoffs to their payoffs."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import kernel, subroutine
from hyopt.problems.selection.cutoff import (
    BINS,
    TALLIES,
    Decision,
    choose_cutoff,
    count_calls,
    mean_payoff,
    prevalence_shift,
)
from hyopt.problems.selection.design import Design, select_columns
from hyopt.problems.selection.fit import NO, YES, fit, set_anchor
from hyopt.problems.selection.likelihood import round_coefficients
from hyopt.problems.selection.splits import MODELING, VALIDATION, Strata, draw_split
from hyopt.problems.selection.work import gather

PAYOFF, CUTOFF = range(2)
_REORDERING = {"reassoc", "contract", "nsz"}  # Lets short sums vectorise.


@kernel(_nrt=True, fastmath=_REORDERING)
def score_splits(
    design: Design,
    strata: Strata,
    decision: Decision,
    subsets: Array,
    streams: Ints,
    first: Ints,
    counts: Ints,
    given: Array,
) -> tuple[Floats, Floats]:
    """Fit each subset on `counts` splits from number `first` on.

    Splits are drawn from the subset's stream, unless `given` lists them as rows of modeling flags.
    Returns the PAYOFF and CUTOFF of each fit, as two rows, and the last fit's coefficients.
    """
    scores = np.empty((2, counts.sum()))
    rows, padded, everyone = design.row_count, len(design.everyone), design.everyone
    modeling = np.zeros(padded, np.uint8)
    chosen, slots = np.empty(len(design.columns), np.int64), np.empty(padded, np.uint32)
    calls = np.empty((TALLIES, 2, 2, BINS), np.int32)
    coefficients = np.empty(0)
    done = 0
    for index in range(len(subsets)):
        work = gather(design, chosen[: select_columns(design, subsets[index], chosen)])
        fit(work, everyone, anchored=NO)
        set_anchor(work, everyone)
        blocks, coefficients, rounded = work.blocks, work.current.coefficients, work.rounded
        for number in range(first[index], first[index] + counts[index]):
            if len(given):
                for row in range(rows):
                    modeling[row] = given[number, strata.order[row]]
            else:
                draw_split(strata, streams[index], number, modeling)
            fit(work, modeling, anchored=YES)
            coefficients[0] += prevalence_shift(decision, blocks, modeling)
            round_coefficients(coefficients, rounded)
            count_calls(decision, blocks, modeling, rounded, slots[:rows], calls)
            position = choose_cutoff(decision, calls[0, decision.judged_on])
            scores[CUTOFF, done] = decision.cutoffs[position]
            scores[PAYOFF, done] = mean_payoff(decision, calls[0, VALIDATION], position)
            done += 1
    return scores, coefficients


@kernel(_nrt=True, fastmath=_REORDERING)
def smoothed_payoffs(design: Design, decision: Decision, subsets: Array) -> Floats:
    """Fit each subset once, roughly, on all rows, and give their payoff with the cutoff blurred.

    The blur is as wide as a row's logit varies between splits, so this follows the mean over splits
    closely. It is too high by the optimism of judging a fit on its own rows.
    """
    payoffs, everyone = np.empty(len(subsets)), design.everyone
    chosen, slots = np.empty(len(design.columns), np.int64), np.empty(len(everyone), np.uint32)
    calls, curve = np.empty((TALLIES, 2, 2, BINS), np.int32), np.empty(len(decision.cutoffs))
    favorite = min(max(decision.favorite, 1e-9), 1 - 1e-9)
    information = design.row_count / (2 + 2 * math.cosh(design.base_logit))
    for index in range(len(subsets)):
        work = gather(design, chosen[: select_columns(design, subsets[index], chosen)])
        fit(work, everyone, anchored=NO)
        coefficients = work.current.coefficients
        # This moves the favorite cutoff to 1/2, where one step of the grid is only 0.04 in the logit.
        coefficients[0] += prevalence_shift(decision, work.blocks, everyone) + math.log(1 / favorite - 1)
        round_coefficients(coefficients, work.rounded)
        count_calls(decision, work.blocks, everyone, work.rounded, slots[: design.row_count], calls)
        for position in range(len(curve)):
            curve[position] = mean_payoff(decision, calls[0, MODELING], position)
        deviation = math.sqrt(len(coefficients) / (2 * information)) / 0.04
        payoffs[index] = _blurred_peak(curve, deviation, len(decision.candidates) > 1)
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
