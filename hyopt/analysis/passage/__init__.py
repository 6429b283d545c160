"""Exact first-passage times of stochastic local search (Mühlenbein and Zimmermann, 2000)."""

from hyopt.analysis.passage.chain import Chain, first_passage_time
from hyopt.analysis.passage.estimates import climbing_estimate, gap_estimate
from hyopt.analysis.passage.times import PassageTime
from hyopt.analysis.passage.tuning import best_beta, best_neighborhood, best_schedule

__all__ = [
    "Chain",
    "PassageTime",
    "best_beta",
    "best_neighborhood",
    "best_schedule",
    "climbing_estimate",
    "first_passage_time",
    "gap_estimate",
]
