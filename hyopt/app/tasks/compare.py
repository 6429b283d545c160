"""`task=compare`: rank the settings of a sweep."""

from functools import cache
from typing import TYPE_CHECKING

from pydantic import Field
from rich.console import Group
from rich.text import Text

from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.app.tracking.connection import connect
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.registry import register
from hyopt.migrations.settings import from_format_1

if TYPE_CHECKING:
    import pandas as pd

RANKED_IN_TERMINAL = 10
CURVES = 7


@register("task", "compare")
class Compare(Task):
    """Rank the settings of the latest sweep, or of the one that `sweep=` names."""

    tracked = False

    metric: str | None = Field(
        None,
        description="What to rank by. By default recovery on a noisy problem, and otherwise the best value.",
    )
    part: int | None = Field(None, ge=1, description="Which problem and budget, if the sweep has several.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        from hyopt.analysis.comparison.best_known import score_against_pool
        from hyopt.analysis.comparison.summary import compare
        from hyopt.app.config.problems import is_outdated, load_problem
        from hyopt.app.tracking import query
        from hyopt.reports.comparison.page import comparison_files
        from hyopt.reports.comparison.summary import algorithm_tables, headline, ranking_table

        store = connect(inputs.tracking.mlflow())
        sweep = inputs.sweep or store.latest_sweep()
        runs, unfinished = query.finished(store.runs(sweep))
        if not runs:
            raise InputError(
                f"The sweep {sweep!r} has no finished search to compare. Check its name and the store."
            )
        runs = query.comparable(runs, self.part)
        frame, factors = query.tidy(runs)
        by_id = {each.info.run_id: each for each in runs}
        record = cache(lambda run_id: store.record(by_id[run_id]))
        example = record(frame.index[0])
        noisy = "best_stderr" in frame

        notes = [
            f"Settings: {frame['setting'].nunique():,}. Runs: {len(frame):,}, "
            f"all with {query.describe(runs[0])}."
        ]
        if unfinished:
            notes.append(
                f"Failed or unfinished runs are left out: {unfinished:,}. Run the sweep again to add them."
            )
        metric = "top_k_recovery" if noisy else "best_value"
        if not _complete(frame, "top_k_recovery" if noisy else "regret"):
            problem = load_problem(from_format_1(example["settings"])["problem"]) if noisy else None
            stored = runs[0].data.tags.get("fingerprint")
            if problem and (
                (stored and not problem.has_fingerprint(stored)) or is_outdated(example, problem)
            ):
                raise InputError(
                    "The problem has changed since the sweep, so its finalists cannot be scored."
                )
            scores, best = score_against_pool([*map(record, frame.index)], problem)
            frame = frame.join(scores.set_axis(frame.index))
            metric = "best_known_regret" if noisy else metric
            notes.append(
                f"The truth is not known. The best known value, {best:.{5 if noisy else 12}g}, comes from "
                f"the pooled finalists of all runs{', scored again on fresh replicates' if noisy else ''}."
            )
        metric = self.metric or metric
        notes += _fill_or_refuse(frame, metric)

        higher_is_better = metric.endswith(("recovery", "new_cases.value", "new_cases.gain")) or (
            metric == "best_value" and example["maximize"]
        )
        comparison = compare(frame, factors, metric, higher_is_better)
        curves = {
            setting: [record(run_id)["curve"] for run_id in frame.index[frame["setting"] == setting]]
            for setting in comparison.leaders(CURVES)
        }
        summary = Group(
            Text(" ".join([f"Sweep {sweep}.", *notes]) + "\n"),
            ranking_table(comparison, RANKED_IN_TERMINAL),
            *algorithm_tables(comparison),
            Text(headline(comparison), "bold"),
        )
        files = comparison_files(comparison, curves, f"Sweep {sweep}", notes)
        return TaskOutput(
            {"sweep": sweep, "metric": metric, "best_setting": comparison.settings.index[0]}, summary, files
        )


def _complete(frame: "pd.DataFrame", metric: str) -> bool:
    return metric in frame and frame[metric].notna().all()


def _fill_or_refuse(frame: "pd.DataFrame", metric: str) -> list[str]:
    """Leaving out the runs that lack a metric would flatter the settings that fail most."""
    metrics = frame.select_dtypes(float).columns
    if metric not in metrics:
        raise unknown_name("metric", metric, metrics)
    if not (missing := frame[metric].isna().sum()):
        return []
    if not metric.endswith("_to_target"):
        raise InputError(f"{missing:,} of the runs have no {metric}. Choose another task.metric.")
    most = frame[metric.removesuffix("_to_target")].max()
    frame[metric] = frame[metric].fillna(most)
    return [
        f"Runs that missed the target: {missing:,}. They count as {most:g}, the most that any run spent, "
        "so their true means are higher."
    ]
