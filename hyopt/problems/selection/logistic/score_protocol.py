"""The kernel for the robust model, for stages and for cases that differ. It scores each row where it stops."""

import math

import numpy as np

from hyopt.core.arrays import Array, Ints
from hyopt.core.jit.calls import array_at
from hyopt.core.jit.decorators import allocating, kernel, subroutine
from hyopt.core.jit.references import local_copy, referenced
from hyopt.core.jit.simd import LANES, aligned, load, store, total
from hyopt.core.jit.vectors import copy_into
from hyopt.problems.selection.costs_and_limits import subset_cost
from hyopt.problems.selection.logistic.cutoff import BINS, prevalence_shift
from hyopt.problems.selection.logistic.design_matrix import BLOCK
from hyopt.problems.selection.logistic.fit import NO, YES, fit, set_anchor
from hyopt.problems.selection.logistic.likelihood import begin_logits, block_logits
from hyopt.problems.selection.logistic.row_payoffs import (
    LN2,
    Protocol,
    best_cutoff,
    least_benefit,
    logistic,
    logit,
    mean_payoff_and_cost,
)
from hyopt.problems.selection.logistic.score_inputs import (
    COEFFICIENTS,
    COST,
    CUTOFF,
    LEAST_BENEFIT,
    REORDERING,
    THRESHOLD,
    UTILITY,
    Judging,
    Scoring,
    load_split,
)
from hyopt.problems.selection.logistic.workspace import Workspace, new_workspace
from hyopt.problems.selection.splits import MODELING
from hyopt.problems.selection.stages.assignment import assign_stages
from hyopt.problems.selection.stages.thresholds import doubtful_ranges

_BLUR, _WIDEST_BLUR = 0.5, 1.0
_IDLE_CHARGE = 0.1
"""The share of its price that a stage costs if no row reaches it. Were it free, useless variables would hide there."""
_HIGHEST_MEAN_THRESHOLD = 0.9
"""Where only the dearest cases are worth a call, the mean case's threshold says nothing of theirs."""


@kernel(allocates=True, simd=True, fastmath=REORDERING, by_address=True)
def score_protocol(
    scoring: Scoring, subset_at: int, stream: int, first: int, count: int, utilities_at: int
) -> int:
    """Fit the subset at one address on `count` splits from number `first` on, and write to the other."""
    design, cutoff_rule, judging = scoring.design, scoring.cutoff_rule, scoring.judging
    subset = array_at(subset_at, len(design.starts) - 1, np.int8)
    utilities, everyone = array_at(utilities_at, count, np.float64), design.everyone
    stages, works, protocol = _plan(scoring, subset)
    cutoff = cutoff_rule.favorite
    if judging.output != UTILITY:
        payoff, cost = mean_payoff_and_cost(judging, protocol, everyone, logit(cutoff))
        utilities[0] = cost if judging.output == COST else payoff - cost
        return 1

    for work in works:
        set_anchor(referenced(work))
    flags = np.zeros((4, len(everyone)), np.uint8)
    modeling, validation = flags[0], flags[3]
    scratch, gains, shift = np.empty((2, len(everyone)), np.uint32), np.empty((2, BINS)), 0.0
    for number in range(count):
        load_split(scoring, stream, first, number, count, flags)
        for row in range(len(modeling)):
            validation[row] = 1 - modeling[row]
        for stage, work in enumerate(works):
            shift = _fit_logits(scoring, work, modeling, YES, protocol.logits[stage])
        if len(cutoff_rule.candidates) > 1:
            judged = modeling if cutoff_rule.judged_on == MODELING else validation
            cutoff = best_cutoff(judging, cutoff_rule, protocol, judged, scratch, gains)
        payoff, cost = mean_payoff_and_cost(judging, protocol, validation, logit(cutoff))
        utilities[number] = payoff - cost

    if len(scoring.last_fit):
        copy_into(scoring.last_stages, stages)
        for stage, work in enumerate(works):
            row = scoring.last_fit[stage]
            copy_into(row, protocol.ranges[stage])
            row[CUTOFF], row[THRESHOLD], row[LEAST_BENEFIT] = (
                cutoff,
                protocol.threshold,
                protocol.least_benefit,
            )
            copy_into(row[COEFFICIENTS:], work.coefficients)
            row[COEFFICIENTS] += shift
    return 1


@allocating
def _plan(scoring: Scoring, subset: Array) -> tuple[Ints, list[Workspace], Protocol]:
    """From rough fits on all rows: each variable's stage, each stage's fit, and how they settle the rows."""
    design, pricing, judging = scoring.design, scoring.pricing, scoring.judging
    everyone, payoffs = design.everyone, scoring.cutoff_rule.payoffs
    alarm = payoffs[0, 0] - payoffs[0, 1]
    stake, threshold = alarm + payoffs[1, 1] - payoffs[1, 0], logit(scoring.cutoff_rule.favorite)
    whole = new_workspace(design, subset)
    logits = aligned(judging.most_stages * len(everyone)).reshape((-1, len(everyone)))
    shift = _fit_logits(scoring, whole, everyone, NO, logits[-1])
    blur = min(_BLUR * _spread(logits[-1], everyone), _WIDEST_BLUR) if judging.is_smooth else 0.0

    offsets, ranks = judging.offsets, np.empty((2, len(everyone)), np.float32)
    least = least_benefit(judging, logits[-1], ranks[0]) if judging.capacity < 1 else 0.0
    if least:
        ceiling = _HIGHEST_MEAN_THRESHOLD if judging.payoffs_differ else 1.0
        threshold = max(threshold, logit(min((alarm + least) / stake, ceiling)))
        if judging.payoffs_differ:
            offsets = np.empty(len(everyone), np.float32)
            _store_offsets(judging, least, threshold, offsets)

    prior = design.base_logit + shift
    stages, count = assign_stages(
        design, pricing, subset, whole, judging.most_stages, prior, threshold, stake
    )
    works, prices, variances, logits = [whole] * count, np.empty(count), np.zeros(count), logits[-count:]
    known, paid, spent = np.empty(len(subset), np.int8), np.empty(len(pricing.group_cost), np.bool_), 0.0
    for stage in range(count):
        for variable in range(len(subset)):
            known[variable] = 0 < stages[variable] <= stage + 1
        prices[stage] = subset_cost(pricing, known, paid) - spent
        spent += prices[stage]
        if stage < count - 1:
            works[stage] = new_workspace(design, known)
            _fit_logits(scoring, works[stage], everyone, NO, logits[stage])
        if stage:
            variances[stage] = _step_variance(
                logits[stage - 1], logits[stage], offsets, judging.weights, threshold
            )
    ranges = doubtful_ranges(threshold, variances, prices, stake)
    is_reached = True
    for stage in range(1, count):
        is_reached = is_reached and _any_within(ranges[stage], logits[stage - 1], offsets, design.row_count)
        prices[0] += 0.0 if is_reached else _IDLE_CHARGE * prices[stage]
    return stages, works, Protocol(logits, offsets, threshold, ranges, prices, least, blur, ranks)


@subroutine
def _any_within(ends: Array, logits: Array, offsets: Array, rows: int) -> bool:
    for row in range(rows):
        if ends[0] < logits[row] - offsets[row] <= ends[1]:
            return True
    return False


@subroutine
def _store_offsets(judging: Judging, least: float, threshold: float, offsets: Array) -> None:
    for row in range(len(offsets)):
        stake = judging.stakes[row]
        offsets[row] = logit((judging.alarms[row] + least) / stake if stake > 0 else 1.0) - threshold


@subroutine
def _fit_logits(
    scoring: Scoring, workspace: Workspace, modeling: Array, anchored: bool, logits: Array
) -> float:
    """Fit the modeling rows, and store each row's log odds in the population. Return the intercept's shift."""
    work = referenced(workspace)
    fit(work, scoring.design.weights, modeling, anchored)
    matrix, shift = local_copy(work.matrix), prevalence_shift(scoring.cutoff_rule, work)
    begin_logits(work.matrix, work.coefficients, logits)
    for row in range(0, len(logits), BLOCK):
        first, second = block_logits(matrix, logits, row)
        store(logits, row, first * load(matrix.values, row) * LN2 + shift)
        store(logits, row + LANES, second * load(matrix.values, row + LANES) * LN2 + shift)
    return shift


@subroutine
def _spread(logits: Array, everyone: Array) -> float:
    """The standard deviation of the logits."""
    rows = sums = squares = load(logits, 0) * 0.0
    origin = float(logits[0])
    for start in range(0, len(logits), LANES):
        deviations = (load(logits, start) - origin) * load(everyone, start)
        rows, sums, squares = (
            rows + load(everyone, start),
            sums + deviations,
            squares + deviations * deviations,
        )
    return math.sqrt(max(total(squares) / total(rows) - (total(sums) / total(rows)) ** 2, 0.0))


@subroutine
def _step_variance(before: Array, after: Array, offsets: Array, weights: Array, threshold: float) -> float:
    """The v of `thresholds`, from the steps of the cases that are near the threshold before them."""
    sums = squares = load(before, 0) * 0.0
    for start in range(0, len(before), LANES):
        nearness = logistic(load(before, start) - load(offsets, start) - threshold)
        nearness = nearness * (1.0 - nearness) * load(weights, start)
        steps = load(after, start) - load(before, start)
        sums, squares = sums + nearness, squares + nearness * steps * steps
    # A step's mean square is v + v²/4.
    return 2 * (math.sqrt(1 + total(squares) / max(total(sums), 1e-30)) - 1)
