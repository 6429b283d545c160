"""What a variable's values were like when a rule was fitted, against which new rows are checked."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from hyopt.core.arrays import Flags, Floats
from hyopt.core.errors import InputError
from hyopt.tables.cells import YES_NO, Cells, level_key
from hyopt.tables.coding import Column, ColumnCoding
from hyopt.tables.limits import PERCENT
from hyopt.tables.messages import quoted

_TRIMMED = 4
"""The most values that a range leaves out at each end, so that it tells nothing of an outlying row."""
_IMPLAUSIBLE = 1e-3
"""A share of unseen levels that chance gives less often than this is refused."""
_TRUTH = {"1": 1, "0": 0} | {word: truth for word, truth in YES_NO.items() if word not in "tf"}


@dataclass(frozen=True)
class Scale:
    """The range of a number, and the median size of its nonzero values, all rounded to about one digit."""

    low: float
    high: float
    typical: float

    @classmethod
    def learn(cls, values: Floats) -> Scale | None:
        """None if all values are the same. Zeros are set apart, since most of a column may be zeros."""
        present = values[~np.isnan(values)]
        if not len(nonzero := np.sort(present[present != 0])):
            return None
        trimmed = min(_TRIMMED, len(nonzero) // 20)
        low, high = nonzero[trimmed], nonzero[-1 - trimmed]
        if len(present) - len(nonzero) > (trimmed if low < high else 0):
            low, high = min(low, 0), max(high, 0)
        if low == high:
            return None
        width, typical = high - low, np.median(np.abs(nonzero))
        return cls(_round_down(low, width), -_round_down(-high, width), _round_down(typical, typical))

    def wild(self, values: Floats) -> Flags:
        """Values beyond the range by its width or more or, where it is not negative, under a third of its start."""
        width = self.high - self.low
        too_low = (values <= self.low - width) | ((values < self.low / 3) & (self.low >= 0))
        return too_low | (values >= self.high + width)

    def rejects(self, values: Floats) -> bool:
        """Tell a column in other units from one that has a few wild values. One value alone cannot show it."""
        present = values[~np.isnan(values)]
        if self.wild(present).sum() > max(len(present) / 2, 1):
            return True
        nonzero = present[present != 0]  # Zero is the same in any unit.
        distinct = len(np.unique(nonzero))
        if distinct >= 10 and np.mean((nonzero < self.low) | (nonzero > self.high)) > 0.9:
            return True
        # A range that reaches down to zero holds any column of too small a unit.
        return bool(distinct > 1 and np.abs(nonzero).max() < self.typical / (10 if distinct >= 5 else 30))


@dataclass(frozen=True)
class Domain:
    """How to read a variable in new rows, and what to expect of it."""

    ever_missing: bool
    scale: Scale | None = None
    percent: float = PERCENT
    """What `1%` is in this variable's unit."""
    f_is_false: bool = False
    rare_share: float = 0.0
    """The share of rows whose level the coding does not list, rounded up."""
    exact_levels: bool = False
    """Whether some levels differed only in their spelling, as `AA` and `Aa` do."""

    @classmethod
    def learn(cls, column: Column, coding: ColumnCoding) -> Domain:
        ever_missing = bool(column.missing.any())
        if column.kind == "category":
            rare_share = (
                math.ceil(100 * coding.unseen(column).sum() / max(int((~column.missing).sum()), 1)) / 100
            )
            exact = len(set(map(_loose_key, column.levels))) < len(column.levels)
            return cls(ever_missing, rare_share=rare_share, exact_levels=exact)
        scale = Scale.learn(column.values) if coding.has_slope else None
        # Numbers without the sign are fractions if they are small, and otherwise percentage points.
        percent = column.percent or (1 if scale and scale.typical > 1 else PERCENT)
        return cls(ever_missing, scale, percent, column.f_is_false)

    def read(self, cells: Cells, coding: ColumnCoding) -> Column:
        """Read a column of new rows, or refuse one that cannot be the variable that was fitted."""
        column = coding.read(cells)
        if coding.kind == "category":
            if not self.exact_levels:
                column = replace(column, levels=tuple(_respelt(level, coding) for level in column.levels))
            self._check_levels(cells, column, coding)
        else:
            self._check_numbers(cells, column)
        return column

    def wild(self, column: Column) -> Flags:
        return self.scale.wild(column.values) if self.scale else np.zeros(len(column.values), dtype=bool)

    def _check_numbers(self, cells: Cells, column: Column) -> None:
        if cells.is_yes_no:
            first = int((~column.missing).argmax())
            if self.scale and (self.scale.low, self.scale.high) != (0, 1):
                raise cells.fault(first, "but the rule was fitted on numbers, not on yes and no.")
            if not self.f_is_false and (cells.matches("^[fF]$") | column.missing).all():
                raise cells.fault(first, "which need not mean false. Write 1 and 0, or yes and no.")
        if self.scale and self.scale.rejects(column.values):
            raise InputError(
                f"Column {quoted(cells.name)} lies off the scale that the rule was fitted on, about "
                f"{self.scale.low:,.12g} to {self.scale.high:,.12g} and typically {self.scale.typical:,.12g}. "
                "Check its unit, and its marks for decimals and thousands."
            )

    def _check_levels(self, cells: Cells, column: Column, coding: ColumnCoding) -> None:
        unseen, rows = coding.unseen(column), int((~column.missing).sum())
        if (count := int(unseen.sum())) <= max(rows / 2, 1):
            return
        from scipy.special import bdtrc

        if (
            bdtrc(count - 1, rows, self.rare_share) < _IMPLAUSIBLE
            and count / rows > (1 + self.rare_share) / 2
        ):
            known = ", ".join(map(quoted, coding.levels[:5])) + ", ..." * (len(coding.levels) > 5)
            raise cells.fault(
                int(unseen.argmax()),
                f"and in all {count:,} of {rows:,} rows a level that the rule has never seen. "
                f"Spell the levels as when it was fitted: {known}.",
            )


def _respelt(level: str, coding: ColumnCoding) -> str:
    """The fitted level that a new one is another spelling of, if exactly one fits."""
    key = _loose_key(level)
    alike = [known for known in coding.levels if _loose_key(known) == key]
    truths = {known: (_TRUTH | YES_NO).get(_loose_key(known)) for known in coding.levels}
    if not alike and key in _TRUTH and set(truths.values()) == {0, 1}:
        alike = [known for known, truth in truths.items() if truth == _TRUTH[key]]
    return alike[0] if len(alike) == 1 else level


def _loose_key(level: str) -> str:
    """A level without its letter case, and without the leading zeros that a spreadsheet drops."""
    return re.sub(r"^0+(?=\d[\d.]*$)", "", level_key(level).casefold())


def _round_down(value: float, width: float) -> float:
    """Round to the first digit of the value or of the width, whichever is finer."""
    digits = -math.floor(math.log10(max(min(abs(value), width), 1e-300))) if value else 0
    return round(math.floor(round(value * 10.0**digits, 9)) / 10.0**digits, digits) + 0.0
