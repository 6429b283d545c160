"""The logistic regressions of one table, as Python calls them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.jit.calls import replicate_rows
from hyopt.core.jit.structs import Routine
from hyopt.problems.selection.cases import Cases, logistic, logit
from hyopt.problems.selection.costs_and_limits import Pricing, subset_costs
from hyopt.problems.selection.logistic.cutoff import build_cutoff_rule, cautious_cutoff, rounded_chance
from hyopt.problems.selection.logistic.design_matrix import (
    build_design,
    columns_of,
    padded,
    to_original_units,
)
from hyopt.problems.selection.logistic.score_inputs import (
    COEFFICIENTS,
    COST,
    CUTOFF,
    HIGH,
    LEAST_BENEFIT,
    LOW,
    PROXY,
    THRESHOLD,
    Judging,
    Scoring,
)
from hyopt.problems.selection.logistic.score_protocol import score_protocol
from hyopt.problems.selection.logistic.score_splits import score_splits
from hyopt.problems.selection.models import Cutoff
from hyopt.problems.selection.payoff import error_losses, thresholds
from hyopt.problems.selection.splits import MODELING, stratify
from hyopt.tables.table import Table


class StageFit(NamedTuple):
    """One stage's regression, on its own variables and those before."""

    known: Flags
    coefficients: Floats
    """The intercept, and then one for each coded column of the known variables, in original units."""
    low: float
    high: float
    """The probabilities of the stage before between which a case goes on to this one."""


class Fit(NamedTuple):
    """At the last stage, a case is positive when the logistic of its linear predictor exceeds the cutoff."""

    stages: list[StageFit]
    cutoff: float
    least_benefit: float
    """What a call had to promise for all of them to fit in the capacity, or 0."""

    @property
    def coefficients(self) -> Floats:
        return self.stages[-1].coefficients


class Regressions:
    """Subsets are rows of int8. The kernels check no bounds."""

    def __init__(self, table: Table, cases: Cases, cutoff: Cutoff, pricing: Pricing, stages: int) -> None:
        self._cases, self._strata = cases, stratify(table.outcome, table.clusters)
        cutoff_rule, self.design = build_cutoff_rule(cases, cutoff), build_design(table, self._strata.order)
        judging = _judging(cases, self.design.order, stages, table.is_robust)
        nothing = np.empty((0, 0), np.uint8), np.empty((0, 0)), np.empty(0, np.int64)
        self.scoring = Scoring(self.design, self._strata, cutoff_rule, pricing, judging, *nothing)
        self._by_output: dict[int, Scoring] = {}
        self._counts_calls = stages == 1 and not (table.is_robust or cases.payoffs_differ or cases.capacity)
        self.is_plain = self._counts_calls and cases.weights is None

    @property
    def row_order(self) -> Ints:
        """The table's row for each of the design's."""
        return self.design.order

    def routine(self, scoring: Scoring | None = None) -> Routine:
        return Routine.of(score_splits if self._counts_calls else score_protocol, scoring or self.scoring)

    def utilities(
        self,
        subsets: Array,
        streams: ArrayLike,
        first: ArrayLike,
        counts: ArrayLike,
        scoring: Scoring | None = None,
    ) -> Floats:
        streams, first, counts = np.array([streams, first, counts], np.int64).reshape(3, len(subsets))
        if counts.min(initial=0) < 0:
            raise InputError("The counts of replicates must not be negative.")
        utilities = np.empty(counts.sum())
        replicate_rows(self.routine(scoring), subsets, streams, first, counts, utilities)
        return utilities

    def on_given_splits(self, subset: Array, modeling: Flags, **changes: Any) -> Floats:
        given = np.require(modeling, requirements=["C", "W"]).view(np.uint8)
        scoring = replace(self.scoring, given=given, **changes)
        return self.utilities(subset[None], [0], [0], [len(modeling)], scoring)

    def proxies(self, subsets: Array) -> Floats:
        return self._on_all_rows(subsets, PROXY)

    def mean_costs(self, subsets: Array) -> Floats:
        if self.scoring.judging.most_stages == 1:
            return subset_costs(self.scoring.pricing, subsets)
        return self._on_all_rows(subsets, COST)

    def fit(self, subset: Array, cautious: bool) -> Fit:
        """Fit a subset's stages on all rows."""
        design, scoring, stages = self.design, self.scoring, subset.astype(np.int64)
        found = np.zeros((scoring.judging.most_stages, COEFFICIENTS + len(columns_of(design, subset))))
        everyone = np.ones((1, design.row_count), bool)
        cutoff_rule = scoring.cutoff_rule._replace(judged_on=MODELING)
        self.on_given_splits(subset, everyone, cutoff_rule=cutoff_rule, last_fit=found, last_stages=stages)
        cutoff, least = found[0, [CUTOFF, LEAST_BENEFIT]].tolist()
        # The rule moves each case's own threshold to the break-even threshold, whatever the capacity.
        moved = found[0, THRESHOLD] - logit(cutoff_rule.favorite) if self._cases.payoffs_differ else 0.0
        fits, going, logits = [], np.ones(design.row_count, bool), np.zeros(design.row_count)
        for stage, row in enumerate(found[: max(stages.max(), 1)], 1):
            columns = columns_of(design, known := (stages > 0) & (stages <= stage))
            coefficients = row[COEFFICIENTS:][: len(columns)]
            low, high = (rounded_chance(logistic(row[end] - moved)) for end in (LOW, HIGH))
            fits.append(StageFit(known, to_original_units(design, columns) @ coefficients, low, high))
            if cautious:
                going &= (stage == 1) | ((row[LOW] < logits) & (logits <= row[HIGH]))
                signed = design.columns[columns, : design.row_count]
                logits = np.einsum("i,ij->j", coefficients, signed) * signed[0]
                logits -= scoring.judging.offsets[: design.row_count]
        if least:  # The capacity sets the cutoff.
            cutoff = cutoff_rule.favorite
        elif cautious:
            back = np.argsort(self.row_order)
            cutoff = cautious_cutoff(logistic(logits[back]), self._cases, going[back])
        return Fit(fits, cutoff, least)

    def _on_all_rows(self, subsets: Array, output: int) -> Floats:
        if output not in self._by_output:
            self._by_output[output] = replace(
                self.scoring, judging=self.scoring.judging._replace(output=output)
            )
        zeros = np.zeros(len(subsets), np.int64)
        return self.utilities(subsets, zeros, zeros, zeros + 1, self._by_output[output])


def _judging(cases: Cases, order: Ints, stages: int, is_smooth: bool) -> Judging:
    (miss, alarm), uncalled = error_losses(cases.payoffs), cases.payoffs_of(0.0)
    mean = float(cases.shares @ uncalled)
    by_row = {
        "outcome": cases.outcome,
        "weights": cases.shares * len(order),
        "alarms": alarm,
        "stakes": miss + alarm,
        "offsets": logit(thresholds(cases.payoffs)) - logit(cases.break_even),
        "uncalled": uncalled - mean,
    }
    arrays: dict[str, Any] = {
        name: padded(np.broadcast_to(values, len(order))[order]) for name, values in by_row.items()
    }
    return Judging(
        most_stages=stages,
        is_smooth=is_smooth,
        capacity=float(cases.capacity or np.inf),
        payoffs_differ=cases.payoffs_differ,
        mean_uncalled=mean,
        largest_miss=float(miss.max()),
        **arrays,
    )
