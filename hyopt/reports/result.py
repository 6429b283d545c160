"""The pages behind `Result.report`. Every search from Python loads this module, so it imports the rest on use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hyopt.core.errors import InputError
from hyopt.core.options import available_cores
from hyopt.core.result import Result

if TYPE_CHECKING:
    from hyopt.analysis.selection.recommendation import Recommendation
    from hyopt.problems.selection.problem import VariableSelection


def search_page(result: Result) -> bytes:
    """The best solutions of any problem, and how they were found."""
    from hyopt.analysis.records import flattened
    from hyopt.reports import summary
    from hyopt.reports.page import figure, image, render
    from hyopt.reports.table import TextTable

    progress = None
    if len(result.curve.values) > 1:
        with figure(height=3.2) as drawing:
            axes = drawing.subplots()
            axes.step(result.curve.evaluations, result.curve.values, where="post")
            axes.set(xscale="log", xlabel="evaluations", ylabel="best value so far")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
            progress = image(drawing, "The best value so far against evaluations")
    settings = [[key, str(value)] for key, value in flattened(result.settings).items()]
    return render(
        "result.html",
        headline=summary.headline(result),
        effort=summary.effort(result, result.settings["algo"]["name"]).plain.splitlines(),
        solutions=summary.solutions(result),
        best=result.best.to_dict()["solution"],
        progress=progress,
        settings=TextTable("", ["Setting", "Value"], settings),
    )


@dataclass(frozen=True, repr=False)
class SelectionPage:
    """The command line's page on a choice of variables, which needs the table."""

    problem: "VariableSelection | None" = None
    recommendation: "Recommendation | None" = None
    threads: int | None = None

    def __call__(self, result: Result) -> bytes:
        from hyopt.analysis.selection.recommendation import decide
        from hyopt.reports.selection.page import page
        from hyopt.reports.selection.text import Sentences

        if self.problem is None:
            raise InputError(
                "A result that was pickled or copied holds no table, which its report needs. "
                "Write the report before that, or fit again."
            )
        recommendation = self.recommendation or decide(self.problem, result)
        return page(Sentences(recommendation.explored(self.threads or available_cores()), prefix=""))

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved result or estimator must not carry the data rows."""
        return SelectionPage, ()
