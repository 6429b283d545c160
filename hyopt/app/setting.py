"""A setting: a config turned into validated components, which lack only a seed to run."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from hyopt.app.entry import flattened, versions
from hyopt.app.given import Given
from hyopt.app.overrides import Config
from hyopt.app.task import Task
from hyopt.app.tracking import Tracking
from hyopt.core import registry
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.options import RunOptions
from hyopt.core.problem import Problem
from hyopt.core.registry import Component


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


class Setting:
    """Everything that decides a run's result, but for its seed."""

    def __init__(self, config: Config) -> None:
        self.given = Given(config)
        self.given.used |= set(Command.model_fields)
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
        return digest(json.dumps(self.in_effect, sort_keys=True), self.fingerprint, versions()["hyopt"])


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
    used = set().union(*(setting.given.used for setting in settings))
    for key in keys:
        group, *fields = key.split(".")
        if ".".join([group, *fields[:1]]) in used or group in used - set(registry.groups()):
            continue
        value = next((flattened(each.given.config).get(key) for each in settings), None)
        typed = key if value is None else f"{key}={value}"
        if owners := {type(part) for each in settings if (part := each.given.built.get(group))}:
            names = " or ".join(sorted(owner.label() for owner in owners))
            own = sorted({field for owner in owners for field in owner.model_fields})
            others = [
                name for name, kind in registry.choices(group).items() if fields[0] in kind.model_fields
            ]
            advice = (
                f"It is a setting of {group}={', '.join(others)}. Here there are: {', '.join(own) or 'none'}."
            )
        else:
            names = " or ".join(sorted({each.parts.get("algo", each.task).label() for each in settings}))
            users = [
                name
                for name, kind in registry.choices("algo").items()
                if group in registry.slots(kind).values()
            ]
            advice = (
                f"Remove it, or choose algo={', '.join(users)}." if users and "algo" in used else "Remove it."
            )
        raise InputError(f"{typed} is not used by {names}. {advice}")
