"""`resume=`: a saved run, where its files are now, and whether it may go on."""

import re
from pathlib import Path

from hyopt.analysis.records import flattened
from hyopt.app.config.keys import COMMAND_KEYS, CommandOptions
from hyopt.app.config.overrides import Config, exists
from hyopt.app.folders import CONFIG, CONTINUED, SWEEP, latest_record, read_json
from hyopt.app.runs.job import Job
from hyopt.app.runs.saved_config import SavedConfig
from hyopt.app.runs.spec import RunSpec
from hyopt.app.tracking import secrets
from hyopt.core.errors import InputError

_MAY_CHANGE = ("budget.limit", "budget.target", "threads", "problem.outer_folds")


class SavedRun:
    """The folder of a run, of all of a job's repeats, or of one of them."""

    def __init__(self, folder: Path) -> None:
        if command := read_json(folder / SWEEP).get("command"):
            again = secrets.scrubbed(str(command))
            raise InputError(f"{folder} holds a sweep. To continue it, run its command again: {again}")
        folder = folder.absolute()
        if folder.name == CONTINUED and latest_record(folder.parent):
            folder = folder.parent
        seed = None if (folder / CONFIG).exists() else re.fullmatch(r"seed_(\d+)", folder.name)
        self.folder = folder.parent if seed else folder
        self.only_seed = int(seed[1]) if seed else None
        is_continued = (self.folder / CONTINUED / CONFIG).exists()
        self.saved = SavedConfig.read(self.folder / CONTINUED if is_continued else self.folder)
        self.config: Config = self.saved.pinned(self.saved.config)
        self._command = CommandOptions.of(self.config)
        in_sweep = self._command.sweep is not None or (self.folder.parent / SWEEP).exists()
        self.by_seed = self._command.repeats > 1 or in_sweep
        self._runs = sorted(self.folder.glob("seed_*")) if self.by_seed else [self.folder]
        self.directory = self._directory()
        """Where to work, since a saved config may name files relative to where its run started."""
        outputs = Path(self.saved.directory, self._command.outputs)
        if (moved := self._moved(outputs)) and moved != self.directory / self._command.outputs:
            self.config["outputs"] = str(moved)

    def job(self, config: Config, spec: RunSpec) -> Job:
        """The job that continues the run. Other settings or data are refused."""
        saved, command = self.saved, spec.command
        unchanged = RunSpec(self.config | {"tracking": config["tracking"], "best_known": None})
        before = flattened(unchanged.in_effect) | {"seed": self._command.seed}
        now = flattened(spec.in_effect) | {"seed": command.seed}
        before |= {key: value for key, value in flattened(saved.in_effect).items() if key in before}
        changed = [key for key in before | now if before.get(key) != now.get(key)]
        for key in changed:
            if key not in _MAY_CHANGE:
                raise InputError(
                    f"This run had {key}={before.get(key)}, not {now.get(key)}. "
                    "A resumed run can change only its budget's limit and target, threads and tracking."
                )
        if now.get("budget.limit", 0) < before.get("budget.limit", 0):
            raise InputError(
                f"This run had budget.limit={before['budget.limit']}, and cannot go on with less. "
                "Give at least that, or start a new run."
            )
        if command.repeats > 1 and not self.by_seed:
            raise InputError("This run had no repeats. Start a new one for further seeds.")
        is_same = spec.has_fingerprint(saved.fingerprint)
        if not (is_same or (spec.source and spec.problem.has_users_code)):
            raise InputError("The problem's data have changed since this run. Start a new one.")
        if not spec.gives_values_of(self._runs):
            raise InputError("The objective no longer gives the values of this run. Start a new one.")
        return Job(
            config,
            saved.label,
            str(self.folder),
            list(command.seeds) if self.only_seed is None else [self.only_seed],
            self.by_seed,
            key=spec.key if changed else saved.key,
            fingerprint=saved.fingerprint if is_same else spec.fingerprint,
            code=saved.code,
            sweep=command.sweep,
            resume=True,
            written=None if changed else saved.config | {key: config.get(key) for key in COMMAND_KEYS},
        )

    def _directory(self) -> Path:
        """Of the places where the project may be, the first that has most of the files that the run names."""
        first = Path(self.saved.directory)
        plugins = self._command.plugins or []
        values = [*flattened(self.config).values(), *(plugins if isinstance(plugins, list) else [])]
        names = {value.partition(":")[0] for value in values if isinstance(value, str)} | {*self.saved.code}
        places = [place for place in (self._moved(first), first, Path.cwd()) if place and place.is_dir()]
        return max(places, key=lambda place: sum(exists(place / name) for name in names)).absolute()

    def _moved(self, path: Path) -> Path | None:
        """Where a folder that held the run is now, if the run still has the same place in it."""
        was = self.saved.folder
        if was is None and (record := next(filter(None, map(latest_record, self._runs)), None)):
            was = str(record.get("run", {}).get("folder"))
            was = str(Path(was).parent) if self.by_seed else was
        if was is None or not Path(was).is_relative_to(path):
            return None
        inside = Path(was).relative_to(path)
        return next((now for now in (self.folder, *self.folder.parents) if now / inside == self.folder), None)
