"""How a variable becomes the columns of a regression, learnt from some rows and applied to any."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats
from hyopt.tables.cells import Cells, level_key
from hyopt.tables.limits import MAX_LEVELS, check_limit
from hyopt.tables.messages import NeedsCategorical, quoted
from hyopt.tables.taming_and_bends import Knots, Taming, bend, learn_shape

Kind = Literal["number", "yes/no", "category"]
OTHER = "(rare levels)"

_DATE = r"(?i)^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[-/ ][a-z]{3,9}[-/ ]\d{2,4}|\d{4}-(0[1-9]|1[0-2])$|\d\d?:\d\d)"
_BAND = r"^[<>≤≥]=?\s*\d|^\d+\s*\+|^[\[(]?\$?[\d.,]+\s*(-|–|to|,\s)\s*\$?\d"


@dataclass(frozen=True, eq=False)
class Column:
    """A variable's values: numbers with NaN for missing, or positions in `levels` with -1 for missing."""

    name: str
    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()
    percent: float | None = None
    """What `1%` was read as, if any cell has that sign."""
    f_is_false: bool = False
    """Whether it spells yes and no as T and F."""

    @property
    def missing(self) -> Flags:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, rows: Array | slice) -> Column:
        return replace(self, values=self.values[rows])

    def filled_in(self) -> Column:
        if not len(present := self.values[~self.missing]):
            return self
        usual = np.bincount(present).argmax() if self.kind == "category" else np.median(present)
        return replace(self, values=np.where(self.missing, usual, self.values).astype(self.values.dtype))


def read_column(cells: Cells, categorical: bool) -> Column:
    """Decide what kind of variable a column holds, or refuse it where that is in doubt."""
    if not categorical and cells.is_numeric:
        _refuse_dates_and_bands(cells)
        values = cells.numbers(", or list the column under categorical")
        if cells.is_yes_no:
            return Column(cells.name, "yes/no", values, f_is_false=bool(cells.matches("^[tfTF]$").any()))
        return Column(
            cells.name, "number", values, percent=cells.sheet.percent if cells.has_percent else None
        )
    codes, levels = cells.levels()
    advice = "If it is an identifier, a date or free text, exclude it; otherwise merge its rare levels."
    check_limit(f"Column {quoted(cells.name)}", len(levels), MAX_LEVELS, "different values", advice)
    if not categorical and len({level.casefold() for level in levels}) < len(levels):
        raise NeedsCategorical(
            f"Column {quoted(cells.name)} has short codes that differ only in letter case. "
            "Spell them alike, or list the column under categorical to keep them apart."
        )
    return Column(cells.name, "category", codes.astype(np.int8), levels)


def _refuse_dates_and_bands(cells: Cells) -> None:
    """Both look like miswritten numbers, but there is no cell to correct."""
    values, words = cells.parsed
    if words.sum() <= np.isfinite(values).sum():
        return
    if 2 * (dates := cells.matches(_DATE)).sum() > words.sum():
        advice = "and holds dates or times. Turn them into a number, such as an age or a count of days."
        raise cells.fault(int(dates.argmax()), advice)
    # Open ends alone, among plain numbers, are a laboratory's limits.
    if (bands := cells.matches(_BAND)).any() and not np.isfinite(values).any():
        advice = "and holds bands. List it under categorical, or give each band a number."
        raise cells.fault(int(bands.argmax()), advice, NeedsCategorical)


@dataclass(frozen=True)
class ColumnCoding:
    """A number is itself, with the median where it is missing. A category is one dummy for each level
    but the first, which is the commonest. Either gets an indicator if it had missing values.

    No term rests on a few rows, whose outcomes its coefficient would give away. So rare levels are not
    named: they share one dummy or, if they are few even together, count as the first level.
    """

    name: str
    kind: Kind
    has_missing: bool
    median: float = 0.0
    levels: tuple[str, ...] = ()
    has_other: bool = False
    """Whether the levels that are not listed share a dummy."""
    has_slope: bool = True
    """False for a number that all but a few rows share."""
    taming: Taming | None = None
    knots: Knots | None = None
    """Those of a bend, after any taming."""

    @classmethod
    def learn(cls, column: Column, min_rows: int, weighted: Column | None = None) -> ColumnCoding:
        """`weighted` has the rows in proportion to their weights. What is rare is counted in real rows."""
        missing, weighted = column.missing, weighted or column
        present, typical = column.values[~missing], weighted.values[~weighted.missing]
        has_missing = min(int(missing.sum()), len(present)) >= min_rows
        if column.kind != "category":
            median = float(np.median(typical)) if len(typical) else 0
            has_slope = not 0 < np.count_nonzero(present != median) < min_rows
            return cls(column.name, column.kind, has_missing, median, has_slope=has_slope)
        counts = np.bincount(present)
        commonest = np.argsort(-np.bincount(typical, minlength=len(counts)), kind="stable")
        levels = tuple(column.levels[code] for code in commonest if counts[code] >= min_rows)
        has_other = bool(levels and counts[counts < min_rows].sum() >= min_rows)
        return cls(column.name, column.kind, has_missing, levels=levels, has_other=has_other)

    def shaped(self, column: Column, outcome: Flags) -> ColumnCoding:
        """This coding as the robust model has it."""
        if self.kind != "number" or not self.has_slope:
            return self
        taming, knots = learn_shape(column.values[~column.missing], outcome[~column.missing])
        return replace(self, taming=taming, knots=knots)

    @property
    def terms(self) -> list[str]:
        """The name of each column."""
        if self.kind == "category":
            own = [f"{self.name} = {level}" for level in [*self.levels[1:], *[OTHER] * self.has_other]]
        else:
            own = [self.name + " (tamed)" * bool(self.taming)] * self.has_slope + [
                f"{self.name} (bend)"
            ] * bool(self.knots)
        return own + [f"{self.name} is missing"] * self.has_missing

    @property
    def is_curved(self) -> bool:
        return bool(self.taming or self.knots)

    @property
    def roles(self) -> list[str]:
        """For each term: slope, bend or dummy."""
        curve = [] if self.kind == "category" else ["slope"] * self.has_slope + ["bend"] * bool(self.knots)
        return curve + ["dummy"] * (len(self.terms) - len(curve))

    def read(self, cells: Cells) -> Column:
        """Read new rows as the kind of variable that this is."""
        if self.kind == "category":
            return Column(self.name, self.kind, *cells.levels())
        return Column(self.name, self.kind, cells.numbers())

    def encode(self, column: Column) -> Floats:
        """The columns in original units, as (terms, rows). A level never seen counts as a rare one."""
        missing = column.missing
        if self.kind == "category":
            positions = self.positions(column)
            own = [positions == position for position in range(1, len(self.levels))]
            own += [(positions < 0) & ~missing] * self.has_other
        else:
            values = np.where(missing, self.median, column.values)
            values = self.taming(values) if self.taming else values
            own = [values] * self.has_slope + ([bend(values, self.knots)] if self.knots else [])
        return np.array(own + [missing] * self.has_missing, np.float64).reshape(len(self.terms), len(missing))

    def unseen(self, column: Column) -> Flags:
        """The rows that hold a level that this coding does not list."""
        if self.kind != "category":
            return np.zeros(len(column.values), dtype=bool)
        return (self.positions(column) < 0) & ~column.missing

    def positions(self, column: Column) -> Array:
        known = {level_key(level): position for position, level in enumerate(self.levels)}
        return np.array([*(known.get(level_key(level), -1) for level in column.levels), -1])[column.values]
