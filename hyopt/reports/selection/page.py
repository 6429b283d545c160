"""The report on a selection: one page to hand on, which holds no data rows."""

import math
from typing import Any

import numpy as np

from hyopt.analysis.selection.coefficients import Term, coefficient_table
from hyopt.analysis.selection.frontier import STAKES, Survey
from hyopt.analysis.selection.outer_folds import Estimate, HeldOut, case_mean, case_weights, cross_validate
from hyopt.analysis.selection.recommendation import Decision
from hyopt.core.errors import InputError
from hyopt.reports.page import render, safe_csv
from hyopt.reports.selection import plots
from hyopt.reports.selection.text import Words, how_read, listed


def files(decision: Decision) -> dict[str, bytes]:
    """The content of report.html and coefficients.csv."""
    problem, words = decision.problem, Words(decision)
    terms = coefficient_table(problem, decision.rule)
    held_out = decision.new_cases or _refit_in_folds(decision)
    margin = case_mean(problem, held_out.utilities).stderr if held_out else 0.0
    assert decision.surveys
    rough, fine = decision.surveys
    thrifty = fine.cheapest_within(margin)
    page = render(
        "selection.html",
        decision=decision,
        words=words,
        money=words.money,
        listed=listed,
        answer=_subset(decision, fine, 0),
        thrifty=_subset(decision, fine, thrifty),
        margin=margin,
        stakes=[(factor, _subset(decision, fine, fine.best_at(factor), factor)) for factor in STAKES],
        frontier=[_subset(decision, fine, index) for index in fine.frontier()],
        explored=len(rough.subsets),
        frontier_plot=plots.frontier_plot(rough, fine, thrifty, decision.nothing.value),
        size_plot=plots.size_plot(rough, fine, thrifty, margin),
        calibration_plot=held_out and plots.calibration_plot(held_out, decision.rule.cutoff),
        confusion=held_out and _confusion(held_out),
        all_costs=problem.costs(decision.result.solution | 1)[0],
        terms=[(term, _odds_ratio(term)) for term in terms],
        variables=_variables(decision),
    )
    header = ["term", "coefficient", "stderr_ignoring_selection"]
    rows = [(term.name, term.coefficient, term.stderr) for term in terms]
    return {"report.html": page, "coefficients.csv": safe_csv(header, rows)}


def _refit_in_folds(decision: Decision) -> HeldOut | None:
    """Predictions that are held out from the fit, though not from the search. Few clusters allow none."""
    try:
        return cross_validate(decision.problem, lambda _: decision.result.solution, 5, decision.result.seed)
    except InputError:
        return None


def _subset(decision: Decision, fine: Survey, index: int, stakes: float = 1.0) -> dict[str, Any]:
    subset, answer, names = fine.subsets[index], fine.subsets[0], decision.problem.variables
    utilities = stakes * fine.benefits - fine.costs
    return {
        "is_answer": index == 0,
        "variables": names(subset),
        "added": names(subset > answer),
        "dropped": names(subset < answer),
        "cost": fine.costs[index],
        "benefit": fine.benefits[index] - decision.nothing.value,
        "utility": utilities[index],
        "lead": utilities[index] - utilities[0],
    }


def _confusion(held_out: HeldOut) -> dict[str, Any]:
    outcome, calls, weights = held_out.problem.table.outcome, held_out.calls, case_weights(held_out.problem)
    among = {
        "Sensitivity": (calls, outcome),
        "Specificity": (~calls, ~outcome),
        "Positive predictive value": (outcome, calls),
        "Negative predictive value": (~outcome, ~calls),
    }
    rates = {
        name: np.average(hits[rows], weights=weights[rows])
        for name, (hits, rows) in among.items()
        if rows.any()
    }
    return {"counts": held_out.confusion().tolist(), "rates": rates}


def _odds_ratio(term: Term) -> str:
    if term.stderr is None:
        return "not determined"
    ends = Estimate(term.coefficient, term.stderr).interval()
    if max(map(abs, ends)) > 30:
        return "extreme for one unit"
    # Enough digits to tell the ends apart, for a variable in small units.
    digits = min(12, max(3, 2 - math.floor(math.log10(term.stderr or 1))))
    ratio, low, high = (f"{math.exp(value):#.{digits}g}".rstrip(".") for value in (term.coefficient, *ends))
    return f"{ratio} ({low} to {high})"


def _variables(decision: Decision) -> list[dict[str, Any]]:
    table, costs = decision.problem.table, decision.problem.table.costs
    folds = decision.new_cases.subsets.sum(axis=0) if decision.new_cases else np.zeros(len(table.names), int)
    return [
        {
            "name": column.name,
            "read": how_read(table.codings[index]),
            "missing": int(column.missing.sum()),
            "cost": costs.own[index],
            "group": (costs.group_names[group], costs.group_cost[group]) if group >= 0 else None,
            "chosen": bool(decision.result.solution[index]),
            "folds": int(folds[index]),
        }
        for index, (column, group) in enumerate(zip(table.columns, costs.group, strict=True))
    ]
