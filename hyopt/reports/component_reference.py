"""The component reference, written from the registry. Run this module to print it."""

import inspect
import re
import sys
from importlib import import_module

from pydantic.fields import FieldInfo

from hyopt.core.registry import Component, choices, groups, slots
from hyopt.core.spaces import SPACE_KINDS

_INTRODUCTION = """# Components

This page is generated from the registry. Choose a component as `group=name`, and set it as `group.setting=value`.
A setting that names a group is chosen through that group, as in `algo=ga crossover=hux`. p is the length of a
solution. Where a component departs from its printed formula, its entry says how.

The sources are Fouskakis and Draper, *Stochastic optimization: a review*, and Mühlenbein and Zimmermann, *Size of
neighborhood more important than temperature for stochastic local search*.
"""
_FIRST = ("algo", "problem", "budget", "noise")


def reference_page() -> str:
    """Markdown for all built-in components, which must have been registered."""
    names = [*_FIRST, *(group for group in groups() if group not in (*_FIRST, "task", "tracking"))]
    sections = [_INTRODUCTION, " · ".join(f"[{group}](#{group})" for group in names) + "\n"]
    for group in names:
        members = [member for member in choices(group).values() if member.__module__.startswith("hyopt.")]
        sections += [f"## {group}\n", *map(_entry, members)]
    return "\n".join(sections)


def _entry(component: type[Component]) -> str:
    spaces = "all" if component.spaces == SPACE_KINDS else ", ".join(component.spaces)
    facts = [f"Source: {component.source}."] if component.source else []
    facts += [] if component.group in ("problem", "budget") else [f"Spaces: {spaces}."]
    lines = [f"### `{component.label()}`", "", inspect.cleandoc(component.__doc__ or ""), ""]
    lines += [" ".join(facts), ""] if facts else []
    if component.model_fields:
        lines += ["| Setting | Default | Meaning |", "|---|---|---|"]
        lines += [_row(component, name, field) for name, field in component.model_fields.items()] + [""]
    return "\n".join(lines)


def _row(component: type[Component], name: str, field: FieldInfo) -> str:
    default = field.get_default(call_default_factory=True)
    shown = "required" if field.is_required() else "" if default is None else f"`{default}`"
    shown = re.sub("^`(True|False)`$", lambda match: match[0].lower(), shown)
    kind = "An `algo`. " if slots(component).get(name) == "algo" else ""
    return f"| `{name}` | {shown} | {kind}{field.description or ''} |"


if __name__ == "__main__":
    import_module("hyopt.catalog")
    sys.stdout.buffer.write(reference_page().encode())
