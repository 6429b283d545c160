"""A user's own objective as a problem."""

import copy
import inspect
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, Literal

import numpy as np

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Flags, Floats, Ints, digest
from hyopt.core.errors import InputError
from hyopt.core.evaluation.return_values import one_number, one_number_each
from hyopt.core.evaluation.violations_and_errors import Outcomes
from hyopt.core.jit.calls import native_address
from hyopt.core.local.python_deltas import DELTA_METHODS
from hyopt.core.moves import FLIP, REVERSE, STEP, SWAP, Move
from hyopt.core.parameters import Parameters
from hyopt.core.problem import Problem
from hyopt.core.registry import Choice
from hyopt.core.spaces import Space
from hyopt.problems.function.fingerprint import data_of, traits_of
from hyopt.problems.function.guard import Attempt, Guard
from hyopt.problems.function.native import native_values

_NEIGHBORHOODS = {
    "bits": {FLIP: "flip"},
    "permutations": {SWAP: "swap", REVERSE: "two_opt"},
    "integers": {STEP: "strides"},
    "reals": {STEP: "strides"},
    "subsets": {SWAP: "swap"},
    "categories": {STEP: "relabel", SWAP: "swap"},
}
_START_ATTEMPTS = 200
_ANNEALING_THEN_TABU = {"name": "relay", "first": "sa", "second": "tabu", "handover": 0.6}
"""Under a penalty on the number of ones every flip loses, and only tabu search still moves with purpose."""
_PAIRED_FLIPS = {
    "name": "mixture",
    "members": ["flip", "swap", {"name": "hamming", "size": 2}],
    "start": [1, 8, 1],
}
"""For rules such as "exactly ten" or "an even number", which every single flip breaks."""
_PROBED_FLIPS = 16
_LONGEST_TIMEOUT = 1e9
_BATCH = "A batch objective"


class Function(Problem):
    """Wraps a function of one solution, or of a batch of them. Each call gets its own copy of the array.

    In a space of `Parameters` a solution is a dict, and a batch a list of them.

    Parameters
    ----------
    objective
        `f(x)`, or `f(x, rng)` if it is noisy. It may be compiled with Numba. If it is an object with any of
        `flip_delta(x, i)`, `step_delta(x, i, new)`, `swap_delta(x, i, j)` and `reverse_delta(x, i, j)`,
        those moves are scored by the change that the method returns.
    batch
        Whether `x` is a matrix with a solution in each row, for which `f` returns a value each.
        A noisy batch function gets a list with one generator for each row.
    feasible, repair
        `feasible(x)` tells whether a solution may be scored; `repair(x)` returns one that may.
    constraints
        `g(x)` returns one number or several, which must all be at most 0. It is called with the objective, and
        how far they exceed 0 guides the search.
    on_error
        With "skip", an exception counts as a failed call, and the search goes on.
    timeout
        The seconds after which a call is given up, and counts as failed.
    """

    has_users_code = True

    def __init__(
        self,
        objective: Callable[..., Any],
        space: Space,
        *,
        maximize: bool = True,
        noisy: bool = False,
        batch: bool = False,
        feasible: Callable[[Array], Any] | None = None,
        repair: Callable[[Array], Any] | None = None,
        constraints: Callable[[Array], Any] | None = None,
        on_error: Literal["raise", "skip"] = "raise",
        timeout: float | None = None,
    ) -> None:
        if not callable(objective):
            raise InputError(f"The objective must be a function, not {type(objective).__name__}.")
        if not isinstance(space, Space):
            raise InputError(
                "The space must be hyopt.Bits, Subsets, Categories, Permutations, Integers, Reals or Parameters."
            )
        _check_arguments(objective, noisy)
        _check_guard(constraints, on_error, timeout)
        self.objective, self.space, self.maximize, self.noisy = objective, space, maximize, noisy
        self.whole_batches, self._feasible, self._repair = batch, feasible, repair
        self.constrained = bool(feasible or repair or space.needs_rounding)
        self._named = isinstance(space, Parameters)
        self._constraints, self.has_constraints = constraints, constraints is not None
        call = self._of_rows(objective)
        if self.has_constraints or on_error == "skip" or timeout is not None:
            attempt = Attempt(call, constraints and self._of_rows(constraints), batch, on_error == "skip")
            call = Guard(attempt, 1.0 if maximize else -1.0, timeout)
        self._call_through(call)
        self._offered = [
            name
            for kind, name in _NEIGHBORHOODS[space.kind].items()
            if hasattr(objective, DELTA_METHODS[kind])
        ]
        if self._offered and not noisy and call is objective:
            self.delta = partial(_delta, objective)

    def guarded(self, outcomes: Outcomes, executor: Executor | None) -> Function | None:
        if not isinstance(self._call, Guard):
            return None
        twin = copy.copy(self)
        twin._call_through(replace(self._call, outcomes=outcomes, executor=executor, warned=set()))
        return twin

    def _of_rows(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return partial(_decoding, function, self.space) if self._named else function

    def _call_through(self, call: Callable[..., Any]) -> None:
        self._call = call
        if not self.noisy and not self.whole_batches:
            self.value = call

    @cached_property
    def advice(self) -> Advice:  # type: ignore[override]
        algo: Choice | None = None
        neighborhood: Choice | None = None
        if self.delta and (offered := self._offered):
            algo = _ANNEALING_THEN_TABU if self.space.kind == "bits" else "sa"
            neighborhood = offered[0] if len(offered) == 1 else {"name": "mixture", "members": offered}
        if self.space.kind == "bits" and self._feasible and not self._repair and not self._allows_flips():
            neighborhood = _PAIRED_FLIPS
        return Advice(algo=algo, neighborhood=neighborhood)

    @property
    def native(self) -> int:  # type: ignore[override]
        return native_address(self.value, self.space.public_dtype)

    def values(self, solutions: Array) -> Floats:
        if self.whole_batches:
            return one_number_each(
                self._call(solutions.astype(self.space.public_dtype)), len(solutions), _BATCH
            ).copy()
        if not (address := self.native):
            return self._values_from_python(solutions)
        values = native_values(address, self._public(solutions))
        suspect = np.isnan(values)  # NaN may stand for an exception, which only a call from Python can raise.
        values[suspect] = self._values_from_python(solutions[suspect])
        return values

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        rows = solutions.repeat(counts, axis=0).astype(self.space.public_dtype)
        generators = (
            np.random.default_rng([stream, number])
            for stream, start, count in zip(streams.tolist(), first.tolist(), counts.tolist(), strict=True)
            for number in range(start, start + count)
        )
        if self.whole_batches:
            return one_number_each(self._call(rows, list(generators)), len(rows), _BATCH).copy()
        return np.array([one_number(self._call(row, rng)) for row, rng in zip(rows, generators, strict=True)])

    def repair(self, solutions: Array) -> Array:
        if isinstance(self.space, Parameters) and self.space.needs_rounding:
            solutions = self.space.clipped(solutions)
        if not self._repair or not len(solutions):
            return solutions
        rows = self._public(solutions)
        # A rule that returns nothing has changed its argument.
        repaired = [row if (fixed := self._repair(row)) is None else fixed for row in rows]
        return self.space.checked(repaired, "repair")

    def feasible(self, solutions: Array) -> Flags:
        if not self._feasible:
            return super().feasible(solutions)
        return np.array([bool(self._feasible(row)) for row in self._public(solutions)], dtype=bool)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        solutions, pending = self.space.sample(rng, count), np.arange(count)
        for attempt in range(_START_ATTEMPTS if self._feasible and not self._repair else 0):
            if not len(pending := pending[~self.feasible(solutions[pending])]):
                break
            solutions[pending] = self.space.sample(rng, len(pending))
            if attempt >= 5 and self.space.kind not in ("permutations", "subsets"):
                # Limits such as "at most two" leave only a corner, so move most entries to a bound.
                kept = rng.random((len(pending), self.space.length)) < self.space.length ** -rng.random(
                    (len(pending), 1)
                )
                solutions[pending] = np.where(
                    kept, solutions[pending], self.space.low if attempt % 3 else self.space.high
                )
        return solutions

    def describe(self, solution: Array) -> dict[str, Any]:
        return {"row": solution.tolist()} if self._named else {}

    def fingerprint(self) -> str:
        """The code of the functions and the data that they name, but not the files or services that they read."""
        functions = self._functions()
        return digest([self._kind(), *(part for function in functions for part in traits_of(function))])

    def traits(self) -> list[str]:
        return [self._kind(), *data_of(*self._functions())]

    def _functions(self) -> list[Any]:
        return [self.objective, self._feasible, self._repair, *[self._constraints] * self.has_constraints]

    def _kind(self) -> str:
        kind = super()._kind()
        if self.space.kind == "subsets":  # Its bounds do not show its size.
            return digest(kind, repr(self.space))
        return digest(kind, self.space.parameters) if isinstance(self.space, Parameters) else kind

    def _public(self, solutions: Array) -> Any:
        if self._named:
            return [self.space.decode(row) for row in solutions]
        return solutions.astype(self.space.public_dtype)

    def _values_from_python(self, solutions: Array) -> Floats:
        assert self.value
        return np.array([one_number(self.value(row.astype(self.space.public_dtype))) for row in solutions])

    def _allows_flips(self) -> bool:
        """Whether a feasible solution can be drawn, from which some single flip is feasible too."""
        rng = np.random.default_rng(0)
        solution = self.sample(rng, 1)
        if not self.feasible(solution)[0]:
            return False
        for bit in (0, 1):
            for position in rng.permutation(np.flatnonzero(solution == bit))[:_PROBED_FLIPS]:
                if self.feasible(solution ^ (np.arange(self.space.length) == position))[0]:
                    return True
        return False


def _decoding(function: Callable[..., Any], space: Space, x: Array, *rng: Any) -> Any:
    return function(space.decode(x) if x.ndim == 1 else [*map(space.decode, x)], *rng)


def _delta(objective: Any, x: Array, move: Move) -> float | None:
    name = DELTA_METHODS.get(move.kind, "")
    if not (method := getattr(objective, name, None)):
        return None
    if move.kind == FLIP:
        return one_number(method(x, move.i), name)
    return one_number(method(x, move.i, x.dtype.type(move.amount) if move.kind == STEP else move.j), name)


def _check_guard(constraints: Any, on_error: Any, timeout: Any) -> None:
    if constraints is not None and not callable(constraints):
        raise InputError("constraints must be one function g(x). It may return several numbers.")
    if on_error not in ("raise", "skip"):
        raise InputError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
    if timeout is not None and not (isinstance(timeout, Real) and 0 < float(timeout) <= _LONGEST_TIMEOUT):
        raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}. Or leave it out.")


def _check_arguments(objective: Callable[..., Any], noisy: bool) -> None:
    try:
        inspect.signature(objective).bind(*range(1 + noisy))
    except ValueError:
        return  # Some built-in functions have no signature.
    except TypeError:
        raise InputError("The objective must be f(x), or f(x, rng) together with noisy=True.") from None
