"""The expected-utility problem: which variables are worth what they cost to collect."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.budget import Evaluations
from hyopt.core.errors import InputError, unknown_name
from hyopt.core.evaluation.threads import Workers
from hyopt.core.jit.structs import Routine
from hyopt.core.problem import Problem
from hyopt.core.spaces import Bits
from hyopt.problems.selection.cases import Cases
from hyopt.problems.selection.costs_and_limits import build_pricing, repair_in_place, subset_costs
from hyopt.problems.selection.logistic.regressions import Fit, Regressions
from hyopt.problems.selection.models import DEFAULT_CUTOFFS, MAX_STAGES, OUTER_FOLDS, Cutoff, Model
from hyopt.problems.selection.payoff import Payoff
from hyopt.problems.selection.polish import Polish
from hyopt.problems.selection.starts import promising_subsets
from hyopt.tables.costs import CostsLike
from hyopt.tables.limits import MIN_LEVEL_ROWS, PERCENT
from hyopt.tables.table import Names, Table, code_table

_OBJECTIVE_VERSION = 1
"""Part of the fingerprint. Raise it when a change to the splits or the prior outdates stored truths."""
_TYPICAL_START = 7
_SMOOTH_BUDGET, _FOR_EACH_CANDIDATE = 8_000, 100
"""Smoothed calls tell subsets apart in far fewer splits. Stages get a quarter, as their utility is flatter still."""


class VariableSelection(Problem):
    """Choose the variables that pay best in a logistic regression, net of what they cost to collect.

    A subset's utility on one split is the mean payoff of the calls on the validation rows, less its cost.
    The objective is the mean over random splits, in money for each case.

    Parameters
    ----------
    frame, outcome, positive
        The table (pandas, polars or Arrow), its outcome column, and the value to predict unless that is
        1, yes or true, or a list of such values.
    payoff
        What each kind of call is worth: a number, or the name of a column.
    costs
        The candidates and their costs: a mapping, a costs file, or a frame laid out like one.
        Without it, every other column is a free candidate.
    exclude, categorical
        Columns that are no candidates, and columns whose numbers are codes.
    cluster
        A column whose equal rows stay on one side of every split.
    weight
        A column of case weights.
    capacity
        The largest share of the cases that can be called positive.
    time
        A column of dates or numbers. The estimate for new cases then trains on earlier rows and scores later ones.
    compare
        Lists of variables by name, such as what is collected today, to compare the answer with on held-out rows.
    require, max_cost, max_variables
        Constraints that every scored subset meets.
    cutoff
        The break-even threshold of the `payoff`; that, unless another pays clearly more (`cautious`, the
        robust model's default); the best on the `modeling` rows (the plain model's) or on the `validation`
        rows (optimistic); or a fixed probability.
    prevalence
        The population's rate of positives, for a case-control table.
    model
        `robust`, the default, shrinks the coefficients, tames skewed numbers and bends where that pays. `plain` is
        the maximum likelihood of Fouskakis and Draper.
    stages
        Collect in at most so many stages, going on only with the cases in doubt.
    min_level_rows
        Levels with fewer rows are pooled and never named, lest a coefficient give away their outcomes.
    percent
        What the cell `1%` is read as: 0.01, as in Excel, or 1.
    strict
        Refuse what is probably a mistake: a spreadsheet's errors and, without costs, identifiers and leaks.
    """

    noisy = True
    thread_safe = True
    shared_set_up = True

    def __init__(
        self,
        frame: pd.DataFrame | Table,
        outcome: object = None,
        *,
        payoff: Payoff | Mapping[str, float | str],
        costs: CostsLike | None = None,
        positive: object = None,
        exclude: Names = None,
        categorical: Names = None,
        cluster: object = None,
        weight: object = None,
        capacity: float | None = None,
        time: object = None,
        compare: Mapping[str, Names] | None = None,
        require: Names = None,
        max_cost: float | None = None,
        max_variables: int | None = None,
        cutoff: Cutoff | None = None,
        prevalence: float | None = None,
        model: Model | None = None,
        stages: int = 1,
        min_level_rows: int = MIN_LEVEL_ROWS,
        percent: float = PERCENT,
        strict: bool = True,
    ) -> None:
        if not isinstance(payoff, Payoff | Mapping):
            raise InputError("payoff must be a hyopt.Payoff, with false_negative and false_positive.")
        self.payoff = payoff if isinstance(payoff, Payoff) else Payoff(**payoff)
        self.model: Model = model or "robust"
        if self.model not in DEFAULT_CUTOFFS:
            raise unknown_name("model", str(model), DEFAULT_CUTOFFS)
        if not (isinstance(stages, int | np.integer) and 1 <= stages <= MAX_STAGES):
            raise InputError(f"stages={stages!r} must be a whole number from 1 to {MAX_STAGES}.")
        self.stages, self.prevalence = int(stages), prevalence
        self.capacity = None if capacity == 1 else capacity
        self.cutoff: Cutoff = DEFAULT_CUTOFFS[self.model] if cutoff is None else cutoff
        self.given = {"model": model, "cutoff": cutoff}

        if not isinstance(frame, Table):
            frame = code_table(
                frame,
                outcome,
                costs,
                positive=positive,
                exclude=exclude,
                categorical=categorical,
                cluster=cluster,
                weight=weight,
                time=time,
                payoff_columns=self.payoff.columns,
                min_level_rows=min_level_rows,
                percent=percent,
                strict=strict,
            )
        if frame.is_robust != (self.model == "robust"):
            frame = replace(frame, is_robust=self.model == "robust")
        self.table: Table = frame
        self.names = frame.names
        self.space = Bits(len(self.names))

        required = frame.subset(require, "required variable")
        self.require, self.max_cost, self.max_variables = self.variables(required), max_cost, max_variables
        self.constrained = bool(self.require) or max_cost is not None or max_variables is not None
        self._pricing = build_pricing(frame.costs, required, max_cost, max_variables)

        if not isinstance(compare, Mapping | None):
            raise InputError("compare must name its lists of variables, as in {clinic: [age, sex]}.")
        self.compare = {
            str(label): self.variables(frame.subset(names, "candidate to compare with"))
            for label, names in (compare or {}).items()
        }
        payoffs = self.payoff.by_case(frame.amounts)
        self.payoff.check_signs(payoffs)
        self.cases = Cases(frame.outcome, payoffs, frame.weights, frame.clusters, prevalence, self.capacity)
        self.regressions = Regressions(frame, self.cases, self.cutoff, self._pricing, self.stages)
        if self.model == "robust":
            limit = max(_SMOOTH_BUDGET, _FOR_EACH_CANDIDATE * len(self.names)) // (
                4 if self.stages > 1 else 1
            )
            self.advice = Advice(budget={"name": "evaluations", "limit": min(limit, Evaluations().limit)})

    @property
    def outer_folds(self) -> int:
        """The default from Python: none, unless a setting would then have no effect."""
        return OUTER_FOLDS if self.compare or self.table.times is not None else 0

    def replace(self, table: Table | None = None, **changes: Any) -> Self:
        """The same problem on other rows of its table, or with other settings."""
        kept = (
            "payoff",
            "capacity",
            "compare",
            "require",
            "max_cost",
            "max_variables",
            "prevalence",
            "stages",
        )
        settings: dict[str, Any] = {key: getattr(self, key) for key in kept} | self.given
        return type(self)(table or self.table, **settings | changes)

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        return self.regressions.utilities(self._subsets(solutions), streams, first, counts)

    def compiled_replicates(self) -> Routine | None:
        return None if self.overrides(VariableSelection.replicates) else self.regressions.routine()

    def proxy(self, solutions: Array) -> Floats:
        return self.regressions.proxies(self._subsets(solutions))

    def promising(self) -> Array:
        return self.repair(promising_subsets(self.regressions.design, self._pricing))

    def polish(
        self, finalists: Array, workers: Workers, seed: int, size: int, winner_only: bool
    ) -> tuple[Array, int]:
        polish = Polish(self, self.table.costs, workers, seed, size)
        return polish.ordered(finalists, winner_only), polish.spent

    def utilities(self, names: Names, modeling_rows: ArrayLike) -> Floats:
        """The utility of some variables on each of your own splits, given as flags shaped (splits, rows)."""
        modeling, outcome = np.atleast_2d(modeling_rows), self.table.outcome
        if modeling.dtype != bool or modeling.shape[1:] != outcome.shape:
            raise InputError(
                f"modeling_rows must be True or False for each of the {len(outcome):,} rows with an outcome, "
                f"not {modeling.dtype} of shape {modeling.shape}."
            )
        for rows in (outcome, ~outcome) if self.prevalence else (slice(None),):
            if modeling[:, rows].all(axis=1).any() or not modeling[:, rows].any(axis=1).all():
                raise InputError(
                    "Each split needs modeling and validation rows, and with prevalence both classes in each."
                )
        return self.regressions.on_given_splits(self._subsets(self.table.subset(names))[0], modeling)

    def fit(self, solution: ArrayLike) -> Fit:
        """Fit a subset's stages on all rows."""
        return self.regressions.fit(self._subsets(solution)[0], cautious=self.cutoff == "cautious")

    def mean_costs(self, solutions: Array) -> Floats:
        """What a case costs on average, where `costs` is for one that goes through every stage."""
        return self.regressions.mean_costs(self._subsets(solutions))

    def costs(self, solutions: Array) -> Floats:
        return subset_costs(self._pricing, self._subsets(solutions))

    def repair(self, solutions: Array) -> Array:
        if not self.constrained:
            return solutions
        repaired = self._subsets(solutions)
        repair_in_place(self._pricing, repaired)
        return repaired

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Uniform subsets of a few candidates, and sparse ones of many, since large ones rarely pay."""
        size = min(self.space.length / 2, _TYPICAL_START, self._pricing.max_variables)
        return self.repair((rng.random((count, self.space.length)) < size / self.space.length).view(np.int8))

    def variables(self, solution: ArrayLike) -> list[str]:
        """The names of a subset's variables."""
        return [self.names[index] for index in np.flatnonzero(solution)]

    def describe(self, solution: Array) -> dict[str, Any]:
        details = {
            "variables": self.variables(solution),
            "cost": round(float(self.mean_costs(solution)[0]), 12),
        }
        if self.stages > 1:
            known = np.array([stage.known for stage in self.fit(solution).stages])
            details["stages"] = [*map(self.variables, np.diff(known, axis=0, prepend=False))] * bool(
                known.any()
            )
        return details

    def inputs(self) -> dict[str, Any]:
        costs, candidates = self.table.costs, len(self.names)
        later = {"model": self.model, "stages": self.stages, "capacity": self.capacity}
        # The paper's objective keeps the fingerprints of its truth tables.
        return ({} if self.regressions.is_plain else later) | {
            "problem": "selection",
            "version": _OBJECTIVE_VERSION,
            "table": self.table.fingerprint(),
            "costs": (costs.own, costs.group, costs.group_cost),
            "payoff": self.cases.payoffs if self.cases.payoffs_differ else self.payoff.matrix,
            "cutoff": self.cutoff if isinstance(self.cutoff, str) else float(self.cutoff),
            "prevalence": float(self.prevalence or 0),
            "required": self.table.subset(self.require),
            "max_cost": float(np.inf if self.max_cost is None else self.max_cost),
            "max_variables": candidates
            if self.max_variables is None
            else min(int(self.max_variables), candidates),
        }

    def _subsets(self, solutions: ArrayLike) -> Array:
        """A copy in the one form for which the kernels are compiled. They check no bounds themselves."""
        subsets = np.array(solutions, dtype=np.int8, order="C", ndmin=2)
        if subsets.shape[1:] != (len(self.names),):
            raise InputError(f"A subset is {len(self.names)} zeros and ones, one for each candidate.")
        return subsets
