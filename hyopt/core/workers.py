"""Spreading evaluations over threads or an executor, in pieces short enough to stop between."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import Any

from hyopt.core import clock

PIECE_SECONDS = 0.02
WORTH_SHARING_SECONDS = 0.001
"""On shorter work, waking another thread and waiting for it costs more than it saves."""
_MEASURE_SECONDS = 0.05

Task = Callable[[], Any]


class Workers:
    """The calling thread and `threads` - 1 more, or a user's executor in their place."""

    def __init__(self, threads: int, executor: Executor | None = None) -> None:
        self.threads = threads
        self.executor = executor
        self.parallel = threads > 1 or executor is not None
        self._pool = ThreadPoolExecutor(threads - 1, "hyopt") if threads > 1 else None
        self._seconds_each, self._measured_at = PIECE_SECONDS, 0.0

    def handful(self) -> int:
        """So many evaluations need no spreading. That is none if their pace is due to be measured again."""
        is_recent = clock.wall() - self._measured_at < _MEASURE_SECONDS
        return int(WORTH_SHARING_SECONDS / self._seconds_each) if is_recent and not self.executor else 0

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)

    def spread(
        self, total: int, task_for: Callable[[int, int], Task], halted: Callable[[], bool]
    ) -> Iterator[Any]:
        """Cut `total` evaluations into ranges, and yield the results of their tasks in order until halted."""
        start = clock.wall()
        size = max(1, int(PIECE_SECONDS / self._seconds_each))
        shared = self.parallel and total * self._seconds_each > WORTH_SHARING_SECONDS
        width = self.threads if shared else 1
        pieces = min(total, -(-total // (size * width)) * width)
        tasks = [task_for(total * piece // pieces, total * (piece + 1) // pieces) for piece in range(pieces)]
        if self.executor:
            yield from _gather([self.executor.submit(task) for task in tasks], halted)
        elif shared:
            yield from self.together(tasks, halted)
        else:
            yield from (task() for task in tasks if not halted())
        # Pieces grow step by step, in case the first evaluations were unusually quick.
        self._measured_at = clock.wall()
        measured = (self._measured_at - start) * min(width, pieces) / total
        self._seconds_each = max(measured, self._seconds_each / 64, 1e-8)

    def together(self, tasks: Sequence[Task], halted: Callable[[], bool]) -> Iterator[Any]:
        """Run tasks on the threads, and yield their results in order until halted."""
        futures: list[Future] = [Future() for _ in tasks]
        queue = iter(list(zip(tasks, futures, strict=True)))

        def work() -> None:
            for task, future in queue:
                if halted() or not future.set_running_or_notify_cancel():
                    future.cancel()
                    continue
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)
                    for _, later in queue:
                        later.cancel()
                    if not isinstance(error, Exception):
                        raise

        for _ in range(min(self.threads, len(tasks)) - 1):
            assert self._pool
            self._pool.submit(work)
        work()
        return _gather(futures, lambda: False)


def _gather(futures: list[Future], halted: Callable[[], bool]) -> Iterator[Any]:
    try:
        for future in futures:
            if halted():
                for waiting in reversed(futures):
                    waiting.cancel()
            if future.cancelled() or (halted() and not future.done()):
                return
            yield future.result()
    except CancelledError:  # Another thread saw the halt first.
        return
    finally:
        for future in futures:
            future.cancel()
