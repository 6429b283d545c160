"""The text of --help, from the registry."""

import inspect
import textwrap

from hyopt.app.config.compose import Composer
from hyopt.app.config.keys import TOP_KEYS
from hyopt.core import registry

_EXAMPLES = """\
hyopt: stochastic optimisation, and the choice of variables that are worth their cost.

Usage: python -m hyopt [-m] [key=value ...]

  python -m hyopt                                  the simulated cohort, the recommended method
  python -m hyopt algo=ga crossover=hux algo.population=50
  python -m hyopt algo=sa schedule=logarithmic budget=cpu budget.limit=2 seed=7
  python -m hyopt problem=table problem.data=cases.csv problem.outcome=died problem.costs=costs.csv \\
      problem.payoff.false_negative=-140 problem.payoff.false_positive=-70
  python -m hyopt problem=tsp problem.file=pcb442.tsp budget=seconds budget.limit=5
  python -m hyopt -m algo=ga,sa,tabu crossover=hux,uniform repeats=30
  python -m hyopt task=compare                     report on the latest sweep
  python -m hyopt algo=sa --help                   the settings of a choice
"""
_FLAGS = {
    "-m, --multirun": "Sweep over comma-separated values; hydra/launcher=joblib uses all cores.",
    "--config-dir DIR": "Look for config files in DIR too.",
    "--cfg job": "Show the settings in effect instead of running.",
    "--hydra-help": "Hydra's other flags.",
}


def usage(composer: Composer) -> str:
    """The settings of the components that the command chooses or, if there are none, the overview."""
    typed = [each.key_or_group for each in composer.typed if not each.is_sweep_override()]
    named = [
        (group, composer.shared[group].get("name"))
        for group in typed
        if registry.choices(group) and group in composer.shared
    ]
    if kinds := [registry.choices(group)[name] for group, name in named if name in registry.choices(group)]:
        return "\n".join(map(_component, kinds))
    loader = composer.hydra.config_loader
    first = ["task", "problem", "algo", "budget"]
    groups = {
        group: ", ".join(sorted({*registry.choices(group), *loader.get_group_options(group)}))
        for group in dict.fromkeys([*first, *registry.groups()])
    }
    groups["+experiment"] = ", ".join(loader.get_group_options("experiment"))
    sections = {
        "Choices (group=name, then group.setting=value)": groups,
        "Keys": {key: field.description or "" for key, field in TOP_KEYS.items()},
        "Flags": _FLAGS,
    }
    return "\n".join([_EXAMPLES, *(_section(title, rows) for title, rows in sections.items())])


def _component(kind: type[registry.Component]) -> str:
    rows = {}
    for key, field in kind.model_fields.items():
        if (group := registry.slots(kind).get(key)) and group != "algo":
            rows[group] = ", ".join(registry.choices(group))
        else:
            default = (
                "" if field.default is None else f"Default: {field.get_default(call_default_factory=True)}."
            )
            rows[f"{kind.group}.{key}"] = (
                f"{field.description or ''} {'Required.' if field.is_required() else default}"
            )
    return _section(f"{kind.label()}: {inspect.cleandoc(kind.__doc__ or '')}\n", rows)


def _section(title: str, rows: dict[str, str]) -> str:
    width = max(map(len, rows), default=0) + 4
    lines = [
        textwrap.fill(
            text.strip() or "-", 110, initial_indent=f"  {key}".ljust(width), subsequent_indent=" " * width
        )
        for key, text in rows.items()
    ]
    return "\n".join([title, *lines, ""])
