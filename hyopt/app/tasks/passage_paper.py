"""`task=passage_paper`, which `+experiment=muehlenbein_zimmermann` runs."""

from pydantic import Field
from rich.console import Group

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.registry import register


@register("task", "passage_paper")
class PassagePaper(Task):
    """Regenerate the tables and figures of Mühlenbein and Zimmermann, with VNS and UMDA measured."""

    runs: int = Field(30, ge=2, le=10_000, description="Runs of VNS and of UMDA on each function.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        from hyopt.analysis.passage.paper import exact_tables, measured_table
        from hyopt.reports.passage.paper import findings, paper_files, paper_tables

        tables = exact_tables() | {"measured": measured_table(self.runs, inputs.seed)}
        return TaskOutput({}, Group(*paper_tables(tables), *findings(tables), ""), paper_files(tables))
