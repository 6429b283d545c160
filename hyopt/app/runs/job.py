"""A job: one setting, run for each of its seeds, saved and then logged."""

import json
import time
import traceback
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hyopt.analysis.truth import Truth, find_truth
from hyopt.app.config.overrides import Config
from hyopt.app.config.run_spec import Setting
from hyopt.app.runs.folders import (
    CHECKPOINT,
    FOLDS,
    TRUTH,
    TRUTHS,
    Parcel,
    copy_missing,
    is_finished,
    occupying,
    promote,
    workplace,
)
from hyopt.app.runs.saved_config import SavedConfig
from hyopt.app.tasks.base import Outcome, Run
from hyopt.app.tracking import secrets
from hyopt.app.tracking.logger import Logbook
from hyopt.app.tracking.record import versions
from hyopt.core.errors import InputError


@dataclass(frozen=True)
class Job:
    """Plain values only, so that a launcher can send it to another machine."""

    config: Config
    label: str
    folder: str
    seeds: list[int]
    by_seed: bool
    """Whether each seed has a folder of its own."""
    key: str
    """Tells the setting from the others of its sweep, and stays the same when hyopt is upgraded."""
    fingerprint: str | None
    code: dict[str, str]
    """A digest of each of the user's Python files."""
    sweep: str | None = None
    grid: str | None = None
    resume: bool = False
    threads: int | None = None
    truth: dict[str, Any] | None = None
    written: Config | None = None
    """The config as the user wrote it, where `config` has more."""
    checksum: str = ""
    """Of what the driver loaded, for a worker to compare with its own."""

    def folder_of(self, seed: int) -> Path:
        return Path(self.folder, f"seed_{seed}") if self.by_seed else Path(self.folder)

    def missing(self) -> list[int]:
        """The seeds that have yet to run to the end."""
        return [seed for seed in self.seeds if not self.is_done(seed)]

    def is_done(self, seed: int) -> bool:
        return self.resume and is_finished(self.folder_of(seed), self.key, seed)

    def save_config(self, setting: Setting) -> None:
        folder = Path(self.folder)
        SavedConfig(
            directory=str(Path.cwd()),
            folder=str(folder.absolute()),
            label=self.label,
            key=self.key,
            config=(self.written or self.config) | {"resume": None},
            fingerprint=self.fingerprint,
            code=self.code,
            in_effect=setting.in_effect,
        ).save(workplace(folder))

    def record(self, seed: int, outcome: Outcome, started: float, setting: Setting | None) -> dict[str, Any]:
        """A task's record, with the settings in effect and an account of the run."""
        run = {
            "id": uuid.uuid4().hex,
            **_ending(outcome.error),
            "task": self.config["task"]["name"],
            "sweep": self.sweep,
            "grid": self.grid,
            "setting": self.label,
            "setting_key": self.key,
            "fingerprint": self.fingerprint,
            "folder": str(self.folder_of(seed).absolute()),
            "started": started,
            "ended": time.time(),
            "versions": versions(),
        }
        settings = (setting.in_effect if setting else {}) | outcome.record.get("settings", {})
        return {"seed": seed} | outcome.record | {"settings": settings, "run": run}


class Worker:
    """Carries out a job in this process."""

    def __init__(self, job: Job, setting: Setting, logbook: Logbook) -> None:
        self.job, self.setting, self.logbook = job, setting, logbook
        self._truth = Truth.from_dict(job.truth) if job.truth else None
        if setting.source and not self._truth:
            self._truth = find_truth(setting.problem, setting.command.outputs / TRUTHS)
        if setting.task.tracked:
            with logbook.saving(Path(job.folder)):
                job.save_config(setting)

    def run_all(self, watch: Callable[[float], None]) -> Iterator[Parcel]:
        """Run every seed that is missing. A failure is recorded, and only a signal stops the rest."""
        for seed in self.job.seeds:
            with occupying(self.job.folder_of(seed), wait=True):
                if self.job.is_done(seed):
                    continue
                place = workplace(self.job.folder_of(seed))
                outcome = self.attempt(seed, place, watch)
                parcel = self.save(place, outcome)
                if not outcome.error:
                    parcel = self.conclude(seed, parcel)
                self.logbook.log(parcel)
            yield parcel
            if isinstance(outcome.error, KeyboardInterrupt):
                raise outcome.error

    def attempt(self, seed: int, place: Path, watch: Callable[[float], None] | None = None) -> Outcome:
        """Run one seed: the command's only one, unless there is a sweep's progress to `watch`."""
        job, setting, started = self.job, self.setting, time.time()
        if place != (folder := job.folder_of(seed)):
            with self.logbook.saving(place):
                copy_missing([CHECKPOINT, FOLDS] if job.is_done(seed) else [CHECKPOINT], folder, place)
        run = Run(
            config=job.config,
            parts={"problem": setting.source, **setting.parts},
            problem=setting.problem,
            seed=seed,
            folder=place,
            tracking=setting.tracking,
            sweep=job.sweep or setting.command.sweep,
            outputs=setting.command.outputs,
            resume=job.resume,
            threads=job.threads,
            truth=self._truth,
        )
        try:
            outcome = setting.task.run(replace(run, alone=False, watch=watch) if watch else run)
        except (Exception, SystemExit) as error:
            outcome = Outcome(error=error)
        if setting.task.tracked:
            outcome.record = job.record(seed, outcome, started, setting)
        return outcome

    def save(self, place: Path, outcome: Outcome) -> Parcel:
        """Write the outcome to the folder in which it was made."""
        files = dict(outcome.files)
        if outcome.truth:
            files[TRUTH] = json.dumps(outcome.truth.to_dict()).encode()
        parcel = Parcel.of(place, outcome.record, files, self.setting.tracking)
        self.logbook.save(parcel)
        return parcel

    def conclude(self, seed: int, parcel: Parcel) -> Parcel:
        """Make a run that has finished the content of its folder."""
        if parcel.folder != (folder := self.job.folder_of(seed)) and not self.logbook.unsaved:
            with self.logbook.saving(folder):
                promote(parcel.folder)
                return replace(parcel, folder=folder)
        return parcel


def _ending(error: BaseException | None) -> dict[str, str]:
    if error is None or isinstance(error, KeyboardInterrupt):
        return {"status": "KILLED" if error else "FINISHED"}
    message = secrets.scrubbed(getattr(error, "redacted", str(error))).partition("\n")[0][:500]
    if isinstance(error, InputError):
        return {"status": "FAILED", "error": message}
    frames = secrets.scrubbed("".join(traceback.format_tb(error.__traceback__)))
    return {"status": "FAILED", "error": f"{type(error).__name__}: {message}", "traceback": frames}
