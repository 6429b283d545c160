"""A race over some instances, and a test of its winner on the others."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from pydantic import Field

from hyopt.algorithms.auto import Auto
from hyopt.algorithms.race.iterated import IteratedRace
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, digest
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.errors import InputError
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import Component
from hyopt.core.run.loop import RunLoop
from hyopt.tuning.problem import Performance
from hyopt.tuning.result import Tuned
from hyopt.tuning.runs import Launch, Run, RunValues
from hyopt.tuning.settings import check_space, point_of


class TuningOptions(Component):
    runs: int = Field(500, ge=10, le=1_000_000, description="The most runs of the race.")
    tests: int = Field(
        30, ge=1, le=100_000, description="Pairs of further runs, of the winner and the defaults."
    )
    unseen: int | None = Field(
        None, ge=0, description="The instances that are kept for the test, evenly spread; by default a third."
    )

    @classmethod
    def label(cls) -> str:
        return super().label() if cls.name else "a tuning"

    def split(self, count: int) -> tuple[list[int], list[int]]:
        """The instances of the race, and those of the test."""
        unseen = count // 3 if self.unseen is None else self.unseen
        if unseen >= count:
            raise InputError(
                f"unseen={unseen} leaves none of the {count:,} instances for the race. Lower it."
            )
        kept = [(2 * each + 1) * count // (2 * unseen) for each in range(unseen)]
        return [each for each in range(count) if each not in kept], kept


@dataclass(frozen=True)
class Tuner:
    """`base` is the method with its defaults, and with whatever the user has fixed."""

    base: Algorithm
    space: Parameters
    instances: Mapping[str, Problem]
    budget: Budget
    run_options: RunOptions
    options: TuningOptions

    @cached_property
    def problems(self) -> list[Problem]:
        return list(self.instances.values())

    def __post_init__(self) -> None:
        self.options.split(len(self.problems))
        check_space(self.base, self.problems[0], self.space)
        for problem in self.problems:
            self.base.resolved(problem)

    def task_for(self, run: Run) -> Callable[[], float]:
        """One run, in a form that can be sent to another process."""
        options, problem = self.run_options.replace(seed=run.seed), self.problems[run.instance]
        return partial(_best_value, problem, run.algorithm, self.budget, options, run.algorithm is self.base)

    def run(self, launch: Launch, seed: int, file: Path | None, watch: Callable[[float, str], None]) -> Tuned:
        """`watch` takes the share that is done, and a note."""
        import pandas as pd

        options, rng, names = self.options, np.random.default_rng(seed), list(self.instances)
        total = options.runs + 2 * options.tests
        shared = json.dumps([self.budget.settings(), self.run_options.replace(threads=None).settings()])
        contexts = [
            digest(shared, problem.fingerprint() if file else index)
            for index, problem in enumerate(self.problems)
        ]
        values_of = RunValues(
            launch, contexts, file, lambda done: watch(done / total, f"{done:,} of {total:,} runs")
        )
        seen, unseen = options.split(len(self.problems))
        first_seed = int(rng.integers(2**30))
        tests = _blocks(unseen or seen, options.tests, first_seed, rng)
        blocks = _blocks(seen, options.runs, first_seed + options.tests, rng)
        # The defaults go first, so that a fault in the budget or an instance shows before the race.
        defaults = values_of([Run(self.base, *block) for block in tests])
        if np.isnan(defaults).any():
            name = names[tests[np.isnan(defaults).argmax()][0]]
            raise InputError(
                f"{self.base.label()} finds no solution of {name} with its defaults. Try it alone."
            )

        performance = Performance(self.base, self.space, self.problems, blocks, values_of)
        # The winner's value is not reported. Its first two replicates are known, so re-scoring them is free.
        race = RunOptions(seed=seed, threads=1, top_k=1, rescore=2)
        budget, hooks = Evaluations(limit=options.runs), Hooks(start=self._start(rng))
        winner = performance.method(
            RunLoop(performance, IteratedRace(), budget, race, hooks).execute().ranking[0]
        )
        assert winner

        test = pd.DataFrame(tests, columns=["instance", "seed"])
        test["defaults"], test["tuned"] = defaults, values_of([Run(winner[0], *block) for block in tests])
        signs = [1 if self.problems[instance].maximize else -1 for instance, _ in tests]
        test["lead"] = (test["tuned"] - test["defaults"]) * signs + 0.0
        runs = pd.DataFrame(
            [*performance.rows.values()], columns=[*self.space.names, "instance", "seed", "value"]
        )
        for frame in (runs, test):
            frame["instance"] = [names[instance] for instance in frame["instance"]]
        return Tuned(winner[1], winner[0], runs, test, bool(unseen))

    def _start(self, rng: np.random.Generator) -> Array:
        """The defaults, with a random value wherever the space does not hold theirs."""
        drawn = self.space.decode(self.space.sample(rng, 1)[0])
        return self.space.checked(drawn | point_of(self.base.resolved(self.problems[0]), self.space), "start")


def _best_value(
    problem: Problem, algorithm: Algorithm, budget: Budget, options: RunOptions, must_run: bool
) -> float:
    if isinstance(algorithm, Auto):
        algorithm = algorithm.pick(problem, budget)
    try:
        return RunLoop(problem, algorithm, budget, options).execute().value
    except InputError:  # Some settings are refused only at the start, or find nothing feasible.
        if must_run:
            raise
        return math.nan


def _blocks(
    instances: list[int], count: int, first_seed: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """The instances over and over in a shuffled order, each time with a new seed."""
    order = islice(cycle(rng.permutation(instances).tolist()), count)
    return [(instance, first_seed + number) for number, instance in enumerate(order)]
