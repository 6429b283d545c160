"""The top-level keys of a config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, RootModel
from pydantic.fields import FieldInfo

from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.config.overrides import Config
from hyopt.core import registry
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.options import RunOptions
from hyopt.core.registry import Component


class CommandOptions(Component):
    """The top-level keys that belong to no task."""

    seed: int = Field(RunOptions.model_fields["seed"].default, ge=0)
    repeats: int = Field(1, ge=1, le=1_000_000, description="Run seeds seed, seed + 1, ... inside one job.")
    resume: Path | None = Field(None, description="A run's folder, to continue it.")
    plugins: str | list[str] | None = Field([], description="Modules or .py files that register components.")
    outputs: Path = Field(Path("outputs"), description="The folder of runs, truth tables and MLflow's store.")
    sweep: str | None = Field(
        None, pattern=r"^\w[\w.-]{0,99}$", description="A sweep's name. By default it comes from the plan."
    )
    best_known: Path | None = Field(None, description="A file of each instance's best known value.")
    grids: dict[str, dict[str, Any]] = Field(
        {}, description="A union of sweeps, each a mapping of overrides."
    )

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(**ComponentBuilder(config).values(cls.model_fields))

    @classmethod
    def label(cls) -> str:
        return "a command"

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)


COMMAND_KEYS = (*CommandOptions.model_fields, "tracking")
"""The keys that have no bearing on the result for a seed."""
RUN_KEYS = {key: field for key, field in RunOptions.model_fields.items() if key != "noise"} | {
    "start": FieldInfo(default=None, description="A solution, or a list of them, to start from.")
}
TOP_KEYS = CommandOptions.model_fields | RUN_KEYS
"""Every top-level key that is no group."""


def defaults(fields: Mapping[str, FieldInfo]) -> Config:
    """As they are written in YAML, where `???` marks a required value."""
    values = {key: field.get_default(call_default_factory=True) for key, field in fields.items()}
    required = {key: "???" for key, field in fields.items() if field.is_required()}
    return RootModel[Any](values | required).model_dump(mode="json")


def check_keys(config: Config) -> None:
    """Refuse a key that nothing could use."""
    known = {*registry.groups(), *TOP_KEYS}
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
