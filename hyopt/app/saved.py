"""The config that a run's folder keeps, from which `resume` continues it."""

import re
from pathlib import Path
from typing import Any

import yaml

from hyopt.app.entry import flattened
from hyopt.app.folders import read_json, write
from hyopt.app.overrides import Config
from hyopt.app.setting import Command, Setting
from hyopt.core.errors import InputError

FORMAT = 1
CONFIG = "config.yaml"
SWEEP = "sweep.json"
_ENTRIES: dict[str, Any] = {
    "directory": str,
    "label": str,
    "config": dict,
    "fingerprint": str | None,
    "in_effect": dict,
}
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_MAY_CHANGE = ("budget.limit", "budget.target", "threads", "problem.outer_folds")


def save_config(folder: Path, setting: Setting, label: str) -> None:
    content = {
        "format": FORMAT,
        "directory": str(Path.cwd()),
        "label": label,
        "config": setting.given.config | {"resume": None},
        "fingerprint": setting.fingerprint,
        "in_effect": setting.in_effect,
    }
    write(folder / CONFIG, yaml.dump(content, Dumper=_DUMPER, sort_keys=False, allow_unicode=True).encode())


class SavedRun:
    """The folder of a run, of all of a job's repeats, or of one of them."""

    def __init__(self, folder: Path) -> None:
        if command := read_json(folder / SWEEP).get("command"):
            raise InputError(f"{folder} holds a sweep. To continue it, run its command again: {command}")
        seed = re.fullmatch(r"seed_(\d+)", folder.absolute().name)
        self.folder = folder.absolute().parent if seed else folder.absolute()
        try:
            content: Any = yaml.safe_load((self.folder / CONFIG).read_bytes())
        except (OSError, ValueError, yaml.YAMLError):
            raise InputError(f"{folder} is not a run's folder: it has no readable {CONFIG}.") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{self.folder / CONFIG} is not in format {FORMAT}, which this version reads.")
        if not all(isinstance(content.get(key, 0), kind) for key, kind in _ENTRIES.items()):
            raise InputError(f"{self.folder / CONFIG} is damaged. Start a new run.")
        self._content = content
        self.label: str = content["label"]
        self.directory = Path(content["directory"])
        self.config: Config = content["config"]
        self._command = Command.of(self.config)
        self.by_seed = self._command.repeats > 1 or self._command.sweep is not None
        self.only_seed = int(seed[1]) if seed else None

    def check(self, setting: Setting) -> None:
        """Refuse to continue with other settings or data."""
        before, now = flattened(self._content["in_effect"]), flattened(setting.in_effect)
        before["seed"], now["seed"] = self._command.seed, setting.command.seed
        for key in before | now:
            if before.get(key) != now.get(key) and key not in _MAY_CHANGE:
                raise InputError(
                    f"This run had {key}={before.get(key)}, not {now.get(key)}. "
                    "A resumed run can change only its budget's limit and target, threads and tracking."
                )
        if setting.fingerprint != self._content["fingerprint"]:
            raise InputError("The problem's data have changed since this run. Start a new one.")
        if setting.command.repeats > 1 and not self.by_seed:
            raise InputError("This run had no repeats. Start a new one for further seeds.")
