"""The closed-form estimates of Mühlenbein and Zimmermann, to set beside the exact times."""

import math

import numpy as np

from hyopt.analysis.passage.chain import log_binomials
from hyopt.analysis.passage.times import PassageTime
from hyopt.core.errors import InputError


def climbing_estimate(n: int, neighborhood: int) -> PassageTime:
    """Eq. 25, for OneMax at β = ∞: C(n, s) Σ 1 / C(k, s) over k = s, 2s, ..., n. Exact only for s = 1."""
    if not 1 <= neighborhood <= n or n % neighborhood:
        raise InputError(f"The estimate needs n={n} to be a multiple of the size {neighborhood}.")
    ways = log_binomials(np.arange(neighborhood, n + 1, neighborhood), neighborhood)[:, -1]
    return PassageTime.from_log(ways[-1] + np.logaddexp.reduce(-ways))


def gap_estimate(n: int, gap: int, beta: float) -> PassageTime:
    """Eq. 26, for crossing Jump's gap bit by bit: exp(β gap) n^(gap + 1) / (gap + 1)!. It is no bound."""
    if not (0 <= gap < n and beta >= 0):
        raise InputError(f"The estimate needs 0 <= gap < n and beta >= 0, not {n=}, {gap=}, {beta=}.")
    return PassageTime.from_log((beta * gap if gap else 0) + (gap + 1) * math.log(n) - math.lgamma(gap + 2))
