"""Choosing the worksheet that holds a table, and reading it."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product, zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from hyopt.core.errors import InputError
from hyopt.tables import excel_xml
from hyopt.tables.cells import UNSAVED_FORMULA, match_name, tidy
from hyopt.tables.header import HEAD_ROWS, Row, assemble, filled, find_header, names_any
from hyopt.tables.messages import quoted

Grid = list[list[Any]]
"""A sheet's cells in their own types, from its first row and its first column in use."""

_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    UnicodeError,
    KeyError,
    ParseError,
)


def read_workbook(
    path: Path, expected: Sequence[str], name: str | None, setting: str, strict: bool
) -> pd.DataFrame:
    """The table in the sheet of that `name`, or in the only one that could hold it."""
    suffix = path.suffix.lower()
    try:
        if zipfile.is_zipfile(path):
            excel_xml.check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible or name is not None or not strict
            ]
            if name is not None:
                names = [names[list(map(tidy, names)).index(match_name("sheet", name, map(tidy, names)))]]
            sheets = [workbook.get_sheet_by_name(each, load_merged_cells=suffix != ".ods") for each in names]
        sheet = _choose(path, sheets, expected, setting, strict)
        grid: Grid = list(sheet.iter_rows(preserve_errors=True)) if sheet.height else []
        if strict and suffix in (".xlsx", ".xlsm"):
            _mark_formulas(path, grid, sheet, excel_xml.unsaved_formulas(path, sheet.name))
        if strict and suffix == ".ods":
            excel_xml.refuse_merged_rows(path)
    except _DAMAGE:
        raise InputError(f"{path.name} is damaged, locked by a password or not a workbook.") from None
    if suffix != ".ods":
        _fill_merged(grid, sheet, expected)
    frame = assemble(f"Sheet {quoted(sheet.name)} of {path.name}", _rows(grid), expected, ragged=True)
    _restore_fractions(frame, grid)
    frame.attrs["sheet"] = sheet.name
    return frame


def _choose(
    path: Path, sheets: list[CalamineSheet], expected: Sequence[str], setting: str, strict: bool
) -> CalamineSheet:
    """The sheet whose header has an expected name or, where none is expected, that holds a table."""
    if not sheets:
        raise InputError(f"{path.name} has only hidden sheets. Set {setting} to the one to read.")
    heads = {sheet: _head(sheet.iter_rows(preserve_errors=True)) for sheet in sheets if sheet.height}
    headers = {sheet: head[find_header(head, expected)][1] for sheet, head in heads.items() if head}
    likely = [
        sheet
        for sheet, header in headers.items()
        if (names_any(header, expected) if expected else sum(map(bool, header)) > 1)
    ]
    rivals = [
        sheet
        for sheet in likely
        if not any(_is_codebook(heads[sheet], headers[other]) for other in likely if other is not sheet)
    ] or likely
    if not strict:  # The likeliest has no titles above its header.
        rivals.sort(key=lambda sheet: not names_any(heads[sheet][find_header(heads[sheet], ())][1], expected))
    elif len(rivals) > 1:
        names = [quoted(sheet.name) for sheet in rivals[:10]]
        raise InputError(
            f"Sheets {', '.join(names[:-1])} and {names[-1]} of {path.name} could each be the table. "
            f"Set {setting} to the right one."
        )
    return [*rivals, *headers, *sheets][0]


def _is_codebook(head: list[Row], header: list[str]) -> bool:
    """Tell whether a sheet has a column that lists the names in another sheet's header, once each."""
    names = {name.strip().casefold() for name in header if any(map(str.isalpha, name))}
    for column in zip_longest(*(cells for _, cells in head), fillvalue=""):
        listed = [name for cell in column if (name := cell.strip().casefold()) in names]
        if len(listed) == len(set(listed)) > 1:
            return True
    return False


def _mark_formulas(path: Path, grid: Grid, sheet: CalamineSheet, places: list[tuple[int, int]]) -> None:
    """Mark formulas without a value, so that only a column that is used is refused for them."""
    if places and not grid:
        raise InputError(f"{path.name} has formulas with no saved values. Open it in Excel and save it.")
    for row, column in places:
        if 0 <= (column := column - _first_column(sheet)) < sheet.width:
            grid += ([""] * sheet.width for _ in range(row + 1 - len(grid)))
            grid[row][column] = UNSAVED_FORMULA


def _fill_merged(grid: Grid, sheet: CalamineSheet, expected: Sequence[str]) -> None:
    """Give each cell of a merged range the value, which is stored in its first cell alone."""
    if not (ranges := sheet.merged_cell_ranges) or not (head := _head(grid)):
        return
    header, first = head[find_header(head, expected)][0] - 1, _first_column(sheet)
    for (top, left), (bottom, right) in ranges:
        left, right = left - first, min(right - first, sheet.width - 1)
        if top >= len(grid) or not 0 <= left <= right:
            continue
        if top <= header:  # Titles stay as they are, and a name that spans two header rows comes down.
            rows, right = range(header, min(header, bottom) + 1), left
        elif right > left and sum(cell != "" for cell in grid[top]) == 1:
            continue  # A note across the table is no case.
        else:
            rows = range(top, min(bottom + 1, len(grid)))
        for row, column in product(rows, range(left, right + 1)):
            grid[row][column] = grid[top][left]


def _restore_fractions(frame: pd.DataFrame, grid: Grid) -> None:
    """Keep them as numbers: as text, 1.234 could be taken for a thousand and more."""
    rows = [grid[line - 1] for line in frame.index]
    for position in range(frame.shape[1]):
        cells = [row[position] for row in rows]
        if any(map(_is_fraction, cells)):
            cells = [cell if _is_fraction(cell) else _as_text(cell) for cell in cells]
            frame.isetitem(position, pd.Series(cells, frame.index, dtype=object))


def _is_fraction(cell: object) -> bool:
    return isinstance(cell, float) and not cell.is_integer()


def _first_column(sheet: CalamineSheet) -> int:
    return sheet.start[1] if sheet.start else 0


def _head(rows: Iterable[list[Any]]) -> list[Row]:
    return list(islice(filled(_rows(rows)), HEAD_ROWS))


def _rows(rows: Iterable[list[Any]]) -> Iterator[Row]:
    for line, cells in enumerate(rows, 1):
        yield line, [_as_text(cell) for cell in cells]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)
