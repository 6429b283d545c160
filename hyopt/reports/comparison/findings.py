"""What a comparison found, in sentences: who leads, whether that is real, and what matters."""

import numpy as np

from hyopt.analysis.comparison.ranking import LEVEL
from hyopt.analysis.comparison.summary import Analysis
from hyopt.core.registry import choices
from hyopt.reports.comparison.formats import (
    listed,
    metric_name,
    p_clause,
    percent,
    recovery_depth,
    score_format,
)
from hyopt.reports.terminal import counted

_EARLY = 0.95
"""A run that used less of its budget ended early."""


def findings(analysis: Analysis) -> list[str]:
    sentences = [
        _leader(analysis),
        _overall(analysis),
        _lead(analysis),
        _by_instance(analysis),
        _algorithm(analysis),
    ]
    return [*filter(None, [*sentences, *_factors(analysis), _early_ends(analysis), _beaten(analysis)])]


def notes(analysis: Analysis) -> list[str]:
    """What was compared, and what the terms mean."""
    runs, first = analysis.runs, analysis.records[0]["settings"]
    budgets = {
        (each["settings"]["budget"]["limit"], each["settings"]["budget"]["name"]) for each in analysis.records
    }
    limit, unit = min(budgets)
    budget = (
        f"{limit:,} {'CPU seconds' if unit == 'cpu' else unit}"
        if len(budgets) == 1
        else "its instance's budget"
    )
    where = (
        counted(len(analysis.instances), "instance") if analysis.is_across else analysis.instances.index[0]
    )
    simulated = getattr(choices("problem").get(first.get("problem", {}).get("name")), "simulated", False)
    lines = [
        f"{counted(len(runs), 'run')} of {counted(len(analysis.ranking), 'setting')} on {where}"
        f"{' (simulated)' * simulated}, each with {budget}."
    ]
    if depth := recovery_depth(analysis):
        lines.append(
            f"Top-{depth} recovery is the share of the true {depth} best solutions "
            f"among the {depth} that a run ranks best."
        )
    if analysis.is_across:
        lines.append(
            f"On each instance the settings are ranked from 1 by their mean {metric_name(analysis)}. "
            "A gap is the shortfall from the best known value, as a share of that value."
        )
        if missing := [*analysis.instances.index.difference(analysis.scores.columns)]:
            lines.append(f"The ranks leave out {listed(missing)}, on which some setting has no finished run.")
    elif analysis.metric.startswith("best_known") or not analysis.noisy:
        value, source = analysis.instances.iloc[0][["best_known", "source"]]
        origin = f", from these runs{', scored again on fresh replicates' * analysis.noisy}" * (
            source == "these runs"
        )
        name = "optimum" if source == "optimum" else "best known value"
        lines.append(f"The {name} is {value:,.{5 if analysis.noisy else 12}g}{origin}.")
    return [*lines, *analysis.notes]


def _leader(analysis: Analysis) -> str:
    means, name = analysis.means, "rank" if analysis.is_across else metric_name(analysis)
    tied = [*means.index[np.isclose(means, means.iloc[0], rtol=1e-12, atol=0)]]
    scores = [f"a mean {name} of {score_format(analysis)(means.iloc[0])}"]
    if len(tied) > 1:
        return f"No setting leads: {listed(tied)} share {scores[0]}."
    if analysis.is_across and not np.isnan(gap := analysis.ranking["mean_gap"].iloc[0]):
        scores.append(f"a mean gap of {percent(gap)}")
    return f"{tied[0]} leads, with {listed(scores)}." if len(means) > 1 else f"{tied[0]} has {scores[-1]}."


def _overall(analysis: Analysis) -> str:
    if not analysis.friedman or np.isnan(p := analysis.friedman.p):
        return ""
    test = "Friedman's test" if len(analysis.ranking) > 2 else "sign test"
    verdict = "differ" if p < LEVEL else "show no clear difference"
    return f"Across the instances, the ranks {verdict} ({test}, {p_clause(p)})."


def _lead(analysis: Analysis) -> str:
    """Whether the lead is more than chance."""
    first, tests = analysis.means.index[0], analysis.ranking["p"].iloc[1:]
    if tests.isna().all():
        return "Tests need repeats=2 or more, on the same seeds." if len(tests) else ""
    if np.allclose(analysis.means, analysis.means.iloc[0], rtol=1e-12, atol=0):
        return ""
    if analysis.friedman and (analysis.friedman.p >= LEVEL or len(tests) == 1):
        return ""
    level, behind = tests[~(tests < LEVEL)], tests[tests < LEVEL]
    if level.empty:
        return f"The lead is real: {first} is ahead of every other setting ({p_clause(behind.max())})."
    least = "" if np.isnan(level.min()) else f" ({p_clause(level.min())}{' or more' * (level.nunique() > 1)})"
    ahead = "" if behind.empty else f" It is clearly ahead of {listed([*behind.index])}."
    blocks = "instances" if analysis.is_across else "runs"
    return f"These {blocks} cannot tell {first} from {listed([*level.index], 'or')}{least}.{ahead}"


def _by_instance(analysis: Analysis) -> str:
    """A few instances leave a test of ranks no power, however many seeds they have."""
    if not analysis.is_across or len(analysis.ranking) < 2:
        return ""
    level, first = analysis.level_with_best, analysis.means.index[0]
    alone, behind = (
        (level[first] & analysis.has_clear_best).sum(),
        (~level[first] & analysis.by_instance[first].notna()).sum(),
    )
    if not (alone or behind):
        return ""
    return (
        f"By the seeds of each instance, {first} is clearly the best on {alone or 'none'} of the {len(level)}, "
        f"and clearly behind another setting on {behind or 'none'}."
    )


def algorithm_p(analysis: Analysis) -> float:
    """The test that the algorithms are alike."""
    if analysis.friedman and len(analysis.algorithms) == len(analysis.ranking):
        return analysis.friedman.p
    return float(analysis.pairs["p"].min())


def _algorithm(analysis: Analysis) -> str:
    if not analysis.effects or np.isnan(p := algorithm_p(analysis)):
        # The ranking has said it, or nothing can.
        return ""
    if p >= LEVEL:
        return f"The algorithm shows no clear effect ({p_clause(p)})."
    clear = analysis.pairs[analysis.pairs["p"] < LEVEL]
    beaten = clear.groupby("first", sort=False)["second"].agg(list).head(3)
    leads = "; ".join(f"{name} is ahead of {listed(others)}" for name, others in beaten.items())
    return f"The algorithm matters ({p_clause(p)}): on average over its settings, {leads}."


def _factors(analysis: Analysis) -> list[str]:
    sentences, best = [], max if analysis.scores_rise else min
    for algo, effects in analysis.effects.items():
        mains = [row for row in effects.itertuples() if row.means and not np.isnan(row.p)]
        clear = {row.term: best(row.means, key=row.means.get) for row in mains if row.p < LEVEL}
        clauses = [f"{term} matters, and is best at {level}" for term, level in clear.items()]
        if len(clear) > 1:
            clauses = [
                "these matter: " + ", ".join(f"{term} (best at {level})" for term, level in clear.items())
            ]
        if unclear := [f"{row.term} ({p_clause(row.p)})" for row in mains if row.p >= LEVEL]:
            clauses.append(f"{listed(unclear)} {'shows' if len(unclear) == 1 else 'show'} no clear effect")
        sentences += [f"For {algo}, {'; '.join(clauses)}."] if clauses else []
    return sentences


def _early_ends(analysis: Analysis) -> str:
    runs = analysis.runs
    early = runs[runs["stop_reason"].isin(["stalled", "finished"]) & (runs["budget_used"] < _EARLY)]
    counts = runs["algo"].value_counts()
    clauses = [
        f"{len(own):,} of the {counts[algo]:,} runs of {algo} {reason} early, at a median of "
        f"{own['budget_used'].median():.0%} of the budget"
        for (algo, reason), own in early.groupby(["algo", "stop_reason"])
    ]
    return f"Not all spent the same: {'; '.join(clauses)}." if clauses else ""


def _beaten(analysis: Analysis) -> str:
    names = [*analysis.runs.loc[analysis.runs["best_known_regret"] < 0, "instance"].unique()]
    return (
        f"Some runs beat the given best known value on {listed(names)}."
        if names and not analysis.noisy
        else ""
    )
