"""How MLflow names and marks a run."""

import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from hyopt.analysis.records import Record, instance_name, method_name

ID_TAG = "hyopt_id"
CURVE_POINTS = 24
"""Each point costs MLflow a row, and result.json keeps them all."""
_TAGS = (
    "task",
    "sweep",
    "grid",
    "instance",
    "method",
    "setting",
    "setting_key",
    "fingerprint",
    "folder",
    "error",
)


def run_name(record: Record) -> str:
    instance = instance_name(record)
    name = f"{instance[:100]} {method_name(record)}".strip() if instance else record["run"]["setting"]
    return f"{name[:220]} seed={record['seed']}"


def tags(record: Record) -> dict[str, str]:
    run = record["run"] | {"instance": instance_name(record), "method": method_name(record)}
    known = {key: str(run[key]) for key in _TAGS if run.get(key)}
    return known | {f"version.{name}": number for name, number in run["versions"].items()}


def thinned_curve(record: Record) -> list[tuple[int, float]]:
    curve = record.get("curve", {})
    points = zip(curve.get("evaluations", []), curve.get("values", []), strict=True)
    known = list({count: value for count, value in points if value is not None}.items())
    if len(known) <= CURVE_POINTS:
        return known
    return [known[index * (len(known) - 1) // (CURVE_POINTS - 1)] for index in range(CURVE_POINTS)]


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
