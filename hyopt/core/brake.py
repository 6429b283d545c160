"""Stopping a search in mid-step: from another thread, or on an exception that cannot pass through a kernel."""

from collections.abc import Callable
from typing import Any

from hyopt.core.ledger import INTERRUPTED, RUNNING


class Brake:
    """Python loops watch `halted`, and kernels the tally."""

    def __init__(self, tally: Any) -> None:
        self.halted = False
        self.error: BaseException | None = None
        self._tally = tally

    def halt(self, reason: int) -> None:
        self.halted = True
        if self._tally.stop == RUNNING:
            self._tally.stop = reason

    def is_halted(self) -> bool:
        return self.halted

    def fail(self, error: BaseException) -> None:
        """Keep the first exception, which the run loop raises."""
        self.error = self.error or error
        self.halt(INTERRUPTED)

    def guarding(self, action: Callable[[int], object]) -> Callable[[int], int]:
        """Make a callback that answers 1, or 0 if the action raised."""

        def guarded(number: int) -> int:
            try:
                action(number)
            except BaseException as error:
                self.fail(error)
                return 0
            return 1

        return guarded
