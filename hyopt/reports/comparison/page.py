"""A comparison as a page, with its figures and tables as files."""

from collections.abc import Callable, Sequence
from typing import Any

from hyopt.analysis.comparison.summary import Analysis
from hyopt.reports.comparison import plots, tables
from hyopt.reports.comparison.findings import findings, notes
from hyopt.reports.page import COLORS, figure, image, png, render

RANKED_ON_PAGE = 15
ROWS_IN_A_FIGURE = 8


def page_files(analysis: Analysis, title: str, further_notes: Sequence[str] = ()) -> dict[str, bytes]:
    """report.html, and its figures."""
    files: dict[str, bytes] = {}

    def drawn(file: str, alt: str, draw: Callable[..., None], *settings: Any) -> str:
        with figure() as drawing:
            draw(drawing, analysis, *settings)
            files[file] = png(drawing)
            return image(drawing, alt)

    rows, curves = analysis.leaders(ROWS_IN_A_FIGURE), analysis.leaders(len(COLORS))
    figures = {}
    if not analysis.is_across:
        figures["seeds"] = drawn("settings.png", "Each setting's runs and mean", plots.draw_seeds, rows)
        figures["curves"] = drawn("anytime.png", "The best value so far", plots.draw_curves, curves)
    elif len(rows) > 1:
        figures["ranks"] = drawn(
            "settings.png", "Critical-difference diagram", plots.draw_critical_difference, rows
        )
    if analysis.ranking["algo"].value_counts().max() >= plots.FEWEST_IN_A_BOX:
        figures["boxes"] = drawn("algorithms.png", "The settings of each algorithm", plots.draw_boxes)
    elif "settings.png" in files:
        files["algorithms.png"] = files["settings.png"]
    if analysis.attainment:
        figures["ecdf"] = drawn("ecdf.png", "The share of targets reached", plots.draw_ecdf, curves)
    page = render(
        "comparison.html",
        title=title,
        findings=findings(analysis),
        notes=[*notes(analysis), *further_notes],
        figures=figures,
        attainment=analysis.attainment,
        noisy=analysis.noisy,
        ranking=tables.ranking_table(analysis, RANKED_ON_PAGE),
        everything=tables.ranking_table(analysis),
        instances=analysis.is_across and tables.instance_table(analysis),
        algorithms=tables.algorithm_tables(analysis),
        effects=tables.effect_tables(analysis),
        has_factors=bool(analysis.effects),
        running_times=analysis.attainment and tables.running_time_table(analysis, RANKED_ON_PAGE),
        spending=tables.spending_table(analysis, RANKED_ON_PAGE),
    )
    return files | {"report.html": page}
