"""The tokeniser that all readers share: a file's numbers, and the line that each stands on."""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.errors import InputError

MAX_CHARACTERS = 200_000_000
MAX_NUMBERS = 30_000_000
MAX_MAGNITUDE = 2.0**53  # Beyond it, whole numbers are no longer exact.

_CHUNK = re.compile(r".{1,1000000}\S*", re.DOTALL)
_COMMENT = re.compile(r"#.*")
_TITLE = re.compile(r"(?:\s*+[^\s\d+.-].*+)*+")
_SEPARATORS = str.maketrans(',;|"\N{NO-BREAK SPACE}\N{MINUS SIGN}', "     -")


@contextmanager
def reading(path: str | Path, kind: str) -> Iterator[str]:
    """Yield the text of a plain or `.gz` file, and put the file's name on every refusal."""
    path = Path(path).expanduser()
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"it holds more than the limit of {MAX_CHARACTERS:,} characters.")
        if "\0" in text:
            raise InputError("it is not UTF-8 text. Save it as that, or give a gzip file the ending .gz.")
        yield _COMMENT.sub("", text).translate(_SEPARATORS)
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path} as {kind}: {getattr(error, 'strerror', error) or error}"
        ) from None


class Numbers:
    """The numbers of a text, to be taken in order. Lines of words above the first number are a title."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        title = _TITLE.match(text)
        start = title.end() if title else 0
        line = first_line + text.count("\n", 0, start)
        values, lines, total = [np.empty(0)], [np.empty(0, np.int32)], 0
        for match in _CHUNK.finditer(text, start):
            chunk = match[0].encode()
            lines.append(_token_lines(chunk, line))
            values.append(_parse(chunk.split(), lines[-1]))
            line += chunk.count(b"\n")
            total += len(values[-1])
            if total > MAX_NUMBERS:
                raise InputError(f"it holds more than the limit of {MAX_NUMBERS:,} numbers.")
        self._values, self._lines = np.concatenate(values), np.concatenate(lines)

    def __len__(self) -> int:
        return len(self._values)

    def on_this_line(self) -> int:
        """How many numbers are left on the current line."""
        return int(np.searchsorted(self._lines, self._lines[0], side="right")) if len(self) else 0

    def peek(self, count: int) -> Floats:
        """Up to so many of the next numbers, which stay to be taken."""
        return self._values[:count]

    def take(self, count: int, what: str) -> Floats:
        """The next numbers, however they are spread over lines."""
        if count > len(self):
            raise InputError(f"it ends early, with {len(self):,} of the {count:,} numbers of {what}.")
        taken = self._values[:count]
        self._values, self._lines = self._values[count:], self._lines[count:]
        return taken

    def header(self, what: str, widths: tuple[int, ...]) -> Floats:
        """The next line, which must hold one of the given counts of numbers."""
        width = self.on_this_line()
        if not width:
            raise InputError(f"it ends before the line with {what}.")
        if width not in widths:
            raise InputError(f"line {self._lines[0]} should hold {what}, but has {width} numbers.")
        return self.take(width, what)

    def table(self, rows: int, columns: int, what: str, row: str) -> Floats:
        """The next lines, each of which must be one whole row, so that no column can slip."""
        lines = self._lines[: rows * columns + 1]
        starts = np.flatnonzero(np.diff(lines, prepend=-1))[:rows]
        widths = np.searchsorted(self._lines, lines[starts], side="right") - starts
        if (wrong := np.flatnonzero(widths != columns)).size:
            raise InputError(
                f"line {lines[starts[wrong[0]]]} has {widths[wrong[0]]} numbers, not {columns} ({row}). "
                "Check that it is complete, and that decimals have a point."
            )
        if len(starts) < rows:
            raise InputError(f"it ends early, with {len(starts):,} of its {rows:,} {what}.")
        return self.take(rows * columns, what).reshape(rows, columns)

    def weighted_pairs(self, count: int, size: int, what: str) -> tuple[Ints, Floats]:
        """Lines of `i j value` with i and j in 1..size, as pairs from 0 and their values."""
        lines = self._lines[::3]
        table = self.table(count, 3, what, "two indices and a value")
        pairs = table[:, :2]
        wrong = np.argwhere((pairs < 1) | (pairs > size) | (pairs != np.floor(pairs)))
        if wrong.size:
            row, column = wrong[0]
            raise InputError(
                f"line {lines[row]} has the index {pairs[row, column]:.15g}. Indices run from 1 to {size}."
            )
        return pairs.astype(np.int64) - 1, table[:, 2].copy()

    def finish(self, what: str) -> None:
        """Refuse anything that is left: the header and the data then disagree."""
        if len(self):
            raise InputError(
                f"more numbers follow {what}, from line {self._lines[0]} on. "
                "Check the stated size, and that decimals have a point."
            )


def size(number: float, what: str, limit: int, least: int = 1) -> int:
    """A count from a header, checked before anything of that size is made."""
    if not least <= number <= limit or number != int(number):
        raise InputError(
            f"it claims {number:,.15g} {what}. That must be a whole number from {least} to {limit:,}."
        )
    return int(number)


def check_instance(instance: int, count: int) -> None:
    if not 1 <= instance <= count:
        raise InputError(f"it has no instance {instance}. Choose problem.instance from 1 to {count}.")


def _token_lines(chunk: bytes, first_line: int) -> np.ndarray:
    codes = np.frombuffer(b" " + chunk, np.uint8)
    blank = (codes == 32) | ((codes >= 9) & (codes <= 13))  # The bytes at which `split` cuts.
    starts = np.flatnonzero(blank[:-1] & ~blank[1:])
    return np.cumsum(codes == 10, dtype=np.int32)[starts] + np.int32(first_line)


def _parse(tokens: list[bytes], lines: np.ndarray) -> Floats:
    try:
        values = np.fromiter(map(float, tokens), float, len(tokens))
    except ValueError:
        values = np.array([_number_or_nan(token) for token in tokens])
    if (wrong := np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE))).size:
        token = tokens[wrong[0]][:30].decode(errors="replace")
        raise InputError(f"line {lines[wrong[0]]} has {token!r}, which is not a number within ±9e15.")
    return values


def _number_or_nan(token: bytes) -> float:
    with suppress(ValueError):
        return float(token)
    return math.nan
