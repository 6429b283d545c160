"""When a run writes its checkpoint."""

import logging
import math
import threading
from pathlib import Path

from hyopt.core.evaluation.journal import Journal
from hyopt.core.problem import Problem
from hyopt.core.run import clock
from hyopt.core.run.checkpoint import Checkpoint, Entries, Identity, snapshot

_LONG_STEP_SECONDS = 0.4
_WORK_PER_WRITE, _WORK_PER_COPY = 50, 100
"""The search gets so many times as long as each takes."""


class Saver:
    """Writes every so many seconds, and far more often where steps are long.

    With a journal it keeps a recent copy of the state, and so can write in mid-step too.
    """

    def __init__(self, path: Path, seconds: float, problem: Problem, journal: Journal | None) -> None:
        self._path, self._seconds, self._problem, self._journal = path, seconds, problem, journal
        self._state: Entries = {}
        self._lock = threading.Lock()
        self._due = math.inf

    def start(self, identity: Identity, root: object) -> None:
        self._identity, self._written_at, self._write_seconds = identity, clock.wall(), 0.0
        if self._journal:
            self._copy(root)

    def after_step(self, root: object) -> None:
        now = clock.wall()
        if now >= min(self._due, self._written_at + self._seconds):
            self.save(root)
        elif self._journal and now >= self._next_copy:
            self._copy(root)
        elif self._journal:
            self._journal.trim()
        self._begin_step()

    def after_evaluation(self) -> None:
        if clock.wall() >= self._due:
            self._due = math.inf  # Other threads go on evaluating.
            self._write()
            self._begin_step()

    def __enter__(self) -> None:
        self._begin_step()

    def __exit__(self, *_: object) -> None:
        """Write nothing more unasked, though evaluations may still come in."""
        self._due = self._seconds = math.inf

    def save(self, root: object) -> None:
        """Write the present state, which must be one between steps."""
        self._copy(root)
        self._write()

    def save_in_step(self) -> None:
        """Without a journal, the last checkpoint stays."""
        if self._journal:
            self._write()

    def _write(self) -> None:
        """Write the last copy of the state, with what was paid for since."""
        with self._lock:
            started = clock.wall()
            identity = self._identity.with_changes_marked(self._problem.traits())
            entries = self._state | (self._journal.entries() if self._journal else {})
            try:
                Checkpoint(self._path, identity, entries).write()
            except OSError as error:  # The answer matters more than the checkpoint.
                logging.getLogger("hyopt").warning(
                    "Could not save the checkpoint %s: %s", self._path, error.strerror
                )
            self._written_at = clock.wall()
            self._write_seconds = self._written_at - started

    def _copy(self, root: object) -> None:
        with self._lock:
            started = clock.wall()
            self._state = snapshot(root)
            if self._journal:
                self._journal.clear()
            self._next_copy = started + _WORK_PER_COPY * (clock.wall() - started)

    def _begin_step(self) -> None:
        if self._seconds < math.inf:
            rested = self._written_at + min(_WORK_PER_WRITE * self._write_seconds, self._seconds)
            self._due = max(clock.wall() + min(_LONG_STEP_SECONDS, self._seconds), rested)
