"""A summary of a variable that names no row, and how far new rows have moved from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyopt.tables.coding import Column, ColumnCoding

_NOTABLE, _BEYOND_CHANCE = 0.2, 3.0
"""A shift is at least so many standard deviations, and so many standard errors."""


class VariableShift(NamedTuple):
    """The figure of a variable that has moved most. The difference is in pooled standard deviations."""

    variable: str
    figure: str
    fitted: float
    now: float
    difference: float
    has_shifted: bool


@dataclass(frozen=True)
class Profile:
    """Rounded, so that it tells nothing of one row."""

    rows: int
    missing: float
    """The share of rows. The other figures are of the rows that have a value."""
    mean: float = 0.0
    deviation: float = 0.0
    shares: tuple[float, ...] = ()
    """Of each level that the coding lists."""

    @classmethod
    def learn(cls, column: Column, coding: ColumnCoding) -> Profile:
        rows, missing, present = len(column.values), round(float(column.missing.mean()), 3), ~column.missing
        if coding.kind == "category":
            positions = coding.positions(column)[present]
            counts = np.bincount(positions[positions >= 0], minlength=len(coding.levels))
            return cls(rows, missing, shares=tuple((counts / max(len(positions), 1)).round(3).tolist()))
        if not present.any() or not coding.has_slope:
            return cls(rows, missing)
        mean, deviation = float(column.values[present].mean()), float(column.values[present].std())
        digits = 2 - math.floor(math.log10(deviation or abs(mean) or 1))
        return cls(rows, missing, round(mean, digits), round(deviation, digits))

    def shift(self, column: Column, coding: ColumnCoding) -> VariableShift:
        now = Profile.learn(column, coding)
        shares = {"share missing": (self.missing, now.missing)}
        figures = {}
        if now.missing < 1:
            names = (f"share of {level}" for level in coding.levels)
            shares |= zip(names, zip(self.shares, now.shares, strict=False), strict=False)
            figures["mean"] = self.mean, now.mean, self.deviation**2 + now.deviation**2
        figures |= {
            name: (old, new, old * (1 - old) + new * (1 - new)) for name, (old, new) in shares.items()
        }
        differences = {
            name: (new - old) / max(math.sqrt(variances / 2), abs(new - old) / 100, 1e-300)
            for name, (old, new, variances) in figures.items()
        }
        name = max(differences, key=lambda name: abs(differences[name]))
        least = max(_NOTABLE, _BEYOND_CHANCE * math.sqrt(1 / self.rows + 1 / now.rows))
        return VariableShift(
            coding.name, name, *figures[name][:2], differences[name], abs(differences[name]) > least
        )
