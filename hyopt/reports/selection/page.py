"""The report on a selection: one page to hand on, which holds no data rows."""

import math
from typing import Any

import numpy as np

from hyopt.analysis.selection.assessment import Estimate
from hyopt.analysis.selection.coefficients import Term
from hyopt.analysis.selection.frontier import STAKES, Survey
from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.reports.page import render, safe_csv
from hyopt.reports.selection import plots
from hyopt.reports.selection.text import Sentences, how_read, listed, percent


def files(recommendation: Recommendation) -> dict[str, bytes]:
    """The content of report.html and coefficients.csv."""
    problem, sentences = recommendation.problem, Sentences(recommendation)
    terms, held_out, margin = recommendation.terms, recommendation.held_out, recommendation.case_error
    assert recommendation.surveys
    rough, fine = recommendation.surveys
    thrifty = fine.cheapest_within(margin)
    page = render(
        "selection.html",
        recommendation=recommendation,
        sentences=sentences,
        money=sentences.money,
        listed=listed,
        percent=percent,
        effects_plot=plots.effects_plot(recommendation.rule),
        answer=_subset(recommendation, fine, 0),
        thrifty=_subset(recommendation, fine, thrifty),
        margin=margin,
        stakes=[(factor, _subset(recommendation, fine, fine.best_at(factor), factor)) for factor in STAKES],
        frontier=[_subset(recommendation, fine, index) for index in fine.frontier()],
        explored=len(rough.subsets),
        frontier_plot=plots.frontier_plot(rough, fine, thrifty, recommendation.nothing.value),
        size_plot=plots.size_plot(rough, fine, thrifty, margin),
        calibration_plot=held_out and plots.calibration_plot(held_out, recommendation.rule.cutoff),
        all_costs=problem.costs(recommendation.result.solution | 1)[0],
        terms=[(term, _odds_ratio(term)) for term in terms],
        variables=_variables(recommendation),
    )
    header = ["term", "coefficient", "stderr_ignoring_selection"]
    rows = [(term.name, term.coefficient, term.stderr) for term in terms]
    return {"report.html": page, "coefficients.csv": safe_csv(header, rows)}


def _subset(recommendation: Recommendation, fine: Survey, index: int, stakes: float = 1.0) -> dict[str, Any]:
    subset, answer, names = fine.subsets[index], fine.subsets[0], recommendation.problem.variables
    utilities = stakes * fine.benefits - fine.costs
    return {
        "is_answer": index == 0,
        "variables": names(subset),
        "added": names(subset > answer),
        "dropped": names(subset < answer),
        "cost": fine.costs[index],
        "benefit": fine.benefits[index] - recommendation.nothing.value,
        "utility": utilities[index],
        "lead": utilities[index] - utilities[0],
    }


def _odds_ratio(term: Term) -> str:
    if not term.is_straight:
        return ""
    if term.stderr is None:
        return "not determined"
    ends = Estimate(term.coefficient, term.stderr).interval()
    if max(map(abs, ends)) > 30:
        return "extreme for one unit"
    # Enough digits to tell the ends apart, for a variable in small units.
    digits = min(12, max(3, 2 - math.floor(math.log10(term.stderr or 1))))
    ratio, low, high = (f"{math.exp(value):#.{digits}g}".rstrip(".") for value in (term.coefficient, *ends))
    return f"{ratio} ({low} to {high})"


def _variables(recommendation: Recommendation) -> list[dict[str, Any]]:
    table, costs = recommendation.problem.table, recommendation.problem.table.costs
    folds = (
        recommendation.new_cases.subsets.sum(axis=0)
        if recommendation.new_cases
        else np.zeros(len(table.names), int)
    )
    return [
        {
            "name": column.name,
            "read": how_read(table.codings[index]),
            "missing": int(column.missing.sum()),
            "cost": costs.own[index],
            "group": (costs.group_names[group], costs.group_cost[group]) if group >= 0 else None,
            "chosen": bool(recommendation.result.solution[index]),
            "folds": int(folds[index]),
        }
        for index, (column, group) in enumerate(zip(table.columns, costs.group, strict=True))
    ]
