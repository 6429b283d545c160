"""A table that is written once and shown in the terminal, on a page and as CSV."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

_NUMERIC = re.compile(r"(?:[-+–<%*^.,±()/\de\s]|inf|to)*")
_SHORT = 12
"""Text of up to so many characters stays on one line, and longer text gets room for so many."""
_LETTER, _PADDING = 0.56, 0.8
"""Widths on a page in rem, for a broad font."""


@dataclass(frozen=True)
class TextTable:
    """Cells are text, formatted by whoever makes the table. `templates/table.html` puts it on a page."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    marked: Container[int] = ()
    """The rows to emphasise."""

    @property
    def numeric(self) -> list[bool]:
        """Which columns line up on the right."""
        return [all(_NUMERIC.fullmatch(row[k]) for row in self.rows) for k in range(len(self.columns))]

    @property
    def kinds(self) -> list[str]:
        """For each column `num`, or `short` or `long` text. Only long text is broken over lines."""
        return [
            "num" if numeric else "short" if self._longest(k) <= _SHORT else "long"
            for k, numeric in enumerate(self.numeric)
        ]

    @property
    def width(self) -> float:
        """The least that its columns need side by side on a page, in rem."""
        width = 0.0
        for k, (column, kind) in enumerate(zip(self.columns, self.kinds, strict=True)):
            bold_word = 1.1 * max(map(len, column.split()), default=0)
            width += _PADDING + _LETTER * max(bold_word, _SHORT if kind == "long" else self._longest(k))
        return width

    def _longest(self, column: int) -> int:
        return max((len(row[column]) for row in self.rows), default=0)

    def __rich__(self) -> RenderableType:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column, kind in zip(self.columns, self.kinds, strict=True):
            justify: JustifyMethod = "right" if kind == "num" else "left"
            table.add_column(plain(column), justify=justify, overflow="fold")
        for number, row in enumerate(self.rows):
            table.add_row(*map(plain, row), style="bold" if number in self.marked else None)
        title = [plain(self.title, "bold")] if self.title else []
        note = [plain(self.note, "dim")] if self.note else []
        return Group(*title, table, *note, "")


def printable(text: str) -> str:
    """Spell out control characters, which would otherwise act on a terminal or break an image."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def plain(text: str, style: str = "") -> Text:
    """Text for the terminal, in which users' names are neither markup nor control codes."""
    return Text(printable(text), style)


def paragraph(*lines: tuple[str, str]) -> list[Text]:
    """Lines with their styles, and then an empty one. Those that say nothing are left out."""
    texts = [plain(*line) for line in lines if line[0]]
    return [*texts, Text()] if texts else []
