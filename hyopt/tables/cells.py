"""What the cells of one column say: numbers, yes or no, or the levels of a category."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError, unknown_name
from hyopt.tables.limits import MAX_MAGNITUDE, PERCENT
from hyopt.tables.messages import DataError, quoted

MISSING = ["", "?", ".", "na", "n/a", "nan", "null", "#n/a", "<na>"]
YES_NO = {"yes": 1, "y": 1, "true": 1, "t": 1, "no": 0, "n": 0, "false": 0, "f": 0}
UNSAVED_FORMULA = "#UNSAVED!"
"""What the reader of workbooks puts for a formula that was never calculated."""
_ERRORS = [UNSAVED_FORMULA, "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]

_UNITS = r"[$€£¥%\s\x{a0}\x{202f}]"
_NUMBER = {
    mark: rf"^[+-]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, group in [(".", ",' "), (",", ".' ")]
}


def tidy(text: object) -> str:
    """Text without the differences that nobody sees: padding, kinds of space, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", str(text)).split())


def match_name(kind: str, name: object, known: Iterable[str]) -> str:
    """Find a name as it is spelt or, where only one fits, in another letter case."""
    wanted, names = tidy(name), list(known)
    if wanted in names:
        return wanted
    alike = [other for other in names if other.casefold() == wanted.casefold()]
    if len(alike) != 1:
        raise unknown_name(kind, wanted, names)
    return alike[0]


def level_key(label: str) -> str:
    """What the spellings of one level share. Short codes keep their case, as genotypes `AA` and `Aa` must."""
    label = tidy(label)
    if label.lower() in YES_NO and len(label) > 1:
        return "yes" if YES_NO[label.lower()] else "no"
    if number := re.fullmatch(r"(-?\d+)[.,](\d*?)0*", label):
        return f"{number[1]}.{number[2]}".rstrip(".")
    return label.casefold() if len(label) > 2 else label


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame as it is, and one of polars or Arrow converted."""
    if isinstance(table, pd.DataFrame):
        return table
    if is_frame(table):
        return pa.table(table).to_pandas()
    raise InputError(
        f"The table must be a pandas or polars DataFrame or an Arrow table, not {type(table).__name__}. "
        "hyopt.read_table reads a file."
    )


def is_frame(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) or (
        hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")
    )


class Sheet:
    """The columns of a frame, or of some `rows`, by name. An index named `line` holds lines of a file.

    `percent` is what `1%` is read as. Unless it is `strict`, a spreadsheet's error is text like any other.
    """

    def __init__(
        self, frame: Any, rows: Ints | None = None, *, percent: float = PERCENT, strict: bool = True
    ) -> None:
        self.frame, self.rows, self.percent, self.strict = as_frame(frame), rows, percent, strict
        self.names = [tidy(name) for name in self.frame.columns]

    def __getitem__(self, name: str) -> Cells:
        if self.names.count(name) > 1:
            raise InputError(f"{self.names.count(name)} columns are named {quoted(name)}. Rename them.")
        series = self.frame.iloc[:, self.names.index(name)]
        return Cells(name, series if self.rows is None else series.take(self.rows), self)

    def __len__(self) -> int:
        return len(self.frame if self.rows is None else self.rows)

    def find(self, name: str | None) -> Cells | None:
        """A column that the table need not have."""
        if name is None or name.casefold() not in map(str.casefold, self.names):
            return None
        return self[match_name("column", name, self.names)]

    def take(self, kept: Flags) -> Sheet:
        """Some rows of the whole frame."""
        return Sheet(
            self.frame, None if kept.all() else np.flatnonzero(kept), percent=self.percent, strict=self.strict
        )

    def place(self, row: int) -> str:
        row = row if self.rows is None else self.rows[row]
        return f"line {self.frame.index[row]}" if self.frame.index.name == "line" else f"row {row + 1}"

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that the first rows use beyond doubt, which settle a column of cells like `1,234`."""
        head = self.frame.head(200).select_dtypes(exclude=["number", "bool"])
        # A cell that is stored as a number is no proof of the marks that were typed in others.
        written = [str(cell) for cell in head.to_numpy().ravel() if isinstance(cell, str) or not self.strict]
        cells = _bare(pa.array(written, pa.string()))
        point, comma = (_matches(cells, _NUMBER[mark]) for mark in ".,")
        marks = {mark for mark, sure in [(".", point & ~comma), (",", comma & ~point)] if sure.any()}
        return marks or ({","} if self.frame.attrs.get("separator") == ";" else set())


@dataclass(frozen=True, eq=False)
class Cells:
    """One column, which can be read in several ways."""

    name: str
    series: pd.Series
    sheet: Sheet

    @cached_property
    def text(self) -> pa.Array:
        """The cells without padding, and null where they are missing."""
        try:
            cells = pa.array(self.series.astype("string[pyarrow]"))
        except UnicodeError:
            raise InputError(f"Column {quoted(self.name)} holds bytes that are not text.") from None
        cells = pc.utf8_trim_whitespace(pa.chunked_array(cells).combine_chunks())
        if self.sheet.strict and (row := pc.index(pc.is_in(cells, pa.array(_ERRORS)), True).as_py()) >= 0:
            raise InputError(
                f"Column {quoted(self.name)} has {_error_advice(cells[row].as_py(), self.sheet.place(row))}"
            )
        return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)), None, cells)

    def matches(self, pattern: str) -> Flags:
        """Which cells are text that holds a pattern."""
        if self.series.dtype.kind in "biuf":
            return np.zeros(len(self.series), dtype=bool)
        return _matches(self.text, pattern)

    def fault(self, row: int, complaint: str, kind: type[DataError] = DataError) -> DataError:
        cell, place = self.text[int(row)].as_py() or "", self.sheet.place(row)
        return kind(f"Column {quoted(self.name)} has {quoted(cell)} in {place}, {complaint}", [cell])

    def numbers(self, advice: str = "") -> Floats:
        """The cells as numbers, with NaN for missing ones and 1 and 0 for yes and no."""
        values, words = self.parsed
        if words.any():
            raise self.fault(int(words.argmax()), f"which is not a number. Correct or blank it{advice}.")
        if (huge := np.abs(values) > MAX_MAGNITUDE).any():
            raise self.fault(int(huge.argmax()), "which is infinite or too large. Correct or blank it.")
        return values

    @cached_property
    def is_yes_no(self) -> bool:
        if self.series.dtype.kind in "biuf":
            return self.series.dtype.kind == "b"
        present = self.text.drop_null()
        if not len(present) or present[0].as_py().lower() not in YES_NO:
            return False
        return all(word.lower() in YES_NO for word in present.unique().to_pylist())

    @cached_property
    def has_percent(self) -> bool:
        return self.series.dtype.kind not in "biuf" and bool(
            pc.any(pc.match_substring(self.text, "%")).as_py()
        )

    @property
    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers, even if some cells or all of them are miswritten."""
        values, words = self.parsed
        if not words.any():  # Turning a column of numbers into text is slow.
            return True
        numbers, others = values[np.isfinite(values)], self.text.filter(words).unique()
        if len(numbers) >= words.sum() or len(np.unique(numbers)) >= min(len(others), 5):
            return True
        return bool(_matches(others, r"^\W*\d").sum() > max(10, len(others) / 2))

    def levels(self) -> tuple[Array, tuple[str, ...]]:
        """Each cell's level (-1 if it is missing), and the levels by their commonest spelling."""
        encoded = self.text.dictionary_encode()
        spellings, cells = encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()
        counts = np.bincount(cells[cells >= 0], minlength=len(spellings))
        keys = [level_key(spelling) for spelling in spellings]
        self._refuse_merged_codes(spellings, keys)
        labels = {keys[index]: spellings[index] for index in np.argsort(counts, kind="stable")}
        codes = {key: code for code, key in enumerate(sorted(labels))}
        recode = np.array([*(codes[key] for key in keys), -1], dtype=np.int32)
        return recode[cells], tuple(labels[key] if re.search("[^-.0-9]", key) else key for key in codes)

    def _refuse_merged_codes(self, spellings: list[str], keys: list[str]) -> None:
        """`3` and `3.0` are one level, but `250.1` and `250.10` may be two diagnoses."""
        first: dict[str, str] = {}
        for spelling, key in zip(spellings, keys, strict=True):
            if re.fullmatch(r"-?[\d.]+", key):
                other = first.setdefault(key, spelling)
                if len({re.sub(r"[.,]0$", "", code).replace(",", ".") for code in (spelling, other)}) > 1:
                    raise DataError(
                        f"Column {quoted(self.name)} has the codes {quoted(other)} and {quoted(spelling)}, which are "
                        "the same number. Spell them alike or, if they differ, put a letter before each code.",
                        [other, spelling],
                    )

    @cached_property
    def parsed(self) -> tuple[Floats, Flags]:
        """The numbers, and which cells hold something else."""
        no_words = np.zeros(len(self.series), dtype=bool)
        if self.series.dtype.kind in "biuf":
            return self.series.to_numpy(dtype=np.float64, na_value=np.nan), no_words
        if self.is_yes_no:
            yes = pc.is_in(pc.ascii_lower(self.text), pa.array([word for word in YES_NO if YES_NO[word]]))
            return _floats(pc.if_else(self.text.is_valid(), yes, None)), no_words
        if "," not in self.sheet.decimal_marks:
            try:
                return _floats(self.text), no_words
            except pa.ArrowInvalid:
                pass  # Not plain numbers: the slower reading below tells what they are.
        values, words = self._written_numbers()
        return self._apply_percent(values) if self.has_percent else values, words

    def _written_numbers(self) -> tuple[Floats, Flags]:
        """Read the text by the marks that it uses. Cells that are stored as numbers have no marks to doubt."""
        stored = np.zeros(len(self.series), dtype=bool)
        if self.series.dtype == object:
            stored = np.array([isinstance(cell, float | np.floating | Decimal) for cell in self.series], bool)
        cells = _bare(pc.if_else(stored, None, self.text))
        fits = {mark: _matches(cells, pattern) for mark, pattern in _NUMBER.items()}
        mark = self._decimal_mark(cells, fits["."], fits[","])
        digits = pc.replace_substring_regex(pc.if_else(fits[mark], cells, None), rf"[^\d{mark}eE+-]", "")
        values = _floats(pc.replace_substring(digits, mark, "."))
        values[stored] = self.series[stored].to_numpy(np.float64)
        return values, cells.is_valid().to_numpy(zero_copy_only=False) & ~fits[mark]

    def _apply_percent(self, values: Floats) -> Floats:
        signed = self.matches("%") & ~np.isnan(values)
        if self.sheet.percent == 1 or not signed.any():
            return values
        if (unsigned := ~signed & (np.abs(values) > 1)).any():
            raise self.fault(
                int(unsigned.argmax()), "without the percent sign of other cells. Write them alike."
            )
        # 57 / 100 is the number that a spreadsheet stores, and 57 * 0.01 is not.
        return np.where(signed, values / (1 / self.sheet.percent), values)

    def _decimal_mark(self, cells: pa.Array, point: Flags, comma: Flags) -> str:
        if point.sum() != comma.sum():
            return "." if point.sum() > comma.sum() else ","
        marks = self.sheet.decimal_marks
        with_comma, with_point = point & comma & _matches(cells, ","), point & comma & _matches(cells, r"\.")
        doubtful = (with_comma & (len(marks) != 1)) | (with_point & ("," in marks))
        if doubtful.any():
            raise self.fault(
                int(doubtful.argmax()),
                "where the mark may set off decimals or thousands. Save the numbers with a decimal point "
                "and no thousands separator.",
            )
        return "," if marks == {","} else "."


def _error_advice(error: str, place: str) -> str:
    if error == UNSAVED_FORMULA:
        return f"a formula with no saved value in {place}. Open the file in Excel and save it."
    return f"{error!r} in {place}, which is a spreadsheet's error. Correct or blank it."


def _bare(cells: pa.Array) -> pa.Array:
    """Drop currency and percent signs, and spell minus signs and spaces plainly."""
    cells = pc.replace_substring_regex(cells, rf"^([+−-]?){_UNITS}+|{_UNITS}+$", r"\1")
    return pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), r"[\x{a0}\x{202f}]", " ")


def _matches(cells: pa.Array, pattern: str) -> Flags:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _floats(cells: pa.Array) -> Floats:
    return np.array(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
