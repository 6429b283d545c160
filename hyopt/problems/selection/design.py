"""A table's columns as the fit reads them: standardised, signed and cut into tiles."""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.compiled import subroutine
from hyopt.problems.selection.table import Table

TILE = 256
"""Rows handled together. A subset's tile stays in the fastest cache, and loops have a known length."""
GROUP = 4
"""Columns handled together."""
ZEROS, INTERCEPT, FIRST_COLUMN = 0, 1, 2
_FARTHEST = 1e9  # Squares of standardised values must stay far inside the range of float32.


class Design(NamedTuple):
    """Positive rows are negated, so that every row's loss is log(1 + exp(row · coefficients))."""

    tiles: Array
    """float32 (tile, column, row in tile). Rows past the table's end are zero."""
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
    starts = table.starts + FIRST_COLUMN
    width, tile_count = int(starts[-1]), -(-len(order) // TILE)
    tiles = _aligned_zeros((tile_count, width, TILE))
    center, scale, reach = np.zeros(width), np.ones(width), np.ones(width)
    signs = np.where(table.outcome[order], -1.0, 1.0)
    padded = np.zeros(tile_count * TILE)

    def put(column: int, values: Floats) -> None:
        padded[: len(order)] = signs * values
        tiles[:, column] = padded.reshape(tile_count, TILE)
        reach[column] = max(1.0, np.abs(values).max())

    put(INTERCEPT, np.ones(len(order)))
    for variable, start in enumerate(starts[:-1]):
        for column, values in enumerate(table.encode(variable), start):
            center[column], scale[column] = center_and_scale(values)
            put(column, np.clip((values[order] - center[column]) / scale[column], -_FARTHEST, _FARTHEST))
    positives = int(table.outcome.sum())
    return Design(
        tiles, starts, center, scale, reach, len(order), math.log(positives / (len(order) - positives))
    )


def center_and_scale(values: Floats) -> tuple[float, float]:
    """The median, and the median distance from it among the values that differ.

    Outliers move neither. A dummy keeps a step of 1, and a constant column becomes exactly zero.
    """
    center = _lower_median(values)
    distances = np.abs(values[values != center] - center)
    return center, _lower_median(distances) if len(distances) else 1.0


@subroutine
def select_columns(design: Design, subset: Array, columns: Ints) -> int:
    """List the intercept and a subset's columns, fill up to a whole group, and count the real ones."""
    columns[0] = INTERCEPT
    count = 1
    for variable in range(len(subset)):
        if subset[variable]:
            for column in range(design.starts[variable], design.starts[variable + 1]):
                columns[count] = column
                count += 1
    for spare in range(count, count + -count % GROUP):
        columns[spare] = ZEROS
    return count


def _lower_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])


def _aligned_zeros(shape: tuple[int, ...]) -> Array:
    """Vector loads that straddle two cache lines take twice as long."""
    size = int(np.prod(shape))
    buffer = np.zeros(size + 16, np.float32)
    skip = -buffer.ctypes.data % 64 // 4
    return buffer[skip : skip + size].reshape(shape)
