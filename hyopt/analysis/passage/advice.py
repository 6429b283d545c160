"""Cool, or widen the neighborhood? The best that each can do on one function."""

import math
from dataclasses import dataclass

from hyopt.analysis.passage.chain import Chain, Start
from hyopt.analysis.passage.times import PassageTime
from hyopt.analysis.passage.tuning import best_beta, best_schedule, scan_sizes
from hyopt.core.arrays import Floats

NOTABLE = math.log10(1.05)  # A smaller gain is no reason to change a search.
TUNING_WORK = 25_000_000  # The most states × size² at which β is tuned, which takes some hundred solves.


@dataclass(frozen=True, eq=False)
class TimedSearch:
    """A way to search, and how long it takes. `beta` is one number, or one for each state."""

    strategy: str
    chain: Chain
    beta: float | Floats
    time: PassageTime


@dataclass(frozen=True, eq=False)
class PassageAdvice:
    """The settings worth comparing, and the log mean time at β = ∞ of every size that was tried."""

    settings: list[TimedSearch]
    sizes: dict[int, float]
    start: Start

    def find(self, strategy: str) -> list[TimedSearch]:
        return [setting for setting in self.settings if setting.strategy == strategy]

    def simplest_fast_setting(self, *strategies: str) -> TimedSearch:
        """The first setting that none beats by a notable margin, among all or those of some strategies."""
        settings = [each for each in self.settings if not strategies or each.strategy in strategies]
        shortest = min(setting.time.log10 for setting in settings)
        return next(setting for setting in settings if setting.time.log10 <= shortest + NOTABLE)


GREEDY, CONSTANT, SCHEDULE = "no worse moves", "best constant β", "best β for each state"


def advise(chain: Chain, start: Start = 0, size: int | None = None) -> PassageAdvice:
    """Tune β at size 1 and at a second size: the given one, or else the best without worse moves."""
    # On bits, some sizes past the best are cheap to add, and show what too wide a neighborhood costs.
    sizes = scan_sizes(chain, math.inf, start, margin=0.7 if chain.line else 7)
    settings = []
    for searched in map(chain.resized, sorted({1, size or min(sizes, key=sizes.__getitem__)})):
        betas: dict[str, float | Floats] = {GREEDY: math.inf}
        if len(chain.values) * searched.reach**2 <= TUNING_WORK:
            betas |= {CONSTANT: best_beta(searched, start), SCHEDULE: best_schedule(searched)}
        settings += [
            TimedSearch(name, searched, beta, searched.time(beta, start)) for name, beta in betas.items()
        ]
    return PassageAdvice(settings, sizes, start)
