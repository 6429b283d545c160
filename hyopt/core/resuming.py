"""Going on from a checkpoint: the settings that a run inherits, and the changes that are refused."""

import json
from collections.abc import Iterator
from typing import Any

from hyopt.core.checkpoint import Checkpoint, Identity
from hyopt.core.errors import InputError
from hyopt.core.registry import Component, build, choices, slots

_MUST_AGREE = {
    "settings": "algorithm or setting",
    "unit": "kind of budget",
    "seed": "seed",
    "top_k": "top_k",
    "start": "start",
}


def inherited(component: Component, stored: dict[str, Any]) -> Any:
    """The component, with the stored run's values in place of today's defaults for all that it leaves open."""
    own, groups = component.settings(), slots(type(component))
    if stored.get("name", own["name"]) != own["name"]:
        return component
    changes = {}
    for key in stored.keys() & dict(component).keys():
        if key not in component.model_fields_set or (getattr(component, key) is None and key in groups):
            if own.get(key) != stored[key] and (
                key not in groups or stored[key]["name"] in choices(groups[key])
            ):
                changes[key] = stored[key]
        elif key in groups:
            changes[key] = inherited(getattr(component, key), stored[key])
    return component.replace(**changes) if changes else component


def inherited_operator(group: str, choice: Any, stored: dict[str, Any]) -> Any:
    """An operator that is chosen by its group, completed from wherever the stored algorithm holds it."""
    operator = build(group, choice)
    return next((inherited(operator, part) for part in _parts(group, stored)), operator)


def _parts(group: str, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from [value] if key == group else _parts(group, value)


def check_same_run(stored: Checkpoint, ours: Identity) -> None:
    """Refuse a checkpoint that was made with other settings."""
    theirs = stored.identity
    for key, words in _MUST_AGREE.items():
        if getattr(theirs, key) != json.loads(json.dumps(getattr(ours, key))):
            raise InputError(
                f"{stored.path} was made with another {words}. Resume with the same, or start afresh."
            )
    if not set(theirs.traits) <= set(ours.traits):
        raise InputError(
            f"{stored.path} was made with another problem or data. Resume with the same, or start afresh."
        )
