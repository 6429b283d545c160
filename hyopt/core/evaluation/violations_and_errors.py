"""What calls gave beside the one number that methods see: the values of constraints, and errors."""

import math
import threading
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import total_violation
from hyopt.core.errors import InputError
from hyopt.core.evaluation.trial_log import trial_capacity
from hyopt.core.spaces import Space

_RECENT = 4096
_NO_CONSTRAINTS = np.empty(0)


class Outcome(NamedTuple):
    """`value` is the objective's own, in its own sign, and NaN if the call failed."""

    value: float = math.nan
    constraints: Floats = _NO_CONSTRAINTS
    error: str = ""


class Outcomes:
    """By solution: those of the logged trials, each new least violation, and the latest. Any thread may add."""

    def __init__(self, space: Space) -> None:
        self._space, self._capacity, self._lock = space, trial_capacity(space), threading.Lock()
        self._kept: dict[bytes, Outcome] = {}
        self._recent: dict[bytes, Outcome] = {}
        self._least_violation = math.inf
        self.constraint_count = 0
        self.first_error = ""

    @property
    def is_empty(self) -> bool:
        return not (self._kept or self._recent)

    def add(self, solution: Array, outcome: Outcome) -> None:
        key, count = self._key(solution), len(outcome.constraints)
        violation = total_violation(outcome.constraints) if count else math.inf
        with self._lock:
            if count and self.constraint_count not in (0, count):
                raise InputError(f"constraints gave {count} numbers, and {self.constraint_count} before.")
            self.constraint_count = self.constraint_count or count
            self.first_error = self.first_error or outcome.error
            if len(self._kept) < self._capacity or violation < self._least_violation:
                # Of a noisy objective's calls at one solution, a failed one is the one to explain.
                error = outcome.error or self._kept.get(key, outcome).error
                self._kept[key] = outcome._replace(error=error)
                self._least_violation = min(self._least_violation, violation)
            else:
                self._recent[key] = outcome
                if len(self._recent) > 2 * _RECENT:
                    self._recent = dict([*self._recent.items()][_RECENT:])

    def of(self, solutions: Array) -> tuple[Floats, Floats, list[str]]:
        """The rows' values, their constraints' values and their errors. What is not known is NaN."""
        keys = map(self._key, solutions)
        found = [self._kept.get(key) or self._recent.get(key) or Outcome() for key in keys]
        constraints = np.full((len(found), self.constraint_count), np.nan)
        for row, outcome in zip(constraints, found, strict=True):
            row[: len(outcome.constraints)] = outcome.constraints
        return np.array([each.value for each in found], float), constraints, [each.error for each in found]

    def saved(self) -> dict[str, Array]:
        with self._lock:
            keys = b"".join([*self._kept, *self._recent])
            solutions = np.frombuffer(keys, self._space.dtype).reshape(-1, self._space.length)
            values, constraints, errors = self.of(solutions)
        text = np.frombuffer("\0".join(errors).encode(errors="replace"), np.uint8)
        return {"solutions": solutions, "values": values, "constraints": constraints, "errors": text}

    def restore(self, saved: dict[str, Array]) -> None:
        columns = (
            saved["values"].tolist(),
            saved["constraints"],
            saved["errors"].tobytes().decode().split("\0"),
        )
        for solution, value, constraints, error in zip(saved["solutions"], *columns, strict=False):
            self.add(solution, Outcome(value, constraints, error))

    def _key(self, solution: Array) -> bytes:
        return solution.astype(self._space.dtype, copy=False).tobytes()
