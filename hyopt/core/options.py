"""The settings of a run that belong neither to the problem nor to the algorithm."""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from hyopt.core.noise.rules import MAX_REPLICATES, Noise
from hyopt.core.registry import Component


class RunOptions(Component):
    """Settings that can be written in a config. Those left at None are chosen for the problem."""

    seed: int = Field(0, ge=0, description="Under an evaluation budget, it fixes the result.")
    threads: int | None = Field(
        None, ge=1, le=1024, description="By default all cores for built-in problems, and one for a function."
    )
    top_k: int = Field(20, ge=1, le=100_000, description="How many distinct solutions the result lists.")
    rescore: int | None = Field(
        None,
        ge=2,
        le=MAX_REPLICATES,
        description="Replicates for each finalist in each fresh batch, on top of the budget. By default 4 to 200.",
    )
    polish: bool = Field(
        True, description="End a choice of variables with add, drop and swap moves, on top of the budget."
    )
    store: bool | None = Field(
        None, description="Look repeated solutions up. By default on, unless the problem has move deltas."
    )
    on_stall: Literal["restart", "stop"] = Field(
        "restart", description="What a method does once it only looks values up: `restart` or `stop`."
    )
    noise: Noise | None = Field(
        None,
        description="The rule for replicates; by default `adaptive` or `fresh`.",
    )

    @classmethod
    def label(cls) -> str:
        return "a run"


@dataclass(frozen=True, eq=False)
class Status:
    """A run in progress, in the problem's own sign. `solution` is None until something is scored."""

    solution: Any
    value: float
    evaluations: int
    steps: int
    seconds: float
    progress: float
    violation: float = 0.0
    """Above 0 for as long as no solution meets the constraints. `value` is then NaN."""


@dataclass(frozen=True)
class Hooks:
    """What a caller attaches to a run."""

    start: Any = None
    """One solution or several to start from."""
    callback: Callable[[Status], object] | None = None
    """Called every `callback_every` steps, and at the end. A true answer stops the run."""
    callback_every: int | None = None
    watch: Callable[[Status], None] | None = None
    """Called about twenty times a second, for a progress bar."""
    executor: Executor | None = None
    checkpoint: Path | None = None
    """Where to save the state: every `checkpoint_seconds`, on a stop or an exception, and at the end."""
    checkpoint_seconds: float = 30.0
    checkpoint_at_end: bool = True
    """Whether to save a run that ends by itself, so that it can go on with a larger budget."""
    winner_only: bool = False
    """Whether only the solution matters. A noisy value is then that of the batch that chose it, and too high."""
    resume: Path | None = None
    """A checkpoint to continue from."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
