"""Travelling salesman instances in the TSPLIB format (Reinelt, 1991)."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.problems.classic.formats.numbers import Numbers, reading, size

MAX_CITIES = 1_000_000
MAX_MATRIX_CITIES = 5_000

METRICS = ("EUC_2D", "EUC_3D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "CEIL_2D", "ATT", "GEO")
# Whether each layout fills the upper triangle row by row (else the lower), and whether with the diagonal.
# In a symmetric matrix, one triangle by columns is the other by rows.
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_COL": (True, True),
    "LOWER_ROW": (False, False),
    "UPPER_COL": (False, False),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_DIAG_COL": (False, True),
}
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
_SETTINGS = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")
_KEYWORD = re.compile(r"\n[ \t]*+([A-Za-z]\w*+)[ \t:=]*+")
_DATA_LINE = re.compile(r"\n[ \t]*+-?\d")


class Coordinates(NamedTuple):
    """Cities as points (n, 2 or 3), and the one of `METRICS` that gives their distances."""

    points: Floats
    metric: str


class _Entry(NamedTuple):
    line: int
    text: str


def read_tsplib(path: str | Path) -> Coordinates | Floats:
    """The cities' coordinates, or the full matrix with the distance from i to j at [i, j] and 0 at [i, i]."""
    with reading(path, "a TSPLIB instance") as text:
        entries = _split(text)
        if "TYPE" in entries:
            _choice(entries, "TYPE", ("TSP", "ATSP"))
        for keyword, entry in entries.items():
            if _is_section(keyword, entry) and keyword not in _SECTIONS:
                raise InputError(f"{keyword} is not supported. Remove it to solve the plain tour problem.")
        metric = _choice(entries, "EDGE_WEIGHT_TYPE", (*METRICS, "EXPLICIT"))
        return _matrix(entries) if metric == "EXPLICIT" else Coordinates(_points(entries, metric), metric)


def _split(text: str) -> dict[str, _Entry]:
    """Map each keyword to all that follows it, up to the next one."""
    above, *parts = _KEYWORD.split("\n" + text, maxsplit=100_000)
    entries: dict[str, _Entry] = {}
    line = above.count("\n") + 1
    for keyword, content in zip(map(str.upper, parts[::2]), parts[1::2], strict=True):
        if keyword in entries and keyword in _SETTINGS + _SECTIONS:
            raise InputError(f"line {line} has a second {keyword}. A file holds one instance.")
        entries[keyword] = _Entry(line, content)
        line += content.count("\n") + 1
    return entries


def _is_section(keyword: str, entry: _Entry) -> bool:
    """Some files leave `_SECTION` off, so any other keyword above lines of numbers starts one too."""
    if keyword in (*_SETTINGS, "NAME", "COMMENT", "EOF"):
        return False
    return keyword.endswith("_SECTION") or keyword == "FIXED_EDGES" or bool(_DATA_LINE.search(entry.text))


def _entry(entries: dict[str, _Entry], keyword: str) -> _Entry:
    if keyword not in entries or not entries[keyword].text.strip():
        raise InputError(f"its {keyword} is missing or empty.")
    return entries[keyword]


def _choice(entries: dict[str, _Entry], keyword: str, supported: Collection[str]) -> str:
    word = _entry(entries, keyword).text.split(maxsplit=1)[0].upper()
    if word not in supported:
        raise InputError(f"{keyword} {word[:30]!r} is not supported. These are: {', '.join(supported)}.")
    return word


def _numbers(entries: dict[str, _Entry], keyword: str) -> Numbers:
    line, text = _entry(entries, keyword)
    return Numbers(text, line)


def _dimension(entries: dict[str, _Entry], what: str, limit: int) -> int:
    return size(_numbers(entries, "DIMENSION").header("the DIMENSION", widths=(1,))[0], what, limit)


def _points(entries: dict[str, _Entry], metric: str) -> Floats:
    n = _dimension(entries, "cities", MAX_CITIES)
    axes = 3 if metric.endswith("3D") else 2
    numbers = _numbers(entries, "NODE_COORD_SECTION")
    table = numbers.table(n, 1 + axes, "cities", f"a city's number and {axes} coordinates")
    numbers.finish(f"its {n:,} cities")
    labels = table[:, 0]
    if (missing := np.setdiff1d(np.arange(n) + (labels.min() != 0), labels)).size:
        raise InputError(f"it has no city {missing[0]}. Number the cities from 1 to {n}, each once.")
    return table[np.argsort(labels), 1:]


def _matrix(entries: dict[str, _Entry]) -> Floats:
    n = _dimension(entries, "cities in a matrix", MAX_MATRIX_CITIES)
    layout = _choice(entries, "EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
    numbers = _numbers(entries, "EDGE_WEIGHT_SECTION")
    what = f"the {layout} distances of {n:,} cities"
    if layout == "FULL_MATRIX":
        matrix = numbers.take(n * n, what).reshape(n, n)
    else:
        upper, diagonal = _TRIANGLES[layout]
        lower = np.tri(n, k=diagonal - 1, dtype=bool)
        matrix = np.zeros((n, n))
        matrix[lower.T if upper else lower] = numbers.take(int(lower.sum()), what)
        matrix += matrix.T
    numbers.finish(what)
    np.fill_diagonal(matrix, 0)  # Asymmetric instances put a huge placeholder there.
    return matrix
