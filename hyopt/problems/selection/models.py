"""The models that a table can be fitted with, and their defaults."""

from typing import Literal

Model = Literal["robust", "plain"]
CutoffName = Literal["cautious", "modeling", "validation", "payoff"]
Cutoff = CutoffName | float
DEFAULT_CUTOFFS: dict[str, Cutoff] = {"robust": "cautious", "plain": "modeling"}
MAX_STAGES = 20
OUTER_FOLDS = 5
