"""Tabu search, in its three phases."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.algorithms.local.base import LocalMethod
from hyopt.algorithms.local.tabu.fan import Fan
from hyopt.algorithms.local.tabu.kernel import NEVER, Memory, make_moves, new_memory
from hyopt.core.arrays import Array
from hyopt.core.evaluator import Evaluator
from hyopt.core.local.walker import Walker, go_back
from hyopt.core.registry import register, slot
from hyopt.operators.tabu.candidate_lists import Candidates, Shortlist
from hyopt.operators.tabu.rules import TabuRule


@dataclass
class TabuState:
    walker: Walker
    memory: Memory
    shortlist: Shortlist
    fan: Fan
    phase: str = "preliminary"
    left: int = 0
    """The moves that remain in the phase."""
    restarts: int = 0
    repetitions: int = 0


@register("algo", "tabu")
class TabuSearch(LocalMethod):
    """Tabu search: always move to the best neighbor, but do not undo a recent move unless that beats the best.

    A repetition is a preliminary search, an intensification from the best solution with an empty list, and a
    diversification from a random solution with the most frequent moves tabu. The printed algorithm lowers the
    aspiration level, which allows every move; here it is the best value so far. If all moves are tabu, the
    oldest is released.
    """

    source = "Fouskakis and Draper, Algorithm 5"
    tabu_rule: TabuRule = slot("dynamic", "`dynamic` by default, unless the problem advises another.")
    candidates: Candidates = slot("all")
    preliminary: int | None = Field(
        None, ge=1, description="Moves in the preliminary search; by default 2 spans."
    )
    intensification: int | None = Field(
        None, ge=0, description="Moves without a new best that end intensification; by default 1 span."
    )
    restarts: int = Field(5, ge=0, description="The most times that a new best restarts intensification.")
    diversification: int | None = Field(
        None, ge=0, description="Moves in diversification; by default 1 span: p moves, or 200p cheap ones."
    )
    repetitions: int | None = Field(
        None, ge=1, description="Stop after so many; by default at the budget's end."
    )

    def start(self, evaluator: Evaluator) -> TabuState:
        walker, memory = self.new_walker(evaluator), new_memory(evaluator.space)
        fan = Fan(*self.candidates.fan())
        return TabuState(walker, memory, self.candidates.shortlist(walker.grid), fan)

    def begin(self, state: TabuState, solution: Array) -> None:
        state.walker.place(solution, forget=True)
        state.phase, state.left, state.repetitions = "start", 0, 0
        _clear_list(state)

    def proceed(self, state: TabuState, evaluator: Evaluator) -> bool:
        walker, clock = state.walker, state.memory.clock
        if clock.window == len(state.memory.windows):
            self._plan_tenures(state, evaluator)
        if state.left == 0:
            return self._next_phase(state, evaluator)

        record, first_move = walker.cursor.best_value, clock.moves
        restartable = state.phase == "intensification" and state.restarts < self.restarts
        clock.left = min(state.left, state.fan.prepare(walker, state.memory))
        make_moves(walker, state.memory, state.shortlist, restartable)
        state.left -= int(clock.moves - first_move)
        state.fan.moves += int(clock.moves - first_move)
        if restartable and walker.cursor.best_value > record:
            state.restarts += 1
            self._intensify(state, evaluator)
        return False

    def _span(self, evaluator: Evaluator) -> int:
        return evaluator.space.length * (200 if evaluator.cheap_moves else 1)

    def _next_phase(self, state: TabuState, evaluator: Evaluator) -> bool:
        span = self._span(evaluator)
        if state.phase == "preliminary":
            state.phase, state.restarts = "intensification", 0
            self._intensify(state, evaluator)
        elif state.phase == "intensification":
            state.phase = "diversification"
            state.left = span if self.diversification is None else self.diversification
            if state.left:
                self._diversify(state, evaluator)
        else:
            state.repetitions += state.phase == "diversification"
            if self.repetitions and state.repetitions >= self.repetitions:
                return True
            state.phase, state.left = "preliminary", self.preliminary or 2 * span
        return False

    def _intensify(self, state: TabuState, evaluator: Evaluator) -> None:
        state.left = self._span(evaluator) if self.intensification is None else self.intensification
        if state.left:
            _clear_list(state)
            go_back(state.walker)

    def _diversify(self, state: TabuState, evaluator: Evaluator) -> None:
        memory = state.memory
        frequent = np.argsort(-memory.frequency, kind="stable")[: memory.windows[memory.clock.window, 0]]
        _clear_list(state)
        memory.since[frequent] = memory.clock.moves - 1 - np.arange(len(frequent))
        state.walker.place(evaluator.sample(1)[0])

    def _plan_tenures(self, state: TabuState, evaluator: Evaluator) -> None:
        memory = state.memory
        moves = memory.clock.moves + np.arange(len(memory.windows))
        memory.windows[:] = self.tabu_rule.windows(moves, evaluator.space.length, evaluator.rng)
        np.minimum(memory.windows[:, :2], state.walker.grid.cells - 1, out=memory.windows[:, :2])
        memory.clock.window = 0


def _clear_list(state: TabuState) -> None:
    state.memory.since[:] = NEVER
    state.fan.close()
