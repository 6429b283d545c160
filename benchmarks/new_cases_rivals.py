"""Rules made without hyopt's search or fit. Each gives the utility of every new row."""

import itertools
import warnings

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from hyopt import VariableSelection
from hyopt.analysis.selection.cross_validation import deal_folds
from hyopt.core.arrays import Flags, Floats
from hyopt.tables.table import Table

_INNER_FOLDS = 4


def coded(fitted: Table, rows: Table) -> Floats:
    return np.vstack(
        [coding.encode(column) for coding, column in zip(fitted.codings, rows.columns, strict=True)]
    ).T


def lasso(problem: VariableSelection, new: Table, seed: int) -> Floats:
    """Penalties in proportion to a power of the cost. Utility chooses that, their strength, and a refit."""
    table, count = problem.table, problem.space.length
    x, owners = coded(table, table), np.repeat(np.arange(count), np.diff(table.starts))
    center, deviation = x.mean(axis=0), np.maximum(x.std(axis=0), 1e-9)
    prices = problem.costs(np.eye(count))[owners]
    prices = np.maximum(prices / np.median(prices), 0.01)

    def utilities(power: float, strength: float, rows: Flags, x_new: Floats, outcome: Flags) -> Floats:
        """A row for the lasso itself, and one for an unpenalised fit on the columns that it kept."""
        scale, y = deviation * prices**power, table.outcome[rows]
        settings = {"solver": "liblinear", "intercept_scaling": 10, "tol": 1e-3, "random_state": 0}
        with warnings.catch_warnings(action="ignore"):
            sparse = LogisticRegression(C=strength / np.sqrt(rows.sum()), l1_ratio=1, **settings)
            kept = sparse.fit((x[rows] - center) / scale, y).coef_[0] != 0
            chances = [sparse.predict_proba((x_new - center) / scale)[:, 1]] * 2
            if kept.any():
                relaxed = LogisticRegression(C=1e3, solver="newton-cholesky")
                relaxed.fit(((x[rows] - center) / deviation)[:, kept], y)
                chances[1] = relaxed.predict_proba(((x_new - center) / deviation)[:, kept])[:, 1]
        payoffs = problem.payoff.matrix[1 * outcome, 1 * (np.array(chances) > problem.payoff.break_even)]
        return payoffs - problem.costs(np.bincount(owners, kept, count) > 0)

    folds = deal_folds(table, _INNER_FOLDS, seed) == np.arange(_INNER_FOLDS)[:, None]
    grid = list(itertools.product([0.5, 1.0], np.geomspace(0.003, 10, 24)))
    scores = [
        sum(utilities(*setting, ~held, x[held], table.outcome[held]).sum(axis=1) for held in folds)
        for setting in grid
    ]
    best, form = divmod(int(np.argmax(scores)), 2)
    return utilities(*grid[best], np.ones(len(x), bool), coded(table, new), new.outcome)[form]


def boosting(problem: VariableSelection, new: Table, seed: int) -> Floats:
    """Small trees with early stopping, on every variable, cut at the break-even threshold."""
    model = HistGradientBoostingClassifier(max_depth=4, max_iter=300, early_stopping=True, random_state=seed)
    model.fit(coded(problem.table, problem.table), problem.table.outcome)
    called = model.predict_proba(coded(problem.table, new))[:, 1] > problem.payoff.break_even
    return problem.payoff.matrix[1 * new.outcome, 1 * called] - problem.costs(np.ones(problem.space.length))
