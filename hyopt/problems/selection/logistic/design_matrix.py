"""A table's columns as the fit reads them: standardised, signed and in float32."""

import math
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.simd import LANES, LINE, aligned
from hyopt.tables.table import Table

BLOCK = 2 * LANES
"""The rows that a pass takes at a time."""
_SPARSE_COST, _SPARSE_OVERHEAD = 2.5, 6
"""What a sparse column's run costs beside a dense one's, and the column itself in runs."""
_MOST_SORT_KEYS = 128
DIFFUSE = 100.0
"""The prior's standard deviation for the intercept, and for every standardised coefficient of the plain model."""
_ROBUST = {"slope": 0.7, "bend": 0.5, "dummy": 1.3}
"""Those of the robust model: for one standard deviation of a slope or a bend, and for a dummy's step."""
_FARTHEST = 1e9  # Squares of standardised values must stay far inside the range of float32.


class Design(NamedTuple):
    """Positive rows are negated, so that every row's loss is log(1 + exp(row · coefficients))."""

    columns: Array
    """float32 (column, row), with the intercept first. Rows of zeros fill the last block, and one line more."""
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
    class_spans: Ints
    """For each class, the start of the first block that holds it, and its last row plus 1."""
    order: Ints
    """The table's row for each of these."""
    places: Array
    """Where each row stands in the order that splits are drawn in. Empty if that is this order."""
    runs: Ints
    """The first rows of all runs of `LANES`. Then, for each sparse column, of those in which it is not all zero."""
    run_starts: Ints
    """Column j has those from `run_starts[j]` up to `run_starts[j + 1]`. A dense column has none."""


def build_design(table: Table, order: Ints) -> Design:
    """Lay out a table, whose splits are drawn in the given order of rows."""
    starts, rows, sample = table.starts + 1, len(order), table.weighted_rows
    width = int(starts[-1])
    # Without the further line, the columns of some tables would all compete for the same places in the cache.
    length = rows + -rows % BLOCK
    columns = aligned(width * (length + LINE)).reshape(width, -1)
    columns[:] = 0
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
    places = _clustering(columns[:, :rows])
    order = order[places]
    for column in columns:
        column[:rows] = column[places]
    occupied = np.count_nonzero(columns[:, :length].reshape(width, -1, LANES), axis=2) > 0
    occupied[_SPARSE_COST * (occupied.sum(axis=1) + _SPARSE_OVERHEAD) > length // LANES] = False
    classes = map(np.flatnonzero, (columns[0] > 0, columns[0] < 0))
    everyone = (columns[0, :length] != 0).astype(np.uint8)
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
        np.array([(own[0] // BLOCK * BLOCK, own[-1] + 1) for own in classes]),
        order,
        places.astype(np.uint32)[: rows * (places != np.arange(rows)).any()],
        LANES * np.append(np.arange(length // LANES), occupied.nonzero()[1]),
        np.cumsum([length // LANES, *occupied.sum(axis=1)]),
    )


def _clustering(columns: Array) -> Ints:
    """An order of the rows, class by class, that brings together those in which rare columns are not zero."""
    counts, rows = np.count_nonzero(columns, axis=1), columns.shape[1]
    rare = np.flatnonzero(_SPARSE_COST * (counts + LANES * _SPARSE_OVERHEAD) < rows)
    if not len(rare):
        return np.arange(rows)
    rarest = rare[np.argsort(counts[rare], kind="stable")[:_MOST_SORT_KEYS]]
    return np.lexsort([*np.packbits([columns[j] != 0 for j in rarest], axis=0)[::-1], columns[0] < 0])


def padded(values: Array) -> Array:
    """One value for each row as float32, with zeros to fill the last block."""
    result = aligned(len(values) + -len(values) % BLOCK)
    result[: len(values)], result[len(values) :] = values, 0
    return result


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
        return _lower_median(values), high - low or 1.0, _ROBUST["dummy"] ** -2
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


def _lower_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
