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
from hyopt.app import passwords
from hyopt.app.entry import versions
from hyopt.app.folders import TRUTH, TRUTHS, Parcel, is_finished, occupying
from hyopt.app.logbook import Logbook
from hyopt.app.overrides import Config
from hyopt.app.saved import save_config
from hyopt.app.setting import Setting
from hyopt.app.task import Outcome, Run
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
    key: str = ""
    sweep: str | None = None
    grid: str | None = None
    resume: bool = False
    threads: int | None = None
    truth: dict[str, Any] | None = None

    def folder_of(self, seed: int) -> Path:
        return Path(self.folder, f"seed_{seed}") if self.by_seed else Path(self.folder)

    def missing(self) -> list[int]:
        """The seeds that have yet to run to the end."""
        return [seed for seed in self.seeds if not self.is_done(seed)]

    def is_done(self, seed: int) -> bool:
        return self.resume and is_finished(self.folder_of(seed), self.key, seed)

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
            "fingerprint": setting and setting.fingerprint,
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
                save_config(Path(job.folder), setting, job.label)

    def run_all(self, watch: Callable[[float], None]) -> Iterator[Parcel]:
        """Run every seed that is missing. A failure is recorded, and only a signal stops the rest."""
        for seed in self.job.seeds:
            with occupying(self.job.folder_of(seed), wait=True):
                if self.job.is_done(seed):
                    continue
                outcome = self.attempt(seed, watch)
                parcel = self.save(seed, outcome)
                self.logbook.log(parcel)
            yield parcel
            if isinstance(outcome.error, KeyboardInterrupt):
                raise outcome.error

    def attempt(self, seed: int, watch: Callable[[float], None] | None = None) -> Outcome:
        """Run one seed: the command's only one, unless there is a sweep's progress to `watch`."""
        job, setting, started = self.job, self.setting, time.time()
        run = Run(
            config=job.config,
            parts={"problem": setting.source, **setting.parts},
            problem=setting.problem,
            seed=seed,
            folder=job.folder_of(seed),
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

    def save(self, seed: int, outcome: Outcome) -> Parcel:
        """Write the outcome to its folder."""
        files = dict(outcome.files)
        if outcome.truth:
            files[TRUTH] = json.dumps(outcome.truth.to_dict()).encode()
        parcel = Parcel.of(self.job.folder_of(seed), outcome.record, files, self.setting.tracking)
        self.logbook.save(parcel)
        return parcel


def _ending(error: BaseException | None) -> dict[str, str]:
    if error is None or isinstance(error, KeyboardInterrupt):
        return {"status": "KILLED" if error else "FINISHED"}
    message = passwords.scrubbed(str(error)).partition("\n")[0][:500]
    if isinstance(error, InputError):
        return {"status": "FAILED", "error": message}
    frames = passwords.scrubbed("".join(traceback.format_tb(error.__traceback__)))
    return {"status": "FAILED", "error": f"{type(error).__name__}: {message}", "traceback": frames}
