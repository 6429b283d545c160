"""From the result of a search to a decision: the rule, what it beats, and its worth for new cases."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.analysis.held_out import Estimate, HeldOut, cross_validate
from hyopt.analysis.rule import Rule
from hyopt.analysis.survey import split_count
from hyopt.core.arrays import Array
from hyopt.core.errors import InputError
from hyopt.core.result import Result
from hyopt.core.sampler import shared_replicates
from hyopt.core.streams import stream_key
from hyopt.problems.selection.problem import VariableSelection

Search = Callable[[VariableSelection], Result]


@dataclass(frozen=True, eq=False)
class Decision:
    """A recommendation with its evidence. The errors of `nothing` and `everything` are Monte Carlo."""

    problem: VariableSelection
    result: Result
    rule: Rule
    nothing: Estimate
    everything: Estimate
    new_cases: HeldOut | None
    fold_evaluations: int
    """What the searches of the outer folds spent, which is outside the run's budget."""
    obstacle: str
    """Why there is no estimate for new cases although one was asked for."""
    interruption: KeyboardInterrupt | None

    def sections(self) -> dict[str, Any]:
        """Entries for result.json."""
        problem, table = self.problem, self.problem.table
        sections: dict[str, Any] = {
            "baselines": {"nothing": self.nothing._asdict(), "everything": self.everything._asdict()},
            "cutoff": {
                "rule": problem.cutoff,
                "value": self.rule.cutoff,
                "break_even": problem.payoff.break_even,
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
        if self.new_cases:
            sections["new_cases"] = self.new_cases.to_dict() | {"evaluations": self.fold_evaluations}
        elif self.obstacle:
            sections["new_cases_obstacle"] = self.obstacle
        return sections


def check_folds(problem: object, folds: object) -> None:
    if not isinstance(problem, VariableSelection):
        raise InputError("Outer folds and rules need a VariableSelection problem.")
    if folds and not (isinstance(folds, int) and folds >= 2):
        raise InputError(f"outer_folds={folds!r} must be a whole number from 2, or 0 to skip them.")


def decide(
    problem: VariableSelection, result: Result, search: Search | None = None, folds: int = 0
) -> Decision:
    """Fit the best subset of a result and weigh it. `search` repeats the search in each of the `folds`."""
    check_folds(problem, folds)
    spent = []

    def choose(inner: VariableSelection) -> Array:
        assert search is not None
        found = search(inner)
        spent.append(found.evaluations + found.spent.rescoring)
        return found.solution

    new_cases, obstacle, interruption = None, "", None
    try:
        if folds:
            new_cases = cross_validate(problem, choose, folds, result.seed)
    except KeyboardInterrupt as stop:
        obstacle, interruption = "The outer folds were interrupted.", stop
    except InputError as error:
        obstacle = f"An outer fold could not be searched. {error}"
    nothing, everything = (_baseline(problem, result, bit) for bit in (0, 1))
    rule = Rule.fit(problem, result.solution)
    return Decision(problem, result, rule, nothing, everything, new_cases, sum(spent), obstacle, interruption)


def _baseline(problem: VariableSelection, result: Result, bit: int) -> Estimate:
    for candidate in result.top:  # One subset is never shown with two values.
        if (candidate.solution == bit).all() and candidate.stderr is not None:
            return Estimate(candidate.value, candidate.stderr)
    subset = np.full((1, len(problem.names)), bit, dtype=np.int8)
    splits = split_count(problem, int(np.clip(10_000 // (1 + bit * problem.table.starts[-1]), 10, 200)))
    values = shared_replicates(problem, subset, stream_key(result.seed, "baselines"), splits)[0]
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(splits)))
