"""The points of a search and what was told of them. That is all its file holds: the method's state follows."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import merits
from hyopt.core.errors import InputError
from hyopt.core.files import read_arrays, replacing
from hyopt.core.spaces import Space
from hyopt.migrations.format import Format, UnknownFormat

FORMAT = Format()
_ROUNDING = 1e-3
"""A told point may differ from the one that was asked by this share of each real's range."""


@dataclass(eq=False)
class Point:
    row: Array
    by_method: bool = False
    """Whether the method that now runs asked for it."""
    value: float | None = None
    """None until it is told, and NaN if it failed."""
    constraints: Floats = field(default_factory=lambda: np.empty(0))


class Points:
    """In the order in which they were asked, or told unasked."""

    def __init__(self, space: Space, starts: Array) -> None:
        self.space, self.starts = space, starts
        self.all: list[Point] = []
        self._by_row: defaultdict[bytes, list[Point]] = defaultdict(list)

    def add(self, point: Point) -> Point:
        self.all.append(point)
        self.at(point.row).append(point)
        return point

    def at(self, row: Array) -> list[Point]:
        """The points at a row. Only a noisy search has several."""
        return self._by_row[(row.astype(self.space.dtype) + 0).tobytes()]

    def told(self) -> list[Point]:
        return [point for point in self.all if point.value is not None]

    def pending(self) -> list[Point]:
        return [point for point in self.all if point.value is None]

    def told_as(self, row: Array, value: float, is_noisy: bool) -> Point:
        """The point to which a told value belongs, even if its row was rounded. It is new if there is none."""
        same = self.at(row)
        candidates = [point for point in same or self.all if point.value is None]
        if not is_noisy:  # Telling a value twice, as after a crash, must not add a point.
            candidates += same or [point for point in self.all if is_same(point.value, value)]
        index = nearest(self.space, row, [point.row for point in candidates])
        return self.add(Point(row)) if index is None else candidates[index]

    def columns(self, points: list[Point]) -> tuple[Array, Floats, Floats]:
        """Their rows, their values and their constraints' values."""
        rows = np.array([point.row for point in points], self.space.dtype).reshape(-1, self.space.length)
        constraints = np.full((len(points), max((len(p.constraints) for p in points), default=0)), np.nan)
        for target, point in zip(constraints, points, strict=True):
            target[: len(point.constraints)] = point.constraints
        return rows, np.array([point.value for point in points], float), constraints

    def ranked(self, sign: float) -> list[list[Point]]:
        """The told points by row, best first, without those that failed.

        Several values at a row count as their mean, less its standard error, lest one lucky value win.
        """
        told = self.told()
        _, values, constraints = self.columns(told)
        groups: defaultdict[bytes, list[tuple[Point, float]]] = defaultdict(list)
        for point, merit in zip(told, merits(sign * values, constraints, True).tolist(), strict=True):
            if not math.isnan(merit):
                groups[point.row.tobytes()].append((point, merit))
        samples = [np.array([merit for _, merit in group]) for group in groups.values()]
        repeated = [each.var(ddof=1) for each in samples if len(each) > 1 and np.isfinite(each).all()]
        noise = math.sqrt(np.mean(repeated)) if repeated else 0.0
        order = np.argsort([noise / math.sqrt(len(each)) - each.mean() for each in samples], kind="stable")
        by_row = [[point for point, _ in group] for group in groups.values()]
        return [by_row[index] for index in order]

    def write(self, path: Path, header: dict[str, Any]) -> None:
        rows, values, constraints = self.columns(self.all)
        flags = np.array([(point.by_method, point.value is not None) for point in self.all], bool)
        text = np.frombuffer(json.dumps({"format": FORMAT.version, **header}).encode(), np.uint8)
        arrays = {"rows": rows, "values": values, "constraints": constraints, "starts": self.starts}
        with replacing(path) as stream:
            np.savez(stream, allow_pickle=False, search=text, flags=flags, **arrays)

    @classmethod
    def read(cls, path: Path, space: Space) -> tuple[Points, dict[str, Any]]:
        try:
            file = read_arrays(path)
            header, points = FORMAT.upgraded(json.loads(file["search"].tobytes())), cls(space, file["starts"])
            columns = file["rows"], file["flags"].tolist(), file["values"].tolist(), file["constraints"]
            for row, (by_method, is_told), value, constraints in zip(*columns, strict=True):
                points.add(Point(row, by_method, value if is_told else None, constraints))
        except UnknownFormat as error:
            raise InputError(f"{path} cannot be opened: {error}.") from None
        except OSError, ValueError, LookupError, TypeError:
            raise InputError(
                f"{path} is damaged, or is not the file of a Search. Name another file."
            ) from None
        return points, header


def nearest(space: Any, row: Array, rows: list[Array]) -> int | None:
    """The one of the rows from which `row` differs only by rounding, as in a spreadsheet."""
    if not rows:
        return None
    gaps = np.abs(np.array(rows, float) - row)
    slack = _ROUNDING * (space.high - space.low) * ~space.discrete if space.kind == "reals" else 0
    shares = (gaps / np.maximum(slack, 1e-9)).max(axis=1)
    return int(shares.argmin()) if shares.min() <= 1 else None


def is_same(told: float | None, value: float) -> bool:
    return told is not None and (told == value or (math.isnan(told) and math.isnan(value)))
