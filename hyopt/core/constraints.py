"""Graded constraints as one number, by which every method can rank solutions.

A feasible solution keeps its value. An infeasible one gets minus its violation, scaled to lie below every value. So
comparing numbers follows Deb's rules (2000): feasible before infeasible, and then the better value or the smaller
violation.
"""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats

INFEASIBLE = -1e69
"""Finite values to be maximised lie below this only for infeasible solutions."""
_SCALE = 2.0**332
_LEAST_VIOLATION, _MOST_VIOLATION = 1e-30, 1e40
"""Between these, a scaled violation lies beyond `INFEASIBLE`, and its square is finite."""
_NOISY_DIGITS = 32


def total_violation(excesses: Floats) -> float:
    """The sum of the constraint values above 0."""
    return float(np.maximum(excesses, 0).sum())


def merit(value: float, violation: float, noisy: bool = False) -> float:
    """The number to maximise, for a value that is to be maximised."""
    if not violation:
        return INFEASIBLE if -math.inf < value < INFEASIBLE else value
    if math.isnan(violation):
        return math.nan
    mantissa, exponent = math.frexp(min(max(violation, _LEAST_VIOLATION), _MOST_VIOLATION))
    if noisy:  # Then replicates add up exactly. A rounding error of this size would swamp every value.
        mantissa = round(mantissa * 2**_NOISY_DIGITS) / 2**_NOISY_DIGITS
    return -_SCALE * math.ldexp(mantissa, exponent)


def merits(values: Floats, constraints: Floats, noisy: bool = False) -> Floats:
    """`merit` for each value and its row of constraint values. Without columns there are no constraints."""
    if not constraints.shape[1]:
        return values
    return np.array(
        [merit(v, total_violation(row), noisy) for v, row in zip(values, constraints, strict=True)]
    )


def violation_in(merits: Floats | float) -> Array:
    """The violations for which merits stand, and 0 for feasible solutions."""
    return np.where(np.isfinite(merits) & (merits < INFEASIBLE), -merits / _SCALE, 0.0)
