"""`hyopt.Search`."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from hyopt.api import solver_for
from hyopt.ask_tell.points import Points, is_same
from hyopt.ask_tell.proposing import Proposing
from hyopt.ask_tell.results import result_of
from hyopt.ask_tell.waiting_run import OutsideFunction
from hyopt.catalog import build, choices
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluation.return_values import one_number
from hyopt.core.options import Hooks
from hyopt.core.result import Result
from hyopt.core.spaces import Space
from hyopt.problems.function.guard import constraint_values

_NOT_HERE = ("steps", "seconds", "cpu", "threads", "processes", "executor", "on_error", "timeout", "batch")


class Search:
    """A search whose objective is evaluated elsewhere: `ask` for points, and `tell` their values in any order.

    Parameters
    ----------
    maximize
        Which way is better. A new search maximises by default.
    evaluations
        The most points. The method is chosen to suit it.
    file
        Holds every point and value as soon as it is known. If it exists, the search goes on from it, with the
        method, `maximize`, `evaluations` and `seed` that it had unless others are given.
    constraints
        A function as for `hyopt.minimize`, or True if their values are told too.
    **settings
        `start`, `noisy`, `feasible`, `repair`, `target` and the method's settings, as for `hyopt.minimize`.
    """

    def __init__(
        self,
        space: Space,
        algo: Any = "auto",
        *,
        maximize: bool | None = None,
        evaluations: int | None = None,
        seed: int | None = None,
        file: str | Path | None = None,
        constraints: Callable[[Any], Any] | bool | None = None,
        **settings: Any,
    ) -> None:
        for key in settings.keys() & _NOT_HERE:
            raise InputError(f"A Search calls no objective, so {key} does not apply. Leave it out.")
        self._path = Path(file).expanduser().absolute() if file else None
        self._constraints, self._lock = constraints, threading.RLock()
        self._version: tuple[int, ...] | None = None
        stored = Points.read(self._path, space)[1] if self._path and self._path.exists() else {}
        given = {"maximize": maximize, "evaluations": evaluations, "seed": seed}
        own = {key: stored.get(key) if value is None else value for key, value in given.items()}

        rules = {key: settings.pop(key) for key in ("noisy", "feasible", "repair") if key in settings}
        upwards, start = own.pop("maximize") in (True, None), settings.pop("start", None)
        self._problem = problem = OutsideFunction(lambda *_: math.nan, space, maximize=upwards, **rules)
        problem.has_constraints = bool(constraints)
        method, is_picked = _method(build("algo", algo), stored, own["evaluations"])
        self._solver = solver_for(problem, method, settings | own, None, start is not None)
        self._settings = self._solver.loop(problem, Hooks(start=start)).setup.settings
        self._header = {"problem": [*problem.traits()[:1], problem.has_constraints], "maximize": upwards}
        self._header |= {"evaluations": self._solver.budget.limit, "seed": self._solver.options.seed}
        self._header |= {"algo": self._settings["algo"], "is_picked": is_picked}

        starts = np.empty((0, space.length), space.dtype) if start is None else space.checked(start, "start")
        self._points = Points(space, starts)
        self._proposing = Proposing(problem, self._solver, self._points)
        with self._opened():
            self._reissued = [point.row for point in self._points.pending()]

    @property
    def pending(self) -> list[Any]:
        """The points that were asked for and are not yet told."""
        with self._opened():
            return [self._decode(point.row) for point in self._points.pending()]

    def ask(self, count: int | None = None) -> Any:
        """A list of `count` points, which is shorter or empty at the end. Without a count, one point or None.

        The first to come are those that were pending when the file was opened.
        """
        if count is None:
            return next(iter(self.ask(1)), None)
        if not isinstance(count, Integral) or count < 0:
            raise InputError(f"ask takes a whole number of points, not {count!r}.")
        with self._opened():
            waiting = [
                row for row in self._reissued if any(point.value is None for point in self._points.at(row))
            ]
            rows, self._reissued = waiting[:count], waiting[count:]
            known = len(self._points.all)
            if (
                room := min(count - len(rows), int(self._solver.budget.limit) - known)
            ) > 0 and not self._has_met_target():
                try:
                    rows += [point.row for point in self._proposing.more(room)]
                except BaseException:  # As on Ctrl-C. The next call hands out what was added.
                    self._reissued = [*rows, *(point.row for point in self._points.all[known:])]
                    raise
                self._save()
            return [*map(self._decode, rows)]

    def tell(self, points: Any, values: Any, constraints: Any = None) -> None:
        """Give the values of one point or several, with NaN or None for any that failed.

        Points that were not asked for are welcome. Unless the search is noisy, a second value replaces the first.
        """
        if isinstance(points, list | tuple) and not points and not np.size(values):
            return
        rows = self._problem.space.checked(points, "tell")
        numbers = [math.nan if each is None else one_number(each, "tell") for each in _listed(values)]
        if len(numbers) != len(rows):
            raise InputError(f"tell needs one value for each point: {len(rows)}, not {len(numbers)}.")
        with self._opened():
            told = zip(rows, numbers, self._excesses(rows, constraints), strict=True)
            count, changes = len(self._points.all), [self._enter(*each) for each in told]
            unasked = self._points.all[count:]
            best = self._points.ranked(1 if self._problem.maximize else -1)[:1] if unasked else []
            if any(changes) or (best and best[0][0] in unasked):
                self._proposing.start_from_best()
            self._save()

    def result(self) -> Result:
        """The best of what was told so far. Until the search has ended, its `stop_reason` is "interrupted"."""
        with self._opened():
            options, is_spent = self._solver.options, len(self._points.told()) >= self._solver.budget.limit
            if self._problem.noisy and not self._points.pending():
                self._proposing.more(0)
            ended = self._proposing.run.result
            reason = ended.stop_reason if ended else "budget" if is_spent else "interrupted"
            reason = "target" if self._has_met_target() else reason
            result = result_of(
                self._points, self._problem, options.top_k, reason, options.seed, self._settings
            )
            # A noisy run ends by scoring its finalists afresh, which gives values that no choice has raised.
            return replace(result, top=ended.top) if ended and self._problem.noisy else result

    def _has_met_target(self) -> bool:
        """The method would see it only once its whole batch is told."""
        if (target := self._solver.budget.target) is None or self._problem.noisy:
            return False
        _, values, constraints = self._points.columns(self._points.told())
        is_good = values >= target if self._problem.maximize else values <= target
        return bool(np.any(is_good & (constraints <= 0).all(axis=1)))

    def _enter(self, row: Array, value: float, constraints: Floats) -> bool:
        """Tell whether the value replaces another."""
        point = self._points.told_as(row, value, self._problem.noisy)
        before, point.value, point.constraints = point.value, value, constraints
        if before is None or is_same(before, value):
            return False
        logging.getLogger("hyopt").warning(
            "A point was told again, and %.10g replaces %.10g. To average values, set noisy=True.",
            value,
            before,
        )
        return True

    def _excesses(self, rows: Array, told: Any) -> list[Floats]:
        if (told is not None) != (self._constraints is True):
            raise InputError("tell takes the constraints' values exactly if the Search has constraints=True.")
        if callable(self._constraints):
            told = [self._constraints(self._decode(row)) for row in rows]
        elif told is None:
            return [np.empty(0)] * len(rows)
        parts = [told] if len(rows) == 1 else told.to_numpy() if hasattr(told, "to_numpy") else told
        excesses = [*map(constraint_values, parts)] if np.iterable(parts) else []
        counts = {*map(len, excesses), *(len(point.constraints) for point in self._points.told()[:1])}
        if len(excesses) != len(rows) or len(counts) > 1:
            raise InputError(
                "Each point needs the same number of values of constraints, with NaN if it failed."
            )
        return excesses

    def _decode(self, row: Array) -> Any:
        return self._problem.space.decode(row)

    @contextmanager
    def _opened(self) -> Iterator[None]:
        """Keep other threads and processes out, and take in what another process has written."""
        with self._lock, FileLock(f"{self._path}.lock") if self._path else nullcontext():
            if self._path and self._path.exists() and self._file_version() != self._version:
                points, header = Points.read(self._path, self._problem.space)
                if header["problem"] != self._header["problem"]:
                    raise InputError(
                        f"{self._path} was made with another space, or other maximize, noisy or constraints. "
                        "Give the same, or name another file."
                    )
                self._points, self._version = points, self._file_version()
                self._proposing = Proposing(self._problem, self._solver, points)
            yield

    def _save(self) -> None:
        if self._path:
            self._points.write(self._path, self._header)
            self._version = self._file_version()

    def _file_version(self) -> tuple[int, ...]:
        status = self._path.stat()  # type: ignore[union-attr]
        return status.st_ino, status.st_mtime_ns, status.st_size


def _method(given: Algorithm, stored: dict[str, Any], evaluations: int | None) -> tuple[Any, bool]:
    """The method, and whether `auto` picked it. A stored one stays, unless `auto` picked it for another budget."""
    if given.name != "auto" or not stored or stored["algo"]["name"] not in choices("algo"):
        return given, given.name == "auto"
    is_outdated = stored["is_picked"] and evaluations != stored["evaluations"]
    return given if is_outdated else stored["algo"], stored["is_picked"]


def _listed(values: Any) -> list[Any]:
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]
