"""Temperatures from a sample of the losses that moves from a local optimum make."""

import numpy as np

from hyopt.core.arrays import Floats, Ints

_STEPS_PER_DOUBLING = 2
_ACTIVE_RATIO = 5
"""Moves are made now and then at a temperature of their loss over this."""
_FROZEN_RATIO = 24
"""Moves are never made at a temperature of their loss over this."""
_SCHEDULE_DOUBLINGS = 4
"""Precooling over so many doublings of the temperature gets as many levels as the schedule."""
_MOST_PRECOOLING = 0.7


def temperatures_for(losses: Floats, rates: Floats) -> Floats:
    """The temperatures at which the losses would be accepted at these rates, by Metropolis's rule."""
    bins, counts = _histogram(losses)
    trials = np.linspace(bins[0] - 32, bins[-1] + 32, 48)
    ratios = np.exp2(np.minimum((bins - trials[:, None]) / 8, 9))
    accepted = np.exp(-ratios) @ counts / len(losses)
    return np.exp2(np.clip(np.interp(np.log(rates), np.log(accepted), trials) / 8, -1000, 1000))


def precooling_for(losses: Floats, hot: float) -> Floats:
    """The temperatures above `hot` at which larger losses are decided, from the highest.

    An acceptance rate sees only the smallest losses. Where losses span orders of magnitude, the moves that
    matter most would stay as the first climb left them. So a temperature is also used if the losses that are
    not frozen at it, each weighted by its size, average several times as much. That leaves out the empty
    scales between a huge penalty and the rest.
    """
    bins, counts = _histogram(losses)
    trials = np.arange(np.log2(hot), bins[-1] / 8, 1 / _STEPS_PER_DOUBLING)[:0:-1]
    ratios = np.exp2(np.minimum(bins / 8 - trials[:, None], 9))
    ratios[ratios > _FROZEN_RATIO] = 0
    return np.exp2(trials[ratios**2 @ counts > _ACTIVE_RATIO * ratios @ counts])


def precooled(temperatures: Floats, precooling: Floats) -> Floats:
    """A falling schedule with as many levels, of which the first go to precooling."""
    levels, steps = len(temperatures), len(precooling)
    share = min(steps / (steps + _SCHEDULE_DOUBLINGS * _STEPS_PER_DOUBLING), _MOST_PRECOOLING)
    if not (early := int(share * levels)):
        return temperatures
    first = np.maximum(precooling[np.arange(early) * steps // early], temperatures[0])
    rest = np.linspace(levels - 1, 0, levels - early).round().astype(int)[::-1]
    return np.concatenate([first, temperatures[rest]])


def _histogram(losses: Floats) -> tuple[Floats, Ints]:
    """Bins of an eighth of a doubling, which keep calibration cheap beside the shortest runs."""
    return np.unique(np.round(8 * np.log2(losses)), return_counts=True)
