"""Published best values of instances, from a file."""

import csv
import math
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from hyopt.analysis.records import Record, instance_name
from hyopt.core.errors import InputError

_NAME_COLUMNS = ("instance", "file", "name", "problem")
_VALUE_COLUMNS = ("best_known", "best", "optimum", "value")


def read_known_values(path: Path) -> dict[str, float]:
    """Lines of a name and a value, or a CSV file that has columns such as `instance` and `best_known`."""
    try:
        lines = path.expanduser().read_text("utf-8-sig").splitlines()
        rows = [_cells(line) for line in lines if line.strip() and not line.startswith("#")]
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(
            f"Cannot read best_known={path}: {getattr(error, 'strerror', 'it is no text')}."
        ) from None
    header = [cell.lower() for cell in rows[0]] if rows else []
    name, value = (
        next((header.index(word) for word in words if word in header), place)
        for place, words in enumerate((_NAME_COLUMNS, _VALUE_COLUMNS))
    )
    values: dict[str, float] = {}
    for place, row in enumerate(rows):
        number = _number(row[value]) if len(row) > max(name, value) else math.nan
        if math.isfinite(number):
            if values.setdefault(key := PurePosixPath(row[name]).name, number) != number:
                raise InputError(f"{path} gives two values for {key}. Keep one.")
        elif place and row[value:][:1] != [""]:
            raise InputError(f"{path} needs a name and a number on each line, not {' '.join(row)[:80]!r}.")
    if not values:
        raise InputError(f"{path} has no values. Write a line such as `nug12,578` for each instance.")
    return values


def known_value(values: Mapping[str, float], instance: str) -> float | None:
    """A name may leave out the file's suffixes, and `#1` for the first of a file's instances."""
    file, _, number = instance.partition("#")
    names = [file, unzipped := file.removesuffix(".gz"), unzipped.rpartition(".")[0]]
    endings = ["#1", ""] if number in ("", "1") else [f"#{number}"]
    return next((values[name + end] for name in names for end in endings if name + end in values), None)


def with_known_value(record: Record, values: Mapping[str, float]) -> Record:
    """The record with its instance's `best_known` value, and its gap from that unless the optimum gives one."""
    found = record.get("best", {}).get("value")
    if not values or found is None or (best := known_value(values, instance_name(record) or "")) is None:
        return record
    gap = {"gap": (best - found if record["maximize"] else found - best) / abs(best)} if best else {}
    return record | {"best_known": best, "metrics": gap | record["metrics"]}


def _cells(line: str) -> list[str]:
    cells = next(csv.reader([line])) if "," in line else re.split(r"\s*[:;\t]\s*|\s+", line.strip())
    return [cell.strip() for cell in cells]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
