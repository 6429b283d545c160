"""Giving up on a call that takes too long, without leaving the process."""

import contextvars
import ctypes
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from hyopt.core.evaluation.processes import CallTimeout, result_within


def call_within(task: Callable[[], Any], seconds: float) -> Any:
    """Run a task on a thread of its own. If that is given up, it is stopped as far as Python can."""
    future: Future = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        with suppress(CallTimeout):
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[work], name="hyopt", daemon=True)
    thread.start()
    try:
        return result_within(future, seconds)
    finally:
        if not future.done() and thread.ident:
            _stop(thread.ident)


def _stop(thread: int) -> None:
    """Raise in the thread as soon as it runs Python again, and kill any program that it waits for."""
    frame = sys._current_frames().get(thread)
    owners = [each.f_locals.get("self") for each, _ in traceback.walk_stack(frame)] if frame else []
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(CallTimeout))
    for owner in owners:
        if isinstance(owner, subprocess.Popen):
            owner.kill()
