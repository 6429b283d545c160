"""A space of named parameters of mixed kinds. Users see a dict, and methods a row with a coordinate for each."""

import math
import numbers
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hyopt.core.arrays import Array, constant
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.spaces import MAX_INTEGER, MAX_REAL, Box


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`. With `log`, each factor of ten gets the same attention."""

    low: float
    high: float
    log: bool = False
    _largest: ClassVar[float] = MAX_REAL

    def __post_init__(self) -> None:
        bounds = self.low, self.high
        if not all(isinstance(bound, numbers.Real) and abs(bound) <= self._largest for bound in bounds):
            raise InputError(f"The bounds of {self} must be numbers within ±{self._largest:.3g}.")
        if self.low > self.high:
            raise InputError(f"low exceeds high in {self}. Exchange them.")
        if not isinstance(self.log, bool):
            raise InputError(f"log must be true or false in {self}.")
        if self.log and self.low <= 0:
            raise InputError(f"A log scale needs a positive low, unlike {self}.")

    def bounds(self, margin: float = 0) -> tuple[float, float]:
        """The least and greatest coordinate. A margin widens the range of whole numbers."""
        return self._scaled(self.low), self._scaled(self.high)

    def value(self, coordinate: float) -> Any:
        # Rounded, so that a start of 0.01 comes back as 0.01.
        number = float(f"{10**coordinate:.12g}") if self.log else coordinate
        return float(min(max(number, self.low), self.high))

    def coordinate(self, value: Any) -> float | None:
        """None for a value that the parameter cannot take."""
        is_inside = isinstance(value, numbers.Real) and self.low <= float(value) <= self.high
        return self._scaled(value) if is_inside else None

    def _scaled(self, number: float) -> float:
        return math.log10(number) if self.log else float(number)


@dataclass(frozen=True)
class Integer(Real):
    """A whole number from `low` to `high`, both included. With `log`, each factor of ten gets the same attention."""

    _largest = MAX_INTEGER

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low % 1 or self.high % 1:
            raise InputError(f"The bounds of {self} must be whole numbers. Otherwise use Real.")

    def bounds(self, margin: float = 0) -> tuple[float, float]:
        return self._scaled(self.low - margin), self._scaled(self.high + margin)

    def value(self, coordinate: float) -> Any:
        return round(super().value(coordinate))

    def coordinate(self, value: Any) -> float | None:
        coordinate = super().coordinate(value)
        return None if coordinate is None or value % 1 else coordinate


@dataclass(frozen=True, init=False)
class Choice:
    """One of several values of any type, in no order."""

    values: tuple[Any, ...]
    log: ClassVar[bool] = False

    def __init__(self, values: Iterable[Any]) -> None:
        # The order of a set differs from one process to the next, and so would a seed's result.
        is_list = isinstance(values, Iterable) and not isinstance(values, str | Set)
        object.__setattr__(self, "values", tuple(values) if is_list else ())
        if not self.values:
            raise InputError(f"Choice needs a list of values, such as Choice(['a', 'b']), not {values!r}.")
        for index, value in enumerate(self.values):
            if self.coordinate(value) != index:
                raise InputError(f"Choice lists {value!r} twice. Leave one out.")

    def __repr__(self) -> str:
        return f"Choice({list(self.values)})"

    def bounds(self, margin: float = 0) -> tuple[float, float]:
        return -margin, len(self.values) - 1 + margin

    def value(self, coordinate: float) -> Any:
        return self.values[round(coordinate)]

    def coordinate(self, value: Any) -> float | None:
        # 1, 1.0 and True are equal, yet mean different things to many libraries.
        equal = [index for index, own in enumerate(self.values) if _equal(own, value)]
        return min(equal, key=lambda index: type(self.values[index]) is not type(value), default=None)


class Parameters(Box):
    """Named parameters, each a `Real`, an `Integer` or a `Choice`. The objective gets a dict of their values.

    A parameter may also be written as in YAML: `{real: [1e-5, 1], log: true}`, `{integer: [1, 10]}` or
    `{choice: [a, b]}`. Names that are no Python keywords go in a mapping, as the first argument.
    """

    def __init__(self, named: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        given = {**named, **more} if isinstance(named, Mapping) else more if named is None else {}
        if not given or not all(isinstance(name, str) for name in given):
            raise InputError("Parameters needs named parameters, such as Parameters(rate=hyopt.Real(0, 1)).")
        self.parameters = {name: _parameter(name, given[name]) for name in given}
        self.names = list(self.parameters)
        parameters = self.parameters.values()
        discrete = [type(parameter) is not Real for parameter in parameters]
        has_logs = any(parameter.log for parameter in parameters)
        self.kind = "integers" if all(discrete) and not has_logs else "reals"
        self.dtype = self.public_dtype = np.int64 if self.kind == "integers" else np.float64
        super().__init__(*zip(*(parameter.bounds() for parameter in parameters), strict=True))
        self.discrete = constant(discrete, bool)
        self.unordered = constant([isinstance(parameter, Choice) for parameter in parameters], bool)
        self.edges = constant(np.transpose([parameter.bounds(0.5) for parameter in parameters]), float)
        self.needs_rounding = self.kind == "reals" and (any(discrete) or has_logs)

    def __repr__(self) -> str:
        return f"Parameters({', '.join(f'{name}={kind}' for name, kind in self.parameters.items())})"

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return self.from_unit(rng.random((count, self.length)))

    def clipped(self, points: Array) -> Array:
        rows = np.clip(points, self.low, self.high, dtype=float)
        for column, parameter in zip(rows.reshape(-1, self.length).T, self.parameters.values(), strict=True):
            if parameter.log:
                column[:] = [math.log10(parameter.value(coordinate)) for coordinate in column.tolist()]
            elif type(parameter) is not Real:
                column[:] = np.rint(column) + 0.0  # Minus zero would be stored as another solution.
        return rows.astype(self.dtype)

    def decode(self, row: Array) -> dict[str, Any]:
        pairs = zip(self.parameters.items(), row.tolist(), strict=True)
        return {name: parameter.value(coordinate) for (name, parameter), coordinate in pairs}

    def checked(self, solutions: Any, origin: str) -> Array:
        """Convert a dict, several, or a table of them to rows. Arrays are taken to be rows already."""
        if isinstance(solutions, np.ndarray) and not solutions.dtype.hasobject:
            return super().checked(solutions, origin)
        if hasattr(solutions, "columns") and hasattr(solutions, "to_dict"):
            solutions = solutions.to_dict("records")
        is_one = isinstance(solutions, Mapping) or not isinstance(solutions, Iterable)
        rows = [self._row(solution, origin) for solution in ([solutions] if is_one else solutions)]
        return np.array(rows, self.dtype).reshape(-1, self.length)

    def _row(self, solution: Any, origin: str) -> list[float]:
        if not isinstance(solution, Mapping) or solution.keys() < self.parameters.keys():
            raise InputError(f"{origin} must give a dict with a value for each of {', '.join(self.names)}.")
        for name in solution.keys() - self.parameters.keys():
            raise unknown_name(f"parameter in {origin}", name, self.names)
        row = []
        for name, parameter in self.parameters.items():
            if (coordinate := parameter.coordinate(solution[name])) is None:
                raise InputError(f"{origin} gave {name}={solution[name]!r}, which is not in {parameter}.")
            row.append(coordinate)
        return row


def _parameter(name: str, given: Any) -> Real | Choice:
    match given:
        case Real() | Choice():
            return given
        case {"real": [low, high], **rest} if rest.keys() <= {"log"}:
            return Real(low, high, given.get("log", False))
        case {"integer": [low, high], **rest} if rest.keys() <= {"log"}:
            return Integer(low, high, given.get("log", False))
        case {"choice": values, **rest} if not rest:
            return Choice(values)
    raise InputError(
        f"The parameter {name} must be a Real, an Integer or a Choice, not {given!r}. "
        "In a config, write {real: [0.001, 1], log: true}, {integer: [1, 10]} or {choice: [a, b]}."
    )


def _equal(one: Any, other: Any) -> bool:
    with suppress(ValueError):  # Arrays have no single truth value.
        return one is other or bool(one == other)
    return np.array_equal(one, other)
