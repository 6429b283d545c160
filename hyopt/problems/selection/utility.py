"""The kernel that takes subsets through splits, fits and cutoffs to their payoffs."""

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import kernel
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
from hyopt.problems.selection.fit import fit, set_anchor
from hyopt.problems.selection.likelihood import round_coefficients
from hyopt.problems.selection.splits import VALIDATION, Strata, draw_split
from hyopt.problems.selection.work import gather

PAYOFF, CUTOFF = range(2)


@kernel(_nrt=True, fastmath={"reassoc", "contract", "nsz"})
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
    rows, padded = design.row_count, design.columns.shape[1]
    everyone, modeling = np.zeros(padded, np.uint8), np.zeros(padded, np.uint8)
    for row in range(rows):
        everyone[row] = 1
    chosen, slots = np.empty(len(design.columns), np.int64), np.empty(padded, np.uint32)
    calls = np.empty((TALLIES, 2, 2, BINS), np.int32)
    coefficients = np.empty(0)
    done = 0
    for index in range(len(subsets)):
        work = gather(design, chosen[: select_columns(design, subsets[index], chosen)])
        fit(work, everyone, np.bool_(False))
        set_anchor(work, everyone)
        blocks, coefficients, rounded = work.blocks, work.current.coefficients, work.rounded
        for number in range(first[index], first[index] + counts[index]):
            if len(given):
                for row in range(rows):
                    modeling[row] = given[number, strata.order[row]]
            else:
                draw_split(strata, streams[index], number, modeling)
            fit(work, modeling, np.bool_(True))
            coefficients[0] += prevalence_shift(decision, blocks, modeling)
            round_coefficients(coefficients, rounded)
            count_calls(decision, blocks, modeling, rounded, slots[:rows], calls)
            position = choose_cutoff(decision, calls[0, decision.judged_on])
            scores[CUTOFF, done] = decision.cutoffs[position]
            scores[PAYOFF, done] = mean_payoff(decision, calls[0, VALIDATION], position)
            done += 1
    return scores, coefficients
