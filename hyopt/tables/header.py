"""Finding the table among the rows of a text file or a worksheet."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from hyopt.core.errors import InputError
from hyopt.tables.limits import check_shape

type Row = tuple[int, list[str]]
"""A line number and that line's cells."""

HEAD_ROWS = 60
_BATCH_CELLS = 20_000


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def names_any(cells: list[str], expected: Sequence[str]) -> bool:
    return not {name.strip().casefold() for name in expected}.isdisjoint(c.strip().casefold() for c in cells)


def find_header(head: list[Row], expected: Sequence[str]) -> int:
    """Skip titles: take the first well-filled row, preferring one that names an expected column."""
    counts = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    typical = sorted(counts)[len(counts) // 2]
    full = [index for index, count in enumerate(counts) if 2 * count > typical]
    return next((index for index in full if names_any(head[index][1], expected)), full[0])


def assemble(subject: str, rows: Iterable[Row], expected: Sequence[str], ragged: bool) -> pd.DataFrame:
    """Gather rows into a frame of text, indexed by line."""
    rows = filled(rows)
    head = list(islice(rows, HEAD_ROWS))
    if len(head) < 2:
        raise InputError(f"{subject} has no rows under a header.")
    (top, header), *head = head[find_header(head, expected) :]
    if not names_any(header, expected) and _looks_like_data(header, head):
        raise InputError(f"{subject} has values, not column names, in line {top}. Add a header line.")
    if _has_row_names(header, head):
        header = ["", *header]
    width = len(header)
    named = max(index for index, name in enumerate(header) if name.strip()) + 1

    lines: list[int] = []
    blocks = []
    rows = chain(head, rows)
    while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
        lines += [line for line, _ in batch]
        check_shape(f"{subject}, up to line {lines[-1]:,},", len(lines), width)
        cells: list[str] = []
        for line, row in batch:
            # A lone cell is a note under the table. Other short rows may have lost a cell anywhere.
            short = 1 < len(row) < named and not ragged
            if short or any(map(str.strip, row[width:])):
                raise InputError(
                    f"{subject} has {len(row)} cells in line {line}, but {width} in its header. "
                    "Look there for a stray separator or quote, or a line that was cut short."
                )
            cells += row if len(row) == width else (row + [""] * width)[:width]
        blocks.append(pa.array(cells, pa.string()))
    if not lines:
        raise InputError(f"{subject} has no rows under a header.")

    flat = pa.concat_arrays(blocks)
    blocks.clear()
    starts = np.arange(len(lines)) * width
    columns = {index: pd.arrays.ArrowExtensionArray(flat.take(starts + index)) for index in range(width)}
    return pd.DataFrame(columns, pd.Index(lines, name="line")).set_axis(header, axis="columns")


def _has_row_names(header: list[str], head: list[Row]) -> bool:
    """R's write.table starts each row with its name, and gives those no header."""
    return (
        len(header) > 1
        and all(len(cells) == len(header) + 1 for _, cells in head)
        and any(cells[-1].strip() for _, cells in head)
        and len({cells[0] for _, cells in head}) == len(head) > 1
    )


def _looks_like_data(header: list[str], head: list[Row]) -> bool:
    """Taken for names, a row of data would be quoted in the message about an unknown column."""
    repeated = any(
        name.strip() and name == cell for _, cells in head for name, cell in zip(header, cells, strict=False)
    )
    return repeated or 2 * sum(bool(re.fullmatch(r"[-+.,\d ]+", name)) for name in header) > len(header)
