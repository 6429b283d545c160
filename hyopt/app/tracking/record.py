"""A run's record as MLflow shows it."""

import platform
import re
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

from hyopt.analysis.records import Record, instance_name, method_name, metrics, params

ID_TAG = "hyopt_id"
MAX_LENGTH = 6000
CURVE_POINTS = 24
"""Each point costs MLflow a row, and result.json keeps them all."""
_TAGS = ("task", "sweep", "grid", "setting", "setting_key", "fingerprint", "folder", "error")


class RunData(NamedTuple):
    """Times are in milliseconds."""

    name: str
    status: str
    started: int
    ended: int
    tags: dict[str, str]
    params: dict[str, str]
    metrics: list[tuple[str, float, int]]
    """Key, value and step, in the order of their steps."""


def run_data(record: Record) -> RunData:
    instance, method, run = instance_name(record), method_name(record), record["run"]
    name = f"{instance[:100]} {method}".strip() if instance else run["setting"]
    tags = {key: run.get(key) for key in _TAGS} | {ID_TAG: run["id"], "instance": instance, "method": method}
    tags |= {f"version.{package}": number for package, number in run["versions"].items()}
    numbers = {_key(key): (float(value), 0) for key, value in metrics(record).items()}
    return RunData(
        name=f"{name[:220]} seed={record['seed']}",
        status=run["status"],
        started=round(1000 * run["started"]),
        ended=round(1000 * run["ended"]),
        tags={key: str(value)[:MAX_LENGTH] for key, value in tags.items() if value},
        params={_key(key): value[:MAX_LENGTH] for key, value in params(record).items()},
        metrics=[(key, *point) for key, point in numbers.items()]
        + [("best_so_far", value, count) for count, value in _thinned_curve(record)],
    )


def _key(name: str) -> str:
    return re.sub(r"[^\w.\- ]", "_", name)[:250]


def _thinned_curve(record: Record) -> list[tuple[int, float]]:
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
