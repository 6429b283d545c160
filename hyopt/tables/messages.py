"""Refusals that quote a table's cells, and the override that gets past unusable columns."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping

from hyopt.core.errors import InputError


def quoted(text: object) -> str:
    """A name or a cell for a message: short, and with control characters spelt out."""
    text = str(text)
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


class DataError(InputError):
    """A refusal that quotes some `cells`. It is shown whole, but only `redacted` may be stored or logged."""

    def __init__(self, message: str, cells: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.redacted = message
        for cell in cells:
            self.redacted = self.redacted.replace(quoted(cell), "a value")


class NeedsCategorical(DataError):
    """The refusal of a column that can be used as it is, once it is listed as categorical."""


def unusable_columns(
    faults: Mapping[str, InputError], excluded: Iterable[str], categorical: Iterable[str]
) -> DataError:
    """One refusal for all columns. Its override keeps the columns that the user has listed already."""
    recode = [name for name, fault in faults.items() if isinstance(fault, NeedsCategorical)]
    drop = [name for name in faults if name not in recode]
    overrides = [
        shlex.quote(f"problem.{key}=[{','.join(map(_list_item, [*listed, *added]))}]")
        for key, listed, added in [("exclude", excluded, drop), ("categorical", categorical, recode)]
        if added
    ]

    def message(causes: list[str]) -> str:
        advice = (
            f"To go on with this table, add {' '.join(overrides)} (in Python, the same lists as arguments)."
        )
        if len(causes) == 1:
            return f"{causes[0]} {advice}"
        return "\n  ".join([f"{len(causes)} columns cannot be used.", *causes]) + f"\n{advice}"

    error = DataError(message([str(fault) for fault in faults.values()]))
    error.redacted = " ".join(message([getattr(f, "redacted", str(f)) for f in faults.values()]).split())
    return error


def _list_item(name: str) -> str:
    """A name as the command line reads it back."""
    is_plain = re.fullmatch(r"(?!(true|false|null|nan|inf)$)[a-z_]\w*", name, re.ASCII | re.IGNORECASE)
    return name if is_plain else json.dumps(name, ensure_ascii=False).replace("\\\\", "\\")
