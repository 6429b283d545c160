"""How long a run may search."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from hyopt.core.registry import Component, build, register

UNITS = ("evaluations", "steps", "seconds", "cpu")
_Count = Annotated[int, Field(ge=1, le=2**62)]
_Time = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Budget(Component):
    """A limit in the unit that the component is named after, over which schedules are laid.

    Limits in other units may stand beside it. The first that is met ends the run.
    """

    group: ClassVar[str] = "budget"
    timed: ClassVar[bool] = False

    limit: float
    target: float | None = Field(None, description="Stop on reaching this value.", allow_inf_nan=False)

    def limits(self) -> dict[str, float]:
        """All limits, by their units."""
        return {unit: limit for unit in UNITS if (limit := vars(self).get(unit))} | {self.name: self.limit}

    def count_limits(self) -> dict[str, int]:
        return {unit: int(limit) for unit, limit in self.limits().items() if unit in UNITS[:2]}

    def time_limits(self) -> dict[str, float]:
        return {unit: limit for unit, limit in self.limits().items() if unit in UNITS[2:]}

    def with_limits(self, limits: Mapping[str, float]) -> Self:
        return self.replace(**{"limit" if unit == self.name else unit: limits[unit] for unit in limits})

    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in super().settings().items() if value or key not in UNITS}


class _Counted(Budget):
    seconds: _Time | None = Field(None, description="Also stop after so many seconds on the clock.")
    cpu: _Time | None = Field(None, description="Also stop after so many seconds of processor time.")


@register("budget", "evaluations")
class Evaluations(_Counted):
    """Calls of the objective: one fit on one split, or one scored move. Stored values are free."""

    limit: _Count = Field(20_000, description="Evaluations.")
    steps: _Count | None = Field(None, description="Also stop after so many steps.")


@register("budget", "steps")
class Steps(_Counted):
    """Proposals, whether they are evaluated, looked up or out of bounds."""

    limit: _Count = Field(20_000, description="Steps.")
    evaluations: _Count | None = Field(None, description="Also stop after so many evaluations.")


class _Timed(Budget):
    timed = True
    limit: _Time = Field(2.0, description="Seconds.")


@register("budget", "seconds")
class Seconds(_Timed):
    """Time on the clock, without loading and compilation."""

    cpu: _Time | None = Field(None, description="Also stop after so many seconds of processor time.")


@register("budget", "cpu")
class Cpu(_Timed):
    """Processor time of all the run's threads, without loading and compilation."""


def budget_of(limits: Mapping[str, Any]) -> Budget:
    """The budget with these limits. Its own unit is the smaller count, if there is a count."""
    checked = [build("budget", unit, limit=limits[unit]) for unit in UNITS if unit in limits]
    return min(checked, key=lambda each: math.inf if each.timed else each.limit).with_limits(limits)
