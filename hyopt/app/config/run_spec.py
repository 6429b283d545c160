"""A setting: a config turned into validated components, which lack only a seed to run."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from hyopt.analysis.recheck import result_holds
from hyopt.app.config.builder import Given
from hyopt.app.config.overrides import Config
from hyopt.app.runs.folders import RESULT, read_json
from hyopt.app.tasks.base import Task
from hyopt.app.tracking.record import flattened
from hyopt.app.tracking.settings import Tracking
from hyopt.core import registry
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.options import RunOptions
from hyopt.core.problem import Problem
from hyopt.core.registry import Component

RECHECKED_RUNS = 8


class Command(Component):
    """The top-level keys that belong to no task."""

    seed: int = Field(RunOptions.model_fields["seed"].default, ge=0)
    repeats: int = Field(1, ge=1, le=1_000_000)
    resume: Path | None = None
    plugins: str | list[str] | None = None
    outputs: Path = Path("outputs")
    sweep: str | None = Field(None, pattern=r"^\w[\w.-]{0,99}$")
    grids: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @classmethod
    def of(cls, config: Config) -> "Command":
        return cls(**Given(config).values(cls.model_fields))

    @classmethod
    def label(cls) -> str:
        return "a command"

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)


COMMAND_KEYS = (*Command.model_fields, "tracking")
"""The keys that have no bearing on the result for a seed."""


class Setting:
    """Everything that decides a run's result, but for its seed."""

    def __init__(self, config: Config) -> None:
        self.given = Given(config)
        self.given.used |= {*Command.model_fields, "threads"}
        self.command = Command.of(config)
        self.task: Task = self.given.build("task")
        self.tracking: Tracking = self.given.build("tracking").located(self.command.outputs)
        self.source = self.given.build("problem") if "problem" in self.task.uses else None
        self.parts = self.task.choose(self.given, self.problem)

    @property
    def problem(self) -> Any:
        return self.source and load_problem(self.given.config["problem"])

    @property
    def label(self) -> str:
        """A short name for a setting that no sweep tells from others."""
        parts = [self.source, self.parts.get("algo", self.task)]
        return " ".join(part.label() for part in parts if part)

    def uses(self, key: str) -> bool:
        """Whether an override of this key has an effect."""
        group, *fields = key.split(".")
        return ".".join([group, *fields[: group in registry.groups()]]) in self.given.used

    @cached_property
    def in_effect(self) -> dict[str, Any]:
        """The settings by config group, as they are logged."""
        parts = {"task": self.task, "problem": self.source, **self.parts}
        return {
            key: part.settings() if isinstance(part, Component) else part
            for key, part in parts.items()
            if part is not None
        }

    @cached_property
    def fingerprint(self) -> str | None:
        return self.source and _fingerprint(self.problem)

    @cached_property
    def key(self) -> str:
        """Equal for settings that come out identical, however they were written."""
        return digest(json.dumps(self.in_effect, sort_keys=True), self.fingerprint)

    def has_fingerprint(self, stored: str | None) -> bool:
        return stored == self.fingerprint or bool(
            self.source and stored and self.problem.has_fingerprint(stored)
        )

    def gives_values_of(self, folders: Sequence[Path]) -> bool:
        """Whether solutions of a few of these runs still score as they did."""
        sample = folders[:: len(folders) // RECHECKED_RUNS + 1] if self.source else []
        return not any(is_outdated(read_json(folder / RESULT), self.problem) for folder in sample)


def is_outdated(record: dict[str, Any], problem: Problem) -> bool:
    """Whether scoring again shows a change that the fingerprint missed. Some records give nothing to compare."""
    if record.get("best", {}).get("value") is None:
        return False
    if problem.noisy:
        has_fresh_batch = record["run"]["status"] == "FINISHED" and record["spent"]["rescoring"] > 0
        is_due = problem.has_users_code and has_fresh_batch
    else:
        is_due = problem.has_users_code or record["run"]["fingerprint"] != _fingerprint(problem)
    return is_due and not result_holds(problem, record)


def load_problem(settings: Config) -> Problem:
    """The problem that a config's `problem` group describes. The settings of a sweep share one copy."""
    return _loaded(json.dumps(settings))


@lru_cache(maxsize=2)
def _loaded(settings: str) -> Problem:
    return Given({"problem": json.loads(settings)}).build("problem").load()


@lru_cache(maxsize=2)
def _fingerprint(problem: Problem) -> str:
    return problem.fingerprint()


def forget_problems() -> None:
    """Files may have changed since the last command of this process."""
    _loaded.cache_clear()


def check_keys(config: Config) -> None:
    """Refuse a key that nothing could use."""
    known = {*registry.groups(), *Command.model_fields, *RunOptions.model_fields, "start"}
    for key in config.keys() - known:
        raise unknown_name("key", key, known)
    for group in registry.groups():
        node, kinds = config.get(group) or {}, registry.choices(group)
        if not isinstance(node, dict):
            raise InputError(
                f"{group} takes one name, as in {group}={next(iter(kinds))}, or settings under it."
            )
        fields = {field for kind in kinds.values() for field in kind.model_fields}
        for key in node.keys() - fields - {"name"}:
            if kind := kinds.get(str(node.get("name"))):
                raise unknown_name(f"setting of {kind.label()}", key, kind.model_fields or fields)
            raise unknown_name(f"setting of {group}", key, fields)


def check_use(keys: Iterable[str], settings: Sequence[Setting]) -> None:
    """Refuse an override that none of a command's settings uses."""
    for key in keys:
        if not any(setting.uses(key) for setting in settings):
            value = flattened(settings[0].given.config).get(key)
            raise InputError(
                f"{key if value is None else f'{key}={value}'} is not used by {_why(key, settings)}"
            )


def _why(key: str, settings: Sequence[Setting]) -> str:
    """The components that pass a key over, and those that would take it."""
    group, _, field = key.partition(".")
    passing = {each.given.built[group].label() for each in settings if group in each.given.built}
    if passing:
        kinds = registry.choices(group).values()
        takers = [kind.label() for kind in kinds if field.partition(".")[0] in kind.model_fields]
    else:
        passing = {each.parts.get("algo", each.task).label() for each in settings}
        kinds = registry.choices("algo").values()
        takers = [kind.label() for kind in kinds if group in registry.slots(kind).values()]
        if passing & set(takers) or "algo" not in settings[0].parts:
            takers = []
    return (
        f"{' or '.join(sorted(passing))}. Remove it{', or choose ' if takers else ''}{' or '.join(takers)}."
    )
