"""Overrides: reading them in Hydra's grammar, and applying them to plain configs."""

import os
import re
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args, get_origin

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from hyopt.app.tracking import secrets
from hyopt.core import registry
from hyopt.core.errors import InputError

Config = dict[str, Any]
_parser = cache(OverridesParser.create)
_TEXT_KEYS = ("best_known", "outputs", "plugins", "resume", "sweep", "hydra.run.dir", "hydra.sweep.dir")
_ITEM = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\w+\(.*\)|[^][,\s][^][,]*""")


def as_typed(argument: str) -> Override:
    """Read a word of the command line. Hydra's grammar refuses accents and much else in a path unless
    quotes survive the shell, so a value that is plainly text gets them here."""
    key, equals, value = argument.partition("=")
    if not equals and not key.startswith("~"):
        raise InputError(f"{argument!r} is not of the form key=value. See --help.")
    if value.startswith("~/"):  # Shells leave it alone after `key=`.
        value = str(Path(value).expanduser())
    elif key.lstrip("+") == "tracking.uri" and "${oc.env:" not in value:
        value = secrets.conceal(re.sub(r"""^(['"])(.*)\1$""", r"\2", value))
    elif not (re.search(r"[,\\]", value) and exists(value)):  # Hydra would split or unescape a file's name.
        try:
            return parsed(argument)
        except InputError:
            if re.match(r"""['"{]|\w+\(.*\)$""", value) and not exists(value):
                raise
            if listed := re.fullmatch(r"\[([^][]*)\]", value):
                return parsed(f"{key}=[{_each_quoted(listed[1])}]")
            if value.startswith("[") and not exists(value):
                raise
            if "," in value and "/" not in value:
                return parsed(f"{key}={_each_quoted(value)}")
    return parsed(f"{key}={quoted(value)}")


def with_names_kept(override: Override) -> Override:
    """Where a key takes only text, keep what Hydra would read as a number, such as `1.10` or `2027_01_04`."""

    def kept(item: re.Match[str]) -> str:
        text = item[0].strip()
        is_number = re.fullmatch(r"[\w.+-]+", text) and type(parsed(f"k={text}").value()) in (int, float)
        return quoted(text) if is_number else item[0]

    key, _, value = (override.input_line or "").partition("=")
    if not value or not _takes_text(override.key_or_group):
        return override
    return parsed(f"{key}={_ITEM.sub(kept, value)}")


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
        config[key] = merged(config.get(key), _file_names_escaped(override.value()))


def merged(old: Any, new: Any) -> Any:
    """Lay one value over another, mappings key by key."""
    if not isinstance(new, dict):
        return new
    old = old if isinstance(old, dict) else {}
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def escaped(value: Any) -> Any:
    """A value in which OmegaConf finds no interpolation."""
    if isinstance(value, dict):
        return {key: escaped(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(escaped, value)]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def _file_names_escaped(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_file_names_escaped, value)]
    is_file = (
        isinstance(value, str)
        and "${" in value
        and any(map(exists, [value, value.rsplit(".py:")[0] + ".py"]))
    )
    return escaped(value) if is_file else value


def _takes_text(key: str) -> bool:
    group, _, field = key.partition(".")
    fields = [
        kind.model_fields[field] for kind in registry.choices(group).values() if field in kind.model_fields
    ]
    kinds = {kind for each in fields for kind in _types_in(each.annotation)} - {NoneType, Ellipsis}
    return key in _TEXT_KEYS or (bool(kinds & {str, Path}) and kinds <= {str, Path, bool})


def _types_in(annotation: Any) -> list[Any]:
    inner = get_args(annotation)[:1] if get_origin(annotation) is Annotated else get_args(annotation)
    return [kind for each in inner for kind in _types_in(each)] or [annotation]


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _each_quoted(items: str) -> str:
    return ",".join(quoted(item.strip()) for item in items.split(","))


def exists(path: str | Path) -> bool:
    """Whether text of any kind names a file. `Path.exists` raises if it is too long."""
    return os.path.exists(path)  # noqa: PTH110
