"""What a search needs to know about a problem."""

from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, ClassVar

import numpy as np

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Flags, Floats, Ints, digest
from hyopt.core.evaluation.return_values import one_number
from hyopt.core.evaluation.threads import Workers
from hyopt.core.evaluation.violations_and_errors import Outcomes
from hyopt.core.jit.structs import Routine
from hyopt.core.moves import Move
from hyopt.core.registry import Component
from hyopt.core.spaces import Space
from hyopt.migrations.fingerprint import of_format_1


class Problem:
    """An objective over a space. Define `value`, `values` or, if noisy, `replicates`; the rest is optional.

    Methods take solutions as the rows of a matrix, and give values in the problem's own units and sign.
    A problem holds no state of a run, so runs and threads can share it.
    """

    space: Space
    maximize: bool = True
    noisy: bool = False
    constrained: bool = False
    """Whether `repair` and `feasible` apply."""
    has_constraints: bool = False
    """Whether there are graded constraints, so that values are merits: see `hyopt.core.constraints`."""
    thread_safe: bool = False
    """Whether evaluations release the GIL, so that runs should use every core by default."""
    optimum: float | None = None
    """The best possible value, where it is known."""
    advice: Advice = Advice()
    """Choices that suit this kind of problem, for the slots that users leave open."""
    value: Callable[[Array], float] | None = None
    """The exact value of one solution, for objectives that gain nothing from a batch."""
    delta: Callable[[Array, Move], float | None] | None = None
    """The change that a move would make to a solution's value, or None where a full evaluation is needed."""
    native: int = 0
    """The address of `value` as a C function of the solution's address and length, if it is compiled."""
    whole_batches: bool = False
    """Whether `values` should get each batch in one call, however long that takes."""
    shared_set_up: bool = False
    """Whether a solution's replicates in one call share a costly set-up, so that calls should not part them."""
    suggestions: int = 0
    """How many moves the problem's landscape can suggest at each position."""

    def values(self, solutions: Array) -> Floats:
        """The exact value of each solution."""
        if self.value is None:
            raise NotImplementedError(f"{type(self).__name__} must define value, values or replicates.")
        return np.array([one_number(self.value(row.astype(self.space.public_dtype))) for row in solutions])

    def guarded(self, outcomes: Outcomes, executor: Executor | None) -> Problem | None:
        """A copy for one run, if calls have more to tell than a value. It sends them to the executor itself."""
        return None

    def batch_scorer(self) -> Callable[[Array], Floats]:
        """`values` for one thread of one run, which may keep its set-up from batch to batch."""
        return self.values

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        """Noisy values: for each solution in turn, `counts` replicates from number `first` on.

        A replicate is a pure function of the solution, its stream (a 63-bit key) and its number, whatever
        else is in the batch. Solutions that share a stream share their random numbers.
        """
        raise NotImplementedError

    def compiled_replicates(self) -> Routine | None:
        """`replicates` for one solution, if kernels can call it: see `hyopt.core.jit.calls.call_replicates`."""
        return None

    def proxy(self, solutions: Array) -> Floats:
        """A stand-in for a noisy value that has no noise and costs about one replicate. It may be biased."""
        raise NotImplementedError

    @property
    def has_proxy(self) -> bool:
        return type(self).proxy is not Problem.proxy

    @property
    def has_users_code(self) -> bool:
        """Whether values come from code that is not hyopt's, whose cost and inputs are unknown."""
        is_ours = type(self).__module__.startswith("hyopt.")
        return not is_ours or any(callable(getattr(type(self), name, None)) for name in vars(self))

    def polish(
        self, finalists: Array, workers: Workers, seed: int, size: int, winner_only: bool
    ) -> tuple[Array, int]:
        """Order a noisy search's finalists, and improve on the first, in place of a batch of `size` replicates.

        Returns as many solutions, and the evaluations that it took.
        """
        raise NotImplementedError

    @property
    def has_polish(self) -> bool:
        return type(self).polish is not Problem.polish

    def overrides(self, method: Callable[..., Any]) -> bool:
        """Whether a subclass or the instance replaces a method, so that no short cut may pass it by."""
        return getattr(getattr(self, method.__name__), "__func__", None) is not method

    def repair(self, solutions: Array) -> Array:
        """Map each solution to a feasible one, leaving feasible ones as they are."""
        return solutions

    def feasible(self, solutions: Array) -> Flags:
        """Tell which repaired solutions may be scored."""
        return np.ones(len(solutions), dtype=bool)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Draw starting solutions."""
        return self.space.sample(rng, count)

    def promising(self) -> Array:
        """Feasible solutions that a race should read first, beside random ones."""
        return np.empty((0, self.space.length), self.space.dtype)

    def guess(self) -> Array | None:
        """A good solution from a quick heuristic."""
        return None

    def costs(self, solutions: Array) -> Floats:
        """A charge that is known exactly without an evaluation, and is already part of the value."""
        return np.zeros(len(solutions))

    def landscape(self) -> Any:
        """A fresh `hyopt.core.local.landscape.Landscape`, if the problem can score moves in compiled code."""
        return None

    @property
    def cheap_moves(self) -> bool:
        """Whether moves can be scored in compiled code."""
        return type(self).landscape is not Problem.landscape and not self.noisy and not self.constrained

    def local_optimizer(self) -> Any:
        """A fresh `hyopt.core.local.optimizer.LocalOptimizer`, if the landscape has a stronger climb of its own."""
        return None

    @property
    def has_local_optimizer(self) -> bool:
        """One that is inherited does not count beside a subclass's own landscape."""
        owner = next(kind for kind in type(self).__mro__ if {"landscape", "local_optimizer"} & {*vars(kind)})
        return self.cheap_moves and "local_optimizer" in vars(owner) and self.local_optimizer() is not None

    def describe(self, solution: Array) -> dict[str, Any]:
        """More fields for a solution in the result, such as the names of its variables."""
        return {}

    def inputs(self) -> dict[str, Any]:
        """The data that determine the values, beside the space and a subclass's own members."""
        return {name: value for name, value in vars(self).items() if name != "space"}

    def fingerprint(self) -> str:
        """A digest of the inputs and of the user's code. Truth tables and sweeps are matched by it."""
        return digest(self._kind(), sorted(self.inputs().items()), sorted(self._users_members().items()))

    def earlier_fingerprints(self) -> list[str]:
        """Those by which the files of earlier releases may name this problem."""
        return of_format_1(self)

    def has_fingerprint(self, stored: str | None) -> bool:
        return stored == self.fingerprint() or stored in self.earlier_fingerprints()

    def traits(self) -> list[str]:
        """`name=digest` for each piece of data, without the code. No run is resumed after one was replaced."""
        if self.overrides(Problem.fingerprint):
            return [self.fingerprint()]
        data = (self._users_members() | self.inputs()).items()
        return [self._kind(), *(f"{name}={digest(value)}" for name, value in data if not callable(value))]

    def _kind(self) -> str:
        return digest(self.space.kind, self.space.low, self.space.high, self.maximize, self.noisy)

    def _users_members(self) -> dict[str, Any]:
        classes = [kind for kind in type(self).__mro__[::-1] if not kind.__module__.startswith("hyopt.")]
        return {
            name: getattr(member, "fget", getattr(member, "__func__", member))
            for kind in classes
            for name, member in vars(kind).items()
            if not name.startswith("__") and name != "space"
        }


class ProblemSource(Component):
    """The settings from which the command line loads a problem."""

    group: ClassVar[str] = "problem"

    @abstractmethod
    def load(self) -> Problem:
        """Read or generate the problem."""
