"""Stopping a search in mid-step: from another thread, or on an exception that cannot pass through a kernel."""

from collections.abc import Callable

from hyopt.core.evaluation.ledger import INTERRUPTED, RUNNING, Tally


class StopFlag:
    """Python loops watch `halted`, and kernels the tally."""

    def __init__(self, tally: Tally) -> None:
        self.halted = False
        self.error: BaseException | None = None
        self._tally, self._reason = tally, INTERRUPTED

    def halt(self, reason: int) -> None:
        self._reason, self.halted = reason, True
        if self._tally.stop == RUNNING:
            self._tally.stop = reason

    def release(self) -> None:
        """Let a search that stopped by itself run on, unless a halt has come meanwhile."""
        self._tally.stop = RUNNING
        if self.halted:
            self._tally.stop = self._reason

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
