"""Ctrl-C and SIGTERM: first ask the search to pause, and if it is slow to, break in."""

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, Self

from hyopt.core.result import Result

GRACE_SECONDS = 0.4


class Interrupted(KeyboardInterrupt):
    """A signal ended the run. `result` has the best so far, or is None if nothing was scored yet."""

    def __init__(self, signal_number: int, result: Result | None) -> None:
        super().__init__(f"The best so far, kept in this exception's `result`: {result}")
        self.signal_number = signal_number
        self.result = result


class Signals:
    """Handles the two signals within a `with` block of the main thread."""

    def __init__(self, pause: Callable[[], None], halt: Callable[[], None]) -> None:
        self.received = 0
        self._pause, self._halt = pause, halt
        self._previous: dict[int, Any] = {}
        self._timer: threading.Timer | None = None
        self._active = False

    def __enter__(self) -> Self:
        self._active = True
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        self._active = False
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        if not self.received:
            self.received = number
            self._pause()
            self._timer = threading.Timer(GRACE_SECONDS, self._insist)
            self._timer.start()
        elif self._active:
            self._halt()
            raise KeyboardInterrupt

    def _insist(self) -> None:
        # A real signal also wakes an objective that sleeps or waits.
        if hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, self.received)
        else:
            signal.raise_signal(self.received)
