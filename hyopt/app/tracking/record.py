"""A run as MLflow is to show it, in plain values that can wait on disk until the store is reachable."""

import json
import math
import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from hyopt.core import registry

FORMAT = 1
CURVE_POINTS = 24
"""Each point costs MLflow a row, and result.json keeps them all."""


@dataclass(frozen=True)
class Entry:
    """Everything that is logged for one run, but for the content of its files."""

    id: str
    uri: str
    experiment: str
    name: str
    status: str
    started: float
    ended: float
    tags: dict[str, str]
    params: dict[str, str]
    metrics: dict[str, float]
    curve: list[tuple[int, float]]
    files: list[str]
    format: int = FORMAT

    @classmethod
    def of(cls, record: dict[str, Any], files: list[str], uri: str, experiment: str) -> "Entry":
        """Lay out the content of a result.json."""
        run, best = record["run"], record.get("best", {})
        tags = {key: str(run[key]) for key in _TAGS if run.get(key) is not None}
        numbers = {
            "best_value": best.get("value"),
            "best_stderr": best.get("stderr"),
            **record.get("spent", {}),
            **flattened({"new_cases": record.get("new_cases") or {}}),
            **record.get("metrics", {}),
        }
        return cls(
            id=run["id"],
            uri=uri,
            experiment=experiment,
            name=f"{run['setting'][:220]} seed={record['seed']}",
            status=run["status"],
            started=run["started"],
            ended=run["ended"],
            tags=tags | {f"version.{name}": number for name, number in run["versions"].items()},
            params={key: _text(value) for key, value in flattened(_hoisted(record["settings"])).items()}
            | {"seed": str(record["seed"])},
            metrics={key: value for key, value in numbers.items() if _is_number(value)},
            curve=_thinned(record.get("curve", {})),
            files=files,
        )


_TAGS = ("task", "sweep", "grid", "setting", "setting_key", "fingerprint", "folder", "error")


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


def _hoisted(settings: dict[str, Any]) -> dict[str, Any]:
    """Lift operators out of the algorithms that hold them, since users type `crossover=hux`."""
    lifted = dict(settings)
    operators = set(registry.groups()) - {"algo"}

    def lift(part: dict[str, Any]) -> dict[str, Any]:
        inner = {key: lift(value) if isinstance(value, dict) else value for key, value in part.items()}
        return {
            key: value
            for key, value in inner.items()
            if not (key in operators and isinstance(value, dict) and lifted.setdefault(key, value) == value)
        }

    if "algo" in settings:
        lifted["algo"] = lift(settings["algo"])
    return lifted


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_number(value: object) -> bool:
    """MLflow refuses None, and shows infinity as the largest float."""
    return isinstance(value, int | float) and math.isfinite(value)


def _thinned(curve: dict[str, list[Any]]) -> list[tuple[int, float]]:
    points = zip(curve.get("evaluations", []), curve.get("values", []), strict=True)
    known = list({count: value for count, value in points if value is not None}.items())
    if len(known) <= CURVE_POINTS:
        return known
    return [known[index * (len(known) - 1) // (CURVE_POINTS - 1)] for index in range(CURVE_POINTS)]
