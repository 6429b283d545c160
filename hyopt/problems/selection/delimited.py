"""The rows of a text table, whatever its separator."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from hyopt.core.errors import InputError
from hyopt.problems.selection.layout import HEAD_ROWS, Row, filled, find_header, names_any
from hyopt.problems.selection.limits import MAX_LINE_LENGTH, MAX_LINES, check_limit

SEPARATORS = "\t;|, "
"""Of those that fit equally well the first wins, so a decimal comma never splits a cell."""
ENCODINGS = ["utf-8", "windows-1252"]
"""Tried in this order, where there is no byte-order mark."""
_HEAD_BYTES = 1_000_000


def text_rows(path: Path, expected: Sequence[str]) -> tuple[Iterator[Row], str]:
    """The rows, and the separator that gave them."""
    content = _as_utf8(path)
    lines = max(content.count(b"\n"), content.count(b"\r"))
    check_limit(path.name, lines, MAX_LINES, "lines", "Use a random sample of the rows.")
    separator = max(SEPARATORS, key=lambda mark: _merit(path, content[:_HEAD_BYTES], mark, expected))
    return _split(path, content, separator), separator


def _as_utf8(path: Path) -> bytes:
    text = UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise InputError(
            f"{path.name} is not a text table. "
            "Save it as CSV (UTF-8), or name it .xlsx or .parquet if it is one."
        )
    return text.encode(errors="replace")


def _lines(path: Path, content: bytes) -> Iterator[str]:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore")
    while line := text.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"{path.name} has a line past the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line


def _split(path: Path, content: bytes, separator: str) -> Iterator[Row]:
    # Cells are often padded after a closing quote, which strict reading would refuse.
    reader = csv.reader(_lines(path, content), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise csv.Error
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path.name} has an unclosed quote or a huge cell in line {line}.") from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Tell a cell that runs on through later rows from a note with a line break in it."""
    return any(cell.partition("\n")[2].count(separator) >= max(len(cells) - 1, 1) for cell in cells)


def _merit(path: Path, content: bytes, separator: str, expected: Sequence[str]) -> tuple[int, ...]:
    """How well a separator turns the first lines into a header and rows of its width."""
    head: list[Row] = []
    with suppress(InputError):
        head.extend(islice(filled(_split(path, content, separator)), HEAD_ROWS))
    if not head:
        return ()
    header, *body = (cells for _, cells in head[find_header(head, expected) :])
    named = names_any(header, expected)
    if len(header) == 1:
        return named, False, False
    # Spaces also stand inside cells, so they separate only where nothing else does.
    return named, separator != " ", True, sum(len(cells) - len(header) in (0, 1) for cells in body)
