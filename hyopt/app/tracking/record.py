"""A run's record, the content of result.json, as MLflow shows it."""

import json
import math
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from hyopt.core import registry

CURVE_POINTS = 24
"""Each point costs MLflow a row, and result.json keeps them all."""
_TAGS = ("task", "sweep", "grid", "setting", "setting_key", "fingerprint", "folder", "error")
Record = dict[str, Any]


def run_name(record: Record) -> str:
    return f"{record['run']['setting'][:220]} seed={record['seed']}"


def tags(record: Record) -> dict[str, str]:
    run = record["run"]
    known = {key: str(run[key]) for key in _TAGS if run.get(key) is not None}
    return known | {f"version.{name}": number for name, number in run["versions"].items()}


def params(record: Record) -> dict[str, str]:
    settings = flattened(hoisted(record["settings"])) | {"seed": record["seed"]}
    return {key: _text(value) for key, value in settings.items()}


def metrics(record: Record) -> dict[str, float]:
    """MLflow refuses None, and shows infinity as the largest float, so both are left out."""
    best = record.get("best", {})
    numbers = {
        "best_value": best.get("value"),
        "best_stderr": best.get("stderr"),
        **record.get("spent", {}),
        **flattened({"new_cases": record.get("new_cases") or {}}),
        **record.get("metrics", {}),
    }
    return {
        key: value
        for key, value in numbers.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }


def thinned_curve(record: Record) -> list[tuple[int, float]]:
    curve = record.get("curve", {})
    points = zip(curve.get("evaluations", []), curve.get("values", []), strict=True)
    known = list({count: value for count, value in points if value is not None}.items())
    if len(known) <= CURVE_POINTS:
        return known
    return [known[index * (len(known) - 1) // (CURVE_POINTS - 1)] for index in range(CURVE_POINTS)]


def flattened(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under the keys that users type: `algo`, `algo.population`."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat.update(flattened(value, f"{prefix}{key}."))
        elif value is not None:
            flat[prefix[:-1] if prefix and key == "name" else f"{prefix}{key}"] = value
    return flat


@cache
def versions() -> dict[str, str]:
    """The versions that a result depends on."""
    found = {"python": platform.python_version()}
    for package in ("hyopt", "numpy", "numba"):
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = "checkout"
    return found


def hoisted(settings: dict[str, Any]) -> dict[str, Any]:
    """Lift operators out of the algorithms that hold them, since users type `crossover=hux`."""
    lifted = dict(settings)
    kinds = [kind for group in registry.groups() for kind in registry.choices(group).values()]
    nested = {slot for kind in kinds for slot, group in registry.slots(kind).items() if slot != group}

    def lift(part: dict[str, Any]) -> dict[str, Any]:
        inner = {key: lift(value) if isinstance(value, dict) else value for key, value in part.items()}
        return {
            key: value
            for key, value in inner.items()
            if key in nested or not _is_component(value) or lifted.setdefault(key, value) != value
        }

    if "algo" in settings:
        lifted["algo"] = lift(settings["algo"])
    return lifted


def _is_component(value: object) -> bool:
    return isinstance(value, dict) and "name" in value


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
