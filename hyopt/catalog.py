"""The registry, with every built-in component in it."""

from importlib import import_module

from hyopt.core.registry import build, choices, groups, register

__all__ = ["build", "choices", "groups", "register"]

for _module in [
    "core.budget",
    "problems.selection.sources",
]:
    import_module(f"hyopt.{_module}")
