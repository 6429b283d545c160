"""Distributions over bit strings as products of small tables: learning the factors, and sampling."""

import math
from collections.abc import Callable

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints, highest_first

_BLOCK = 256
"""The bits whose correlations are found at a time, which bounds the memory and the wait for a halt."""


def sample_marginals(ones: Floats, count: int, rng: np.random.Generator) -> Array:
    """Draw strings whose bits are independent, with these chances of a one."""
    draws = rng.bit_generator.random_raw(-(-count * len(ones) // 2)).view(np.uint32)[: count * len(ones)]
    limits = np.minimum(ones * 2**32, 2**32 - 1).astype(np.uint32)
    return (draws.reshape(count, len(ones)) < limits).view(np.int8)


def resample_factors(
    children: Array, members: Array, weights: Floats, factors: list[list[int]], rng: np.random.Generator
) -> None:
    """Redraw each factor's bits in the children, given those that it shares with earlier factors."""
    drawn: set[int] = set()
    for factor in factors:
        given, new = [bit for bit in factor if bit in drawn], [bit for bit in factor if bit not in drawn]
        drawn.update(new)
        # One member's worth of weight is spread over each table, so that no pattern dies out for good.
        cells = 2 ** len(factor)
        table = np.bincount(_codes(members, new + given), weights, cells) + 1 / len(members) / cells
        cumulative = np.cumsum(table.reshape(2 ** len(given), -1), axis=1)
        conditions = _codes(children, given)
        shares = cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]
        patterns = shares.ravel().searchsorted(conditions + rng.random(len(children)), "right")
        children[:, new] = patterns[:, None] >> np.arange(len(new)) & 1


def learn_factors(
    members: Array, weights: Floats, largest: int, halted: Callable[[], bool]
) -> list[list[int]]:
    """Group bits, most correlated pairs first, for as long as that shortens the members' description (BIC)."""
    effective, length = 1 / np.sum(weights**2), members.shape[1]
    pairs = _correlated_pairs(members, weights, min(length * largest, len(members) * 2), halted)

    def description(factor: tuple[int, ...]) -> float:
        if factor not in known:
            shares = np.bincount(_codes(members, list(factor)), weights)
            shares = shares[shares > 0]
            known[factor] = (
                -effective * shares @ np.log(shares) + (2 ** len(factor) - 1) * math.log(effective) / 2
            )
        return known[factor]

    known: dict[tuple[int, ...], float] = {}
    factor_of: list[tuple[int, ...]] = [(bit,) for bit in range(length)]
    for pair in pairs.tolist():
        one, other = factor_of[pair // length], factor_of[pair % length]
        joint = tuple(sorted(one + other))
        if (
            one != other
            and len(joint) <= largest
            and description(joint) < description(one) + description(other)
        ):
            for bit in joint:
                factor_of[bit] = joint
    return [list(factor) for factor in dict.fromkeys(factor_of) if len(factor) > 1]


def _correlated_pairs(members: Array, weights: Floats, count: int, halted: Callable[[], bool]) -> Ints:
    """The most correlated pairs of bits, as `first * length + second`, among those beyond chance."""
    effective, length, shares = 1 / np.sum(weights**2), members.shape[1], weights.astype(np.float32)
    centred = members.T.astype(np.float32, order="C")
    centred -= (centred @ shares)[:, None]
    centred *= np.sqrt(shares)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None] + 1e-6
    pairs, strengths = np.empty(0, np.int64), np.empty(0)
    least = math.sqrt(max(math.log(effective), 0) / effective)
    for start in range(0, length, _BLOCK):
        if halted():
            break
        block = np.abs(centred[start : start + _BLOCK] @ centred[start:].T)
        rows, columns = np.divmod(np.flatnonzero(block > np.float32(least)), block.shape[1])
        rows, columns = rows[rows < columns], columns[rows < columns]
        pairs = np.append(pairs, (start + rows) * length + start + columns)
        strengths = np.append(strengths, block[rows, columns])
        kept = highest_first(strengths, count)
        pairs, strengths = pairs[kept], strengths[kept]
    return pairs


def _codes(strings: Array, bits: list[int]) -> Ints:
    return strings[:, bits] @ (1 << np.arange(len(bits)))
