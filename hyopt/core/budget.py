"""How long a run may search."""

from typing import ClassVar

from pydantic import Field

from hyopt.core.registry import Component, register


class Budget(Component):
    """A limit in the unit that the component is named after."""

    group: ClassVar[str] = "budget"
    timed: ClassVar[bool] = False

    limit: float
    target: float | None = Field(None, description="Stop on reaching this value.", allow_inf_nan=False)


@register("budget", "evaluations")
class Evaluations(Budget):
    """Calls of the objective: one fit on one split, or one scored move. Stored values are free."""

    limit: int = Field(20_000, ge=1, le=2**62, description="Evaluations.")


@register("budget", "steps")
class Steps(Budget):
    """Proposals, whether they are evaluated, looked up or out of bounds."""

    limit: int = Field(20_000, ge=1, le=2**62, description="Steps.")


@register("budget", "seconds")
class Seconds(Budget):
    """Time on the clock, without loading and compilation."""

    timed = True
    limit: float = Field(2.0, gt=0, allow_inf_nan=False, description="Seconds.")


@register("budget", "cpu")
class Cpu(Seconds):
    """Processor time of all the run's threads, without loading and compilation."""
