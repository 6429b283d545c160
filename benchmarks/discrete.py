"""The default on discrete black boxes, against GOMEA, a (1+1) EA and exact optima."""

import numpy as np

import hyopt
from benchmarks.discrete_optima import Knapsack, Medians
from benchmarks.discrete_peers import library_gomea, one_plus_one
from benchmarks.discrete_problems import Case, graph, nk, pbo, traps
from benchmarks.generated_classic import clustered_points, uniform_points
from benchmarks.harness import Table

EVALUATIONS = 20_000
SEEDS = range(11, 16)
"""Of instances and searches. The defaults were set on lower seeds and other sizes."""
PBO_LENGTHS = (81, 225)
GRAPHS = (2001, 2004, 2103, 2127, 2139, 2301)
KNAPSACKS = [
    (60, 1, True, 0.5),
    (150, 1, False, 0.3),
    (150, 1, True, 0.3),
    (250, 1, False, 0.5),
    (40, 5, True, 0.5),
]
MEDIANS = [(80, 8, uniform_points), (120, 20, uniform_points), (150, 10, clustered_points)]


def progress(case: Case, seeds: range) -> list[float]:
    """The mean gains of GOMEA, the EA and hyopt over a random solution, as shares of the better peer's."""
    gains = []
    for seed in seeds:
        objective = case.make(seed)
        start = np.mean(
            [objective(x) for x in np.random.default_rng(seed).integers(2, size=(100, case.length))]
        )
        peers = [peer(objective, case.length, EVALUATIONS, seed) for peer in (library_gomea, one_plus_one)]
        ours = hyopt.maximize(
            lambda x, f=objective: f(x), hyopt.Bits(case.length), evaluations=EVALUATIONS, seed=seed
        )
        gains.append(np.array([*peers, ours.value]) - start)
    means = np.mean(gains, axis=0)
    return (means / means[:2].max()).tolist()


def measure() -> list[Table]:
    return [*_against_peers(), _against_optima()]


def _against_peers() -> list[Table]:
    suite = [[pbo(number, length) for length in PBO_LENGTHS] for number in range(1, 26)]
    generated = [traps(120, 4), traps(200, 5), traps(72, 6), nk(150, 2, ring=False), nk(80, 5, ring=True)]
    by_length = [[progress(case, SEEDS) for case in cases] for cases in suite]
    others = [(case, progress(case, SEEDS)) for case in generated]
    others += [(case, progress(case, SEEDS[:2])) for case in map(graph, GRAPHS)]
    ours = np.array([shares[2] for row in by_length for shares in row] + [shares[2] for _, shares in others])
    methods = ["GOMEA", "(1+1) EA", "hyopt"]
    return [
        Table(
            "IOH's PBO suite",
            f"""Progress from a random solution in {EVALUATIONS:,} evaluations, as a share of the better peer's;
            the mean of {len(SEEDS)} instances, flipped or shuffled. Over this table and the next, hyopt's mean is
            {ours.mean():.2f}, its median {np.median(ours):.2f} and its least {ours.min():.2f}.""",
            ["Problem", *(f"{method}, {length} bits" for length in PBO_LENGTHS for method in methods)],
            [
                [cases[0].name.removeprefix("PBO "), *(f"{share:.2f}" for shares in row for share in shares)]
                for cases, row in zip(suite, by_length, strict=True)
            ],
            ["gomea", "ioh"],
        ),
        Table(
            "Traps, NK landscapes and graphs",
            """The same, with two seeds on each of IOH's graphs. Its problems of influence are left out, because a
            single run takes a minute.""",
            ["Problem", "Bits", *methods],
            [[case.name, case.length, *(f"{share:.2f}" for share in shares)] for case, shares in others],
        ),
    ]


def _against_optima() -> Table:
    rows = []
    for n, limits, correlated, share in KNAPSACKS:
        gaps: dict[str, list[float]] = {"constraints": [], "feasible": []}
        for seed in SEEDS[:3]:
            sack = Knapsack.drawn(seed, n, limits, correlated, share)
            optimum = sack.optimum()
            for key, rule in {"constraints": sack.excess, "feasible": sack.fits}.items():
                found = hyopt.maximize(
                    sack.profit, hyopt.Bits(n), evaluations=EVALUATIONS, seed=seed, **{key: rule}
                )
                assert sack.fits(found.solution)
                gaps[key].append(1 - found.value / optimum)
        name = f"Knapsack, {n} items" + f", {limits} limits" * (limits > 1) + ", correlated" * correlated
        rows += [[name, f"`{key}`", *_mean_and_worst(each)] for key, each in gaps.items()]
    for n, p, points in MEDIANS:
        excess = []
        for seed in SEEDS[:3]:
            sites = Medians.drawn(seed, n, p, points)
            found = hyopt.minimize(sites.cost, hyopt.Subsets(n, p), evaluations=EVALUATIONS, seed=seed)
            excess.append(found.value / sites.optimum() - 1)
        name = f"p-median, {p} of {n} {points.__name__.replace('_', ' ')}"
        rows.append([name, "`Subsets`", *_mean_and_worst(excess)])
    return Table(
        "Knapsack and p-median",
        f"""The gap to the optimum of an integer program, after {EVALUATIONS:,} evaluations of a plain function; three
        generated instances each.""",
        ["Problem", "Given as", "Mean gap", "Worst"],
        rows,
        ["scipy"],
    )


def _mean_and_worst(gaps: list[float]) -> list[str]:
    return [f"{max(gap, 0) + 0.0:.2%}" for gap in (np.mean(gaps), max(gaps))]
