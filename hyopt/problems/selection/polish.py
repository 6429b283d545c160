"""The end of a search for variables: race the finalists, and then try to add, drop and swap.

Subsets are compared on shared splits by their merit, which is the utility less a token charge for each variable.
The charge settles near ties in favour of fewer variables. Over the whole answer it comes to at most 2% of
the gain, and to at most two Monte Carlo errors of the reported value.
"""

import math
from functools import partial

import numpy as np
from scipy.special import ndtr, stdtrit

from hyopt.core.arrays import Array, Floats, highest_first
from hyopt.core.evaluation.threads import Workers
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.problem import Problem
from hyopt.core.rng import stream_key
from hyopt.tables.costs import Costs

_BATCHES = ((1 / 16, 20), (7 / 16, 8), (1, 3), (3 / 2, 1), (4, 1))
"""Each batch's splits, as a share of the `size` of a re-scoring batch, and the most rivals that it lets through."""
_CLEARLY = 2.5
"""Standard errors of a paired difference."""
_TIE_SHARE_OF_GAIN = 0.02
_OF_EACH_MOVE = 8
_SWAPS, _ALLOWANCE = 10, 100
"""The swaps that one round looks at, and the evaluations after which none begins, in units of `size`."""


class Polish:
    """One run's final comparisons. `spent` counts their evaluations."""

    def __init__(self, problem: Problem, costs: Costs, workers: Workers, seed: int, size: int) -> None:
        self._problem, self._workers, self._seed, self._size = problem, workers, seed, size
        self._samples: list[dict[bytes, Floats]] = [{} for _ in _BATCHES]
        self._nothing = problem.repair(np.zeros((1, problem.space.length), np.int8))[0]
        self._panels = (costs.group == np.arange(len(costs.group_cost))[:, None]).astype(np.int8)
        self._charge = 0.0
        self.spent = 0

    def ordered(self, finalists: Array, winner_only: bool = False) -> Array:
        """The answer, followed by the other finalists in order. The search's own best comes in first."""
        self._set_charge(finalists[0])
        best = self._challenged(finalists[0], np.vstack([finalists[1:], self._nothing]), margin=0)
        return self._improved(best, finalists, winner_only)

    def reconsidered(self, finalists: Array, rivals: Array) -> Array | None:
        """The finalists anew, if one of the rivals is clearly better than the first of them."""
        self._set_charge(answer := finalists[0])
        best = self._challenged(answer, self._problem.repair(rivals), _CLEARLY)
        anew = finalists if best is answer else self._improved(best, finalists, winner_only=False)
        return None if (anew[0] == answer).all() else anew

    def _improved(self, best: Array, finalists: Array, winner_only: bool) -> Array:
        self._set_charge(best)
        beaten = [*finalists]
        while self.spent < _ALLOWANCE * self._size:
            if (better := self._challenged(best, self._promising_moves(best), _CLEARLY)) is best:
                break
            beaten.append(best)
            best = better
        others = _distinct(np.array(beaten), best)
        if not winner_only and len(others):
            others = others[np.argsort(-self._utilities(others, 2).mean(axis=1), kind="stable")]
        return np.vstack([best, others])[: len(finalists)]

    def _set_charge(self, leader: Array) -> None:
        utilities, baseline = self._utilities(np.array([leader, self._nothing]), 2)
        error, gain = utilities.std(ddof=1) / math.sqrt(self._size), max(np.mean(utilities - baseline), 0)
        self._charge = min(2 * error, _TIE_SHARE_OF_GAIN * gain) / max(leader.sum(), 1)

    def _challenged(self, holder: Array, rivals: Array, margin: float) -> Array:
        """The best rival, if it leads by `margin` standard errors or with fewer variables; else the holder."""
        rivals = _distinct(rivals, holder)
        for batch, (_, most) in enumerate(_BATCHES, 1):
            if not len(rivals):
                return holder
            subsets = np.vstack([holder, rivals])
            merits = self._utilities(subsets, batch) - self._charge * subsets.sum(axis=1, keepdims=True)
            differences = merits[1:] - merits[0]
            leads, errors = differences.mean(axis=1), differences.std(axis=1, ddof=1)
            errors /= math.sqrt(merits.shape[1])
            # A few splits can understate their own error many times over.
            hopeful = np.flatnonzero(leads + stdtrit(merits.shape[1] - 1, ndtr(_CLEARLY)) * errors > 0)
            hopeful = hopeful[np.argsort(-leads[hopeful], kind="stable")]
            # Among many near ties the smallest would seldom get through on its lead.
            smallest = hopeful[np.argsort(rivals[hopeful].sum(axis=1), kind="stable")[:1]]
            kept = np.append(hopeful[:most], np.setdiff1d(smallest, hopeful[:most]))
            rivals, leads, errors = rivals[kept], leads[kept], errors[kept]
            if most == 1 and (rivals.sum(axis=1) >= holder.sum()).all():
                break  # The last batch serves only to settle a tie with a smaller subset.
        if len(rivals) and leads[0] > margin * errors[0] * (rivals[0].sum() >= holder.sum()):
            return rivals[0]
        return holder

    def _promising_moves(self, subset: Array) -> Array:
        """The best of each kind of move by the problem's proxy, whose bias depends on the subset's size."""
        flips = np.eye(len(subset), dtype=np.int8)
        drops, adds = flips[subset == 1], flips[subset == 0]
        by_drop, by_add = np.split(self._proxies(subset ^ np.vstack([drops, adds])), [len(drops)])
        pairs = highest_first(np.add.outer(by_drop, by_add).ravel(), _SWAPS * self._size)
        swaps = drops[pairs // max(len(adds), 1)] ^ adds[pairs % max(len(adds), 1)]
        moves = [swaps[highest_first(self._proxies(subset ^ swaps), _OF_EACH_MOVE)]]
        for singles, readings in [(drops, by_drop), (adds, by_add)]:
            singles = singles[np.argsort(-readings, kind="stable")]
            moves.append(singles[:_OF_EACH_MOVE])
            # Several at once: variables that were chosen by chance prop each other up.
            several = np.cumsum(singles[: subset.sum() + 1], axis=0, dtype=np.int8)[1:]
            moves.append(several[highest_first(self._proxies(subset ^ several), _OF_EACH_MOVE)])
        # The members of a panel share its charge, so they come and go together.
        in_order = adds[np.argsort(-by_add, kind="stable")]
        joining = [
            np.cumsum(in_order[in_order @ panel == 1], axis=0, dtype=np.int8)[1:] for panel in self._panels
        ]
        together = np.vstack([self._panels & subset, *joining])
        moves.append(together[highest_first(self._proxies(subset ^ together), _OF_EACH_MOVE)])
        if len(drops):
            # Several cheap variables may do the work of the dearest, though none helps beside it.
            dearest = drops[self._problem.costs(subset ^ drops).argmin()]
            substitutes = adds[highest_first(self._proxies(subset ^ dearest ^ adds), _OF_EACH_MOVE)]
            moves.append(dearest ^ np.cumsum(substitutes, axis=0, dtype=np.int8))
        return self._problem.repair(subset ^ np.vstack(moves))

    def _proxies(self, subsets: Array) -> Floats:
        subsets, proxy = self._problem.repair(subsets), self._problem.proxy
        self.spent += len(subsets)
        pieces = self._workers.spread(
            len(subsets), lambda start, end: partial(proxy, subsets[start:end]), lambda: False
        )
        return np.concatenate([np.empty(0), *pieces])

    def _utilities(self, subsets: Array, batches: int) -> Floats:
        """A row for each subset, on the splits of the first so many batches."""
        blocks = []
        for batch, known in enumerate(self._samples[:batches]):
            if new := {key: subset for subset in subsets if (key := subset.tobytes()) not in known}:
                stream = stream_key(self._seed, f"polish {batch}")
                splits = max(2, round(_BATCHES[batch][0] * self._size))
                rows = shared_replicates(
                    self._problem, np.array([*new.values()]), stream, splits, self._workers
                )
                known.update(zip(new, rows, strict=True))
                self.spent += rows.size
            blocks.append([known[subset.tobytes()] for subset in subsets])
        return np.hstack(blocks)


def _distinct(subsets: Array, without: Array) -> Array:
    firsts = np.sort(np.unique(subsets, axis=0, return_index=True)[1])
    return subsets[firsts[(subsets[firsts] != without).any(axis=1)]]
