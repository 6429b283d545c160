"""`python -m hyopt.app.generate` writes conf/ and docs/components.md from the components."""

import inspect
import math
import re
from collections.abc import Mapping
from pathlib import Path

import yaml
from pydantic.fields import FieldInfo

from hyopt.app.components import load_components
from hyopt.app.config.keys import TOP_KEYS, defaults
from hyopt.core.registry import Component, choices, groups, slots
from hyopt.reports.component_reference import reference_page

ROOT = Path(__file__).parents[2]


def generated_files() -> dict[Path, str]:
    kinds = [kind for group in groups() for kind in choices(group).values()]
    built_in = [kind for kind in kinds if kind.__module__.startswith("hyopt.")]
    files = {ROOT / "conf" / kind.group / f"{kind.name}.yaml": _option(kind) for kind in built_in}
    primary = ROOT / "conf" / "config.yaml"
    head, _, tail = re.split(r"(?s)(?<=_self_\n\n)(.*)(?=\nhydra:)", primary.read_text("utf-8"))
    files[primary] = head + _settings(TOP_KEYS, {}) + tail
    return files | {ROOT / "docs" / "components.md": reference_page()}


def _option(kind: type[Component]) -> str:
    summary = inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0].replace("\n", "\n# ")
    hints = {slot: f"Choose it as {group}=NAME." for slot, group in slots(kind).items() if slot == group}
    for key, field in kind.model_fields.items():
        if key not in slots(kind) and (inner := getattr(field.annotation, "model_fields", None)):
            hints[key] = f"It has {', '.join(inner)}."
    return f"# {summary}\nname: {kind.name}\n{_settings(kind.model_fields, hints)}"


def _settings(fields: Mapping[str, FieldInfo], hints: Mapping[str, str]) -> str:
    lines = []
    for key, default in defaults(fields).items():
        value = yaml.safe_dump([default], default_flow_style=True, sort_keys=False, width=math.inf)[1:-2]
        lines.append(f"{key}: {value} # {fields[key].description} {hints.get(key, '')}".rstrip() + "\n")
    return "".join(lines)


if __name__ == "__main__":
    load_components()
    files = generated_files()
    for path in {path for group in groups() for path in ROOT.glob(f"conf/{group}/*.yaml")} - files.keys():
        path.unlink()
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
