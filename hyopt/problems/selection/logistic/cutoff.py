"""The rules by which a cutoff is chosen."""

import math
from numbers import Real
from typing import NamedTuple, get_args

import numpy as np

from hyopt.core.arrays import Flags, Floats, Ints
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.simd import LANES, load, total
from hyopt.problems.selection.cases import Cases
from hyopt.problems.selection.logistic.workspace import Workspace
from hyopt.problems.selection.models import Cutoff, CutoffName
from hyopt.problems.selection.payoff import benefits, error_losses
from hyopt.problems.selection.splits import MODELING, VALIDATION

BINS = 103
"""A row's bin is the number of cutoffs that its probability exceeds, out of 102."""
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
def prevalence_shift(cutoff_rule: CutoffRule, work: Workspace) -> float:
    """What moves the intercept from the fitted rows' rate of positives to the population's."""
    if not cutoff_rule.prevalence:
        return 0.0
    rows, excess = 0.0, 0.0
    for row in range(0, len(work.weights), LANES):
        rows += total(load(work.weights, row))
        excess += total(load(work.weights, row) * load(work.matrix.values, row))
    return math.log(cutoff_rule.prevalence / (1 - cutoff_rule.prevalence) * (rows + excess) / (rows - excess))
