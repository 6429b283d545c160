"""The expected-utility problem: which variables are worth what they cost to collect."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.evaluation.threads import Workers
from hyopt.core.jit.calls import replicate_rows
from hyopt.core.jit.structs import Routine
from hyopt.core.problem import Problem
from hyopt.core.spaces import Bits
from hyopt.problems.selection.costs_and_limits import build_pricing, repair_in_place, subset_costs
from hyopt.problems.selection.logistic.cutoff import Cutoff, build_cutoff_rule
from hyopt.problems.selection.logistic.design_matrix import build_design
from hyopt.problems.selection.logistic.score_splits import SplitScoring, score_splits, smoothed_payoffs
from hyopt.problems.selection.payoff import Payoff
from hyopt.problems.selection.polish import Polish
from hyopt.problems.selection.splits import MODELING, stratify
from hyopt.tables.costs import CostsLike
from hyopt.tables.limits import MIN_LEVEL_ROWS, PERCENT
from hyopt.tables.table import Names, Table, code_table

_OBJECTIVE_VERSION = 1
"""Part of the fingerprint. Raise it when a change to the splits or the prior outdates stored truths."""
_TYPICAL_START = 7


class Fit(NamedTuple):
    """A rule: call a case positive when the logistic of its linear predictor exceeds the cutoff."""

    coefficients: Floats
    """The intercept, and then one for each coded column of the chosen variables, in original units."""
    cutoff: float


class VariableSelection(Problem):
    """Choose the variables that pay best in a logistic regression, net of what they cost to collect.

    A subset's utility on one split is the mean payoff of the calls on the validation rows, less its cost.
    The objective is the mean over random splits, in money for each case.

    Parameters
    ----------
    frame, outcome, positive
        The table (pandas, polars or Arrow), its outcome column, and the value to predict unless that is
        1, yes or true.
    payoff
        What each kind of call is worth.
    costs
        The candidates and their costs: a mapping, a costs file, or a frame laid out like one.
        Without it, every other column is a free candidate.
    exclude, categorical
        Columns that are no candidates, and columns whose numbers are codes.
    cluster
        A column whose equal rows stay on one side of every split.
    require, max_cost, max_variables
        Constraints that every scored subset meets.
    cutoff
        The best on the `modeling` rows, the best on the `validation` rows (optimistic), the break-even
        threshold of the `payoff`, or a fixed probability.
    prevalence
        The population's rate of positives, for a case-control table.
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
        payoff: Payoff | Mapping[str, float],
        costs: CostsLike | None = None,
        positive: object = None,
        exclude: Names = None,
        categorical: Names = None,
        cluster: object = None,
        require: Names = None,
        max_cost: float | None = None,
        max_variables: int | None = None,
        cutoff: Cutoff = "modeling",
        prevalence: float | None = None,
        min_level_rows: int = MIN_LEVEL_ROWS,
        percent: float = PERCENT,
        strict: bool = True,
    ) -> None:
        if not isinstance(payoff, Payoff | Mapping):
            raise InputError("payoff must be a hyopt.Payoff, with false_negative and false_positive.")
        self.payoff = payoff if isinstance(payoff, Payoff) else Payoff(**payoff)
        self.cutoff, self.prevalence = cutoff, prevalence
        self._cutoff_rule = build_cutoff_rule(self.payoff, cutoff, prevalence)

        if not isinstance(frame, Table):
            frame = code_table(
                frame,
                outcome,
                costs,
                positive=positive,
                exclude=exclude,
                categorical=categorical,
                cluster=cluster,
                min_level_rows=min_level_rows,
                percent=percent,
                strict=strict,
            )
        self.table, self.names = frame, frame.names
        self.space = Bits(len(self.names))

        required = frame.subset(require, "required variable")
        self.require, self.max_cost, self.max_variables = self.variables(required), max_cost, max_variables
        self.constrained = bool(self.require) or max_cost is not None or max_variables is not None
        self._pricing = build_pricing(frame.costs, required, max_cost, max_variables)

        strata = stratify(frame.outcome, frame.clusters)
        design = build_design(frame, strata.order)
        self._scoring = SplitScoring(
            design, strata, self._cutoff_rule, self._pricing, np.empty((0, 0), bool), np.empty(0)
        )

    def replace(self, table: Table | None = None, **changes: Any) -> Self:
        """The same problem on other rows of its table, or with other payoffs, constraints or cutoff."""
        kept = ("payoff", "require", "max_cost", "max_variables", "cutoff", "prevalence")
        return type(self)(table or self.table, **{key: getattr(self, key) for key in kept} | changes)

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        return _score(self._scoring, self._subsets(solutions), streams, first, counts)

    def compiled_replicates(self) -> Routine | None:
        is_overridden = self.overrides(VariableSelection.replicates)
        return None if is_overridden else Routine.of(score_splits, self._scoring)

    def proxy(self, solutions: Array) -> Floats:
        subsets = self._subsets(solutions)
        return smoothed_payoffs(self._scoring, subsets) - subset_costs(self._pricing, subsets)

    def polish(
        self, finalists: Array, workers: Workers, seed: int, size: int, winner_only: bool
    ) -> tuple[Array, int]:
        polish = Polish(self, workers, seed, size)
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
        scoring = replace(self._scoring, given=np.array(modeling, order="C"))
        return _score(scoring, self._subsets(self.table.subset(names)), [0], [0], [len(modeling)])

    def fit(self, solution: ArrayLike) -> Fit:
        """Fit a subset, and choose its cutoff, on all rows."""
        subset, design = self._subsets(solution), self._scoring.design
        chosen = design.starts[0] + np.flatnonzero(subset[0].repeat(np.diff(design.starts)))
        columns = np.append(0, chosen)
        everyone, found = np.ones((1, design.row_count), bool), np.empty(1 + len(columns))
        cutoff_rule = self._cutoff_rule._replace(judged_on=MODELING)
        _score(
            replace(self._scoring, cutoff_rule=cutoff_rule, given=everyone, last_fit=found),
            subset,
            [0],
            [0],
            [1],
        )
        coefficients = found[1:] / design.scale[columns]
        coefficients[0] -= coefficients @ design.center[columns]
        return Fit(coefficients, float(found[0]))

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
        return {"variables": self.variables(solution), "cost": round(float(self.costs(solution)[0]), 12)}

    def inputs(self) -> dict[str, Any]:
        costs, candidates = self.table.costs, len(self.names)
        return {
            "problem": "selection",
            "version": _OBJECTIVE_VERSION,
            "table": self.table.fingerprint(),
            "costs": (costs.own, costs.group, costs.group_cost),
            "payoff": self.payoff.matrix,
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


def _score(
    scoring: SplitScoring, subsets: Array, streams: ArrayLike, first: ArrayLike, counts: ArrayLike
) -> Floats:
    streams, first, counts = np.array([streams, first, counts], np.int64).reshape(3, len(subsets))
    if counts.min(initial=0) < 0:
        raise InputError("The counts of replicates must not be negative.")
    utilities = np.empty(counts.sum())
    replicate_rows(Routine.of(score_splits, scoring), subsets, streams, first, counts, utilities)
    return utilities
