"""The default task: search, and score the result against the truth where that is known."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from hyopt.analysis.recovery import scored
from hyopt.analysis.truth import Truth, most_exact
from hyopt.app.config.builder import Given
from hyopt.app.runs.folders import CHECKPOINT, FOLDS
from hyopt.app.tasks.base import Outcome, Run, Task
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.errors import InputError
from hyopt.core.noise.rules import AdaptiveReplicates
from hyopt.core.options import Hooks, RunOptions, Status, available_cores
from hyopt.core.problem import Problem
from hyopt.core.registry import choices, groups, register
from hyopt.core.result import Result
from hyopt.core.run.loop import RunLoop
from hyopt.core.run.signals import Interrupted
from hyopt.problems.selection.sources import SelectionSource
from hyopt.reports import summary
from hyopt.reports.terminal import progress_bar

if TYPE_CHECKING:
    from hyopt.analysis.selection.recommendation import Recommendation

_OPTIONS = [key for key in RunOptions.model_fields if key not in ("seed", "noise")]


@register("task", "solve")
class Solve(Task):
    """Run an algorithm on a problem."""

    uses = ("problem",)

    def choose(self, given: Given, problem: Problem | None) -> dict[str, Any]:
        assert problem
        algorithm = _fitted(given, problem)
        parts = {"algo": algorithm, "budget": given.build("budget", algorithm.default_budget(problem))}
        if problem.noisy and not algorithm.own_replicates:
            parts["noise"] = given.build("noise", AdaptiveReplicates())
        applies = {
            "rescore": problem.noisy,
            "polish": problem.has_polish and not algorithm.truth_replicates(),
        }
        keys = [key for key in _OPTIONS if applies.get(key, True)]
        options = RunOptions(**given.values(keys))
        return parts | {key: getattr(options, key) for key in keys} | given.values(["start"])

    def run(self, run: Run) -> Outcome:
        checkpoint = run.folder / CHECKPOINT
        hooks = Hooks(
            start=run.parts.get("start"),
            checkpoint=checkpoint,
            checkpoint_at_end=run.sweep is None,
            resume=checkpoint if run.resume and checkpoint.exists() else None,
        )
        result, error = _search(run, run.problem, hooks, "Searching")
        algorithm: Algorithm = run.parts["algo"]
        if result is None or (isinstance(error, InputError) and algorithm.truth_replicates()):
            return Outcome(error=error)
        found = None
        if algorithm.truth_replicates() and result.stop_reason == "finished":
            found = Truth.of(result, run.problem)
        decision = _decide(run, result, is_whole=error is None)
        result = decision.result if decision else result
        result = scored(result, run.problem, most_exact(found, run.truth), run.parts["top_k"])
        result = replace(result, settings=result.settings | {"top_k": run.parts["top_k"]})
        outcome = Outcome(result.to_dict() | {"maximize": run.problem.maximize}, truth=found, error=error)
        answer = _attach(decision, outcome) if decision else None
        if run.alone:
            outcome.summary = Group(
                answer or summary.answer(result), "", summary.effort(result, _method(run))
            )
        if run.sweep and not outcome.error:
            checkpoint.unlink(missing_ok=True)
        return outcome


def _fitted(given: Given, problem: Problem) -> Algorithm:
    """The algorithm with every slot filled, by the user's choice where there is one."""
    algorithm = given.build("algo")
    operators = [
        group
        for group in groups()
        if group != "algo"
        and given.is_mentioned(group)
        and issubclass(next(iter(choices(group).values())), Part)
    ]
    chosen = {group: given.build(group) for group in operators if given.is_named(group)}
    fitted = algorithm.resolved(problem, chosen)
    picked = {part.group: part for part in reversed([*fitted.parts()])}
    if adjusted := [group for group in operators if group in picked and group not in chosen]:
        chosen |= {group: given.build(group, picked[group]) for group in adjusted}
        fitted = algorithm.resolved(problem, chosen)
    for group in chosen.keys() - picked.keys():
        given.discard(group)
    return fitted


def _search(
    run: Run, problem: Problem, hooks: Hooks, title: str
) -> tuple[Result | None, BaseException | None]:
    """The result, or the best so far and what cut the search short."""
    parts = run.parts
    settings = {key: parts[key] for key in _OPTIONS if key in parts}
    settings["threads"] = parts["threads"] or run.threads
    options = RunOptions(**settings, seed=run.seed, noise=parts.get("noise"))
    update: Callable[[float, str], None]
    with progress_bar(title) if run.alone else nullcontext(lambda share, _: run.watch(share)) as update:

        def watch(status: Status) -> None:
            best = "" if status.solution is None else f", best {status.value:.6g}"
            update(status.progress, f"{status.evaluations:,} evaluations{best}")

        search = RunLoop(problem, parts["algo"], parts["budget"], options, replace(hooks, watch=watch))
        try:
            return search.execute(), None
        except Interrupted as signal:
            return signal.result, signal
        except Exception as error:
            return search.partial, error


def _decide(run: Run, result: Result, is_whole: bool) -> "Recommendation | None":
    """What an analyst takes away from a choice of variables. A run of a sweep has it only with outer folds."""
    source = run.parts["problem"]
    if not isinstance(source, SelectionSource):
        return None
    folds = source.folds(run.alone and not run.parts["algo"].truth_replicates()) if is_whole else 0
    if not run.alone and not folds:
        return None
    from hyopt.analysis.selection.recommendation import decide

    def search(problem: Problem, fold: int) -> Result:
        again, error = _search(run, problem, Hooks(winner_only=True), f"Outer fold {fold + 1} of {folds}")
        if error:
            raise error
        assert again
        return again

    threads = run.parts["threads"] or run.threads or available_cores()
    return decide(
        run.problem, result, search, folds, folds_file=run.folder / FOLDS, explore=is_whole, threads=threads
    )


def _attach(decision: "Recommendation", outcome: Outcome) -> RenderableType:
    """Add a decision's entries and files to an outcome, and return its summary."""
    from hyopt.reports.selection import terminal as selection_summary

    def report() -> dict[str, bytes]:
        from hyopt.reports.selection import page as selection_report

        return selection_report.files(decision)

    outcome.error = outcome.error or decision.interruption
    outcome.record |= decision.sections()
    outcome.files["rule.json"] = decision.rule.to_json().encode()
    outcome.slow_files = report
    return selection_summary.summary(decision)


def _method(run: Run) -> str:
    labels = dict.fromkeys(part.label() for part in run.parts["algo"].parts())
    method = " ".join([*labels, *([run.parts["noise"].label()] if "noise" in run.parts else [])])
    return f"auto picked {method}" if run.config["algo"]["name"] == "auto" else method
