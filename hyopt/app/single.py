"""A command of one run: search, print, save, and only then log, since MLflow is slow to load."""

import json
import shlex
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from hyopt.app.folders import CHECKPOINT, TRUTHS, occupying
from hyopt.app.job import Job, Worker
from hyopt.app.logbook import Logbook
from hyopt.app.saved import CONFIG
from hyopt.app.setting import Setting
from hyopt.app.task import Outcome
from hyopt.core.errors import InputError
from hyopt.reports.terminal import notify, show


def run_single(job: Job, setting: Setting) -> int:
    """Return the exit status, or raise what cut the run short once everything is saved."""
    (seed,), tracked, outputs = job.seeds, setting.task.tracked, setting.command.outputs
    folder, logbook = job.folder_of(seed), Logbook(setting.tracking, outputs)
    if job.is_done(seed):
        show(f"The run in {folder} has already finished. To go on with it, give a larger budget.limit.")
        return 0
    if tracked:
        logbook.probe()
    is_new = not folder.exists()
    with occupying(folder) if tracked else nullcontext():
        worker = Worker(job, setting, logbook)
        outcome = worker.attempt(seed)
        if outcome.error and (not tracked or _was_refused(outcome)):
            if is_new and not (folder / CHECKPOINT).exists():
                _remove(folder)
            raise outcome.error
        parcel = worker.save(seed, outcome)
        if outcome.summary:
            show(outcome.summary)
        if parcel.files and not logbook.unsaved:
            show(f"Files: {folder}")
        if logbook.unsaved and "best" in outcome.record:  # The summary may have cut it short.
            show(f"Not saved, so here is the answer in full: {json.dumps(outcome.record['best'])}")
        elif outcome.truth:
            show(f"Later runs on this problem are scored against its most exact table in {outputs / TRUTHS}.")
        try:
            if not outcome.error and (files := outcome.slow_files()):
                parcel = worker.save(seed, replace(outcome, files=outcome.files | files))
                for name in files:
                    if name.endswith(".html") and not logbook.unsaved:
                        show(f"Report: {folder / name}")
        finally:
            logbook.log(parcel)
    if parcel.entry and logbook.tracking and not logbook.unlogged:
        show(f"Logged to MLflow. To open it: {logbook.tracking.command('ui', outputs)}")
    if outcome.error:
        notify(f"To continue: python -m hyopt {shlex.quote(f'resume={folder}')}")
        raise outcome.error
    return int(logbook.unsaved or logbook.unlogged)


def _was_refused(outcome: Outcome) -> bool:
    """Bad input that showed only at the start of the search, and so is no run to keep."""
    return isinstance(outcome.error, InputError) and "best" not in outcome.record


def _remove(folder: Path) -> None:
    with suppress(OSError):
        for name in (CONFIG, ".lock"):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
