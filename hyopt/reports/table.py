"""A table that is written once and shown in the terminal, on a page and as CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

_NUMERIC = re.compile(r"(?:[-+–<%^.,±()/\de\s]|inf|to)*")


@dataclass(frozen=True)
class TextTable:
    """Cells are text, formatted by whoever makes the table. `templates/table.html` puts it on a page."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    @property
    def numeric(self) -> list[bool]:
        """Which columns line up on the right."""
        return [all(_NUMERIC.fullmatch(row[k]) for row in self.rows) for k in range(len(self.columns))]

    def __rich__(self) -> RenderableType:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column, numeric in zip(self.columns, self.numeric, strict=True):
            table.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        notes = [Text(self.note, style="dim")] if self.note else []
        return Group(Text(self.title, style="bold"), table, *notes, "")
