"""Subsets worth trying first, which a search from small random ones can miss.

Variables that pay only together, or only as a panel that shares a charge, are no use one at a time. One linear
regression on all the candidates shows them.
"""

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.problems.selection.costs_and_limits import Pricing
from hyopt.problems.selection.logistic.design_matrix import Design

_MOST_ROWS, _MOST_PRODUCTS = 20_000, 2 * 10**9
_SIZES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 30)
_MOST_GROUPS = 8


def promising_subsets(design: Design, pricing: Pricing) -> Array:
    """The leading variables by evidence, by evidence for their price, and within the leading groups."""
    evidence, count = _wald_statistics(design), len(pricing.own)
    excess = np.maximum(evidence - np.diff(design.starts), 0)
    members = np.bincount(pricing.group, minlength=len(pricing.group_cost))
    prices = pricing.own + (pricing.group_cost / np.maximum(members, 1))[pricing.group]
    orders = [
        np.argsort(-merit, kind="stable")
        for merit in (evidence, excess / (prices + 1e-12 * prices.max() + 1e-300))
    ]
    charged = np.flatnonzero(pricing.group_cost)
    merits = np.bincount(pricing.group, excess, len(members))[charged] / pricing.group_cost[charged]
    leading = charged[np.argsort(-merits, kind="stable")[:_MOST_GROUPS]]
    for groups in [*leading[:, None], *(leading[:end] for end in range(2, min(len(leading), 3) + 1))]:
        orders.append(orders[0][np.isin(pricing.group[orders[0]], groups)])
    ranks = np.full((len(orders), count), np.inf)
    for own, order in zip(ranks, orders, strict=True):
        own[order] = np.arange(len(order))
    subsets = ranks[:, None] < np.array(_SIZES)[:, None]
    return np.unique(subsets.reshape(-1, count).view(np.int8), axis=0)


def _wald_statistics(design: Design) -> Floats:
    """For each variable, the sum over its columns, in a ridge regression of the outcome on all of them."""
    width = len(design.columns)
    every = -(-design.row_count // min(_MOST_ROWS, _MOST_PRODUCTS // width**2))
    signs = design.columns[0, : design.row_count : every]
    x = (design.columns[1:, : design.row_count : every] * signs).clip(-6, 6).astype(np.float64)
    x -= x.mean(axis=1, keepdims=True)
    x /= np.maximum(x.std(axis=1, keepdims=True), 1e-9)
    y = signs - signs.mean(dtype=np.float64)
    inverse = np.linalg.inv(x @ x.T + (0.1 + (width / len(y)) ** 2 * 10) * np.eye(width - 1))
    slopes = inverse @ (x @ y)
    statistics = slopes**2 / inverse.diagonal() / max(y.var(), 1e-12)
    owners = np.repeat(np.arange(len(design.starts) - 1), np.diff(design.starts))
    return np.bincount(owners, statistics, len(design.starts) - 1).astype(float)
