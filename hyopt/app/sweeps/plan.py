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

from hyopt.analysis.records import label_words
from hyopt.analysis.truth import find_truth
from hyopt.app.config.compose import Composer, SweepPoint
from hyopt.app.config.keys import CommandOptions, check_keys
from hyopt.app.config.plugins import users_code
from hyopt.app.folders import SWEEP, TRUTHS, read_json
from hyopt.app.runs.job import Job
from hyopt.app.runs.spec import RunSpec, check_use
from hyopt.app.sweeps.earlier_runs import EarlierRuns, PlannedJob
from hyopt.app.tracking import secrets
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.sweep import FORMAT
from hyopt.reports.terminal import notify


@dataclass
class PlannedSetting:
    """A distinct setting, or the reason why it cannot run."""

    spec: RunSpec | InputError
    key: str
    jobs: list[list[int]] = field(default_factory=list)
    """The seeds of each of its jobs."""
    origins: list[tuple[SweepPoint, RunSpec | InputError]] = field(default_factory=list)
    """The points that come out as this setting, each with its own account of the overrides that it used."""
    labels: list[str] = field(default_factory=list)

    @property
    def point(self) -> SweepPoint:
        return self.origins[0][0]


def plan_settings(composer: Composer) -> list[PlannedSetting]:
    """Validate every point of a sweep, and keep one of each group of points that come out identical."""
    plan: dict[str, PlannedSetting] = {}
    specs: list[RunSpec] = []
    seen: set[tuple[str, int]] = set()
    keys: dict[str, None] = {}
    by_problem: dict[str, list[SweepPoint]] = {}
    for point in composer.points():  # Only the latest problems stay loaded.
        by_problem.setdefault(str(point.config.get("problem")), []).append(point)
    points = list(chain(*by_problem.values()))
    for point in points:
        check_keys(point.config)
        spec: RunSpec | InputError
        try:
            spec = RunSpec(point.config)
            key = spec.key
            specs.append(spec)
            keys |= dict.fromkeys(composer.must_be_used(point))
        except InputError as error:
            spec, key = error, digest(str(error), point.config.get("problem"), point.config.get("algo"))
        planned = plan.setdefault(key, PlannedSetting(spec, key))
        planned.origins.append((point, spec))
        if seeds := [seed for seed in CommandOptions.of(point.config).seeds if (key, seed) not in seen]:
            seen.update((key, seed) for seed in seeds)
            planned.jobs.append(seeds)
    errors = [planned.spec for planned in plan.values() if isinstance(planned.spec, InputError)]
    if not specs:
        raise errors[0] if errors else InputError("This sweep has no combinations.")
    if not errors:  # A setting that cannot run might have been the one to use an override.
        check_use(keys, specs)
    if not all(spec.task.tracked for spec in specs):
        raise InputError(f"{specs[0].task.label()} cannot be swept. Run it without -m.")
    if len({(spec.tracking, spec.command.outputs, spec.command.sweep) for spec in specs}) > 1:
        raise InputError("A sweep has one name, one store and one outputs folder. Give one value for each.")
    _label(list(plan.values()), points)
    return list(plan.values())


def digest_of(plan: list[PlannedSetting]) -> str:
    return digest(sorted((planned.key, sorted(chain(*planned.jobs))) for planned in plan))


def sweep_jobs(
    composer: Composer, plan: list[PlannedSetting], about: dict[str, str]
) -> tuple[list[PlannedJob], Path]:
    """The jobs and the folder: those of an earlier start whose results still hold, or else new ones."""
    config = plan[0].point.config
    command = CommandOptions.of(config)
    for name in _names(composer, command, about):
        folder = composer.folder("sweep", config | {"sweep": name})
        stored = _read_sweep(folder)
        name = command.sweep or stored.get("name", name)
        earlier = EarlierRuns(folder)
        jobs = [earlier.continued(*each) for each in _jobs(plan, name, folder)]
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
    return _by_seeds(plan, jobs), folder


def _names(composer: Composer, command: CommandOptions, about: dict[str, str]) -> Iterator[str]:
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


def _jobs(plan: list[PlannedSetting], name: str, folder: Path) -> Iterator[PlannedJob]:
    """Each setting's folder is named by its content, so a sweep that is extended finds what it has done."""
    code: dict[str, dict[str, str]] = {}
    for planned in plan:
        point, (label, *aliases) = planned.point, planned.labels
        words = _slug("-".join(Path(value).name for value in label_words(label).values()))
        place, config = folder / f"{words}-{planned.key[:8]}", point.config | {"sweep": name}
        if (problem := str(config.get("problem"))) not in code:
            code[problem] = users_code(config)
        fingerprint = planned.spec.fingerprint if isinstance(planned.spec, RunSpec) else None
        job = Job(config, label, str(place), [], True, planned.key, fingerprint, code[problem])
        yield replace(job, sweep=name, grid=point.grid, aliases=aliases, resume=True), planned.spec


def _by_seeds(plan: list[PlannedSetting], wholes: list[PlannedJob]) -> list[PlannedJob]:
    """Each setting's jobs, with the truth table that workers on other disks could not find."""
    jobs, truths = [], {}
    for planned, (whole, spec) in zip(plan, wholes, strict=True):
        if isinstance(spec, RunSpec) and spec.source:
            if spec.fingerprint not in truths:
                found = find_truth(spec.problem, spec.command.outputs / TRUTHS)
                truths[spec.fingerprint] = found.to_dict() if found else None
            whole = replace(whole, truth=truths[spec.fingerprint])
        jobs += [(replace(whole, seeds=seeds), spec) for seeds in planned.jobs]
    return jobs


def _label(plan: list[PlannedSetting], points: list[SweepPoint]) -> None:
    """Name each setting by those of its overrides that have an effect and vary in the sweep."""
    values: dict[str, list[str | None]] = {}
    for each in chain.from_iterable(point.overrides for point in points):
        values.setdefault(each.key_or_group, []).append(each.input_line)
    varying = {key for key, given in values.items() if len(set(given)) > 1}
    in_some_grids = {key for key, given in values.items() if len(given) < len(points)}
    for keys in (varying, varying | in_some_grids):
        for planned in plan:
            names = (_name(point, spec, keys - {"seed", "repeats"}) for point, spec in planned.origins)
            planned.labels = list(dict.fromkeys(names))
        if len({planned.labels[0] for planned in plan}) == len(plan):
            break


def _name(point: SweepPoint, found: RunSpec | InputError, keys: set[str]) -> str:
    spec = found if isinstance(found, RunSpec) else None
    words = [
        f"{each.key_or_group}={'null' if each.value() is None else each.value()}"
        for each in point.overrides
        if each.key_or_group in keys and (not spec or each.is_add() or spec.uses(each.key_or_group))
    ]
    return " ".join(words) or (spec.label if spec else "invalid")


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII)[:60].strip("-.") or "setting"
