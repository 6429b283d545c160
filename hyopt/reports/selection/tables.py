"""The tables about a recommendation."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

from hyopt.analysis.selection.coefficients import Term
from hyopt.analysis.selection.frontier import STAKES
from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.analysis.selection.scored_calls import Estimate
from hyopt.reports.selection.formats import Money, difference, listed, percent
from hyopt.reports.table import TextTable
from hyopt.reports.terminal import counted
from hyopt.tables.coding import ColumnCoding

_RUNNERS_UP = 4
_NAMES_IN_FULL = 8
_STAKES_IN_WORDS = {0.5: "halved", 1.0: "as given", 2.0: "doubled"}


@dataclass(frozen=True)
class RecommendationTables:
    recommendation: Recommendation

    @property
    def money(self) -> Money:
        return Money(self.recommendation.problem.cases)

    def surveyed(self, index: int) -> list[str]:
        """The variables of one of the survey's subsets."""
        return _collected(self.recommendation.problem.describe(self.recommendation.survey.subsets[index]))

    def stages(self) -> TextTable:
        rows = [
            [
                str(number),
                f"{flow.reached:.0%}",
                self.money(flow.cost),
                percent(flow.negative_below),
                percent(flow.positive_above),
                listed(flow.variables),
            ]
            for number, flow in enumerate(self.recommendation.flows, 1)
        ]
        return TextTable("", ["Stage", "Cases", "Cost", "Negative below", "Positive above", "Collect"], rows)

    def subsets(self, note: str) -> TextTable:
        """The best, the runners-up and the two baselines."""
        found, money, best = self.recommendation, self.money, self.recommendation.rule.names
        rows: list[list[str]] = []
        seen: list[list[str]] = []
        for candidate in found.result.top:
            if (names := _collected(candidate.details)) in seen or len(rows) > _RUNNERS_UP:
                continue
            seen.append(names)
            if rows:
                label, variables = f"Runner-up {len(rows)}", difference(names, best)
            else:
                label = "Best"
                variables = listed(best, "none") if len(best) <= _NAMES_IN_FULL else f"the {len(best)} above"
            value = money.with_error(candidate.value, candidate.stderr)
            rows.append([label, value, money(candidate.details["cost"]), variables])
        if best:
            rows.append(["Collect nothing", money.with_error(*found.nothing), money(0), "none"])
        cost = found.problem.mean_costs(found.result.solution | 1)[0]
        variables = f"{'any of' if found.problem.stages > 1 else 'all'} {len(found.problem.names)}"
        rows.append(["Collect everything", money.with_error(*found.everything), money(cost), variables])
        return TextTable("", ["On these rows", "Utility a case", "Cost", "Variables"], rows, note, marked=[0])

    def periods(self) -> TextTable | None:
        """Where the folds follow in time, and any of them collected something."""
        held_out, money = self.recommendation.new_cases, self.money
        if not held_out or held_out.times is None or not held_out.subsets.any():
            return None
        rows = [
            [
                period.first if period.first == period.last else f"{period.first} to {period.last}",
                f"{period.rows:,}",
                money(period.gain, "+"),
                money.interval(period.gain_interval),
                f"{period.predicted_rate:.1%}",
                f"{period.observed_rate:.1%}",
            ]
            for period in held_out.periods()
        ]
        columns = ["Period", "Rows", "Gain a case", "95% interval", "Predicted rate", "Observed rate"]
        note = "Each gain is over the constant call that turned out better in that period."
        note += " The prevalence fixes the observed rate." * bool(held_out.cases.prevalence)
        return TextTable("", columns, rows, note)

    def comparisons(self) -> TextTable | None:
        held_out, money = self.recommendation.held_out, self.money
        if not held_out or not self.recommendation.comparisons:
            return None
        rows = [["the answer", money(held_out.cost), money(held_out.value), "", "", ""]]
        rows += [
            [
                label,
                money(other.cost),
                money(other.value),
                money(other.difference, "+"),
                money.interval(other.difference_interval),
                listed(other.variables, "none"),
            ]
            for label, other in self.recommendation.comparisons.items()
        ]
        columns = [
            "On held-out rows",
            "Cost",
            "Utility a case",
            "The answer's lead",
            "95% interval",
            "Variables",
        ]
        return TextTable("", columns, rows, marked=[0])

    def frontier(self) -> TextTable:
        survey, nothing = self.recommendation.survey, self.recommendation.nothing.value
        edge, rows = survey.frontier().tolist(), []
        for index, (above, names) in zip(edge, pairwise([[], *map(self.surveyed, edge)]), strict=True):
            figures = survey.costs[index], survey.benefits[index] - nothing, survey.utilities[index]
            rows.append([*map(self.money, figures), difference(names, above, "as above")])
        marked = [row for row, index in enumerate(edge) if index == 0]
        return TextTable("", ["Cost", "Benefit", "Utility", "Variables"], rows, marked=marked)

    def stakes(self) -> TextTable:
        survey, rows = self.recommendation.survey, []
        for factor in STAKES:
            index, utilities = survey.best_at(factor), factor * survey.benefits - survey.costs
            figures = map(self.money, (survey.costs[index], utilities[index] - utilities[0]))
            variables = difference(self.surveyed(index), self.recommendation.rule.names)
            rows.append([_STAKES_IN_WORDS.get(factor, f"× {factor:g}"), *figures, variables])
        columns = ["Payoffs", "Cost", "Gain from changing", "Variables"]
        return TextTable("", columns, rows, marked=[STAKES.index(1)])

    def stability(self) -> TextTable | None:
        """The variables by how many outer folds chose them."""
        found, best = self.recommendation, self.recommendation.rule.names
        if not found.new_cases:
            return None
        folds, counts = len(found.new_cases.subsets), found.new_cases.subsets.sum(axis=0)
        rows = []
        for count in range(folds, -1, -1):
            names = found.problem.variables(counts == count)
            chosen = listed((name for name in names if name in best), "")
            others = listed((name for name in names if count and name not in best), "")
            if chosen or others:
                rows.append([f"{count} of {folds}", chosen, others])
        return _filled(["Folds", "In the answer", "Not in the answer"], rows) if rows else None

    def coefficients(self) -> TextTable:
        rows = [
            [
                term.name,
                f"{term.coefficient:#.4g}",
                "" if term.stderr is None else f"{term.stderr:#.3g}",
                *_odds(term),
            ]
            for term in self.recommendation.terms
        ]
        return _filled(["Term", "Coefficient", "Standard error", "Odds ratio", "95% interval"], rows)

    def candidates(self) -> TextTable:
        table, money = self.recommendation.problem.table, self.money
        costs, best = table.costs, self.recommendation.rule.names
        columns = ["Candidate", "Read as", "Missing", "Cost", "Group (charged once)"]
        rows = [
            [
                column.name,
                _how_read(coding),
                f"{column.missing.sum():,}",
                money(cost),
                f"{costs.group_names[group]} ({money(costs.group_cost[group])})" if group >= 0 else "",
            ]
            for column, coding, cost, group in zip(
                table.columns, table.codings, costs.own, costs.group, strict=True
            )
        ]
        marked = [row for row, name in enumerate(table.names) if name in best]
        return _filled(columns, rows, marked)


def _filled(columns: list[str], rows: list[list[str]], marked: Container[int] = ()) -> TextTable:
    """A table without the columns in which every cell is empty."""
    kept = [*map(any, zip(*rows, strict=True))]
    return TextTable("", [*compress(columns, kept)], [[*compress(row, kept)] for row in rows], marked=marked)


def _collected(details: Mapping[str, Any]) -> list[str]:
    """Stages leave out the variables of a subset that are worth collecting for no case."""
    stages = details.get("stages", [details["variables"]])
    return [name for name in details["variables"] if any(name in stage for stage in stages)]


def _how_read(coding: ColumnCoding) -> str:
    if coding.kind == "category":
        return f"category of {counted(len(coding.levels), 'level')}"
    return listed([coding.kind, *["tamed"] * bool(coding.taming), *["bent"] * bool(coding.knots)])


def _odds(term: Term) -> tuple[str, str]:
    """The odds ratio for one unit more, and its interval."""
    if not term.is_straight:
        return "", ""
    if term.stderr is None:
        return "", "not determined"
    ends = Estimate(term.coefficient, term.stderr).interval()
    if max(map(abs, ends)) > 30:
        return "", "extreme for one unit"
    # Enough digits to tell the ends apart, for a variable in small units.
    digits = min(12, max(3, 2 - math.floor(math.log10(term.stderr or 1))))
    ratio, low, high = (f"{math.exp(value):#.{digits}g}".rstrip(".") for value in (term.coefficient, *ends))
    return ratio, f"{low} to {high}"
