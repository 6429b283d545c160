"""The default task: search, and score the result against the truth where that is known."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rich.console import Group, RenderableType

from hyopt.algorithms.auto import Auto
from hyopt.analysis.top_k_recovery import scored
from hyopt.analysis.truth import Truth, most_exact
from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.folders import CHECKPOINT, FOLDS
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.algorithm import Algorithm
from hyopt.core.errors import InputError
from hyopt.core.options import Hooks, RunOptions, Status
from hyopt.core.problem import Problem
from hyopt.core.registry import build, register
from hyopt.core.result import Result
from hyopt.core.run.signals import Interrupted
from hyopt.problems.selection.sources import SelectionSource
from hyopt.reports import summary
from hyopt.reports.progress import run_progress
from hyopt.solving import Solver, operator_groups, with_operators

if TYPE_CHECKING:
    from hyopt.analysis.selection.recommendation import Recommendation

_OPTIONS = [key for key in RunOptions.model_fields if key not in ("seed", "noise")]


@register("task", "solve")
class Solve(Task):
    """Run an algorithm on a problem."""

    uses = ("problem",)

    def choose(self, builder: ComponentBuilder, problem: Problem | None) -> dict[str, Any]:
        assert problem
        algorithm = _algorithm(builder, problem)
        parts = {"algo": algorithm, "budget": builder.build("budget", algorithm.default_budget(problem))}
        if problem.noisy and not algorithm.own_replicates:
            parts["noise"] = builder.build("noise", build("noise", algorithm.default_noise))
        applies = {
            "rescore": problem.noisy,
            "polish": problem.has_polish and not algorithm.truth_replicates(),
        }
        keys = [key for key in _OPTIONS if applies.get(key, True)]
        options = RunOptions(**builder.values(keys))
        return parts | {key: getattr(options, key) for key in keys} | builder.values(["start"])

    def run(self, inputs: TaskInput) -> TaskOutput:
        checkpoint = inputs.folder / CHECKPOINT
        hooks = Hooks(
            start=inputs.parts.get("start"),
            checkpoint=checkpoint,
            checkpoint_at_end=inputs.sweep is None,
            resume=checkpoint if inputs.resume and checkpoint.exists() else None,
        )
        solver = _solver(inputs)
        result, error = _search(solver, inputs.problem, hooks)
        algorithm: Algorithm = inputs.parts["algo"]
        if result is None or (isinstance(error, InputError) and algorithm.truth_replicates()):
            return TaskOutput(error=error)
        found = None
        if algorithm.truth_replicates() and result.stop_reason == "finished":
            found = Truth.of(result, inputs.problem)
        recommendation = _recommend(inputs, solver, result, is_whole=error is None)
        result = recommendation.result if recommendation else result
        result = scored(result, inputs.problem, most_exact(found, inputs.truth), inputs.parts["top_k"])
        result = replace(result, settings=result.settings | {"top_k": inputs.parts["top_k"]})
        output = TaskOutput(
            result.to_dict() | {"maximize": inputs.problem.maximize}, truth=found, error=error
        )
        answer = _attach(recommendation, output) if recommendation else None
        if inputs.alone and result.calls and not recommendation:
            output.slow_files = lambda: {"trials.csv": result.trials.to_csv().encode()}
        if inputs.alone:
            output.summary = Group(
                answer or summary.answer(result), "", summary.effort(result, _method(inputs, result))
            )
        if inputs.sweep and not output.error:
            checkpoint.unlink(missing_ok=True)
        return output


def _algorithm(builder: ComponentBuilder, problem: Problem) -> Algorithm:
    operators: dict[str, Any] = {
        group: builder.build(group) if builder.is_named(group) else {}
        for group in filter(builder.is_mentioned, operator_groups())
    }
    if isinstance(algorithm := builder.build("algo"), Auto):
        usual = algorithm.resolved(problem).default_budget(problem)
        algorithm = algorithm.pick(problem, builder.build("budget", usual), bool(builder.values(["start"])))
    algorithm, unused = with_operators(
        algorithm, problem, operators, lambda picked, _: builder.build(picked.group, picked)
    )
    for group in unused:
        builder.discard(group)
    return algorithm


def _solver(inputs: TaskInput) -> Solver:
    parts = inputs.parts
    settings = {key: parts[key] for key in _OPTIONS if key in parts}
    settings["threads"] = parts["threads"] or inputs.threads

    def progress(title: str) -> AbstractContextManager[Callable[[Status], None]]:
        return (
            run_progress(title) if inputs.alone else nullcontext(lambda status: inputs.watch(status.progress))
        )

    options = RunOptions(**settings, seed=inputs.seed, noise=parts.get("noise"))
    return Solver(parts["algo"], parts["budget"], options, progress)


def _search(solver: Solver, problem: Problem, hooks: Hooks) -> tuple[Result | None, BaseException | None]:
    """The result, or the best so far and what cut the search short."""
    with solver.progress("Searching") as watch:
        loop = solver.loop(problem, replace(hooks, watch=watch))
        try:
            return loop.execute(), None
        except Interrupted as signal:
            return signal.result, signal
        except Exception as error:
            return loop.partial, error


def _recommend(inputs: TaskInput, solver: Solver, result: Result, is_whole: bool) -> "Recommendation | None":
    """What an analyst takes away from a choice of variables. A run of a sweep has it only with outer folds."""
    source = inputs.parts["problem"]
    if not isinstance(source, SelectionSource):
        return None
    folds = source.folds(inputs.alone and not solver.algorithm.truth_replicates()) if is_whole else 0
    if not inputs.alone and not folds:
        return None
    return solver.recommend(inputs.problem, result, folds, inputs.folder / FOLDS, explore=is_whole)


def _attach(recommendation: "Recommendation", output: TaskOutput) -> RenderableType:
    """Add a recommendation's files to the output, and return its summary."""
    from hyopt.reports.selection import terminal

    def report() -> dict[str, bytes]:
        from hyopt.reports.selection import page

        return page.files(recommendation)

    output.error = output.error or recommendation.interruption
    output.files["rule.json"] = recommendation.rule.to_json().encode()
    output.slow_files = report
    return terminal.summary(recommendation)


def _method(inputs: TaskInput, result: Result) -> str:
    if inputs.config["algo"]["name"] == "auto":
        return f"auto ran {result.method}"
    labels = dict.fromkeys(part.label() for part in inputs.parts["algo"].parts())
    return " ".join([*labels, *([inputs.parts["noise"].label()] if "noise" in inputs.parts else [])])
