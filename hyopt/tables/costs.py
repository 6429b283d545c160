"""What each variable costs to collect, and the charges that groups of them share."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from hyopt.core.arrays import Floats, Ints, constant
from hyopt.core.errors import InputError
from hyopt.tables.cells import Sheet, as_frame, is_frame, match_name
from hyopt.tables.messages import quoted
from hyopt.tables.read import read_costs

type CostsLike = Mapping[Any, Any] | pd.Series | pd.DataFrame | str | PathLike[str]
HEADER = ("variable", "cost", "group", "group_cost")


@dataclass(frozen=True, eq=False)
class Costs:
    """Money for each case. A group's charge is paid once if any of its variables is chosen."""

    own: Floats
    group: Ints
    """Each variable's position in `group_names`, or -1."""
    group_cost: Floats
    group_names: tuple[str, ...]


@dataclass(frozen=True)
class Price:
    cost: float = 0.0
    group: str = ""
    group_cost: float = 0.0


def gather_costs(prices: list[Price]) -> Costs:
    charges = {price.group: price.group_cost for price in prices if price.group}
    groups = tuple(charges)
    return Costs(
        constant([price.cost for price in prices], np.float64),
        constant([groups.index(price.group) if price.group else -1 for price in prices], np.int64),
        constant(list(charges.values()), np.float64),
        groups,
    )


def read_prices(costs: CostsLike, columns: list[str]) -> dict[str, Price]:
    """Check a mapping, a table or a file of costs against the data's columns, and key it by their names."""
    sheet = _costs_sheet(costs)
    own = _amounts(sheet, "cost")
    groups, charges = _groups(sheet)
    prices: dict[str, Price] = {}
    for row, listed in enumerate(sheet["variable"].series):
        if pd.isna(listed) or not str(listed).strip():
            raise InputError(f"The costs name no variable in {sheet.place(row)}.")
        name = match_name("column in the costs", listed, columns)
        if name in prices:
            raise InputError(f"The costs list {quoted(name)} twice. Keep one.")
        if np.isnan(own[row]):
            raise InputError(f"The costs give no cost for {quoted(name)}. Write 0 if it is free.")
        prices[name] = Price(float(own[row]), groups[row], charges.get(groups[row], 0.0))
    return prices


def _costs_sheet(costs: CostsLike) -> Sheet:
    if isinstance(costs, Mapping | pd.Series):
        costs = pd.DataFrame(list(costs.items()), columns=["variable", "cost"])
    elif isinstance(costs, str | PathLike):
        costs = read_costs(costs)
    elif not is_frame(costs):
        raise InputError(
            "costs must map column names to costs, or be a file or a frame with variable and cost."
        )
    sheet = Sheet(
        as_frame(costs).rename(columns=lambda name: "_".join(str(name).lower().replace("-", " ").split()))
    )
    for needed in HEADER[: 4 if {"group", "group_cost"} & set(sheet.names) else 2]:
        if needed not in sheet.names:
            raise InputError(
                f"The costs have no column {needed!r}. Their header is variable,cost "
                "or variable,cost,group,group_cost."
            )
    return sheet


def _amounts(sheet: Sheet, column: str) -> Floats:
    amounts = sheet[column].numbers()
    if (amounts < 0).any():
        row = int((amounts < 0).argmax())
        name = quoted(sheet["variable"].series.iloc[row])
        raise InputError(f"The {column} of {name} is negative ({amounts[row]:g}). Costs are 0 or more.")
    return amounts


def _groups(sheet: Sheet) -> tuple[list[str], dict[str, float]]:
    """Each row's group, and each group's charge, which need only be written once."""
    if "group" not in sheet.names:
        return [""] * len(sheet.frame), {}
    codes, names = sheet["group"].levels()
    amounts = _amounts(sheet, "group_cost")
    if (loose := (codes < 0) & (amounts > 0)).any():
        raise InputError(f"The costs have a group_cost but no group in {sheet.place(int(loose.argmax()))}.")
    charges = {}
    for code, name in enumerate(names):
        given = np.unique(amounts[(codes == code) & ~np.isnan(amounts)])
        if len(given) != 1:
            raise InputError(f"Group {quoted(name)} needs one group_cost, but the costs give {len(given)}.")
        charges[name] = float(given[0])
    return [names[code] if code >= 0 else "" for code in codes], charges
