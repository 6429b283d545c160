"""A command of many runs: those that are missing, their progress, and the account at the end."""

import json
import shlex
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from hyopt.app.folders import (
    PENDING,
    SWEEP,
    RunFiles,
    latest_record,
    locked,
    working_folder,
    write,
)
from hyopt.app.runs.job import Job, JobRunner
from hyopt.app.runs.spec import RunSpec
from hyopt.app.sweeps.launchers import PROGRESS, JobLauncher
from hyopt.app.tasks.base import TaskOutput
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.logger import RunLogger, sync
from hyopt.app.tracking.settings import NoTracking
from hyopt.core.errors import InputError
from hyopt.migrations.sweep import FORMAT
from hyopt.reports.summary import overview
from hyopt.reports.terminal import counted, notify, progress_bar, show

MOST_FAILURES = 30
FIGURES = ("best", "spent", "metrics")


class SweepDriver:
    """Runs jobs that share a folder and a store: a sweep, or the repeats of one setting."""

    def __init__(self, jobs: list[tuple[Job, RunSpec | InputError]], folder: Path) -> None:
        self.jobs, self.folder = jobs, folder
        spec = next(spec for _, spec in jobs if isinstance(spec, RunSpec))
        self.tracking, self.outputs = spec.tracking, spec.command.outputs
        self.logger = RunLogger(self.tracking, self.outputs)
        self.name = jobs[0][0].sweep
        self.total = sum(len(job.seeds) for job, _ in jobs)
        self._attempt = uuid.uuid4().hex
        self._unsaved: dict[Path, dict[str, Any]] = {}

    def run(self, master: DictConfig, about: dict[str, str]) -> int:
        """Do what is missing, and return the exit status."""
        with locked(self.folder):
            self.logger.probe()
            launcher = master.hydra.runtime.choices["hydra/launcher"] if self.name else "basic"
            if self.name:
                if launcher.startswith("ray") and (self.folder / SWEEP).exists():
                    self._fetch()
                with self.logger.saving(self.folder):
                    content = {
                        "format": FORMAT.version,
                        "name": self.name,
                        "attempt": self._attempt,
                        "started": time.time(),
                        **about,
                    }
                    write(self.folder / SWEEP, json.dumps(content, indent=1).encode())
            missing = [
                (replace(job, seeds=seeds), spec) for job, spec in self.jobs if (seeds := job.missing())
            ]
            left = sum(len(job.seeds) for job, _ in missing)
            self._announce(left)
            try:
                for job, spec in missing:
                    if isinstance(spec, InputError):
                        notify(f"{job.label} cannot run: {spec}")
                        self._fail(job, spec)
                runnable = [(job, spec) for job, spec in missing if isinstance(spec, RunSpec)]
                if runnable:
                    with self._progress(sum(len(job.seeds) for job, _ in runnable)) as update:
                        if launcher == "basic":
                            self._run_here(runnable, update)
                        else:
                            self._launch(runnable, master, update)
            except KeyboardInterrupt:
                again = about["command"] if self.name else f"python -m hyopt resume={self.folder}"
                notify(f"Stopped. To do what is missing: {again}")
                raise
            self._catch_up()
        return self._report()

    def _announce(self, left: int) -> None:
        settings = len({job.key for job, _ in self.jobs})
        done = f", of which {self.total - left:,} are already done" if left < self.total else ""
        if self.name:
            notify(f"Sweep {self.name}: {counted(settings, 'setting')}, {counted(self.total, 'run')}{done}.")
        if self.name and not left:
            notify("To run it all afresh, give it a new name with sweep=NAME.")

    @contextmanager
    def _progress(self, left: int) -> Iterator[Callable[[float], None]]:
        with progress_bar("Sweep" if self.name else "Repeats") as update:

            def count(runs: float) -> None:
                done = self.total - left + runs
                update(done / self.total, f"{int(done):,} of {self.total:,} runs")

            yield count

    def _run_here(self, jobs: list[tuple[Job, RunSpec]], update: Callable[[float], None]) -> None:
        done = 0

        def watch(share: float) -> None:
            update(done + min(share, 0.999))

        for job, spec in jobs:
            for run_files in JobRunner(job, spec, self.logger).run_all(watch):
                done += 1
                update(done)
                self._keep(run_files)

    def _launch(
        self, jobs: list[tuple[Job, RunSpec]], master: DictConfig, update: Callable[[float], None]
    ) -> None:
        progress, over, arrived = self.folder / PROGRESS, threading.Event(), 0
        progress.unlink(missing_ok=True)

        def watch() -> None:
            while not over.wait(0.5):
                with suppress(OSError):
                    update(max(arrived, progress.stat().st_size if progress.exists() else 0))

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            for index, answer in JobLauncher(master, self.folder, self._attempt, self.tracking).run(jobs):
                job, spec = jobs[index]
                arrived += len(job.seeds)
                if isinstance(answer, BaseException):
                    self._fail(replace(job, seeds=job.missing()), answer)
                    continue
                for run_files in answer:
                    self._keep(self.logger.save(run_files))
                if answer:
                    with self.logger.saving(self.folder):
                        job.save_config(spec)
        except Exception as error:  # What has been saved is still reported.
            notify(f"The launcher failed: {type(error).__name__}: {error}")
        finally:
            over.set()
            watcher.join()

    def _fail(self, job: Job, error: BaseException) -> None:
        """Record runs that could not even start."""
        for seed in job.seeds:
            record = job.record(seed, TaskOutput(error=error), time.time(), None)
            self._keep(self.logger.save(RunFiles.of(working_folder(job.folder_of(seed)), record, {})))

    def _keep(self, run_files: RunFiles) -> None:
        if self.logger.unsaved:
            self._unsaved[run_files.folder] = run_files.record

    def _fetch(self) -> None:
        """Workers on other disks may have finished runs that an interrupted driver never received."""
        if self.name and (tracking := self.logger.tracking):
            wanted = {
                (job.key, str(seed)): job.folder_of(seed) for job, _ in self.jobs for seed in job.missing()
            }
            with self.logger.reaching(tracking, self.folder):
                store = connect(tracking)
                for run in store.runs(self.name):
                    folder = wanted.get((run.data.tags["setting_key"], run.data.params.get("seed", "")))
                    if folder and run.info.status == "FINISHED":
                        self.logger.save(RunFiles.of(folder, store.record(run), {})).mark_logged()

    def _catch_up(self) -> None:
        """Log whatever workers did not: it may have been left to the driver, or the store may be back."""
        if (tracking := self.logger.tracking) and any(self.folder.rglob(PENDING)):
            with self.logger.reaching(tracking, self.folder):
                sync(self.folder, tracking)
                self.logger.unlogged = False

    def _report(self) -> int:
        finished: dict[str, list[dict[str, Any]]] = {}
        failures: dict[tuple[str, str], list[int]] = {}
        for job, _ in self.jobs:
            for seed in job.seeds:
                folder = job.folder_of(seed)
                record = self._unsaved.get(folder) or latest_record(folder)
                if record.get("run", {}).get("setting_key") != job.key:
                    record = self._unsaved.get(working_folder(folder)) or latest_record(
                        working_folder(folder)
                    )
                run = record.get("run", {})
                if run.get("status") == "FINISHED":
                    figures = {key: value for key, value in record.items() if key in FIGURES}
                    finished.setdefault(job.label, []).append(figures)
                else:
                    failures.setdefault((job.label, run.get("error", "It did not finish.")), []).append(seed)
        if finished:
            show(overview(finished))
        failed = sum(map(len, failures.values()))
        files = "Some could not be saved." if self.logger.unsaved else f"Files: {self.folder}"
        show(f"\n{self.total - failed:,} of {self.total:,} runs finished. {files}")
        tracking = None if self.logger.unlogged else self.logger.tracking
        if self.name and finished and all(job.config["task"]["name"] == "solve" for job, _ in self.jobs):
            is_found = tracking or self.folder == self.outputs / "sweeps" / self.name
            which = f"sweep={self.name}" if is_found else shlex.quote(f"task.folder={self.folder}")
            show(f"To compare them: {(tracking or NoTracking()).command('compare', self.outputs)} {which}")
        if tracking:
            show(f"To open MLflow: {tracking.command('ui', self.outputs)}")
        if failures:
            notify(f"{failed:,} failed; each one's folder has the details:")
        for (label, error), seeds in list(failures.items())[:MOST_FAILURES]:
            notify(f"  {label} seed={','.join(map(str, seeds))}: {error}")
        if len(failures) > MOST_FAILURES:
            notify(f"  ... and {len(failures) - MOST_FAILURES:,} more")
        return int(bool(failures) or self.logger.unsaved or self.logger.unlogged)
