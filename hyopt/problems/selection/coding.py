"""How a variable becomes the columns of a regression, learnt from some rows and applied to any."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats
from hyopt.core.errors import InputError
from hyopt.problems.selection.cells import Cells, level_key, quoted
from hyopt.problems.selection.limits import MAX_LEVELS, check_limit

Kind = Literal["number", "yes/no", "category"]


@dataclass(frozen=True, eq=False)
class Column:
    """A variable's values: numbers with NaN for missing, or positions in `levels` with -1 for missing."""

    name: str
    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()

    @property
    def missing(self) -> Flags:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows])


def read_column(cells: Cells, categorical: bool) -> Column:
    """Decide what kind of variable a column holds, or refuse it where that is in doubt."""
    if not categorical and cells.is_numeric:
        values = cells.numbers(", or list the column under categorical or exclude")
        return Column(cells.name, "yes/no" if cells.is_yes_no else "number", values)
    codes, levels = cells.levels()
    advice = "If it is an identifier, a date or free text, exclude it; otherwise merge its rare levels."
    check_limit(f"Column {quoted(cells.name)}", len(levels), MAX_LEVELS, "different values", advice)
    if not categorical and len({level.casefold() for level in levels}) < len(levels):
        raise InputError(
            f"Column {quoted(cells.name)} has short codes that differ only in letter case. "
            "Spell them alike, or list the column under categorical to keep them apart."
        )
    return Column(cells.name, "category", codes.astype(np.int8), levels)


@dataclass(frozen=True)
class Coding:
    """A number is itself, with the median where it is missing. A category is one dummy for each level
    but the first, which is the commonest. Either gets an indicator if it had missing values.
    """

    name: str
    kind: Kind
    has_missing: bool
    median: float = 0.0
    levels: tuple[str, ...] = ()

    @classmethod
    def learn(cls, column: Column) -> "Coding":
        missing = column.missing
        present = column.values[~missing]
        has_missing = bool(missing.any() and len(present))
        if column.kind != "category":
            return cls(
                column.name, column.kind, has_missing, float(np.median(present)) if len(present) else 0
            )
        counts = np.bincount(present)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return cls(column.name, column.kind, has_missing, levels=tuple(column.levels[code] for code in order))

    @property
    def terms(self) -> list[str]:
        """The name of each column."""
        own = (
            [f"{self.name} = {level}" for level in self.levels[1:]]
            if self.kind == "category"
            else [self.name]
        )
        return own + [f"{self.name} is missing"] * self.has_missing

    def read(self, cells: Cells) -> Column:
        """Read new rows as the kind of variable that this is."""
        if self.kind == "category":
            return Column(self.name, self.kind, *cells.levels())
        return Column(self.name, self.kind, cells.numbers())

    def encode(self, column: Column) -> Floats:
        """The columns in original units, as (terms, rows). A level never seen counts as the first."""
        missing = column.missing
        if self.kind == "category":
            own = self._positions(column) == np.arange(1, len(self.levels))[:, None]
        else:
            own = np.where(missing, self.median, column.values)[None]
        return np.vstack([own, missing] if self.has_missing else [own], dtype=np.float64)

    def unseen(self, column: Column) -> Flags:
        """The rows that hold a level that this coding has never seen."""
        if self.kind != "category":
            return np.zeros(len(column.values), dtype=bool)
        return (self._positions(column) < 0) & ~column.missing

    def _positions(self, column: Column) -> Array:
        known = {level_key(level): position for position, level in enumerate(self.levels)}
        return np.array([*(known.get(level_key(level), -1) for level in column.levels), -1])[column.values]
