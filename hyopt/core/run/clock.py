"""Time as budgets count it: the clocks stand still while Numba compiles or loads a kernel."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hyopt.core.jit.events import around_compiler


class _Compilation:
    def __init__(self) -> None:
        self.depth = 0
        # One tuple, so that another thread reads the time lost and the moment of freezing together.
        self.state: tuple[float, float, tuple[float, float] | None] = (0.0, 0.0, None)
        self.lock = threading.Lock()

    def start(self) -> None:
        with self.lock:
            if not self.depth:
                self.state = (*self.state[:2], now())
            self.depth += 1

    def end(self) -> None:
        with self.lock:
            self.depth = max(self.depth - 1, 0)
            if not self.depth and (frozen := self.state[2]):
                self.state = (time.perf_counter() - frozen[0], time.process_time() - frozen[1], None)


_compilation = _Compilation()
around_compiler(_compilation.start, _compilation.end)


def now() -> tuple[float, float]:
    """Seconds on the wall and of the processor, since some fixed moment."""
    lost_wall, lost_cpu, frozen = _compilation.state
    return frozen or (time.perf_counter() - lost_wall, time.process_time() - lost_cpu)


def wall() -> float:
    lost, _, frozen = _compilation.state
    return frozen[0] if frozen else time.perf_counter() - lost


@contextmanager
def alarm(seconds_left: Callable[[], float], ring: Callable[[], None]) -> Iterator[None]:
    """Call `ring` from another thread once no time is left, so that no loop has to watch the clock."""
    cancelled = threading.Event()

    def watch() -> None:
        while (left := seconds_left()) > 0:
            if cancelled.wait(min(max(left, 0.001), 3600)):
                return
        ring()

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        cancelled.set()
        thread.join()
