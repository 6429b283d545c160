"""When to stop collecting: thresholds on the logit, by backward induction.

A stage that tells `v` moves a case's logit L by a normal step with variance v, and mean +v/2 for a positive case
or -v/2 for a negative one. That makes the probability p a martingale. With the threshold t, and money in units
of the stake, which is the two errors' losses together, going on to stage s is worth

    W_s(L) = E[max(p' - t, 0)] - max(p - t, 0) + E[max(W_{s+1}(L'), 0)] - price_s

and a case goes on between the two logits at which that is 0.
"""

import math

import numpy as np

from hyopt.core.arrays import Floats
from hyopt.core.jit.decorators import allocating, inlined, subroutine

_POINTS, _SPACING = 65, 0.25
"""A grid of logits, with the threshold in its middle."""
_NODES = np.linspace(-3, 3, 13)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


@allocating
def doubtful_ranges(threshold: float, variances: Floats, prices: Floats, stake: float) -> Floats:
    """For each stage, the logits between which a case goes on to it. Both are the threshold's if none does."""
    ranges = np.full((len(prices), 2), threshold)
    if len(prices) == 1:
        return ranges
    logits = threshold + _SPACING * (np.arange(_POINTS) - _POINTS // 2)
    chances, worth, later = 1 / (1 + np.exp(-logits)), np.zeros(_POINTS), np.zeros(_POINTS)
    for stage in range(len(prices) - 1, 0, -1):
        _worth_of_going_on(logits, chances, max(variances[stage], 1e-12), prices[stage] / stake, later, worth)
        if worth[_POINTS // 2] > 0:
            ranges[stage, 0], ranges[stage, 1] = _crossing(logits, worth, -1), _crossing(logits, worth, 1)
        for point in range(_POINTS):
            later[point] = max(worth[point], 0.0)
    return ranges


@inlined
def normal_below(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2))


@subroutine
def _worth_of_going_on(
    logits: Floats, chances: Floats, variance: float, price: float, later: Floats, worth: Floats
) -> None:
    deviation, threshold, t = math.sqrt(variance), logits[_POINTS // 2], chances[_POINTS // 2]
    for point in range(_POINTS):
        p, distance = chances[point], logits[point] - threshold
        worth[point] = -price
        if abs(distance) < 5 * deviation + variance / 2:
            found = (1 - t) * p * normal_below((distance + variance / 2) / deviation)
            alarms = t * (1 - p) * normal_below((distance - variance / 2) / deviation)
            worth[point] += found - alarms - max(p - t, 0.0)
    for positive in range(2):
        for node in range(len(_NODES)):
            shift = (deviation * _NODES[node] + (positive - 0.5) * variance) / _SPACING
            whole = math.floor(shift)
            for point in range(max(0, -whole), min(_POINTS, _POINTS - 1 - whole)):
                below, above = later[point + whole], later[point + whole + 1]
                share = chances[point] if positive else 1 - chances[point]
                worth[point] += _WEIGHTS[node] * share * (below + (shift - whole) * (above - below))


@subroutine
def _crossing(logits: Floats, worth: Floats, way: int) -> float:
    """Where the worth first falls to 0, going out from the threshold."""
    point = _POINTS // 2
    while 0 <= point + way < _POINTS:
        if worth[point + way] <= 0:
            return logits[point] + way * _SPACING * worth[point] / (worth[point] - worth[point + way])
        point += way
    return way * math.inf
