"""Any result, and any set of results, in a few lines for the terminal."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hyopt.core.result import Candidate, Result
from hyopt.reports.table import TextTable

SHOWN = 5
MOST_ROWS = 20
_ENDINGS = {
    "budget": "the budget was spent",
    "target": "the target was reached",
    "finished": "the method finished",
    "stalled": "the search found nothing new to try",
    "interrupted": "the run was interrupted",
}


def answer(result: Result) -> RenderableType:
    """The best solution and the runners-up."""
    best = solutions(result)
    table = _table(*best.columns)
    for row in best.rows:
        table.add_row(*map(Text, row))
    return Group(Text(headline(result), "bold"), "", table)


def headline(result: Result) -> str:
    nearest = f"No feasible solution was found. The least violation is {result.violation:.6g}."
    return f"Best value: {_value(result.best)}" if result.feasible else nearest


def solutions(result: Result) -> TextTable:
    rows = [[str(rank), _value(each), _solution(each)] for rank, each in enumerate(result.top[:SHOWN], 1)]
    return TextTable("", ["Rank", "Value", "Solution"], rows, marked=[0])


def effort(result: Result, method: str) -> Text:
    """How the answer was found, and how good it is known to be."""
    spent, metrics = result.spent, result.metrics
    work = f"{spent.evaluations:,} evaluations in {spent.seconds:.3g} s; {_ENDINGS[result.stop_reason]}."
    if spent.rescoring:
        work += f" {spent.rescoring:,} more re-scored the finalists."
    if spent.failed:
        work += f" {spent.failed:,} failed or gave NaN."
    lines = [f"Method: {method}, seed {result.seed}", f"Search: {work}"]
    if "top_k_recovery" in metrics:
        lines.append(
            f"Top-{result.settings['top_k']} recovery: {metrics['top_k_recovery']:.0%} of the true best"
        )
    if "regret" in metrics:
        gap = f" ({metrics['gap']:.2%})" if "gap" in metrics else ""
        lines.append(
            f"Short of the optimum by {metrics['regret']:.4g}{gap}"
            if metrics["regret"]
            else "This is the optimum."
        )
    return Text("\n".join(lines))


def overview(records: Mapping[str, Sequence[Mapping[str, Any]]]) -> RenderableType:
    """A row for each setting, from its runs' result.json: the mean and standard deviation over seeds."""
    rows = {label: [_figures(record) for record in runs] for label, runs in records.items() if runs}
    names = list(dict.fromkeys(name for runs in rows.values() for figures in runs for name in figures))[:4]
    table = _table("Setting", "Runs", *names)
    for label, runs in list(rows.items())[:MOST_ROWS]:
        columns = ([figures[name] for figures in runs if figures.get(name) is not None] for name in names)
        table.add_row(label, str(len(runs)), *map(_spread, columns))
    return (
        Group(table, f"... and {len(rows) - MOST_ROWS:,} more settings") if len(rows) > MOST_ROWS else table
    )


def _figures(record: Mapping[str, Any]) -> dict[str, Any]:
    metrics = record.get("metrics", {})
    if "best" not in record or "spent" not in record:
        return metrics
    recovery = {"Recovery": metrics["top_k_recovery"]} if "top_k_recovery" in metrics else {}
    spent = record["spent"]
    return {
        "Best value": record["best"]["value"],
        **recovery,
        "Evaluations": spent["evaluations"],
        "Seconds": spent["seconds"],
    }


def _spread(numbers: list[float]) -> str:
    if not numbers:
        return ""
    deviation = statistics.stdev(numbers) if len(set(numbers)) > 1 else 0
    mean = statistics.fmean(numbers)
    if not 1e-9 < deviation < 1e15:
        return f"{mean:,.0f}" if 1e4 <= abs(mean) < 1e15 else f"{mean:,.4g}"
    places = max(0, 1 - math.floor(math.log10(deviation)))  # Two digits of the deviation.
    return f"{mean:,.{places}f} ± {deviation:,.{places}f}"


def _table(*headers: str) -> Table:
    table = Table(box=None, pad_edge=False)
    for header in headers:
        is_text = header in ("Setting", "Solution")
        table.add_column(header, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    return table


def _value(candidate: Candidate) -> str:
    if candidate.stderr is None:
        return f"{candidate.value:,.12g}"
    return f"{candidate.value:,.5g} ± {candidate.stderr:.2g}"


def _entry(entry: Any) -> str:
    return f"{entry:.6g}" if isinstance(entry, float) else str(entry)


def _solution(candidate: Candidate) -> str:
    if isinstance(candidate.solution, dict):
        return " ".join(f"{name}={_entry(value)}" for name, value in candidate.solution.items())
    entries = candidate.solution[:60].tolist()
    is_bits = candidate.solution.dtype.kind == "i" and set(entries) <= {0, 1}
    text = ("" if is_bits else " ").join(map(_entry, entries))
    if len(text) <= 60 and len(entries) == len(candidate.solution):
        return text
    return (
        f"{text[:40] if is_bits else text[:40].rpartition(' ')[0]} ... ({len(candidate.solution):,} entries)"
    )
