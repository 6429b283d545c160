"""The noise of shared replicates, and how well-replicated solutions correct the means of others.

A replicate adds an offset that is common to all solutions, noise that near ones share, and noise of its own.
These are the three variances of a `noise`.
"""

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.jit.decorators import kernel

_REACH = 4.0
"""The Hamming distance over which nearness falls by a factor of e."""
_MOST_SHARED = 0.5
"""The share of a difference's noise that may be put down to distance, which is a crude guide to it."""
_ROUNDING = 1e-12


def likeness(solutions: Array, count: int) -> Floats:
    """Between each row and each of the first `count`: the bits that both have, nearness from 1 down, and identity."""
    bits, shapes = solutions.astype(np.float32), np.empty((3, len(solutions), count))
    _fill_likeness(
        bits @ bits[:count].T, bits.sum(axis=1), np.exp(-np.arange(bits.shape[1] + 1) / _REACH), shapes
    )
    return shapes


@kernel()
def _fill_likeness(common: Array, sizes: Array, nearness: Floats, shapes: Floats) -> None:
    for row in range(common.shape[0]):
        for other in range(common.shape[1]):
            shapes[0, row, other] = common[row, other]
            shapes[1, row, other] = nearness[np.uint32(sizes[row] + sizes[other] - 2 * common[row, other])]
            shapes[2, row, other] = row == other


def split_noise(nearness: Floats, samples: list[Floats]) -> Floats:
    """Estimate the three variances, from how differences grow with distance. Longer samples come first."""
    depth = min(len(samples[min(len(samples) * 2 // 3, 30)]), 256)
    block = np.array([values[:depth] for values in samples[: 60 if depth > 1 else 1] if len(values) >= depth])
    block -= block.mean(axis=1, keepdims=True)
    covariance = block @ block.T / max(depth - 1, 1)
    variances, pairs = covariance.diagonal(), np.tri(len(covariance), k=-1, dtype=bool)
    if len(covariance) == 1:
        return np.array([0, 0, variances[0]])
    apart = np.maximum((variances[:, None] + variances) / 2 - covariance, 0)[pairs]
    distance = 1 - nearness[: len(block), : len(block)][pairs]
    mean_apart, mean_distance = apart.mean(), distance.mean()
    distance -= mean_distance
    slope = apart @ distance / (distance @ distance + 0.01)
    near = min(max(slope, 0), _MOST_SHARED * mean_apart / mean_distance)
    own = mean_apart - near * mean_distance
    return np.array([max(variances.mean() - near - own, 0), near, own])


def corrected_means(samples: list[Floats], covariance: Floats) -> tuple[Floats, Floats]:
    """The best estimates of the means and their covariance, given a replicate's. Longer samples come first.

    A short sample erred in the same way as the start of the longer ones, to the extent that they covary. What is new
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
    from scipy.linalg.lapack import dpotrf, dtrtri

    padded = covariance.copy()
    padded.flat[:: len(padded) + 1] *= 1 + _ROUNDING
    factor, fault = dpotrf(padded.T, lower=True, overwrite_a=True)
    if fault:
        raise np.linalg.LinAlgError("The covariance is not positive definite.")
    return factor, dtrtri(factor, lower=True)[0]
