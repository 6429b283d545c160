"""The one run loop. It owns the budget, progress, callbacks, checkpoints and Ctrl-C."""

import math
import signal
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats, digest
from hyopt.core.budget import Budget
from hyopt.core.constraints import violation_in
from hyopt.core.errors import InputError
from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.backend import Backend, BackendSettings
from hyopt.core.evaluation.journal import Journal, RecordedExecutor, recorded_problem
from hyopt.core.evaluation.outcomes import Outcomes
from hyopt.core.evaluation.threads import Workers, workers_of
from hyopt.core.evaluation.trial_log import trial_capacity
from hyopt.core.evaluator import Evaluator
from hyopt.core.noise.rules import FixedReplicates
from hyopt.core.options import Hooks, RunOptions, Status, available_cores
from hyopt.core.problem import Problem
from hyopt.core.registry import build
from hyopt.core.result import Candidate, Curve, Result, Spent, StopReason
from hyopt.core.rng import stream_key
from hyopt.core.run import clock, finalists, rescoring, resuming
from hyopt.core.run.checkpoint import Checkpoint, Identity
from hyopt.core.run.restarts import Restarts
from hyopt.core.run.saving import Saver
from hyopt.core.run.signals import Interrupted, Signals
from hyopt.core.run.slices import SliceTimer

MIN_RANKING = 20
TRUTH_RANKING = 200
_REASONS: Mapping[int, StopReason] = {
    ledger.BUDGET: "budget",
    ledger.TARGET: "target",
    ledger.FINISHED: "finished",
    ledger.STALLED: "stalled",
}
_HURRIED_SECONDS = 0.2
"""The time for re-scoring after a signal."""


def run(
    problem: Problem,
    algorithm: Algorithm,
    budget: Budget | None = None,
    options: RunOptions | None = None,
    hooks: Hooks | None = None,
) -> Result:
    """Search once. A signal raises `Interrupted`, which carries the result."""
    return RunLoop(problem, algorithm, budget, options, hooks).execute()


def _attach(result: Result | None, error: Exception) -> None:
    """Let the caller's own exception carry the best so far, as `Interrupted` does."""
    if not hasattr(error, "result"):
        vars(error)["result"] = result
        if result:
            error.add_note(f"The best so far, kept in this exception's `result`: {result}")


class RunLoop:
    """One search. Making it checks the settings and evaluates nothing."""

    checkpointed = ("_backend", "_timer", "_state", "_restarts")

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        budget: Budget | None = None,
        options: RunOptions | None = None,
        hooks: Hooks | None = None,
    ) -> None:
        self.problem, self.options, self.hooks = problem, options or RunOptions(), hooks or Hooks()
        self.algorithm = algorithm = algorithm.resolved(problem)
        self.budget = budget or algorithm.default_budget(problem)
        self.partial: Result | None = None
        """The best so far, after the objective or a callback has raised."""

        options, hooks, space = self.options, self.hooks, problem.space
        stored = Checkpoint.read(hooks.resume) if hooks.resume else None
        self._rescoring_in_budget = (
            stored.identity.rescoring_in_budget
            if stored
            else problem.noisy
            and problem.has_users_code
            and not (options.rescore or algorithm.truth_replicates() or problem.has_polish)
        )
        store = not (problem.cheap_moves or problem.delta) if options.store is None else options.store
        self.settings: dict[str, Any] = {"algo": algorithm.settings(), "budget": self.budget.settings()}
        noise = options.noise or build("noise", algorithm.default_noise)
        noise = FixedReplicates() if algorithm.own_replicates else noise
        if problem.noisy and not algorithm.own_replicates:
            self.settings["noise"] = noise.settings()
        self.settings |= {"store": store, "on_stall": options.on_stall}
        if problem.has_polish and not (algorithm.truth_replicates() or self._rescoring_in_budget):
            self.settings["polish"] = options.polish
        starts = np.empty((0, space.length), space.dtype)
        self._backend_settings = BackendSettings(
            budget=rescoring.search_budget(self.budget, options.top_k, noise.rescoring_share)
            if self._rescoring_in_budget
            else self.budget,
            noise=noise,
            stream=stream_key(None, "truth")
            if algorithm.truth_replicates()
            else stream_key(options.seed, "search"),
            top_k=max(options.top_k, TRUTH_RANKING if algorithm.truth_replicates() else MIN_RANKING),
            store=store,
            free_steps=algorithm.free_steps(),
            starts=starts if hooks.start is None else space.checked(hooks.start, "start"),
            max_trials=self._max_trials(),
            outcomes=Outcomes(space),
            check_solutions=any(not type(part).__module__.startswith("hyopt.") for part in algorithm.parts()),
        )
        self._open(stored)

    def _max_trials(self) -> int:
        if not self.problem.has_users_code or self.problem.cheap_moves:
            return 0
        calls = math.inf if self.problem.noisy else self.budget.limits().get("evaluations", math.inf)
        return int(min(trial_capacity(self.problem.space), calls))

    def _open(self, stored: Checkpoint | None) -> None:
        problem, options, hooks = self.problem, self.options, self.hooks
        if hooks.checkpoint or stored:
            self._identity = self._new_identity()
        if stored:
            resuming.check_same_run(stored, self._identity)
            traits = resuming.continued_traits(stored, problem, self._identity.traits)
            self._identity = replace(self._identity, traits=traits)
        outcomes, threads = self._backend_settings.outcomes, options.threads
        self._executor, guarded = hooks.executor, problem.guarded(outcomes, hooks.executor)
        self._is_guarded = guarded is not None
        if guarded and hooks.executor:  # Each of the threads then waits for one call.
            threads, self._executor = workers_of(hooks.executor), None
        # Compiled moves neither raise nor take long, so there is nothing for a journal to keep.
        self._journal, is_recorded = Journal(problem, outcomes), not problem.cheap_moves
        self._saver, searched, executor = None, guarded or problem, self._executor
        if hooks.checkpoint:
            journal = self._journal if is_recorded else None
            self._saver = Saver(hooks.checkpoint, hooks.checkpoint_seconds, problem, journal)
            if journal and executor:
                executor = RecordedExecutor(executor, journal, self._saver.after_evaluation)
            elif journal:
                searched = recorded_problem(searched, journal, self._saver.after_evaluation)
        threads = threads or (available_cores() if problem.thread_safe else 1)
        self._workers = Workers(threads, executor, searched.whole_batches)
        self._backend = Backend(
            searched, self._backend_settings, np.random.default_rng(options.seed), self._workers
        )
        self._evaluator = Evaluator(self._backend)
        self._state = self.algorithm.start(self._evaluator)
        self._restarts = Restarts(options.on_stall == "restart")
        self._timer, self._in_step = SliceTimer(self._backend), False
        if stored:
            stored.restore(self)
            self._journal.restore(stored.entries)
            self._backend.open_budget()
            if problem.has_users_code or not problem.noisy:  # Selection's traits cover all that it reads.
                resuming.check_values(stored, guarded or problem, self._backend, self._journal.first())

    def execute(self) -> Result:
        backend = self._backend
        signals = Signals(backend.pause, self._break_off)
        result = None
        try:
            with signals:
                self._search(signals)
                if self._saver and (signals.received or self.hooks.checkpoint_at_end):
                    self._saver.save(self)
                self._in_step = True  # The journal keeps what re-scoring pays for, too.
                result = None if signals.received else self._result()
        except KeyboardInterrupt:
            self._save_broken_off()
        except Exception as error:
            self._save_broken_off()
            if not signals.received:  # Inside Numba, a KeyboardInterrupt can turn into a SystemError.
                self.partial = self._salvage(0)
                _attach(self.partial, error)
                raise
        finally:
            self._workers.close()
        if result and not signals.received:
            return result
        raise Interrupted(signals.received or signal.SIGINT, result or self._salvage(_HURRIED_SECONDS))

    def _break_off(self) -> None:
        self._backend.stop_flag.fail(KeyboardInterrupt())  # The signal's own may be lost inside a kernel.
        self._backend.halt(ledger.INTERRUPTED)

    def _search(self, signals: Signals) -> None:
        evaluator, backend, timer, hooks = self._evaluator, self._backend, self._timer, self.hooks
        every = hooks.callback_every or (100_000 if backend.cheap_moves else 100)
        if self._saver:
            self._saver.start(self._identity, self)
        timer.start_clock()
        alarm = clock.alarm(timer.time_left, lambda: backend.halt(ledger.BUDGET))
        with alarm if self.budget.time_limits() else nullcontext(), self._saver or nullcontext():
            while not evaluator.stopped and not signals.received:
                due = (evaluator.steps // every + 1) * every if hooks.callback else ledger.UNLIMITED
                self._in_step = True
                timer.open_slice(due)
                try:
                    evaluator.run_slice(self.algorithm.advance, self._state)
                finally:
                    timer.close_slice()
                for member in backend.family():
                    if member.stop_flag.error:
                        raise member.stop_flag.error
                self._state = self._restarts.next_state(self.algorithm, self._state, evaluator)
                self._in_step = False
                if hooks.watch:
                    hooks.watch(self._status())
                called = evaluator.steps >= due or evaluator.stopped
                if hooks.callback and called and hooks.callback(self._status()):
                    backend.halt(ledger.INTERRUPTED)
                if self._saver and not evaluator.stopped:
                    self._saver.after_step(self)
        if backend.tally.stop == ledger.BUDGET and not evaluator.evaluations and self.budget.time_limits():
            backend.evaluate_one(
                evaluator.starts[0].copy() if len(evaluator.starts) else evaluator.draw(1)[0]
            )

    def _status(self) -> Status:
        backend, tally = self._backend, self._backend.tally
        solution, value = backend.best()
        solution = None if solution is None else self.problem.space.decode(solution)
        violation = float(violation_in(value)) if self.problem.has_constraints else 0.0
        value = math.nan if violation else backend.sign * value
        seconds, progress = self._timer.seconds, self._evaluator.progress
        return Status(solution, value, int(tally.evaluations), int(tally.steps), seconds, progress, violation)

    def _new_identity(self) -> Identity:
        return Identity(
            traits=self.problem.traits(),
            settings={"polish": False}
            | {group: choice for group, choice in self.settings.items() if group != "budget"},
            unit=self.budget.name,
            limit=self.budget.limit,
            rescoring_in_budget=self._rescoring_in_budget,
            seed=self.options.seed,
            top_k=self._backend_settings.top_k,
            start=digest(self._backend_settings.starts),
        )

    def _save_broken_off(self) -> None:
        if self._saver and (self._backend.tally.evaluations or len(self._journal.first().values)):
            if self._in_step:
                self._saver.save_in_step()
            else:
                self._saver.save(self)

    def _salvage(self, rescoring_seconds: float) -> Result | None:
        self._backend.tally.stop = ledger.INTERRUPTED
        with suppress(InputError):
            return self._result(rescoring_seconds)
        return None

    def _result(self, rescoring_seconds: float | None = None) -> Result:
        backend, tally, timer = self._backend, self._backend.tally, self._timer
        solutions, values = self.algorithm.ranking(self._state, self._evaluator) or finalists.ranking(backend)
        finalists.require_any(solutions, backend)
        finalists.warn_if_confined(backend)
        sign = 1 if self.problem.maximize else -1
        if (feasible := ~finalists.is_infeasible(backend, values)).any():
            solutions, values = solutions[feasible], values[feasible]
            top, rescored, failed = self._finalists(solutions, sign * values, rescoring_seconds)
        else:
            top, rescored, failed = [finalists.least_violation(backend, solutions[0], values[0])], 0, 0
            solutions, values = solutions[:1], np.array([sign * top[0].value])
        evaluations, best = finalists.curve(backend)
        counts = backend.spent, int(tally.steps), rescored, int(tally.failed) + failed
        return Result(
            top=top,
            ranking=solutions.astype(self.problem.space.public_dtype),
            ranking_values=sign * values,
            stop_reason=_REASONS.get(tally.stop, "interrupted"),
            spent=Spent(*counts, timer.seconds, timer.cpu_seconds),
            curve=Curve(evaluations, timer.seconds_at(evaluations), sign * best),
            seed=self.options.seed,
            settings=self.settings,
            method=self.algorithm.account(self._state, self._evaluator),
            calls=finalists.trials(backend, self._is_guarded) if backend.settings.max_trials else None,
        )

    def _finalists(
        self, solutions: Array, values: Floats, seconds: float | None
    ) -> tuple[list[Candidate], int, int]:
        options, timer, truth = self.options, self._timer, self.algorithm.truth_replicates()
        solutions, evaluations = solutions[: options.top_k], self._evaluator.evaluations
        granted = int(evaluations / max(self._evaluator.progress, 0.001))  # A search may stop early.
        size, calls = options.rescore or truth or rescoring.default_size(granted, len(solutions)), None
        if self._rescoring_in_budget and not options.rescore:
            calls = rescoring.calls_left(self.budget, evaluations, timer.times())
        if seconds is None and self.settings.get("polish"):
            winner_only = self.hooks.winner_only
            return rescoring.polished(self.problem, self._workers, solutions, size, options.seed, winner_only)
        if seconds is not None:
            in_time = int(seconds * evaluations / max(timer.seconds, 1e-9))
            size = min(size, in_time // (2 * len(solutions)))
        purposes = ("ordering",) if self.hooks.winner_only else ("ordering", "reporting")
        seed, purposes = (None, ("reporting",)) if truth else (options.seed, purposes)
        plan = rescoring.Rescoring.plan(len(solutions), size, calls, seed, purposes)
        workers = self._workers if seconds is None else Workers(1, self._executor, self.problem.whole_batches)
        return plan.run(self._backend.problem, workers, solutions, values, self._backend.ledger.trials)
