"""The algorithm protocol, and how open slots are filled for a problem."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

from hyopt.core.arrays import Array, Floats
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import Component, build, slot_default, slots
from hyopt.core.spaces import Space


class Part(Component):
    """An algorithm or an operator. A slot that is left at None is filled once the problem is known."""

    def resolved(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Self:
        """Check against the problem, and fill the slots of this part and of those inside it.

        A slot takes the first of: `chosen` for its group, what it holds, the problem's advice,
        its declared default, `default_for`.
        """
        chosen, space = chosen or {}, space or problem.space
        self.check(problem, space)
        parts: dict[str, Any] = {}
        for key, group in slots(type(self)).items():
            slot_space = self.space_of(key, space, parts)
            choice, default = getattr(self, key), slot_default(type(self), key)
            if group != "algo":
                advised = problem.advice.choices().get(group) if slot_space is problem.space else None
                choice = chosen.get(group) or choice or advised
            if choice := choice or default or self.default_for(key, problem, slot_space):
                parts[key] = build(group, choice).resolved(problem, chosen, slot_space)
        return self.model_copy(update=parts) if parts else self

    def check(self, problem: Problem, space: Space) -> None:
        """Refuse a problem that this part does not fit."""
        self.check_space(space)

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        """The default of a slot that declares none, because it depends on the problem."""
        return None

    def space_of(self, key: str, space: Space, earlier: Mapping[str, Any]) -> Space:
        """The space in which a slot's part works, given the parts of the earlier slots."""
        return space

    def parts(self) -> Iterator[Part]:
        """This part and all inside it."""
        yield self
        for key in slots(type(self)):
            if part := getattr(self, key):
                yield from part.parts()


class Algorithm(Part):
    """A search method: frozen settings, and a state that `advance` moves on.

    The state is a dataclass of arrays, numbers, lists, walkers and other states, which is what lets runs
    be checkpointed. All random numbers come from `evaluator.rng`.
    """

    group: ClassVar[str] = "algo"
    own_replicates: ClassVar[bool] = False
    """Whether the method allots replicates itself, so that the `noise` group does not apply."""
    default_noise: ClassVar[str] = "adaptive"
    """The rule for replicates, where the run names none."""

    def check(self, problem: Problem, space: Space) -> None:
        super().check(problem, space)
        problem.advice.check()

    @abstractmethod
    def start(self, evaluator: Evaluator) -> Any:
        """Make the state. This must not evaluate: a resumed run also starts here."""

    @abstractmethod
    def advance(self, state: Any, evaluator: Evaluator) -> None:
        """Take one step, such as a generation, or more while `evaluator.running`."""

    def adopt(self, state: Any, solution: Array, value: float) -> None:
        """Take note of a new best solution that another method of a portfolio has found. This must not evaluate."""

    def state_after_stall(self, state: Any, evaluator: Evaluator) -> Any:
        """The state with which to use the rest of the budget after a stall."""
        return self.start(evaluator)

    def ranking(self, state: Any, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        """The best solutions and their values, if the method knows them better than the evaluator does."""
        return None

    def account(self, state: Any, evaluator: Evaluator) -> str:
        """What the method has done, in one line for the result."""
        return self.name or type(self).__name__

    def default_budget(self, problem: Problem) -> Budget:
        """The budget of a run that names none. Advice for cheap moves is no use to whole evaluations."""
        advice = None if problem.cheap_moves else problem.advice.budget
        return build("budget", advice) if advice else Evaluations()

    def free_steps(self) -> int:
        """So many steps in a row without an evaluation mean that the search has stalled."""
        return 50_000

    def truth_replicates(self) -> int | None:
        """The replicates for each solution, if the method's ranking is the truth and so ignores the seed."""
        return None
