"""Stops for columns that nobody means as candidates: identifiers, and those that give away the outcome."""

import re

import numpy as np

from hyopt.core.arrays import Array, Flags
from hyopt.problems.selection.coding import Column

GIVEAWAY = 0.95
"""Sensitivity + specificity − 1 from which one column is too good to be true."""

_ID_NAME = re.compile(r"(?i:(^|[\W_]|pt|pat|patient|subj|subject|case|record)(id|mrn|ssn)$)|[a-z]I[dD]$")


def is_identifier(column: Column) -> bool:
    """Tell whether a column names its rows, as against measuring them."""
    present = column.values[~column.missing]
    count, distinct = len(present), np.unique(present)
    if count < 10 or (distinct % 1).any():
        return False
    if column.kind == "category":
        return len(distinct) > 0.9 * count
    if _ID_NAME.search(column.name):
        return len(distinct) > min(20, count / 2)
    if len(distinct) < 0.99 * count:
        return False
    # Whole numbers that were measured would have tied by chance, as birthdays do.
    expected_ties = count**2 / (2 * (distinct[-1] - distinct[0] + 1))
    long_codes = distinct[0] >= 1e6 and int(np.log10(distinct[0])) == int(np.log10(distinct[-1]))
    return bool(
        expected_ties > 10 + 3 * (count - len(distinct)) or long_codes or (np.diff(present) == 1).all()
    )


def gives_away(column: Column, outcome: Flags) -> bool:
    """Tell whether a threshold on a column, or a set of its levels, all but separates the classes."""
    missing = column.missing
    # Summed over the rows that a rule calls positive, this is its sensitivity + specificity − 1.
    merit = np.where(outcome, 1 / outcome.sum(), -1 / (~outcome).sum())
    distinct, codes = np.unique(column.values[~missing], return_inverse=True)
    by_value: Array = np.bincount(codes, merit[~missing], minlength=1)
    if len(distinct) <= min(30, len(outcome) / 10) or column.kind == "category":
        best = by_value.clip(min=0).sum()
    else:
        best = max(by_value.cumsum().max(), by_value[::-1].cumsum().max(), 0)
    return bool(best + max(merit[missing].sum(), 0) >= GIVEAWAY)
