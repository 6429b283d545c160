"""Saving and logging that may fail without costing the answer."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hyopt.analysis.truth import Truth
from hyopt.app.runs.folders import CONTINUED, PENDING, TRUTH, TRUTHS, Busy, Parcel, occupying
from hyopt.app.tracking import secrets
from hyopt.app.tracking.record import Entry
from hyopt.app.tracking.settings import Mlflow, Tracking, TrackingError
from hyopt.reports.terminal import notify

RETRY_SECONDS = 60
"""How long a store that failed is left alone, so that a sweep does not wait for it after every run."""


class Logbook:
    """Logs runs, and tells the user once of each kind of trouble."""

    def __init__(self, tracking: Tracking, outputs: Path) -> None:
        self.tracking = tracking if isinstance(tracking, Mlflow) else None
        self.unsaved = False
        self.unlogged = False
        self._outputs = outputs
        self._retry_at = 0.0

    def probe(self) -> None:
        """Give early warning of a server that is down."""
        if self.tracking and self.tracking.server_is_down():
            notify(f"MLflow at {self.tracking.uri} does not answer. Results will still be saved.")

    @contextmanager
    def saving(self, folder: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.unsaved:
                notify(f"Cannot write to {folder}: {error.strerror}. The run goes on, but may not be saved.")
            self.unsaved = True

    def save(self, parcel: Parcel) -> None:
        """Write a run to this machine's disk."""
        with self.saving(parcel.folder):
            if TRUTH in parcel.files:
                Truth.from_dict(json.loads(parcel.files[TRUTH])).store(self._outputs / TRUTHS)
            parcel.save()

    def log(self, parcel: Parcel) -> None:
        """Log a run that has just ended. If that fails, its folder keeps the note for `task=sync`."""
        if self.tracking and parcel.entry and time.monotonic() >= self._retry_at:
            with self.reaching(self.tracking, parcel.folder):
                self.tracking.connect().log(parcel.entry, parcel.files)
                parcel.mark_logged()

    @contextmanager
    def reaching(self, tracking: Mlflow, folder: Path) -> Iterator[None]:
        try:
            yield
        except TrackingError as error:
            later = f" To log what it missed later: {tracking.command('sync', self._outputs, folder)}"
            if not self.unlogged:
                notify(f"{error}{'' if self.unsaved else later}")
            self.unlogged, self._retry_at = True, time.monotonic() + RETRY_SECONDS


def sync(folder: Path, tracking: Mlflow) -> tuple[int, set[str]]:
    """Log the runs under a folder that MLflow missed. Return how many, and other stores that miss some."""
    logged, others = 0, set()
    for note in sorted(folder.rglob(PENDING)):
        try:
            with occupying(note.parent):
                if (parcel := Parcel.pending(note.parent)) and parcel.entry:
                    target = tracking.replace(experiment=parcel.entry.experiment)
                    logged += target.connect().log_once(parcel.entry, parcel.files)
                    if _is_meant_for(parcel.entry, note.parent, tracking):
                        parcel.mark_logged()
                    else:
                        others.add(secrets.masked(parcel.entry.uri))
        except Busy:  # The run's own process is about to log it.
            continue
    return logged, others


def _is_meant_for(entry: Entry, folder: Path, tracking: Mlflow) -> bool:
    """Whether the run named this store, which may since have moved along with the run's folder."""
    if secrets.masked(entry.uri) == tracking.uri:
        return True
    was, now = Mlflow(uri=entry.uri).database, tracking.database
    folder = folder.parent if folder.name == CONTINUED else folder
    return bool(
        was and now and os.path.relpath(was, entry.tags.get("folder")) == os.path.relpath(now, folder)
    )
