"""Parallel annealing."""

import math
from dataclasses import dataclass
from functools import partial

from pydantic import Field

from hyopt.algorithms.composite.teams import Team, TeamState
from hyopt.algorithms.local.annealing import Annealing, AnnealingState
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register, slot
from hyopt.operators.moves.proposals import Simultaneous


@register("algo", "chains")
class Chains(Team):
    """Annealing chains that all restart from the best one's state at the end of each epoch.

    With as many epochs as the schedule has levels, which is the default, that is at each temperature.
    """

    source = "Fouskakis and Draper, section 3.2.4"
    member: Annealing = slot("sa")
    epochs: int = Field(100, ge=1, le=100_000, description="The parts of the run, between which chains meet.")

    def meet(self, state: TeamState, evaluator: Evaluator) -> None:
        walkers = [chain.walker for chain in state.members if chain.walker.placed]
        best = max(walkers, key=lambda walker: walker.cursor.value, default=None)
        restarts = [
            partial(chain.walker.place, best.x)
            for chain, fork in zip(state.members, evaluator.forks, strict=True)
            if best and chain.walker is not best and not fork.stopped
        ]
        evaluator.together(restarts)


@dataclass
class SwitchingState(TeamState):
    single: AnnealingState | None = None
    switched: bool = False
    accepted: int = 0
    steps: int = 0


@register("algo", "switching")
class Switching(Chains):
    """Parallel chains while most proposals pass, then one chain with simultaneous proposals."""

    switch_at: float = Field(0.1, gt=0, le=1, description="The acceptance rate under which it switches.")

    def start(self, evaluator: Evaluator) -> SwitchingState:
        return SwitchingState(super().start(evaluator).members, single=self._single().start(evaluator))

    def advance(self, state: SwitchingState, evaluator: Evaluator) -> None:  # type: ignore[override]
        assert state.single
        if not state.switched:
            super().advance(state, evaluator)
        elif state.single.walker.placed:
            self.member.advance(state.single, evaluator)
        else:
            chain = max(state.members, key=lambda chain: chain.walker.cursor.value)
            state.single.hot, state.single.cold = chain.hot, chain.cold
            state.single.precooling = chain.precooling
            state.single.walker.place(chain.walker.x)
            self.member.follow_schedule(state.single, evaluator, int(chain.thermostat.state.level))

    def state_after_stall(self, state: SwitchingState, evaluator: Evaluator) -> TeamState:  # type: ignore[override]
        if not (state.switched and state.single):
            return super().state_after_stall(state, evaluator)
        self.member.begin(state.single, evaluator.sample(1)[0])
        self.member.follow_schedule(state.single, evaluator)
        return state

    def meet(self, state: SwitchingState, evaluator: Evaluator) -> None:  # type: ignore[override]
        super().meet(state, evaluator)
        accepted = int(sum(chain.thermostat.state.accepted for chain in state.members))
        steps = sum(fork.steps for fork in evaluator.forks)
        cooling = all(
            not math.isnan(chain.limit) and chain.thermostat.state.level > 0 for chain in state.members
        )
        state.switched = cooling and accepted - state.accepted < self.switch_at * (steps - state.steps)
        state.accepted, state.steps = accepted, steps

    def _single(self) -> Annealing:
        return self.member.replace(proposal=Simultaneous(size=self.workers))
