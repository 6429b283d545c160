"""From fitted coefficients to a cutoff, and to the payoff of the calls that it makes."""

import math
from numbers import Real
from typing import NamedTuple, get_args

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.simd import LANES, ceiling, if_above, load, store, total
from hyopt.problems.selection.cases import Cases
from hyopt.problems.selection.logistic.likelihood import block_logits, odds, weighted
from hyopt.problems.selection.logistic.workspace import Workspace
from hyopt.problems.selection.models import Cutoff, CutoffName
from hyopt.problems.selection.payoff import benefits, error_losses
from hyopt.problems.selection.splits import MODELING, VALIDATION

BINS = 103
"""A row's bin is the number of cutoffs that its probability exceeds, out of 102."""
TALLIES = 2
_CAUTION = 1.25
"""The standard errors by which another cutoff must pay more than the break-even threshold."""


class CutoffRule(NamedTuple):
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


def build_cutoff_rule(cases: Cases, cutoff: Cutoff) -> CutoffRule:
    """Check the settings, and put them in the form that kernels read."""
    if isinstance(cutoff, str):
        if cutoff not in (rules := get_args(CutoffName)):
            raise unknown_name("cutoff rule", cutoff, rules)
    elif not (isinstance(cutoff, Real) and 0 <= cutoff <= 1):
        raise InputError(
            f"cutoff={cutoff!r} must be cautious, modeling, validation, payoff or a number from 0 to 1."
        )
    elif cases.payoffs_differ:
        raise InputError(
            "With a payoff from a column, each case has its own threshold. Leave the cutoff out."
        )
    favorite = cases.break_even if isinstance(cutoff, str) else float(cutoff)
    cutoffs = np.sort(np.append(np.arange(101) / 100, favorite))
    nearest = np.argsort(np.abs(cutoffs - favorite).round(12), kind="stable")
    return CutoffRule(
        cutoffs,
        favorite,
        nearest if cutoff in ("modeling", "validation") else nearest[:1],
        VALIDATION if cutoff == "validation" else MODELING,
        np.ascontiguousarray(cases.mean_payoffs),
        float(cases.prevalence or 0),
    )


def cautious_cutoff(probabilities: Floats, cases: Cases, rows: Flags) -> float:
    """The cutoff whose lead over the break-even threshold is largest on some rows, less `_CAUTION` errors.

    The errors are those that the lead would have if the threshold were right.
    """
    break_even, weights, (miss, alarm) = cases.break_even, cases.shares * rows, error_losses(cases.payoffs)
    odds = break_even / (1 - break_even) * np.exp(np.arange(-30, 31) / 10)
    cutoffs = odds / (1 + odds)
    bins, middle = np.searchsorted(cutoffs, probabilities), len(cutoffs) // 2
    # What the rows at or below each cutoff would gain by a positive call, and the variance of that.
    gains = np.bincount(
        bins, weights * benefits(cases.payoffs, cases.outcome.astype(float)), len(cutoffs) + 1
    ).cumsum()[:-1]
    variances = np.bincount(bins, weights**2 * np.abs(miss * alarm), len(cutoffs) + 1).cumsum()[:-1]
    leads = gains[middle] - gains - _CAUTION * np.sqrt(np.abs(variances - variances[middle]))
    best = np.flatnonzero(leads == leads.max())
    return rounded_chance(cutoffs[best[len(best) // 2]]) if leads.max() > 0 else break_even


def rounded_chance(chance: float) -> float:
    """To three digits of its distance from 0 or 1, so that a rule applies the threshold that it shows."""
    return round(float(chance), 2 - math.floor(math.log10(max(min(chance, 1 - chance), 1e-12))))


@subroutine
def prevalence_shift(cutoff_rule: CutoffRule, work: Workspace, modeling: Array) -> float:
    """What moves the intercept from the modeling rows' rate of positives to the population's."""
    if not cutoff_rule.prevalence:
        return 0.0
    rows, excess = 0.0, 0.0
    for number in range(len(work.blocks)):
        weight = weighted(load(modeling, number * LANES), work.weights, number * LANES)
        rows += total(weight)
        excess += total(weight * load(work.blocks[number], 0))
    return math.log(cutoff_rule.prevalence / (1 - cutoff_rule.prevalence) * (rows + excess) / (rows - excess))


@subroutine
def count_calls(
    cutoff_rule: CutoffRule, blocks: Array, modeling: Array, rounded: Array, slots: Array, counts: Array
) -> None:
    """Fill `counts[0, side, class, i]` with the number of rows whose probability is at most cutoff i.

    `slots` is scratch space with one entry for each row, and room to fill the last block.
    """
    logits, flat = slots.view(np.float32), counts.reshape(-1)
    for slot in range(len(flat)):
        flat[slot] = 0
    # The three stages work on successive blocks, so that none waits for the one before.
    for number in range(len(blocks) + 2):
        if number < len(blocks):
            store(logits, number * LANES, block_logits(blocks[number], rounded))
        if 0 < number <= len(blocks):
            signs, start = load(blocks[number - 1], 0), (number - 1) * LANES
            probability = 1.0 / (1.0 + odds(0.0 - load(logits, start) * signs))
            exceeded = ceiling(100.0 * probability) + if_above(probability, cutoff_rule.favorite, 1.0, 0.0)
            section = if_above(signs, 0.0, 0.0, 1.0 * BINS) + load(modeling, start) * (2.0 * BINS)
            store(slots, start, section + exceeded)
        if number >= 2:
            ready = slots[(number - 2) * LANES :]
            if len(ready) >= LANES:
                # Neighbouring rows often share a slot, and would wait for each other in a single tally.
                for row in range(LANES):
                    flat[ready[row] + np.uint64(row % TALLIES * 4 * BINS)] += 1
            else:
                for row in range(len(ready)):
                    flat[ready[row]] += 1
    for section in range(4):
        running = 0
        for slot in range(section * BINS, (section + 1) * BINS):
            for tally in range(TALLIES):
                running += flat[slot + tally * 4 * BINS]
            flat[slot] = running


@subroutine
def choose_cutoff(cutoff_rule: CutoffRule, counts: Array) -> int:
    """The position of the candidate that pays best on one side's counts."""
    negative_weight, positive_weight = _case_weights(cutoff_rule, counts)
    saved = negative_weight * (cutoff_rule.payoffs[0, 0] - cutoff_rule.payoffs[0, 1])
    missed = positive_weight * (cutoff_rule.payoffs[1, 1] - cutoff_rule.payoffs[1, 0])
    rounding = 1e-13 * (saved * counts[0, -1] + missed * counts[1, -1])
    chosen, best = cutoff_rule.candidates[0], -np.inf
    for position in cutoff_rule.candidates:
        gain = saved * counts[0, position] - missed * counts[1, position]
        if gain > best + rounding:
            chosen, best = position, gain
    return chosen


@subroutine
def mean_payoff(cutoff_rule: CutoffRule, counts: Array, position: int) -> float:
    """The payoff for each case on one side's counts, at the cutoff in this position."""
    mean = 0.0
    for truth, weight in enumerate(_case_weights(cutoff_rule, counts)):
        cleared, called = counts[truth, position], counts[truth, -1] - counts[truth, position]
        mean += weight * (cleared * cutoff_rule.payoffs[truth, 0] + called * cutoff_rule.payoffs[truth, 1])
    return mean


@inlined
def _case_weights(cutoff_rule: CutoffRule, counts: Array) -> tuple[float, float]:
    """The share of the population that one negative row and one positive row stand for."""
    negatives, positives = counts[0, -1], counts[1, -1]
    if cutoff_rule.prevalence:
        return (1 - cutoff_rule.prevalence) / negatives, cutoff_rule.prevalence / positives
    return 1 / (negatives + positives), 1 / (negatives + positives)
