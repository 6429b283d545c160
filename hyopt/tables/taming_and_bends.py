"""How the robust model reads a number: tamed if it is skewed, and with a smooth bend if the outcome asks for one."""

from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Flags, Floats

_FEWEST_ROWS, _MOST_ROWS = 50, 10_000
_WILD_KURTOSIS, _WILD_SKEWNESS = 8.0, 1.5
_KNOT_QUANTILES = (0.1, 0.5, 0.9)
_BEND_EVIDENCE = 10.0
"""The score statistic, a chi-square with one degree of freedom, above which a bend is kept."""


@dataclass(frozen=True)
class Taming:
    """asinh((x - center) / scale): a straight line near the center, and a logarithm far from it."""

    center: float
    scale: float

    def __post_init__(self) -> None:
        if not self.scale > 0:
            raise ValueError("scale must be positive")

    def __call__(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.center) / self.scale)


Knots = tuple[float, float, float]


def bend(values: Floats, knots: Knots) -> Floats:
    """The one curved term of a natural cubic spline. It is straight outside the knots."""
    first, middle, last = knots
    share, within = (middle - first) / (last - first), (values - first) / (last - first)
    inner = within.clip(0, 1)
    curve = inner * inner * inner - (inner - share).clip(min=0) ** 3 / (1 - share)
    return curve + 3 * share * (within - 1).clip(min=0)


def learn_shape(values: Floats, outcome: Flags) -> tuple[Taming | None, Knots | None]:
    """The taming of a number's known values, and the knots of its bend after that."""
    every = -(-len(values) // _MOST_ROWS) or 1
    values, outcome = values[::every], outcome[::every]
    if not len(values) or ((values == values.min()) | (values == values.max())).all():
        return None, None
    taming = _taming(values)
    values = taming(values) if taming else values
    knots = _knots(values) if len(values) >= _FEWEST_ROWS else None
    return taming, knots if knots and _bend_score(values, knots, outcome) > _BEND_EVIDENCE else None


def _taming(values: Floats) -> Taming | None:
    skewness, kurtosis = _moments(values)
    if abs(skewness) < _WILD_SKEWNESS and kurtosis < _WILD_KURTOSIS:
        return None
    median = np.median(values)
    spread = np.median(np.abs(values[values != median] - median))
    choices = [Taming(_rounded(median, spread), _rounded(2 * spread, spread))]
    if values.min() >= 0:
        small = np.quantile(values[values > 0], 0.25)
        choices.append(Taming(0.0, _rounded(small, small)))
    # A center of 0 suits amounts and concentrations, so it wins unless it leaves the tails much heavier.
    return min(choices, key=lambda taming: _moments(taming(values))[1] * (2 if taming.center else 1))


def _moments(values: Floats) -> tuple[float, float]:
    deviations = values - values.mean()
    deviations /= np.abs(deviations).max()
    squares = deviations * deviations
    variance = squares.mean()
    return (squares * deviations).mean() / variance**1.5, (squares * squares).mean() / variance**2


def _knots(values: Floats) -> Knots | None:
    """Where most values are equal, as with a count that is usually 0, the knots span the others."""
    for part in (values, values[values != np.median(values)]):
        low, middle, high = np.quantile(part, _KNOT_QUANTILES)
        if low < middle < high:
            knots = _rounded(low, high - low), _rounded(middle, high - low), _rounded(high, high - low)
            return knots if knots[0] < knots[1] < knots[2] else None
    return None


def _bend_score(values: Floats, knots: Knots, outcome: Flags) -> float:
    """Rao's test for adding the bend to a logistic regression on this number alone."""
    spread = (values - knots[1]) / (knots[2] - knots[0])
    terms = np.array([np.ones(len(values)), (spread - spread.mean()) / spread.std(), bend(values, knots)])
    rate = (outcome.sum() + 0.5) / (len(outcome) + 1)
    coefficients = np.array([np.log(rate / (1 - rate)), 0])
    for _ in range(12):
        chances = 1 / (1 + np.exp(-(coefficients @ terms[:2]).clip(-30, 30)))
        information = np.einsum("ik,jk->ij", terms * (chances * (1 - chances)), terms) + 0.01 * np.eye(3)
        score = np.einsum("ik,k->i", terms, outcome - chances)
        step = np.linalg.solve(information[:2, :2], score[:2])
        if (linear := step @ score[:2]) < 0.01:
            break
        coefficients += step / max(1, np.abs(step).max() / 2)
    return score @ np.linalg.solve(information, score) - linear


def _rounded(value: float, width: float) -> float:
    """To a hundredth of the width or so, which keeps the rule short and any row's own value out of it."""
    return round(float(value), 2 - int(np.floor(np.log10(width)))) + 0.0
