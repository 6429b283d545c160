"""The product's annealer against exact passage times."""

import math

import numpy as np
import pytest

import hyopt
from hyopt.analysis.passage import Chain, best_schedule

ERRORS = 3.5


def hitting_times(problem, size, beta, runs):
    schedule = (
        {"name": "by_state", "betas": list(beta)} if np.ndim(beta) else {"name": "constant", "beta": beta}
    )
    neighborhood = {"name": "steps" if problem.line else "hamming", "size": size}
    algo = hyopt.build("algo", "sa", schedule=schedule, neighborhood=neighborhood, proposal="random")
    settings = {"start": problem.space.low, "steps": 10**7, "target": problem.optimum, "top_k": 1}
    return np.array([hyopt.solve(problem, algo, seed=seed, **settings).spent.steps for seed in range(runs)])


def time_under(convention, problem, size, beta):
    """The mean time from a dense chain that departs from the paper in one named way."""
    values, n = problem.table, len(problem.table) - 1
    betas, system = np.broadcast_to(beta, n + 1), np.zeros((n, n + 1))
    for i in range(n):
        if problem.line:
            moves = [(i + d, 1) for d in range(-size, size + 1) if d or convention == "stay"]
            moves = {
                "valid only": [(j, 1) for j, _ in moves if 0 <= j <= n],
                "clamp": [(min(max(j, 0), n), 1) for j, _ in moves],
                "wrap": [(j % (n + 1), 1) for j, _ in moves],
            }.get(convention, moves)
        else:
            moves = []
            for d in range(convention != "stay", size + 1):
                share = 1 / math.comb(n, d) if convention == "uniform distance" else 1
                moves += [
                    (i + d - 2 * a, share * math.comb(i, a) * math.comb(n - i, d - a)) for a in range(d + 1)
                ]
        for j, weight in moves:
            if 0 <= j <= n:
                loss, rule = values[i] - values[j], betas[j if convention == "next state's beta" else i]
                accepted = math.exp(-rule * loss) if loss > 0 else loss < 0 or convention != "no ties"
                system[i, [i]] += (chance := weight * accepted / sum(weight for _, weight in moves))
                system[i, j] -= chance
    return np.linalg.solve(system[:, :n], np.ones(n))[0] + (convention == "start counts")


# Short strings and lines, on which the conventions differ most.
@pytest.mark.parametrize(
    ("problem", "size", "beta", "runs", "others"),
    [
        ({"name": "jump", "n": 3, "gap": 1}, 2, 10, 2500, ["stay", "start counts"]),
        ({"name": "unitation", "values": [2, 0, 2, 1, 3]}, 2, 2, 600, ["no ties"]),
        ({"name": "onemax", "n": 9, "line": True}, 2, math.inf, 400, ["stay", "valid only", "wrap"]),
        ({"name": "onemax", "n": 6, "line": True}, 4, math.inf, 400, ["clamp"]),
        ({"name": "jump", "n": 6, "gap": 1}, 1, [2, 2, 2, 2, 0, 2, 2], 400, ["next state's beta"]),
        ({"name": "jump", "n": 8, "gap": 1}, 2, 10, 400, ["uniform distance"]),
        ({"name": "jump", "n": 8, "gap": 1}, 1, 0.8, 400, []),
        ({"name": "jump", "n": 16, "gap": 3}, 4, 10, 400, []),
        ({"name": "jump", "n": 12, "gap": 2, "line": True}, 1, 1, 400, []),
        ({"name": "unitation", "values": "f3"}, 1, "best", 400, []),
    ],
)
def test_mean_hitting_times_are_the_exact_ones(problem, size, beta, runs, others):
    problem = hyopt.build("problem", problem).load()
    chain = Chain(problem.table, size, problem.line)
    beta = best_schedule(chain) if beta == "best" else beta
    exact = chain.time(beta)
    tolerance = ERRORS * exact.std / math.sqrt(runs)
    mean = hitting_times(problem, size, beta, runs).mean()
    assert abs(mean - exact) < tolerance
    assert time_under("the paper's", problem, size, beta) == pytest.approx(exact)
    for convention in others:
        assert abs(mean - time_under(convention, problem, size, beta)) > tolerance, convention
