"""Registering all that is built in, with the command line's own tasks."""

import pkgutil
from importlib import import_module
from pathlib import Path

from hyopt.app import tasks
from hyopt.app.config.plugins import make_importable


def load_components() -> None:
    """This also makes the working directory importable, as `python -m` does."""
    import_module("hyopt.catalog")
    for module in pkgutil.iter_modules(tasks.__path__):
        import_module(f"{tasks.__name__}.{module.name}")
    make_importable(Path.cwd())
