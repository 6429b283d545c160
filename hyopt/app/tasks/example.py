"""Files to try hyopt on, which also show the format of a user's own."""

from pathlib import Path

from pydantic import Field

from hyopt.app.folders import write
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.errors import InputError
from hyopt.core.registry import register
from hyopt.problems.selection.sources import Pneumonia14


@register("task", "example")
class Example(Task):
    """Write the simulated cohort pneumonia14 as patients.csv and costs.csv."""

    tracked = False
    folder: Path = Field(Path(), description="Where to write them.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        data, costs = self.folder / "patients.csv", self.folder / "costs.csv"
        if taken := [path for path in (data, costs) if path.exists()]:
            raise InputError(f"{taken[0]} already exists. Remove it, or set task.folder to another folder.")
        try:
            for source, path in zip(Pneumonia14.files(), (data, costs), strict=True):
                write(path, source.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None
        return TaskOutput(
            summary=f"Wrote {data}, of simulated patients whose outcome is `died`, and {costs}."
        )
