"""The plain model's cutoff and payoff, from counts of the rows at or below each cutoff.

A row is one byte: its bin, plus `_POSITIVE` if it is positive. A count takes 64 rows at a time, and a search
needs only about a third of the counts.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import allocating, inlined, subroutine
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.simd import (
    LANES,
    ceiling,
    count_within,
    if_above,
    load,
    store,
    total,
    where_within,
    widened,
)
from hyopt.problems.selection.logistic.cutoff import BINS, CutoffRule
from hyopt.problems.selection.logistic.design_matrix import BLOCK, Design
from hyopt.problems.selection.logistic.likelihood import begin_logits, block_logits, chance_of
from hyopt.problems.selection.logistic.workspace import Workspace
from hyopt.problems.selection.splits import MODELING, VALIDATION

_POSITIVE, _ABSENT = 128, 127
_CUTOFFS = BINS - 1


class BinnedRows(NamedTuple):
    bins: Array
    """By side of the split and row. The other side's rows are `_ABSENT`."""
    weights: Array
    class_spans: Ints
    flags: Array
    """This and the rest are scratch space."""
    counts: Floats
    """Entry (class, i + 1) is for cutoff i, and the last row is for payoffs."""
    intervals: Ints
    tallies: Array


@allocating
def new_binned_rows(design: Design) -> BinnedRows:
    by_row = np.zeros((5, len(design.everyone)), np.uint8)
    return BinnedRows(
        by_row[:2],
        design.weights,
        design.class_spans,
        by_row[2:],
        np.zeros((3, BINS)),
        np.empty(4 * BINS, np.int64),
        np.empty(4 * 256, np.float32),
    )


@subroutine
def bin_rows(cutoff_rule: CutoffRule, work: Workspace, modeling: Array, binned: BinnedRows) -> None:
    """Sort the rows by the current coefficients."""
    matrix, logits, favorite = local_copy(work.matrix), work.errors, cutoff_rule.favorite
    modeling_bins, validation_bins = binned.bins[MODELING], binned.bins[VALIDATION]
    begin_logits(work.matrix, work.coefficients, logits)
    for row in range(0, len(modeling), BLOCK):
        first, second = block_logits(matrix, logits, row)
        store(validation_bins, row, _bins(first, load(matrix.values, row), favorite))
        store(validation_bins, row + LANES, _bins(second, load(matrix.values, row + LANES), favorite))
    for row in range(len(modeling)):
        own, is_modeling = validation_bins[row], modeling[row]
        modeling_bins[row] = own if is_modeling else np.uint8(_ABSENT)
        validation_bins[row] = np.uint8(_ABSENT) if is_modeling else own


@inlined
def _bins(logits: Any, signs: Any, favorite: float) -> Any:
    """The rows that fill the last block have no sign, and fall between the bins of the two classes."""
    probability, middle = chance_of(logits * signs), _POSITIVE / 2
    return ceiling(100.0 * probability) + if_above(probability, favorite, middle + 1, middle) - middle * signs


@subroutine
def choose_cutoff(cutoff_rule: CutoffRule, binned: BinnedRows) -> int:
    """The position of the candidate that pays best on the side that chooses, by branch and bound.

    No cutoff in an interval clears more negative rows than its upper end, or fewer positive ones than its lower.
    """
    if len(cutoff_rule.candidates) == 1:
        return cutoff_rule.candidates[0]
    side, payoffs, intervals = cutoff_rule.judged_on, cutoff_rule.payoffs, binned.intervals
    negatives, positives, gains = binned.counts[0], binned.counts[1], binned.counts[2]
    negatives[_CUTOFFS], positives[_CUTOFFS] = (
        _count(binned, side, 0, _CUTOFFS),
        _count(binned, side, 1, _CUTOFFS),
    )
    saved, missed = _case_weights(cutoff_rule, negatives[_CUTOFFS], positives[_CUTOFFS])
    saved, missed = saved * (payoffs[0, 0] - payoffs[0, 1]), missed * (payoffs[1, 1] - payoffs[1, 0])
    rounding = (1e-7 if len(binned.weights) else 1e-13) * (
        saved * negatives[_CUTOFFS] + missed * positives[_CUTOFFS]
    )
    for place in range(BINS):
        gains[place] = -math.inf
    best = gains[_CUTOFFS] = saved * negatives[_CUTOFFS] - missed * positives[_CUTOFFS]
    intervals[0], intervals[1], done, queued = 0, _CUTOFFS, 0, 2
    while done < queued:
        low, high = intervals[done], intervals[done + 1]
        if high - low > 1 and saved * negatives[high] - missed * positives[low] >= best - rounding:
            middle = (low + high) // 2 if done else min(cutoff_rule.candidates[0] + 1, high - 1)
            for truth in range(2):
                counts = binned.counts[truth]
                is_known = counts[low] == counts[high]
                counts[middle] = counts[low] if is_known else _count(binned, side, truth, middle - 1)
            gains[middle] = saved * negatives[middle] - missed * positives[middle]
            best = max(best, gains[middle])
            intervals[queued], intervals[queued + 1] = low, middle
            intervals[queued + 2], intervals[queued + 3] = middle, high
            queued += 4
        done += 2
    for position in cutoff_rule.candidates:
        if gains[position + 1] >= best - rounding:
            return position
    return cutoff_rule.candidates[0]


@subroutine
def validation_payoff(cutoff_rule: CutoffRule, binned: BinnedRows, position: int) -> float:
    """The payoff for each case, at the cutoff in this position."""
    cleared = _count(binned, VALIDATION, 0, position), _count(binned, VALIDATION, 1, position)
    return _payoff(
        cutoff_rule,
        cleared,
        (_count(binned, VALIDATION, 0, _CUTOFFS), _count(binned, VALIDATION, 1, _CUTOFFS)),
    )


@subroutine
def modeling_payoffs(cutoff_rule: CutoffRule, binned: BinnedRows) -> None:
    """Put the payoff for each case at every cutoff into the last row of `counts`."""
    bins, tallies = binned.bins[MODELING], binned.tallies
    weights = binned.weights
    for slot in range(len(tallies)):
        tallies[slot] = 0
    # Four tallies, so that neighbours in one bin do not wait for each other.
    for row in range(0, len(bins), 4):
        for turn in range(4):
            tallies[np.uint64(4 * bins[row + turn] + turn)] += weights[row + turn] if len(weights) else 1
    for truth in range(2):
        running = 0.0
        for position in range(_CUTOFFS):
            for turn in range(4):
                running += tallies[4 * (truth * _POSITIVE + position) + turn]
            binned.counts[truth, position + 1] = running
    counts = binned.counts
    for position in range(_CUTOFFS):
        cleared = counts[0, position + 1], counts[1, position + 1]
        counts[2, position] = _payoff(cutoff_rule, cleared, (counts[0, _CUTOFFS], counts[1, _CUTOFFS]))


@subroutine
def _count(binned: BinnedRows, side: int, truth: int, position: int) -> float:
    """The rows of one side and class whose probability is at most a cutoff, or their weight."""
    bins, weights, low = binned.bins[side], binned.weights, truth * _POSITIVE
    rows = range(binned.class_spans[truth, 0], binned.class_spans[truth, 1], BLOCK)
    if not len(weights):
        count = 0
        for row in rows:
            count += count_within(bins, row, low, low + position)
        return count
    first = second = load(weights, 0) * 0.0
    for row in rows:
        first = first + where_within(bins, row, low, low + position, load(weights, row))
        second = second + where_within(bins, row + LANES, low, low + position, load(weights, row + LANES))
    return total(widened(first + second, binned.counts))


@inlined
def _payoff(cutoff_rule: CutoffRule, cleared: Any, totals: Any) -> float:
    mean, payoffs = 0.0, cutoff_rule.payoffs
    for truth, weight in enumerate(_case_weights(cutoff_rule, totals[0], totals[1])):
        mean += weight * (
            cleared[truth] * payoffs[truth, 0] + (totals[truth] - cleared[truth]) * payoffs[truth, 1]
        )
    return mean


@inlined
def _case_weights(cutoff_rule: CutoffRule, negatives: float, positives: float) -> tuple[float, float]:
    """The share of the population that one negative row and one positive row stand for."""
    if cutoff_rule.prevalence:
        return (1 - cutoff_rule.prevalence) / negatives, cutoff_rule.prevalence / positives
    return 1 / (negatives + positives), 1 / (negatives + positives)
