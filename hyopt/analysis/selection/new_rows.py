"""Reading a table of new cases for a rule, and the frame of its predictions."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hyopt.core.arrays import Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.tables.cells import Sheet, match_name
from hyopt.tables.coding import Column
from hyopt.tables.roles import read_amounts, read_weights

if TYPE_CHECKING:
    from hyopt.analysis.selection.rule import Rule

ALL_MISSING, IN_DOUBT = "all variables missing", "in doubt"
_ENOUGH_TO_TELL_A_SIGN = 30


class Rows(NamedTuple):
    """What a rule needs to know of some cases."""

    size: int
    columns: list[Column | None]
    """One for each of the rule's variables, or None for one of a later stage that the table lacks."""
    payoffs: Floats
    weights: Floats | None = None

    def uncollected(self, rule: "Rule", complete: bool) -> Flags:
        """The cells of later stages that are yet to be collected, as (variables, rows).

        A blank is rather a missing value where the fitted rows had such, and some row has a value of its stage.
        """
        pairs = list(zip(rule.variables, self.columns, strict=True))
        begun = {variable.stage for variable, column in pairs if column and not column.missing.all()}
        lacking = np.zeros((len(pairs), self.size), bool)
        for place, (variable, column) in enumerate(pairs):
            may_be_missing = variable.stage in begun and variable.domain and variable.domain.ever_missing
            if not column or not (complete or variable.stage == 1 or may_be_missing):
                lacking[place] = column.missing if column else True
        return lacking

    def reachable(self, rule: "Rule", complete: bool) -> Ints:
        """The last stage that is collected for each row."""
        last = len(rule.early_stages) + 1
        return np.where(self.uncollected(rule, complete), _stage_of(rule) - 1, last).min(axis=0, initial=last)

    def lack_everything(self, rule: "Rule") -> Flags:
        """The rows that lack every variable of the first stage, where none was ever missing in the fitted rows."""
        pairs = zip(rule.variables, self.columns, strict=True)
        first = [(item.domain, column) for item, column in pairs if column and item.stage == 1]
        if not first or any(not domain or domain.ever_missing for domain, _ in first):
            return np.zeros(self.size, dtype=bool)
        return np.logical_and.reduce([column.missing for _, column in first])

    def doubtful_cells(self, rule: "Rule", stage: Ints) -> Flags:
        """Whether each cell that a row's stages used is missing, unseen and wild, as (3, variables, rows)."""
        cells = np.zeros((3, len(self.columns), self.size), bool)
        for place, (variable, column) in enumerate(zip(rule.variables, self.columns, strict=True)):
            if column:
                kinds = column.missing, variable.coding.unseen(column), variable.wild(column)
                cells[:, place] = np.array(kinds) & (stage >= variable.stage)
        return cells


def read_rows(rule: "Rule", sheet: Sheet, weighted: bool = False) -> Rows:
    """Weights count where the table has their column, and the rule has a capacity or they are asked for."""

    def needed(name: str) -> str:
        try:
            return match_name("column", name, sheet.names)
        except InputError as error:
            raise InputError(f"The rule needs a column that the table lacks. {error}") from None

    columns = [
        variable.read(sheet, needed(variable.coding.name))
        if variable.stage == 1 or sheet.find(variable.coding.name)
        else None
        for variable in rule.variables
    ]
    payoffs = np.zeros((2, 2, 1))
    if rule.payoff:
        payoffs = rule.payoff.by_case(
            {name: read_amounts(sheet[needed(name)]) for name in rule.payoff.columns}
        )
        if payoffs.shape[-1] >= _ENOUGH_TO_TELL_A_SIGN:
            rule.payoff.check_signs(payoffs)
    weight = sheet.find(rule.weight) if weighted or rule.capacity else None
    return Rows(len(sheet), columns, payoffs, read_weights(weight) if weight else None)


def predictions(rule: "Rule", frame: Any, complete: bool) -> pd.DataFrame:
    rows = read_rows(rule, sheet := Sheet(frame))
    empty = rows.lack_everything(rule)
    calls = rule.calls(rows, np.where(empty, 0, rows.reachable(rule, complete)))
    in_doubt, collect = calls.in_doubt & ~empty, [list[str]() for _ in range(rows.size)]
    next_cells = rows.uncollected(rule, complete) & in_doubt & (_stage_of(rule) == calls.stage + 1)
    for variable, row in np.argwhere(next_cells).tolist():
        collect[row].append(rule.variables[variable].coding.name)

    labels = pd.Series([rule.outcome.negative, rule.outcome.positive])
    if calls.in_doubt.any() and labels.dtype.kind in "ib":  # NumPy's integers and booleans cannot be missing.
        labels = labels.convert_dtypes()
    missing, unseen, wild = rows.doubtful_cells(rule, np.maximum(calls.stage, 1)).sum(axis=1)
    columns = {
        "probability": calls.probability,
        "call": labels.array.take(np.where(calls.in_doubt, -1, calls.positive), allow_fill=True),
        "missing_values": missing,
        "unseen_levels": unseen,
        "wild_values": wild,
        "no_call": np.select([empty, in_doubt], [ALL_MISSING, IN_DOUBT], ""),
        "stage": calls.stage * bool(rule.variables),
        "collect": collect,
    }
    ranks_cases = rule.capacity or (rule.payoff and rule.payoff.columns)
    return pd.DataFrame(
        columns | ({"benefit": calls.benefit} if ranks_cases else {}), index=sheet.frame.index
    )


def _stage_of(rule: "Rule") -> Ints:
    return np.array([variable.stage for variable in rule.variables], np.int64)[:, None]
