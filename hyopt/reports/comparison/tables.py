"""A comparison as tables for the terminal and the page, and as CSV."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hyopt.analysis.comparison.instances import ranks_within
from hyopt.analysis.comparison.ranking import LEVEL
from hyopt.analysis.comparison.summary import Analysis
from hyopt.reports.comparison.findings import algorithm_p
from hyopt.reports.comparison.formats import figures, metric_name, p_value, percent, score_format, short
from hyopt.reports.page import safe_csv
from hyopt.reports.table import TextTable

_MIN_INTERACTION = 0.02
_SIDE_BY_SIDE = 6


def ranking_table(analysis: Analysis, most: int | None = None) -> TextTable:
    """The first settings, and the best of each algorithm."""
    ranking, number = analysis.ranking, score_format(analysis)
    places = analysis.means.rank(method="min", ascending=not analysis.scores_rise).astype(int)
    shown = ranking.loc[analysis.leaders(most)] if most else ranking
    if analysis.is_across:
        title, columns = "Settings by mean rank (lower is better)", ["mean rank", "mean gap"]
        cells = [[number(row.mean_rank), percent(row.mean_gap)] for row in shown.itertuples()]
        note = f"p: {'Nemenyi' if len(ranking) > 2 else 'sign'} test against the first."
    else:
        better = "higher" if analysis.higher_is_better else "lower"
        title, columns = f"Settings by {metric_name(analysis)} ({better} is better)", ["mean ± 95% margin"]
        cells = [[_with_margin(row, number)] for row in shown.itertuples()]
        note = "p: paired by seed against the first, with Holm's correction for all pairs of settings."
    rows = [
        [str(places[name]), name, *own, p_value(p)]
        for (name, p), own in zip(shown["p"].items(), cells, strict=True)
    ]
    if len(shown) < len(ranking):
        note = f"{len(shown)} of {len(ranking):,}: the first, and each algorithm's best. {note}"
    return TextTable(title, ["#", "setting", *columns, "p"], rows, note)


def instance_table(analysis: Analysis) -> TextTable:
    settings, runs = analysis.leaders(_SIDE_BY_SIDE), analysis.runs
    by_gap = analysis.metric == "best_known_regret"
    gaps = runs.groupby(["instance", "setting"])["gap"].mean().unstack()
    is_best = (
        ranks_within(analysis.by_instance.T, analysis.higher_is_better).T.rank(axis=1, method="min") == 1
    )
    marks = is_best.mul(1 + analysis.has_clear_best, axis=0)
    tables = [each[settings].to_numpy() for each in (gaps, analysis.by_instance, marks)]
    rows = []
    for row, *own in zip(analysis.instances.itertuples(), *tables, strict=True):
        cells = [
            f"{'*' * stars}{percent(gap) if by_gap and not math.isnan(gap) else figures(mean)}"
            for gap, mean, stars in zip(*own, strict=True)
        ]
        best = f"{row.best_known:,.10g}"
        rows.append([row.Index, f"({best})" if row.source == "these runs" else best, *cells])
    notes = ["* The best there. ** Clearly so, by t tests over the seeds with Holm's correction."]
    if (analysis.instances["source"] == "these runs").any():
        notes.append("A best known value in brackets comes from these runs.")
    if by_gap and runs["gap"].isna().any():
        notes.append("Where it is 0, the shortfall stands for the gap.")
    if len(settings) < len(analysis.ranking):
        notes.append("instances.csv has all settings.")
    title = f"Mean {'gap' if by_gap else metric_name(analysis)} by instance"
    return TextTable(title, ["instance", "best known", *map(short, settings)], rows, " ".join(notes))


def spending_table(analysis: Analysis, most: int) -> TextTable:
    runs, rows = analysis.runs.groupby("setting"), []
    for setting in analysis.leaders(most):
        own = runs.get_group(setting)
        ends = own["stop_reason"].value_counts().drop("budget", errors="ignore")
        early = ", ".join(
            f"{count} {'at the target' if reason == 'target' else reason}" for reason, count in ends.items()
        )
        medians = [figures(own[name].median()) for name in ("evaluations", "seconds")]
        rows.append(
            [
                short(setting),
                f"{len(own):,}{f' ({early})' * bool(early)}",
                *medians,
                f"{own['budget_used'].median():.0%}",
            ]
        )
    return TextTable("What a median run spent", ["setting", "runs", "evaluations", "seconds", "budget"], rows)


def running_time_table(analysis: Analysis, most: int) -> TextTable:
    attainment = analysis.attainment
    assert attainment
    levels = attainment.levels
    if attainment.are_gaps:
        levels = levels[np.unique([0, len(levels) // 2, len(levels) - 1])]
        names = [f"gap of {100 * level:g}%" for level in levels]
    else:
        levels, names = levels[[4, 9, -1]], ["90% of the way", "99% of the way", "best known"]
    unit = (
        "seconds"
        if analysis.records[0]["settings"]["budget"]["name"] in ("seconds", "cpu")
        else "evaluations"
    )
    times = attainment.running_times(["setting"]).set_index(["setting", "level"])
    rows = []
    for setting in analysis.leaders(most):
        own = times.loc[setting].loc[levels, [f"expected_{unit}", "successes", "runs"]].to_numpy()
        rows.append(
            [
                short(setting),
                *(f"{figures(time)} ({hits / runs:.0%})" for time, hits, runs in own),
            ]
        )
    note = (
        f"All {unit} that the runs spent until they reached the target or ended, divided by the runs that reached "
        "it; in brackets, their share. running_times.csv has every instance and target."
    )
    return TextTable(f"Expected {unit} to a target", ["setting", *names], rows, note)


def algorithm_tables(analysis: Analysis) -> list[TextTable]:
    """The spread over each algorithm's settings and the tests between them, unless the ranking says it all."""
    if not (analysis.effects and len(analysis.pairs)):
        return []
    number, rows = score_format(analysis), []
    for row in analysis.algorithms.itertuples():
        means = analysis.means[analysis.ranking["algo"] == row.Index]
        spread = map(number, (means.iloc[0], means.iloc[-1]))
        rows.append([row.Index, str(len(means)), _with_margin(row, number), *spread])
    note = "Over the means of its settings. The best of many is a little lucky; all reflect the grid."
    tests = [
        [row.first, row.second, number(row.difference), p_value(row.p)] for row in analysis.pairs.itertuples()
    ]
    block = "instance" if analysis.is_across else "seed"
    method = f"Paired t tests of the mean over settings, by {block}, with Holm's correction."
    return [
        TextTable("Algorithms", ["algo", "settings", "mean ± 95% margin", "best", "worst"], rows, note),
        TextTable("Tests between algorithms", ["first", "second", "difference", "p"], tests, method),
    ]


def effect_tables(analysis: Analysis) -> list[TextTable]:
    number = score_format(analysis)

    def row(term: str, share: float, p: float, means: dict[str, float]) -> list[str]:
        order = sorted(means, key=means.__getitem__, reverse=analysis.scores_rise)
        verdict = "cannot be tested" if math.isnan(p) else "no clear effect" if p >= LEVEL else "matters"
        verdict += f" ({share:.0%})" if p < LEVEL and share < 0.9999 else ""
        return [term, verdict, p_value(p), "; ".join(f"{level}: {number(means[level])}" for level in order)]

    tables = {}
    if len(analysis.algorithms) > 1:
        tables["The algorithm"] = [
            row("algo", 1, algorithm_p(analysis), analysis.algorithms["mean"].to_dict())
        ]
    for algo, effects in analysis.effects.items():
        tables[f"Settings of {algo}"] = [
            row(*each)
            for each in effects.itertuples(index=False)
            if each.means or (each.share >= _MIN_INTERACTION and each.p < LEVEL)
        ]
    columns = ["setting", "effect", "p", f"mean {'rank ' * analysis.is_across}at each level"]
    return [TextTable(title, columns, rows) for title, rows in tables.items() if rows]


def csv_files(analysis: Analysis) -> dict[str, bytes]:
    spent = analysis.runs.groupby("setting")[["evaluations", "seconds", "budget_used"]].median()
    frames = {
        "runs.csv": analysis.runs,
        "ranking.csv": analysis.ranking.assign(metric=analysis.metric).join(spent).reset_index(),
    }
    if analysis.is_across:
        names = dict.fromkeys(["best_value", "gap", analysis.metric])
        means = analysis.runs.groupby(["instance", "setting"])[list(names)].mean()
        ranks = analysis.scores.unstack().rename("rank")
        frames["instances.csv"] = (
            means.join(ranks).join(analysis.instances[["best_known", "source"]]).reset_index()
        )
    if analysis.attainment:
        frames["running_times.csv"] = analysis.attainment.running_times()
        frames["ecdf.csv"] = analysis.attainment.ecdf().reset_index()
    return {name: _csv(frame) for name, frame in frames.items()}


def _csv(frame: pd.DataFrame) -> bytes:
    return safe_csv(list(frame), frame.astype(object).where(frame.notna(), "").to_numpy().tolist())


def _with_margin(row: Any, number: Callable[[float], str]) -> str:
    return number(row.mean) + ("" if math.isnan(row.high) else f" ± {number(row.high - row.mean)}")
