"""The subsets around an answer: what more or less money would buy, and what other stakes would choose."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.threads import Workers
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.result import Result
from hyopt.core.rng import stream_key
from hyopt.problems.selection.problem import VariableSelection

STAKES = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Factors on the payoffs, with the costs as they are."""
_EXPLORED = 1_000


def split_count(problem: VariableSelection, most: int) -> int:
    """`most` splits for a table of up to 5,000 rows. Those of a larger one vary less and cost more."""
    return int(np.clip(most * 5_000 // len(problem.table.outcome), 2, most))


@dataclass(frozen=True, eq=False)
class Survey:
    """Subsets with their cost and benefit, which is the payoff before costs. The first is the answer."""

    subsets: Array
    costs: Floats
    benefits: Floats

    @property
    def utilities(self) -> Floats:
        return self.benefits - self.costs

    @property
    def sizes(self) -> Ints:
        return self.subsets.sum(axis=1, dtype=np.int64)

    def agreeing_with(self, reported: Mapping[bytes, float]) -> Survey:
        """With the utilities that some subsets, the answer among them, were already given on other splits.

        The rest keep their difference from the answer, which shared splits measure better than either value.
        """
        keys = [subset.tobytes() for subset in self.subsets]
        moved = self.utilities - self.utilities[0] + reported[keys[0]]
        utilities = [reported.get(key, utility) for key, utility in zip(keys, moved, strict=True)]
        return replace(self, benefits=utilities + self.costs)

    def frontier(self) -> Ints:
        """The subsets that pay more than every cheaper one, by rising cost."""
        order = np.lexsort((-self.benefits, self.costs.round(9)))
        record = np.maximum.accumulate(self.benefits[order])
        return order[np.diff(record, prepend=-np.inf) > 0]

    def best_by_size(self) -> Ints:
        order = np.lexsort((-self.utilities, self.sizes))
        return order[np.unique(self.sizes[order], return_index=True)[1]]

    def best_at(self, stakes: float) -> int:
        """The best subset if the payoffs were multiplied by `stakes`, which changes no cutoff or call."""
        return int(np.argmax(stakes * self.benefits - self.costs))

    def cheapest_within(self, margin: float) -> int:
        """The cheapest, and then the smallest, of the subsets within a margin of the answer."""
        near = np.flatnonzero(self.utilities >= self.utilities[0] - margin)
        return int(near[np.lexsort((-self.utilities[near], self.sizes[near], self.costs[near].round(9)))[0]])


def survey(problem: VariableSelection, result: Result, workers: Workers) -> tuple[Survey, Survey]:
    """Explore on a few splits, and then score the notable subsets on many fresh ones. Returns both."""
    top = np.array([candidate.solution for candidate in result.top[:20]], dtype=np.int8)

    def measure(subsets: Array, purpose: str = "survey", splits: int = 8) -> Survey:
        stream, costs = stream_key(result.seed, purpose), problem.mean_costs(subsets)
        utilities = shared_replicates(problem, subsets, stream, split_count(problem, splits), workers)
        return Survey(subsets, costs, utilities.mean(axis=1) + costs)

    rough = _explore(problem, top, measure)
    leaders = [np.argsort(rough.costs - stakes * rough.benefits)[:5] for stakes in STAKES]
    notable = np.unique(np.concatenate([range(len(top)), rough.frontier(), rough.best_by_size(), *leaders]))
    return rough, measure(rough.subsets[notable], "survey again", 100)


def _explore(problem: VariableSelection, top: Array, measure: Callable[[Array], Survey]) -> Survey:
    """Best-first search over single changes, at each of the stakes in turn. Constraints hold throughout."""
    flips = np.eye(top.shape[1], dtype=np.int8)
    found = measure(top)
    positions = {subset.tobytes(): position for position, subset in enumerate(top)}

    def visit(subsets: Array) -> list[int]:
        nonlocal found
        subsets = problem.repair(subsets)
        if fresh := {key: subset for subset in subsets if (key := subset.tobytes()) not in positions}:
            positions.update({key: position for position, key in enumerate(fresh, len(positions))})
            more = measure(np.array(list(fresh.values())))
            found = Survey(*map(np.concatenate, zip(vars(found).values(), vars(more).values(), strict=True)))
        return [positions[subset.tobytes()] for subset in subsets]

    visit(np.vstack([np.zeros_like(top[:1]), flips]))
    # Two paths fill in the smaller sizes: down from the answer, the least useful first, and up from one.
    dropped = visit(top[0] ^ flips[top[0] == 1])
    visit(top[0] ^ flips[top[0] == 1][np.argsort(-found.utilities[dropped])].cumsum(axis=0, dtype=np.int8))

    for size in range(1, min(top[0].sum(), 4)):
        if (sized := np.flatnonzero(found.sizes == size)).size:
            visit(found.subsets[sized[found.utilities[sized].argmax()]] ^ flips)

    # A fit's work grows with the subset, so large answers get fewer neighbours.
    limit = len(positions) + _EXPLORED * 10 // max(10, int(top[0].sum()))
    expanded: list[int] = []
    for stakes in cycle(STAKES):
        if len(positions) >= limit or len(expanded) == min(len(positions), 200):
            break
        merits = stakes * found.benefits - found.costs
        merits[expanded] = -np.inf
        expanded.append(int(merits.argmax()))
        visit(found.subsets[expanded[-1]] ^ flips)
    return found
