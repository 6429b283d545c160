"""`task=tune`: race a method's settings over instances, and write the winner as a preset."""

import math
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from pydantic import Field
from rich.text import Text

from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.config.problems import load_problem
from hyopt.app.folders import CONTINUED, write
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.app.tasks.solve import Solve
from hyopt.core.errors import InputError
from hyopt.core.options import RunOptions
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.reports.terminal import progress_bar
from hyopt.solving import operator_groups
from hyopt.tuning.runs import Run, launch_here
from hyopt.tuning.tuner import Tuner, TuningOptions

RUNS, JOBS, PRESET = "runs.jsonl", ".jobs", "tuned.yaml"


@register("task", "tune")
class Tune(Task, TuningOptions):
    """Race a method's settings over instances, and test the winner against the defaults."""

    uses = ("problem",)

    space: dict[str, Any] = Field(
        description="The settings to tune, each as `{integer: [5, 200], log: true}`, `{real: [0, 1]}` or "
        "`{choice: [hux, uniform]}`."
    )
    instances: list[dict[str, Any]] = Field(
        [], description="The problems. A folder, a pattern or several values in `problem` fill this in."
    )

    def choose(self, builder: ComponentBuilder, problem: Problem | None) -> dict[str, Any]:
        parts = Solve().choose(builder, problem)
        if parts.pop("start", None) is not None:
            raise InputError("start is not used by task=tune. Remove it.")
        if not any(map(builder.is_mentioned, operator_groups())):  # Then each instance advises its own.
            parts["algo"] = builder.build("algo")
        return parts

    def run(self, inputs: TaskInput) -> TaskOutput:
        parts = inputs.parts
        instances = dict(zip(_names(self.instances), map(load_problem, self.instances), strict=True))
        options = RunOptions(**{key: parts[key] for key in RunOptions.model_fields if key in parts})
        space = Parameters(_dotted(self.space))
        tuner = Tuner(parts["algo"], space, instances, parts["budget"], options, self)
        launch = partial(self._launch, inputs) if inputs.launch else partial(launch_here, tuner.task_for)
        try:
            with progress_bar("Tuning") as watch:
                tuned = tuner.run(launch, inputs.seed, inputs.folder / RUNS, watch)
        except (InputError, KeyboardInterrupt) as error:
            return TaskOutput({"best": {}}, error=error)  # Unlike a refused command, it can be resumed.

        folder = inputs.folder.parent if inputs.folder.name == CONTINUED else inputs.folder
        presets, preset = folder / "presets", tuned.preset().encode()
        write(presets / "algo" / PRESET, preset)
        usage = f"To use it: python -m hyopt --config-dir {shlex.quote(str(presets))} algo=tuned problem=..."
        tables = {"race.csv": tuned.runs, "test.csv": tuned.test}
        return TaskOutput(
            {"settings": {"tuned": tuned.settings}, "metrics": tuned.figures()},
            Text(f"{tuned}\n{usage}"),
            {PRESET: preset} | {name: table.to_csv(index=False).encode() for name, table in tables.items()},
        )

    def _launch(self, inputs: TaskInput, runs: Sequence[Run]) -> Iterator[tuple[int, float]]:
        assert inputs.launch
        shared = {key: value for key, value in inputs.config.items() if not isinstance(value, dict)}
        shared |= {key: inputs.parts[key].settings() for key in ("budget", "noise") if key in inputs.parts}
        shared |= {"task": {"name": "solve"}, "tracking": {"name": "none"}, "resume": None}
        configs = [
            shared
            | {"problem": self.instances[run.instance], "algo": run.algorithm.settings(), "seed": run.seed}
            for run in runs
        ]
        for index, record in inputs.launch(configs, inputs.folder / JOBS):
            ending = record["run"]
            if "traceback" in ending or ("error" in ending and runs[index].algorithm is inputs.parts["algo"]):
                raise InputError(f"A run failed, with details in {ending['folder']}: {ending['error']}")
            value = record["best"]["value"] if ending["status"] == "FINISHED" else None
            yield index, math.nan if value is None else value


def _names(instances: list[dict[str, Any]]) -> list[str]:
    """Each instance by the settings in which it differs from another, or else by its place."""
    varying = [key for key in instances[0] if any(each.get(key) != instances[0][key] for each in instances)]
    names = [
        " ".join(
            PurePath(each[key]).name if key == "file" and each.get(key) else f"{key}={each.get(key)}"
            for key in varying
        )
        for each in instances
    ]
    return (
        names
        if all(names) and len(set(names)) == len(names)
        else [str(place + 1) for place in range(len(names))]
    )


def _dotted(space: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Overrides nest `task.space.mutation.rate` inside `mutation`, which may be a parameter too."""
    flat: dict[str, Any] = {}
    for name, node in space.items():
        inner = (
            {key: each for key, each in node.items() if isinstance(each, dict)}
            if isinstance(node, dict)
            else {}
        )
        own = {key: each for key, each in node.items() if key not in inner} if inner else node
        flat |= ({prefix + name: own} if own or not inner else {}) | _dotted(inner, f"{prefix}{name}.")
    return flat
