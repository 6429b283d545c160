"""The names and numbers of a comparison, as text."""

import math
from collections.abc import Callable, Sequence

from hyopt.analysis.comparison.summary import Analysis

_METRICS = {
    "best_known_recovery": "share of the 20 best known",
    "best_known_regret": "shortfall from the best known",
}
_MOST_NAMED = 4


def metric_name(analysis: Analysis) -> str:
    metric = analysis.metric
    if depth := recovery_depth(analysis):
        return f"top-{depth} recovery"
    return _METRICS.get(metric, metric.replace("_", " "))


def recovery_depth(analysis: Analysis) -> str | None:
    """The k of a metric that is a top-k recovery."""
    if not analysis.metric.startswith("top_"):
        return None
    depths = {str(record["settings"].get("top_k", "k")) for record in analysis.records}
    return analysis.metric.split("_")[1].replace("k", depths.pop() if len(depths) == 1 else "k")


def score_format(analysis: Analysis) -> Callable[[float], str]:
    """Print all of a comparison's scores with the decimals that tell its settings apart."""
    if analysis.is_across:
        pattern = ".2f"
    elif analysis.metric.endswith("recovery"):
        pattern = ".1%"
    else:
        spreads = analysis.scores.std(axis=1), analysis.means.diff().abs()
        scale = next((each[each > 0].median() for each in spreads if (each > 0).any()), 1)
        decimals = max(2 - math.floor(math.log10(scale)), 0)
        pattern = f",.{decimals}f" if decimals <= 8 and scale < 1e12 else ".6g"
    return lambda number: "–" if math.isnan(number) else format(number, f"z{pattern}")


def short(setting: str) -> str:
    return setting.replace("algo=", "").replace(" algo.", " ").removeprefix("algo.")


def figures(number: float) -> str:
    """Three significant figures, or all of a whole number's."""
    if not math.isfinite(number):
        return "–"
    return f"{number:,.0f}" if 100 <= abs(number) < 1e12 else f"{number:z.3g}"


def percent(share: float) -> str:
    return (
        "–" if math.isnan(share) else f"{100 * share:z.2f}%" if abs(share) < 1 else f"{figures(100 * share)}%"
    )


def p_value(p: float) -> str:
    return "–" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def listed(names: Sequence[str], joint: str = "and") -> str:
    """Names that may hold spaces, in a sentence."""
    names = (
        [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1:,} others"]
        if len(names) > _MOST_NAMED
        else names
    )
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
