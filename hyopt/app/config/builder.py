"""A config as a task reads it."""

from collections.abc import Iterable
from typing import Any

from hyopt.app.config.overrides import Config
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.registry import Component, choices, slots


class ComponentBuilder:
    """Builds the components of a config, and notes which of its keys were used.

    A setting that only a sibling has is skipped, since a mixed sweep may use it elsewhere.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.used: set[str] = set()
        self.built: dict[str, Component] = {}

    def is_named(self, group: str) -> bool:
        """Whether the config makes a choice in this group, and does not merely adjust what is picked."""
        return "name" in self._node(group)

    def is_mentioned(self, group: str) -> bool:
        return bool(self._node(group))

    def build(self, group: str, picked: Component | None = None) -> Any:
        """The group's component. Settings that come without a choice go on top of `picked`."""
        settings = self._node(group).copy()
        name = settings.pop("name", picked.name if picked else None)
        if name is None:
            raise InputError(f"Choose a {group}, as in {group}={next(iter(choices(group)))}.")
        if str(name) not in choices(group):
            raise unknown_name(group, str(name), choices(group))
        kind = choices(group)[name]
        for key in settings.keys() - kind.model_fields.keys():
            del settings[key]
        for slot in slots(kind):
            if isinstance(settings.get(slot), dict) and "name" not in settings[slot]:
                raise InputError(
                    f"To change the settings of {group}.{slot}, name it too: {group}.{slot}=NAME."
                )
        component = picked.replace(**settings) if picked and picked.name == name else kind(**settings)
        self.built[group] = component
        self.used |= {group, *(f"{group}.{key}" for key in ["name", *settings])}
        return component

    def discard(self, group: str) -> None:
        """Take back a component that turned out to have no effect."""
        self.built.pop(group, None)
        self.used = {key for key in self.used if key.partition(".")[0] != group}

    def values(self, keys: Iterable[str]) -> dict[str, Any]:
        """Those of these top-level keys that are set."""
        self.used.update(keys)
        return {key: self.config[key] for key in keys if self.config.get(key) is not None}

    def _node(self, group: str) -> Config:
        return self.config.get(group) or {}
