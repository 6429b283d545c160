"""What the terminal shows after variables have been selected."""

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from hyopt.analysis.selection.recommendation import Decision
from hyopt.reports.selection.text import Words, listed, printable

RUNNERS_UP = 4


def summary(decision: Decision) -> RenderableType:
    """The answer, leading with new cases where they were estimated, and how the table was read."""
    words = Words(decision)
    headline = [_text(words.recommendation(), "bold"), _text(words.call())]
    note = (
        "± is the Monte Carlo error of splitting these rows. "
        "It does not show that two subsets differ for future cases."
    )
    if any(candidate.value > decision.result.value for candidate in decision.result.top[: 1 + RUNNERS_UP]):
        note += f" {words.higher_runner_up()}"
    if decision.new_cases:
        headline.insert(0, _text(words.new_cases(), "bold green" if words.proven else "bold yellow"))
    else:
        note += f" {words.new_cases()}"
    return Group(
        _text(words.rows()),
        *(_text(caution, "yellow") for caution in words.cautions()),
        Padding(Group(*headline), (1, 0), expand=False),
        _comparison(words),
        _text(note, "dim"),
        Padding(_columns(words), (1, 0), expand=False),
    )


def _text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def _comparison(words: Words) -> Table:
    decision = words.decision
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("On these rows", no_wrap=True)
    table.add_column("Utility a case", justify="right", no_wrap=True)
    table.add_column("Cost", justify="right", no_wrap=True)
    table.add_column("Variables", overflow="fold")
    best = decision.rule.names
    for rank, candidate in enumerate(decision.result.top[: 1 + RUNNERS_UP]):
        names = candidate.details["variables"]
        changes = [f"+ {name}" for name in names if name not in best]
        changes += [f"- {name}" for name in best if name not in names]
        table.add_row(
            f"Runner-up {rank}" if rank else "Best",
            words.with_error(candidate.value, candidate.stderr),
            words.money(candidate.details["cost"]),
            _text(f"best {' '.join(changes)}" if 0 < len(changes) < len(names) else listed(names, "none")),
            style=None if rank else "bold",
        )
    count = len(decision.problem.names)
    all_costs = words.money(decision.problem.costs(decision.result.solution | 1)[0])
    table.add_row("Collect nothing", words.with_error(*decision.nothing), words.money(0), "none")
    table.add_row("Collect everything", words.with_error(*decision.everything), all_costs, f"all {count}")
    return table


def _columns(words: Words) -> Table:
    data = words.decision.problem.table
    kinds: dict[str, list[str]] = {"number": [], "yes/no": [], "category": []}
    for index, (column, coding) in enumerate(zip(data.columns, data.codings, strict=True)):
        notes = {
            f"{len(coding.levels)} levels": coding.levels,
            f"{data.rare_rows(index):,} rows of rare levels pooled": data.rare_rows(index),
            f"{column.missing.sum():,} missing": column.missing.any(),
        }
        note = listed((note for note, applies in notes.items() if applies), "")
        kinds[column.kind].append(f"{column.name} ({note})" if note else column.name)
    groups = {f"Read as {kind}": names for kind, names in kinds.items() if names}
    groups |= {f"Left out ({reason})": names for reason, names in words.left_out().items()}
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for heading, names in groups.items():
        grid.add_row(heading, _text(listed(names)))
    return grid
