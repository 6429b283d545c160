"""`task=compare`: rank the settings of a sweep."""

from functools import partial
from pathlib import Path

from pydantic import Field, NonNegativeFloat
from rich.console import Group

from hyopt.analysis.records import Record, finite
from hyopt.app.config.problems import (
    fingerprints_of_other_pythons,
    is_outdated,
    load_known_values,
    load_problem,
)
from hyopt.app.folders import records_under
from hyopt.app.quick_imports import lasting_objects
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.app.tracking.sweep_records import sweep_records
from hyopt.core.errors import InputError
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.migrations.settings import from_format_1
from hyopt.reports.table import plain

RANKED_IN_TERMINAL = 10
INSTANCES_IN_TERMINAL = 20


@register("task", "compare")
class Compare(Task):
    """Rank the settings of the latest sweep, or of the one that `sweep=` names."""

    tracked = False

    metric: str | None = Field(
        None, description="What to rank by. By default the value found, or recovery on one noisy problem."
    )
    part: int | None = Field(None, ge=1, description="Only one instance or budget, if the sweep has several.")
    folder: Path | None = Field(None, description="Compare all runs under this folder instead.")
    gaps: list[NonNegativeFloat] = Field(
        [], description="Targets for running times, such as 0.01 for within 1% of the best known value."
    )
    export: Path | None = Field(
        None, description="A new folder or .zip file for the runs in IOHanalyzer's format."
    )

    def run(self, inputs: TaskInput) -> TaskOutput:
        with lasting_objects():
            from hyopt.analysis.comparison.runs import cells_of, comparable, finished
            from hyopt.analysis.comparison.summary import Analysis
            from hyopt.reports.comparison import iohanalyzer, tables
            from hyopt.reports.comparison.findings import findings, notes
            from hyopt.reports.comparison.page import page_files

            if self.folder:
                sweep, records = str(self.folder), records_under(self.folder)
            else:
                sweep, records = sweep_records(inputs.sweep, inputs.outputs, inputs.tracking)
        records, unfinished = finished(records)
        if not records:
            raise InputError(
                f"The sweep {sweep!r} has no finished search to compare. Check its name and the store."
            )
        known = load_known_values(Path(file) if (file := inputs.config.get("best_known")) else None)
        analysis = Analysis.of(
            comparable(cells_of(records), self.part),
            partial(_problem, records),
            self.metric,
            known,
            self.gaps,
        )
        left_out = [
            f"Failed or unfinished runs are left out: {unfinished:,}. Run the sweep again to add them."
        ] * bool(unfinished)
        shown = [tables.ranking_table(analysis, RANKED_IN_TERMINAL), *tables.algorithm_tables(analysis)]
        if 1 < len(analysis.instances) <= INSTANCES_IN_TERMINAL:
            shown.append(tables.instance_table(analysis))
        sentences = findings(analysis)
        about = plain(" ".join([f"Sweep {sweep}.", *notes(analysis), *left_out]))
        summary = Group(about, "", *shown, *(plain(sentence, "bold") for sentence in sentences))
        if self.export:
            iohanalyzer.export(analysis, self.export)
            summary.renderables.append(f"For IOHanalyzer: {self.export}")
        record = {"sweep": sweep, "metric": analysis.metric, "best_setting": analysis.ranking.index[0]}
        record |= {"findings": sentences} | (
            {"friedman": finite(analysis.friedman._asdict())} if analysis.friedman else {}
        )
        files = page_files(analysis, f"Sweep {sweep}", left_out) | tables.csv_files(analysis)
        return TaskOutput(record, summary, files)


def _problem(records: list[Record], record: Record) -> Problem:
    problem, stored = (
        load_problem(from_format_1(record["settings"])["problem"]),
        record["run"].get("fingerprint"),
    )
    may_be_same = (
        not stored
        or problem.has_fingerprint(stored)
        or (problem.has_users_code and stored in fingerprints_of_other_pythons(records))
    )
    if not may_be_same or is_outdated(record, problem):
        raise InputError("The problem has changed since the sweep, so its finalists cannot be scored.")
    return problem
