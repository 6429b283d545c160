"""From overrides to plain configs, one for each point of a sweep."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from hyopt.app.config import hydra_internals
from hyopt.app.config.instances import instance_overrides
from hyopt.app.config.overrides import Config, apply, as_typed, escaped, merged, parsed, with_names_kept
from hyopt.app.config.plugins import load_plugins
from hyopt.app.tracking import secrets
from hyopt.core import registry
from hyopt.core.errors import InputError, unknown_name

PRESET_GROUPS = ("task", "problem", "algo", "tracking")
"""The groups that conf/config.yaml chooses."""
MAX_POINTS = 1_000_000


class SweepPoint(NamedTuple):
    """One combination of a sweep's overrides."""

    config: Config
    overrides: list[Override]
    grid: str | None


class Composer:
    """Composes a command's configs.

    A composition by Hydra takes as long as a short run, so a sweep shares one between all the points that
    differ only in values, or in options whose YAML file leaves a component at its defaults.
    """

    def __init__(
        self,
        typed: list[Override],
        name: str = "config",
        folder: Path | None = None,
        saved: Config | None = None,
    ) -> None:
        fixed = [each for each in typed if not each.is_sweep_override()]
        load_plugins(next((each.value() for each in fixed if each.key_or_group == "plugins"), None))
        self.typed, self.name, self._saved = [*map(with_names_kept, typed)], name, escaped(saved)
        self.fixed = fixed = [each for each in self.typed if not each.is_sweep_override()]
        if folder and not folder.is_dir():
            raise InputError(f"The config folder {folder} does not exist.")
        open_groups = [{group: None} for group in registry.groups() if group not in PRESET_GROUPS]
        ConfigStore.instance().store("open_groups", {"defaults": open_groups})
        self.hydra = hydra_internals.start(folder)
        self._loader = self.hydra.config_loader
        self._groups = set(self._loader.list_groups("")) - {"hydra"}
        self._compositions: dict[tuple[str, ...], tuple[DictConfig, Config]] = {}
        self._plain: dict[tuple[str, str], bool] = {}
        self.structural = [each.input_line or "" for each in fixed if self._is_structural(each)]
        self.master, base = self._composed(self.structural)
        _refuse_unsupported(self.master.hydra)
        HydraConfig.instance().set_config(self.master)
        load_plugins((saved or base).get("plugins"))
        self.shared = self.config(fixed, resolve=False)
        """What all points have in common."""

    @property
    def is_sweep(self) -> bool:
        has_many = self.shared.get("grids") or instance_overrides(self.shared)
        return bool(has_many) or self.master.hydra.mode == RunMode.MULTIRUN

    def points(self) -> Iterator[SweepPoint]:
        """Every combination of every grid. An override that is typed wins over a grid's."""
        params = OmegaConf.to_container(self.master.hydra.sweeper.get("params") or OmegaConf.create())
        assert isinstance(params, dict)
        for grid, values in (self.shared.get("grids") or {None: {}}).items():
            overrides = [as_typed(f"{key}={_written(value)}") for key, value in (params | values).items()]
            overrides = [copy.copy(each) for each in [*map(with_names_kept, overrides), *self.typed]]
            size = 1
            for each in overrides:
                each.config_loader = self._loader  # For `glob(*)`.
                if each.is_discrete_sweep():
                    size *= sum(1 for _ in zip(range(MAX_POINTS + 1), each.sweep_iterator(), strict=False))
            if size > MAX_POINTS:
                raise InputError(f"This sweep has over {MAX_POINTS:,} combinations. Split it into grids.")
            for lines in hydra_internals.combinations(overrides):
                chosen = [parsed(line) for line in lines]
                config = self.config(chosen)
                if not (instances := instance_overrides(config)):
                    yield SweepPoint(config, chosen, grid)
                for instance in instances:
                    one = [*(each for each in chosen if each.key_or_group != instance.key_or_group), instance]
                    yield SweepPoint(self.config(one), one, grid)

    def config(self, overrides: Sequence[Override], resolve: bool = True) -> Config:
        """The config for overrides of which none is a sweep."""
        choices = {each.key_or_group: each for each in overrides if self._is_choice(each)}
        lines = [each.input_line or "" for each in overrides if self._is_structural(each)]
        for group, choice in choices.items():
            current = self.master.hydra.runtime.choices.get(group)
            if not self._is_plain(group, str(choice.value())):
                lines.append(f"{group}={choice.value()}")
            elif current and not self._is_plain(group, current):
                lines.append(f"~{group}")
        config = copy.deepcopy(self._composed(lines)[1])
        for group, choice in choices.items():
            if self._is_plain(group, str(choice.value())):
                config[group] = merged(config.get(group), {"name": str(choice.value())})
        if self._saved:
            config = merged(copy.deepcopy(self._saved), {group: config[group] for group in choices})
        values = [each for each in overrides if not self._is_choice(each) and not self._is_structural(each)]
        for override in sorted(values, key=lambda each: each.key_or_group.count(".")):
            apply(override, config)
        if resolve and "${" in repr(config):
            config = OmegaConf.to_container(OmegaConf.create(config), resolve=True)  # type: ignore[assignment]
        if isinstance(tracking := config.get("tracking"), dict) and tracking.get("uri"):
            tracking["uri"] = secrets.conceal(str(tracking["uri"]))
        return config | {"grids": {}} if resolve else config

    def must_be_used(self, point: SweepPoint) -> list[str]:
        """The keys that are an error if nothing uses them.

        What a config file sets may go unused once the command line makes a choice of its own.
        """
        overridden = self._saved or any(self._is_choice(each) for each in self.fixed)
        overrides = self.typed if overridden else point.overrides
        keys = [
            each.key_or_group for each in overrides if not (each.is_delete() or self._is_structural(each))
        ]
        nodes = {} if overridden else {group: point.config.get(group) for group in registry.groups()}
        return keys + [
            f"{group}.{key}" for group, node in nodes.items() for key in node or {} if key != "name"
        ]

    def folder(self, kind: str, config: Config) -> Path:
        """Where `hydra.run.dir` or `hydra.sweep.dir` points."""
        with open_dict(self.master):
            self.master.merge_with(escaped(config))
        return Path(str(self.master.hydra[kind].dir))

    def _composed(self, lines: list[str]) -> tuple[DictConfig, Config]:
        key = tuple(line.replace("'", "") for line in lines)
        if key not in self._compositions:
            for override in map(parsed, lines):
                group, option = override.key_or_group, override.value()
                if "/" in group or group in self._groups:
                    options = self._loader.get_group_options(group)
                    if isinstance(option, str) and option not in options:
                        raise unknown_name(group, option, options)
            whole = self.hydra.compose_config(self.name, lines, RunMode.MULTIRUN)
            own = OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
            self._compositions[key] = whole, OmegaConf.to_container(own)  # type: ignore[assignment]
        return self._compositions[key]

    def _is_choice(self, override: Override) -> bool:
        """As in `crossover=hux`."""
        is_name = not isinstance(override.value(), dict | list | None) and not override.is_delete()
        return is_name and bool(registry.choices(override.key_or_group))

    def _is_structural(self, override: Override) -> bool:
        """As in `+experiment=study` or `hydra/launcher=joblib`."""
        key = override.key_or_group
        return override.is_hydra_override() or (key in self._groups and not registry.choices(key))

    def _is_plain(self, group: str, option: str) -> bool:
        """Whether an option only chooses a component. That of a plug-in has no file at all."""
        if (group, option) not in self._plain:
            found = hydra_internals.load_file(self.hydra, f"{group}/{option}")
            if found is None and option not in registry.choices(group):
                known = {*registry.choices(group), *self._loader.get_group_options(group)}
                raise unknown_name(group, option, known)
            self._plain[group, option] = found is None or (
                not found.defaults_list and found.config == {"name": option}
            )
        return self._plain[group, option]


def _refuse_unsupported(settings: DictConfig) -> None:
    """hyopt plans sweeps and starts runs itself, so these would silently do nothing."""
    sweeper = settings.runtime.choices["hydra/sweeper"] != "basic"
    asked = {
        "hydra.job.chdir": settings.job.chdir,
        "hydra.callbacks": settings.callbacks,
        "hydra/sweeper": sweeper,
    }
    if keys := [key for key, is_set in asked.items() if is_set]:
        raise InputError(f"hyopt does not support {' or '.join(keys)}. Remove it.")


def _written(value: object) -> str:
    """A YAML value in the syntax of overrides."""
    return "null" if value is None else str(value)
