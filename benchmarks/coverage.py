"""How often the interval for new cases holds what the run's rule really gains on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import hyopt
from benchmarks.harness import Table, spread
from hyopt.core.rng import stream_key

SIMULATIONS, NEW_CASES = 400, 100_000
EFFECTS = np.array([1.0, 0.7, 0.5, 0.3, 0, 0])
COSTS = {f"x{place}": cost for place, cost in enumerate([2, 1, 1, 1, 0.5, 0.5])}


class Population(NamedTuple):
    rows: int
    intercept: float = -1.2
    loss: float = 150
    """From a missed positive. A false alarm loses 50."""
    clusters: int = 0
    strength: float = 1

    @property
    def payoff(self) -> hyopt.Payoff:
        return hyopt.Payoff(false_negative=-self.loss, false_positive=-50)

    def draw(self, rng: np.random.Generator, rows: int, sites: int) -> pd.DataFrame:
        """Sites differ in size, in their rate and in how much the variables tell."""
        site = rng.choice(sites, rows, p=rng.dirichlet(np.full(sites, 5.0))) if sites else np.arange(rows)
        shift, slope = rng.normal([[0], [1]], [[0.7], [0.25]], (2, sites))[:, site] if sites else (0, 1)
        x = rng.normal(size=(rows, len(EFFECTS)))
        risk = expit(self.intercept + shift + self.strength * slope * (x @ EFFECTS))
        return pd.DataFrame(x, columns=list(COSTS)).assign(site=site, risk=risk, y=rng.random(rows) < risk)


POPULATIONS = {
    "200 rows": Population(200),
    "2,000 rows": Population(2000),
    "200 rows, weak variables": Population(200, strength=0.4),
    "2,000 rows, 1.5% positive": Population(2000, intercept=-5, loss=2500),
    "1,000 rows in 5 clusters": Population(1000, clusters=5),
    "1,000 rows in 10 clusters": Population(1000, clusters=10),
    "1,000 rows in 50 clusters": Population(1000, clusters=50),
}


def simulated(name: str, number: int) -> tuple[float, float, float]:
    """The ends of one run's interval, and its rule's gain over the better constant call on new cases."""
    population, rng = POPULATIONS[name], np.random.default_rng(stream_key(number, name))
    frame, payoff = population.draw(rng, population.rows, population.clusters), population.payoff
    cluster = "site" if population.clusters else None
    problem = hyopt.VariableSelection(frame, "y", costs=COSTS, payoff=payoff, cluster=cluster)
    result = hyopt.solve(problem, outer_folds=5, evaluations=600, threads=1, seed=number)
    rule = hyopt.Rule.fit(problem, result.solution)

    new = population.draw(rng, NEW_CASES, NEW_CASES if cluster else 0)
    payoffs = np.column_stack([1 - new.risk, new.risk]) @ payoff.matrix
    called = rule.predict(new).probability > rule.cutoff
    earned = np.where(called, payoffs[:, 1], payoffs[:, 0]).mean() - result.best.details["cost"]
    return *result.sections["new_cases"]["gain_interval"], earned - payoffs.mean(axis=0).max()


def measure() -> list[Table]:
    simulated(next(iter(POPULATIONS)), 0)  # Compile before the workers start.
    rows = []
    for name in POPULATIONS:
        low, high, truth = np.transpose(spread(simulated, [(name, number) for number in range(SIMULATIONS)]))
        covered, overclaimed = (low <= truth) & (truth <= high), truth < low
        widths = f"{truth.mean():.1f}", f"{np.mean(high - low) / 2:.1f}"
        rows.append([name, f"{covered.mean():.1%}", f"{overclaimed.mean():.1%}", *widths])
    method = f"""{SIMULATIONS} simulated tables of {len(COSTS)} candidates for each row, searched with 600
        evaluations and five outer folds. The truth is what the run's own rule gains on {NEW_CASES:,} new cases,
        from new clusters. A coverage of 95% has a standard error of {(0.95 * 0.05 / SIMULATIONS) ** 0.5:.1%}."""
    columns = ["Table", "Covered", "Truth below the interval", "Mean true gain", "Mean half-width"]
    return [Table("The 95% interval for new cases", method, columns, rows)]
