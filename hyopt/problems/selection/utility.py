"""The kernel that takes subsets through splits, fits and cutoffs to their payoffs."""

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import kernel
from hyopt.problems.selection.cutoff import (
    BINS,
    VALIDATION,
    Decision,
    choose_cutoff,
    count_calls,
    mean_payoff,
    prevalence_shift,
)
from hyopt.problems.selection.design import GROUP, TILE, Design, select_columns
from hyopt.problems.selection.fit import TOLERANCE, Work, fit
from hyopt.problems.selection.likelihood import FAST_MATH, Rows
from hyopt.problems.selection.splits import Strata, draw_split

PAYOFF, CUTOFF, LOSS = range(3)
_START_TOLERANCE = 0.3  # Splits differ from the fit on all rows by about a standard error anyway.


@kernel(_nrt=True, fastmath=FAST_MATH)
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
    Returns the PAYOFF, CUTOFF and LOSS of each fit, as three rows, and the last fit's coefficients.
    """
    scores = np.empty((3, counts.sum()))
    everyone = np.zeros(len(design.tiles) * TILE, np.uint8)
    for row in range(design.row_count):
        everyone[row] = 1
    modeling = np.zeros(len(everyone), np.uint8)
    columns = np.empty(design.starts[-1] + GROUP, np.int64)
    scratch = np.empty((4, TILE), np.float32)
    rows = Rows(scratch[0], scratch[1], scratch[2], scratch[3], np.empty(TILE))
    calls = np.empty((2, 2, BINS), np.int32)
    coefficients = np.empty(0)
    done = 0
    for index in range(len(subsets)):
        count = select_columns(design, subsets[index], columns)
        width = count + -count % GROUP
        v = np.zeros((7 + count, width))
        work = Work(columns[:width], count, rows, v[0], v[1], v[2], v[3], v[4], v[7:])
        start, coefficients = v[5], v[6]
        start[0] = design.base_logit
        fit(design, everyone, start, _START_TOLERANCE, work)
        for number in range(first[index], first[index] + counts[index]):
            if len(given):
                for row in range(design.row_count):
                    modeling[row] = given[number, strata.order[row]]
            else:
                draw_split(strata, streams[index], number, modeling)
            for j in range(count):
                coefficients[j] = start[j]
            scores[LOSS, done] = fit(design, modeling, coefficients, TOLERANCE, work)
            coefficients[0] += prevalence_shift(decision, design, modeling)
            count_calls(decision, design, modeling, coefficients, work, calls)
            position = choose_cutoff(decision, calls[decision.judged_on])
            scores[CUTOFF, done] = decision.cutoffs[position]
            scores[PAYOFF, done] = mean_payoff(decision, calls[VALIDATION], position)
            done += 1
    return scores, coefficients
