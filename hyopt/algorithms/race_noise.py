"""The noise of shared replicates, and how well-replicated solutions correct the means of others.

A replicate adds luck that is common to all solutions, noise that near ones share, and noise of its own.
These are the three variances of a `noise`.
"""

import numpy as np

from hyopt.core.arrays import Array, Floats

_REACH = 4.0
"""The Hamming distance over which nearness falls by a factor of e."""
_MOST_SHARED = 0.5
"""The share of a difference's noise that may be put down to distance, which is a crude guide to it."""
_ROUNDING = 1e-12


def nearness(solutions: Array, count: int) -> Floats:
    """How alike each row is to each of the first `count`, from 1 down."""
    bits = solutions.astype(np.float32)
    sizes = bits.sum(axis=1)
    distances = (sizes[:, None] + sizes[:count] - 2 * bits @ bits[:count].T).astype(np.intp)
    return np.exp(-np.arange(distances.max() + 1) / _REACH).take(distances)


def split_noise(solutions: Array, samples: list[Floats]) -> Floats:
    """Estimate the three variances, from how differences grow with distance. Longer samples come first."""
    depth = min(len(samples[min(len(samples) * 2 // 3, 30)]), 256)
    block = [values[:depth] for values in samples[:60] if len(values) >= depth]
    covariance = np.atleast_2d(np.cov(block)) if depth > 1 else np.zeros((1, 1))
    variances, pairs = covariance.diagonal(), np.tri(len(covariance), k=-1, dtype=bool)
    if len(covariance) == 1:
        return np.array([0, 0, variances[0]])
    apart = np.maximum((variances[:, None] + variances) / 2 - covariance, 0)[pairs]
    distance = 1 - nearness(solutions[: len(block)], len(block))[pairs]
    slope = apart @ (distance - distance.mean()) / (len(apart) * distance.var() + 0.01)
    near = np.clip(slope, 0, _MOST_SHARED * apart.mean() / distance.mean())
    own = apart.mean() - near * distance.mean()
    return np.array([max(variances.mean() - near - own, 0), near, own])


def corrected_means(samples: list[Floats], covariance: Floats) -> tuple[Floats, Floats]:
    """The best estimates of the means and their covariance, given a replicate's. Longer samples come first.

    A short sample was as lucky as the start of the longer ones, to the extent that they covary. What is new
    in each sample, given those before it, is independent of the rest (Anderson, 1957).
    """
    counts = np.array([len(values) for values in samples])
    center, starts = samples[0].mean(), np.cumsum(counts) - counts
    running = np.cumsum(np.concatenate([[center], *samples]) - center)
    # Row i holds the totals of the first counts[i] replicates. Those of shorter samples get no weight.
    totals = running[starts + np.minimum.outer(counts, counts)] - running[starts]
    factor, whitening = cholesky_and_inverse(covariance)
    news = np.einsum("ij,ij->i", whitening, totals) / counts
    return center + factor @ news, factor / counts @ factor.T


def cholesky_and_inverse(covariance: Floats) -> tuple[Floats, Floats]:
    """The lower triangular factor of a covariance matrix, and that factor's inverse."""
    from scipy.linalg.lapack import dtrtri

    factor: Array = np.linalg.cholesky(covariance + np.diag(_ROUNDING * covariance.diagonal()))
    return factor, dtrtri(factor, lower=True)[0]
