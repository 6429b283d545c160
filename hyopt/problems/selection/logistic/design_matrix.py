"""A table's columns as the fit reads them: standardised, signed and in float32."""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import subroutine
from hyopt.core.jit.simd import LANES
from hyopt.tables.table import Table

_FARTHEST = 1e9  # Squares of standardised values must stay far inside the range of float32.


class Design(NamedTuple):
    """Positive rows are negated, so that every row's loss is log(1 + exp(row · coefficients))."""

    columns: Array
    """float32 (column, row), with the intercept first. Rows of zeros fill the last block of `LANES`."""
    everyone: Array
    """The flags of a split in which all rows are modeling rows."""
    starts: Ints
    """Variable j has the columns from `starts[j]` up to `starts[j + 1]`."""
    center: Floats
    scale: Floats
    reach: Floats
    """The largest magnitude in each column, and at least 1."""
    row_count: int
    base_logit: float
    """The intercept of the empty model."""


def build_design(table: Table, order: Ints) -> Design:
    """Lay out the rows of a table in the given order."""
    starts, rows, positives = table.starts + 1, len(order), int(table.outcome.sum())
    width = int(starts[-1])
    columns = np.zeros((width, rows + -rows % LANES), np.float32)
    center, scale, reach = np.zeros(width), np.ones(width), np.ones(width)
    columns[0, :rows] = signs = np.where(table.outcome[order], -1.0, 1.0)
    for variable, start in enumerate(starts[:-1]):
        for j, values in enumerate(table.encode(variable), start):
            center[j], scale[j] = center_and_scale(values)
            columns[j, :rows] = signs * np.clip((values[order] - center[j]) / scale[j], -_FARTHEST, _FARTHEST)
            reach[j] = max(1.0, np.abs(columns[j]).max())
    everyone = (columns[0] != 0).astype(np.uint8)
    return Design(
        columns, everyone, starts, center, scale, reach, rows, math.log(positives / (rows - positives))
    )


def center_and_scale(values: Floats) -> tuple[float, float]:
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
