"""Scoring moves by deltas that are written in Python, and holding any deltas against their objective."""

import math
from collections.abc import Iterator

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluation.ledger import Ledger, is_cancelled
from hyopt.core.evaluation.return_values import one_number
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.moves import FLIP, NONE, REVERSE, SHIFT, STEP, SWAP, Move
from hyopt.core.problem import Problem

DELTA_METHODS = {FLIP: "flip_delta", STEP: "step_delta", SWAP: "swap_delta", REVERSE: "reverse_delta"}
TOLERANCE = 1e-3
"""The share of a change by which a delta may be off."""
_WATCHED_MOVES = 20
"""For each entry of a solution, so many moves are checked once a sum of deltas has been found to be off."""


class DeltaError(InputError):
    """Deltas disagree with the objective."""


class DeltaValues:
    """Values a walker's candidates by `problem.delta`.

    The objective itself is called where a sum has lost its precision, and to check the 1st, 2nd, 4th...
    evaluation. Each call is counted.
    """

    def __init__(self, problem: Problem, ledger: Ledger, stop_flag: StopFlag, height: int) -> None:
        self._problem, self._ledger, self._stop_flag = problem, ledger, stop_flag
        self._sign, self._watched = 1.0 if problem.maximize else -1.0, 0
        self.origin = np.empty(problem.space.length + 1)
        """The solution from which the candidates were reached, and its value to be maximised."""
        self.staged = np.zeros((height, len(Move._fields)))
        """The moves that reached them."""

    def __call__(self, solutions: Array) -> Iterator[list[float]]:
        """The values one by one, until the search is halted or the budget is spent."""
        problem, tally = self._problem, self._ledger.tally
        assert problem.delta
        x, current = self.origin[:-1], self._sign * self.origin.item(-1)
        for row, (kind, i, j, k, amount) in enumerate(self.staged[: len(solutions)].tolist()):
            number = int(tally.evaluations) + row  # The caller pays for one call in each row, afterwards.
            if (spare := int(tally.max_evaluations) - number - 1) < 0:
                return
            move = Move(int(kind), int(i), int(j), int(k), amount)
            usable = kind != NONE and math.isfinite(current)
            change = problem.delta(x.astype(problem.space.public_dtype), move) if usable else None
            if change is None:
                value = self._full(solutions[row])
            elif is_cancelled(tally, self._sign * (value := current + one_number(change, "delta"))):
                tally.evaluations += 1
                if not spare:
                    return
                value = self._full(solutions[row])
            elif self._watched and spare >= 2:
                tally.evaluations += 2
                self._watched -= 1
                before, value = self._full(x), self._full(solutions[row])
                check_move(self._ledger, method_call(move), float(change), before, value)
            elif not number & (number - 1):
                tally.checks += 1
                if not agree(self._ledger, value, self._full(solutions[row]), TOLERANCE * abs(change)):
                    self._watched = _WATCHED_MOVES * len(x)  # An earlier move may be the one at fault.
            yield [value]
            if self._stop_flag.halted:
                return

    def _full(self, solution: Array) -> float:
        return float(self._problem.values(solution[None].astype(self._problem.space.dtype))[0])


def agree(ledger: Ledger, summed: float, true: float, slack: float) -> bool:
    """Whether a sum of deltas is within `slack` of the objective's value, apart from rounding."""
    if not (math.isfinite(summed) and math.isfinite(true)):
        return summed == true or math.isnan(true)
    # A value near zero may be the difference of terms as large as any that the search has met.
    magnitudes: Floats = np.abs([true, ledger.tally.peak, *ledger.curve_values])
    rounding = 1e-11 * float(magnitudes[np.isfinite(magnitudes)].max())
    if abs(true) < 1e38 and float(np.float32(true)) == true and (true % 1 or abs(true) > 2**24):
        rounding += 1e-5 * abs(true)  # The objective may work in single precision.
    return abs(summed - true) <= slack + rounding


def check_move(ledger: Ledger, name: str, change: float, before: float, after: float) -> None:
    """Refuse a delta that is not the difference between the objective's values."""
    is_defined = math.isfinite(before) and not math.isnan(change)
    slack = TOLERANCE * abs(change)
    if is_defined and not agree(ledger, before + change, after, slack):
        raise DeltaError(
            f"{name} gave {change:.10g}, but that move takes the objective from {before:.10g} to {after:.10g}. "
            "A delta must be the value after the move minus the value before it."
        )


def move_between(x: Array, y: Array, kind: str) -> Move | None:
    """The move of a delta method that leads from `x` to `y`, if there is one."""
    changed = np.flatnonzero(x != y).tolist()
    if len(changed) == 1:
        return Move(FLIP if kind == "bits" else STEP, changed[0], 0, 0, float(y[changed[0]]))
    if changed and kind in ("permutations", "subsets", "categories"):
        i, j = changed[0], changed[-1]
        if len(changed) == 2 and (x[i], x[j]) == (y[j], y[i]):
            return Move(SWAP, i, j, 0, 0.0)
        if kind == "permutations" and np.array_equal(x[i : j + 1], y[i : j + 1][::-1]):
            return Move(REVERSE, i, j, 0, 0.0)
    return None


def method_call(move: Move) -> str:
    second = {FLIP: "", STEP: f", {move.amount:.10g}", SHIFT: f", {move.j}, {move.k}"}.get(
        move.kind, f", {move.j}"
    )
    return f"{DELTA_METHODS.get(move.kind, 'delta')}(x, {move.i}{second})"
