"""Overrides: reading them in Hydra's grammar, and applying them to plain configs."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from hyopt.app import passwords
from hyopt.core.errors import InputError

Config = dict[str, Any]
_parser = cache(OverridesParser.create)


def as_typed(argument: str) -> Override:
    """Read a word of the command line. Hydra's grammar refuses accents and much else in a path unless
    quotes survive the shell, so a value that is plainly text gets them here."""
    key, equals, value = argument.partition("=")
    if not equals and not key.startswith("~"):
        raise InputError(f"{argument!r} is not of the form key=value. See --help.")
    if value.startswith("~/"):  # Shells leave it alone after `key=`.
        value = str(Path(value).expanduser())
    elif key.lstrip("+") == "tracking.uri" and "${oc.env:" not in value:
        value = passwords.conceal(re.sub(r"""^(['"])(.*)\1$""", r"\2", value))
    elif not ("," in value and _exists(value)):
        try:
            return parsed(argument)
        except InputError:
            if re.match(r"""['"{]|\w+\(.*\)$""", value) and not _exists(value):
                raise
            if listed := re.fullmatch(r"\[([^][]*)\]", value):
                return parsed(f"{key}=[{_each_quoted(listed[1])}]")
            if value.startswith("[") and not _exists(value):
                raise
            if "," in value and "/" not in value:
                return parsed(f"{key}={_each_quoted(value)}")
    return parsed(f"{key}={_quoted(value)}")


@cache
def parsed(line: str) -> Override:
    """Read an override. A sweep repeats the same few many times, and Hydra's parser is slow."""
    try:
        return _parser().parse_override(line)
    except HydraException:
        raise InputError(
            f"Cannot read {line}. Put text in quotes that reach hyopt: \"key='text'\"."
        ) from None


def apply(override: Override, config: Config) -> None:
    """Set or delete a value. The components' classes, not the YAML files, say which keys exist."""
    *path, key = override.key_or_group.split(".")
    for step in path:
        if not isinstance(config.get(step), dict):  # As in `algo.member=chc algo.member.population=20`.
            config[step] = {} if config.get(step) is None else {"name": config[step]}
        config = config[step]
    if override.is_delete():
        config.pop(key, None)
    else:
        config[key] = merged(config.get(key), override.value())


def merged(old: Any, new: Any) -> Any:
    """Lay one value over another, mappings key by key."""
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _each_quoted(items: str) -> str:
    return ",".join(_quoted(item.strip()) for item in items.split(","))


def _exists(text: str) -> bool:
    return len(text) < 255 and Path(text).exists()
