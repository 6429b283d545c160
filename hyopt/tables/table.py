"""A user's frame, checked and coded: the candidates, their costs and the outcome."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hyopt.core.arrays import Array, Flags, Floats, Ints, digest
from hyopt.core.errors import InputError
from hyopt.tables import limits
from hyopt.tables.cells import Sheet, match_name
from hyopt.tables.coding import Column, ColumnCoding, read_column
from hyopt.tables.costs import Costs, CostsLike, Price, gather_costs, read_prices
from hyopt.tables.leak_checks import suspicion
from hyopt.tables.messages import quoted, unusable_columns
from hyopt.tables.outcome import Target, check_classes, read_outcome
from hyopt.tables.roles import (
    as_copies,
    proportional_rows,
    read_amounts,
    read_clusters,
    read_times,
    read_weights,
)

type Names = str | Iterable[object] | None


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that have an outcome, and a weight above 0. Candidates are in the order of the frame's columns."""

    columns: tuple[Column, ...]
    outcome: Flags
    target: Target
    costs: Costs
    clusters: Ints | None
    """Each row's cluster, numbered from 0 without gaps."""
    dropped_rows: int
    left_out: dict[str, str]
    """Why each other column is not a candidate."""
    label: str = ""
    """What to call the table in output."""
    simulated: bool = False
    min_level_rows: int = limits.MIN_LEVEL_ROWS
    is_robust: bool = False
    """Whether numbers are tamed and bent."""
    weights: Floats | None = None
    times: Array | None = None
    amounts: dict[str, Floats] = field(default_factory=dict)
    """The columns that payoffs name."""
    roles: dict[str, Any] = field(default_factory=dict)
    """The names of the cluster, weight and time columns, where there are such."""

    @property
    def copies(self) -> Floats:
        """How many rows each stands for in a fit."""
        return np.ones(len(self.outcome)) if self.weights is None else self.weights

    @cached_property
    def weighted_rows(self) -> Ints | slice:
        """The rows from which medians, scales and shapes are learnt."""
        return slice(None) if self.weights is None else proportional_rows(self.weights)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def codings(self) -> list[ColumnCoding]:
        codings, outcome = [], self.outcome[self.weighted_rows]
        for column in self.columns:
            coding = ColumnCoding.learn(
                column, self.min_level_rows, weighted := column.take(self.weighted_rows)
            )
            codings.append(coding.shaped(weighted, outcome) if self.is_robust else coding)
        return codings

    @cached_property
    def starts(self) -> Ints:
        """Variable j has the coded columns from `starts[j]` up to `starts[j + 1]`, which may be none."""
        return np.cumsum([0, *(len(coding.terms) for coding in self.codings)])

    def encode(self, variable: int) -> Floats:
        """One variable's coded columns in original units, as (terms, rows)."""
        return self.codings[variable].encode(self.columns[variable])

    def by_name(self, subset: Flags, values: Floats) -> dict[str, tuple[float, ...]]:
        """Share out one value for each coded column of a subset among its variables."""
        codings, remaining = (self.codings[index] for index in np.flatnonzero(subset)), iter(values.tolist())
        return {coding.name: tuple(next(remaining) for _ in coding.terms) for coding in codings}

    def rare_rows(self, variable: int) -> int:
        """How many rows hold a level too rare to be named."""
        return int(self.codings[variable].unseen(self.columns[variable]).sum())

    def subset(self, names: Names, kind: str = "variable") -> Flags:
        """Turn names into one flag for each candidate."""
        chosen = _match_all(kind, names, self.names)
        return np.array([name in chosen for name in self.names])

    def take(self, rows: Array) -> Table:
        """Some of the rows, with medians and levels learnt from those alone."""
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            outcome=self.outcome[rows],
            clusters=None if self.clusters is None else pd.factorize(self.clusters[rows])[0],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
            amounts={name: amounts[rows] for name, amounts in self.amounts.items()},
        )

    def filled_in(self) -> Table:
        """The same rows with nothing missing: a gap has the median, or the commonest level."""
        return replace(self, columns=tuple(column.filled_in() for column in self.columns))

    def fingerprint(self) -> str:
        """A digest of the rows, their coding and the costs."""
        costs, values = self.costs, (column.values for column in self.columns)
        kinds = [(column.name, column.kind == "category") for column in self.columns]
        prices = costs.own, costs.group, costs.group_cost
        weights = [] if self.weights is None else [self.weights]
        return digest(kinds, *values, self.outcome, self.clusters, *prices, *self._pooling(), *weights)

    def _pooling(self) -> list[int]:
        """`min_level_rows`, if it changes any term. Where it does not, the problem is the same."""
        unpooled, pooled = (
            [ColumnCoding.learn(column, rows) for column in self.columns] for rows in (1, self.min_level_rows)
        )
        return [] if unpooled == pooled else [self.min_level_rows]


def code_table(
    frame: Any,
    outcome: object,
    costs: CostsLike | None = None,
    *,
    positive: object = None,
    exclude: Names = None,
    categorical: Names = None,
    cluster: object = None,
    weight: object = None,
    time: object = None,
    payoff_columns: Iterable[str] = (),
    min_class_rows: int = limits.MIN_CLASS_ROWS,
    min_level_rows: int = limits.MIN_LEVEL_ROWS,
    percent: float = limits.PERCENT,
    strict: bool = True,
) -> Table:
    """Check and code a frame. `costs` lists the candidates; without it every other column is a free one."""
    if not (isinstance(min_level_rows, int | np.integer) and min_level_rows >= 1):
        raise InputError(f"min_level_rows={min_level_rows!r} must be a whole number, 1 or more.")
    if percent not in (limits.PERCENT, 1):
        raise InputError(
            f"percent={percent!r} must be {limits.PERCENT} or 1, which is what 1% is then read as."
        )
    sheet = Sheet(frame, percent=percent, strict=strict)
    limits.check_shape("The table", *sheet.frame.shape)
    target, events, known = read_outcome(
        sheet[match_name("outcome column", outcome, sheet.names)], positive, min_class_rows
    )
    given = {"cluster": cluster, "weight": weight, "time": time}
    named = {
        role: match_name(f"{role} column", name, sheet.names)
        for role, name in given.items()
        if name is not None
    }
    paying = {name: match_name("payoff column", name, sheet.names) for name in payoff_columns}
    for role, name in [*named.items(), *(("payoff", name) for name in paying.values())]:
        if name == target.name:
            raise InputError(f"The outcome cannot also be the {role} column.")
    if "weight" in named:
        known[known] = read_weights(sheet.take(known)[named["weight"]]) > 0
        check_classes(target.name, events[known], min_class_rows)
    events, sheet = events[known], sheet.take(known)
    readers = {"cluster": read_clusters, "weight": read_weights, "time": read_times}
    found: dict[str, Any] = {role: readers[role](sheet[name]) for role, name in named.items()}
    roles = {name: f"the {role}" for role, name in named.items()} | {target.name: "the outcome"}

    prices = None if costs is None else read_prices(costs, sheet.names)
    if prices and target.name in prices:
        raise InputError(f"The costs list the outcome, {quoted(target.name)}. Remove it from them.")
    reasons = {name: "no cost listed" for name in sheet.names if prices is not None and name not in prices}
    reasons |= {name: "no name" for name in sheet.names if _is_unnamed(name) and name not in (prices or ())}
    reasons |= {name: "a payoff" for name in paying.values() if name not in (prices or ())}
    excluded = _match_all("column to exclude", exclude, sheet.names)
    reasons |= dict.fromkeys(excluded, "excluded") | roles
    names = [name for name in sheet.names if name not in reasons]
    if not names:
        raise InputError("No candidate variable is left. List some columns in the costs, or exclude fewer.")

    categories = _match_all("categorical column", categorical, sheet.names)
    columns, faults = [], {}
    for name in names:
        try:
            columns.append(_read_candidate(sheet, name, name in categories))
        except InputError as fault:
            faults[name] = fault
        else:
            if prices is None and strict and (complaint := suspicion(columns[-1], events)):
                faults[name] = InputError(f"Column {quoted(name)} {complaint}")
    if faults:
        raise unusable_columns(faults, sorted(excluded), sorted(categories))
    table = Table(
        tuple(columns),
        events,
        target,
        gather_costs([prices[name] if prices else Price() for name in names]),
        found.get("cluster"),
        dropped_rows=int((~known).sum()),
        left_out={name: reasons[name] for name in sheet.names if name in reasons and name != target.name},
        min_level_rows=int(min_level_rows),
        weights=as_copies(found["weight"]) if "weight" in found else None,
        times=found.get("time"),
        amounts={written: read_amounts(sheet[name]) for written, name in paying.items()},
        roles=named,
    )
    width, advice = int(table.starts[-1]), "Exclude some variables, or merge rare levels."
    limits.check_limit("With its dummies, the table", width, limits.MAX_CODED_COLUMNS, "columns", advice)
    limits.check_limit(
        "With its dummies, the table", width * len(events), limits.MAX_CODED_CELLS, "cells", advice
    )
    return table


def _match_all(kind: str, names: Names, known: list[str]) -> set[str]:
    listed = () if names is None else [names] if isinstance(names, str) else names
    return {match_name(kind, name, known) for name in listed}


def _is_unnamed(name: str) -> bool:
    """R and pandas save row names under an empty header, which pandas reads back as `Unnamed: 0`."""
    return re.fullmatch(r"(Unnamed: \d+)?", name) is not None


def _read_candidate(sheet: Sheet, name: str, categorical: bool) -> Column:
    cells = sheet[name]
    return read_column(cells, categorical or isinstance(cells.series.dtype, pd.CategoricalDtype))
