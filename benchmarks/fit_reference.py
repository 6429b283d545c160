"""The objective as one would write it with statsmodels or NumPy: the peer of benchmarks and tests."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.discrete.discrete_model import Logit

from benchmarks.harness import data_folder
from hyopt.core.arrays import Flags, Floats
from hyopt.problems.selection.problem import VariableSelection
from hyopt.problems.selection.sources import COHORT_PAYOFF


def rhc(names: list[str] | None = None, rows: int | None = None) -> VariableSelection:
    """Thirty-day death in the first rows of rhc.csv, with some of its variables or all."""
    frame, costs = (pd.read_csv(data_folder() / "clinical" / name) for name in ("rhc.csv", "rhc-costs.csv"))
    listed = costs[costs.variable.isin(names)] if names else costs
    return VariableSelection(frame[:rows], "dth30", costs=listed, payoff=COHORT_PAYOFF, model="plain")


def design_matrix(problem: VariableSelection, names: list[str]) -> Floats:
    """The intercept and the coded columns of some variables, in original units."""
    table = problem.table
    blocks = [table.encode(variable) for variable in np.flatnonzero(table.subset(names))]
    return np.vstack([np.ones((1, len(table.outcome))), *blocks]).T.copy()


def random_splits(outcome: Flags, count: int, seed: int = 0) -> Flags:
    """Stratified modeling flags, as (splits, rows)."""
    rng = np.random.default_rng(seed)
    modeling = np.empty((count, len(outcome)), bool)
    for rows in (outcome, ~outcome):
        share = np.arange(rows.sum()) < round(2 * rows.sum() / 3)
        modeling[:, rows] = rng.permuted(np.tile(share, (count, 1)), axis=1)
    return modeling


def statsmodels_logits(x: Floats, outcome: Flags, modeling: Flags) -> Floats:
    """The linear predictor of all rows, by maximum likelihood on the modeling rows."""
    with warnings.catch_warnings(action="ignore"):
        return x @ Logit(outcome[modeling].astype(float), x[modeling]).fit(disp=0).params


def careful_logits(x: Floats, outcome: Flags, modeling: Flags) -> Floats:
    """The same under hyopt's documented prior, by damped Newton steps from zero in float64."""
    x = x.copy()
    for column in x.T[1:]:
        column -= np.quantile(column, 0.5, method="lower")
        column /= np.quantile(np.abs(column[column != 0]), 0.5, method="lower") if column.any() else 1
    signed, precision = (x * np.where(outcome, -1, 1)[:, None])[modeling], 1e-4

    def loss(beta: Floats) -> float:
        return np.logaddexp(0, signed @ beta).sum() + precision * beta @ beta / 2

    beta = np.zeros(x.shape[1])
    for _ in range(500):
        z = signed @ beta
        hessian = (signed.T * expit(z) * expit(-z)) @ signed + precision * np.eye(len(beta))
        step = np.linalg.solve(hessian, signed.T @ expit(z) + precision * beta)
        while loss(beta - step) > loss(beta) + 1e-11:
            step /= 2
        beta -= step
        if np.all(np.abs(x @ step) < 1e-7 * (1 + np.abs(x @ beta))):
            break
    return x @ beta


def split_payoff(problem: VariableSelection, logits: Floats, modeling: Flags) -> float:
    """Choose the cutoff by the problem's rule, and give the mean payoff of the validation rows."""
    outcome, payoff, rate = problem.table.outcome, problem.payoff, problem.prevalence
    if rate:
        logits = logits + np.log(rate / (1 - rate) * (1 / outcome[modeling].mean() - 1))
    probability = np.maximum(expit(logits), 1e-300)
    favorite = payoff.break_even if isinstance(problem.cutoff, str) else problem.cutoff
    searched = problem.cutoff in ("modeling", "validation")
    cutoffs = np.sort([favorite, *np.arange(101 * searched) / 100])

    def payoffs(rows: Flags) -> Floats:
        share = rate or outcome[rows].mean()
        total = np.zeros(len(cutoffs))
        for members, weight, cleared, called in [
            (rows & outcome, share, payoff.false_negative, payoff.true_positive),
            (rows & ~outcome, 1 - share, payoff.true_negative, payoff.false_positive),
        ]:
            below = np.searchsorted(np.sort(probability[members]), cutoffs, "right") / max(1, members.sum())
            total += weight * (below * cleared + (1 - below) * called)
        return total

    judged = payoffs(~modeling if problem.cutoff == "validation" else modeling)
    tied = np.flatnonzero(judged >= judged.max() - 1e-10)
    return payoffs(~modeling)[tied[np.abs(cutoffs[tied] - favorite).round(12).argmin()]]


def reference_utilities(
    problem: VariableSelection, names: list[str], splits: Flags, fit=statsmodels_logits
) -> Floats:
    """What `problem.utilities` should give."""
    x, outcome = design_matrix(problem, names), problem.table.outcome
    payoffs = [split_payoff(problem, fit(x, outcome, modeling), modeling) for modeling in splits]
    return np.array(payoffs) - problem.costs(problem.table.subset(names))
