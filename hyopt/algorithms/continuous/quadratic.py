"""Quadratic models of the costs near a normal distribution, fitted by least squares."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import scipy

from hyopt.algorithms.continuous.gaussian import Gaussian
from hyopt.core.arrays import Flags, Floats, Ints


@dataclass
class Sample:
    """Points and their costs, oldest first. Each group of them may have an unknown offset of its own."""

    points: Floats
    costs: Floats
    groups: Ints

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, chosen: slice | Flags) -> Sample:
        return Sample(self.points[chosen], self.costs[chosen], self.groups[chosen])

    def joined(self, other: Sample) -> Sample:
        return Sample(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


class QuadraticModel(NamedTuple):
    """g'z + z'Hz / 2, where z is a point as a standard normal vector of `frame`. Only its order matters."""

    frame: Gaussian
    gradient: Floats
    hessian: Floats

    @classmethod
    def fit(cls, sample: Sample, frame: Gaussian, full: bool) -> Self:
        """With all products of two coordinates if `full`, and else only squares. Later points count more."""
        weights = np.linspace(1, 3, len(sample))
        z, unit = frame.normals(sample.points), np.ptp(sample.costs) or 1
        n, (first, second) = z.shape[1], _pairs(z.shape[1], full)
        table = np.column_stack([z, z[:, first] * z[:, second], (sample.costs - sample.costs.min()) / unit])
        starts = np.flatnonzero(np.diff(sample.groups, prepend=-1))
        means = (
            np.add.reduceat(table * weights[:, None] ** 2, starts)
            / np.add.reduceat(weights**2, starts)[:, None]
        )
        table = (table - np.repeat(means, np.diff(starts, append=len(z)), axis=0)) * weights[:, None]
        gram = table.T @ table
        gram.flat[:: len(gram) + 1] *= 1 + 1e-12
        _, solution, failed = scipy.linalg.lapack.dposv(gram[:-1, :-1], gram[-1, :-1])
        solution = np.zeros(len(solution)) if failed or not np.isfinite(solution).all() else solution
        half = np.zeros((n, n))
        half[first, second] = solution[n:]
        return cls(replace(frame), solution[:n], half + half.T)

    def __call__(self, points: Floats) -> Floats:
        z = self.frame.normals(points)
        return ((z @ self.hessian / 2 + self.gradient) * z).sum(axis=1)

    def lowest(self, radius: float) -> Floats:
        """The model's minimum, or a point on the way there that is at most so far from the frame's mean."""
        curvatures, axes = np.linalg.eigh(self.hessian)
        slopes = self.gradient @ axes
        step = -slopes / np.maximum(curvatures, np.abs(slopes) / radius + 1e-300)
        return self.frame.points(axes @ step * radius / max(radius, float(np.linalg.norm(step))))


def coefficients(n: int, full: bool) -> int:
    return 1 + n + (n * (n + 1) // 2 if full else n)


@cache
def _pairs(n: int, full: bool) -> tuple[Ints, ...]:
    return np.triu_indices(n) if full else np.diag_indices(n)
