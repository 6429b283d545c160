"""hyopt from Python: the same components, with no Hydra run, MLflow run or file."""

import signal
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from hyopt.algorithms.auto import Auto
from hyopt.catalog import build, choices
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import UNITS, budget_of
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.evaluation.processes import Processes
from hyopt.core.options import Hooks, RunOptions, Status
from hyopt.core.problem import Problem
from hyopt.core.result import Result
from hyopt.core.run.checkpoint import Checkpoint, Identity
from hyopt.core.run.resuming import inherited, inherited_operator
from hyopt.core.run.signals import Interrupted
from hyopt.core.spaces import Space
from hyopt.migrations.fingerprint import as_in_format_1
from hyopt.problems.function.problem import Function
from hyopt.reports.progress import QUIET_SECONDS, compile_notice, run_progress
from hyopt.solving import Solver, operator_groups, with_operators

_FUNCTION_SETTINGS = ("noisy", "batch", "feasible", "repair", "constraints", "on_error", "timeout")


def solve(
    problem: Problem,
    algo: str | Mapping[str, Any] | Algorithm = "auto",
    *,
    target: float | None = None,
    start: ArrayLike | None = None,
    callback: Callable[[Status], object] | None = None,
    callback_every: int | None = None,
    processes: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | Path | None = None,
    resume: str | Path | None = None,
    outer_folds: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Search for the best solutions of a problem.

    Parameters
    ----------
    algo
        A name, a mapping of `name` and settings, or a component from `hyopt.build`.
    target
        Stop on reaching this value.
    start
        One solution or several to start from.
    callback
        Gets a `Status` every `callback_every` steps (100, or 100,000 cheap ones). A true answer stops the run.
    processes, executor
        Spread a slow objective over so many processes, or over any `concurrent.futures` executor.
    checkpoint, resume
        A new file to save the run's state in, and one to continue from. A resumed run saves to the file it read,
        and keeps its own budget and settings wherever the call names none.
    outer_folds
        For variable selection: repeat the search in so many folds, to estimate the utility on new cases.
        By default there are none, unless the problem's `time` or `compare` calls for them.
    progress
        Whether to tell on standard error of compilation, and of a search that takes over two seconds.
    **settings
        Limits, of which the first that is met ends the run: `evaluations`, `steps`, `seconds` and `cpu`.
        Options of the run: `seed`, `threads`, `top_k`, `rescore`, `polish`, `store`, `on_stall` and `noise`.
        Operators by their group, such as `crossover="hux"`.
    """
    if not isinstance(problem, Problem):
        raise InputError("solve takes a hyopt problem. For a function, use hyopt.maximize or hyopt.minimize.")
    stored = Checkpoint.read(Path(resume)).identity if resume else None
    problem = as_in_format_1(problem, stored.traits) if stored else problem
    solver = solver_for(problem, algo, settings | {"target": target}, stored, start is not None)
    if progress:
        solver = replace(solver, progress=partial(run_progress, quiet_seconds=QUIET_SECONDS))
    if checkpoint and Path(checkpoint).exists() and not (resume and Path(checkpoint).samefile(resume)):
        raise InputError(f"{checkpoint} exists already. Go on from it with resume=, or name another file.")
    checkpoint = checkpoint or resume
    hooks = Hooks(
        start=start,
        callback=callback,
        callback_every=callback_every,
        checkpoint=Path(checkpoint) if checkpoint else None,
        resume=Path(resume) if resume else None,
    )
    outer_folds = getattr(problem, "outer_folds", 0) if outer_folds is None else outer_folds
    pool = nullcontext(executor) if processes is None else Processes(processes)
    try:
        with pool as executor, compile_notice() if progress else nullcontext():
            hooks = replace(hooks, executor=executor)
            if outer_folds:
                return _with_outer_folds(problem, solver, hooks, outer_folds)
            return solver.reportable(problem, _search(problem, solver, hooks))
    except Interrupted as interruption:
        if interruption.signal_number == signal.SIGTERM:
            signal.raise_signal(signal.SIGTERM)  # The state is saved, so let it take its usual course.
        raise


def solver_for(
    problem: Problem, algo: Any, settings: Mapping[str, Any], stored: Identity | None, has_start: bool
) -> Solver:
    """Sort a call's settings into the method, its budget and the run's options. `stored` fills what is left open."""
    settings = {key: value for key, value in settings.items() if value is not None}
    for key in settings.keys() & _FUNCTION_SETTINGS:
        raise InputError(f"{key} is a setting of hyopt.Function, maximize and minimize. Give it there.")
    limits = {unit: settings.pop(unit) for unit in UNITS if unit in settings}
    options = RunOptions(**{key: settings.pop(key) for key in RunOptions.model_fields if key in settings})
    algorithm, target = build("algo", algo), settings.pop("target", None)
    if stored:
        algorithm, options = _as_stored(stored.settings, algorithm, options, settings)
        limits = limits or ({stored.unit: stored.limit} if stored.limit else {})
    if isinstance(algorithm, Auto):
        algorithm = algorithm.pick(problem, budget_of(limits) if limits else None, has_start)
    algorithm = _configured(algorithm, problem, settings)
    if options.noise and (algorithm.own_replicates or not problem.noisy):
        raise InputError(f"No noise rule applies to {algorithm.label()} on this problem. Leave noise out.")
    budget = budget_of(limits) if limits else algorithm.default_budget(problem)
    return Solver(algorithm, budget if target is None else budget.replace(target=target), options)


def _search(problem: Problem, solver: Solver, hooks: Hooks) -> Result:
    with solver.progress("Searching") as watch:
        return solver.loop(problem, replace(hooks, watch=watch)).execute()


def _with_outer_folds(problem: Any, solver: Solver, hooks: Hooks, folds: int) -> Result:
    from hyopt.analysis.selection.recommendation import check_folds

    check_folds(problem, folds)
    file = hooks.checkpoint and hooks.checkpoint.with_name(f"{hooks.checkpoint.name}.folds.json")
    found = solver.recommend(problem, _search(problem, solver, hooks), folds, file)
    if found.interruption:
        raise Interrupted(getattr(found.interruption, "signal_number", signal.SIGINT), found.result)
    return solver.reportable(problem, found.result, found)


def maximize(objective: Callable[..., Any], space: Space, algo: Any = "auto", **settings: Any) -> Result:
    """Search a space for the solutions with the highest `objective(x)`.

    The settings are those of `solve`, and those of `hyopt.Function`: `noisy`, `batch`, `constraints`, `feasible`,
    `repair`, `on_error` and `timeout`.
    """
    return _optimize(objective, space, algo, True, **settings)


def minimize(objective: Callable[..., Any], space: Space, algo: Any = "auto", **settings: Any) -> Result:
    """Search a space for the solutions with the lowest `objective(x)`. The settings are those of `maximize`."""
    return _optimize(objective, space, algo, False, **settings)


def _optimize(
    objective: Callable[..., Any], space: Space, algo: Any, upwards: bool, **settings: Any
) -> Result:
    own = {key: settings.pop(key) for key in _FUNCTION_SETTINGS if key in settings}
    return solve(Function(objective, space, maximize=upwards, **own), algo, **settings)


def _configured(algorithm: Algorithm, problem: Problem, settings: dict[str, Any]) -> Algorithm:
    """Apply operators by their groups, and the algorithm's own settings, refusing any that has no effect."""
    operators = {key: settings.pop(key) for key in operator_groups() if key in settings}
    algorithm, unused = with_operators(algorithm, problem, operators)
    if unknown := settings.keys() - dict(algorithm).keys():
        known = {*_FUNCTION_SETTINGS, *operator_groups(), *UNITS, *RunOptions.model_fields, *dict(algorithm)}
        raise unknown_name(f"setting for {algorithm.label()}", unknown.pop(), known)
    if settings:
        algorithm, unused = with_operators(algorithm.replace(**settings), problem, operators)
    if unused:
        raise InputError(f"{algorithm.label()} uses no {unused[0]}. Leave it out, or choose another algo.")
    return algorithm


def _as_stored(
    stored: dict[str, Any], algorithm: Algorithm, options: RunOptions, settings: dict[str, Any]
) -> tuple[Algorithm, RunOptions]:
    """Take all that a call leaves open from the run that it resumes. This completes `settings` in place."""
    if algorithm.name == "auto" and stored["algo"]["name"] in choices("algo"):
        algorithm = build("algo", stored["algo"]["name"])
    for group in settings.keys() & operator_groups():
        if not isinstance(settings[group], Mapping) or "name" in settings[group]:
            settings[group] = inherited_operator(group, settings[group], stored["algo"])
    own = {key: settings.pop(key) for key in settings.keys() & dict(algorithm).keys() - operator_groups()}
    named = {key: getattr(algorithm, key) for key in algorithm.model_fields_set} | own
    algorithm = type(algorithm)(**named) if own else algorithm
    return inherited(algorithm, stored["algo"]), inherited(options, stored)
