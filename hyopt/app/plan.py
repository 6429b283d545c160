"""The plan of a sweep: its distinct settings, their seeds and their folders."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from hyopt.analysis.truth import find_truth
from hyopt.app.compose import Composer, Point
from hyopt.app.folders import TRUTHS, read_json
from hyopt.app.job import Job
from hyopt.app.plugins import users_code
from hyopt.app.saved import SWEEP
from hyopt.app.setting import Command, Setting, check_keys, check_use
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError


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


def sweep_folder(composer: Composer, lines: list[Line]) -> tuple[str, Path, str]:
    """The sweep's name, folder and digest. Those of an earlier sweep with the same plan are used again."""
    plan = digest(sorted((line.key, sorted(chain(*line.jobs))) for line in lines), users_code())
    config = lines[0].point.config
    command = Command.of(config)
    name = command.sweep
    for path in [] if name else sorted((command.outputs / "sweeps").glob(f"*-{plan[:4]}/{SWEEP}")):
        if read_json(path).get("plan") == plan:
            name = path.parent.name
    title = _slug(composer.master.hydra.runtime.choices.get("experiment") or "sweep")
    name = name or f"{title}-{time.strftime('%Y%m%d-%H%M%S')}-{plan[:4]}"
    folder = composer.folder("sweep", config | {"sweep": name})
    return command.sweep or read_json(folder / SWEEP).get("name", name), folder, plan


def jobs_of(lines: list[Line], name: str, folder: Path) -> list[tuple[Job, Setting | InputError]]:
    """Each setting's folder is named by its content, so a sweep that is extended finds what it has done."""
    earlier = {}
    with suppress(OSError):
        earlier = {path.name[-8:]: path for path in folder.iterdir()}
    jobs, truths = [], {}
    for line in lines:
        setting, truth = line.setting, None
        if isinstance(setting, Setting) and setting.source:
            if setting.fingerprint not in truths:
                found = find_truth(setting.problem, setting.command.outputs / TRUTHS)
                truths[setting.fingerprint] = found.to_dict() if found else None
            truth = truths[setting.fingerprint]
        words = _slug("-".join(word.partition("=")[2] for word in line.label.split()))
        place = earlier.get(line.key[:8], folder / f"{words}-{line.key[:8]}")
        config = line.point.config | {"sweep": name}
        whole = Job(config, line.label, str(place), [], by_seed=True, key=line.key, resume=True)
        whole = replace(whole, sweep=name, grid=line.point.grid, truth=truth)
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
