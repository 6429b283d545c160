"""What the command line can be asked to do. Each module of `hyopt.app.tasks` registers a task."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from rich.console import RenderableType

from hyopt.core.problem import Problem
from hyopt.core.registry import Component

if TYPE_CHECKING:
    from hyopt.app.tracking import Tracking

Status = Literal["FINISHED", "FAILED", "KILLED"]


@dataclass(frozen=True)
class Run:
    """One setting with one seed."""

    parts: dict[str, Any]
    """The components in use, by config group. A group that the user left open is absent."""
    problem: Problem
    """The loaded problem, for a task that uses that group."""
    seed: int
    folder: Path
    tracking: "Tracking"
    sweep: str | None


@dataclass
class Outcome:
    """What a run leaves behind. The app saves it, prints the summary, and then logs it."""

    record: dict[str, Any] = field(default_factory=dict)
    """The content of result.json. Its `metrics` go to MLflow."""
    summary: RenderableType = ""
    files: dict[str, bytes] = field(default_factory=dict)
    """Further files for the run's folder. Those of a tracked task also go to MLflow."""
    status: Status = "FINISHED"


class Task(Component):
    """A job for the command line. Its fields are set as `task.field=value`."""

    group: ClassVar[str] = "task"
    uses: ClassVar[tuple[str, ...]] = ()
    """The config groups that it reads. An override of any other is refused."""
    tracked: ClassVar[bool] = True
    """Whether its runs are logged to MLflow."""

    @abstractmethod
    def run(self, run: Run) -> Outcome:
        """Do the work."""
