"""Labelled cases as money sees them: what each one's calls pay, and how much of the population it stands for."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.problems.selection.payoff import thresholds

_FARTHEST_LOGIT = 700


@dataclass(frozen=True, eq=False)
class Cases:
    outcome: Flags
    payoffs: Floats
    """By true class, call and case. Where all cases have the same, the last axis has one entry."""
    weights: Floats | None = None
    clusters: Ints | None = None
    prevalence: float | None = None
    capacity: float | None = None

    def __post_init__(self) -> None:
        if self.prevalence is not None and not (
            isinstance(self.prevalence, Real) and 0 < self.prevalence < 1
        ):
            raise InputError(
                f"prevalence={self.prevalence!r} must be a share between 0 and 1, such as 0.02 for 2%."
            )
        if self.capacity is not None and not (isinstance(self.capacity, Real) and 0 < self.capacity <= 1):
            raise InputError(f"capacity={self.capacity!r} must be a share of the cases, such as 0.1 for 10%.")

    @property
    def payoffs_differ(self) -> bool:
        return self.payoffs.shape[-1] > 1

    @cached_property
    def shares(self) -> Floats:
        """Each case's share of the population."""
        weights, events = np.ones(len(self.outcome)) if self.weights is None else self.weights, self.outcome
        if self.prevalence and 0 < events.sum() < len(events):
            totals = np.bincount(events, weights) / [1 - self.prevalence, self.prevalence]
            weights = weights / totals[events.astype(int)]
        return weights / weights.sum()

    @cached_property
    def mean_payoffs(self) -> Floats:
        """By true class and call."""
        return self.payoffs @ self.shares if self.payoffs_differ else self.payoffs[..., 0]

    @property
    def break_even(self) -> float:
        """That of a case with the mean payoffs."""
        return float(thresholds(self.mean_payoffs))

    def payoffs_of(self, called: Array | float) -> Floats:
        """Each case's payoff, from its call or from its chance of a positive one."""
        negative, positive = np.where(self.outcome, self.payoffs[1], self.payoffs[0])
        return negative * (1 - called) + positive * called

    def constant_payoffs(self) -> Floats:
        """Each case's payoff if no one is called positive, and if everyone is, or a random share within capacity."""
        return np.array([self.payoffs_of(0.0), self.payoffs_of(self.capacity or 1.0)])

    def better_constant_call(self) -> tuple[bool, float]:
        """Whether the second of `constant_payoffs` pays more, and what the better one pays."""
        means = self.constant_payoffs() @ self.shares
        return bool(means.argmax()), float(means.max())

    def take(self, rows: Flags) -> Self:
        return replace(
            self,
            outcome=self.outcome[rows],
            payoffs=self.payoffs[..., rows] if self.payoffs_differ else self.payoffs,
            weights=None if self.weights is None else self.weights[rows],
            clusters=None if self.clusters is None else pd.factorize(self.clusters[rows])[0],
        )


def within_capacity(wanted: Flags, benefit: Floats, capacity: float, weights: Floats | None) -> Flags:
    """The wanted cases of the highest benefit, as many as fit in that share of all."""
    # A table may be sorted by its outcome, so ties are not left to the order of its rows.
    order = np.lexsort((np.random.default_rng(0).permutation(len(wanted)), -benefit, ~wanted))
    used = (np.ones(len(wanted)) if weights is None else weights)[order].cumsum()
    taken = np.zeros(len(wanted), bool)
    taken[order] = used <= capacity * used[-1:] * (1 + 1e-12)
    return wanted & taken


def logit(chance: Any) -> Any:
    with np.errstate(divide="ignore"):
        return (np.log(chance) - np.log1p(-chance)).clip(-_FARTHEST_LOGIT, _FARTHEST_LOGIT)


def logistic(logits: Any) -> Any:
    """Never 0, which would not exceed a cutoff of 0. That cutoff means everyone."""
    return 1 / (1 + np.exp(-np.maximum(logits, -_FARTHEST_LOGIT)))
