"""What each method's rule gains on rows that it never saw, on real tables."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import hyopt
from benchmarks.defaults_tables import greedy
from benchmarks.harness import Table, data_folder, spread
from benchmarks.new_cases_rivals import boosting, lasso
from hyopt.analysis.selection.cross_validation import deal_folds
from hyopt.core.arrays import Floats
from hyopt.tables import table as tables

REPEATS = {"heart": 10, "credit": 4, "pneumonia14": 2, "pneumonia83": 2}
REPEATS |= dict.fromkeys(["thyroid", "spam", "adult", "icu", "rhc"], 1)
HELD_BACK, FOLDS = ("heart", "credit", "pneumonia83", "icu"), 5


@cache
def load(name: str) -> hyopt.VariableSelection:
    if name.startswith("pneumonia"):
        return hyopt.build("problem", name).load()
    case = pd.read_csv(data_folder() / "decisions/cases.csv", index_col="name").loc[name]
    files = {key: data_folder() / case[key] for key in ("data", "costs")}
    payoff = {cell: float(case[cell]) for cell in hyopt.Payoff.model_fields}
    return hyopt.build("problem", "table", outcome=case.outcome, payoff=payoff, model="plain", **files).load()


def rule_utilities(problem: hyopt.VariableSelection, subset: Any, new: tables.Table) -> Floats:
    rule, held_out = hyopt.Rule.fit(problem, subset), problem.replace(table=new)
    calls = rule.calls_on(held_out)
    return held_out.cases.payoffs_of(calls.positive) - rule.costs_of(calls)


def searched(
    problem: hyopt.VariableSelection, new: tables.Table, seed: int, polish: bool = True, **model: Any
) -> Floats:
    problem = problem.replace(**model)
    return rule_utilities(problem, hyopt.solve(problem, seed=seed, threads=1, polish=polish).solution, new)


METHODS: dict[str, Callable[[hyopt.VariableSelection, tables.Table, int], Floats]] = {
    "Plain": partial(searched, polish=False),
    "Lasso": lasso,
    "Greedy": lambda problem, new, _: rule_utilities(problem, greedy(problem), new),
    "Boosting": boosting,
    "Default": partial(searched, model="robust"),
    "`stages=3`": partial(searched, model="robust", stages=3),
    "`stages=8`": partial(searched, model="robust", stages=8),
}
RIVALS = 4


def gains(name: str, method: str, repeat: int) -> Floats:
    """Each row's held-out utility, less its payoff under the better constant call."""
    problem = load(name)
    table, fold_of = problem.table, deal_folds(problem.table, FOLDS, repeat)
    utilities = np.empty(len(fold_of))
    for held in fold_of == np.arange(FOLDS)[:, None]:
        utilities[held] = METHODS[method](problem.replace(table=table.take(~held)), table.take(held), repeat)
    return utilities - max(problem.cases.constant_payoffs(), key=np.mean)


def measure() -> list[Table]:
    for model in ("plain", "robust"):  # Compile before the workers start.
        hyopt.solve(load("heart").replace(model=model), evaluations=300)
    jobs = [
        (name, method, repeat) for name in REPEATS for method in METHODS for repeat in range(REPEATS[name])
    ]
    found = dict(zip(jobs, spread(gains, jobs), strict=True))
    rows, ratios = [], []
    for name, repeats in REPEATS.items():
        by_row = np.array(
            [[found[name, method, repeat] for repeat in range(repeats)] for method in METHODS]
        ).mean(axis=1)
        means = by_row.mean(axis=1)
        lead = by_row[RIVALS] - by_row[means[:RIVALS].argmax()]
        error = lead.std(ddof=1) / np.sqrt(len(lead))
        ratios.append(means / means[0])
        rows.append(
            [
                name + "*" * (name in HELD_BACK),
                *(f"{mean:.2f}" for mean in means),
                f"{lead.mean():+.2f} ± {error:.2f}",
            ]
        )
    for title, kept in [
        ("all", [True] * len(ratios)),
        ("held back*", [name in HELD_BACK for name in REPEATS]),
    ]:
        columns = np.array(ratios)[kept].T
        means = (f"{np.exp(np.log(each).mean()):.2f}" if each.min() > 0 else "a loss" for each in columns)
        rows.append([f"Against plain, {title}", *means, ""])
    method = f"""Gain over the better constant call for each held-out case, in the same {FOLDS} folds for all, with
        every choice made inside the training rows. heart is repeated {REPEATS["heart"]} times, credit
        {REPEATS["credit"]} and the cohorts twice. Plain is `model=plain polish=false`. The lasso weights its
        penalties by cost, and is tuned on utility in inner folds, with or without a refit.
        Greedy is forward selection on the plain
        objective. Boosting collects every variable. The last column is the paired difference and its standard
        error. The last rows are geometric means; the model was settled without the tables
        with a star, though the size of the budget was checked on three of them."""
    columns = ["Table", *METHODS, "Default less the best rival"]
    return [Table("Gain on new cases", method, columns, rows, ["scikit-learn"])]
