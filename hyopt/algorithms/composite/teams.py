"""Teams: copies of another algorithm that work side by side, on equal shares of the budget."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import Population, PopulationMethod
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import register, slot
from hyopt.core.run import clock
from hyopt.operators.genetic.replacements import best_first

_MEETING_SHARE = 0.1
"""Under a time budget, workers skip meetings so that these take about this share of it at most."""


@dataclass
class TeamState:
    members: list[Any]
    epoch: int = 0


class Team(Algorithm):
    """Workers meet only at fixed shares of their budgets, so the number of threads never changes a result."""

    member: Algorithm
    workers: int = Field(4, ge=1, le=1024, description="The copies, which share the run's threads.")
    epochs: int = Field(20, ge=1, le=100_000, description="The parts of the run, between which workers meet.")

    def meet(self, state: TeamState, evaluator: Evaluator) -> None:
        """What the workers exchange at the end of an epoch."""

    def default_budget(self, problem: Problem) -> Budget:
        return self.member.default_budget(problem)

    def free_steps(self) -> int:
        return self.member.free_steps()

    def start(self, evaluator: Evaluator) -> TeamState:
        refuse_team(self, self.member)
        return TeamState([self.member.start(fork) for fork in evaluator.fork(self.workers)])

    def advance(self, state: TeamState, evaluator: Evaluator) -> None:
        end = (state.epoch + 1) / self.epochs if state.epoch + 1 < self.epochs else math.inf
        evaluator.run_forks(
            self.member.advance, state.members, end, partial(self._end_epoch, state, evaluator)
        )

    def state_after_stall(self, state: TeamState, evaluator: Evaluator) -> TeamState:
        for index, fork in enumerate(evaluator.forks):
            if fork.carry_on() and not fork.stopped:
                state.members[index] = self.member.state_after_stall(state.members[index], fork)
        return state

    def _end_epoch(self, state: TeamState, evaluator: Evaluator) -> None:
        budget, started = evaluator.budget, clock.wall()
        self.meet(state, evaluator)
        state.epoch += 1
        if budget.timed:  # On a large problem, so many meetings could take all the time.
            state.epoch += int((clock.wall() - started) / _MEETING_SHARE / budget.limit * self.epochs)


def refuse_team(outer: Algorithm, inner: Algorithm) -> None:
    if isinstance(inner, Team) or inner.own_replicates:
        raise InputError(
            f"{inner.label()} cannot run inside {outer.label()}. Run it alone, or choose another."
        )


@register("algo", "independent")
class Independent(Team):
    """Independent searches from different starts, of which the best wins."""

    source = "Fouskakis and Draper, section 5.2.3"
    member: Algorithm = slot("tabu")


@register("algo", "islands")
class Islands(Team):
    """Populations that evolve apart, and exchange members at the end of each epoch."""

    source = "Fouskakis and Draper, section 4.4.9"
    member: PopulationMethod = slot("ga")
    migration: Literal["best", "random"] = Field(
        "best", description="The best members of all go to every island, or random ones go to the next."
    )
    migrants: int = Field(1, ge=1, description="The members that each island takes in place of its worst.")

    def meet(self, state: TeamState, evaluator: Evaluator) -> None:
        islands: list[Population] = [island for island in state.members if len(island.members)]
        if len(islands) < 2:
            return
        members = np.concatenate([island.members for island in islands])
        values = np.concatenate([island.values for island in islands])
        homes = np.repeat(np.arange(len(islands)), [len(island.values) for island in islands])
        for index, island in enumerate(islands):
            if self.migration == "best":
                arrivals = best_first(values)[: self.migrants]
                arrivals = arrivals[homes[arrivals] != index]
            else:
                neighbors = np.flatnonzero(homes == (index - 1) % len(islands))
                arrivals = evaluator.rng.permutation(neighbors)[: self.migrants]
            places = best_first(island.values)[::-1][: len(arrivals)]
            arrivals = arrivals[: len(places)]
            island.members[places], island.values[places] = members[arrivals], values[arrivals]
