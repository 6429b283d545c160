"""What an earlier start of a sweep left in its folder, and whether that still holds."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from hyopt.app.config.keys import COMMAND_KEYS
from hyopt.app.config.overrides import Config
from hyopt.app.config.plugins import changed_files
from hyopt.app.config.problems import fingerprints_of_other_pythons
from hyopt.app.folders import CONFIG, has_finished, records_under
from hyopt.app.runs.job import Job
from hyopt.app.runs.saved_config import SavedConfig
from hyopt.app.runs.spec import RunSpec
from hyopt.core.errors import InputError
from hyopt.core.options import RunOptions

PlannedJob = tuple[Job, RunSpec | InputError]
_SHARED = ("problem", *(RunOptions.model_fields.keys() - {"noise"}))
"""The settings that have to be equal for a fair comparison, and do not depend on the algorithm."""


class EarlierRuns:
    """The settings that a sweep's folder holds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._saved: dict[Path, SavedConfig] = {}
        for path in sorted(folder.glob(f"*/{CONFIG}")):
            with suppress(InputError):
                self._saved[path.parent] = SavedConfig.read(path.parent)
        self._by_key = {path.name[-8:]: path for path in folder.glob("*-????????")}
        self._written = {place: _deciding(saved.config) for place, saved in self._saved.items()}

    def continued(self, job: Job, spec: RunSpec | InputError) -> PlannedJob:
        """The job as this sweep runs it: in its old folder, and with the defaults that the sweep began with."""
        if (place := self._by_key.get(job.key[:8])) in self._saved and self._saved[place].key == job.key:
            return replace(job, folder=str(place), fingerprint=self._saved[place].fingerprint), spec
        job = replace(job, folder=str(place or job.folder))  # A setting that could not run has no config.
        written, planned = _deciding(job.config), (job, spec)
        for place, saved in self._saved.items():
            if self._written[place] == written and (
                same := self._under(saved, job, saved.pinned(job.config))
            ):
                return replace(same[0], folder=str(place), key=saved.key), same[1]
        siblings = {
            saved.fingerprint: saved
            for saved in self._saved.values()
            if all(saved.config.get(key) == written.get(key) for key in ("task", "problem"))
        }
        for saved in siblings.values():
            kept = [
                key for key in _SHARED if key in saved.in_effect and saved.config.get(key) == written.get(key)
            ]
            if sibling := self._under(saved, job, job.config | {key: saved.in_effect[key] for key in kept}):
                planned = sibling
                break
        job, spec = planned
        for place, saved in self._saved.items():
            if saved.fingerprint == job.fingerprint and isinstance(spec, RunSpec):
                used = {key: value for key, value in saved.in_effect.items() if key in spec.builder.used}
                if used == spec.in_effect:  # It was only written in another way.
                    return replace(job, folder=str(place), key=saved.key), spec
        return planned

    def is_within(self, jobs: list[PlannedJob]) -> bool:
        """Whether it has settings, and the jobs continue them all."""
        return bool(self._saved) and self._saved.keys() <= {Path(job.folder) for job, _ in jobs}

    def change(self, jobs: list[PlannedJob]) -> str | None:
        """Why the stored results for these jobs' problems can no longer be trusted."""
        problems = {job.fingerprint: spec for job, spec in jobs if isinstance(spec, RunSpec)}
        for fingerprint, spec in problems.items():
            places = [place for place, saved in self._saved.items() if saved.fingerprint == fingerprint]
            for place in places:
                if (changed := changed_files(self._saved[place].code)) and any(
                    map(has_finished, _seeds(place))
                ):
                    return f"{changed[0]} has changed"
            if not spec.gives_values_of([folder for place in places for folder in _seeds(place)]):
                return "the objective now gives other values"
        return None

    @cached_property
    def _of_other_pythons(self) -> set[str]:
        """For these fingerprints, only `change` can tell whether a user's code is the same."""
        return fingerprints_of_other_pythons(records_under(self._folder))

    def _under(self, saved: SavedConfig, job: Job, config: Config) -> tuple[Job, RunSpec] | None:
        """The job with another config, if that gives the problem of a stored setting."""
        with suppress(InputError):
            spec = RunSpec(config)
            if spec.has_fingerprint(saved.fingerprint) or (
                spec.source and spec.problem.has_users_code and saved.fingerprint in self._of_other_pythons
            ):
                changes = {"config": config, "key": spec.key, "fingerprint": saved.fingerprint}
                return replace(job, written=job.config, **changes), spec  # type: ignore[arg-type]
        return None


def _seeds(place: Path) -> list[Path]:
    return sorted(place.glob("seed_*"))


def _deciding(config: Config) -> Config:
    return {key: value for key, value in config.items() if key not in COMMAND_KEYS}
