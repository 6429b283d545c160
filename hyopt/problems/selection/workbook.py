"""The rows of the worksheet that holds a table."""

import fnmatch
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from hyopt.core.errors import InputError
from hyopt.problems.selection.cells import quoted
from hyopt.problems.selection.layout import HEAD_ROWS, Row, filled, find_header, names_any
from hyopt.problems.selection.limits import MAX_CELLS, MAX_FILE_BYTES, check_limit


def sheet_rows(path: Path, expected: Sequence[str]) -> Iterator[Row]:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names
            ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError):
        raise InputError(f"{path.name} is damaged, locked by a password or not a workbook.") from None
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        return iter(())
    merits = [_merit(sheet, expected) for sheet in sheets]
    best = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
    if len(best) > 1 and max(merits):
        names = " and ".join(quoted(sheet.name) for sheet in best[:2])
        raise InputError(f"Sheets {names} of {path.name} could both be the table. Save the right one alone.")
    return _rows(best[0])


def _check_size(path: Path) -> None:
    """The reader lays out a sheet whole, up to its farthest cell, so limits are checked before it runs."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(path.name, size, MAX_FILE_BYTES, "bytes when unpacked", "Save it as CSV.")
        cells = 0
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            if corner:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                cells += columns * int(corner[2])
    advice = "Delete any stray cells far outside the table, or save it as CSV."
    check_limit(path.name, cells, MAX_CELLS, "cells in use", advice)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    rows: Iterable[Any] = sheet.iter_rows(preserve_errors=True)
    for line, cells in enumerate(rows, 1):
        yield line, [_as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)


def _merit(sheet: CalamineSheet, expected: Sequence[str]) -> int:
    """A codebook also names the columns, but the table itself names them in its first full row."""
    head = list(islice(filled(_rows(sheet)), HEAD_ROWS))
    return sum(names_any(head[find_header(head, hints)][1], expected) for hints in ((), expected) if head)
