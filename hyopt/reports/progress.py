"""What a long run shows of itself. A short one shows nothing, and does not wait for the terminal's library to load."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from hyopt.core.jit.events import on_first_compilation
from hyopt.core.options import Status

QUIET_SECONDS = 2.0
_COMPILING = "Compiling kernels. This happens once, takes up to a minute and is outside the budget."


@contextmanager
def run_progress(title: str, quiet_seconds: float = 0.0) -> Iterator[Callable[[Status], None]]:
    """Yield a function that shows a run's status, once it has searched for so long."""
    update, due = None, time.monotonic() + quiet_seconds

    def watch(status: Status) -> None:
        nonlocal update
        if not update and status.seconds >= quiet_seconds and time.monotonic() >= due:
            from hyopt.reports.terminal import progress_bar

            update = stack.enter_context(progress_bar(title))
        if update:
            update(status.progress, f"{status.evaluations:,} evaluations{_standing(status)}")

    with ExitStack() as stack:
        yield watch


def compile_notice() -> AbstractContextManager[Any]:
    """A context in which compilation is announced, once in a process."""
    return on_first_compilation(_announce_once)


@cache
def _announce_once() -> None:
    print(_COMPILING, file=sys.stderr, flush=True)


def _standing(status: Status) -> str:
    if status.violation:
        return f", none feasible, least violation {status.violation:.3g}"
    return "" if status.solution is None else f", best {status.value:.6g}"
