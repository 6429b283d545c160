"""The first calls of a user's objective, in order."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.top_solutions import pack_bits, packed_length, unpack_bits
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.vectors import copy_into
from hyopt.core.records import Record
from hyopt.core.spaces import Space

MAX_TRIALS = 100_000
MAX_BYTES = 2**25


class LogUsage(Record):
    count: int = 0


class TrialLog(NamedTuple):
    """Rows are floats in every space, so kernels compile once. Values are to be maximised."""

    rows: Floats
    values: Floats
    bits: bool
    """Whether the rows are packed."""
    usage: LogUsage

    def contents(self, space: Space) -> tuple[Array, Floats]:
        rows = self.rows[: self.usage.count]
        solutions = unpack_bits(rows, space.length) if self.bits else rows.astype(space.dtype, copy=False)
        return solutions, self.values[: len(rows)]

    def saved(self) -> dict[str, Array]:
        return {"rows": self.rows[: self.usage.count], "values": self.values[: self.usage.count]}

    def restore(self, saved: dict[str, Array]) -> None:
        count = self.usage.count = min(len(saved["values"]), len(self.values))
        self.rows[:count], self.values[:count] = saved["rows"][:count], saved["values"][:count]


def trial_capacity(space: Space) -> int:
    return min(MAX_TRIALS, MAX_BYTES // (8 * space.length))


def empty_log(space: Space, capacity: int) -> TrialLog:
    """Memory is taken only as rows are filled."""
    words = packed_length(space)
    return TrialLog(np.empty((capacity, words or space.length)), np.empty(capacity), words > 0, LogUsage())


@inlined
def log_trial(log: TrialLog, x: Array, value: float) -> None:
    if log.usage.count < len(log.values):
        log.values[log.usage.count] = value
        _write(log.rows[log.usage.count], x, log.bits)
        log.usage.count += 1


@subroutine
def _write(row: Floats, x: Array, bits: bool) -> None:
    if bits:
        pack_bits(row, x)
    else:
        copy_into(row, x)


def log_replicates(log: TrialLog, solutions: Array, counts: Ints | int, values: Floats) -> None:
    """Log so many calls of each solution in turn, for as long as the values last."""
    if log.usage.count < len(log.values):
        _log_rows(log, solutions.repeat(counts, axis=0).astype(float), values)


@kernel()
def _log_rows(log: TrialLog, solutions: Floats, values: Floats) -> None:
    for row in range(len(values)):
        log_trial(log, solutions[row], values[row])
