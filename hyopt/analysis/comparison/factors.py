"""Which settings matter: a factorial analysis of variance, with seeds or instances as blocks."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, stats

from hyopt.analysis.comparison.ranking import holm
from hyopt.core.arrays import Floats

UNSET = "–"
MAX_INTERACTION_COLUMNS = 200


def factor_effects(levels: pd.DataFrame, blocks: pd.Series, scores: pd.Series) -> pd.DataFrame:
    """Test each column of `levels`, and each pair of them, given every term that does not contain it (type II).

    `share` is the part of the variation between settings that a term accounts for. It is NaN where the design
    confounds a term with others. `means` maps a factor's levels to their mean scores.
    """
    levels = levels.fillna(UNSET).loc[:, lambda frame: frame.nunique() > 1]
    if levels.columns.empty or scores.nunique() < 2:
        return pd.DataFrame(columns=["term", "share", "p", "means"])
    centred = (scores - scores.mean()).to_numpy() / scores.std()
    mains = {name: pd.get_dummies(levels[name], drop_first=True).to_numpy(float) for name in levels}
    pairs = {
        (a, b): (mains[a][:, :, None] * mains[b][:, None]).reshape(len(levels), -1)
        for a, b in combinations(mains, 2)
        if mains[a].shape[1] * mains[b].shape[1] <= MAX_INTERACTION_COLUMNS
    }
    if sum(columns.shape[1] for columns in pairs.values()) > MAX_INTERACTION_COLUMNS:
        pairs = {}

    terms = {(name,): columns for name, columns in mains.items()} | pairs
    # One QR factorisation, with the blocks' means taken out, leaves each model a fit of only a few rows.
    small = np.linalg.qr(_within(np.column_stack([*terms.values(), centred]), blocks), mode="r")
    *parts, target = np.hsplit(small, np.cumsum([columns.shape[1] for columns in terms.values()]))
    terms, total = dict(zip(terms, parts, strict=True)), float(np.sum(target**2))
    # Each setting's own mean gives the error, so that terms which are left out do not inflate it.
    fewer, more = sorted([blocks, levels.groupby(list(levels)).ngroup()], key=pd.Series.nunique)
    error, used = _fit(_within(centred[:, None], more), _within(pd.get_dummies(fewer).to_numpy(float), more))
    between, freedom = total - error, len(centred) - used - more.nunique()
    whole, rows = _fit(target, *parts), []
    for term, columns in terms.items():
        others = [each for other, each in terms.items() if not set(term) <= set(other)]
        reduced = _fit(target, *others)
        full = whole if len(others) == len(terms) - 1 else _fit(target, *others, columns)
        explained, degrees = max(reduced[0] - full[0], 0), full[1] - reduced[1]
        if degrees or len(term) == 1:
            share = explained / between if degrees and between > 1e-9 else np.nan
            testable = degrees and freedom and error > 1e-9
            p = stats.f.sf(explained / degrees / (error / freedom), degrees, freedom) if testable else np.nan
            means = _matched_means(levels, term[0], scores) if len(term) == 1 else {}
            rows.append({"term": " × ".join(term), "share": share, "p": p, "means": means})
    effects = pd.DataFrame(rows)
    return effects.assign(p=holm(effects["p"].to_numpy())).sort_values(
        "share", ascending=False, kind="stable"
    )


def _matched_means(levels: pd.DataFrame, factor: str, scores: pd.Series) -> dict[str, float]:
    """Over the settings that differ from another in this factor alone, lest a level get credit for its company."""
    if others := [levels[name] for name in levels if name != factor]:
        is_matched = levels[factor].groupby(others).transform("nunique") > 1
        scores = scores[is_matched] if is_matched.any() else scores
    return scores.groupby(levels[factor]).mean().to_dict()


def _within(columns: Floats, groups: pd.Series) -> Floats:
    frame = pd.DataFrame(columns)
    return (frame - frame.groupby(groups.to_numpy()).transform("mean")).to_numpy()


def _fit(target: Floats, *columns: Floats) -> tuple[float, int]:
    """The residual sum of squares, and the rank. Confounded terms are expected, and show in the rank."""
    design = np.hstack([np.zeros_like(target), *columns])
    if np.abs(design).max() < 1e-9:
        return float(np.sum(target**2)), 0
    solution, _, rank, _ = linalg.lstsq(design, target, cond=1e-9, lapack_driver="gelsy")
    return float(np.sum((target - design @ solution) ** 2)), int(rank)
