"""The fitted rule: which variables to collect, and how to turn them into a call."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.problems.selection.cells import Sheet, match_name
from hyopt.problems.selection.coding import Coding, Column
from hyopt.problems.selection.limits import MAX_FILE_BYTES, check_limit
from hyopt.problems.selection.outcome import Target

if TYPE_CHECKING:
    from hyopt.problems.selection.problem import VariableSelection


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Variable(_Stored):
    """One chosen variable, with a coefficient in original units for each term of its coding."""

    coding: Coding
    coefficients: tuple[FiniteFloat, ...]

    @model_validator(mode="after")
    def _match_terms(self) -> Self:
        if len(self.coefficients) != len(self.coding.terms):
            raise ValueError("each term needs one coefficient")
        return self


class Rule(_Stored):
    """Call a case positive when the logistic of its linear predictor exceeds `cutoff`."""

    format: Literal[1]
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
        codings = (table.codings[index] for index in np.flatnonzero(solution))
        return cls(
            format=1,
            fitted_on=table.label,
            outcome=table.target,
            cutoff=fit.cutoff,
            intercept=fit.coefficients[0],
            variables=tuple(
                Variable(coding=coding, coefficients=tuple(next(slopes) for _ in coding.terms))
                for coding in codings
            ),
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule.json, or the one in a run's folder."""
        path = Path(path).expanduser()
        try:
            path = path / "rule.json" if path.is_dir() else path
            check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", "It is not a rule.")
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the rule {path}: {error.strerror}.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([".".join(map(str, fault["loc"])), f"({fault['msg']})"]).strip()
            raise InputError(f"{path} is not a rule of format 1: {cause}. Give a run's rule.json.") from None

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    @property
    def names(self) -> list[str]:
        return [variable.coding.name for variable in self.variables]

    def read(self, frame: pd.DataFrame) -> list[Column]:
        """The chosen columns of new rows. Other columns are not looked at."""
        sheet = Sheet(frame)
        try:
            names = [match_name("column", name, sheet.names) for name in self.names]
        except InputError as error:
            raise InputError(f"The rule needs a column that the table lacks. {error}") from None
        return [
            variable.coding.read(sheet[name]) for variable, name in zip(self.variables, names, strict=True)
        ]

    def probabilities(self, columns: Iterable[Column], rows: int) -> Floats:
        """The probability of the positive outcome, given the chosen columns in order."""
        logits = np.full(rows, self.intercept)
        for variable, column in zip(self.variables, columns, strict=True):
            logits += np.array(variable.coefficients) @ variable.coding.encode(column)
        # A probability that rounded to 0 would not exceed a cutoff of 0, which means everyone.
        return 1 / (1 + np.exp(-logits.clip(min=-700)))

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's probability and call, and how many of its values were missing or of an unseen level."""
        columns = self.read(frame)
        probability = self.probabilities(columns, len(frame))
        missing, unseen = np.zeros((2, len(frame)), dtype=int)
        for variable, column in zip(self.variables, columns, strict=True):
            missing += column.missing
            unseen += variable.coding.unseen(column)
        call = np.where(probability > self.cutoff, self.outcome.positive, self.outcome.negative)
        return pd.DataFrame(
            {"probability": probability, "call": call, "missing_values": missing, "unseen_levels": unseen},
            index=frame.index,
        )
