"""Worker processes for one run, so that none holds older code and a hung one ends with it."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from queue import SimpleQueue
from typing import Any

from hyopt.core.errors import InputError


class Processes(Executor):
    """Unlike the standard pool, these can be sent lambdas and functions from a notebook."""

    def __init__(self, count: int) -> None:
        if not isinstance(count, int) or count < 1:
            raise InputError(f"processes must be a whole number from 1, not {count!r}.")
        self._max_workers = count
        self._pools: list[Any] = []
        self._shared: Any = None
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            self._idle.put(None)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        self._shared = self._shared or self._new_pool(self._max_workers)
        return self._shared.submit(function, *arguments, **keywords)

    def call_alone(self, task: Callable[[], Any], timeout: float | None) -> Any:
        """Run a task in a pool of one, so that its hang or crash costs no other task its worker."""
        pool = self._idle.get()
        try:
            if pool is None:
                pool = self._new_pool(1)
                pool.submit(callable, task).result()  # Starting and importing are not the task's time.
            return result_within(pool.submit(task), timeout)
        except CallTimeout, BrokenExecutor:
            pool.shutdown(kill_workers=True)
            self._pools.remove(pool)
            pool = None
            raise
        finally:
            self._idle.put(pool)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for pool in self._pools[:]:
            # loky's own `kill_workers` fails on tasks that were cancelled.
            for worker in list((pool._processes or {}).values()) if kind else ():
                worker.terminate()
            pool.shutdown(wait=False)

    def _new_pool(self, size: int) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        self._pools.append(pool := ProcessPoolExecutor(size))
        return pool


class CallTimeout(BaseException):
    """A call ran out of time. It is raised in that call too, where `except Exception` must not catch it."""


def result_within(future: Future, timeout: float | None) -> Any:
    try:
        future.exception(timeout)  # Unlike `result`, this tells a TimeoutError of the task's own apart.
    except TimeoutError:
        future.cancel()
        raise CallTimeout from None
    return future.result()
