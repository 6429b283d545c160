"""How often the interval for new cases holds what the run's rule really gains on them."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import hyopt
from benchmarks.harness import Table, spread
from hyopt.analysis.selection.new_rows import read_rows
from hyopt.core.rng import stream_key
from hyopt.tables.cells import Sheet

SIMULATIONS, EVALUATIONS, NEW_CASES = 300, 300, 50_000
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
    "200 rows of pure noise": Population(200, strength=0),
    "2,000 rows, 1.5% positive": Population(2000, intercept=-5, loss=2500),
    "1,000 rows in 5 clusters": Population(1000, clusters=5),
    "1,000 rows in 10 clusters": Population(1000, clusters=10),
    "1,000 rows in 50 clusters": Population(1000, clusters=50),
}


def simulated(name: str, stages: int, number: int) -> tuple[float, float, float]:
    """The ends of one run's interval, and its rule's gain over the better constant call on new cases."""
    population, rng = POPULATIONS[name], np.random.default_rng(stream_key(number, name))
    frame, payoff = population.draw(rng, population.rows, population.clusters), population.payoff
    cluster = "site" if population.clusters else None
    problem = hyopt.VariableSelection(frame, "y", costs=COSTS, payoff=payoff, cluster=cluster, stages=stages)
    result = hyopt.solve(problem, outer_folds=5, evaluations=EVALUATIONS, threads=1, seed=number)
    rule = hyopt.Rule.fit(problem, result.solution)

    new = population.draw(rng, NEW_CASES, NEW_CASES if cluster else 0)
    payoffs, calls = (
        np.column_stack([1 - new.risk, new.risk]) @ payoff.matrix,
        rule.calls(read_rows(rule, Sheet(new))),
    )
    earned = np.mean(np.where(calls.positive, payoffs[:, 1], payoffs[:, 0]) - rule.costs_of(calls))
    # A constant rule gains exactly 0, which rounding must not push outside an interval that ends there.
    return *result.sections["new_cases"]["gain_interval"], round(earned - payoffs.mean(axis=0).max(), 8)


def measure() -> list[Table]:
    simulated(next(iter(POPULATIONS)), 1, 0)  # Compile before the workers start.
    rows = []
    for name, stages in itertools.product(POPULATIONS, (1, 3)):
        jobs = [(name, stages, number) for number in range(SIMULATIONS)]
        low, high, truth = np.transpose(spread(simulated, jobs))
        shares = (low <= truth) & (truth <= high), truth < low, low > 0
        widths = f"{truth.mean():.1f}", f"{np.mean(high - low) / 2:.1f}"
        rows.append([name, stages, *(f"{share.mean():.1%}" for share in shares), *widths])
    method = f"""{SIMULATIONS} simulated tables of {len(COSTS)} candidates for each row, searched with {EVALUATIONS}
        evaluations and five outer folds. The truth is what the run's own rule gains on {NEW_CASES:,} new cases,
        from new clusters. A coverage of 95% has a standard error of {(0.95 * 0.05 / SIMULATIONS) ** 0.5:.1%}."""
    columns = [
        "Table",
        "Stages",
        "Covered",
        "Truth below",
        "A gain is claimed",
        "Mean true gain",
        "Mean half-width",
    ]
    return [Table("The 95% interval for new cases", method, columns, rows)]
