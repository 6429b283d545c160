"""The one run loop. It owns the budget, progress, callbacks, checkpoints and Ctrl-C."""

import signal
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget
from hyopt.core.errors import InputError
from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.journal import Journal, RecordedExecutor, recorded_problem
from hyopt.core.evaluation.threads import Workers, workers_of
from hyopt.core.evaluator import Evaluator
from hyopt.core.options import Hooks, RunOptions, available_cores
from hyopt.core.problem import Problem
from hyopt.core.result import Result
from hyopt.core.run import clock, resuming
from hyopt.core.run.autosave import Saver
from hyopt.core.run.checkpoint import Checkpoint
from hyopt.core.run.reporting import Reporter
from hyopt.core.run.restarts import Restarts
from hyopt.core.run.setup import RunSetup
from hyopt.core.run.signals import Interrupted, Signals
from hyopt.core.run.time_slices import SliceTimer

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
        options, self.hooks = options or RunOptions(), hooks or Hooks()
        self.algorithm = algorithm.resolved(problem)
        self.budget = budget or self.algorithm.default_budget(problem)
        self.partial: Result | None = None
        """The best so far, after the objective or a callback has raised."""

        stored = Checkpoint.read(self.hooks.resume) if self.hooks.resume else None
        self.setup = RunSetup(
            problem, self.algorithm, self.budget, options, self.hooks, stored.identity if stored else None
        )
        if self.hooks.checkpoint or stored:
            self._identity = self.setup.identity()
        if stored:
            resuming.check_same_run(stored, self._identity)
            traits = resuming.continued_traits(stored, problem, self._identity.traits)
            self._identity = replace(self._identity, traits=traits)
        guarded = problem.guarded(self.setup.for_backend.outcomes, self.hooks.executor)
        self._backend = self._new_backend(guarded)
        self._evaluator = Evaluator(self._backend)
        self._state = self.algorithm.start(self._evaluator)
        self._restarts = Restarts(options.on_stall == "restart")
        self._timer, self._in_step = SliceTimer(self._backend), False
        self._reporter = Reporter(self.setup, self._backend, self._timer)
        if stored:
            stored.restore(self)
            self._journal.restore(stored.entries)
            self._backend.open_budget()
            if problem.has_users_code or not problem.noisy:  # Selection's traits cover all that it reads.
                resuming.check_values(stored, guarded or problem, self._backend, self._journal.first())

    def _new_backend(self, guarded: Problem | None) -> Backend:
        """Lead the calls through the journal, if there is a checkpoint, and to the threads or the executor."""
        problem, settings, hooks = self.setup.problem, self.setup.for_backend, self.hooks
        threads = self.setup.options.threads or (available_cores() if problem.thread_safe else 1)
        searched, executor = guarded or problem, hooks.executor
        if guarded and executor:  # Each of the threads then waits for one call.
            threads, executor = workers_of(executor), None
        self._journal, self._saver = Journal(problem, settings.outcomes), None
        if hooks.checkpoint:
            # Compiled moves neither raise nor take long, so there is nothing for a journal to keep.
            journal = None if problem.cheap_moves else self._journal
            self._saver = Saver(hooks.checkpoint, hooks.checkpoint_seconds, problem, journal)
            if journal and executor:
                executor = RecordedExecutor(executor, journal, self._saver.after_evaluation)
            elif journal:
                searched = recorded_problem(searched, journal, self._saver.after_evaluation)
        workers = Workers(threads, executor, searched.whole_batches)
        return Backend(searched, settings, np.random.default_rng(self.setup.options.seed), workers)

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
            backend.workers.close()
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
                    hooks.watch(self._reporter.status())
                called = evaluator.steps >= due or evaluator.stopped
                if hooks.callback and called and hooks.callback(self._reporter.status()):
                    backend.halt(ledger.INTERRUPTED)
                if self._saver and not evaluator.stopped:
                    self._saver.after_step(self)
        if backend.tally.stop == ledger.BUDGET and not evaluator.evaluations and self.budget.time_limits():
            backend.evaluate_one(
                evaluator.starts[0].copy() if len(evaluator.starts) else evaluator.draw(1)[0]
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
        result = self._reporter.result(
            self.algorithm.ranking(self._state, self._evaluator), rescoring_seconds
        )
        return replace(result, method=self.algorithm.account(self._state, self._evaluator))
