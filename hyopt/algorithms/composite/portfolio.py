"""Several methods that take turns, so that the budget goes to those that progress."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, field_serializer, field_validator, model_validator

from hyopt.algorithms.composite.teams import refuse_team
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.arrays import Flags, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import build, register
from hyopt.core.spaces import Space

_CHARGE_PER_STEP = 0.01
"""Steps that only look values up cost no evaluation, yet must not keep the turn for ever."""


@dataclass
class PortfolioState:
    members: list[Any]
    charges: Floats
    """What each member has been charged, over its share. The lowest has the next turn."""
    resting: Flags
    known: Floats
    """The best value of the run when each member last had a turn."""
    spent: Floats
    """The evaluations of each member."""
    finder: int = -1
    """The member that found the best solution."""
    member: int = -1
    """The one whose turn it is, or -1 between turns."""
    first_step: int = 0
    first_evaluation: int = 0


@register("algo", "portfolio")
class Portfolio(Algorithm):
    """Methods take turns, and the next goes to the one that has spent least in vain for its share.

    A turn that improves the run's best is charged at a `discount`, so a method keeps most of the budget while it
    progresses. The others are offered each new best, and one that has finished or stalled rests until then.
    """

    members: list[Any] = Field(
        ["sa", "ga"], min_length=1, validate_default=True, description="The methods. The first begins."
    )
    shares: list[PositiveFloat] | None = Field(
        None, description="How the members split the budget while none progresses; equally by default."
    )
    turn: float = Field(10, gt=0, le=1e9, description="The steps of a turn, for each entry of a solution.")
    opening: int = Field(0, ge=0, description="The least steps of the very first turn.")
    discount: float = Field(0.03, gt=0, le=1, description="The share of a successful turn that is charged.")

    @field_validator("members")
    @classmethod
    def _build_members(cls, members: list[Any]) -> list[Algorithm]:
        return [build("algo", member) for member in members]

    @field_serializer("members")
    def _members_settings(self, members: list[Algorithm]) -> list[dict[str, Any]]:
        return [member.settings() for member in members]

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if self.shares and len(self.shares) != len(self.members):
            raise InputError(f"algo.shares needs {len(self.members)} numbers, one for each member.")
        for member in self.members:
            refuse_team(self, member)
        return self

    def resolved(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Self:
        return self.model_copy(
            update={"members": [part.resolved(problem, chosen, space) for part in self.members]}
        )

    def parts(self) -> Iterator[Part]:
        yield self
        for member in self.members:
            yield from member.parts()

    def free_steps(self) -> int:
        return max(member.free_steps() for member in self.members)

    def start(self, evaluator: Evaluator) -> PortfolioState:
        count, members = len(self.members), [member.start(evaluator) for member in self.members]
        return PortfolioState(
            members, np.zeros(count), np.zeros(count, bool), np.full(count, -np.inf), np.zeros(count)
        )

    def advance(self, state: PortfolioState, evaluator: Evaluator) -> None:
        if state.member < 0:
            self._open_turn(state, evaluator)
        last_step = max(state.first_step + math.ceil(self.turn * evaluator.space.length), self.opening)
        with evaluator.until(step=last_step):
            evaluator.run_slice(self.members[state.member].advance, state.members[state.member])
        end = evaluator.stall if evaluator.stalled else evaluator.finish
        state.resting[state.member] = evaluator.carry_on()
        if state.resting[state.member] or evaluator.steps >= last_step:
            self._close_turn(state, evaluator)
        if state.resting.all():
            end()

    def account(self, state: PortfolioState, evaluator: Evaluator) -> str:
        spent, finder = state.spent.copy(), state.finder
        if state.member >= 0:
            spent[state.member] += evaluator.evaluations - state.first_evaluation
            finder = state.member if evaluator.best()[1] > state.known[state.member] else finder
        names = [member.name or type(member).__name__ for member in self.members]
        parts = [f"{name} {count:,.0f}" for name, count in zip(names, spent, strict=True) if count]
        found = f"; {names[finder]} found the best" if finder >= 0 else ""
        return f"portfolio (evaluations: {', '.join(parts)}{found})"

    def _open_turn(self, state: PortfolioState, evaluator: Evaluator) -> None:
        state.member = member = int(np.where(state.resting, np.inf, state.charges).argmin())
        state.first_step, state.first_evaluation = evaluator.steps, evaluator.evaluations
        solution, value = evaluator.best()
        if solution is not None and value > state.known[member]:
            self.members[member].adopt(state.members[member], solution, value)
            state.known[member] = value

    def _close_turn(self, state: PortfolioState, evaluator: Evaluator) -> None:
        member, value = state.member, evaluator.best()[1]
        spent = evaluator.evaluations - state.first_evaluation
        state.spent[member] += spent
        charge = spent + _CHARGE_PER_STEP * (evaluator.steps - state.first_step)
        if value > state.known[member]:
            state.known[member], state.finder, charge = value, member, self.discount * charge
            woken = state.resting & (state.known < value)
            # A member earns nothing by resting, or it would take many turns in a row.
            state.charges[woken] = np.maximum(state.charges[woken], state.charges[member])
            state.resting[woken] = False
        state.charges[member] += charge / (self.shares[member] if self.shares else 1)
        state.member = -1


def portfolio_of(*members: tuple[Any, float]) -> dict[str, Any]:
    """The settings of a portfolio, from each member and its share."""
    methods, shares = zip(*members, strict=True)
    return {"name": "portfolio", "members": [*methods], "shares": [*shares]}
