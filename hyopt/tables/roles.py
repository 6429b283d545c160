"""The columns that say something about each case but predict nothing: its cluster, weight, time and money."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.tables.cells import Cells
from hyopt.tables.messages import quoted

MOST_COPIES = 100
"""Whole weights of a larger mean are a survey's, and taken as counts would overstate the evidence."""
_MOST_SAMPLED = 500_000


def read_clusters(cells: Cells) -> Ints:
    codes = cells.levels()[0]
    _refuse_blanks(cells, codes < 0, "cluster")
    return pd.factorize(codes)[0]


def read_amounts(cells: Cells) -> Floats:
    amounts = cells.numbers()
    _refuse_blanks(cells, np.isnan(amounts), "payoff")
    return amounts


def read_weights(cells: Cells) -> Floats:
    weights = cells.numbers()
    _refuse_blanks(cells, np.isnan(weights), "weight")
    if (weights < 0).any():
        raise cells.fault(int(weights.argmin()), "but a weight must be 0 or more.")
    if not weights.any():
        raise InputError(f"The weights in {quoted(cells.name)} are all zero.")
    return weights


def are_counts(weights: Floats) -> bool:
    return bool((weights % 1 == 0).all() and weights.mean() <= MOST_COPIES)


def as_copies(weights: Floats) -> Floats:
    """How many rows each weight stands for in a fit. Of weights that are no counts, only the ratios matter."""
    return weights if are_counts(weights) else weights / weights.mean()


def proportional_rows(copies: Floats) -> Ints:
    """Rows in proportion to their weights. Counts give each row just so many times."""
    count = min(round(copies.sum()), max(_MOST_SAMPLED, len(copies)))
    return np.searchsorted(copies.cumsum(), (np.arange(count) + 0.5) * (copies.sum() / count))


def read_times(cells: Cells) -> Array:
    """Numbers, or dates as datetime64."""
    _refuse_blanks(cells, cells.text.is_null().to_numpy(zero_copy_only=False), "time")
    if cells.series.dtype.kind != "M" and not cells.parsed[1].any():
        return cells.numbers()
    text = cells.text.to_pandas()
    with warnings.catch_warnings(action="ignore"):  # It warns where the day cannot come first.
        formats = {guess_datetime_format(text[0], dayfirst=first) for first in (False, True)} - {None}
    # After a year, nobody writes the day before the month.
    formats = {form for form in formats if not form.startswith("%Y") or "%d" not in form[:5]}
    readings = [
        pd.to_datetime(text, format=form, errors="coerce", utc=True) for form in ("ISO8601", *formats)
    ]
    if not (whole := [reading for reading in readings if reading.notna().all()]):
        row = int(max(readings, key=pd.Series.count).isna().argmax())
        raise cells.fault(
            row, "which is not a date like the others. Write dates as 2027-01-31, or use numbers."
        )
    if (differs := whole[0] != whole[-1]).any():
        raise cells.fault(
            int(differs.argmax()), "where the day or the month may come first. Write 2027-01-31."
        )
    return whole[0].dt.tz_localize(None).to_numpy("datetime64[s]")


def _refuse_blanks(cells: Cells, blank: Flags, role: str) -> None:
    if blank.any():
        place = cells.sheet.place(int(blank.argmax()))
        raise InputError(
            f"The {role} column {quoted(cells.name)} is blank in {place}. Every row needs a {role}."
        )
