"""A rule's predictions as a file, and what to tell about them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from hyopt.analysis.selection.new_rows import ALL_MISSING, IN_DOUBT, read_rows
from hyopt.analysis.selection.rule import Rule
from hyopt.reports.page import safe_csv
from hyopt.reports.selection.formats import event, listed, named, percent
from hyopt.reports.table import printable
from hyopt.reports.terminal import counted
from hyopt.tables.cells import Sheet, match_name

FORMAT = 1


def predictions_csv(frame: pd.DataFrame, predictions: pd.DataFrame, keep: Sequence[str]) -> bytes:
    """One row for each case, led by its line in the file (or its row, in Parquet) and the kept columns."""
    sheet = Sheet(frame)
    place = (
        ("line", frame.index.tolist()) if frame.index.name == "line" else ("row", range(1, len(frame) + 1))
    )
    kept = [sheet[match_name("column to keep", name, sheet.names)] for name in keep]
    predictions = predictions.assign(collect=predictions["collect"].map("; ".join))
    labelled = [*((cells.name, cells.series) for cells in kept), *predictions.items()]
    blanked = [(name, series.astype(object).where(series.notna(), "")) for name, series in labelled]
    header, columns = zip(place, *blanked, strict=True)
    return safe_csv(header, zip(*columns, strict=True))


def describe_predictions(
    rule: Rule, frame: pd.DataFrame, predictions: pd.DataFrame
) -> tuple[dict[str, Any], list[str]]:
    """Counts for result.json, and the same in words."""
    cells = (
        read_rows(rule, Sheet(frame))
        .doubtful_cells(rule, predictions["stage"].to_numpy().clip(min=1))
        .sum(axis=2)
    )
    missing, unseen, wild = (dict(zip(rule.names, counts, strict=True)) for counts in cells.tolist())
    uncalled = int((predictions["no_call"] == ALL_MISSING).sum())
    waiting = Counter(name for names in predictions["collect"] for name in names)
    in_doubt = int((predictions["no_call"] == IN_DOUBT).sum())
    rows, called = len(frame), int((predictions["call"] == rule.outcome.positive).sum())
    lines = [
        f"Scored {counted(rows, 'row')} on {listed(rule.names, 'no variables')}, "
        f"with the rule from {rule.fitted_on or 'a table'}.",
        f"{called:,} are called {event(rule.outcome)}, {_how(rule)}.",
        *_capacity(rule, rows),
        f"Cells with a rare or unseen level, which count as the pooled or the reference level: {_tally(unseen)}.",
        f"Missing cells: {_tally(missing)}.",
    ]
    if any(wild.values()):
        lines.append(
            f"Values far outside the fitted range, whose rows are marked in wild_values: {_tally(wild)}."
        )
    if in_doubt:
        lines.append(
            f"Rows still in doubt: {in_doubt:,}. Their column collect names what they need next: {_tally(waiting)}. "
            "If a blank there cannot be collected, add task.complete=true."
        )
    if uncalled:
        lines.append(f"Rows with no call, since they lack every variable: {uncalled:,}.")
    if frame.index.name == "line" and (gaps := frame.index[-1] - frame.index[0] + 1 - rows):
        lines.append(f"Lines that start no case, such as empty ones, and have no prediction: {gaps:,}.")
    record = {
        "format": FORMAT,
        "rows": rows,
        "called_positive": called,
        "unseen_levels": unseen,
        "missing": missing,
        "wild_values": wild,
        "no_call": uncalled + in_doubt,
        "collect": dict(waiting),
    }
    return record, [printable(line) for line in lines]


def _how(rule: Rule) -> str:
    """What decided the calls."""
    parts = [f"in up to {len(rule.stages)} stages"] * bool(rule.early_stages)
    if rule.payoff and rule.payoff.columns:
        parts.append(f"each at the threshold that follows from its {' and '.join(rule.payoff.columns)}")
    if parts:
        return ", ".join(parts)
    if rule.capacity:
        return f"all above a cutoff of {rule.cutoff:.3g}" if rule.variables else "at random"
    return f"at a cutoff of {rule.cutoff:.3g}"


def _capacity(rule: Rule, rows: int) -> list[str]:
    if not rule.capacity:
        return []
    if rule.capacity * rows < 1:
        return [
            f"A capacity of {percent(rule.capacity)} has no room for a call in so few rows. "
            "The best is called if it would have made the cut in the fitted rows."
        ]
    return [
        f"At most {percent(rule.capacity)} of this file's cases are called: those with the most in the column benefit. "
        "So a row's call depends on the other rows."
    ]


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} in {named(name)}" for name, count in counts.items() if count) or "none"
