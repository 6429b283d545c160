"""What a subset costs, and how one that breaks the user's constraints is repaired."""

import math
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.jit.decorators import kernel, subroutine
from hyopt.core.rng import below, derive
from hyopt.tables.costs import Costs


class Pricing(NamedTuple):
    """Costs and constraints. A variable in no group is in the last one, which is free."""

    own: Floats
    group: Ints
    group_cost: Floats
    required: Flags
    max_cost: float
    max_variables: int


def build_pricing(
    costs: Costs, required: Flags, max_cost: float | None, max_variables: int | None
) -> Pricing:
    """Check the constraints, and refuse them if no subset can meet them."""
    if max_cost is not None and not (isinstance(max_cost, Real) and max_cost >= 0):
        raise InputError(f"max_cost={max_cost!r} must be a number, 0 or more.")
    if max_variables is not None and not (isinstance(max_variables, Integral) and max_variables >= 0):
        raise InputError(f"max_variables={max_variables!r} must be a whole number, 0 or more.")
    group_cost = np.append(costs.group_cost, 0.0)
    pricing = Pricing(
        costs.own.copy(),
        costs.group % len(group_cost),
        group_cost,
        required,
        # 0.1 + 0.2 must fit in 0.3.
        math.inf if max_cost is None else float(max_cost) * (1 + 1e-12),
        len(required) if max_variables is None else min(int(max_variables), len(required)),
    )
    if required.sum() > pricing.max_variables:
        raise InputError(
            f"{required.sum()} variables are required, but max_variables={max_variables}. "
            "Raise it, or require fewer."
        )
    if (
        required.any()
        and (least := subset_costs(pricing, required[None].view(np.int8))[0]) > pricing.max_cost
    ):
        raise InputError(
            f"The required variables cost {least:g}, but max_cost={max_cost:g}. Raise it, or require fewer."
        )
    return pricing


@subroutine
def subset_cost(pricing: Pricing, subset: Array, paid: Flags) -> float:
    """The cost of a subset. The groups that it pays for are marked in `paid`."""
    for group in range(len(paid)):
        paid[group] = False
    total = 0.0
    for variable in range(len(subset)):
        if subset[variable]:
            total += price_of(pricing, variable, paid)
            paid[pricing.group[variable]] = True
    return total


@kernel(allocates=True)
def subset_costs(pricing: Pricing, subsets: Array) -> Floats:
    """The cost of each row."""
    costs, paid = np.empty(len(subsets)), np.empty(len(pricing.group_cost), np.bool_)
    for row in range(len(subsets)):
        costs[row] = subset_cost(pricing, subsets[row], paid)
    return costs


@kernel(allocates=True)
def repair_in_place(pricing: Pricing, subsets: Array) -> None:
    """Keep the required variables, and then the chosen ones that still fit, in an order drawn from the row.

    So the result depends on the row alone, favours no variable, and leaves a feasible row as it is.
    """
    paid, waiting = np.empty(len(pricing.group_cost), np.bool_), np.empty(subsets.shape[1], np.int64)
    for subset in subsets:
        key, left, size = np.uint64(0), 0, 0
        for variable in range(len(subset)):
            if subset[variable] and not pricing.required[variable]:
                key = derive(key, variable)
                waiting[left] = variable
                left += 1
            subset[variable] = pricing.required[variable]
            size += subset[variable]
        cost = subset_cost(pricing, subset, paid)
        while left and size < pricing.max_variables:
            drawn = below(derive(key, left), left)
            variable = waiting[drawn]
            left -= 1
            waiting[drawn] = waiting[left]
            price = price_of(pricing, variable, paid)
            if cost + price <= pricing.max_cost:
                subset[variable] = 1
                paid[pricing.group[variable]] = True
                cost += price
                size += 1


@subroutine
def price_of(pricing: Pricing, variable: int, paid: Flags) -> float:
    group = pricing.group[variable]
    return pricing.own[variable] + (0.0 if paid[group] else pricing.group_cost[group])
