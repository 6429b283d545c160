"""What the command line can be asked to do. Each module of `hyopt.app.tasks` registers a task."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from rich.console import RenderableType

from hyopt.analysis.truth import Truth
from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.tracking.settings import Tracking
from hyopt.core.problem import Problem
from hyopt.core.registry import Component

LaunchConfigs = Callable[[Sequence[dict[str, Any]], Path], Iterator[tuple[int, dict[str, Any]]]]
"""Runs configs, with a folder to work in, and yields the index and the record of each."""


@dataclass(frozen=True)
class TaskInput:
    """What a task gets for one run: one setting with one seed."""

    config: dict[str, Any]
    """The config as it was written."""
    parts: dict[str, Any]
    """The components in use, by config group. A group that the user left open is absent."""
    problem: Any
    """The loaded problem, for a task that uses that group."""
    seed: int
    folder: Path
    tracking: Tracking
    sweep: str | None
    outputs: Path
    """The folder of all runs."""
    alone: bool = True
    """Whether it is the command's only run, and so has the terminal to itself."""
    resume: bool = False
    """Whether to continue from the folder's checkpoint, if there is one."""
    threads: int | None = None
    """Its share of the cores, where jobs run side by side."""
    truth: Truth | None = None
    watch: Callable[[float], None] = lambda share: None
    """Takes the share of the run that is done, for the progress bar of a sweep."""
    launch: LaunchConfigs | None = None
    """The launcher that the command names, for a task that makes runs of its own."""


@dataclass
class TaskOutput:
    """What a task gives back. The app saves it, prints the summary, and then logs it."""

    record: dict[str, Any] = field(default_factory=dict)
    """The content of result.json. Its `metrics` go to MLflow."""
    summary: RenderableType = ""
    files: dict[str, bytes] = field(default_factory=dict)
    """Further files for the run's folder. Those of a tracked task also go to MLflow."""
    slow_files: Callable[[], dict[str, bytes]] = dict
    """Makes files that the summary should not wait for."""
    truth: Truth | None = None
    """A truth table to keep for later runs."""
    error: BaseException | None = None
    """What cut the run short. The record then holds the best so far."""


class Task(Component):
    """A job for the command line. Its fields are set as `task.field=value`."""

    group: ClassVar[str] = "task"
    uses: ClassVar[tuple[str, ...]] = ()
    """The config groups that it reads. An override of any other is refused."""
    tracked: ClassVar[bool] = True
    """Whether its runs are logged to MLflow."""

    def choose(self, builder: ComponentBuilder, problem: Problem | None) -> dict[str, Any]:
        """The components and values in effect, which become the `parts` of each run."""
        return {group: builder.build(group) for group in self.uses if builder.is_mentioned(group)}

    @abstractmethod
    def run(self, inputs: TaskInput) -> TaskOutput:
        """Do the work."""
