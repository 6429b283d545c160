"""The rows of a text table, whatever its separator."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bs4 import UnicodeDammit

from hyopt.core.errors import InputError
from hyopt.tables.header import HEAD_ROWS, Row, filled, find_header, names_any
from hyopt.tables.limits import MAX_FILE_BYTES, MAX_LINE_LENGTH, MAX_LINES, check_limit

SEPARATORS = "\t;|, "
"""Of those that fit equally well the first wins, so a decimal comma never splits a cell."""
ENCODINGS = ["utf-8", "windows-1252"]
"""Tried in this order, where there is no byte-order mark."""
_HEAD_BYTES = 1_000_000
_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\s", re.IGNORECASE)


def text_rows(path: Path, expected: Sequence[str]) -> tuple[Iterator[Row], str]:
    """The rows, and the separator that gave them."""
    content = _as_utf8(path)
    lines = max(content.count(b"\n"), content.count(b"\r"))
    check_limit(path.name, lines, MAX_LINES, "lines", "Use a random sample of the rows.")
    separator = max(SEPARATORS, key=lambda mark: _merit(path, content[:_HEAD_BYTES], mark, expected))
    return _split(path, content, separator), separator


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise InputError(f"{path.name} is damaged or not a gzip file.") from None
    check_limit(path.name, len(content), MAX_FILE_BYTES, "bytes or more when unpacked", "Use fewer rows.")
    return content


def _as_utf8(path: Path) -> bytes:
    text = UnicodeDammit(_unpacked(path), user_encodings=ENCODINGS).unicode_markup or ""
    if _ARFF.match(text):
        raise InputError(f"{path.name} is an ARFF file, which hyopt does not read. Save it as CSV.")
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
    record: list[str] = []

    def lines() -> Iterator[str]:
        for text in _lines(path, content):
            record.append(text)
            yield text

    # Cells are often padded after a closing quote, which strict reading would refuse.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if len(record) > 1 and _swallows_rows("".join(record), cells, separator):
                raise csv.Error
            yield line, cells
            line += len(record)
            record.clear()
    except csv.Error:
        raise InputError(f"{path.name} has an unclosed quote or a huge cell in line {line}.") from None


def _swallows_rows(record: str, cells: list[str], separator: str) -> bool:
    """Tell a cell that runs on through later rows from a note with a line break in it.

    A stray quote is never closed, or is closed by the quote that opens a later cell, as ditto marks are.
    """
    mark = re.escape(separator)
    field = rf"""(?: *+"(?:[^"]|"")*+" *|(?! *")[^{mark}\n]*+)"""
    is_closed = re.fullmatch(rf"{field}(?:{mark}{field})*\n?", record)
    return any(
        "\n" in cell and cell.count(separator) >= max(len(cells) - 1, 1)
        for cell in cells
        if not is_closed or (cell.startswith((separator, "\n")) and cell.endswith(separator))
    )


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
