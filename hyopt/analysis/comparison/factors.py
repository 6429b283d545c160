"""Which settings matter: a factorial analysis of variance, with seeds as blocks."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS, RegressionResults

from hyopt.analysis.comparison.ranking import holm
from hyopt.core.arrays import Floats

UNSET = "–"
MAX_INTERACTION_COLUMNS = 200


def factor_effects(levels: pd.DataFrame, seeds: pd.Series, scores: pd.Series) -> pd.DataFrame:
    """Test each column of `levels`, and each pair of them, given every term that does not contain it (type II).

    `share` is the part of the variation between settings that a term accounts for. It is NaN where the design
    confounds a term with others. `means` maps a factor's levels to their mean scores.
    """
    levels = levels.fillna(UNSET).loc[:, lambda frame: frame.nunique() > 1]
    if levels.columns.empty or scores.nunique() < 2:
        return pd.DataFrame(columns=["term", "share", "p", "means"])
    centred = (scores - scores.mean()).to_numpy() / scores.std()
    blocks = pd.get_dummies(seeds).to_numpy(float)
    mains = {name: pd.get_dummies(levels[name], drop_first=True).to_numpy(float) for name in levels}
    pairs = {
        (a, b): (mains[a][:, :, None] * mains[b][:, None]).reshape(len(levels), -1)
        for a, b in combinations(mains, 2)
        if mains[a].shape[1] * mains[b].shape[1] <= MAX_INTERACTION_COLUMNS
    }
    if sum(columns.shape[1] for columns in pairs.values()) > MAX_INTERACTION_COLUMNS:
        pairs = {}

    def fit(*columns: Floats) -> RegressionResults:
        # Confounded terms are expected, and show in the degrees of freedom.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The design matrix is rank-deficient")
            return OLS(centred, np.hstack([blocks, *columns]), hasconst=True).fit()

    # Each setting's own mean gives the error, so that terms which are left out do not inflate it.
    cells = fit(pd.get_dummies(levels.groupby(list(levels)).ngroup(), drop_first=True).to_numpy(float))
    between = fit().ssr - cells.ssr
    terms = {(name,): columns for name, columns in mains.items()} | pairs
    whole, rows = fit(*terms.values()), []
    for term, columns in terms.items():
        others = [each for other, each in terms.items() if not set(term) <= set(other)]
        reduced, full = fit(*others), whole if len(others) == len(terms) - 1 else fit(*others, columns)
        explained, degrees = max(reduced.ssr - full.ssr, 0), reduced.df_resid - full.df_resid
        if degrees or len(term) == 1:
            share = explained / between if degrees and between > 1e-9 else np.nan
            testable = degrees and cells.df_resid and cells.ssr > 1e-9
            p = stats.f.sf(explained / degrees / cells.scale, degrees, cells.df_resid) if testable else np.nan
            means = scores.groupby(levels[term[0]]).mean().to_dict() if len(term) == 1 else {}
            rows.append({"term": " × ".join(term), "share": share, "p": p, "means": means})
    effects = pd.DataFrame(rows)
    return effects.assign(p=holm(effects["p"].to_numpy())).sort_values(
        "share", ascending=False, kind="stable"
    )
