"""Stops for columns that nobody means as candidates: identifiers, and those that give away the outcome."""

import re

import numpy as np

from hyopt.core.arrays import Array, Flags
from hyopt.tables.coding import Column

GIVEAWAY = 0.95
"""Sensitivity + specificity − 1 from which one column is too good to be true."""
RULED_OUT = 50
"""So many rows of a class, expected among those that share a value and all but absent, are no chance."""

_ID_NAME = re.compile(r"(?i:(^|[\W_]|pt|pat|patient|subj|subject|case|record)(id|mrn|ssn)$)|[a-z]I[dD]$")


def suspicion(column: Column, outcome: Flags) -> str:
    """Why a column is unlikely to be meant as a candidate, if it is."""
    identifies = is_identifier(column)
    leak = "If it is known before the outcome, give costs that list it."
    if not (identifies and column.kind == "category") and gives_away(column, outcome):
        return f"all but gives away the outcome. {leak}"
    if identifies:
        return "looks like an identifier. If it is a measurement, give costs that list it."
    if rows := rows_ruled_out(column, outcome):
        return f"rules out one class of the outcome in {rows:,} rows. {leak}"
    return ""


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


def rows_ruled_out(column: Column, outcome: Flags) -> int:
    """The most rows that share a value, or lack one, and so cannot be of one class. Few count as 0."""
    codes = np.unique(column.values, return_inverse=True)[1]
    rows, most = np.bincount(codes), 0
    is_common = rows >= min(len(outcome) / 10, 1000)  # An honest measurement can settle a small group.
    for of_class in (outcome, ~outcome):
        expected, found = rows * of_class.mean(), np.bincount(codes, of_class)
        most = int(rows[is_common & (expected >= RULED_OUT) & (100 * found <= expected)].max(initial=most))
    return most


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
