"""The normal distribution of CMA-ES and its update, as in Hansen's tutorial (arXiv:1604.00772), with its symbols."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from hyopt.core.arrays import Floats


class LearningRates(NamedTuple):
    weights: Floats
    """By rank. Those of the better half sum to 1, and the others are negative."""
    parents: int
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


@lru_cache(64)
def rates(n: int, population: int) -> LearningRates:
    weights, parents = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1)), population // 2
    good, bad = weights[:parents], weights[parents:]
    mu_eff, mu_bad = float(good.sum() ** 2 / (good @ good)), float(bad.sum() ** 2 / (bad @ bad))
    c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
    good /= good.sum()
    bad *= min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu)) / -bad.sum()
    c_sigma = (mu_eff + 2) / (n + mu_eff + 3)
    d_sigma = 1 + c_sigma + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1)
    return LearningRates(
        weights, parents, mu_eff, c_sigma, d_sigma, (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n), c_1, c_mu
    )


@dataclass
class Gaussian:
    """Points are `mean + sigma * axes @ (scales * z)`, for a standard normal z."""

    mean: Floats
    sigma: float
    covariance: Floats
    axes: Floats
    scales: Floats
    sigma_path: Floats
    covariance_path: Floats
    updates: int = 0
    change: float = 0.0
    """The share of the covariance that was replaced since `axes` and `scales` were computed."""

    @classmethod
    def around(cls, mean: Floats, sigma: float) -> Self:
        n = len(mean)
        return cls(mean, sigma, np.eye(n), np.eye(n), np.ones(n), np.zeros(n), np.zeros(n))

    def deviations(self) -> Floats:
        return self.sigma * np.sqrt(self.covariance.diagonal())

    def points(self, normals: Floats) -> Floats:
        return self.mean + (normals * (self.sigma * self.scales)) @ self.axes.T

    def normals(self, points: Floats) -> Floats:
        return (points - self.mean) @ self.axes / (self.sigma * self.scales)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Standard normal vectors in mirrored pairs, whose difference shows the slope whatever the curvature."""
        half = rng.standard_normal(((count + 1) // 2, len(self.mean)))
        return np.concatenate([half, -half])[:count]

    def update(self, normals: Floats, unbiased: float) -> None:
        """Learn from a generation's normals, best first.

        Mirrored pairs partly cancel, which shortens the path and so shrinks sigma. That speeds up a descent, and
        is fatal where ranks are mostly noise. `unbiased`, from 0 to 1, is how much of it is made up for.
        """
        n = len(self.mean)
        weights, parents, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = rates(n, len(normals))
        steps = (normals * self.scales) @ self.axes.T
        shift, whitened = (
            weights[:parents] @ steps[:parents],
            self.axes @ (weights[:parents] @ normals[:parents]),
        )
        self.mean = self.mean + self.sigma * shift
        self.updates += 1
        mu_eff = 1 / (1 / mu_eff - unbiased * (1 - 1 / mu_eff) / (len(normals) - 1))

        self.sigma_path = (1 - c_sigma) * self.sigma_path + math.sqrt(
            c_sigma * (2 - c_sigma) * mu_eff
        ) * whitened
        length = math.sqrt(self.sigma_path @ self.sigma_path)
        usual = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
        self.sigma *= math.exp(min(c_sigma / d_sigma * (length / usual - 1), 1))

        is_steady = length / math.sqrt(1 - (1 - c_sigma) ** (2 * self.updates)) < (1.4 + 2 / (n + 1)) * usual
        path = (1 - c_c) * self.covariance_path + is_steady * math.sqrt(c_c * (2 - c_c) * mu_eff) * shift
        kept = 1 - c_1 * (1 - (not is_steady) * c_c * (2 - c_c)) - c_mu * weights.sum()
        weights = c_mu * weights
        weights[parents:] *= n / ((normals[parents:] ** 2).sum(axis=1) + 1e-9)
        self.covariance = kept * self.covariance + c_1 * path[:, None] * path + (steps.T * weights) @ steps
        self.covariance_path = path

        self.change += c_1 + c_mu
        if self.change > 0.5 / n:
            variances, self.axes = np.linalg.eigh(self.covariance)
            self.scales, self.change = np.sqrt(np.maximum(variances, 1e-16 * variances[-1])), 0.0
