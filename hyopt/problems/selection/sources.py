"""The variable-selection problems of the command line: a user's table, and the simulated cohorts."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, field_validator, model_validator

from hyopt.core.errors import InputError
from hyopt.core.problem import ProblemSource
from hyopt.core.registry import register
from hyopt.problems.selection.models import MAX_STAGES, OUTER_FOLDS, Cutoff, Model
from hyopt.problems.selection.payoff import Payoff
from hyopt.tables.limits import MIN_LEVEL_ROWS, PERCENT

if TYPE_CHECKING:
    from hyopt.problems.selection.problem import VariableSelection
    from hyopt.tables.table import Table

_MODEL = "`robust` shrinks, tames skewed numbers and bends. `plain` is the maximum likelihood of Fouskakis and Draper."
COHORT_PAYOFF = {"true_positive": 35, "false_negative": -140, "false_positive": -70, "true_negative": 9}


def _listed(names: Any) -> Any:
    return [names] if isinstance(names, str | int) else names or []


Columns = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class SelectionSource(ProblemSource):
    """The settings that every table shares."""

    simulated: ClassVar[bool] = False

    payoff: Payoff = Field(
        description="Money for each kind of call, or a column such as `-revenue`. The two errors are required."
    )
    exclude: Columns = Field((), description="Columns that are not candidates.")
    require: Columns = Field((), description="Variables that every subset must hold.")
    max_cost: float | None = Field(None, description="The most that a subset may cost for each case.")
    max_variables: int | None = Field(None, description="The most variables that a subset may hold.")
    capacity: float | None = Field(
        None, description="The largest share of cases that can be called positive."
    )
    compare: dict[str, Columns] | None = Field(
        None, description="Lists of variables to compare the answer with, such as `{clinic:[age,sex]}`."
    )
    cutoff: Cutoff | None = Field(
        None,
        description="The break-even threshold of the `payoff`; that, unless another pays clearly more (`cautious`, "
        "the robust model's default); the best on the `modeling` rows (the plain model's) or on the `validation` "
        "rows (optimistic); or a fixed probability.",
    )
    model: Model = Field("robust", description=_MODEL)
    stages: int = Field(
        1,
        ge=1,
        le=MAX_STAGES,
        description="Collect in at most so many stages, going on only with cases in doubt.",
    )
    prevalence: float | None = Field(None, description="The population's rate, for a case-control table.")
    outer_folds: int | None = Field(
        None,
        ge=0,
        le=20,
        description="Folds in which the search is repeated, to estimate the utility for new cases. "
        f"0 skips it. By default {OUTER_FOLDS} for a single search of your own table and with `time` or "
        "`compare`, and otherwise 0.",
    )

    @field_validator("outer_folds")
    @classmethod
    def _leave_rows_to_search(cls, folds: int | None) -> int | None:
        if folds == 1:
            raise InputError("outer_folds=1 leaves no rows to search. Use 2 or more, or 0 to skip them.")
        return folds

    def folds(self, single: bool) -> int:
        """The number of outer folds. A `single` search is not exhaustive, repeated or part of a sweep."""
        if self.outer_folds is not None:
            return self.outer_folds
        is_needed = self.compare or getattr(self, "time", None)
        return OUTER_FOLDS if is_needed or (single and not self.simulated) else 0

    def _problem(self, table: "Table", label: str) -> "VariableSelection":
        from hyopt.problems.selection.problem import VariableSelection

        return VariableSelection(
            replace(table, label=label, simulated=self.simulated),
            payoff=self.payoff,
            require=self.require,
            max_cost=self.max_cost,
            max_variables=self.max_variables,
            capacity=self.capacity,
            compare=self.compare,
            cutoff=self.cutoff,
            prevalence=self.prevalence,
            model=self.model,
            stages=self.stages,
        )


@register("problem", "table")
class TableSource(SelectionSource):
    """Which columns of your own table are worth collecting."""

    data: Path = Field(description="A CSV, TSV, Excel or Parquet file with one row for each case.")
    outcome: str = Field(description="The column to predict, which has two values.")
    costs: Path | None = Field(
        None,
        description="A file of `variable,cost` and optionally `group,group_cost`, which lists the "
        "candidates. Without it, every other column is a free candidate.",
    )
    positive: str | bool | tuple[str | bool, ...] | None = Field(
        None, description="The value to predict, unless it is 1, yes or true, or a list of such values."
    )
    categorical: Columns = Field((), description="Columns whose numbers are codes.")
    cluster: str | None = Field(None, description="A column whose equal rows stay together in every split.")
    weight: str | None = Field(None, description="A column of case weights.")
    time: str | None = Field(
        None,
        description="A column of dates or numbers, to estimate for new cases from earlier rows to later ones.",
    )
    sheet: str | None = Field(None, description="The worksheet of the data, where several could be it.")
    costs_sheet: str | None = Field(None, description="The same for the costs.")
    min_level_rows: int = Field(
        MIN_LEVEL_ROWS,
        ge=1,
        description="Levels with fewer rows are pooled and never named, lest a coefficient give away their outcomes.",
    )
    percent: float = Field(PERCENT, description="What the cell `1%` is read as: 0.01, as in Excel, or 1.")
    strict: bool = Field(
        True,
        description="Refuse what is probably a mistake: an identifier or a leak where there are no costs, "
        "a spreadsheet's errors, and rival worksheets.",
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_payoffs(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if "data" in settings and "outcome" in settings and "payoff" not in settings:
            raise InputError(
                "problem=table needs the loss from each kind of error, such as "
                "problem.payoff.false_negative=-140 problem.payoff.false_positive=-70."
            )
        return settings

    def load(self) -> "VariableSelection":
        from hyopt.tables.read import read_costs, read_table, source_name
        from hyopt.tables.table import code_table

        costs = self.costs and read_costs(
            self.costs, sheet=self.costs_sheet, strict=self.strict, sheet_setting="problem.costs_sheet"
        )
        frame = read_table(
            self.data, [self.outcome], sheet=self.sheet, strict=self.strict, sheet_setting="problem.sheet"
        )
        coding = (
            "positive",
            "exclude",
            "categorical",
            "cluster",
            "weight",
            "time",
            "min_level_rows",
            "percent",
            "strict",
        )
        settings = {key: getattr(self, key) for key in coding}
        table = code_table(frame, self.outcome, costs, payoff_columns=self.payoff.columns, **settings)
        return self._problem(table, source_name(self.data, frame))


class Cohort(SelectionSource):
    """A table that ships in `data/`, with the script that simulated it."""

    simulated = True

    payoff: Payoff = Field(
        default_factory=lambda: Payoff(**COHORT_PAYOFF), description="Dollars for each kind of call."
    )
    model: Model = Field("plain", description=_MODEL)

    @field_validator("payoff", mode="before")
    @classmethod
    def _keep_other_cells(cls, payoff: Any) -> Any:
        return COHORT_PAYOFF | payoff if isinstance(payoff, dict) else payoff

    @classmethod
    def files(cls) -> tuple[Path, Path]:
        """The table and its costs."""
        folder = Path(__file__).with_name("data")
        return folder / f"simulated-{cls.name}.csv", folder / f"simulated-{cls.name}-costs.csv"

    def load(self) -> "VariableSelection":
        from hyopt.tables.read import read_table
        from hyopt.tables.table import code_table

        data, costs = self.files()
        table = code_table(
            read_table(data, ["died"]),
            "died",
            costs,
            exclude=self.exclude,
            payoff_columns=self.payoff.columns,
        )
        return self._problem(table, f"{self.name} (simulated)")


@register("problem", "pneumonia14")
class Pneumonia14(Cohort):
    """A simulated cohort of 2,532 pneumonia patients, with 14 sickness indicators."""


@register("problem", "pneumonia83")
class Pneumonia83(Cohort):
    """The same simulated patients, with 83 sickness indicators."""
