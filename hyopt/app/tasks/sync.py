"""Catching up on the runs that MLflow missed."""

from pathlib import Path

from pydantic import Field

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.app.tracking.logger import sync
from hyopt.core.errors import InputError
from hyopt.core.registry import register
from hyopt.reports.terminal import counted


@register("task", "sync")
class Sync(Task):
    """Log the saved runs that MLflow missed, once each."""

    tracked = False
    folder: Path | None = Field(None, description="Where to look for runs. By default, the outputs folder.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        folder, tracking = self.folder or inputs.outputs, inputs.tracking.mlflow()
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Name the one with the runs as task.folder.")
        logged, others = sync(folder, tracking)
        lines = [f"Logged {counted(logged, 'missed run')} to {tracking.uri}."]
        for uri in sorted(others):
            command = tracking.replace(uri=uri).command("sync", inputs.outputs, folder)
            lines.append(f"Some were meant for {uri}. To log them there too: {command}")
        return TaskOutput(summary="\n".join(lines))
