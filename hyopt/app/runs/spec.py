"""A config turned into validated components, which lack only a seed to run."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from hyopt.analysis.records import flattened
from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.config.keys import CommandOptions
from hyopt.app.config.overrides import Config
from hyopt.app.config.problems import fingerprint_of, is_outdated, load_known_values, load_problem
from hyopt.app.folders import RESULT, read_json
from hyopt.app.tasks.base import Task
from hyopt.app.tracking.settings import Tracking
from hyopt.core import registry
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError
from hyopt.core.registry import Component

RECHECKED_RUNS = 8


class RunSpec:
    """Everything that decides a run's result, but for its seed."""

    def __init__(self, config: Config) -> None:
        self.builder = ComponentBuilder(config)
        self.builder.used |= {*CommandOptions.model_fields, "threads"}
        self.command = CommandOptions.of(config)
        self.known_values = load_known_values(self.command.best_known)
        self.task: Task = self.builder.build("task")
        self.tracking: Tracking = self.builder.build("tracking").located(self.command.outputs)
        self.source = self.builder.build("problem") if "problem" in self.task.uses else None
        self.parts = self.task.choose(self.builder, self.problem)

    @property
    def problem(self) -> Any:
        return self.source and load_problem(self.builder.config["problem"])

    @property
    def label(self) -> str:
        """A short name for a setting that no sweep tells from others."""
        parts = [self.source, self.parts.get("algo", self.task)]
        return " ".join(part.label() for part in parts if part)

    def uses(self, key: str) -> bool:
        """Whether an override of this key has an effect."""
        group, *fields = key.split(".")
        return ".".join([group, *fields[: group in registry.groups()]]) in self.builder.used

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
        return self.source and fingerprint_of(self.problem)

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


def check_use(keys: Iterable[str], specs: Sequence[RunSpec]) -> None:
    """Refuse an override that none of a command's settings uses."""
    for key in keys:
        if not any(spec.uses(key) for spec in specs):
            value = flattened(specs[0].builder.config).get(key)
            raise InputError(
                f"{key if value is None else f'{key}={value}'} is not used by {_why(key, specs)}"
            )


def _why(key: str, specs: Sequence[RunSpec]) -> str:
    """The components that pass a key over, and those that would take it."""
    group, _, field = key.partition(".")
    passing = {each.builder.built[group].label() for each in specs if group in each.builder.built}
    if passing:
        kinds = registry.choices(group).values()
        takers = [kind.label() for kind in kinds if field.partition(".")[0] in kind.model_fields]
    else:
        passing = {each.parts.get("algo", each.task).label() for each in specs}
        kinds = registry.choices("algo").values()
        takers = [kind.label() for kind in kinds if group in registry.slots(kind).values()]
        if passing & set(takers) or "algo" not in specs[0].parts:
            takers = []
    return (
        f"{' or '.join(sorted(passing))}. Remove it{', or choose ' if takers else ''}{' or '.join(takers)}."
    )
