"""The fitted rule: which variables to collect, in which stages, and how to turn them into a call."""

import json
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from hyopt.analysis.selection.new_rows import Rows, predictions
from hyopt.analysis.selection.rule_evaluation import Evaluation, evaluate
from hyopt.core.arrays import Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.notebook import as_html
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.rule import RULE, with_money_of_its_run
from hyopt.problems.selection.cases import logistic, logit, within_capacity
from hyopt.problems.selection.models import MAX_STAGES
from hyopt.problems.selection.payoff import Payoff, benefits, thresholds
from hyopt.tables.cells import Sheet
from hyopt.tables.coding import Column, ColumnCoding
from hyopt.tables.limits import MAX_FILE_BYTES, check_limit
from hyopt.tables.new_row_checks import Domain
from hyopt.tables.outcome import Target
from hyopt.tables.shift import Profile

if TYPE_CHECKING:
    from hyopt.problems.selection.problem import VariableSelection


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class Variable(_Stored):
    """One chosen variable, with the last stage's coefficient for each term of its coding."""

    coding: ColumnCoding
    coefficients: tuple[FiniteFloat, ...]
    domain: Domain | None
    """Without one, new values are taken at face value and never refused."""
    stage: int = Field(1, ge=1)
    profile: Profile | None = None

    @model_validator(mode="after")
    def _match_terms(self) -> Self:
        if len(self.coefficients) != len(self.coding.terms):
            raise ValueError("each term needs one coefficient")
        if self.domain and self.domain.percent <= 0:
            raise ValueError("percent must be positive")
        if (knots := self.coding.knots) and not knots[0] < knots[1] < knots[2]:
            raise ValueError("knots must rise")
        return self

    def read(self, sheet: Sheet, name: str) -> Column:
        """The column of that name, as this variable."""
        if self.domain is None:
            return self.coding.read(Sheet(sheet.frame, sheet.rows, percent=1, strict=False)[name])
        return self.domain.read(
            Sheet(sheet.frame, sheet.rows, percent=self.domain.percent)[name], self.coding
        )

    def wild(self, column: Column) -> Flags:
        """The rows whose value is far outside the fitted range."""
        return self.domain.wild(column) if self.domain else np.zeros(len(column.values), dtype=bool)


class EarlyStage(_Stored):
    """A stage before the last, with its own regression on the variables collected so far."""

    intercept: FiniteFloat
    coefficients: dict[str, tuple[FiniteFloat, ...]]
    negative_below: float = Field(ge=0, le=1)
    positive_above: float = Field(ge=0, le=1)


class RuleCalls(NamedTuple):
    """For each row, at the stage where it stopped. One that is still in doubt is not positive."""

    probability: Floats
    positive: Flags
    stage: Ints
    in_doubt: Flags
    benefit: Floats
    """What a positive call is expected to gain over a negative one."""


class Rule(_Stored):
    """Go through the `early_stages` until one settles the case. At the last, positive is above `cutoff`."""

    format: Literal[2]
    fitted_on: str
    outcome: Target
    cutoff: float = Field(ge=0, le=1)
    intercept: FiniteFloat
    variables: tuple[Variable, ...]
    early_stages: tuple[EarlyStage, ...] = ()
    costs: tuple[FiniteFloat, ...] = ()
    """What a case has cost when it stops at each stage."""
    payoff: Payoff | None = None
    break_even: float = Field(0.5, gt=0, lt=1)
    """That of the mean payoffs in the fitted rows."""
    capacity: float | None = Field(None, gt=0, le=1)
    least_benefit: float = 0.0
    """What a call had to promise for all of them to fit in the capacity."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    weight: str | None = None
    cluster: str | None = None

    @model_validator(mode="after")
    def _match_stages(self) -> Self:
        if self.variables and {item.stage for item in self.variables} != {
            *range(1, len(self.early_stages) + 2)
        }:
            raise ValueError("each stage needs variables, and each variable a stage")
        if self.payoff and len(self.costs) != len(self.early_stages) + 1:
            raise ValueError("each stage needs a cost")
        if self.capacity and not self.payoff:
            raise ValueError("a capacity needs the payoff")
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
        table, (stages, cutoff, least_benefit) = problem.table, problem.fit(solution)
        slopes = [table.by_name(stage.known, stage.coefficients[1:]) for stage in stages]
        stage_of = 1 + np.argmax([stage.known for stage in stages], axis=0)
        variables = [
            Variable(
                coding=coding,
                coefficients=slopes[-1][coding.name],
                domain=Domain.learn(column, coding),
                stage=stage,
                profile=Profile.learn(column, coding),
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
            costs=tuple(problem.costs(np.array([stage.known for stage in stages])).round(12)),
            payoff=problem.payoff,
            break_even=problem.cases.break_even,
            capacity=problem.capacity,
            least_benefit=least_benefit,
            prevalence=problem.prevalence,
            weight=table.roles.get("weight"),
            cluster=table.roles.get("cluster"),
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule.json, or the one in a run's folder."""
        path = Path(path).expanduser()
        try:
            path = path / "rule.json" if path.is_dir() else path
            check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes", "It is not a rule.")
            return cls.model_validate(
                with_money_of_its_run(RULE.upgraded(json.loads(path.read_bytes())), path)
            )
        except OSError as error:
            raise InputError(f"Cannot read the rule {path}: {error.strerror}.") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([".".join(map(str, fault["loc"])), f"({fault['msg']})"]).strip()
        except UnknownFormat as error:
            raise InputError(f"Cannot read the rule {path}: {error}.") from None
        except json.JSONDecodeError, UnicodeError, RecursionError:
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

    @property
    def needs(self) -> list[str]:
        """The columns without which no new row can be scored."""
        return [*(self.stages[0] if self.stages else []), *(self.payoff.columns if self.payoff else [])]

    def predict(self, frame: Any, complete: bool = False) -> pd.DataFrame:
        """Each row's `probability` and `call`, in the outcome's own labels, and the `stage` that it reached.

        A row that is still in doubt has no call, and `collect` lists what it needs next. With `complete`, every
        blank is a missing value, and none is waiting to be collected. `missing_values`, `unseen_levels` and
        `wild_values` count the row's doubtful cells. A row that has no call has the reason in `no_call`.
        With a capacity or payoffs from a column, `benefit` is what a positive call is expected to gain.
        """
        return predictions(self, frame, complete)

    def evaluate(self, frame: Any) -> Evaluation:
        """Judge the rule on labelled rows: `.value`, `.gain`, `.gain_interval`, `.auc`, `.shifted` and more."""
        return evaluate(self, frame)

    def calls(self, rows: Rows, reachable: Ints | int = MAX_STAGES) -> RuleCalls:
        """Apply the stages. No row goes beyond its `reachable` stage."""
        pairs = zip(self.variables, rows.columns, strict=True)
        terms = {item.coding.name: item.coding.encode(column) for item, column in pairs if column}
        last = EarlyStage.model_construct(
            intercept=self.intercept,
            coefficients={item.coding.name: item.coefficients for item in self.variables},
            negative_below=1,
            positive_above=self.cutoff,
        )
        probability, reached = np.full(rows.size, np.nan), np.zeros(rows.size, np.int64)
        positive, in_doubt = np.zeros(rows.size, bool), np.ones(rows.size, bool)
        for number, stage in enumerate([*self.early_stages, last], 1):
            if not (going := in_doubt & (reachable >= number)).any():
                break
            parts = (np.array(values) @ terms[name] for name, values in stage.coefficients.items())
            logits = sum(parts, np.full(rows.size, stage.intercept))
            score = logistic(logits - self._offsets(rows, 0.0 if stage is last else self.least_benefit))[
                going
            ]
            probability[going], reached[going] = logistic(logits[going]), number
            positive[going] = score > stage.positive_above
            in_doubt[going] = (score >= stage.negative_below) & ~positive[going] & (stage is not last)
        benefit = benefits(rows.payoffs, probability)
        if self.capacity:
            positive = self._within_capacity(positive, benefit, rows.weights, self.capacity)
        return RuleCalls(probability, positive, reached, in_doubt, benefit)

    def calls_on(self, problem: "VariableSelection", kept: Flags | None = None) -> RuleCalls:
        """Apply the stages to some rows of a problem's table."""
        table, kept = problem.table, np.ones(len(problem.table.outcome), bool) if kept is None else kept
        columns: list[Column | None] = [
            table.columns[table.names.index(name)].take(kept) for name in self.names
        ]
        cases = problem.cases.take(kept)
        return self.calls(Rows(len(cases.outcome), columns, cases.payoffs, cases.shares))

    def costs_of(self, calls: RuleCalls) -> Floats:
        return np.array(self.costs)[calls.stage - 1]

    def _repr_html_(self) -> str:
        ends = [
            *((each.negative_below, each.positive_above) for each in self.early_stages),
            (self.cutoff,) * 2,
        ]
        rows = [
            {"stage": number, "collect": str(names), "negative below": low, "positive above": high}
            for number, (names, (low, high)) in enumerate(zip(self.stages, ends, strict=False), 1)
        ]
        notes = {
            "It collects nothing.": not rows,
            "Each case's probability is first adjusted for its own payoffs.": self.payoff
            and self.payoff.columns,
            f"At most {100 * (self.capacity or 1):.3g}% of the cases are called.": self.capacity,
        }
        headline = f"A rule for {self.outcome.name} = {self.outcome.positive}"
        return as_html(headline, rows, " ".join(note for note, applies in notes.items() if applies))

    def _offsets(self, rows: Rows, least_benefit: float) -> Floats | float:
        """How far the logit of each case's own threshold lies above that of `break_even`."""
        if not (self.payoff and self.payoff.columns):
            return 0.0
        return logit(thresholds(rows.payoffs, least_benefit)) - logit(self.break_even)

    def _within_capacity(
        self, wanted: Flags, benefit: Floats, weights: Floats | None, capacity: float
    ) -> Flags:
        if capacity * len(wanted) >= 1:
            return within_capacity(wanted, benefit, capacity, weights)
        # So few rows have no room for one call. The best gets it if it would have made the cut when fitted.
        return within_capacity(
            wanted & (benefit > self.least_benefit), benefit, 1 / max(len(wanted), 1), None
        )
