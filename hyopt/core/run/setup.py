"""All that is decided about a run before it starts."""

import math
from typing import Any

import numpy as np

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import digest
from hyopt.core.budget import Budget
from hyopt.core.evaluation.backend import BackendSettings
from hyopt.core.evaluation.trial_log import trial_capacity
from hyopt.core.evaluation.violations_and_errors import Outcomes
from hyopt.core.noise.rules import FixedReplicates
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.problem import Problem
from hyopt.core.registry import build
from hyopt.core.rng import stream_key
from hyopt.core.run.checkpoint import Identity
from hyopt.core.run.rescoring import search_budget

MIN_RANKING = 20
TRUTH_RANKING = 200


class RunSetup:
    """`settings` are those in effect, by config group. `stored` is the run that this one resumes."""

    def __init__(
        self,
        problem: Problem,
        algorithm: Algorithm,
        budget: Budget,
        options: RunOptions,
        hooks: Hooks,
        stored: Identity | None,
    ) -> None:
        self.problem, self.algorithm, self.budget = problem, algorithm, budget
        self.options, self.hooks = options, hooks
        space, truth = problem.space, algorithm.truth_replicates()
        is_on_top = options.rescore or truth or problem.has_polish
        in_budget = problem.noisy and problem.has_users_code and not is_on_top
        self.rescoring_in_budget = in_budget = stored.rescoring_in_budget if stored else in_budget
        store = not (problem.cheap_moves or problem.delta) if options.store is None else options.store
        noise = options.noise or build("noise", algorithm.default_noise)
        noise = FixedReplicates() if algorithm.own_replicates else noise

        self.settings: dict[str, Any] = {"algo": algorithm.settings(), "budget": budget.settings()}
        if problem.noisy and not algorithm.own_replicates:
            self.settings["noise"] = noise.settings()
        self.settings |= {"store": store, "on_stall": options.on_stall}
        if problem.has_polish and not (truth or in_budget):
            self.settings["polish"] = options.polish

        no_starts = np.empty((0, space.length), space.dtype)
        self.for_backend = BackendSettings(
            budget=search_budget(budget, options.top_k, noise.rescoring_share) if in_budget else budget,
            noise=noise,
            stream=stream_key(None, "truth") if truth else stream_key(options.seed, "search"),
            top_k=max(options.top_k, TRUTH_RANKING if truth else MIN_RANKING),
            store=store,
            free_steps=algorithm.free_steps(),
            starts=no_starts if hooks.start is None else space.checked(hooks.start, "start"),
            max_trials=self._max_trials(),
            outcomes=Outcomes(space),
            check_solutions=any(not type(part).__module__.startswith("hyopt.") for part in algorithm.parts()),
        )

    def identity(self) -> Identity:
        settings = {group: choice for group, choice in self.settings.items() if group != "budget"}
        return Identity(
            traits=self.problem.traits(),
            settings={"polish": False} | settings,
            unit=self.budget.name,
            limit=self.budget.limit,
            rescoring_in_budget=self.rescoring_in_budget,
            seed=self.options.seed,
            top_k=self.for_backend.top_k,
            start=digest(self.for_backend.starts),
        )

    def _max_trials(self) -> int:
        if not self.problem.has_users_code or self.problem.cheap_moves:
            return 0
        calls = math.inf if self.problem.noisy else self.budget.limits().get("evaluations", math.inf)
        return int(min(trial_capacity(self.problem.space), calls))
