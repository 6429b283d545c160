"""Spreading evaluations over threads or an executor, in pieces short enough to stop between."""

import os
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import suppress
from itertools import pairwise, starmap
from queue import SimpleQueue
from typing import Any

from hyopt.core.arrays import Floats
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.run import clock

PIECE_SECONDS = 0.02
_GRAIN, _LONGEST_PIECE_SECONDS = 128, 0.25
"""Evaluations that share a set-up stay together up to so many, unless stopping would then take too long."""
WORTH_SHARING_SECONDS = 0.001
"""On shorter work, waking another thread and waiting for it costs more than it saves."""
_MEASURE_SECONDS = 0.05

Task = Callable[[], Any]


class _DaemonThreads:
    """Threads that start at the first task. Python would wait at exit for a standard pool's hung objective."""

    def __init__(self, size: int) -> None:
        self._size, self._started = size, 0
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self.close = weakref.finalize(self, self._tasks.put, None)

    def submit(self, task: Task) -> None:
        self._tasks.put(task)
        if self._started < self._size:
            self._started += 1
            threading.Thread(target=_serve, args=[self._tasks], name="hyopt", daemon=True).start()


def _serve(tasks: SimpleQueue[Task | None]) -> None:
    while task := tasks.get():
        with suppress(BaseException):  # It has passed its exception on to a future.
            task()
        del task  # It holds the objective.
    tasks.put(None)


class Workers:
    """The calling thread and `threads` - 1 more, or a user's executor in their place."""

    def __init__(self, threads: int, executor: Executor | None = None, whole_batches: bool = False) -> None:
        self.threads, self.executor = threads, executor
        self._whole_batches = whole_batches
        self.parallel = threads > 1 or executor is not None
        self._daemons = _DaemonThreads(threads - 1) if threads > 1 else None
        self._seconds_each, self._measured_at = PIECE_SECONDS, 0.0

    def max_inline_count(self) -> int:
        """So many evaluations need no spreading. That is none if their pace is due to be measured again."""
        is_recent = clock.wall() - self._measured_at < _MEASURE_SECONDS
        return int(WORTH_SHARING_SECONDS / self._seconds_each) if is_recent and not self.executor else 0

    def close(self) -> None:
        if self._daemons:
            self._daemons.close()

    def spread(
        self,
        total: int,
        task_for: Callable[[int, int], Task],
        halted: Callable[[], bool],
        origin: str = "The objective",
        seams: Sequence[int] = (),
    ) -> Iterator[Floats]:
        """Cut `total` evaluations into ranges, and yield the values from their tasks in order until halted.

        A task must return one number for each evaluation, or `origin` is blamed. `seams` are the places where a
        cut costs nothing, if others do. They rise from 0 to `total`.
        """
        # At first the pace is unknown, so each thread tries a single evaluation.
        trial = 0 if self._measured_at or self.executor or self._whole_batches else min(self.threads, total)
        for first, end in [(0, trial), (trial, total)]:
            if first == end or halted():
                continue
            ranges, width = [*pairwise(self._cuts(first, end, seams))], self._width(end - first)
            tasks, started = [*starmap(task_for, ranges)], clock.wall()
            if self.executor:
                pieces = _gather([self.executor.submit(task) for task in tasks], halted)
            else:
                pieces = (self.together if width > 1 else _in_turn)(tasks, halted)
            for piece, (start, stop) in zip(pieces, ranges, strict=False):
                yield one_number_each(piece, stop - start, origin)
            # Pieces grow step by step, in case the first evaluations were unusually quick.
            self._measured_at = clock.wall()
            measured = (self._measured_at - started) * min(width, len(tasks)) / (end - first)
            self._seconds_each = max(measured, self._seconds_each / 64, 1e-8)

    def _width(self, count: int) -> int:
        return self.threads if count * self._seconds_each > WORTH_SHARING_SECONDS else 1

    def _cuts(self, first: int, end: int, seams: Sequence[int]) -> list[int]:
        count = end - first
        seconds, width = count * self._seconds_each, self._width(count)
        # With several pieces for each thread, none waits long for the last.
        fair = max(seconds / (8 * width), 2 * WORTH_SHARING_SECONDS) if width > 1 else seconds
        size = max(1, round(min(fair, PIECE_SECONDS) / self._seconds_each))
        pieces = min(count, -(-count // (size * width)) * width)
        if self._whole_batches:  # Such a function gains from large calls, so each worker gets one.
            pieces = min(count, workers_of(self.executor) if self.executor else width)
        cuts = {first + count * piece // pieces for piece in range(1, pieces)}
        if seams:
            grain = max(1, min(_GRAIN, count // width, int(_LONGEST_PIECE_SECONDS / self._seconds_each)))
            cuts = {_near_seam(cut, seams, grain) for cut in cuts}
        return [first, *sorted(cut for cut in cuts if first < cut < end), end]

    def together(self, tasks: Sequence[Task], halted: Callable[[], bool]) -> Iterator[Any]:
        """Run tasks on the threads, and yield their results in order until halted."""
        if not self._daemons:
            return _in_turn(tasks, halted)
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
            self._daemons.submit(work)
        work()
        return _gather(futures, lambda: False)


def workers_of(executor: Executor) -> int:
    """The interface does not tell, but the standard pools and loky's do."""
    return getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def _near_seam(cut: int, seams: Sequence[int], grain: int) -> int:
    """The nearest place that is a seam, or a multiple of `grain` past one."""
    place = bisect_right(seams, cut)
    before, after = seams[place - 1], seams[place]
    moved = before + round((cut - before) / grain) * grain
    return after if after - max(cut, moved) < grain / 2 else moved


def _in_turn(tasks: Sequence[Task], halted: Callable[[], bool]) -> Iterator[Any]:
    return (task() for task in tasks if not halted())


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
