"""The fitted rule: which variables to collect, and how to turn them into a call."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from hyopt.core.arrays import Flags, Floats
from hyopt.core.errors import InputError
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.rule import RULE
from hyopt.tables.cells import Sheet, as_frame, match_name
from hyopt.tables.coding import Column, ColumnCoding
from hyopt.tables.limits import MAX_FILE_BYTES, check_limit
from hyopt.tables.new_row_checks import Domain
from hyopt.tables.outcome import Target

if TYPE_CHECKING:
    from hyopt.problems.selection.problem import VariableSelection

ALL_MISSING = "all variables missing"


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Variable(_Stored):
    """One chosen variable, with a coefficient in original units for each term of its coding."""

    coding: ColumnCoding
    coefficients: tuple[FiniteFloat, ...]
    domain: Domain | None
    """Without one, new values are taken at face value and never refused."""

    @model_validator(mode="after")
    def _match_terms(self) -> Self:
        if len(self.coefficients) != len(self.coding.terms):
            raise ValueError("each term needs one coefficient")
        if self.domain and self.domain.percent <= 0:
            raise ValueError("percent must be positive")
        return self

    def read(self, frame: pd.DataFrame, name: str) -> Column:
        """The column of that name, as this variable."""
        if self.domain is None:
            return self.coding.read(Sheet(frame, percent=1, strict=False)[name])
        return self.domain.read(Sheet(frame, percent=self.domain.percent)[name], self.coding)

    def wild(self, column: Column) -> Flags:
        """The rows whose value is far outside the fitted range."""
        return self.domain.wild(column) if self.domain else np.zeros(len(column.values), dtype=bool)


class Rule(_Stored):
    """Call a case positive when the logistic of its linear predictor exceeds `cutoff`."""

    format: Literal[2]
    fitted_on: str
    outcome: Target
    cutoff: float = Field(ge=0, le=1)
    intercept: FiniteFloat
    variables: tuple[Variable, ...]

    @classmethod
    def fit(cls, problem: "VariableSelection", solution: ArrayLike) -> Self:
        """Fit a subset on all of a problem's rows."""
        table, fit = problem.table, problem.fit(solution)
        slopes = iter(fit.coefficients[1:].tolist())
        chosen = [(table.columns[index], table.codings[index]) for index in np.flatnonzero(solution)]
        return cls(
            format=2,
            fitted_on=table.label,
            outcome=table.target,
            cutoff=fit.cutoff,
            intercept=fit.coefficients[0],
            variables=tuple(
                Variable(
                    coding=coding,
                    coefficients=tuple(next(slopes) for _ in coding.terms),
                    domain=Domain.learn(column, coding),
                )
                for column, coding in chosen
            ),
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

    def read(self, frame: Any) -> list[Column]:
        """The chosen columns of new rows. Other columns are not looked at."""
        sheet = Sheet(frame)
        try:
            names = [match_name("column", name, sheet.names) for name in self.names]
        except InputError as error:
            raise InputError(f"The rule needs a column that the table lacks. {error}") from None
        return [
            variable.read(sheet.frame, name) for variable, name in zip(self.variables, names, strict=True)
        ]

    def probabilities(self, columns: Iterable[Column], rows: int) -> Floats:
        """The probability of the positive outcome, given the chosen columns in order."""
        logits = np.full(rows, self.intercept)
        for variable, column in zip(self.variables, columns, strict=True):
            logits += np.array(variable.coefficients) @ variable.coding.encode(column)
        # A probability that rounded to 0 would not exceed a cutoff of 0, which means everyone.
        return 1 / (1 + np.exp(-logits.clip(min=-700)))

    def uncalled(self, columns: list[Column], rows: int) -> Flags:
        """The rows that lack every variable, where none was ever missing in the fitted rows."""
        if not self.variables or any(not item.domain or item.domain.ever_missing for item in self.variables):
            return np.zeros(rows, dtype=bool)
        return np.logical_and.reduce([column.missing for column in columns])

    def predict(self, frame: Any) -> pd.DataFrame:
        """Each row's `probability` and `call`, in the outcome's own labels.

        `missing_values`, `unseen_levels` and `wild_values` count the row's doubtful cells. A row that has no
        call has the reason in `no_call`.
        """
        frame = as_frame(frame)
        columns, rows = self.read(frame), len(frame)
        probability, uncalled = self.probabilities(columns, rows), self.uncalled(columns, rows)
        missing, unseen, wild = np.zeros((3, rows), dtype=int)
        for variable, column in zip(self.variables, columns, strict=True):
            missing += column.missing
            unseen += variable.coding.unseen(column)
            wild += variable.wild(column)
        labels = pd.Series([self.outcome.negative, self.outcome.positive])
        if uncalled.any() and labels.dtype.kind in "ib":  # NumPy's integers and booleans cannot be missing.
            labels = labels.convert_dtypes()
        call = labels.array.take(np.where(uncalled, -1, probability > self.cutoff), allow_fill=True)
        return pd.DataFrame(
            {
                "probability": np.where(uncalled, np.nan, probability),
                "call": call,
                "missing_values": missing,
                "unseen_levels": unseen,
                "wild_values": wild,
                "no_call": np.where(uncalled, ALL_MISSING, ""),
            },
            index=frame.index,
        )
