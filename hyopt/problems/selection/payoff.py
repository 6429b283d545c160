"""What each right or wrong call is worth."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError, unknown_name

_LARGEST = 1e15
Money = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST, allow_inf_nan=False)]
_COLUMN = r"^\s*(-?)\s*(?:(\d*\.?\d+)\s*\*)?\s*(\S.*?)\s*$"
Cell = Annotated[Money | Annotated[str, Field(pattern=_COLUMN)], Field(union_mode="left_to_right")]
_CELLS = [["true_negative", "false_positive"], ["false_negative", "true_positive"]]
_RIGHT_AND_WRONG = [("true_positive", "false_negative"), ("true_negative", "false_positive")]


class Payoff(BaseModel):
    """Money gained for each case, in the unit of the costs. Losses are negative.

    Where cases differ, name a column in place of a number: `"loss"`, `"-revenue"` or `"-0.3*revenue"`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    true_positive: Cell = Field(0.0, description="A positive case that is called positive.")
    false_negative: Cell = Field(description="A positive case that is missed.")
    false_positive: Cell = Field(description="A negative case that is called positive.")
    true_negative: Cell = Field(0.0, description="A negative case that is called negative.")

    def __init__(self, /, **cells: Any) -> None:
        if strays := [cell for cell in cells if cell not in Payoff.model_fields]:
            raise unknown_name("payoff", strays[0], Payoff.model_fields)
        try:
            super().__init__(**cells)
        except ValidationError as error:
            cell = str(error.errors()[0]["loc"][0])
            if cell not in cells:
                raise InputError(
                    f"The payoff {cell} is missing. Give that error's loss, such as -50."
                ) from None
            raise InputError(
                f"The payoff {cell}={cells[cell]!r} must be a number within ±1e15, or a column's name."
            ) from None
        for right, wrong in _RIGHT_AND_WRONG:
            earned, lost = getattr(self, right), getattr(self, wrong)
            if isinstance(earned, float) and isinstance(lost, float) and lost >= earned:
                advice = f"If it is a loss, write {wrong}={-lost:g}." if lost > 0 else "Lower it."
                raise InputError(
                    f"The payoff {wrong}={lost:g} must be less than {right}={earned:g}. {advice}"
                )

    @property
    def columns(self) -> list[str]:
        """The names of the columns that payoffs come from."""
        return [*dict.fromkeys(_term(cell)[1] for _, cell in self if isinstance(cell, str))]

    @property
    def break_even(self) -> float:
        """The probability above which calling a case positive pays."""
        return float(thresholds(self.matrix))

    @property
    def matrix(self) -> Floats:
        """The payoffs, indexed by the true class and then by the call, with 1 for positive."""
        if self.columns:
            raise InputError("These payoffs name a column, so each case has its own, and its own threshold.")
        return self.by_case({})[..., 0]

    def by_case(self, amounts: Mapping[str, Floats]) -> Floats:
        """`matrix` with a last axis for the cases, which has one entry if no payoff names a column."""
        cells = [getattr(self, name) for row in _CELLS for name in row]
        cells = [
            _term(cell)[0] * amounts[_term(cell)[1]] if isinstance(cell, str) else cell for cell in cells
        ]
        payoffs = np.reshape(np.broadcast_arrays(*cells), (2, 2, -1))
        if (np.abs(payoffs) > _LARGEST).any():
            raise InputError(f"The payoffs from {' and '.join(self.columns)} must lie within ±1e15.")
        return payoffs

    def check_signs(self, payoffs: Floats) -> None:
        """Single cases may be worth no call, but a column whose errors pay on the whole has the wrong sign."""
        for (right, wrong), losses in zip(_RIGHT_AND_WRONG, error_losses(payoffs), strict=True):
            if losses.mean() <= 0:
                lost = getattr(self, wrong)
                is_unsigned = isinstance(lost, str) and _term(lost)[0] > 0
                raise InputError(
                    f"The payoff {wrong}={lost} must be less than {right}={getattr(self, right)} on average. "
                    + (f"If it is a loss, write {wrong}=-{lost}." if is_unsigned else "Check their signs.")
                )


def error_losses(payoffs: Floats) -> tuple[Floats, Floats]:
    """What a miss and a false alarm lose against the right call."""
    return payoffs[1, 1] - payoffs[1, 0], payoffs[0, 0] - payoffs[0, 1]


def thresholds(payoffs: Floats, least_benefit: float = 0.0) -> Floats:
    """The probability above which a positive call is expected to gain more than `least_benefit`."""
    miss, alarm = error_losses(payoffs)
    has_stake = miss + alarm > 0
    return np.where(has_stake, (alarm + least_benefit) / np.where(has_stake, miss + alarm, 1), 1).clip(0, 1)


def benefits(payoffs: Floats, probability: Floats) -> Floats:
    """What a positive call gains over a negative one, at some probability or for a known outcome."""
    miss, alarm = error_losses(payoffs)
    return probability * (miss + alarm) - alarm


def _term(cell: str) -> tuple[float, str]:
    sign, factor, name = re.findall(_COLUMN, cell)[0]
    return float(sign + (factor or "1")), name
