"""`hyopt.tune`: the tuner from Python."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from hyopt.api import solver_for
from hyopt.catalog import build, choices
from hyopt.comparing import named_problems
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Evaluations
from hyopt.core.errors import InputError
from hyopt.core.evaluation.processes import Processes
from hyopt.core.options import RunOptions
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import Choice
from hyopt.reports.progress import compile_notice
from hyopt.reports.terminal import progress_bar
from hyopt.tuning.result import Tuned
from hyopt.tuning.runs import launch_here
from hyopt.tuning.tuner import Tuner, TuningOptions


def tune(
    algo: Choice,
    space: Parameters,
    problems: Problem | Iterable[Problem] | Mapping[str, Problem],
    *,
    seed: int = 0,
    processes: int | None = None,
    file: str | Path | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tuned:
    """Race a method's settings over instances, and test the winner against the defaults on runs that are new to it.

    Parameters
    ----------
    algo
        What `solve` takes. The settings that it is given stay fixed, unless the space names them.
    space
        Its names are settings such as `population`, groups such as `crossover`, and operators' settings such as
        `mutation.rate`. A name applies only with the choices that use it. `algo` chooses the method itself.
    problems
        One problem, several, or a mapping that gives them names.
    processes
        Spread the runs over so many processes.
    file
        Keeps the value of every run. A call that finds the file pays for none of those again.
    progress
        Whether to tell on standard error how far it has come.
    **settings
        `runs` (500) for the race. `tests` (30) pairs of further runs, on the `unseen` instances (a third of them).
        The rest are those of `solve` for each run, such as `evaluations=20_000`, which is the default budget.
    """
    if not isinstance(space, Parameters):
        raise InputError("tune takes the method, a hyopt.Parameters of its settings, and the problems.")
    options = TuningOptions(
        **{key: settings.pop(key) for key in TuningOptions.model_fields if key in settings}
    )
    seed, instances, base = RunOptions(seed=seed).seed, named_problems(problems), build("algo", algo)
    if all(settings.get(unit) is None for unit in choices("budget")):
        settings["evaluations"] = Evaluations().limit
    solver = solver_for(next(iter(instances.values())), base, settings, None, has_start=False)
    tuner = Tuner(
        _with_fixed(base, solver.algorithm, settings),
        space,
        instances,
        solver.budget,
        solver.options,
        options,
    )
    with ExitStack() as stack:
        launch = partial(launch_here, tuner.task_for)
        if processes is not None:
            launch = partial(launch, executor=stack.enter_context(Processes(processes)))
        if progress:
            stack.enter_context(compile_notice())
        watch = stack.enter_context(progress_bar("Tuning")) if progress else lambda *_: None
        return tuner.run(launch, seed, Path(file).expanduser() if file else None, watch)


def _with_fixed(base: Algorithm, configured: Algorithm, settings: Mapping[str, Any]) -> Algorithm:
    """Unless the call sets some of the method's own, its operators stay open to each instance's advice."""
    is_plain = settings.keys() <= {*choices("budget"), *RunOptions.model_fields, "target"}
    return base if is_plain else configured
