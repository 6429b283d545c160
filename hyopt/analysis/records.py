"""Reading a run's record, the content of result.json: its names, settings and figures."""

import json
import math
import re
from pathlib import PurePath
from typing import Any

from hyopt.core import registry

Record = dict[str, Any]
_NAMING = ("problem", *(f"problem.{key}" for key in ("file", "data", "objective", "n", "instance")))


def label_words(label: str) -> dict[str, str]:
    """The overrides in a setting's label, such as `algo=ga problem.file=my file.dat`."""
    return dict(re.findall(r"([a-z_][\w.]*)=(.*?)(?= [a-z_][\w.]*=|$)", label))


def instance_name(record: Record) -> str | None:
    """The table or instance, with any of the problem's other settings that its sweep varies."""
    if given := record["run"].get("instance"):
        return given
    if not (problem := record["settings"].get("problem")):
        return None
    words = label_words(record["run"]["setting"])
    origin = problem.get("file") or problem.get("data") or problem.get("objective")
    name = PurePath(origin).name if isinstance(origin, str) else problem["name"]
    if problem.get("n") and (not origin or "problem.n" in words):
        name += f"-{problem['n']}"
    if problem.get("instance", 1) != 1 or "problem.instance" in words:
        name += f"#{problem.get('instance')}"
    varied = [key for key in words if key.startswith("problem.") and key not in _NAMING]
    return " ".join([name, *(f"{key.removeprefix('problem.')}={words[key]}" for key in varied)])


def method_name(record: Record, label: str = "", without: tuple[str, ...] = ("problem",)) -> str:
    """A label of the run's setting, less the overrides of some groups."""
    if given := record["run"].get("method"):
        return given
    words = label_words(label or record["run"]["setting"]).items()
    kept = [f"{key}={value}" for key, value in words if key.partition(".")[0] not in without]
    return " ".join(kept) or (f"algo={algo_name(record)}" if "algo" in record["settings"] else "")


def algo_name(record: Record) -> str:
    """As it was chosen: `auto` is one method, whatever it picks for each problem."""
    return record["run"].get("algo") or record["settings"]["algo"]["name"]


def params(record: Record) -> dict[str, str]:
    settings = flattened(hoisted(record["settings"])) | {"seed": record["seed"]}
    return {key: _text(value) for key, value in settings.items()}


def metrics(record: Record) -> dict[str, float]:
    best = record.get("best", {})
    numbers = {
        "best_value": best.get("value"),
        "best_stderr": best.get("stderr"),
        **record.get("spent", {}),
        **flattened({"new_cases": record.get("new_cases") or {}}),
        **record.get("metrics", {}),
    }
    return finite(numbers)


def finite(numbers: dict[str, Any]) -> dict[str, float]:
    return {
        key: value
        for key, value in numbers.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }


def flattened(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under the keys that users type: `algo`, `algo.population`."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat.update(flattened(value, f"{prefix}{key}."))
        elif value is not None:
            flat[prefix[:-1] if prefix and key == "name" else f"{prefix}{key}"] = value
    return flat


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
