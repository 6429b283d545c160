"""From each row's logits to the mean payoff of the calls, where rows differ in weight, payoffs or stages.

With the outcome y, the probability p and the call c, a row is a hit if y c = 1. The robust model estimates that by

    p c + (y - p) logistic((logit p - logit cutoff) / h)

where h is half the standard deviation of the logits, and at most 1. This varies far less between similar subsets
than y c does, and differs from it only as far as p is miscalibrated within about h of the cutoff.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.simd import LANES, ceiling, if_above, load, store, total
from hyopt.core.jit.vectors import viewed
from hyopt.problems.selection.logistic.cutoff import CutoffRule
from hyopt.problems.selection.logistic.likelihood import chance_of
from hyopt.problems.selection.logistic.score_inputs import Judging

LN2 = math.log(2)
_WIDEST_SEARCH, _HALVINGS = 32.0, 14
"""The range of logits in which the cutoff that fills the capacity is sought, and the steps of that search."""
_NEVER = -1e30


class Protocol(NamedTuple):
    """How a subset's stages settle the rows."""

    logits: Array
    """By stage and row."""
    offsets: Array
    """How far each row's own threshold lies above `threshold`, in the logit."""
    threshold: float
    ranges: Floats
    """For each stage, the logits between which a row goes on to it, less the row's offset."""
    prices: Floats
    least_benefit: float
    """What a call must be expected to gain, for all calls to fit in the capacity."""
    blur: float
    ranks: Array
    """Scratch space under a capacity, for the logits by which calls are ranked and for their weights."""


@inlined
def logit(chance: float) -> float:
    return math.log(max(chance, 1e-300) / max(1 - chance, 1e-300))


@inlined
def logistic(logits: Any) -> Any:
    return chance_of(logits * (1 / LN2))


@subroutine
def mean_payoff_and_cost(
    judging: Judging, protocol: Protocol, scored: Array, cutoff: float
) -> tuple[float, float]:
    """Those of the scored rows. The cutoff, a logit, rises until the calls fit in the capacity."""
    low = min(cutoff, protocol.threshold)
    payoff, called, cost = _means(judging, protocol, scored, cutoff, low)
    if called <= judging.capacity:
        return payoff, cost
    ranks = protocol.ranks
    low, high = _bracket(ranks[0], ranks[1], judging.capacity, low, low + _WIDEST_SEARCH, _HALVINGS)
    payoff, called, _ = _means(judging, protocol, scored, cutoff, low)
    payoff_above, called_above, _ = _means(judging, protocol, scored, cutoff, high)
    # Rows that tie at the cutoff share what room is left.
    part = (judging.capacity - called_above) / max(called - called_above, 1e-12)
    return payoff_above + max(part, 0.0) * (payoff - payoff_above), cost


@subroutine
def _means(
    judging: Judging, protocol: Protocol, scored: Array, cutoff: float, floor: float
) -> tuple[float, float, float]:
    """The payoff, the share called positive and the cost, when no call is made below the floor."""
    logits, ranges, blur = protocol.logits, protocol.ranges, protocol.blur
    early, last = max(protocol.threshold, floor), max(cutoff, floor)
    rows = called = payoff = cost = load(judging.weights, 0) * 0.0
    for start in range(0, len(scored), LANES):
        weight, offset = load(judging.weights, start) * load(scored, start), load(protocol.offsets, start)
        reached, going = load(logits[0], start), weight * 0.0 + 1.0
        for stage in range(1, len(logits)):
            going = if_above(reached - offset, ranges[stage, 0], going, 0.0)
            going = if_above(reached - offset, ranges[stage, 1], 0.0, going)
            reached = if_above(going, 0.5, load(logits[stage], start), reached)
            cost = cost + weight * going * protocol.prices[stage]
        excess = reached - offset - if_above(going, 0.5, last, early)
        call, outcome = if_above(excess, 0.0, 1.0, 0.0), load(judging.outcome, start)
        if judging.capacity < 1:
            store(protocol.ranks[0], start, if_above(excess, 0.0, reached - offset, _NEVER))
            store(protocol.ranks[1], start, weight)
        hit = outcome * call
        if blur > 1e-4:
            smoothed = logistic(excess * (1 / blur))
            hit = logistic(reached) * (call - smoothed) + outcome * smoothed
        gain = hit * load(judging.stakes, start) - call * load(judging.alarms, start)
        rows, called = rows + weight, called + weight * call
        payoff = payoff + weight * (load(judging.uncalled, start) + gain)
    count = np.float64(total(rows))
    return (
        judging.mean_uncalled + total(payoff) / count,
        total(called) / count,
        protocol.prices[0] + total(cost) / count,
    )


@subroutine
def best_cutoff(
    judging: Judging,
    cutoff_rule: CutoffRule,
    protocol: Protocol,
    judged: Array,
    scratch: Array,
    gains: Floats,
) -> float:
    """The candidate that pays best on the judged rows at the last stage. `scratch` is two rows of uint32."""
    bins, row_gains, logits = scratch[0], viewed(scratch[1], np.float32), protocol.logits[-1]
    for start in range(0, len(judged), LANES):
        chance = logistic(load(logits, start) - load(protocol.offsets, start))
        store(bins, start, ceiling(100.0 * chance) + if_above(chance, cutoff_rule.favorite, 1.0, 0.0))
        gain = load(judging.outcome, start) * load(judging.stakes, start) - load(judging.alarms, start)
        store(row_gains, start, gain * load(judging.weights, start) * load(judged, start))
    for position in range(gains.shape[1]):
        gains[0, position] = gains[1, position] = 0.0
    # Two tallies, so that neighbours in one bin do not wait for each other.
    for row in range(0, len(judged), 2):
        gains[0, bins[row]] += row_gains[row]
        gains[1, bins[row + 1]] += row_gains[row + 1]
    forgone = size = 0.0
    for position in range(gains.shape[1]):
        size += abs(gains[0, position] + gains[1, position])
        forgone += gains[0, position] + gains[1, position]
        gains[0, position] = forgone
    chosen = cutoff_rule.candidates[0]
    for position in cutoff_rule.candidates:
        if gains[0, position] < gains[0, chosen] - 1e-7 * size:
            chosen = position
    return cutoff_rule.cutoffs[chosen]


@subroutine
def least_benefit(judging: Judging, logits: Array, benefits: Array) -> float:
    """The expected benefit that no more rows exceed than the capacity allows. `benefits` is scratch space."""
    for start in range(0, len(logits), LANES):
        stakes, alarms = load(judging.stakes, start), load(judging.alarms, start)
        store(benefits, start, logistic(load(logits, start)) * stakes - alarms)
    weights, capacity = judging.weights, judging.capacity
    if _weight_above(benefits, weights, 0.0) <= capacity * _weight_above(benefits, weights, -math.inf):
        return 0.0
    return _bracket(benefits, weights, capacity, 0.0, judging.largest_miss, 2 * _HALVINGS - 1)[1]


@subroutine
def _bracket(
    values: Array, weights: Array, share: float, low: float, high: float, halvings: int
) -> tuple[float, float]:
    """Narrow the range of the value that this share of the weight exceeds."""
    whole = _weight_above(values, weights, -math.inf)
    for _ in range(halvings):
        middle = (low + high) / 2
        if _weight_above(values, weights, middle) / whole > share:
            low = middle
        else:
            high = middle
    return low, high


@subroutine
def _weight_above(values: Array, weights: Array, bound: float) -> float:
    sums = load(weights, 0) * 0.0
    for start in range(0, len(values), LANES):
        sums = sums + if_above(load(values, start), bound, load(weights, start), 0.0)
    return float(np.float64(total(sums)))
