"""A CSV file with a row for each point, in which a person or another program fills in the values."""

import csv
import io
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from hyopt.ask_tell.points import nearest
from hyopt.core.errors import InputError
from hyopt.core.files import replacing
from hyopt.core.parameters import Choice, Parameters

VALUE = "value"


class Worksheet:
    """It only ever gains rows. Further columns, such as notes, stay as they are."""

    def __init__(self, path: Path, space: Parameters) -> None:
        if VALUE in space.names:
            raise InputError(f"The column {VALUE} is for results. Give that parameter another name.")
        self._path, self._space = path, space
        self._content = (
            path.read_bytes() if path.exists() else f"{_line([*space.names, VALUE], ',')}".encode()
        )
        text = self._content.decode("utf-8-sig", "replace")
        self._delimiter = max(",;\t", key=text.partition("\n")[0].count)
        reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=self._delimiter, restval="")
        self._columns = reader.fieldnames or []
        if missing := [name for name in (*space.names, VALUE) if name not in self._columns]:
            raise InputError(f"{path} has no column {missing[0]}. Add it, or name another file.")
        self.points: list[dict[str, Any]] = []
        self.values: list[float | None] = []
        for row in reader:
            if any(row[name].strip() for name in space.names):
                self._read(row, f"Line {reader.line_num} of {path}")

    def has(self, point: dict[str, Any]) -> bool:
        """Whether a row without a value stands for the point."""
        blank = [each for each, value in zip(self.points, self.values, strict=True) if value is None]
        row, *rows = self._space.checked([point, *blank], "ask")
        return nearest(self._space, row, rows) is not None

    def append(self, points: list[dict[str, Any]]) -> None:
        lines = [
            _line([self._text(point.get(name, "")) for name in self._columns], self._delimiter)
            for point in points
        ]
        with replacing(self._path) as stream:
            stream.write(self._content.rstrip(b"\r\n") + b"\r\n" + "".join(lines).encode())

    def _read(self, row: dict[str, str], place: str) -> None:
        point = {}
        for name, parameter in self._space.parameters.items():
            if isinstance(parameter, Choice):  # A spreadsheet turns True into TRUE, and 1.0 into 1.
                forms = [(each, str(each)) for each in parameter.values]
                forms += [(each, form.upper()) for each, form in forms]
                point[name] = next(
                    (each for each, form in forms if form == row[name]), self._number(row[name])
                )
            else:
                point[name] = self._number(row[name])
        self._space.checked(point, place)
        text = row[VALUE].strip()
        value = None if not text else math.nan if text.lower() == "failed" else self._number(text)
        if isinstance(value, str):
            raise InputError(f"{place} has the value {text!r}. Write a number or failed, or leave it blank.")
        self.points.append(point)
        self.values.append(value)

    def _number(self, text: str) -> Any:
        with suppress(ValueError):
            return float(text.replace(",", ".") if self._delimiter == ";" else text)
        return text

    def _text(self, value: Any) -> str:
        has_decimal_comma = isinstance(value, float) and self._delimiter == ";"
        return str(value).replace(".", ",") if has_decimal_comma else str(value)


def _line(cells: list[str], delimiter: str) -> str:
    csv.writer(stream := io.StringIO(), delimiter=delimiter).writerow(cells)
    return stream.getvalue()
