"""Handing jobs to one of Hydra's launchers, and what its workers do with them."""

import copy
import json
import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from omegaconf import DictConfig, OmegaConf, open_dict, read_write
from threadpoolctl import threadpool_limits

from hyopt.app.components import load_components
from hyopt.app.config import hydra_internals
from hyopt.app.config.plugins import load_plugins
from hyopt.app.config.problems import forget_problems
from hyopt.app.folders import SWEEP, RunFiles, read_json
from hyopt.app.runs.job import Job, JobRunner
from hyopt.app.runs.spec import RunSpec
from hyopt.app.sweeps import slurm
from hyopt.app.tracking.logger import RunLogger
from hyopt.app.tracking.record import versions
from hyopt.app.tracking.settings import Mlflow, Tracking
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError
from hyopt.core.options import available_cores
from hyopt.reports.progress import compile_notice

PROGRESS = ".progress"
"""Workers append a byte to it for each run."""
RUNNING = ".running"
"""Has a file for each job that a worker has begun and not ended."""
Answer = tuple[int, list[RunFiles] | BaseException]


class JobLauncher:
    """A launcher other than the basic one, set up so that its jobs together use each core once."""

    def __init__(self, master: DictConfig, folder: Path, attempt: str, tracking: Tracking) -> None:
        self.kind: str = master.hydra.runtime.choices["hydra/launcher"]
        # The rest of the config may hold a password, and some launchers write what they are given to disk.
        self._config = copy.deepcopy(master)
        with open_dict(self._config), read_write(self._config.hydra):
            self._config.hydra.sweep.dir = str(folder).replace("${", r"\${")
            OmegaConf.resolve(self._config.hydra.launcher)
            self._config.hydra.run.dir = self._config.hydra.sweep.subdir = ""
            for key in [key for key in self._config if key != "hydra"]:
                del self._config[key]
        # SQLite is not safe across machines, so then the driver logs the runs as they arrive.
        logs = self.kind == "joblib" or not (isinstance(tracking, Mlflow) and tracking.database)
        self._tracking = tracking.settings()  # Workers may have another environment.
        self._function = _WorkerFunction(
            str(folder), attempt, logs, self.kind.startswith("submitit"), os.getpid()
        )

    def run(self, planned: Sequence[tuple[Job, RunSpec]]) -> Iterator[Answer]:
        """For each job, its index and what it could not write to the driver's disk, or what kept it from running."""
        threads, size = self._share_cores([job for job, _ in planned])
        context = hydra_internals.launcher_context(_Loader())
        launcher = Plugins.instance().instantiate_launcher(context, self._function, self._config)
        HydraConfig.instance().cfg = None  # It would travel with every job.
        jobs = [
            replace(
                job,
                config=job.config | {"tracking": self._tracking},
                written=job.written or job.config,
                threads=threads,
                checksum=_checksum(spec),
            )
            for job, spec in planned
        ]
        batches = deque([*range(len(jobs))[first : first + size]] for first in range(0, len(jobs), size))
        while batches:
            batch = batches.popleft()
            shutil.rmtree(Path(self._function.folder, RUNNING), ignore_errors=True)
            try:
                with slurm.waiting_for_every_job() if self._function.submitit else nullcontext():
                    ended = launcher.launch([[json.dumps(vars(jobs[index]))] for index in batch], batch[0])
            except Exception as error:
                # A worker that dies takes its pool down. To find its job, those that were running go one by one.
                running = [index for index in batch if self._function.marker(jobs[index]).exists()]
                if not running:
                    raise
                waiting = [index for index in batch if index not in running and jobs[index].missing()]
                batches.extendleft([waiting] if waiting else [])
                if len(running) == 1:
                    reason = f"{type(error).__name__}: {' '.join(str(error).split())}"
                    yield running[0], InputError(f"Its process died. {reason}")
                else:
                    batches.extend([index] for index in running)
            else:
                yield from zip(batch, map(hydra_internals.returned, ended), strict=True)

    def _share_cores(self, jobs: Sequence[Job]) -> tuple[int, int]:
        """The threads of a job that names none, and how many jobs to launch at once."""
        options, cores = self._config.hydra.launcher, available_cores()
        asked = max(job.config.get("threads") or 0 for job in jobs)
        size = self._config.hydra.sweeper.get("max_batch_size") or len(jobs)
        threads = asked or 1
        with read_write(options), open_dict(options):
            if self.kind == "joblib":
                workers = options.n_jobs if options.n_jobs > 0 else cores // threads + 1 + options.n_jobs
                options.n_jobs = max(1, min(workers, len(jobs)))
                threads = max(1, cores // options.n_jobs)
                options.batch_size = "1"  # Jobs differ in length, and a batch would leave workers idle.
            elif self.kind.startswith("submitit"):
                threads = options.cpus_per_task = options.cpus_per_task or threads
                if self.kind == "submitit_local":  # It starts a whole batch at once.
                    size = min(size, max(1, cores // threads))
                elif not self._config.hydra.sweeper.get("max_batch_size"):
                    size = slurm.MAX_ARRAY
            elif self.kind.startswith("ray"):
                threads = max(1, int(options.ray.remote.setdefault("num_cpus", threads)))
        return threads, max(1, size)


class _Loader:
    """Stands in for Hydra's loader. Jobs are already composed, and workers may not have the config files."""

    def load_sweep_config(self, master: DictConfig, overrides: list[str]) -> DictConfig:
        config = copy.deepcopy(master)
        with open_dict(config):
            config.job = overrides[0].encode()  # Bytes are never taken for interpolations.
        OmegaConf.set_readonly(config.hydra, False)
        return config


@dataclass(frozen=True)
class _WorkerFunction:
    """The function that a launcher calls in a worker."""

    folder: str
    attempt: str
    logs: bool
    submitit: bool
    driver: int
    """The id of its process, in which joblib runs the jobs if there is one worker."""

    def __call__(self, config: Any) -> list[RunFiles]:
        job = Job(**json.loads(config.job))
        with suppress(OSError):
            self.marker(job).parent.mkdir(exist_ok=True)
            self.marker(job).touch()
        try:
            with slurm.saving_before_requeue() if self.submitit else nullcontext():
                return self._run(job)
        except KeyboardInterrupt:
            if os.getpid() == self.driver:
                raise
            # It may be for this worker alone. A signal for the whole sweep reaches the driver too.
            raise InputError("Its process was stopped by a signal.") from None
        finally:
            with suppress(OSError):
                self.marker(job).unlink()

    def marker(self, job: Job) -> Path:
        return Path(self.folder, RUNNING, f"{job.key}-{job.seeds[0]}")

    def _run(self, job: Job) -> list[RunFiles]:
        folder = Path(self.folder)
        shares_disk = read_json(folder / SWEEP).get("attempt") == self.attempt
        load_components()
        load_plugins(job.config["plugins"])
        if _loggers.keys() != {self.attempt}:  # Workers can outlive a sweep.
            _loggers.clear()
            forget_problems()
        spec = RunSpec(job.config)
        if _checksum(spec) != job.checksum:
            raise InputError("The worker has other data, or another version of hyopt, than the driver.")
        logger = _loggers.setdefault(self.attempt, RunLogger(spec.tracking, spec.command.outputs, self.logs))
        unshared = []
        with threadpool_limits(job.threads), compile_notice():
            for run_files in JobRunner(job, spec, logger).run_all(lambda share: None):
                if not shares_disk or logger.unsaved:
                    unshared.append(run_files)
                with suppress(OSError), (folder / PROGRESS).open("ab") as progress:
                    progress.write(b".")
        return unshared


def _checksum(spec: RunSpec) -> str:
    return digest(spec.key, versions()["hyopt"])


_loggers: dict[str, RunLogger] = {}
