"""Hearing when Numba compiles or loads a kernel."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _Listener(event.Listener):
    def __init__(self, start: Callable[[Any], None], end: Callable[[], None] = lambda: None) -> None:
        self.start, self.end = start, end

    def on_start(self, occasion: event.Event) -> None:
        self.start(occasion.data)

    def on_end(self, occasion: event.Event) -> None:
        self.end()


def around_compiler(enter: Callable[[], None], leave: Callable[[], None]) -> None:
    """From now on, call these before and after Numba compiles or loads anything. The calls may nest."""
    event.register("numba:compiler_lock", _Listener(lambda _: enter(), leave))


def on_first_compilation(announce: Callable[[], None]) -> AbstractContextManager[Any]:
    """A context that calls `announce` once, if one of hyopt's kernels is not in the cache."""
    pending = [announce]

    def start(compilation: Any) -> None:
        if pending and compilation["dispatcher"].py_func.__module__.startswith("hyopt."):
            pending.pop()()

    return event.install_listener("numba:compile", _Listener(start))
