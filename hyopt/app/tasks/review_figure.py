"""`task=review_figure`: Figures 1 to 3 of Fouskakis and Draper. `task=compare` draws Figure 4."""

from pydantic import Field

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.errors import InputError
from hyopt.core.options import Hooks
from hyopt.core.registry import register
from hyopt.problems.selection.sources import SelectionSource
from hyopt.reports.terminal import progress_bar


@register("task", "review_figure")
class ReviewFigure(Task):
    """Draw all subsets by size (1), the cooling schedules (2), or a run of annealing (3)."""

    uses = ("problem",)
    tracked = False
    source = "Fouskakis and Draper, Figures 1 to 3"

    number: int = Field(1, ge=1, le=3, description="The figure.")
    splits: int = Field(32, ge=2, le=10_000, description="For each subset in Figure 1. The paper has 500.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        from hyopt.analysis import review_figures
        from hyopt.reports.review_figures import figure_files

        source = inputs.parts["problem"]
        if not isinstance(source, SelectionSource):
            raise InputError(
                "The figures are about a choice of variables. Use problem=pneumonia14 or problem=table."
            )
        data = "your table" if source.name == "table" else f"the simulated cohort {source.name}"
        if self.number == 1:
            with progress_bar("Scoring all subsets") as update:
                hooks = Hooks(watch=lambda status: update(status.progress, ""))
                columns = review_figures.all_subsets(inputs.problem, self.splits, hooks)
            title = f"All subsets of {data}, on {self.splits} splits"
        elif self.number == 2:
            columns, title = review_figures.schedules(), "Four cooling schedules"
        else:
            columns, title = (
                review_figures.annealing_trace(inputs.problem, inputs.seed),
                f"One run of annealing on {data}",
            )
        return TaskOutput({}, f"Figure {self.number}: {title}", figure_files(self.number, columns, title))
