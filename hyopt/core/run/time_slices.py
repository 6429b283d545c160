"""Cutting a run into slices, between which it can be watched, saved and stopped."""

import math

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.ledger import RUNNING, progress
from hyopt.core.run import clock

SLICE_SECONDS = 0.05
_TIME_LEAD = 0.05
"""Once a limit on time is further spent than a count by this share, schedules hurry to end with the time."""
_MAX_WHOLE_STEPS = 2**14
"""After many quick look-ups, slow evaluations may follow."""


class SliceTimer:
    """Keeps a run's time, and sizes its slices. Under an evaluation budget, slices never affect a result."""

    checkpointed = ("seconds", "cpu_seconds", "marks")

    def __init__(self, backend: Backend) -> None:
        self._backend, self._budget = backend, backend.settings.budget
        self.seconds = self.cpu_seconds = 0.0
        self.marks = np.zeros((1, 2))
        """Evaluations and seconds at some ends of slices."""
        self._steps = max(1, 2**24 // backend.space.length**2) if backend.cheap_moves else 1
        self._time_limits = self._budget.time_limits()
        self._seconds_per_slice = min([SLICE_SECONDS, *(limit / 40 for limit in self._time_limits.values())])
        self._progress_per_evaluation = 0.0
        self.start_clock()

    def start_clock(self) -> None:
        wall, cpu = clock.now()
        self._origin = (wall - self.seconds, cpu - self.cpu_seconds)

    def time_left(self) -> float:
        """The least time on the wall that the limits on time will still last."""
        (wall, cpu), limits = clock.now(), self._time_limits
        cpu_left = (limits.get("cpu", math.inf) - cpu + self._origin[1]) / self._backend.workers.threads
        return min(limits.get("seconds", math.inf) - wall + self._origin[0], cpu_left)

    def times(self) -> dict[str, float]:
        return {"seconds": self.seconds, "cpu": self.cpu_seconds}

    def open_slice(self, last_step: int) -> None:
        tally = self._backend.tally
        tally.pause_step = min(tally.steps + self._steps, last_step)
        self._opened = (int(tally.steps), int(tally.evaluations), self.seconds, self._time_spent())
        if self._budget.timed:
            tally.progress_per_evaluation = self._progress_per_evaluation
            tally.base_progress = self._time_spent() - tally.evaluations * self._progress_per_evaluation
        elif (lag := (self._time_spent() - _TIME_LEAD) / (1 - _TIME_LEAD) - progress(tally)) > 0:
            tally.base_progress += lag

    def close_slice(self) -> None:
        tally, (wall, cpu) = self._backend.tally, clock.now()
        self.seconds, self.cpu_seconds = wall - self._origin[0], cpu - self._origin[1]
        steps, evaluations, seconds, spent = self._opened
        growth = min(self._seconds_per_slice / max(self.seconds - seconds, 1e-9), 16)
        self._steps = max(1, int((tally.steps - steps) * growth))
        if not self._backend.cheap_moves:
            self._steps = min(self._steps, _MAX_WHOLE_STEPS)
        if tally.evaluations > evaluations:
            rate = (self._time_spent() - spent) / (tally.evaluations - evaluations)
            # A short slice is mostly overhead, and its rate would run ahead of the clock in a longer one.
            self._progress_per_evaluation = rate if growth < 4 else 0.0
        if tally.evaluations > 1.05 * self.marks[-1, 0] or tally.stop != RUNNING:
            self.marks = np.vstack([self.marks, [tally.evaluations, self.seconds]])

    def seconds_at(self, evaluations: Ints) -> Floats:
        return np.interp(evaluations, *self.marks.T)

    def _time_spent(self) -> float:
        return max((self.times()[unit] / limit for unit, limit in self._time_limits.items()), default=0.0)
