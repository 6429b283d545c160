"""The plain model's kernel, which takes subsets through splits, fits and cutoffs to their payoffs."""

import math

import numpy as np

from hyopt.core.arrays import Floats
from hyopt.core.jit.calls import array_at
from hyopt.core.jit.decorators import kernel, subroutine
from hyopt.core.jit.references import referenced
from hyopt.core.jit.vectors import copy_into
from hyopt.problems.selection.costs_and_limits import subset_cost
from hyopt.problems.selection.logistic.counted_calls import (
    BinnedRows,
    bin_rows,
    choose_cutoff,
    modeling_payoffs,
    new_binned_rows,
    validation_payoff,
)
from hyopt.problems.selection.logistic.cutoff import prevalence_shift
from hyopt.problems.selection.logistic.fit import NO, YES, fit, set_anchor
from hyopt.problems.selection.logistic.score_inputs import (
    COEFFICIENTS,
    CUTOFF,
    PROXY,
    REORDERING,
    Scoring,
    load_split,
)
from hyopt.problems.selection.logistic.workspace import Workspace, new_workspace


@kernel(allocates=True, simd=True, fastmath=REORDERING, by_address=True)
def score_splits(
    scoring: Scoring, subset_at: int, stream: int, first: int, count: int, utilities_at: int
) -> int:
    """Fit the subset at one address on `count` splits from number `first` on, and write to the other."""
    design = scoring.design
    subset = array_at(subset_at, len(design.starts) - 1, np.int8)
    cost = subset_cost(scoring.pricing, subset, np.empty(len(scoring.pricing.group_cost), np.bool_))
    work, binned = new_workspace(design, subset), new_binned_rows(design)
    utilities = array_at(utilities_at, count, np.float64)
    if scoring.judging.output == PROXY:  # A kernel of its own would compile the fit once more.
        utilities[0] = _smoothed_payoff(scoring, work, binned) - cost
    else:
        _score_each(scoring, work, binned, stream, first, cost, utilities)
    return 1


@subroutine
def _score_each(
    scoring: Scoring,
    workspace: Workspace,
    binned_rows: BinnedRows,
    stream: int,
    first: int,
    cost: float,
    utilities: Floats,
) -> None:
    work, binned, cutoff_rule = referenced(workspace), referenced(binned_rows), scoring.cutoff_rule
    modeling = binned.flags[0]
    fit(work, scoring.design.weights, scoring.design.everyone, NO)
    set_anchor(work)
    for number in range(len(utilities)):
        load_split(scoring, stream, first, number, len(utilities), binned.flags)
        fit(work, scoring.design.weights, modeling, YES)
        work.coefficients[0] += prevalence_shift(cutoff_rule, work)
        bin_rows(cutoff_rule, work, modeling, binned)
        position = choose_cutoff(cutoff_rule, binned)
        utilities[number] = validation_payoff(cutoff_rule, binned, position) - cost
        if len(scoring.last_fit):
            scoring.last_fit[0, CUTOFF] = cutoff_rule.cutoffs[position]
            copy_into(scoring.last_fit[0, COEFFICIENTS:], work.coefficients)


@subroutine
def _smoothed_payoff(scoring: Scoring, workspace: Workspace, binned_rows: BinnedRows) -> float:
    """Fit once, roughly, on all rows, and give their payoff with the cutoff blurred.

    The blur is as wide as a row's logit varies between splits, so this follows the mean over splits
    closely. It is too high by the optimism of judging a fit on its own rows.
    """
    work, binned = referenced(workspace), referenced(binned_rows)
    design, cutoff_rule = scoring.design, scoring.cutoff_rule
    fit(work, design.weights, design.everyone, NO)
    # This moves the favorite cutoff to 1/2, where one step of the grid is only 0.04 in the logit.
    favorite = min(max(cutoff_rule.favorite, 1e-9), 1 - 1e-9)
    work.coefficients[0] += prevalence_shift(cutoff_rule, work) + math.log(1 / favorite - 1)
    bin_rows(cutoff_rule, work, design.everyone, binned)
    modeling_payoffs(cutoff_rule, binned)
    information = design.row_count / (2 + 2 * math.cosh(design.base_logit))
    deviation = math.sqrt(len(work.coefficients) / (2 * information)) / 0.04
    return _blurred_peak(binned.counts, deviation, len(cutoff_rule.candidates) > 1)


@subroutine
def _blurred_peak(rows: Floats, deviation: float, searched: bool) -> float:
    """The highest value of a curve under a triangular blur or, if nothing is searched, its middle one.

    The curve is the last of three rows, but for its last entry. The others are scratch space.
    """
    sums, moments, curve = rows[0], rows[1], rows[2][:-1]
    sums[0] = moments[0] = 0.0
    for place in range(len(curve)):
        sums[place + 1], moments[place + 1] = (
            sums[place] + curve[place],
            moments[place] + place * curve[place],
        )
    width, middle, best = 1 + 2 * deviation, len(curve) // 2, -math.inf
    for place in range(len(curve)) if searched else range(middle, middle + 1):
        below, above = min(int(width), place), min(int(width), len(curve) - 1 - place)
        low, high = place - below, place + above + 1
        rising = (width - place) * (sums[place] - sums[low]) + moments[place] - moments[low]
        falling = (width + place) * (sums[high] - sums[place]) - moments[high] + moments[place]
        weights = (high - low) * width - (below * (below + 1) + above * (above + 1)) / 2
        best = max(best, (rising + falling) / weights)
    return best
