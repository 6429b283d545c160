"""A job: one setting, run for each of its seeds, saved and then logged."""

import json
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hyopt.analysis.known_values import with_known_value
from hyopt.analysis.truth import Truth, find_truth
from hyopt.app.config.overrides import Config
from hyopt.app.folders import (
    CHECKPOINT,
    FOLDS,
    TRUTH,
    TRUTHS,
    RunFiles,
    copy_missing,
    is_finished,
    locked,
    promote,
    working_folder,
)
from hyopt.app.runs.saved_config import SavedConfig
from hyopt.app.runs.spec import RunSpec
from hyopt.app.tasks.base import LaunchConfigs, TaskInput, TaskOutput
from hyopt.app.tracking import secrets
from hyopt.app.tracking.logger import RunLogger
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
    aliases: Sequence[str] = ()
    """The labels of the sweep's other combinations that come out the same on this problem."""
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

    def save_config(self, spec: RunSpec) -> None:
        folder = Path(self.folder)
        SavedConfig(
            directory=str(Path.cwd()),
            folder=str(folder.absolute()),
            label=self.label,
            key=self.key,
            config=(self.written or self.config) | {"resume": None},
            fingerprint=self.fingerprint,
            code=self.code,
            in_effect=spec.in_effect,
        ).save(working_folder(folder))

    def record(self, seed: int, output: TaskOutput, started: float, spec: RunSpec | None) -> dict[str, Any]:
        """A task's record, with the settings in effect and an account of the run."""
        run = {
            "id": uuid.uuid4().hex,
            **_ending(output.error),
            "task": self.config["task"]["name"],
            "sweep": self.sweep,
            "grid": self.grid,
            "algo": (self.config.get("algo") or {}).get("name"),
            "setting": self.label,
            "aliases": list(self.aliases),
            "setting_key": self.key,
            "fingerprint": self.fingerprint,
            "folder": str(self.folder_of(seed).absolute()),
            "started": started,
            "ended": time.time(),
            "versions": versions(),
        }
        settings = (spec.in_effect if spec else {}) | output.record.get("settings", {})
        return {"seed": seed} | output.record | {"settings": settings, "run": run}


class JobRunner:
    """Carries out a job in this process."""

    def __init__(self, job: Job, spec: RunSpec, logger: RunLogger) -> None:
        self.job, self.spec, self.logger = job, spec, logger
        self._truth = Truth.from_dict(job.truth) if job.truth else None
        if spec.source and not self._truth:
            self._truth = find_truth(spec.problem, spec.command.outputs / TRUTHS)
        if spec.task.tracked:
            with logger.saving(Path(job.folder)):
                job.save_config(spec)

    def run_all(self, watch: Callable[[float], None]) -> Iterator[RunFiles]:
        """Run every seed that is missing. A failure is recorded, and only a signal stops the rest."""
        for seed in self.job.seeds:
            with locked(self.job.folder_of(seed), wait=True):
                if self.job.is_done(seed):
                    continue
                place = working_folder(self.job.folder_of(seed))
                output = self.attempt(seed, place, watch)
                run_files = self.save(place, output)
                if not output.error:
                    run_files = self.finish(seed, run_files)
                self.logger.log(run_files)
            yield run_files
            if isinstance(output.error, KeyboardInterrupt):
                raise output.error

    def attempt(
        self,
        seed: int,
        place: Path,
        watch: Callable[[float], None] | None = None,
        launch: LaunchConfigs | None = None,
    ) -> TaskOutput:
        """Run one seed: the command's only one, unless there is a sweep's progress to `watch`."""
        job, spec, started = self.job, self.spec, time.time()
        if place != (folder := job.folder_of(seed)):
            with self.logger.saving(place):
                copy_missing([CHECKPOINT, FOLDS] if job.is_done(seed) else [CHECKPOINT], folder, place)
        inputs = TaskInput(
            config=job.config,
            parts={"problem": spec.source, **spec.parts},
            problem=spec.problem,
            seed=seed,
            folder=place,
            tracking=spec.tracking,
            sweep=job.sweep or spec.command.sweep,
            outputs=spec.command.outputs,
            resume=job.resume,
            threads=job.threads,
            truth=self._truth,
            launch=launch,
        )
        try:
            output = spec.task.run(replace(inputs, alone=False, watch=watch) if watch else inputs)
        except (Exception, SystemExit) as error:
            output = TaskOutput(error=error)
        if spec.task.tracked:
            output.record = with_known_value(job.record(seed, output, started, spec), spec.known_values)
        return output

    def save(self, place: Path, output: TaskOutput) -> RunFiles:
        """Write the output to the folder in which it was made."""
        files = dict(output.files)
        if output.truth:
            files[TRUTH] = json.dumps(output.truth.to_dict()).encode()
        return self.logger.save(RunFiles.of(place, output.record, files))

    def finish(self, seed: int, run_files: RunFiles) -> RunFiles:
        """Make a run that has finished the content of its folder."""
        if run_files.folder != (folder := self.job.folder_of(seed)) and not self.logger.unsaved:
            with self.logger.saving(folder):
                promote(run_files.folder)
                return replace(run_files, folder=folder)
        return run_files


def _ending(error: BaseException | None) -> dict[str, str]:
    if error is None or isinstance(error, KeyboardInterrupt):
        return {"status": "KILLED" if error else "FINISHED"}
    message = secrets.scrubbed(getattr(error, "redacted", str(error))).partition("\n")[0][:500]
    if isinstance(error, InputError):
        return {"status": "FAILED", "error": message}
    frames = secrets.scrubbed("".join(traceback.format_tb(error.__traceback__)))
    return {"status": "FAILED", "error": f"{type(error).__name__}: {message}", "traceback": frames}
