"""The values that a run of release 0.1.0 had for settings that came later."""

from typing import Any

from hyopt.migrations.format import Content

NEW_IN_RUNS: Content = {"on_stall": "stop", "polish": False}
"""Settings of the run itself."""
_PLAIN: Content = {"model": "plain", "stages": 1, "capacity": None, "compare": None}
NEW_IN_COMPONENTS: dict[str, Content] = {
    "problem=function": {"k": None, "parameters": None},
    "problem=pneumonia14": _PLAIN,
    "problem=pneumonia83": _PLAIN,
    "problem=table": {
        **_PLAIN,
        "weight": None,
        "time": None,
        "sheet": None,
        "costs_sheet": None,
        "min_level_rows": 1,
        "percent": 1.0,
        "strict": False,
    },
}
"""By component, such as `{"algo=sa": {"new_setting": old_value}}`.

A changed default needs no entry, because a run stores every setting in effect.
"""
_ALGORITHM_SLOTS = ("first", "second", "member", "improver")


def from_format_1(settings: Content) -> Content:
    """Complete the settings of a run, which are by config group."""
    return NEW_IN_RUNS | {group: _completed(group, choice) for group, choice in settings.items()}


def _completed(slot: str, choice: Any) -> Any:
    if not isinstance(choice, dict) or "name" not in choice:
        return choice
    group = "algo" if slot in _ALGORITHM_SLOTS else slot
    own = {key: _completed(key, value) for key, value in choice.items()}
    return NEW_IN_COMPONENTS.get(f"{group}={choice['name']}", {}) | own
