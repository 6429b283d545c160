"""Scoring a new file with a saved rule."""

from pathlib import Path

from pydantic import Field

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.errors import InputError
from hyopt.core.files import write_output
from hyopt.core.registry import register
from hyopt.problems.selection.sources import Columns


@register("task", "predict")
class Predict(Task):
    """Score the rows of a new file with the rule that a run saved."""

    tracked = False

    rule: Path = Field(description="A run's folder, or its rule.json.")
    data: Path = Field(description="A CSV, TSV, Excel or Parquet file that has the chosen columns.")
    sheet: str | None = Field(None, description="Its worksheet, where several could be the table.")
    keep: Columns = Field((), description="Columns to copy beside the predictions, such as an identifier.")
    complete: bool = Field(
        False,
        description="For a rule in stages: every blank is a missing value, and none is yet to be collected.",
    )
    output: Path | None = Field(
        None, description="A new CSV file. By default predictions.csv in the run's folder."
    )

    def run(self, inputs: TaskInput) -> TaskOutput:
        from hyopt.analysis.selection.rule import Rule
        from hyopt.reports.selection.predictions import describe_predictions, predictions_csv
        from hyopt.reports.table import printable
        from hyopt.tables.read import read_table, source_name

        output = (self.output or inputs.folder / "predictions.csv").expanduser()
        if output.exists():
            raise InputError(f"{output} already exists. Remove it, or set task.output to a new file.")
        rule = Rule.load(self.rule)
        frame = read_table(self.data, [*rule.needs, *self.keep], sheet=self.sheet, sheet_setting="task.sheet")
        predictions = rule.predict(frame, self.complete)
        write_output(output, predictions_csv(frame, predictions, self.keep))
        record, lines = describe_predictions(rule, frame, predictions)
        return TaskOutput(
            record,
            "\n".join(
                [f"Read {printable(source_name(self.data, frame))}.", *lines, f"Predictions: {output}"]
            ),
        )
