"""Importing users' plug-ins, and noticing when their code changes."""

import site
import sys
from importlib import import_module
from pathlib import Path

from hyopt.analysis.records import flattened
from hyopt.app.config.overrides import Config
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError


def load_plugins(names: object) -> None:
    """Import modules, given by name or as .py files."""
    for name in names if isinstance(names, list) else filter(None, [names]):
        _load(str(name))


def users_code(config: Config) -> dict[str, str]:
    """A digest of each of the user's own Python files, loaded or named, by its path within the project."""
    installed = (sys.prefix, sys.base_prefix, site.getusersitepackages())
    files = [
        str(getattr(module, "__dict__", {}).get("__file__"))  # Lazy modules would load on a plain getattr.
        for name, module in sorted(sys.modules.items())
        if name.partition(".")[0] not in ("hyopt", "__main__", "__mp_main__")
    ]
    files += [str(value).rpartition(":")[0] for value in flattened(config).values()]
    own = [Path(file) for file in files if file.endswith(".py") and not file.startswith(installed)]
    paths = [path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path for path in own]
    return {str(path): digest(path.read_bytes()) for path in paths if path.is_file()}


def changed_files(code: dict[str, str]) -> list[str]:
    """The files of an earlier `users_code` that now have other content."""
    return [
        name for name, was in code.items() if Path(name).is_file() and digest(Path(name).read_bytes()) != was
    ]


def _load(name: str) -> None:
    path = Path(name)
    is_file = path.suffix == ".py"
    if is_file:
        if not path.is_file():
            raise InputError(f"The plug-in {name} does not exist.")
        make_importable(path.resolve().parent)  # Imported by name, its classes can travel to other processes.
    module_name = path.stem if is_file else name
    if not all(part and "/" not in part for part in module_name.split(".")):
        raise InputError(f"plugins={name} is neither a module's name nor a .py file.")
    try:
        source = getattr(import_module(module_name), "__file__", None)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise InputError(f"The plug-in {name} cannot be imported. Give a module or a .py file.") from None
    if is_file and not (source and path.samefile(source)):
        raise InputError(f"The plug-in {name} has the name of another module. Rename the file.")


def make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
