"""A comparison as tables for the terminal and the page, and as CSV."""

import math
from collections.abc import Callable

import pandas as pd

from hyopt.analysis.comparison.ranking import LEVEL
from hyopt.analysis.comparison.summary import Comparison
from hyopt.reports.page import safe_csv
from hyopt.reports.table import TextTable

METRICS = {
    "top_k_recovery": "top-k recovery",
    "best_value": "best value",
    "best_known_recovery": "share of the 20 best known",
    "best_known_regret": "shortfall from the best known",
}
_MIN_INTERACTION = 0.02


def label(metric: str) -> str:
    return METRICS.get(metric, metric.replace("top_", "top-").replace("_", " "))


def headline(comparison: Comparison) -> str:
    settings, number = comparison.settings, _formatter(comparison)
    best = settings.iloc[0]
    text = f"{settings.index[0]} leads, with a mean {label(comparison.metric)} of {number(best['mean'])}."
    tests = settings["p"].iloc[1:]
    if tests.isna().all():
        return text + (" Tests need repeats=2 or more, on the same seeds." if len(tests) else "")
    if ties := int((~(tests < LEVEL)).sum()):
        return text + f" These runs cannot tell it from {ties} of the others."
    return text + " It differs significantly from every other setting."


def ranking_table(comparison: Comparison, most: int | None = None) -> TextTable:
    """The first settings, and the best of each algorithm that is not among them."""
    settings, number = comparison.settings, _formatter(comparison)
    places = pd.Series(range(1, len(settings) + 1), settings.index)
    shown = settings[(places <= (most or len(settings))) | ~settings["algo"].duplicated()]
    rows = [
        [
            str(places[row.Index]),
            row.Index,
            str(row.runs),
            number(row.mean),
            _interval(row, number),
            _p(row.p),
        ]
        for row in shown.itertuples()
    ]
    note = "p: paired by seed against the first, with Holm's correction for all pairs of settings."
    if len(shown) < len(settings):
        note = f"The first {most} of {len(settings)}, and each algorithm's best. {note}"
    better = "higher" if comparison.higher_is_better else "lower"
    title = f"Settings by {label(comparison.metric)} ({better} is better)"
    return TextTable(title, ["rank", "setting", "runs", "mean", "95% interval", "p"], rows, note)


def algorithm_tables(comparison: Comparison) -> list[TextTable]:
    """The spread over each algorithm's settings, and the tests between algorithms."""
    number, tables = _formatter(comparison), []
    if len(comparison.algorithms) < len(comparison.settings):
        rows = []
        for row in comparison.algorithms.itertuples():
            means = comparison.settings.loc[comparison.settings["algo"] == row.Index, "mean"]
            spread = map(number, (means.iloc[0], means.median(), means.iloc[-1], means.std(), row.mean))
            rows.append([row.Index, str(len(means)), *spread, _interval(row, number)])
        columns = ["algo", "settings", "best", "median", "worst", "std", "mean", "95% interval"]
        note = "Over the means of its settings. The best of many is a little lucky; all reflect the grid."
        tables.append(TextTable("Algorithms", columns, rows, note))
    if len(pairs := comparison.pairs) and len(comparison.settings) > 2:  # Else the ranking has the test.
        rows = [[row.first, row.second, number(row.difference), _p(row.p)] for row in pairs.itertuples()]
        note = "Paired t tests of the mean over settings, seed by seed, with Holm's correction."
        tables.append(
            TextTable("Tests between algorithms", ["first", "second", "difference", "p"], rows, note)
        )
    return tables


def effect_tables(comparison: Comparison) -> list[TextTable]:
    number, tables = _formatter(comparison), []
    for algo, effects in comparison.effects.items():
        rows = []
        for term, share, p, means in effects.itertuples(index=False):
            order = sorted(means, key=means.get, reverse=comparison.higher_is_better)
            if means or (share >= _MIN_INTERACTION and p < LEVEL):
                levels = "; ".join(f"{level}: {number(means[level])}" for level in order)
                rows.append([term, "–" if math.isnan(share) else f"{share:.0%}", _p(p), levels])
        if rows:
            tables.append(
                TextTable(f"What matters for {algo}", ["setting", "share", "p", "mean at each level"], rows)
            )
    return tables


def tidy_csv(frame: pd.DataFrame) -> bytes:
    return safe_csv(list(frame), frame.astype(object).where(frame.notna(), "").itertuples(index=False))


def _formatter(comparison: Comparison) -> Callable[[float], str]:
    """Print all of a comparison's numbers with the decimals that tell its settings apart."""
    if comparison.metric.endswith("recovery"):
        pattern = ".1%"
    else:
        spread = comparison.runs[comparison.metric].groupby(comparison.runs["setting"]).std()
        gaps = comparison.settings["mean"].diff().abs()
        scale = next((s[s > 0].median() for s in (spread, gaps) if (s > 0).any()), 1)
        decimals = max(2 - math.floor(math.log10(scale)), 0)
        pattern = f",.{decimals}f" if decimals <= 8 and scale < 1e12 else ".6g"
    return lambda number: "–" if math.isnan(number) else format(number, f"z{pattern}")


def _interval(row: "pd.Series", number: Callable[[float], str]) -> str:
    return "–" if math.isnan(row.low) else f"{number(row.low)} to {number(row.high)}"


def _p(p: float) -> str:
    return "–" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
