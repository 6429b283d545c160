"""What a search from the command line and one from Python have in common."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hyopt.catalog import choices, groups
from hyopt.core.algorithm import Algorithm, Part
from hyopt.core.budget import Budget
from hyopt.core.options import Hooks, RunOptions, Status, available_cores
from hyopt.core.problem import Problem
from hyopt.core.result import Result
from hyopt.core.run.loop import RunLoop
from hyopt.reports.result import SelectionPage, search_page

if TYPE_CHECKING:
    from hyopt.analysis.selection.recommendation import Recommendation


@dataclass(frozen=True)
class Solver:
    """A method with its budget, for a problem and for that problem's outer folds."""

    algorithm: Algorithm
    budget: Budget
    options: RunOptions
    progress: Callable[[str], AbstractContextManager[Callable[[Status], None] | None]] = lambda _: (
        nullcontext()
    )
    """Given a search's title, yields what watches it."""

    def loop(self, problem: Problem, hooks: Hooks) -> RunLoop:
        return RunLoop(problem, self.algorithm, self.budget, self.options, hooks)

    def reportable(self, problem: Any, result: Result, found: "Recommendation | None" = None) -> Result:
        """The result, able to write its report. Only a choice of variables keeps its problem for that."""
        is_selection = hasattr(problem, "outer_folds")  # Importing its class would load pandas.
        page = SelectionPage(problem, found, self.options.threads) if is_selection else search_page
        return replace(result, page=page)

    def recommend(
        self, problem: Any, result: Result, folds: int, folds_file: Path | None, explore: bool = False
    ) -> "Recommendation":
        """Weigh a choice of variables, with the search repeated in each outer fold. Its result has the figures."""
        from hyopt.analysis.selection.recommendation import decide

        def search(rows: Problem, fold: int) -> Result:
            with self.progress(f"Outer fold {fold + 1} of {folds}") as watch:
                return self.loop(rows, Hooks(winner_only=True, watch=watch)).execute()

        threads = self.options.threads or available_cores()
        found = decide(
            problem, result, search, folds, folds_file=folds_file, explore=explore, threads=threads
        )
        found.result.sections.update(found.sections())
        return found


def operator_groups() -> list[str]:
    """The groups whose components fill an algorithm's slots."""
    kinds = {group: next(iter(choices(group).values())) for group in groups() if group != "algo"}
    return [group for group, kind in kinds.items() if issubclass(kind, Part)]


def with_operators(
    algorithm: Algorithm,
    problem: Problem,
    operators: Mapping[str, Any],
    adjust: Callable[[Part, Mapping[str, Any]], Part] = lambda picked, settings: picked.replace(**settings),
) -> tuple[Algorithm, list[str]]:
    """The algorithm with every slot filled, and the groups of the `operators` that it has no use for.

    Settings that come without a name adjust the operator that is picked for the problem.
    """
    unnamed = {group for group, each in operators.items() if isinstance(each, Mapping) and "name" not in each}
    chosen = {group: each for group, each in operators.items() if group not in unnamed}
    resolved = algorithm.resolved(problem, chosen)
    picked = {part.group: part for part in reversed([*resolved.parts()])}
    if adjusted := {group: adjust(picked[group], operators[group]) for group in unnamed & picked.keys()}:
        resolved = algorithm.resolved(problem, chosen | adjusted)
    return resolved, [group for group in operators if group not in picked]
