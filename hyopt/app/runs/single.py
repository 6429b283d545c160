"""A command of one run: search, print, save, and only then log, since MLflow is slow to load."""

import json
import shlex
import shutil
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from hyopt.app.folders import (
    CHECKPOINT,
    CONFIG,
    CONTINUED,
    TRUTHS,
    RunFiles,
    lacks_report,
    locked,
    refuse_taken,
    working_folder,
    write,
)
from hyopt.app.runs.job import Job, JobRunner
from hyopt.app.runs.spec import RunSpec
from hyopt.app.tasks.base import LaunchConfigs, TaskOutput
from hyopt.app.tracking.logger import RunLogger
from hyopt.core.errors import InputError
from hyopt.reports.terminal import notify, show


def run_single(job: Job, spec: RunSpec, launch: LaunchConfigs | None = None) -> int:
    """Return the exit status, or raise what cut the run short once everything is saved."""
    (seed,), tracked, outputs = job.seeds, spec.task.tracked, spec.command.outputs
    folder, logger = job.folder_of(seed), RunLogger(spec.tracking, outputs)
    if job.is_done(seed) and not lacks_report(folder):
        show(f"The run in {folder} has already finished. To go on with it, give a larger budget.limit.")
        return 0
    if tracked:
        logger.probe()
    place = working_folder(folder)
    undo = _undoing(place, working_folder(Path(job.folder)) / CONFIG)
    with locked(folder) if tracked else nullcontext():
        runner = JobRunner(job, spec, logger)
        output = runner.attempt(seed, place, launch=launch)
        try:
            if output.error and (not tracked or _was_refused(output)):
                raise output.error
            refuse_taken(place, [] if job.resume else output.files)
        except BaseException:
            undo()
            raise
        run_files = runner.save(place, output)
        if output.summary:
            show(output.summary)
        if run_files.files and not logger.unsaved:
            show(f"Files: {place if output.error else folder}")
        if logger.unsaved and "best" in output.record:  # The summary may have cut it short.
            show(f"Not saved, so here is the answer in full: {json.dumps(output.record['best'])}")
        elif output.truth:
            show(f"Later runs on this problem are scored against its most exact table in {outputs / TRUTHS}.")
        error = output.error
        try:
            if not error:
                run_files = _complete(runner, seed, run_files, output)
        except (Exception, KeyboardInterrupt) as stop:
            error = stop
        logger.log(run_files)
    if run_files.pending and logger.tracking and not logger.unlogged:
        show(f"Logged to MLflow. To open it: {logger.tracking.command('ui', outputs)}")
    if error:
        if tracked:
            notify(f"To continue: python -m hyopt {shlex.quote(f'resume={folder}')}")
        raise error
    return int(logger.unsaved or logger.unlogged)


def _complete(runner: JobRunner, seed: int, run_files: RunFiles, output: TaskOutput) -> RunFiles:
    """Add the files that the summary did not wait for, and say where the page is."""
    if files := output.slow_files():
        refuse_taken(run_files.folder, [] if runner.job.resume else files.keys() - output.files.keys())
        run_files = runner.save(run_files.folder, replace(output, files=output.files | files))
    run_files = runner.finish(seed, run_files)
    for name in run_files.files:
        if name.endswith(".html") and not runner.logger.unsaved:
            show(f"Report: {run_files.folder / name}")
    return run_files


def _was_refused(output: TaskOutput) -> bool:
    """Bad input that showed only at the start of the search, and so is no run to keep."""
    return isinstance(output.error, InputError) and "best" not in output.record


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
