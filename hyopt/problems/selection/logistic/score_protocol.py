"""The kernel for the robust model and for stages, which scores each row at the stage where it stops.

With the outcome y, the probability p and the call c, a row is a hit if y c = 1. The robust model estimates that by

    p c + (y - p) logistic((logit p - logit cutoff) / h)

where h is half the standard deviation of the logits, and at most 1. This varies far less between similar subsets
than y c does, and differs from it only as far as p is miscalibrated within about h of the cutoff.
"""

import math
from typing import Any

import numpy as np
from numba import carray

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.calls import pointer
from hyopt.core.jit.decorators import allocating, copy_into, inlined, kernel, subroutine
from hyopt.core.jit.simd import LANES, if_above, load, store, total
from hyopt.problems.selection.costs_and_limits import subset_cost
from hyopt.problems.selection.logistic.cutoff import (
    BINS,
    TALLIES,
    choose_cutoff,
    count_calls,
    prevalence_shift,
)
from hyopt.problems.selection.logistic.design_matrix import select_columns
from hyopt.problems.selection.logistic.fit import NO, YES, fit, set_anchor
from hyopt.problems.selection.logistic.likelihood import block_logits, odds, round_coefficients
from hyopt.problems.selection.logistic.scoring import (
    COEFFICIENTS,
    COST,
    CUTOFF,
    REORDERING,
    UTILITY,
    Scoring,
    load_split,
)
from hyopt.problems.selection.logistic.workspace import Workspace, gather
from hyopt.problems.selection.stages.assignment import assign_stages
from hyopt.problems.selection.stages.thresholds import doubtful_ranges

_LN2 = math.log(2)
_BLUR, _WIDEST_BLUR = 0.5, 1.0


@kernel(_nrt=True, fastmath=REORDERING, no_cfunc_wrapper=False)
def score_protocol(
    scoring: Scoring, subset_at: int, stream: int, first: int, count: int, utilities_at: int
) -> int:
    """Fit the subset at one address on `count` splits from number `first` on, and write to the other."""
    design, cutoff_rule, judging = scoring.design, scoring.cutoff_rule, scoring.judging
    subset = carray(pointer(subset_at), len(design.starts) - 1, np.int8)
    utilities, everyone = carray(pointer(utilities_at), count, np.float64), design.everyone
    stages, works, prices, ranges, logits = _plan(scoring, subset)
    blocks, threshold = works[-1].blocks, _logit(cutoff_rule.favorite)
    blur = min(_BLUR * _spread(logits[-1], everyone), _WIDEST_BLUR) if judging.is_smooth else 0.0
    if judging.output != UTILITY:
        shares = _mean_calls(
            blocks, everyone, judging.weights, logits, ranges, prices, threshold, threshold, blur
        )
        utilities[0] = shares[-1] if judging.output == COST else _utility(cutoff_rule.payoffs, shares)
        return 1

    for work in works:
        set_anchor(work, everyone)
    modeling, validation = np.zeros(len(everyone), np.uint8), np.empty(len(everyone), np.uint8)
    slots, calls = np.empty(len(everyone), np.uint32), np.empty((TALLIES, 2, 2, BINS), np.int32)
    cutoff = cutoff_rule.favorite
    for number in range(count):
        load_split(scoring.strata, scoring.given, stream, first + number, modeling)
        for row in range(len(modeling)):
            validation[row] = 1 - modeling[row]
        shift = prevalence_shift(cutoff_rule, blocks, modeling)
        for stage, work in enumerate(works):
            fit(work, modeling, anchored=YES)
            work.current.coefficients[0] += shift
            _store_logits(work, logits[stage])
        if len(cutoff_rule.candidates) > 1:
            count_calls(cutoff_rule, blocks, modeling, works[-1].rounded, slots[: design.row_count], calls)
            cutoff = cutoff_rule.cutoffs[choose_cutoff(cutoff_rule, calls[0, cutoff_rule.judged_on])]
        shares = _mean_calls(
            blocks, validation, judging.weights, logits, ranges, prices, threshold, _logit(cutoff), blur
        )
        utilities[number] = _utility(cutoff_rule.payoffs, shares)

    if len(scoring.last_fit):
        copy_into(scoring.last_stages, stages)
        for stage, work in enumerate(works):
            copy_into(scoring.last_fit[stage], ranges[stage])
            scoring.last_fit[stage, CUTOFF] = cutoff
            copy_into(scoring.last_fit[stage, COEFFICIENTS:], work.current.coefficients)
    return 1


@allocating
def _plan(scoring: Scoring, subset: Array) -> tuple[Ints, list[Workspace], Floats, Floats, Array]:
    """From rough fits on all rows: each variable's stage, and each stage's fit, price, doubtful range and logits."""
    design, pricing, payoffs = scoring.design, scoring.pricing, scoring.cutoff_rule.payoffs
    everyone, chosen = design.everyone, np.empty(len(design.columns), np.int64)
    stake, threshold = (
        payoffs[0, 0] - payoffs[0, 1] + payoffs[1, 1] - payoffs[1, 0],
        _logit(scoring.cutoff_rule.favorite),
    )
    whole = gather(design, chosen[: select_columns(design, subset, chosen)])
    fit(whole, everyone, anchored=NO)
    shift = prevalence_shift(scoring.cutoff_rule, whole.blocks, everyone)
    most, prior = scoring.judging.most_stages, design.base_logit + shift
    stages, count = assign_stages(design, pricing, subset, whole, most, prior, threshold, stake)

    works, prices, variances = [whole] * count, np.empty(count), np.zeros(count)
    logits, known = np.empty((count, len(everyone)), np.float32), np.empty(len(subset), np.int8)
    paid, spent = np.empty(len(pricing.group_cost), np.bool_), 0.0
    for stage in range(count):
        for variable in range(len(subset)):
            known[variable] = 0 < stages[variable] <= stage + 1
        prices[stage] = subset_cost(pricing, known, paid) - spent
        spent += prices[stage]
        if stage < count - 1:
            works[stage] = gather(design, chosen[: select_columns(design, known, chosen)])
            fit(works[stage], everyone, anchored=NO)
        coefficients = works[stage].current.coefficients
        intercept = coefficients[0]
        coefficients[0] += shift
        _store_logits(works[stage], logits[stage])
        coefficients[0] = intercept
        if stage:
            variances[stage] = _step_variance(
                logits[stage - 1], logits[stage], scoring.judging.weights, threshold
            )
    return stages, works, prices, doubtful_ranges(threshold, variances, prices, stake), logits


@inlined
def _logit(chance: float) -> float:
    return math.log(max(chance, 1e-300) / max(1 - chance, 1e-300))


@inlined
def _logistic(logits: Any) -> Any:
    return 1.0 / (1.0 + odds(logits * (-1 / _LN2)))


@subroutine
def _store_logits(work: Workspace, logits: Array) -> None:
    """Each row's log odds of being positive."""
    round_coefficients(work.current.coefficients, work.rounded)
    for number in range(len(work.blocks)):
        block = work.blocks[number]
        store(logits, number * LANES, block_logits(block, work.rounded) * load(block, 0) * _LN2)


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
def _step_variance(before: Array, after: Array, weights: Array, threshold: float) -> float:
    """The v of `thresholds`, from the steps of the cases that are near the threshold before them."""
    sums = squares = load(before, 0) * 0.0
    for start in range(0, len(before), LANES):
        nearness = _logistic(load(before, start) - threshold)
        nearness = nearness * (1.0 - nearness) * load(weights, start)
        steps = load(after, start) - load(before, start)
        sums, squares = sums + nearness, squares + nearness * steps * steps
    # A step's mean square is v + v²/4.
    return 2 * (math.sqrt(1 + total(squares) / max(total(sums), 1e-30)) - 1)


@subroutine
def _mean_calls(
    blocks: Array,
    scored: Array,
    weights: Array,
    logits: Array,
    ranges: Floats,
    prices: Floats,
    threshold: float,
    cutoff: float,
    blur: float,
) -> tuple[float, float, float, float]:
    """The shares of the scored rows that are positive, called positive and hits, and their mean cost."""
    rows = positives = called = hits = cost = load(weights, 0) * 0.0
    for number in range(len(blocks)):
        start = number * LANES
        weight = load(weights, start) * load(scored, start)
        outcome = if_above(load(blocks[number], 0), 0.0, 0.0, 1.0)
        logit, going = load(logits[0], start), weight * 0.0 + 1.0
        for stage in range(1, len(logits)):
            going = if_above(logit, ranges[stage, 0], if_above(logit, ranges[stage, 1], 0.0, going), 0.0)
            logit = if_above(going, 0.5, load(logits[stage], start), logit)
            cost = cost + weight * going * prices[stage]
        excess = logit - if_above(going, 0.5, cutoff, threshold)
        call = if_above(excess, 0.0, 1.0, 0.0)
        smoothed = _logistic(excess * (1 / blur)) if blur > 1e-4 else call
        rows, positives, called = rows + weight, positives + weight * outcome, called + weight * call
        hits = hits + weight * (_logistic(logit) * (call - smoothed) + outcome * smoothed)
    count = np.float64(total(rows))
    return (
        total(positives) / count,
        total(called) / count,
        total(hits) / count,
        prices[0] + total(cost) / count,
    )


@inlined
def _utility(payoffs: Floats, shares: tuple[float, float, float, float]) -> float:
    positives, called, hits, cost = shares
    misses, alarms = positives - hits, called - hits
    right = hits * payoffs[1, 1] + (1 - positives - alarms) * payoffs[0, 0]
    return right + misses * payoffs[1, 0] + alarms * payoffs[0, 1] - cost
