"""What a run returns."""

import logging
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.evaluation.trial_log import trial_capacity
from hyopt.core.files import write_output
from hyopt.core.notebook import as_html
from hyopt.core.trials import Trials

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

FORMAT = 1
_ROWS_IN_A_NOTEBOOK = 5
StopReason = Literal["budget", "target", "finished", "stalled", "interrupted"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A solution and its value, with the Monte Carlo standard error if the objective is noisy."""

    solution: Any
    """An array, or a dict in a space of `Parameters`."""
    value: float
    stderr: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    violation: float = 0.0
    """The sum by which it exceeds graded constraints."""

    @property
    def row(self) -> Array:
        """The solution as the numbers that methods work on."""
        return np.asarray(self.details.get("row", self.solution))

    def to_dict(self) -> dict[str, Any]:
        numbers = {"value": _finite(self.value), "stderr": _finite(self.stderr)}
        numbers |= {"violation": self.violation} if self.violation else {}
        return {"solution": _plain(self.solution), **numbers, **self.details}


def stored_row(entry: dict[str, Any]) -> list[float]:
    """`Candidate.row` from an entry of result.json."""
    return entry.get("row", entry["solution"])


@dataclass(frozen=True)
class Spent:
    """The work that a run did. `evaluations` are the search's, without `rescoring`; `failed` evaluations gave NaN."""

    evaluations: int
    steps: int
    rescoring: int
    failed: int
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True, eq=False)
class Curve:
    """The best value so far, as the search itself saw it, at up to 16 points for each doubling."""

    evaluations: Ints
    seconds: Floats
    values: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The outcome of one run, in the problem's own units and sign."""

    top: list[Candidate]
    """The best distinct solutions, best first."""
    ranking: Array
    """The best solutions, at least 20, in the order that the search itself gave them before re-scoring."""
    ranking_values: Floats
    stop_reason: StopReason
    spent: Spent
    curve: Curve
    seed: int
    settings: dict[str, Any]
    """The settings in effect, by config group."""
    metrics: dict[str, float] = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)
    """Further entries of result.json that analyses add, such as `new_cases`."""
    method: str = ""
    """What ran, in one line."""
    calls: Trials | None = None
    page: Callable[["Result"], bytes] | None = None
    """What makes the content of `report`."""

    @property
    def best(self) -> Candidate:
        return self.top[0]

    @property
    def solution(self) -> Any:
        return self.best.solution

    @property
    def value(self) -> float:
        return self.best.value

    @property
    def evaluations(self) -> int:
        return self.spent.evaluations

    @property
    def violation(self) -> float:
        return self.best.violation

    @property
    def feasible(self) -> bool:
        """False if no solution met the constraints. The answer is then the one with the least `violation`."""
        return not self.violation

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """A row for each call of a user's objective: the first 100,000, or as many as fit in 32 MB."""
        if self.calls is None:
            raise AttributeError("Only a user's own objective has its trials kept. See `history` and `top`.")
        if (
            (kept := len(self.calls.values))
            == trial_capacity(self.calls.space)
            < self.evaluations + self.spent.rescoring
        ):
            logging.getLogger("hyopt").warning("Only the first %s calls were kept.", f"{kept:,}")
        return self.calls.frame()

    @property
    def history(self) -> "pd.DataFrame":
        """The best value so far, by evaluations and seconds."""
        import pandas as pd

        curve = self.curve
        return pd.DataFrame(
            {"evaluations": curve.evaluations, "seconds": curve.seconds, "best": curve.values}
        )

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draw the best value so far against evaluations."""
        return self.history.plot(
            x="evaluations",
            y="best",
            ax=axes,
            logx=True,
            drawstyle="steps-post",
            ylabel="best value so far",
            label=self.settings["algo"]["name"],
        )

    def report(self, path: str | Path = "report.html") -> Path:
        """Write one self-contained page. For a choice of variables it is the page that the command line writes."""
        if self.page is None:
            raise InputError("The run did not end, so it has no report. See its `top` and `history`.")
        write_output(path := Path(path).expanduser(), self.page(self))
        return path

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return {
            "format": FORMAT,
            "seed": self.seed,
            "method": self.method,
            "stop_reason": self.stop_reason,
            "best": self.best.to_dict(),
            "top": [candidate.to_dict() for candidate in self.top],
            "spent": asdict(self.spent),
            "metrics": self.metrics,
            **self.sections,
            "settings": self.settings,
            "curve": {key: [*map(_finite, points.tolist())] for key, points in asdict(self.curve).items()},
        }

    def __repr__(self) -> str:
        warning = "" if self.feasible else f"feasible=False, violation={self.violation:.6g}, "
        return (
            f"Result({warning}value={self.value:.10g}, solution={self.solution!r}, evaluations={self.evaluations}, "
            f"method={self.method!r}, stop_reason={self.stop_reason!r})"
        )

    def _repr_html_(self) -> str:
        headline = f"Best value: {self.value:.10g}" if self.feasible else "No feasible solution was found."
        if new_cases := self.sections.get("new_cases"):
            low, high = new_cases["gain_interval"]
            headline = (
                f"Gain for each new case: {new_cases['gain']:.4g} (95% interval {low:.4g} to {high:.4g})"
            )
        effort = f"{self.method}, seed {self.seed}, {self.evaluations:,} evaluations"
        rows = [_in_brief(candidate) for candidate in self.top[:_ROWS_IN_A_NOTEBOOK]]
        return as_html(headline, rows, f"{effort}; stop reason: {self.stop_reason}.")


def _in_brief(candidate: Candidate) -> dict[str, object]:
    """A problem's own description says more than the solution's numbers."""
    row: dict[str, object] = {"value": candidate.value}
    row |= {key: number for key in ("stderr", "violation") if (number := getattr(candidate, key))}
    details = {key: detail for key, detail in candidate.details.items() if key != "row"}
    with np.printoptions(threshold=40, precision=6, linewidth=1000):
        shown = details or {"solution": candidate.solution}
        return row | {key: each if isinstance(each, float) else str(each) for key, each in shown.items()}


def _plain(thing: Any) -> Any:
    """A solution as JSON can hold it. A choice may be any object."""
    if isinstance(thing, dict):
        return {str(name): _plain(value) for name, value in thing.items()}
    if isinstance(thing, np.ndarray | np.generic):
        return thing.tolist()
    is_plain = (
        thing is None or isinstance(thing, str | int) or (isinstance(thing, float) and math.isfinite(thing))
    )
    return thing if is_plain else str(thing)


def _finite(number: float | None) -> float | None:
    """JSON has no infinity or NaN."""
    return number if number is not None and math.isfinite(number) else None
