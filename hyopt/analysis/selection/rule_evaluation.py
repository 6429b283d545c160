"""A saved rule, judged on labelled rows that came later."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hyopt.analysis.selection.decision_curve import decision_curve
from hyopt.analysis.selection.new_rows import read_rows
from hyopt.analysis.selection.scored_calls import Assessment
from hyopt.core.arrays import Flags
from hyopt.core.errors import InputError
from hyopt.core.notebook import as_html
from hyopt.problems.selection.cases import Cases
from hyopt.tables.cells import Sheet, match_name
from hyopt.tables.coding import Column
from hyopt.tables.roles import read_clusters, read_weights
from hyopt.tables.shift import VariableShift

if TYPE_CHECKING:
    from hyopt.analysis.selection.rule import Rule

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Assessment):
    """What a rule earned for each case: `value`, `gain` over the better constant call, and their intervals."""

    dropped_rows: int
    """Those without an outcome, or with a weight of 0."""
    shifts: list[VariableShift]
    """For each variable, the one that has moved most first."""

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve, if both classes occur."""
        from sklearn.metrics import roc_auc_score

        if self.cases.outcome.all() or not self.cases.outcome.any():
            return None
        return float(roc_auc_score(self.cases.outcome, self.probabilities, sample_weight=self.cases.shares))

    @property
    def shifted(self) -> list[str]:
        """The variables whose values have clearly moved since the rule was fitted."""
        return [shift.variable for shift in self.shifts if shift.has_shifted]

    def to_dict(self) -> dict[str, Any]:
        (true_negative, false_positive), (false_negative, true_positive) = self.confusion().tolist()
        confusion = {"true_positive": true_positive, "false_negative": false_negative}
        confusion |= {"false_positive": false_positive, "true_negative": true_negative}
        return {"format": FORMAT, "rows": len(self.calls), "dropped_rows": self.dropped_rows} | {
            **super().to_dict(),
            "value_interval": list(self.value_interval),
            "confusion": confusion,
            "auc": self.auc,
            "calibration": [{"predicted": mean, "observed": rate.value} for mean, rate in self.calibration()],
            "shifts": [shift._asdict() for shift in self.shifts],
            "decision_curve": decision_curve(self).to_dict(),
        }

    def __repr__(self) -> str:
        low, high = self.gain_interval
        return (
            f"Evaluation(rows={len(self.calls)}, value={self.value:.6g}, gain={self.gain:.6g}, "
            f"gain_interval=({low:.6g}, {high:.6g}), shifted={self.shifted})"
        )

    def _repr_html_(self) -> str:
        estimates = {"gain": (self.gain, self.gain_interval), "utility": (self.value, self.value_interval)}
        rows: list[dict[str, object]] = [
            {"figure": f"{name}, a case", "value": value, "95% from": low, "to": high}
            for name, (value, (low, high)) in estimates.items()
        ]
        others = {"cost, a case": self.cost, "AUC": self.auc} | self.rates()
        rows += [{"figure": name, "value": value} for name, value in others.items()]
        shifts = f"Shifted since the fit: {self.shifted}." if self.shifted else ""
        return as_html(f"The rule on {len(self.calls):,} labelled rows", rows, shifts)


def evaluate(rule: "Rule", frame: Any) -> Evaluation:
    if rule.payoff is None:
        raise InputError(
            "This rule holds no payoffs or costs. Give the folder of its run, which has them, or fit it again."
        )
    sheet = Sheet(frame)
    outcome, kept = rule.outcome.read(sheet[match_name("outcome column", rule.outcome.name, sheet.names)])
    if kept.any() and (weight := sheet.take(kept).find(rule.weight)):
        kept[kept] = read_weights(weight) > 0
    sheet, dropped = sheet.take(kept), int((~kept).sum())
    cluster = sheet.find(rule.cluster)
    clusters = read_clusters(cluster) if cluster else None
    if (kept.sum() if clusters is None else len(set(clusters))) < 2:
        raise InputError(
            "A rule is judged on at least two rows with an outcome, from two clusters if it has any."
        )

    rows = read_rows(rule, sheet, weighted=True)
    cases = Cases(outcome[kept], rows.payoffs, rows.weights, clusters, rule.prevalence, rule.capacity)
    calls = rule.calls(rows._replace(weights=cases.shares), rows.reachable(rule, complete=True))
    if calls.in_doubt.any():
        absent = [name for name, column in zip(rule.names, rows.columns, strict=True) if not column]
        raise InputError(f"Some rows need columns that the table lacks: {', '.join(absent)}. Add them.")
    shifts = [
        variable.profile.shift(column, variable.coding)
        for variable, column in zip(rule.variables, rows.columns, strict=True)
        if variable.profile and column and not _only_in_doubt(column, calls.stage < variable.stage)
    ]
    shifts.sort(key=lambda shift: -abs(shift.difference))
    one_fold = np.zeros(rows.size, np.int64)
    return Evaluation(
        cases, calls.probability, calls.positive, rule.costs_of(calls), one_fold, dropped, shifts
    )


def _only_in_doubt(column: Column, settled_before: Flags) -> bool:
    """Whether it was collected only for the cases in doubt, whose values differ from everyone's without a shift."""
    return bool(settled_before.any() and column.missing[settled_before].all())
