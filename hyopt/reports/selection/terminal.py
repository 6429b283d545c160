"""What the terminal shows after variables have been selected."""

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.reports.selection.text import Sentences, listed, percent
from hyopt.reports.table import printable

RUNNERS_UP = 4


def summary(recommendation: Recommendation) -> RenderableType:
    """The answer, leading with new cases where they were estimated, and how the table was read."""
    sentences = Sentences(recommendation)
    headline = [_text(sentences.choice(), "bold"), _text(sentences.call())]
    headline += [_text(staging)] if (staging := sentences.staging()) else []
    note = (
        "± is the Monte Carlo error of splitting these rows. "
        "It does not show that two subsets differ for future cases."
    )
    if any(
        candidate.value > recommendation.result.value
        for candidate in recommendation.result.top[: 1 + RUNNERS_UP]
    ):
        note += f" {sentences.higher_runner_up()}"
    if recommendation.new_cases:
        headline.insert(0, _text(sentences.new_cases(), "bold green" if sentences.proven else "bold yellow"))
    else:
        note += f" {sentences.new_cases()}"
    return Group(
        _text(sentences.rows()),
        *(_text(caution, "yellow") for caution in sentences.cautions()),
        Padding(Group(*headline), (1, 0), expand=False),
        *(
            [Padding(_stages(sentences), (0, 0, 1, 0), expand=False)]
            if recommendation.rule.early_stages
            else []
        ),
        _comparison(sentences),
        _text(note, "dim"),
        Padding(_columns(sentences), (1, 0), expand=False),
    )


def _text(content: str, style: str = "") -> Text:
    return Text(printable(content), style)


def _stages(sentences: Sentences) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("Stage", "Cases", "Cost", "Negative below", "Positive above"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Collect", overflow="fold")
    for number, flow in enumerate(sentences.recommendation.flows, 1):
        figures = (
            f"{flow.reached:.0%}",
            sentences.money(flow.cost),
            percent(flow.negative_below),
            percent(flow.positive_above),
        )
        table.add_row(str(number), *figures, _text(listed(flow.variables)))
    return table


def _comparison(sentences: Sentences) -> Table:
    recommendation = sentences.recommendation
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("On these rows", no_wrap=True)
    table.add_column("Utility a case", justify="right", no_wrap=True)
    table.add_column("Cost", justify="right", no_wrap=True)
    table.add_column("Variables", overflow="fold")
    best = recommendation.rule.names
    for rank, candidate in enumerate(recommendation.result.top[: 1 + RUNNERS_UP]):
        names = candidate.details["variables"]
        changes = [f"+ {name}" for name in names if name not in best]
        changes += [f"- {name}" for name in best if name not in names]
        table.add_row(
            f"Runner-up {rank}" if rank else "Best",
            sentences.with_error(candidate.value, candidate.stderr),
            sentences.money(candidate.details["cost"]),
            _text(f"best {' '.join(changes)}" if 0 < len(changes) < len(names) else listed(names, "none")),
            style=None if rank else "bold",
        )
    count = len(recommendation.problem.names)
    all_costs = sentences.money(recommendation.problem.mean_costs(recommendation.result.solution | 1)[0])
    table.add_row(
        "Collect nothing", sentences.with_error(*recommendation.nothing), sentences.money(0), "none"
    )
    table.add_row(
        "Collect everything", sentences.with_error(*recommendation.everything), all_costs, f"all {count}"
    )
    return table


def _columns(sentences: Sentences) -> Table:
    data = sentences.recommendation.problem.table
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
    groups |= {f"Left out ({reason})": names for reason, names in sentences.left_out().items()}
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for heading, names in groups.items():
        grid.add_row(heading, _text(listed(names)))
    return grid
