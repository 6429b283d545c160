"""What a user's function returns, as numbers or else as an error that says what came instead."""

from numbers import Complex, Real
from typing import Any

import numpy as np

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError

_PLAIN_NUMBERS = (float, np.integer)


class ReturnError(InputError, TypeError):
    """A function returned something other than the numbers that were asked of it."""


def one_number(returned: Any, origin: str = "The objective") -> float:
    """Accept a number of any type, or an array that holds one."""
    if isinstance(returned, _PLAIN_NUMBERS):
        return float(returned)
    number = returned
    if hasattr(returned, "__array__") and (array := np.asarray(returned)).size == 1:
        number = array.item()
    is_complex = isinstance(number, Complex) and not isinstance(number, Real)
    if hasattr(number, "__float__") and not hasattr(number, "__array__") and not is_complex:
        try:
            return float(number)
        except OverflowError:
            raise ReturnError(f"{origin} returned a number beyond ±1e308. Return its logarithm.") from None
    raise ReturnError(f"{origin} must return one number, not {_describe(returned)}.")


def one_number_each(returned: Any, count: int, origin: str) -> Floats:
    """Accept a vector or a column of `count` numbers."""
    try:
        array = np.asarray(returned)
    except ValueError:  # Its parts differ in length.
        array = np.asarray(None)
    if array.size != count or (count > 1 and count not in array.shape) or returned is None:
        raise ReturnError(
            f"{origin} must return one number for each row: {count}, not {_describe(returned)}."
        )
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False).ravel()
    return np.array(
        [one_number(item, f"For each row, {origin[0].lower()}{origin[1:]}") for item in array.flat]
    )


def _describe(returned: Any) -> str:
    if returned is None:
        return "None: check its return statement"
    if hasattr(returned, "shape") and returned.shape:
        return f"an array of shape {tuple(returned.shape)}"
    length = f" of {len(returned)}" if isinstance(returned, tuple | list) else ""
    return f"a {type(returned).__name__}{length}"
