"""The evaluations since a run's state was last copied.

A state can be saved only between steps. A run that resumes from it takes the same step again, and the journal
answers what was already paid for, so a step that was broken off loses nothing and changes no result.
"""

import copy
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.return_values import one_number, one_number_each
from hyopt.core.evaluation.violations_and_errors import Outcomes
from hyopt.core.problem import Problem
from hyopt.core.run.checkpoint import Entries
from hyopt.core.spaces import Space

_NO_REPLICATE = -1
"""The number of an exact value, or of a proxy's."""
_MAX_BYTES = 2**25
_FIRST_KEPT = 8
_Key = tuple[bytes, int, int]
_Request = tuple[Array, ...]
"""The arguments of `Problem.values` or `proxy`, or the four of `replicates`."""


class Calls(NamedTuple):
    """One row for each value of the objective, in the problem's own sign."""

    solutions: Array
    streams: Ints
    numbers: Ints
    values: Floats

    @classmethod
    def requested(cls, request: _Request) -> Calls:
        """The rows that a request asks for, with NaN for their values."""
        if len(request) == 1:
            count = len(solutions := request[0])
            return cls(solutions, np.zeros(count, int), np.full(count, _NO_REPLICATE), np.full(count, np.nan))
        solutions, streams, first, counts = request
        numbers = np.arange(counts.sum()) + np.repeat(first + counts - counts.cumsum(), counts)
        return cls(
            solutions.repeat(counts, 0), streams.repeat(counts), numbers, np.full(len(numbers), np.nan)
        )

    @classmethod
    def joined(cls, space: Space, parts: list[Calls]) -> Calls:
        none = cls.requested((np.empty((0, space.length), space.dtype),))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, rows: Any) -> Calls:
        return Calls(*(column[rows] for column in self))

    def request(self) -> _Request:
        """What asks for these rows, which are all replicates or none."""
        return self[:1] if _NO_REPLICATE in self.numbers else (*self[:3], np.ones_like(self.numbers))


class Journal:
    """Recording only appends to a list, so that any thread can do it, and quickly."""

    def __init__(self, problem: Problem, outcomes: Outcomes) -> None:
        self._space, self._noisy, self._outcomes = problem.space, problem.noisy, outcomes
        self.singles: list[tuple[bytes, float]] = []
        self.batches: list[tuple[_Request, Floats]] = []
        self._first = self._restored = Calls.joined(problem.space, [])
        self.unused: dict[_Key, list[int]] = {}
        """The rows of a restored journal that the run has not asked for again."""

    def first(self) -> Calls:
        """The run's first few evaluations. They lie far from its best, so they show other changes to a function."""
        if len(self._first.values) < _FIRST_KEPT:
            own = (batch for batch in self.batches[:] if len(batch[0]) > 1 or not self._noisy)
            recorded = self._table(self.singles[:_FIRST_KEPT], [*islice(own, _FIRST_KEPT)])
            self._first = Calls.joined(self._space, [self._first, recorded]).take(slice(_FIRST_KEPT))
        return self._first

    def clear(self) -> None:
        self.first()
        self.singles.clear()
        self.batches.clear()

    def trim(self) -> None:
        """Forget evaluations that come so fast that they would fill the memory: they are as quick to redo."""
        rows = len(self.singles) + sum(len(request[0]) for request, _ in self.batches[:])
        if rows * 8 * self._space.length > _MAX_BYTES:
            self.clear()

    def entries(self) -> Entries:
        paid = [
            self._restored.take([*chain(*self.unused.values())]),
            self._table(self.singles[:], self.batches[:]),
        ]
        tables = {"first": self.first()._asdict(), "paid": Calls.joined(self._space, paid)._asdict()}
        tables["outcomes"] = self._outcomes.saved()
        return {f"journal/{name}/{key}": array for name in tables for key, array in tables[name].items()}

    def restore(self, entries: Entries) -> None:
        if outcomes := {
            key.rpartition("/")[2]: entries[key] for key in entries if key.startswith("journal/outcomes/")
        }:
            self._outcomes.restore(outcomes)
        if "journal/paid/values" in entries:
            self._first, self._restored = (
                Calls(*(entries[f"journal/{name}/{key}"] for key in Calls._fields))
                for name in ("first", "paid")
            )
            for row, key in enumerate(self._keys(self._restored)):
                self.unused.setdefault(key, []).append(row)

    def knows_any(self, request: _Request) -> bool:
        return bool(self.unused) and any(key in self.unused for key in self._keys(Calls.requested(request)))

    def answer(self, call: Callable[..., Any], *request: Array) -> Floats:
        """Give what `call` would, calling it only for the values that are not yet paid for."""
        asked = tuple(array.copy() for array in request)
        if self.knows_any(request):
            wanted = Calls.requested(request)
            rows = np.array([*map(self._use, self._keys(wanted))])
            values = self._restored.values[rows]
            self.batches.append((wanted.take(rows >= 0).request(), values[rows >= 0]))
            if (rows < 0).any():
                values[rows < 0] = self.answer(call, *wanted.take(rows < 0).request())
            return values
        return self.enter(asked, call(*request))

    def enter(self, request: _Request, returned: Any) -> Floats:
        count = len(request[0]) if len(request) == 1 else request[3].sum()
        values = one_number_each(returned, count, "The objective")
        self.batches.append((request, values.copy()))
        return values

    def recall(self, solution: bytes) -> float | None:
        row = self._use((solution, 0, _NO_REPLICATE))
        return None if row < 0 else float(self._restored.values[row])

    def _use(self, key: _Key) -> int:
        """Take one of the key's rows, or -1."""
        *others, row = self.unused.pop(key, [-1])
        if others:
            self.unused[key] = others
        return row

    def _table(self, singles: list[Any], batches: list[Any]) -> Calls:
        space = self._space
        solutions = np.frombuffer(b"".join(x for x, _ in singles), space.public_dtype).reshape(
            -1, space.length
        )
        calls = [((solutions,), np.array([value for _, value in singles], float)), *batches]
        parts = [Calls.requested(request)._replace(values=values) for request, values in calls]
        table = Calls.joined(space, parts)
        return table._replace(solutions=table.solutions.astype(space.dtype))

    def _keys(self, rows: Calls) -> list[_Key]:
        solutions = (row.tobytes() for row in rows.solutions.astype(self._space.public_dtype))
        return [*zip(solutions, rows.streams.tolist(), rows.numbers.tolist(), strict=True)]


def recorded_problem(problem: Problem, journal: Journal, on_entry: Callable[[], None]) -> Problem:
    """A twin of the problem whose evaluations pass through the journal. Compiled code still goes direct."""

    def batch(method: Callable[..., Any], *request: Array) -> Floats:
        values = journal.answer(method, *request)
        on_entry()
        return values

    def single(x: Array) -> float:
        solution = x.tobytes()
        if not journal.unused or (value := journal.recall(solution)) is None:
            value = one_number(objective(x))
        journal.singles.append((solution, value))
        on_entry()
        return value

    objective: Any = problem.value
    twin = copy.copy(problem)
    methods: dict[str, Any] = {
        name: partial(batch, getattr(problem, name)) for name in ("values", "replicates", "proxy")
    }
    if objective and not problem.native:
        methods["value"] = single
        methods["values"] = lambda rows: np.array(
            [single(x.astype(problem.space.public_dtype)) for x in rows]
        )
    vars(twin).update(methods, compiled_replicates=problem.compiled_replicates)
    return twin


class RecordedExecutor(Executor):
    """Keeps the journal in this process while the evaluations run in others."""

    def __init__(self, executor: Executor, journal: Journal, on_entry: Callable[[], None]) -> None:
        self._executor, self._journal, self._on_entry = executor, journal, on_entry

    def submit(self, task: Any, /) -> Future:  # type: ignore[override]
        """A task is a `partial` of one of the problem's methods."""
        journal = self._journal
        if journal.knows_any(task.args):
            future: Future = Future()
            future.set_result(journal.answer(partial(self._call, task.func), *task.args))
            return future
        future = self._executor.submit(task)
        future.add_done_callback(partial(self._enter, tuple(array.copy() for array in task.args)))
        return future

    def _call(self, function: Callable[..., Any], *request: Array) -> Any:
        return self._executor.submit(function, *request).result()

    def _enter(self, request: _Request, future: Future) -> None:
        if not future.cancelled() and not future.exception():
            self._journal.enter(request, future.result())
            self._on_entry()
