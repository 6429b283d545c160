"""The command line: from its words to a run, a set of repeats or a sweep."""

import os
import shlex
import signal
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import yaml
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from hyopt.analysis.records import hoisted
from hyopt.app.components import load_components
from hyopt.app.config.compose import Composer, SweepPoint
from hyopt.app.config.hydra_internals import flag_parser
from hyopt.app.config.keys import check_keys
from hyopt.app.config.overrides import as_typed, with_names_kept
from hyopt.app.config.plugins import users_code
from hyopt.app.config.problems import forget_problems
from hyopt.app.folders import OWN_NAMES, refuse_taken
from hyopt.app.help import usage
from hyopt.app.runs.job import Job
from hyopt.app.runs.resume import SavedRun
from hyopt.app.runs.single import run_single
from hyopt.app.runs.spec import RunSpec, check_use
from hyopt.app.sweeps import plan, tuning
from hyopt.app.sweeps.driver import SweepDriver
from hyopt.app.tracking import secrets
from hyopt.app.tracking.record import versions
from hyopt.core.errors import InputError
from hyopt.core.run.signals import Interrupted
from hyopt.reports.progress import compile_notice
from hyopt.reports.terminal import notify, show


def main(words: Sequence[str] | None = None) -> int:
    """Carry out a command, and return its exit status."""
    # Arrow's own pool reserves a gigabyte of address space, which matters under a memory cap.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        with _stopping_on_sigterm(), compile_notice():
            return _dispatch(sys.argv[1:] if words is None else words)
    except (InputError, HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        notify(f"Error: {secrets.scrubbed(str(error) or str(error.__cause__))}")
        return 1
    except KeyboardInterrupt as stop:
        return 128 + (stop.signal_number if isinstance(stop, Interrupted) else signal.SIGINT)
    except Exception:  # From the user's own code, or a fault of ours: either way the traceback is needed.
        notify(secrets.scrubbed(traceback.format_exc()))
        return 1


def _dispatch(words: Sequence[str]) -> int:
    parser = flag_parser()
    parser.prog = "hyopt"
    if "--version" in words:
        show(f"hyopt {versions()['hyopt']}")
        return 0
    flags, unknown = parser.parse_known_intermixed_args(words)
    if unknown or flags.config_path or flags.experimental_rerun or flags.shell_completion:
        flag = unknown[0] if unknown else "--config-path, --experimental-rerun or --shell-completion"
        raise InputError(f"hyopt has no flag {flag}. Write key=value; see --help.")
    typed = [as_typed(word) for word in flags.overrides]
    saved = _saved_run(typed, flags.multirun)
    config_dir = flags.config_dir and Path(flags.config_dir).absolute()
    typed = [each for each in typed if each.key_or_group != "resume"]
    with chdir(saved.directory) if saved else nullcontext():
        load_components()
        forget_problems()
        composer = Composer(typed, flags.config_name or "config", config_dir, saved.config if saved else None)
        is_sweep = not saved and not tuning.is_tuning(composer) and (flags.multirun or composer.is_sweep)
        if _inform(flags, composer, is_sweep):
            return 0
        if is_sweep:
            return _run_sweep(composer, shlex.join(["python", "-m", "hyopt", *map(secrets.masked, words)]))
        return _run_setting(composer, saved)


def _saved_run(typed: list[Override], multirun: bool) -> SavedRun | None:
    for each in typed:
        if each.key_or_group == "resume" and each.value() is not None:
            if multirun or each.is_sweep_override():
                raise InputError("resume takes one run's folder. To continue a sweep, run its command again.")
            return SavedRun(Path(str(with_names_kept(each).value())))
    return None


def _run_sweep(composer: Composer, command: str) -> int:
    planned = plan.plan_settings(composer)
    about = {"plan": plan.digest_of(planned), "command": command, "version": versions()["hyopt"]}
    return SweepDriver(*plan.sweep_jobs(composer, planned, about)).run(composer.master, about)


def _only_spec(composer: Composer) -> RunSpec:
    point = tuning.over_instances(composer) if tuning.is_tuning(composer) else _only_point(composer)
    check_keys(point.config)
    spec = RunSpec(point.config)
    check_use(composer.must_be_used(point), [spec])
    return spec


def _only_point(composer: Composer) -> SweepPoint:
    for each in composer.typed:
        if each.is_sweep_override():
            raise InputError(
                f"{each.input_line} gives several values. Add -m to sweep them, or write a list as [a,b]."
            )
    return SweepPoint(composer.config(composer.typed), composer.typed, None)


def _show_settings(composer: Composer, is_sweep: bool, package: str | None) -> None:
    """What would be in effect, as a YAML document for each of the command's settings."""
    specs = [each.spec for each in plan.plan_settings(composer)] if is_sweep else [_only_spec(composer)]
    documents = []
    for spec in specs:
        if isinstance(spec, InputError):
            raise spec
        command = spec.command.model_dump(mode="json", exclude={"grids"})
        left_open = {key: None for key, part in spec.parts.items() if part is None}
        whole = hoisted(spec.in_effect) | {"tracking": spec.tracking.settings()} | command | left_open
        documents.append(whole.get(package or "", whole))
    show(yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True).rstrip())


def _run_setting(composer: Composer, saved: SavedRun | None) -> int:
    has_launcher = composer.master.hydra.runtime.choices["hydra/launcher"] != "basic"
    if has_launcher and not tuning.is_tuning(composer):
        raise InputError("A launcher runs the jobs of a sweep. Add -m.")
    spec = _only_spec(composer)
    config = spec.builder.config
    if saved:
        job = saved.job(config, spec)
    elif spec.command.sweep and spec.task.tracked:
        raise InputError("sweep names a sweep. Add -m.")
    else:
        seeds, folder = list(spec.command.seeds), composer.folder("run", config)
        refuse_taken(folder, [*OWN_NAMES, *(f"seed_{seed}" for seed in seeds if len(seeds) > 1)])
        identity = spec.key, spec.fingerprint, users_code(config)
        job = Job(config, spec.label, str(folder), seeds, len(seeds) > 1, *identity)
    if len(job.seeds) == 1:
        return run_single(job, spec, partial(tuning.launch, composer.master) if has_launcher else None)
    if not spec.task.tracked:
        raise InputError(f"repeats is not used by {spec.task.label()}. Remove it.")
    return SweepDriver([(job, spec)], Path(job.folder)).run(composer.master, {})


def _inform(flags: Namespace, composer: Composer, is_sweep: bool) -> bool:
    """Answer a flag that asks for information, and tell whether there was one."""
    if flags.help:
        show(usage(composer))
    elif flags.cfg == "job":
        _show_settings(composer, is_sweep, flags.package)
    elif flags.cfg:
        composer.hydra.show_cfg(composer.name, composer.structural, "hydra", flags.package, flags.resolve)
    elif flags.hydra_help:
        composer.hydra.hydra_help(composer.name, flag_parser(), Namespace(overrides=[]))
    elif flags.info in ("all", "config"):  # Hydra would print a password that a config file holds.
        raise InputError("Use --cfg job for the config, or --info with defaults, plugins or searchpath.")
    elif flags.info:
        composer.hydra.show_info(flags.info, composer.name, composer.structural)
    else:
        return False
    return True


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """Outside a search too, SIGTERM unwinds as Ctrl-C does, and so takes workers and servers down with it."""

    def stop(number: int, _: object) -> None:
        raise Interrupted(number, None)

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
