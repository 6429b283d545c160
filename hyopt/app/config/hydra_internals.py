"""All that hyopt takes from Hydra's private modules, which another release of Hydra may move."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hydra import version
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path, get_args_parser
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from omegaconf import OmegaConf

from hyopt.app.config.keys import RUN_KEYS, defaults
from hyopt.core.registry import choices


class _Repository(ConfigRepository):
    """The files of conf/ show every default, but a value counts as set only where someone has changed it."""

    def load_config(self, config_path: str) -> Any:
        found: Any = super().load_config(config_path)
        if found and found.provider == "main":
            group, _, name = config_path.removesuffix(".yaml").partition("/")
            kind, written = choices(group).get(name), OmegaConf.to_container(found.config)
            for key, default in defaults(kind.model_fields if kind else {} if name else RUN_KEYS).items():
                if isinstance(written, dict) and written.get(key, ...) == default:
                    del found.config[key]
        return found


def flag_parser() -> ArgumentParser:
    """Hydra gives one flag a help that is no string, which argparse refuses in Python 3.14."""
    with patch.object(ArgumentParser, "_check_help"):
        return get_args_parser()


def start(folder: Path | None) -> Hydra:
    """Hydra with the files of conf/, and those of a user's folder."""
    version.setbase("1.3")
    path = create_config_search_path("pkg://hyopt.conf")
    if folder is not None:
        # Ahead of hyopt's own, so that a user's file with a built-in name is not silently ignored.
        path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="main"))
    GlobalHydra.instance().clear()
    hydra: Any = Hydra.create_main_hydra2("hyopt", path)
    hydra.config_loader.repository = _Repository(path)
    return hydra


def load_file(hydra: Hydra, path: str) -> Any:
    """One config file with its defaults list, or None."""
    return hydra.config_loader.repository.load_config(path)  # type: ignore[attr-defined]


def combinations(overrides: list[Override]) -> list[list[str]]:
    return BasicSweeper.split_arguments(overrides, None)[0]


def launcher_context(loader: Any) -> HydraContext:
    return HydraContext(loader, Callbacks())


def returned(job: JobReturn) -> Any:
    """A job's value, or the exception that the public property would raise."""
    return job._return_value


def failed_job(error: Exception) -> JobReturn:
    return JobReturn(status=JobStatus.FAILED, _return_value=error)
