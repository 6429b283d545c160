"""A saved rule on later rows, in the terminal and as a page. Neither holds a data row."""

from dataclasses import dataclass
from functools import cached_property

from rich.console import Group, RenderableType

from hyopt.analysis.selection.decision_curve import decision_curve
from hyopt.analysis.selection.rule import Rule
from hyopt.analysis.selection.rule_evaluation import Evaluation
from hyopt.reports.page import render
from hyopt.reports.selection.assessment import AssessmentParts, rates_differ
from hyopt.reports.selection.formats import constant_call, describe_rows, listed, percent, rounded, share
from hyopt.reports.table import TextTable, paragraph

_SHIFTED_NAMES = 6


@dataclass(frozen=True)
class EvaluationReport:
    evaluation: Evaluation
    rule: Rule
    source: str
    """What to call the table."""

    @cached_property
    def parts(self) -> AssessmentParts:
        return AssessmentParts(self.evaluation, decision_curve(self.evaluation), self.rule)

    def summary(self) -> RenderableType:
        style = "bold green" if self.evaluation.gain_interval[0] > 0 else "bold yellow"
        rates = ", ".join(f"{name} {figure}" for figure, name in self.rates())
        return Group(
            *paragraph((self.rows(), "")),
            *paragraph(
                (self.verdict(), style), (self.calls(), ""), (self.calibration(), ""), (self.shifted(), "")
            ),
            self.parts.confusion(),
            *paragraph(
                (f"{rates[0].upper()}{rates[1:]}.", ""),
                (self.parts.paying_range() * bool(self.rule.names), ""),
            ),
            *([self.shifts(only_clear=True)] if self.evaluation.shifted else []),
        )

    def page(self) -> bytes:
        return render("evaluation.html", report=self)

    def rows(self) -> str:
        cases, rule = self.evaluation.cases, self.rule
        weight = None if cases.weights is None else rule.weight
        rows = describe_rows(cases, rule.outcome, weight, self.evaluation.dropped_rows)
        return f"{self.source}: {rows}. The rule was fitted on {rule.fitted_on or 'another table'}."

    def verdict(self) -> str:
        judged, money = self.evaluation, self.parts.money
        (low, high), baseline = judged.gain_interval, f"collecting nothing and {constant_call(judged.cases)}"
        if low > 0:
            verdict = f"gained {money(judged.gain)} a case over {baseline}"
        else:
            outcome = "did worse than" if high < 0 else "showed no clear gain over"
            verdict = f"{outcome} {baseline}: the difference is {money(judged.gain, '+')} a case"
        return f"The rule {verdict} (approximate 95% interval {money.interval((low, high))})."

    def calls(self) -> str:
        judged, money = self.evaluation, self.parts.money
        limit = f", with room for {percent(self.rule.capacity)}" if self.rule.capacity else ""
        return (
            f"Its utility was {money(judged.value)} a case ({money.interval(judged.value_interval)}), after costs of "
            f"{money(judged.cost)}. It called {share(judged.called)} of the cases positive{limit}."
        )

    def calibration(self) -> str:
        if self.rule.prevalence:  # That fixes the observed rate.
            return ""
        predicted, observed = self.evaluation.predicted_and_observed()
        rates = f"It predicted a rate of positives of {predicted:.1%}, and {observed.value:.1%} were observed"
        if rates_differ(predicted, *observed, len(self.evaluation.calls)):
            return f"{rates}. That is more than chance explains, so consider fitting it again on recent rows."
        return f"{rates}."

    def shifted(self) -> str:
        names, checked = self.evaluation.shifted, len(self.evaluation.shifts)
        if not names:
            return "No variable has clearly shifted since the fit." * bool(checked)
        more = f" and {len(names) - _SHIFTED_NAMES} more" * (len(names) > _SHIFTED_NAMES)
        return f"Shifted since the fit: {listed(names[:_SHIFTED_NAMES])}{more}."

    def rates(self) -> list[tuple[str, str]]:
        auc = self.evaluation.auc
        return [*self.parts.rates(), *([] if auc is None else [(f"{auc:.3f}", "AUC")])]

    def shifts(self, only_clear: bool = False) -> TextTable:
        shifts = [shift for shift in self.evaluation.shifts if shift.has_shifted or not only_clear]
        rows = [
            [
                shift.variable,
                shift.figure,
                *(
                    rounded(each, 6) if shift.figure == "mean" else f"{each:.1%}"
                    for each in (shift.fitted, shift.now)
                ),
                f"{shift.difference:+z.2f}",
            ]
            for shift in shifts
        ]
        note = "The figure of each variable that has moved most. The change is in standard deviations."
        marked = [row for row, shift in enumerate(shifts) if shift.has_shifted and not only_clear]
        return TextTable("", ["Variable", "Figure", "When fitted", "Now", "Change"], rows, note, marked)

    def unchecked(self) -> str:
        checked = {shift.variable for shift in self.evaluation.shifts}
        return listed((name for name in self.rule.names if name not in checked), "")
