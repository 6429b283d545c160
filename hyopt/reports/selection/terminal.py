"""What the terminal shows after variables have been selected."""

from rich.console import Group, RenderableType
from rich.table import Table

from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.reports.selection.formats import listed, named
from hyopt.reports.selection.tables import RecommendationTables
from hyopt.reports.selection.text import Sentences
from hyopt.reports.table import paragraph, plain


def summary(recommendation: Recommendation) -> RenderableType:
    """The answer, leading with new cases where they were estimated, and how the table was read."""
    sentences, tables = Sentences(recommendation), RecommendationTables(recommendation)
    rule = recommendation.rule
    choice = [(sentences.choice(), "bold"), (sentences.call(), "")]
    worth = [(sentences.assumption(), "dim"), (sentences.drift(), "yellow")]
    checks = [(comparison, "") for comparison in sentences.comparisons()]
    note = sentences.errors()
    if recommendation.new_cases:
        worth.insert(0, (sentences.new_cases(), "bold green" if sentences.proven else "bold yellow"))
    else:
        note += f" {sentences.new_cases()}"
    if recommendation.new_cases and sentences.held_out and rule.names:
        checks.append((sentences.held_out.paying_range(), ""))
    return Group(
        *paragraph((sentences.rows(), ""), *((caution, "yellow") for caution in sentences.cautions())),
        *(paragraph(*worth) + paragraph(*choice) if rule.names else paragraph(*choice) + paragraph(*worth)),
        *([tables.stages()] if rule.early_stages else []),
        *paragraph(*checks, (sentences.staging(), "")),
        *([periods] if (periods := tables.periods()) else []),
        tables.subsets(note),
        _columns(sentences),
    )


def _columns(sentences: Sentences) -> Table:
    data = sentences.recommendation.problem.table
    kinds: dict[str, list[str]] = {"number": [], "yes/no": [], "category": []}
    for index, (column, coding) in enumerate(zip(data.columns, data.codings, strict=True)):
        notes = {
            f"{len(coding.levels)} levels": coding.levels,
            f"{data.rare_rows(index):,} rows of rare levels pooled": data.rare_rows(index),
            f"{column.missing.sum():,} missing": column.missing.any(),
        }
        note = ", ".join(note for note, applies in notes.items() if applies)
        kinds[column.kind].append(named(column.name) + f" ({note})" * bool(note))
    groups = {f"Read as {kind}": ", ".join(names) for kind, names in kinds.items() if names}
    groups |= {f"Left out ({reason})": listed(names) for reason, names in sentences.left_out().items()}
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for heading, names in groups.items():
        grid.add_row(heading, plain(names))
    return grid
