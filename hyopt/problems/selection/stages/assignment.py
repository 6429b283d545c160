"""From a subset to stages: order its variables by what they tell for their price, and cut the order."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import allocating, subroutine
from hyopt.core.jit.references import referenced
from hyopt.problems.selection.costs_and_limits import Pricing, price_of
from hyopt.problems.selection.logistic.design_matrix import Design
from hyopt.problems.selection.logistic.fit import YES
from hyopt.problems.selection.logistic.likelihood import sum_hessian
from hyopt.problems.selection.logistic.workspace import Workspace
from hyopt.problems.selection.stages.thresholds import doubtful_ranges, normal_below

_STAGE_CHARGE = 0.002
"""What a further stage must save, as a share of what the better constant call loses."""


@allocating
def assign_stages(
    design: Design,
    pricing: Pricing,
    subset: Array,
    work: Workspace,
    most: int,
    prior: float,
    threshold: float,
    stake: float,
) -> tuple[Ints, int]:
    """Each variable's stage from 1, or 0 outside the subset, and the number of stages.

    `work` holds the subset's fit on all rows. `prior` and `threshold` are logits, and
    `stake` is the two errors' losses together.
    """
    stages = subset.astype(np.int64)
    if most == 1 or stages.sum() < 2:
        return stages, 1
    order, variances, prices = _ordered(design, pricing, subset, work)
    shares = _shares_reaching(doubtful_ranges(threshold, variances, prices, stake), variances, prior)
    shares[: pricing.required.sum()] = 1
    rate, t = 1 / (1 + math.exp(-prior)), 1 / (1 + math.exp(-threshold))
    starts = _cheapest_cuts(prices, shares, most, _STAGE_CHARGE * stake * min(rate * (1 - t), (1 - rate) * t))
    stage = 0
    for place in range(len(order)):
        stage += starts[place]
        stages[order[place]] = stage
    return stages, stage


@allocating
def _ordered(design: Design, pricing: Pricing, subset: Array, work: Workspace) -> tuple[Ints, Floats, Floats]:
    """The variables in order, with the variance of the step that each gives the logit, and its price there.

    The next is always the one that explains most of the fitted logit's remaining variance for its price.
    """
    variables, coefficients = np.flatnonzero(subset), work.coefficients
    count, moments = len(coefficients), _second_moments(design, work)
    # The logit is a last column, so that sweeping out the others leaves what they do not explain of it.
    for j in range(count):
        for k in range(count):
            moments[count, j] += moments[max(j, k), min(j, k)] * coefficients[k]
    swept, ends = np.zeros(count, np.bool_), np.ones(len(variables) + 1, np.int64)
    for place, variable in enumerate(variables):
        ends[place + 1] = ends[place] + design.starts[variable + 1] - design.starts[variable]
    _sweep(moments, swept, 0)

    order, variances, prices = (
        np.empty(len(variables), np.int64),
        np.empty(len(variables)),
        np.empty(len(variables)),
    )
    paid, taken = np.zeros(len(pricing.group_cost), np.bool_), np.zeros(len(variables), np.bool_)
    spread, explained, told = 1 / (2 + 2 * math.cosh(design.base_logit)), 0.0, 0.0
    for position in range(len(variables)):
        best, merit = 0, -1.0
        for place, variable in enumerate(variables):
            if not taken[place]:
                gain = 0.0
                for j in range(ends[place], ends[place + 1]):
                    gain += _explained(moments, j)
                price = price_of(pricing, variables[place], paid)
                ratio = math.inf if pricing.required[variable] else gain / price if price else 1e300
                if ratio > merit:
                    best, merit = place, ratio
        for j in range(ends[best], ends[best + 1]):
            explained += _explained(moments, j)
            _sweep(moments, swept, j)
        # Steps with variance v within each class give the logit a variance of v + spread v².
        total = (math.sqrt(1 + 4 * spread * explained) - 1) / (2 * spread)
        order[position], variances[position], told = variables[best], total - told, total
        prices[position] = price_of(pricing, variables[best], paid)
        taken[best] = paid[pricing.group[variables[best]]] = True
    return order, variances, prices


@allocating
def _second_moments(design: Design, work: Workspace) -> Floats:
    """The lower triangle of the columns' mean products, with a spare row."""
    count = len(work.gradient)
    sums, shares = np.zeros((count + 1, count)), np.empty(len(design.everyone), np.float32)
    for row in range(len(shares)):
        shares[row] = 1 / design.row_count
    sum_hessian(referenced(work).matrix, shares, YES, work.single_parts, sums)
    return sums


@subroutine
def _explained(moments: Floats, column: int) -> float:
    return moments[-1, column] ** 2 / (max(moments[column, column], 0.0) + 1e-5)


@subroutine
def _sweep(moments: Floats, swept: Array, column: int) -> None:
    """Take what one column explains out of the others."""
    swept[column], pivot = True, max(moments[column, column], 0.0) + 1e-5
    for j in range(len(moments)):
        if j == len(swept) or not swept[j]:
            factor = moments[max(j, column), min(j, column)] / pivot
            for k in range(min(j + 1, len(swept))):
                if not swept[k]:
                    moments[j, k] -= factor * moments[max(k, column), min(k, column)]


@allocating
def _shares_reaching(ranges: Floats, variances: Floats, prior: float) -> Floats:
    """About the share of cases that would go on to each variable, if each were a stage."""
    shares, told, rate = np.ones(len(variances)), 1e-12, 1 / (1 + math.exp(-prior))
    for place in range(1, len(shares)):
        told += variances[place - 1]
        inside = 0.0
        for mean, weight in ((prior + told / 2, rate), (prior - told / 2, 1 - rate)):
            low, high = (
                (ranges[place, 0] - mean) / math.sqrt(told),
                (ranges[place, 1] - mean) / math.sqrt(told),
            )
            inside += weight * (normal_below(high) - normal_below(low))
        shares[place] = min(shares[place - 1], inside)
    return shares


@allocating
def _cheapest_cuts(prices: Floats, shares: Floats, most: int, charge: float) -> Array:
    """Flag the places at which stages begin. A stage costs its prices times the share that reaches its first."""
    count = len(prices)
    # Entry (s, i) is for collecting the variables from i on in at most s + 1 stages.
    costs, ends = np.zeros((min(most, count), count + 1)), np.full((min(most, count), count), count)
    for spare in range(len(costs)):
        for first in range(count):
            costs[spare, first], price = math.inf, 0.0
            for end in range(first + 1, count + 1):
                price += prices[end - 1]
                if spare or end == count:
                    cost = shares[first] * price + (charge + costs[spare - 1, end] if end < count else 0.0)
                    if cost <= costs[spare, first]:
                        costs[spare, first], ends[spare, first] = cost, end
    starts, first = np.zeros(count, np.bool_), 0
    for spare in range(len(costs) - 1, -1, -1):
        if first < count:
            starts[first], first = True, ends[spare, first]
    return starts
