"""Tables of many kinds, each built to mislead a search in its own way. A kind and a number fix a table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import hyopt
from hyopt.core.arrays import Floats
from hyopt.core.rng import stream_key

SIZES = (8, 30, 10, 60, 20)
"""The numbers of candidates that a kind's tables have in turn."""


@dataclass
class Draft:
    """A table before its outcome is drawn. Costs are shares of the gain that perfect calls would bring."""

    rng: np.random.Generator
    x: Floats
    effects: Floats
    costs: Floats
    rate: float
    latent: Floats | float = 0.0
    """The part of the logit that is not linear in the columns."""
    groups: dict[int, tuple[str, float]] = field(default_factory=dict)
    limits: dict[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.effects)

    def noise(self, scale: float = 1.0) -> Floats:
        return self.rng.normal(0, scale, len(self.x))

    def plant(self, count: int, low: float = 0.5, high: float = 1.5) -> None:
        self.effects[:count] = self.rng.uniform(low, high, count) * self.rng.choice([-1, 1], count)


def dominant(draft: Draft) -> None:
    """One dear test among useless cheap questions, and two dear tests that are worse."""
    draft.x[:, 3:] = draft.x[:, 3:] > 0.8
    draft.effects[0], draft.costs[:] = 4.0, draft.rng.choice([0.0005, 0.002])
    draft.x[:, 1:3] += 0.4 * draft.x[:, :1]
    draft.costs[:3] = draft.rng.uniform(0.1, 0.3) * np.array([1, 2, 0.75])


def only_together(draft: Draft) -> None:
    """The signal is a contrast of two or three variables that share a far larger nuisance."""
    count = draft.rng.integers(2, 4)
    draft.plant(count + 1, 0.3, 0.6)
    weights = np.array([1.0, -1.0] if count == 2 else [1.0, -0.5, -0.5])
    draft.x[:, :count] += draft.noise(draft.rng.uniform(3, 6))[:, None]
    draft.effects[:count], draft.costs[:count] = 1.8 * weights, draft.rng.uniform(0.02, 0.06, count)


def near_copies(draft: Draft) -> None:
    """Each real variable has copies that are noisier or dearer."""
    draft.plant(count := 2 + draft.size // 20, 1, 2)
    for column in range(count, draft.size * 3 // 4):
        draft.x[:, column] = draft.x[:, column % count] + draft.noise(draft.rng.choice([0.01, 0.1, 0.5]))
    draft.costs = np.exp(draft.rng.uniform(np.log(0.003), np.log(0.15), draft.size))


def group_charges(draft: Draft) -> None:
    """Panels whose charge only several of their members can repay."""
    draft.plant(min(draft.size - 2, 8), 0.6, 1.0)
    charges = draft.rng.uniform(0.08, 0.25, draft.size)
    draft.costs /= 5
    draft.groups = {column: (f"panel{column // 4}", charges[column // 4]) for column in range(draft.size - 2)}


def rare_outcome(draft: Draft) -> None:
    draft.plant(3, 0.8, 1.8)
    draft.rate = draft.rng.uniform(15, 40) / len(draft.x)


def heavy_tails(draft: Draft) -> None:
    draft.plant(4)
    draft.latent = np.tanh(draft.x) @ draft.effects
    draft.effects /= 2
    draft.x[:, ::2] /= np.abs(draft.rng.normal(size=draft.x[:, ::2].shape))
    draft.latent -= draft.x @ draft.effects / 2
    draft.x[:, 1::4] = np.exp(2 * draft.x[:, 1::4])


def nothing_pays(draft: Draft) -> None:
    draft.plant(draft.rng.integers(3), 0.1, 0.4)
    draft.costs += 0.03


def everything_pays(draft: Draft) -> None:
    draft.plant(draft.size, 4 / np.sqrt(draft.size), 6 / np.sqrt(draft.size))
    draft.costs /= 100


def tight_constraints(draft: Draft) -> None:
    draft.plant(6, 0.4, 1.8)
    draft.costs[:6] = np.abs(draft.effects[:6]) ** 2 * draft.rng.uniform(0.005, 0.02, 6)
    choices: list[dict[str, Any]] = [
        {"max_variables": int(draft.rng.integers(1, 4))},
        {"max_cost": draft.costs[:6].sum() * draft.rng.uniform(0.15, 0.5)},
        {"max_variables": 3, "require": [draft.size - 1]},
    ]
    draft.limits = choices[draft.rng.integers(3)]


def wide_costs(draft: Draft) -> None:
    """Costs that span seven orders of magnitude."""
    draft.plant(5)
    draft.costs = 10 ** draft.rng.uniform(-4, 3, draft.size)
    draft.costs[:2] = draft.rng.uniform(0.001, 0.05, 2)


def cheap_substitutes(draft: Draft) -> None:
    """One dear test competes with many cheap and noisy views of the same thing."""
    draft.effects[0], views = 3.0, min(draft.size - 1, 10)
    draft.x[:, 1 : 1 + views] = draft.x[:, :1] + draft.rng.uniform(1, 2) * draft.x[:, 1 : 1 + views]
    draft.costs[0], draft.costs[1 : 1 + views] = draft.rng.uniform(0.1, 0.3), draft.rng.uniform(0.005, 0.02)


def sparse_flags(draft: Draft) -> None:
    """Rare yes-or-no findings, some of which nearly settle the outcome, with missing values."""
    draft.x = (draft.rng.random(draft.x.shape) < draft.rng.uniform(0.02, 0.15, draft.size)).astype(float)
    draft.effects[:5] = draft.rng.uniform(2, 6, 5)
    draft.latent, draft.effects = draft.x @ draft.effects, 0 * draft.effects
    draft.x[:, ::3] = np.where(draft.rng.random(draft.x[:, ::3].shape) < 0.1, np.nan, draft.x[:, ::3])


Kind = Callable[[Draft], None]
KINDS: list[Kind] = [
    dominant,
    only_together,
    near_copies,
    group_charges,
    rare_outcome,
    heavy_tails,
    nothing_pays,
    everything_pays,
    tight_constraints,
    cheap_substitutes,
]
HELD_BACK: list[Kind] = [wide_costs, sparse_flags]
"""Kinds on which no default was tuned."""


def generated_table(kind: Kind, number: int, **settings: Any) -> hyopt.VariableSelection:
    """The rows, the rate, the payoffs and the unit of money all vary with the number."""
    rng = np.random.default_rng(stream_key(number, kind.__name__))
    size, rows = SIZES[number % len(SIZES)], rng.choice([300, 800, 2000])
    costs = np.exp(rng.uniform(np.log(0.003), np.log(0.06), size))
    kind(draft := Draft(rng, rng.normal(size=(rows, size)), np.zeros(size), costs, rng.uniform(0.08, 0.5)))

    logits = np.nan_to_num(draft.x) @ draft.effects + draft.latent
    intercept = brentq(lambda shift: expit(logits + shift).mean() - draft.rate, -1e3, 1e3)
    unit, ratio = 10 ** rng.uniform(-2, 4), (1 - draft.rate) / draft.rate * 2 ** rng.uniform(-1, 1)
    stake = unit * min(ratio * draft.rate, 1 - draft.rate)
    names = [f"x{place}" for place in rng.permutation(size)]
    frame = pd.DataFrame(draft.x, columns=names).assign(y=rng.random(rows) < expit(logits + intercept))
    groups = [draft.groups.get(column, (None, np.nan)) for column in range(size)]
    prices = pd.DataFrame(groups, columns=["group", "group_cost"]).assign(variable=names, cost=draft.costs)
    prices[["cost", "group_cost"]] *= stake
    limits = draft.limits
    return hyopt.VariableSelection(
        frame.sort_index(axis=1),
        "y",
        costs=prices.sort_values("variable"),
        payoff=hyopt.Payoff(false_negative=-unit * ratio, false_positive=-unit),
        require=[names[column] for column in limits.get("require", [])],
        max_cost=limits["max_cost"] * stake if "max_cost" in limits else None,
        max_variables=limits.get("max_variables"),
        **settings,
    )
