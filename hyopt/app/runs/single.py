"""A command of one run: search, print, save, and only then log, since MLflow is slow to load."""

import json
import shlex
import shutil
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from hyopt.app.config.run_spec import Setting
from hyopt.app.runs.folders import (
    CHECKPOINT,
    CONFIG,
    CONTINUED,
    TRUTHS,
    Parcel,
    lacks_report,
    occupying,
    refuse_taken,
    workplace,
    write,
)
from hyopt.app.runs.job import Job, Worker
from hyopt.app.tasks.base import Outcome
from hyopt.app.tracking.logger import Logbook
from hyopt.core.errors import InputError
from hyopt.reports.terminal import notify, show


def run_single(job: Job, setting: Setting) -> int:
    """Return the exit status, or raise what cut the run short once everything is saved."""
    (seed,), tracked, outputs = job.seeds, setting.task.tracked, setting.command.outputs
    folder, logbook = job.folder_of(seed), Logbook(setting.tracking, outputs)
    if job.is_done(seed) and not lacks_report(folder):
        show(f"The run in {folder} has already finished. To go on with it, give a larger budget.limit.")
        return 0
    if tracked:
        logbook.probe()
    place = workplace(folder)
    undo = _undoing(place, workplace(Path(job.folder)) / CONFIG)
    with occupying(folder) if tracked else nullcontext():
        worker = Worker(job, setting, logbook)
        outcome = worker.attempt(seed, place)
        try:
            if outcome.error and (not tracked or _was_refused(outcome)):
                raise outcome.error
            refuse_taken(place, [] if job.resume else outcome.files)
        except BaseException:
            undo()
            raise
        parcel = worker.save(place, outcome)
        if outcome.summary:
            show(outcome.summary)
        if parcel.files and not logbook.unsaved:
            show(f"Files: {place if outcome.error else folder}")
        if logbook.unsaved and "best" in outcome.record:  # The summary may have cut it short.
            show(f"Not saved, so here is the answer in full: {json.dumps(outcome.record['best'])}")
        elif outcome.truth:
            show(f"Later runs on this problem are scored against its most exact table in {outputs / TRUTHS}.")
        error = outcome.error
        try:
            if not error:
                parcel = _complete(worker, seed, parcel, outcome)
        except (Exception, KeyboardInterrupt) as stop:
            error = stop
        logbook.log(parcel)
    if parcel.entry and logbook.tracking and not logbook.unlogged:
        show(f"Logged to MLflow. To open it: {logbook.tracking.command('ui', outputs)}")
    if error:
        if tracked:
            notify(f"To continue: python -m hyopt {shlex.quote(f'resume={folder}')}")
        raise error
    return int(logbook.unsaved or logbook.unlogged)


def _complete(worker: Worker, seed: int, parcel: Parcel, outcome: Outcome) -> Parcel:
    """Add the files that the summary did not wait for."""
    if files := outcome.slow_files():
        refuse_taken(parcel.folder, [] if worker.job.resume else files.keys() - outcome.files.keys())
        parcel = worker.save(parcel.folder, replace(outcome, files=outcome.files | files))
    parcel = worker.conclude(seed, parcel)
    for name in files:
        if name.endswith(".html") and not worker.logbook.unsaved:
            show(f"Report: {parcel.folder / name}")
    return parcel


def _was_refused(outcome: Outcome) -> bool:
    """Bad input that showed only at the start of the search, and so is no run to keep."""
    return isinstance(outcome.error, InputError) and "best" not in outcome.record


def _undoing(place: Path, config: Path) -> Callable[[], None]:
    """A function that leaves the folder of a refused run as it is now."""
    is_new, before = not place.exists(), config.read_bytes() if config.exists() else None

    def undo() -> None:
        with suppress(OSError):
            if before is not None:
                write(config, before)
            if is_new and place.name == CONTINUED:
                shutil.rmtree(place)
            elif not (place / CHECKPOINT).exists():
                if before is None:
                    config.unlink(missing_ok=True)
                if is_new:
                    (place / ".lock").unlink(missing_ok=True)
                    place.rmdir()

    return undo
