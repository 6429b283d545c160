"""The calls of an objective, as a table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.spaces import Space

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Trials:
    """One row for each call, in the problem's own sign. The table is made only for those who ask."""

    space: Space
    solutions: Array
    values: Floats
    constraints: Floats | None = None
    errors: list[str] | None = None

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        outcomes: dict[str, Any] = {"value": self.values}
        if self.constraints is not None:
            outcomes["violation"] = np.maximum(self.constraints, 0).sum(axis=1)
            outcomes |= {f"g{index}": column for index, column in enumerate(self.constraints.T)}
        if self.errors is not None:
            outcomes["error"] = self.errors
        frame = solution_frame(self.space, self.solutions)
        # A parameter that is itself called "value" keeps its name.
        outcomes = {f"{name}_" if name in frame else name: column for name, column in outcomes.items()}
        return pd.concat([frame, pd.DataFrame(outcomes)], axis=1).rename_axis("call")


def column_names(space: Space) -> list[str]:
    return getattr(space, "names", None) or [f"x{index}" for index in range(space.length)]


def solution_frame(space: Space, solutions: Array) -> "pd.DataFrame":
    """A column for each parameter, or for each entry."""
    import pandas as pd

    rows = (
        [*map(space.decode, solutions)] if hasattr(space, "names") else solutions.astype(space.public_dtype)
    )
    return pd.DataFrame(rows, columns=column_names(space))
