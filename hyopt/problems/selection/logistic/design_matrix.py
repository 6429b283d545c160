"""A table's columns as the fit reads them: standardised, signed and in float32."""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.simd import LANES
from hyopt.tables.table import Table

DIFFUSE = 100.0
"""The prior's standard deviation for the intercept, and for every standardised coefficient of the plain model."""
_ROBUST = {"slope": 0.7, "bend": 0.5, "dummy": 1.3}
"""Those of the robust model: for one standard deviation of a slope or a bend, and for a dummy's step."""
_FARTHEST = 1e9  # Squares of standardised values must stay far inside the range of float32.


class Design(NamedTuple):
    """Positive rows are negated, so that every row's loss is log(1 + exp(row · coefficients))."""

    columns: Array
    """float32 (column, row), with the intercept first. Rows of zeros fill the last block of `LANES`."""
    everyone: Array
    """The flags of a split in which all rows are modeling rows."""
    weights: Array
    """float32, the copies that each row stands for. Empty where the rows have no weights."""
    starts: Ints
    """Variable j has the columns from `starts[j]` up to `starts[j + 1]`."""
    center: Floats
    scale: Floats
    tilt: Floats
    """The multiple of the standardised column before it that has been taken out of a bend."""
    precision: Floats
    """Of each coefficient's prior."""
    reach: Floats
    """The largest magnitude in each column, and at least 1."""
    row_count: int
    base_logit: float
    """The intercept of the empty model."""


def build_design(table: Table, order: Ints) -> Design:
    """Lay out the rows of a table in the given order."""
    starts, rows, sample = table.starts + 1, len(order), table.weighted_rows
    width = int(starts[-1])
    columns = np.zeros((width, rows + -rows % LANES), np.float32)
    center, scale, reach = np.zeros(width), np.ones(width), np.ones(width)
    tilt, precision = np.zeros(width), np.full(width, 1 / DIFFUSE**2)
    columns[0, :rows] = signs = np.where(table.outcome[order], -1.0, 1.0)
    for variable, start in enumerate(starts[:-1]):
        roles, standardised = table.codings[variable].roles, np.zeros(rows)
        for j, (values, role) in enumerate(zip(table.encode(variable), roles, strict=True), start):
            if role == "bend":
                tilt[j] = np.mean((values * standardised)[sample])
                values = values - tilt[j] * standardised
            if table.is_robust:
                center[j], scale[j], precision[j] = _robust_prior(values[sample], role)
            else:
                center[j], scale[j] = _center_and_scale(values[sample])
            standardised = (values - center[j]) / scale[j]
            columns[j, :rows] = signs * np.clip(standardised[order], -_FARTHEST, _FARTHEST)
            reach[j] = max(1.0, np.abs(columns[j]).max())
    everyone = (columns[0] != 0).astype(np.uint8)
    negatives, positives = np.bincount(table.outcome, table.copies)
    return Design(
        columns,
        everyone,
        np.empty(0, np.float32) if table.weights is None else padded(table.copies[order]),
        starts,
        center,
        scale,
        tilt,
        precision,
        reach,
        rows,
        math.log(positives / negatives),
    )


def padded(values: Array) -> Array:
    """One value for each row as float32, with zeros to fill the last block."""
    return np.pad(values.astype(np.float32), (0, -len(values) % LANES))


def columns_of(design: Design, subset: Array) -> Ints:
    """The intercept and a subset's columns."""
    return np.append(0, design.starts[0] + np.flatnonzero(subset.repeat(np.diff(design.starts))))


def to_original_units(design: Design, columns: Ints) -> Floats:
    """The matrix that turns coefficients of these columns, the intercept first, into those of the coded terms."""
    center, scale, tilt = design.center[columns], design.scale[columns], design.tilt[columns]
    unscaled = np.diag(1 / scale)
    unscaled[0, 1:] = -center[1:] / scale[1:]
    return unscaled @ (np.eye(len(columns)) - np.diag(tilt[1:] / scale[1:], 1))


def _robust_prior(values: Floats, role: str) -> tuple[float, float, float]:
    """A column's center, scale and precision. One of only two values is a dummy, whatever they are."""
    low, high = values.min(), values.max()
    if role != "bend" and ((values == low) | (values == high)).all():
        return values.mean(), high - low or 1.0, _ROBUST["dummy"] ** -2
    return (
        values.mean(),
        (high - low) * ((values - low) / (high - low or 1)).std() or 1.0,
        _ROBUST[role] ** -2,
    )


def _center_and_scale(values: Floats) -> tuple[float, float]:
    """The median, and the median distance from it among the values that differ.

    Outliers move neither. A dummy keeps a step of 1, and a constant column becomes exactly zero.
    """
    center = _lower_median(values)
    distances = np.abs(values[values != center] - center)
    return center, _lower_median(distances) if len(distances) else 1.0


@subroutine
def select_columns(design: Design, subset: Array, chosen: Ints) -> int:
    """List the intercept and a subset's columns in `chosen`, and count them."""
    chosen[0] = 0
    count = 1
    for variable in range(len(subset)):
        if subset[variable]:
            for column in range(design.starts[variable], design.starts[variable + 1]):
                chosen[count] = column
                count += 1
    return count


def _lower_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
