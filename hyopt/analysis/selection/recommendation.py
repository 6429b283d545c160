"""From the result of a search to a recommendation: the rule, what it beats, and its worth for new cases."""

import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hyopt.analysis.selection.coefficients import Term, coefficient_table
from hyopt.analysis.selection.cross_validation import HeldOut, cross_validate
from hyopt.analysis.selection.decision_curve import DecisionCurve, decision_curve
from hyopt.analysis.selection.finished_folds import FinishedFolds, Fold
from hyopt.analysis.selection.frontier import Survey, split_count, survey
from hyopt.analysis.selection.rule import Rule
from hyopt.analysis.selection.scored_calls import Estimate, case_mean
from hyopt.analysis.selection.stages import StageFlow, gain_from_stages, stage_flows
from hyopt.core.arrays import Array, digest
from hyopt.core.errors import InputError
from hyopt.core.evaluation.threads import Workers
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.result import Result
from hyopt.core.rng import stream_key
from hyopt.core.run.finalists import rescore
from hyopt.problems.selection.models import OUTER_FOLDS
from hyopt.problems.selection.polish import Polish
from hyopt.problems.selection.problem import VariableSelection

_MOST_ADOPTIONS = 5

Search = Callable[[VariableSelection, int], Result]
"""Searches the rows outside the fold with the given number."""


class ListComparison(NamedTuple):
    """A fixed list of variables, collected at once and judged on the same held-out rows as the answer."""

    variables: list[str]
    cost: float
    value: float
    difference: float
    """What the answer earns more for each case."""
    difference_interval: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Recommendation:
    """A recommendation with its evidence. The errors of `nothing` and `everything` are Monte Carlo."""

    problem: VariableSelection
    result: Result
    rule: Rule
    nothing: Estimate
    everything: Estimate
    new_cases: HeldOut | None
    surveys: tuple[Survey, Survey] | None
    """The subsets around the answer: many on a few splits, and the notable ones on more."""
    gain_from_stages: float | None
    """On these rows, where a user's table was searched in one stage."""
    folds: int
    """The outer folds that were asked for."""
    fold_evaluations: int
    """What the searches of the outer folds spent, which is outside the run's budget."""
    obstacle: str
    """Why there is no estimate for new cases although one was asked for."""
    interruption: KeyboardInterrupt | None

    def explored(self, threads: int) -> Recommendation:
        """With all that a report shows. Unlike `decide`, this leaves the answer as it is."""
        with closing(Workers(threads)) as workers:
            surveys = survey(self.problem, self.result, workers)
        return replace(self, surveys=surveys, gain_from_stages=_staging(self.problem, self.result, threads))

    @cached_property
    def survey(self) -> Survey:
        """The notable subsets. One that the result or a baseline has valued keeps that value."""
        assert self.surveys
        nothing = np.zeros(len(self.problem.names), np.int8)
        valued = [(nothing, self.nothing.value), (nothing + 1, self.everything.value)]
        valued += [(each.solution.astype(np.int8), each.value) for each in self.result.top]
        return self.surveys[1].agreeing_with({subset.tobytes(): value for subset, value in valued})

    @cached_property
    def terms(self) -> list[Term]:
        return coefficient_table(self.problem, self.rule)

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The outer folds, or else calls that are held out from the fit alone. Few clusters allow neither."""
        try:
            return self.new_cases or self._with_subsets(self.problem, itertools.repeat(self.result.solution))
        except InputError:
            return None

    @cached_property
    def comparisons(self) -> dict[str, ListComparison]:
        """With the user's lists and, where payoffs differ, with calls that go by those alone."""
        ours, lists = self.held_out, dict(self.problem.compare)
        if self.problem.cases.payoffs_differ and self.rule.variables:
            lists.setdefault("the payoffs alone", [])
        if not ours or not lists:
            return {}
        free = self.problem.replace(stages=1, require=None, max_cost=None, max_variables=None)
        comparisons = {}
        for label, names in lists.items():
            theirs = self._with_subsets(free, itertools.repeat(free.table.subset(names)))
            lead = ours.utilities - theirs.utilities
            comparisons[label] = ListComparison(
                names, theirs.cost, theirs.value, ours.mean(lead).value, ours.interval(lead)
            )
        return comparisons

    @cached_property
    def decision_curve(self) -> DecisionCurve | None:
        return decision_curve(self.held_out) if self.held_out else None

    @cached_property
    def flows(self) -> list[StageFlow]:
        return stage_flows(self.problem, self.rule)

    @cached_property
    def gain_from_gaps(self) -> Estimate | None:
        """What the held-out calls would lose if missing values were filled in, and their absence not used."""
        problem, held_out = self.problem, self.held_out
        if not held_out or not any(variable.coding.has_missing for variable in self.rule.variables):
            return None
        filled = problem.replace(table=problem.table.filled_in())
        return held_out.lead_over(self._with_subsets(filled, iter(held_out.subsets)))

    def _with_subsets(self, problem: VariableSelection, subsets: Iterator[Array]) -> HeldOut:
        """The folds of `held_out` again, with each one's subset given."""
        return cross_validate(problem, lambda _: next(subsets), self.folds or OUTER_FOLDS, self.result.seed)

    @property
    def case_error(self) -> float:
        """How far another sample of cases would move the utility."""
        return case_mean(self.held_out.cases, self.held_out.utilities).stderr if self.held_out else 0.0

    def sections(self) -> dict[str, Any]:
        """Entries for result.json."""
        problem, table = self.problem, self.problem.table
        sections: dict[str, Any] = {
            "baselines": {"nothing": self.nothing._asdict(), "everything": self.everything._asdict()},
            "cutoff": {
                "rule": problem.cutoff,
                "value": self.rule.cutoff,
                "break_even": problem.cases.break_even,
            },
            "table": {
                "name": table.label,
                "simulated": table.simulated,
                "rows": len(table.outcome),
                "positive_rows": int(table.outcome.sum()),
                "dropped_rows": table.dropped_rows,
                "columns": {column.name: column.kind for column in table.columns},
                "left_out": table.left_out,
            },
        }
        if problem.stages > 1:
            sections["stages"] = [flow._asdict() for flow in self.flows]
        elif self.gain_from_stages is not None:
            sections["gain_from_stages"] = self.gain_from_stages
        if self.new_cases:
            sections["new_cases"] = self.new_cases.to_dict() | {
                "folds": len(self.new_cases.subsets),
                "variables": [*map(problem.variables, self.new_cases.subsets)],
                "evaluations": self.fold_evaluations,
            }
            if table.times is not None:
                sections["periods"] = [period._asdict() for period in self.new_cases.periods()]
            sections["decision_curve"] = self.decision_curve and self.decision_curve.to_dict()
        elif self.obstacle:
            sections["new_cases_obstacle"] = self.obstacle
        if (problem.compare or problem.cases.payoffs_differ) and not self.interruption:
            sections["compare"] = {label: each._asdict() for label, each in self.comparisons.items()}
        return sections


def check_folds(problem: object, folds: object) -> None:
    if not isinstance(problem, VariableSelection):
        raise InputError("Outer folds and rules need a VariableSelection problem.")
    if folds and not (isinstance(folds, int) and folds >= 2):
        raise InputError(f"outer_folds={folds!r} must be a whole number from 2, or 0 to skip them.")


def decide(
    problem: VariableSelection,
    result: Result,
    search: Search | None = None,
    folds: int = 0,
    *,
    folds_file: Path | None = None,
    explore: bool = False,
    threads: int = 1,
) -> Recommendation:
    """Fit the best subset of a result and weigh it. A clearly better one that turns up takes its place.

    `search` repeats the search in each of the `folds`, unless `folds_file` has its answer. `explore` asks for
    the surveys that a report shows.
    """
    check_folds(problem, folds)
    key = digest(problem.fingerprint(), json.dumps(result.settings, sort_keys=True), result.seed, folds)
    finished, numbers = FinishedFolds(folds_file, key), itertools.count()

    def choose(inner: VariableSelection) -> Array:
        if (number := next(numbers)) == len(finished.folds):
            assert search is not None
            found = search(inner, number)
            spent = found.evaluations + found.spent.rescoring
            finished.add(Fold(subset=found.solution.tolist(), evaluations=spent))
        return np.array(finished.folds[number].subset, np.int8)

    new_cases, surveys, staging, obstacle, interruption = None, None, None, "", None
    try:
        try:
            new_cases = cross_validate(problem, choose, folds, result.seed) if folds else None
        except InputError as error:
            obstacle = f"An outer fold could not be searched. {error}"
        with closing(Workers(threads)) as workers:
            if new_cases:
                result = _reconsidered(problem, result, new_cases.subsets, workers)
            if explore:
                result, surveys = _surveyed(problem, result, workers)
        staging = _staging(problem, result, threads) if explore else None
    except KeyboardInterrupt as stop:
        obstacle, interruption = "The outer folds were interrupted." if folds else "", stop
    nothing, everything = (_baseline(problem, result, bit) for bit in (0, 1))
    rule, spent = Rule.fit(problem, result.solution), sum(fold.evaluations for fold in finished.folds)
    return Recommendation(
        problem,
        result,
        rule,
        nothing,
        everything,
        new_cases,
        surveys,
        staging,
        folds,
        spent,
        obstacle,
        interruption,
    )


def _staging(problem: VariableSelection, result: Result, threads: int) -> float | None:
    is_asked = problem.stages == 1 and not problem.table.simulated
    return gain_from_stages(problem, result, threads) if is_asked else None


def _surveyed(
    problem: VariableSelection, result: Result, workers: Workers
) -> tuple[Result, tuple[Survey, Survey]]:
    """Survey the subsets around the answer, and again around any that takes its place."""
    for _ in range(_MOST_ADOPTIONS):
        rough, fine = survey(problem, result, workers)
        better = _reconsidered(problem, result, fine.subsets[fine.utilities > fine.utilities[0]], workers)
        if better is result:
            return result, (rough, fine)
        result = better
    return result, survey(problem, result, workers)


def _reconsidered(problem: VariableSelection, result: Result, rivals: Array, workers: Workers) -> Result:
    """The same result, unless a rival is clearly better than its answer."""
    if not result.settings.get("polish") or not len(rivals):
        return result
    size = split_count(problem, 200)
    polish = Polish(problem, problem.table.costs, workers, result.seed, size)
    finalists = polish.reconsidered(np.array([each.solution for each in result.top], np.int8), rivals)
    if finalists is None:
        return result
    top, calls, _ = rescore(problem, workers, finalists, size, result.seed, ["reporting"])
    spent = replace(result.spent, rescoring=result.spent.rescoring + polish.spent + calls)
    return replace(result, top=top, spent=spent)


def _baseline(problem: VariableSelection, result: Result, bit: int) -> Estimate:
    for candidate in result.top:  # One subset is never shown with two values.
        if (candidate.solution == bit).all() and candidate.stderr is not None:
            return Estimate(candidate.value, candidate.stderr)
    subset = np.full((1, len(problem.names)), bit, dtype=np.int8)
    splits = split_count(problem, int(np.clip(10_000 // (1 + bit * problem.table.starts[-1]), 10, 200)))
    values = shared_replicates(problem, subset, stream_key(result.seed, "baselines"), splits)[0]
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(splits)))
