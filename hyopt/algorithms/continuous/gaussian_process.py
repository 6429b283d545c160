"""A Gaussian process on the unit cube, with a Matérn 5/2 kernel and a length for each entry.

Its mean and amplitude have closed forms, and its lengths and noise maximise the posterior. scikit-learn's has no
priors, labels or shared noise, and takes far longer for a prediction.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy

from hyopt.algorithms.continuous.cube import Cube
from hyopt.core.arrays import Floats, Ints

_SHIFTS = np.array([100, 3, 0.5, 0.05])
"""Costs are modelled as log(shift + cost), where the best costs 0 and the median 1."""
_MILD_SHIFT_LOSS = 0.25
"""For each exact cost. The likelihood weighs all costs alike, but a search needs the order of the best."""


class Data(NamedTuple):
    features: Floats
    """A row for each point. A label has a column for each of its values."""
    owners: Ints
    """The entry to which each column belongs."""
    costs: Floats
    batches: Ints | None
    """For noisy costs, which of them shared their random numbers."""


def features(cube: Cube, points: Floats) -> Floats:
    """Points as the kernel sees them: any two values of a label are as far apart as the ends of a range."""
    if not cube.unordered.any():
        return points
    columns = [
        (np.floor(column * width)[:, None] == np.arange(width)) / math.sqrt(2) if is_label else column
        for column, width, is_label in zip(points.T, cube.widths, cube.unordered, strict=True)
    ]
    return np.column_stack(columns)


def owners(cube: Cube) -> Ints:
    return np.repeat(np.arange(cube.size), np.where(cube.unordered, cube.widths, 1).astype(int))


@dataclass(frozen=True)
class Posterior:
    lengths: Floats
    scaled: Floats
    """The known features, over the lengths."""
    inverse_root: Floats
    weights: Floats
    level: float
    amplitude: float
    noise: float
    """Its variance, over the square of the amplitude."""

    def __call__(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation at each row, without noise."""
        kernel = _matern(features / self.lengths, self.scaled)[0]
        explained = ((kernel @ self.inverse_root.T) ** 2).sum(axis=1)
        return self.level + kernel @ self.weights, self.amplitude * np.sqrt(np.maximum(1 - explained, 1e-14))

    def expecting(self, features: Floats) -> Self:
        """As if one more point had given its mean, so that the next one of a batch goes elsewhere."""
        scaled = features / self.lengths
        link = self.inverse_root @ _matern(scaled, self.scaled)[0][0]
        row = np.append(-link @ self.inverse_root, 1) / math.sqrt(max(1 - link @ link, 0) + self.noise)
        root = np.vstack([np.pad(self.inverse_root, ((0, 0), (0, 1))), row])
        scaled, weights = np.vstack([self.scaled, scaled]), np.append(self.weights, 0)
        return replace(self, scaled=scaled, inverse_root=root, weights=weights)


def prior(entries: int, noisy: bool) -> tuple[Floats, Floats]:
    """The means and deviations of the log parameters: lengths, then own and shared noise over the amplitude."""
    means = [math.log(0.3 * math.sqrt(entries))] * entries + ([-4, -5] if noisy else [-9, -20])
    return np.array(means), np.array([1.0] * entries + [4, 4])


def fit(data: Data, parameters: Floats) -> tuple[Floats, Posterior]:
    """Improve the log parameters, and return them with the posterior."""
    means, deviations = prior(len(parameters) - 2, data.batches is not None)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        value, gradient = _evidence(data, parameters)
        offsets = (parameters - means) / deviations
        return value + float(offsets @ offsets) / 2, gradient + offsets / deviations

    bounds, options = [(-5, 5)] * (len(parameters) - 2) + [(-22, 2)] * 2, {"maxfun": 12, "ftol": 1e-4}
    parameters = scipy.optimize.minimize(
        loss, parameters, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    root, scaled, _ = _factored(data, parameters)
    level, weights, variance = _regress(root, data.costs)
    lengths, inverse_root = np.exp(parameters[data.owners]), scipy.linalg.lapack.dtrtri(root, lower=True)[0]
    sizes = math.sqrt(variance), math.exp(parameters[-2])
    return parameters, Posterior(lengths, scaled, inverse_root, weights, level, *sizes)


def warped(data: Data, parameters: Floats) -> Data:
    """The data under the likeliest transform, between none and a logarithm that tames a few huge costs."""
    excess = data.costs / 2 - data.costs.min() / 2
    if excess.any():
        with np.errstate(over="ignore"):
            excess = np.minimum(excess / np.median(excess[excess > 0]), 1e100)
    root, options = _factored(data, parameters)[0], np.log(excess + _SHIFTS[:, None])
    losses = np.array([math.log(_regress(root, costs)[2]) / 2 + costs.mean() for costs in options])
    losses[:-1] += _MILD_SHIFT_LOSS * (data.batches is None)
    costs = options[losses.argmin()]
    return data._replace(costs=(costs - costs.mean()) / (costs.std() or 1))


def _matern(rows: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The kernel, and its derivative by minus half the squared distance."""
    distances = np.sqrt(5 * scipy.spatial.distance.cdist(rows, others, "sqeuclidean"))
    decay = np.exp(-distances)
    slope = (1 + distances) * decay
    return slope + distances**2 / 3 * decay, 5 / 3 * slope


def _factored(data: Data, parameters: Floats) -> tuple[Floats, Floats, Floats]:
    """The Cholesky factor of the covariance, the scaled features, and the kernel's derivative."""
    scaled, (own, shared) = data.features / np.exp(parameters[data.owners]), np.exp(parameters[-2:])
    covariance, slope = _matern(scaled, scaled)
    covariance.flat[:: len(scaled) + 1] += own
    if data.batches is not None:
        covariance += shared * (data.batches == data.batches[:, None])
    return scipy.linalg.cholesky(covariance, lower=True, check_finite=False), scaled, slope


def _regress(root: Floats, costs: Floats) -> tuple[float, Floats, float]:
    """The likeliest constant mean, the weights of the kernel, and the likeliest variance."""
    ones, solved = scipy.linalg.cho_solve(
        (root, True), np.column_stack([np.ones(len(costs)), costs]), check_finite=False
    ).T
    level = solved.sum() / ones.sum()
    weights = solved - level * ones
    return level, weights, max((costs - level) @ weights / len(costs), 1e-30)


def _evidence(data: Data, parameters: Floats) -> tuple[float, Floats]:
    """Minus the log marginal likelihood, and its gradient (Rasmussen and Williams, equation 5.9)."""
    root, scaled, slope = _factored(data, parameters)
    _, weights, variance = _regress(root, data.costs)
    inverse = scipy.linalg.lapack.dpotri(root, lower=True)[0]
    pull = inverse + np.tril(inverse, -1).T - np.outer(weights, weights / variance)
    slope *= pull
    by_column = slope.sum(axis=1) @ scaled**2 - (scaled * (slope @ scaled)).sum(axis=0)
    shared = 0 if data.batches is None else pull[data.batches == data.batches[:, None]].sum()
    by_noise = np.exp(parameters[-2:]) * [pull.trace(), shared] / 2
    value = len(weights) / 2 * math.log(variance) + np.log(root.diagonal()).sum()
    return value, np.append(np.bincount(data.owners, by_column), by_noise)
