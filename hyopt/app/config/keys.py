"""The top-level keys of a config."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.config.overrides import Config
from hyopt.core import registry
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.options import RunOptions
from hyopt.core.registry import Component


class CommandOptions(Component):
    """The top-level keys that belong to no task."""

    seed: int = Field(RunOptions.model_fields["seed"].default, ge=0)
    repeats: int = Field(1, ge=1, le=1_000_000)
    resume: Path | None = None
    plugins: str | list[str] | None = None
    outputs: Path = Path("outputs")
    sweep: str | None = Field(None, pattern=r"^\w[\w.-]{0,99}$")
    grids: dict[str, dict[str, Any]] = Field(default_factory=dict)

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


def check_keys(config: Config) -> None:
    """Refuse a key that nothing could use."""
    known = {*registry.groups(), *CommandOptions.model_fields, *RunOptions.model_fields, "start"}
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
