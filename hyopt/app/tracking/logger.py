"""Saving and logging that may fail without costing the answer."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hyopt.analysis.truth import Truth
from hyopt.app.folders import CONTINUED, PENDING, TRUTH, TRUTHS, FolderBusy, Pending, RunFiles, locked
from hyopt.app.tracking import secrets
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow, Tracking, TrackingError
from hyopt.reports.terminal import notify

RETRY_SECONDS = 60
"""How long a store that failed is left alone, so that a sweep does not wait for it after every run."""


class RunLogger:
    """Saves and logs runs, and tells the user once of each kind of trouble."""

    def __init__(self, tracking: Tracking, outputs: Path, logs: bool = True) -> None:
        """Unless it `logs`, it leaves that to the driver of a sweep."""
        self._destination = tracking if isinstance(tracking, Mlflow) else None
        self.tracking = self._destination if logs else None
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

    def save(self, run_files: RunFiles) -> RunFiles:
        """Write a run to this machine's disk, with a note for `sync` that stays until MLflow has it."""
        if (store := self._destination) and (run := run_files.record.get("run")):
            note = Pending(id=run["id"], uri=store.uri, experiment=store.experiment, files=[*run_files.files])
            run_files = replace(run_files, pending=note)
        with self.saving(run_files.folder):
            if TRUTH in run_files.files:
                Truth.from_dict(json.loads(run_files.files[TRUTH])).store(self._outputs / TRUTHS)
            run_files.save()
        return run_files

    def log(self, run_files: RunFiles) -> None:
        """Log a run that has just ended. If that fails, its folder keeps the note for `task=sync`."""
        if self.tracking and run_files.pending and time.monotonic() >= self._retry_at:
            with self.reaching(self.tracking, run_files.folder):
                connect(self.tracking).log(run_files.record, run_files.files)
                run_files.mark_logged()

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
            with locked(note.parent):
                if (missed := RunFiles.unlogged(note.parent)) and (pending := missed.pending):
                    target = tracking.replace(experiment=pending.experiment)
                    logged += connect(target).log_once(missed.record, missed.files)
                    if _is_meant_for(missed, pending.uri, tracking):
                        missed.mark_logged()
                    else:
                        others.add(secrets.masked(pending.uri))
        except FolderBusy:  # The run's own process is about to log it.
            continue
    return logged, others


def _is_meant_for(run_files: RunFiles, uri: str, tracking: Mlflow) -> bool:
    """Whether the run's URI names this store, which may since have moved along with the run's folder."""
    if secrets.masked(uri) == tracking.uri:
        return True
    was, now, folder = Mlflow(uri=uri).database, tracking.database, run_files.folder
    folder = folder.parent if folder.name == CONTINUED else folder
    first_folder = run_files.record["run"].get("folder")
    return bool(was and now and os.path.relpath(was, first_folder) == os.path.relpath(now, folder))
