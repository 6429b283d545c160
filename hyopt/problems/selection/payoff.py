"""What each right or wrong call is worth."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hyopt.core.arrays import Flags, Floats
from hyopt.core.errors import InputError, unknown_name

Money = Annotated[float, Field(ge=-1e15, le=1e15, allow_inf_nan=False)]


class Payoff(BaseModel):
    """Money gained for each case, in the unit of the costs. Losses are negative."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    true_positive: Money = Field(0.0, description="A positive case that is called positive.")
    false_negative: Money = Field(description="A positive case that is missed.")
    false_positive: Money = Field(description="A negative case that is called positive.")
    true_negative: Money = Field(0.0, description="A negative case that is called negative.")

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
            raise InputError(f"The payoff {cell}={cells[cell]!r} must be a number within ±1e15.") from None
        for right, wrong in [("true_positive", "false_negative"), ("true_negative", "false_positive")]:
            earned, lost = getattr(self, right), getattr(self, wrong)
            if lost >= earned:
                advice = f"If it is a loss, write {wrong}={-lost:g}." if lost > 0 else "Lower it."
                raise InputError(
                    f"The payoff {wrong}={lost:g} must be less than {right}={earned:g}. {advice}"
                )

    @property
    def break_even(self) -> float:
        """The probability above which calling a case positive pays."""
        false_alarm = self.true_negative - self.false_positive
        return false_alarm / (false_alarm + self.true_positive - self.false_negative)

    @property
    def matrix(self) -> Floats:
        """The payoffs, indexed by the true class and then by the call, with 1 for positive."""
        return np.array(
            [[self.true_negative, self.false_positive], [self.false_negative, self.true_positive]]
        )

    def of(self, called: Flags, positive: Flags) -> Floats:
        """The payoff of each case."""
        return self.matrix[np.asarray(positive, dtype=int), np.asarray(called, dtype=int)]
