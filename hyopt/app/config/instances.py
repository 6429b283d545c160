"""A folder or a pattern of files in the place of one instance."""

import glob
from pathlib import Path

from hydra.core.override_parser.types import Override

from hyopt.app.config.overrides import Config, exists, parsed, quoted
from hyopt.core.errors import InputError

_NO_INSTANCES = (".sln", ".sol", ".tour", ".csv", ".json", ".yaml", ".md", ".py")


def instance_overrides(config: Config) -> list[Override]:
    """An override for each file, or none if the config names no folder or pattern."""
    problem = config["problem"] if isinstance(config.get("problem"), dict) else {}
    for key in ("file", "data"):
        if not isinstance(name := problem.get(key), str) or "${" in name:
            continue
        if key == "file" and exists(name) and Path(name).is_dir():
            paths = [path for path in Path(name).iterdir() if _may_be_instance(path)]
        elif not exists(name) and any(mark in name for mark in "*?"):
            paths = [*map(Path, glob.glob(name, recursive=True))]  # noqa: PTH207 (it may be absolute)
        else:
            continue
        values = Path(str(config.get("best_known"))).resolve()
        if not (files := sorted(path for path in paths if path.is_file() and path.resolve() != values)):
            raise InputError(f"problem.{key}={name} has no instance. Check the folder or the pattern.")
        return [parsed(f"problem.{key}={quoted(str(path))}") for path in files]
    return []


def _may_be_instance(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return not (name.startswith((".", "readme", "license")) or name.endswith(_NO_INSTANCES))
