"""The fitted rule: which variables to collect, in which stages, and how to turn them into a call."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from hyopt.core.arrays import Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.rule import RULE
from hyopt.tables.cells import Sheet, as_frame, match_name
from hyopt.tables.coding import Column, ColumnCoding
from hyopt.tables.limits import MAX_FILE_BYTES, check_limit
from hyopt.tables.new_row_checks import Domain
from hyopt.tables.outcome import Target
from hyopt.tables.table import Table

if TYPE_CHECKING:
    from hyopt.problems.selection.problem import VariableSelection

ALL_MISSING, IN_DOUBT = "all variables missing", "in doubt"


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Variable(_Stored):
    """One chosen variable, with the last stage's coefficient for each term of its coding."""

    coding: ColumnCoding
    coefficients: tuple[FiniteFloat, ...]
    domain: Domain | None
    """Without one, new values are taken at face value and never refused."""
    stage: int = Field(1, ge=1)

    @model_validator(mode="after")
    def _match_terms(self) -> Self:
        if len(self.coefficients) != len(self.coding.terms):
            raise ValueError("each term needs one coefficient")
        if self.domain and self.domain.percent <= 0:
            raise ValueError("percent must be positive")
        if (knots := self.coding.knots) and not knots[0] < knots[1] < knots[2]:
            raise ValueError("knots must rise")
        return self

    def read(self, frame: pd.DataFrame, name: str) -> Column:
        """The column of that name, as this variable."""
        if self.domain is None:
            return self.coding.read(Sheet(frame, percent=1, strict=False)[name])
        return self.domain.read(Sheet(frame, percent=self.domain.percent)[name], self.coding)

    def wild(self, column: Column) -> Flags:
        """The rows whose value is far outside the fitted range."""
        return self.domain.wild(column) if self.domain else np.zeros(len(column.values), dtype=bool)


class EarlyStage(_Stored):
    """A stage before the last, with its own regression on the variables collected so far."""

    intercept: FiniteFloat
    coefficients: dict[str, tuple[FiniteFloat, ...]]
    negative_below: float = Field(ge=0, le=1)
    positive_above: float = Field(ge=0, le=1)


class Calls(NamedTuple):
    """For each row: its probability and call at the stage where it stopped, and how many stages that took."""

    probability: Floats
    positive: Flags
    stage: Ints


class Rule(_Stored):
    """Go through the `early_stages` until one settles the case. At the last, positive is above `cutoff`."""

    format: Literal[2]
    fitted_on: str
    outcome: Target
    cutoff: float = Field(ge=0, le=1)
    intercept: FiniteFloat
    variables: tuple[Variable, ...]
    early_stages: tuple[EarlyStage, ...] = ()

    @model_validator(mode="after")
    def _match_stages(self) -> Self:
        if self.variables and {item.stage for item in self.variables} != {
            *range(1, len(self.early_stages) + 2)
        }:
            raise ValueError("each stage needs variables, and each variable a stage")
        for number, stage in enumerate(self.early_stages, 1):
            known = {
                item.coding.name: len(item.coefficients) for item in self.variables if item.stage <= number
            }
            if known != {name: len(values) for name, values in stage.coefficients.items()}:
                raise ValueError(f"stage {number} needs one coefficient for each term collected so far")
        return self

    @classmethod
    def fit(cls, problem: "VariableSelection", solution: ArrayLike) -> Self:
        """Fit a subset on all of a problem's rows."""
        table, (stages, cutoff) = problem.table, problem.fit(solution)
        slopes = [table.by_name(stage.known, stage.coefficients[1:]) for stage in stages]
        stage_of = 1 + np.argmax([stage.known for stage in stages], axis=0)
        variables = [
            Variable(
                coding=coding,
                coefficients=slopes[-1][coding.name],
                domain=Domain.learn(column, coding),
                stage=stage,
            )
            for column, coding, stage in zip(table.columns, table.codings, stage_of.tolist(), strict=True)
            if coding.name in slopes[-1]
        ]
        early = [
            EarlyStage(
                intercept=stage.coefficients[0],
                coefficients=own,
                negative_below=then.low,
                positive_above=then.high,
            )
            for (stage, then), own in zip(pairwise(stages), slopes, strict=False)
        ]
        return cls(
            format=2,
            fitted_on=table.label,
            outcome=table.target,
            cutoff=cutoff,
            intercept=stages[-1].coefficients[0],
            variables=tuple(variables),
            early_stages=tuple(early),
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule.json, or the one in a run's folder."""
        path = Path(path).expanduser()
        try:
            path = path / "rule.json" if path.is_dir() else path
            check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", "It is not a rule.")
            return cls.model_validate(RULE.upgraded(json.loads(path.read_bytes())))
        except OSError as error:
            raise InputError(f"Cannot read the rule {path}: {error.strerror}.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([".".join(map(str, fault["loc"])), f"({fault['msg']})"]).strip()
        except UnknownFormat as error:
            raise InputError(f"Cannot read the rule {path}: {error}.") from None
        except (json.JSONDecodeError, UnicodeError, RecursionError):
            cause = "it is not JSON"
        raise InputError(f"{path} is not a rule: {cause}. Give a run's rule.json.")

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    @property
    def names(self) -> list[str]:
        return [variable.coding.name for variable in self.variables]

    @property
    def stages(self) -> list[list[str]]:
        """The names that each stage collects."""
        numbers = sorted({variable.stage for variable in self.variables})
        return [[item.coding.name for item in self.variables if item.stage == number] for number in numbers]

    def read(self, frame: Any) -> list[Column | None]:
        """The chosen columns of new rows, or None for one of a later stage that the table lacks."""
        sheet, columns = Sheet(frame), list[Column | None]()
        present = {name.casefold() for name in sheet.names}
        for variable in self.variables:
            if variable.stage > 1 and variable.coding.name.casefold() not in present:
                columns.append(None)
                continue
            try:
                name = match_name("column", variable.coding.name, sheet.names)
            except InputError as error:
                raise InputError(f"The rule needs a column that the table lacks. {error}") from None
            columns.append(variable.read(sheet.frame, name))
        return columns

    def calls(self, columns: Sequence[Column | None], rows: int, reachable: Ints | None = None) -> Calls:
        """Apply the stages to the chosen columns. No row goes beyond its `reachable` stage."""
        pairs = zip(self.variables, columns, strict=True)
        terms = {item.coding.name: item.coding.encode(column) for item, column in pairs if column}
        last = {item.coding.name: item.coefficients for item in self.variables}
        stages = [
            *(
                (stage.intercept, stage.coefficients, stage.negative_below, stage.positive_above)
                for stage in self.early_stages
            ),
            (self.intercept, last, self.cutoff, self.cutoff),
        ]
        calls, going = (
            Calls(np.empty(rows), np.zeros(rows, bool), np.zeros(rows, np.int64)),
            np.ones(rows, bool),
        )
        for number, (intercept, coefficients, low, high) in enumerate(stages, 1):
            if reachable is not None:
                going &= reachable >= number
            if not going.any():
                break
            parts = (np.array(values) @ terms[name] for name, values in coefficients.items())
            probability = _logistic(np.full(rows, intercept), parts)
            calls.probability[going], calls.positive[going] = probability[going], probability[going] > high
            calls.stage[going] = number
            going &= (probability >= low) & (probability <= high)
        return calls

    def calls_on(self, table: Table, rows: Flags | slice = slice(None)) -> Calls:
        """Apply the stages to rows of a table that is already coded."""
        columns = [table.columns[table.names.index(name)].take(rows) for name in self.names]
        return self.calls(columns, len(table.outcome[rows]))

    def predict(self, frame: Any, complete: bool = False) -> pd.DataFrame:
        """Each row's `probability` and `call`, in the outcome's own labels, and the `stage` that it reached.

        A row that is still in doubt has no call, and `collect` lists what it needs next. With `complete`, every
        blank is a missing value, and none is waiting to be collected. `missing_values`, `unseen_levels` and
        `wild_values` count the row's doubtful cells. A row that has no call has the reason in `no_call`.
        """
        frame = as_frame(frame)
        columns, rows = self.read(frame), len(frame)
        lacking = self._uncollected(columns, rows, complete)
        stage_of = np.array([variable.stage for variable in self.variables], np.int64)[:, None]
        last = len(self.early_stages) + 1
        calls = self.calls(columns, rows, np.where(lacking, stage_of - 1, last).min(axis=0, initial=last))
        ranges = np.array(
            [*((stage.negative_below, stage.positive_above) for stage in self.early_stages), (1, 0)]
        )
        low, high = ranges[calls.stage - 1].T
        empty = self.lack_everything(columns, rows)
        in_doubt = (calls.probability >= low) & (calls.probability <= high) & ~empty
        collect: list[list[str]] = [[] for _ in range(rows)]
        for variable, row in np.argwhere(lacking & in_doubt & (stage_of == calls.stage + 1)).tolist():
            collect[row].append(self.variables[variable].coding.name)

        labels = pd.Series([self.outcome.negative, self.outcome.positive])
        if (
            empty | in_doubt
        ).any() and labels.dtype.kind in "ib":  # NumPy's integers and booleans cannot be missing.
            labels = labels.convert_dtypes()
        missing, unseen, wild = self.doubtful_cells(columns, calls.stage).sum(axis=1)
        return pd.DataFrame(
            {
                "probability": np.where(empty, np.nan, calls.probability),
                "call": labels.array.take(np.where(empty | in_doubt, -1, calls.positive), allow_fill=True),
                "missing_values": missing,
                "unseen_levels": unseen,
                "wild_values": wild,
                "no_call": np.select([empty, in_doubt], [ALL_MISSING, IN_DOUBT], ""),
                "stage": calls.stage * bool(self.variables),
                "collect": collect,
            },
            index=frame.index,
        )

    def doubtful_cells(self, columns: Sequence[Column | None], stage: Ints) -> Flags:
        """Whether each cell that a row's stages used is missing, unseen and wild, as (3, variables, rows)."""
        cells = np.zeros((3, len(columns), len(stage)), bool)
        for place, (variable, column) in enumerate(zip(self.variables, columns, strict=True)):
            if column:
                kinds = column.missing, variable.coding.unseen(column), variable.wild(column)
                cells[:, place] = np.array(kinds) & (stage >= variable.stage)
        return cells

    def _uncollected(self, columns: Sequence[Column | None], rows: int, complete: bool) -> Flags:
        """The cells of later stages that are yet to be collected, as (variables, rows).

        A blank is rather a missing value where the fitted rows had such, and some row has a value of its stage.
        """
        pairs = list(zip(self.variables, columns, strict=True))
        begun = {variable.stage for variable, column in pairs if column and not column.missing.all()}
        lacking = np.zeros((len(pairs), rows), bool)
        for place, (variable, column) in enumerate(pairs):
            may_be_missing = variable.stage in begun and variable.domain and variable.domain.ever_missing
            if not column or not (complete or variable.stage == 1 or may_be_missing):
                lacking[place] = column.missing if column else True
        return lacking

    def lack_everything(self, columns: Sequence[Column | None], rows: int) -> Flags:
        """The rows that lack every variable of the first stage, where none was ever missing in the fitted rows."""
        pairs = zip(self.variables, columns, strict=True)
        first = [(item.domain, column) for item, column in pairs if column and item.stage == 1]
        if not first or any(not domain or domain.ever_missing for domain, _ in first):
            return np.zeros(rows, dtype=bool)
        return np.logical_and.reduce([column.missing for _, column in first])


def _logistic(intercepts: Floats, parts: Iterable[Floats]) -> Floats:
    # A probability that rounded to 0 would not exceed a cutoff of 0, which means everyone.
    return 1 / (1 + np.exp(-sum(parts, intercepts).clip(min=-700)))
