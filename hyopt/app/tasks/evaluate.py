"""Judging a saved rule on labelled rows."""

from pathlib import Path

from pydantic import Field

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.registry import register


@register("task", "evaluate")
class Evaluate(Task):
    """Judge the rule that a run saved on later rows whose outcome is known."""

    rule: Path = Field(description="A run's folder, or its rule.json.")
    data: Path = Field(
        description="A CSV, TSV, Excel or Parquet file with the chosen columns and the outcome."
    )
    sheet: str | None = Field(None, description="Its worksheet, where several could be the table.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        from hyopt.analysis.selection.rule import Rule
        from hyopt.reports.selection.evaluation import EvaluationReport
        from hyopt.tables.read import read_table, source_name

        rule = Rule.load(self.rule)
        frame = read_table(
            self.data, [rule.outcome.name, *rule.needs], sheet=self.sheet, sheet_setting="task.sheet"
        )
        evaluation = rule.evaluate(frame)
        report, record = (
            EvaluationReport(evaluation, rule, source_name(self.data, frame)),
            evaluation.to_dict(),
        )
        metrics = {
            key: record[key] for key in ("value", "gain", "gain_stderr", "auc") if record[key] is not None
        }
        record |= {"table": {"name": report.source}, "shifted": evaluation.shifted, "metrics": metrics}
        return TaskOutput(record, report.summary(), slow_files=lambda: {"report.html": report.page()})
