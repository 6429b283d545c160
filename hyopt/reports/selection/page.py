"""The report on a selection: one page to hand on, which holds no data rows."""

from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.reports.page import render, safe_csv
from hyopt.reports.selection import formats, plots
from hyopt.reports.selection.tables import RecommendationTables
from hyopt.reports.selection.text import Sentences


def files(recommendation: Recommendation) -> dict[str, bytes]:
    """The content of report.html and coefficients.csv."""
    header = ["term", "coefficient", "stderr_ignoring_selection"]
    rows = [(term.name, term.coefficient, term.stderr) for term in recommendation.terms]
    return {"report.html": page(Sentences(recommendation)), "coefficients.csv": safe_csv(header, rows)}


def page(sentences: Sentences) -> bytes:
    """The template draws only the plots of the sections that apply."""
    recommendation = sentences.recommendation
    return render(
        "selection.html",
        recommendation=recommendation,
        sentences=sentences,
        tables=RecommendationTables(recommendation),
        tiles=_tiles(sentences),
        formats=formats,
        plots=plots,
    )


def _tiles(sentences: Sentences) -> list[tuple[str, str]]:
    found, money = sentences.recommendation, sentences.money
    problem, result = found.problem, found.result
    if found.new_cases and sentences.held_out:
        worth = sentences.held_out.tiles("new case")
    else:
        gain = money(result.value - found.nothing.value, "+")
        worth = [
            (gain, "against collecting nothing, for each of these cases"),
            (money(result.value), "utility for each of these cases"),
        ]
    cost = "mean cost" if found.rule.early_stages else "cost"
    everything = money(problem.costs(result.solution | 1)[0])
    return [
        *worth,
        (money(sentences.cost), f"{cost} for each case, against {everything} for everything at once"),
        (f"{len(found.rule.names)} of {len(problem.names)}", "variables"),
    ]
