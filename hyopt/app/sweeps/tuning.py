"""What `task=tune` takes from sweeps: their instances, and their launchers."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from omegaconf import DictConfig

from hyopt.analysis.records import Record
from hyopt.app.config.compose import Composer, SweepPoint
from hyopt.app.config.overrides import Config
from hyopt.app.runs.job import Job
from hyopt.app.runs.spec import RunSpec
from hyopt.app.sweeps.launchers import JobLauncher
from hyopt.core.errors import InputError


def is_tuning(composer: Composer) -> bool:
    task = composer.shared.get("task")
    return isinstance(task, dict) and task.get("name") == "tune"


def over_instances(composer: Composer) -> SweepPoint:
    """One point in the place of a sweep over problems, which become its `task.instances`."""
    first, *others = points = list(composer.points())
    for point in others:
        for key in first.config | point.config:
            if key != "problem" and point.config.get(key) != first.config.get(key):
                raise InputError(
                    f"task=tune takes several problems, but one {key}. List choices in task.space."
                )
    if first.config.get("repeats", 1) != 1:
        raise InputError("repeats is not used by task=tune. Set task.runs and task.tests.")
    if others or not first.config["task"].get("instances"):
        first.config["task"]["instances"] = [point.config["problem"] for point in points]
    return first


def launch(master: DictConfig, configs: Sequence[Config], folder: Path) -> Iterator[tuple[int, Record]]:
    """Run each config as a job of the launcher. The folder is for the workers, and stays only after a failure."""
    jobs = []
    for index, config in enumerate(configs):
        spec, place = RunSpec(config), str(folder.absolute() / str(index))
        jobs.append(
            (Job(config, spec.label, place, [config["seed"]], False, spec.key, spec.fingerprint, {}), spec)
        )
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # No sweep.json tells workers that they share this disk, so they send their files back.
    for index, answer in JobLauncher(master, folder.absolute(), uuid.uuid4().hex, jobs[0][1].tracking).run(
        jobs
    ):
        if isinstance(answer, BaseException):
            raise InputError(f"A job of the launcher failed: {answer}")
        yield index, answer[0].record
    shutil.rmtree(folder, ignore_errors=True)
