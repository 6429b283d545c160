"""Compiling every kernel beforehand, by short runs of each method on each kind of problem."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from multiprocessing import get_context

import numpy as np

import hyopt
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.catalog import build, choices, register
from hyopt.core.algorithm import Algorithm
from hyopt.core.errors import InputError
from hyopt.core.jit.cache import cache_folder
from hyopt.core.options import available_cores
from hyopt.core.problem import Problem
from hyopt.reports.terminal import progress_bar
from hyopt.testing import SPACES, host_of

_COMPILED_OPERATORS = ("proposal", "candidates", "crossover", "mutation", "replacement")
"""The groups whose members have kernels of their own. The first two are compiled again for each landscape."""
_WITHOUT_KERNELS = ("bayes",)  # And slow.
_NUMBERS = np.arange(144.0).reshape(12, 12) * 37 % 19 + 1
_WIDE = np.where(_NUMBERS > 18, 1e18, _NUMBERS)  # Such entries get another landscape.
_MOST_PROCESSES = 8  # Each takes some 500 MB.


@register("task", "compile")
class Compile(Task):
    """Compile the kernels of all built-in methods and problems, on all cores, so that no later run waits."""

    tracked = False

    def run(self, inputs: TaskInput) -> TaskOutput:
        processes = min(inputs.threads or available_cores(), _MOST_PROCESSES)
        with ProcessPoolExecutor(processes, get_context("spawn")) as pool, progress_bar("Compiling") as show:
            jobs = [pool.submit(compile_for, kind) for kind in KINDS]
            for done, job in enumerate(as_completed(jobs), 1):
                job.result()
                show(done / len(jobs), f"{done} of {len(jobs)} kinds of problem")
        return TaskOutput(summary=f"The kernels are compiled, and kept in {cache_folder()}")


def compile_for(kind: str) -> None:
    for problem in KINDS[kind]():
        for algorithm in _algorithms(problem):
            with suppress(InputError):  # It does not fit this problem.
                hyopt.solve(problem, algorithm, evaluations=400, threads=1, progress=False)


def _algorithms(problem: Problem) -> Iterator[Algorithm | str]:
    if not (problem.cheap_moves or problem.has_users_code):  # A table, whose other searches are a function's.
        yield "auto"
        return
    yield from (name for name in choices("algo") if name not in _WITHOUT_KERNELS)
    for group in _COMPILED_OPERATORS[: 2 if problem.cheap_moves else None]:
        yield from (host_of(build(group, name)) for name in choices(group))


def _functions() -> Iterator[Problem]:
    for space in SPACES.values():
        yield hyopt.Function(lambda x: float(np.sin(x.cumsum()).sum()), space)
        yield hyopt.Function(lambda x, rng: x[0] + rng.normal(), space, noisy=True)


def _tables() -> Iterator[Problem]:
    cohort = build("problem", "pneumonia14").load()
    yield from (cohort, cohort.replace(model="robust", stages=2, max_variables=5))


KINDS: dict[str, Callable[[], Iterable[Problem]]] = {
    "functions": _functions,
    "tables": _tables,
    "tsp": lambda: [hyopt.Tsp(_NUMBERS.reshape(-1, 2)), hyopt.Tsp(distances=_NUMBERS)],
    "qap": lambda: [hyopt.Qap(_NUMBERS, _NUMBERS.T), hyopt.Qap(_WIDE, _NUMBERS)],
    "qubo": lambda: [hyopt.Qubo(_NUMBERS - 9), hyopt.Qubo(_WIDE - 9)],
    "flowshop": lambda: [hyopt.FlowShop(_NUMBERS)],
    "unitation": lambda: [hyopt.Jump(40, 2), hyopt.Jump(40, 2, line=True)],
}
"""The slowest come first. Problems that share kernels are of one kind, so that no two processes compile the same."""
