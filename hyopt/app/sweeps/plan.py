"""The plan of a sweep: its distinct settings, their seeds and their folders."""

import re
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from hyopt.analysis.truth import find_truth
from hyopt.app.config.compose import Composer, Point
from hyopt.app.config.run_spec import Command, Setting, check_keys, check_use
from hyopt.app.plugins import users_code
from hyopt.app.runs.folders import SWEEP, TRUTHS, read_json
from hyopt.app.runs.job import Job
from hyopt.app.sweeps.earlier_runs import Earlier, Planned
from hyopt.app.tracking import secrets
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.sweep import FORMAT
from hyopt.reports.terminal import notify


@dataclass
class Line:
    """A distinct setting, or the reason why it cannot run."""

    point: Point
    setting: Setting | InputError
    key: str
    jobs: list[list[int]] = field(default_factory=list)
    """The seeds of each of its jobs."""
    label: str = ""


def settle(composer: Composer) -> list[Line]:
    """Validate every point of a sweep, and keep one of each group of points that come out identical."""
    lines: dict[str, Line] = {}
    settings: list[Setting] = []
    seen: set[tuple[str, int]] = set()
    keys: dict[str, None] = {}
    points = list(composer.points())
    for point in points:
        check_keys(point.config)
        setting: Setting | InputError
        try:
            setting = Setting(point.config)
            key = setting.key
            settings.append(setting)
            keys |= dict.fromkeys(composer.must_be_used(point))
        except InputError as error:
            setting, key = error, digest(str(error), point.config.get("problem"), point.config.get("algo"))
        line = lines.setdefault(key, Line(point, setting, key))
        if seeds := [seed for seed in Command.of(point.config).seeds if (key, seed) not in seen]:
            seen.update((key, seed) for seed in seeds)
            line.jobs.append(seeds)
    errors = [line.setting for line in lines.values() if isinstance(line.setting, InputError)]
    if not settings:
        raise errors[0] if errors else InputError("This sweep has no combinations.")
    if not errors:  # A setting that cannot run might have been the one to use an override.
        check_use(keys, settings)
    if not all(setting.task.tracked for setting in settings):
        raise InputError(f"{settings[0].task.label()} cannot be swept. Run it without -m.")
    if len({(setting.tracking, setting.command.outputs, setting.command.sweep) for setting in settings}) > 1:
        raise InputError("A sweep has one name, one store and one outputs folder. Give one value for each.")
    _label(list(lines.values()), points)
    return list(lines.values())


def digest_of(lines: list[Line]) -> str:
    return digest(sorted((line.key, sorted(chain(*line.jobs))) for line in lines))


def sweep_jobs(composer: Composer, lines: list[Line], about: dict[str, str]) -> tuple[list[Planned], Path]:
    """The jobs and the folder: those of an earlier start whose results still hold, or else new ones."""
    config = lines[0].point.config
    command = Command.of(config)
    for name in _names(composer, command, about):
        folder = composer.folder("sweep", config | {"sweep": name})
        stored = _read_sweep(folder)
        name = command.sweep or stored.get("name", name)
        earlier = Earlier(folder)
        jobs = [earlier.continued(*each) for each in _jobs(lines, name, folder)]
        is_named = command.sweep or folder == composer.folder("sweep", config | {"sweep": f"{name}-other"})
        if not (is_named or not stored or stored["plan"] == about["plan"] or earlier.is_within(jobs)):
            continue
        if not (change := earlier.change(jobs)):
            break
        if is_named:
            key = "sweep=NAME" if command.sweep else "hydra.sweep.dir=DIR"
            raise InputError(
                f"The results in {folder} are out of date: {change}. Start afresh with a new {key}."
            )
        notify(f"The sweep {name} is not continued: {change}.")
    return _by_seeds(lines, jobs), folder


def _names(composer: Composer, command: Command, about: dict[str, str]) -> Iterator[str]:
    """The names to try: the given one, or those of this command's earlier sweeps and then unused ones."""
    if command.sweep:
        yield command.sweep
        return
    sweeps = command.outputs / "sweeps"
    for folder in sorted(sweeps.glob("*-????????-??????*-????"), key=_age, reverse=True):
        stored = {}
        with suppress(InputError):
            stored = _read_sweep(folder)
        # Another version has other defaults and fingerprints, so only the command shows the same plan.
        is_older = stored and stored["version"] != about["version"]
        if stored.get("plan") == about["plan"] or (is_older and _words(stored) == _words(about)):
            yield folder.name
            break
    title = _slug(composer.master.hydra.runtime.choices.get("experiment") or "sweep")
    for suffix in chain([""], (f".{number}" for number in count(2))):
        name = f"{title}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}-{about['plan'][:4]}"
        if not (sweeps / name).exists():
            yield name


def _age(folder: Path) -> list[str]:
    return folder.name.split("-")[-3:-1]


def _words(about: dict[str, str]) -> list[str]:
    """A command's words, but for those that only say how to launch it."""
    words = shlex.split(secrets.scrubbed(about["command"]))
    return sorted(
        word for word in words if not word.lstrip("+").startswith(("hydra", "outputs=", "tracking"))
    )


def _read_sweep(folder: Path) -> dict[str, Any]:
    """The content of sweep.json, or nothing in a folder that has none."""
    if not (folder / SWEEP).exists():
        return {}
    try:
        content = FORMAT.upgraded(read_json(folder / SWEEP))
        return {key: content[key] for key in ("name", "plan", "command", "version")}
    except (UnknownFormat, KeyError) as reason:
        raise InputError(f"Cannot continue from {folder / SWEEP}: {reason}. Choose another folder.") from None


def _jobs(lines: list[Line], name: str, folder: Path) -> Iterator[Planned]:
    """Each setting's folder is named by its content, so a sweep that is extended finds what it has done."""
    code: dict[str, dict[str, str]] = {}
    for line in lines:
        words = _slug("-".join(word.partition("=")[2] for word in line.label.split()))
        place, config = folder / f"{words}-{line.key[:8]}", line.point.config | {"sweep": name}
        if (problem := str(config.get("problem"))) not in code:
            code[problem] = users_code(config)
        fingerprint = line.setting.fingerprint if isinstance(line.setting, Setting) else None
        job = Job(config, line.label, str(place), [], True, line.key, fingerprint, code[problem])
        yield replace(job, sweep=name, grid=line.point.grid, resume=True), line.setting


def _by_seeds(lines: list[Line], wholes: list[Planned]) -> list[Planned]:
    """Each setting's jobs, with the truth table that workers on other disks could not find."""
    jobs, truths = [], {}
    for line, (whole, setting) in zip(lines, wholes, strict=True):
        if isinstance(setting, Setting) and setting.source:
            if setting.fingerprint not in truths:
                found = find_truth(setting.problem, setting.command.outputs / TRUTHS)
                truths[setting.fingerprint] = found.to_dict() if found else None
            whole = replace(whole, truth=truths[setting.fingerprint])
        jobs += [(replace(whole, seeds=seeds), setting) for seeds in line.jobs]
    return jobs


def _label(lines: list[Line], points: list[Point]) -> None:
    """Name each setting by those of its overrides that have an effect and vary in the sweep."""
    values: dict[str, list[str | None]] = {}
    for each in chain.from_iterable(point.overrides for point in points):
        values.setdefault(each.key_or_group, []).append(each.input_line)
    varying = {key for key, given in values.items() if len(set(given)) > 1}
    in_some_grids = {key for key, given in values.items() if len(given) < len(points)}
    for keys in (varying, varying | in_some_grids):
        for line in lines:
            line.label = _name(line, keys - {"seed", "repeats"})
        if len({line.label for line in lines}) == len(lines):
            break


def _name(line: Line, keys: set[str]) -> str:
    setting = line.setting if isinstance(line.setting, Setting) else None
    words = [
        f"{each.key_or_group}={'null' if each.value() is None else each.value()}"
        for each in line.point.overrides
        if each.key_or_group in keys and (not setting or each.is_add() or setting.uses(each.key_or_group))
    ]
    return " ".join(words) or (setting.label if setting else "invalid")


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII)[:60].strip("-.") or "setting"
