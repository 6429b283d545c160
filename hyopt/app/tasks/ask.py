"""Ask and tell through a CSV file, for experiments that are run by hand or by another program."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from rich.console import Group

from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.ask_tell.search import Search
from hyopt.ask_tell.worksheet import Worksheet
from hyopt.core.errors import InputError
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.reports import summary
from hyopt.reports.terminal import counted


@register("task", "ask")
class Ask(Task):
    """Read the values that are filled in a CSV file, and add the points to try next. Repeat it for each round."""

    tracked = False

    file: Path = Field(description="The CSV file. The search is kept beside it, with .npz added to its name.")
    parameters: dict[str, Any] = Field(description="As `problem.parameters` of `problem=function`.")
    sense: Literal["maximize", "minimize"] = Field("maximize", description="Which way is better.")
    evaluations: int = Field(
        100, ge=1, description="The most points in all. The method is chosen to suit it."
    )
    count: int = Field(8, ge=0, description="Points are added until so many wait for a value.")

    def choose(self, builder: ComponentBuilder, problem: Problem | None) -> dict[str, Any]:
        return {"algo": builder.build("algo")}

    def run(self, inputs: TaskInput) -> TaskOutput:
        space, path = Parameters(self.parameters), self.file.expanduser()
        settings: dict[str, Any] = {"maximize": self.sense == "maximize", "evaluations": self.evaluations}
        try:
            sheet = Worksheet(path, space)
            search = Search(space, inputs.parts["algo"], seed=inputs.seed, file=f"{path}.npz", **settings)
            told = {row: value for row, value in enumerate(sheet.values) if value is not None}
            search.tell([sheet.points[row] for row in told], [*told.values()])
            waiting = [point for row, point in enumerate(sheet.points) if row not in told]
            # Pending points come first. Those whose rows were deleted are added again.
            asked = [point for point in search.ask(self.count) if not sheet.has(point)]
            new = asked[: max(self.count - len(waiting), 0)]
            sheet.append(new)
        except OSError as error:
            raise InputError(f"Cannot use {error.filename or path}: {error.strerror}.") from None
        lines = [f"{path} has {counted(len(told), 'value')}, and gained {counted(len(new), 'point')}."]
        lines.append(
            "Fill in the blank values, and run this again." if waiting or new else "The search has ended."
        )
        if not any(value == value for value in told.values()):
            return TaskOutput(summary="\n".join(lines))
        result = search.result()
        return TaskOutput(result.to_dict(), Group(summary.answer(result), "", *lines))
