"""The rows of the worksheet that holds a table."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from hyopt.core.errors import InputError
from hyopt.problems.selection.cells import quoted
from hyopt.problems.selection.layout import HEAD_ROWS, Row, filled, find_header, names_any
from hyopt.problems.selection.limits import MAX_FILE_BYTES, check_limit


def sheet_rows(path: Path, expected: Sequence[str]) -> Iterator[Row]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_limit(path.name, size, MAX_FILE_BYTES, "bytes when unpacked", "Save it as CSV.")
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = [
                sheet for sheet in map(workbook.get_sheet_by_name, workbook.sheet_names) if sheet.height
            ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError):
        raise InputError(f"{path.name} is damaged, locked by a password or not a workbook.") from None
    if not sheets:
        return iter(())
    merits = [_merit(sheet, expected) for sheet in sheets]
    best = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
    if len(best) > 1 and max(merits):
        names = " and ".join(quoted(sheet.name) for sheet in best[:2])
        raise InputError(f"Sheets {names} of {path.name} could both be the table. Save the right one alone.")
    return _rows(best[0])


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in cells]


def _merit(sheet: CalamineSheet, expected: Sequence[str]) -> int:
    """A codebook also names the columns, but the table itself names them in its first full row."""
    head = list(islice(filled(_rows(sheet)), HEAD_ROWS))
    return sum(names_any(head[find_header(head, hints)][1], expected) for hints in ((), expected) if head)
