"""Whether stored values still hold. No fingerprint sees all that a function reads, so some are scored again."""

from collections.abc import Callable

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.problem import Problem

SOLUTIONS = 3
_REPEATS, _RANGES = 3, 10


def values_hold(problem: Problem, solutions: Array, values: Floats) -> bool:
    """Whether an exact objective still gives a few of the solutions their stored values."""
    rows = most_varied(solutions)
    chosen = solutions[rows].astype(problem.space.dtype)
    return reproduces(lambda: one_number_each(problem.values(chosen), len(rows), "values"), values[rows])


def most_varied(solutions: Array) -> Ints:
    """The first row, and those that differ most from it and each other, so that most changes touch one."""
    rows, nearest = [0], np.full(len(solutions), np.inf)
    while len(rows) < SOLUTIONS:
        nearest = np.minimum(nearest, (solutions != solutions[rows[-1]]).sum(axis=1))
        if not nearest.any():
            break
        rows.append(int(nearest.argmax()))
    return np.array(rows)


def reproduces(score: Callable[[], Floats], stored: Floats) -> bool:
    """Whether `score` gives the stored values, within rounding or within its own scatter.

    An objective that times something, or draws random numbers of its own, never repeats a value exactly.
    """
    finite = stored[np.isfinite(stored)]
    size, span = (np.abs(finite).max(), np.ptp(finite)) if len(finite) else (0, 0)
    rounding = max(1e-10 * size, min(1e-5 * size, 1e-3 * span))  # Single precision, unless on a huge offset.
    scores = [score()]
    if np.allclose(scores[0], stored, rtol=0, atol=rounding, equal_nan=True):
        return True
    scores += [score() for _ in range(_REPEATS)]
    with np.errstate(invalid="ignore"):
        scatter = np.nan_to_num(np.fmax.reduce(scores) - np.fmin.reduce(scores), posinf=0).max()
    agree = np.isclose(scores, stored, rtol=0, atol=rounding + _RANGES * scatter, equal_nan=True)
    return bool((agree.any(axis=0) | np.isnan(stored)).all())  # A failure may have been a passing one.
