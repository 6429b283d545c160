"""How a rule's stages share out the cases, and what stages would add to a rule that has one."""

from typing import NamedTuple

import numpy as np

from hyopt.algorithms.race.race import Race
from hyopt.analysis.selection.frontier import split_count
from hyopt.analysis.selection.rule import Rule
from hyopt.core.budget import Evaluations
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.result import Result
from hyopt.core.rng import stream_key
from hyopt.core.run.loop import run
from hyopt.problems.selection.problem import VariableSelection

PREVIEWED_STAGES = 3
_PREVIEW_SHARE, _MOST_PREVIEW = 10, 1_500
"""The preview's search gets a tenth of the run's evaluations, up to so many."""


class StageFlow(NamedTuple):
    """One stage on the fitted rows. Shares are of all cases."""

    variables: list[str]
    cost: float
    """For each case that reaches it."""
    negative_below: float
    positive_above: float
    reached: float
    negative: float
    positive: float


def stage_flows(problem: VariableSelection, rule: Rule) -> list[StageFlow]:
    calls, weights = rule.calls_on(problem), problem.cases.shares
    ranges = [
        *((stage.negative_below, stage.positive_above) for stage in rule.early_stages),
        (rule.cutoff,) * 2,
    ]
    prices, flows = np.diff(rule.costs, prepend=0).round(12).tolist(), []
    for number, (names, price, (low, high)) in enumerate(zip(rule.stages, prices, ranges, strict=False), 1):
        stopped = calls.stage == number
        shares = (
            weights @ rows
            for rows in (calls.stage >= number, stopped & ~calls.positive, stopped & calls.positive)
        )
        flows.append(StageFlow(names, price, low, high, *map(float, shares)))
    return flows


def gain_from_stages(problem: VariableSelection, result: Result, threads: int) -> float:
    """What a short search in stages adds to the answer on these rows, or 0 if that is within its error."""
    staged = problem.replace(stages=PREVIEWED_STAGES)
    budget = Evaluations(limit=min(max(result.evaluations // _PREVIEW_SHARE, 50), _MOST_PREVIEW))
    options = RunOptions(seed=result.seed, threads=threads, top_k=5, rescore=split_count(problem, 16))
    found = run(staged, Race(), budget, options, Hooks(start=result.solution, winner_only=True))
    stream, splits = stream_key(result.seed, "stages"), split_count(problem, 100) + 2
    pairs = [(staged, found.solution), (problem, result.solution)]
    after, before = (shared_replicates(each, subset[None], stream, splits)[0] for each, subset in pairs)
    gains = after - before
    is_real = len(found.best.details["stages"]) > 1 and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(splits)
    return float(gains.mean()) if is_real else 0.0
