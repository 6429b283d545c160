"""The fit on the seven real tables, against the last release and statsmodels, with and without AVX-512."""

import json
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache, partial
from itertools import product
from statistics import geometric_mean

import numpy as np
import pandas as pd
from llvmlite.binding import get_host_cpu_features

from benchmarks import real_fits_worker, release
from benchmarks.fit_reference import reference_utilities
from benchmarks.harness import Table, data_folder
from benchmarks.real_fits_worker import EVALUATIONS, SHORTER, SPLITS, cpu_seconds, given_splits

TABLES = ("heart", "credit", "thyroid", "spam", "adult", "icu", "rhc")
SIZES, DRAWS, PEER_SPLITS = (3, 7, 14), 3, 4


def load(name: str, *more: object):
    return real_fits_worker.load(str(data_folder()), name, *more)


def subsets(name: str) -> list[tuple[int, tuple[str, ...]]]:
    """Some random ones of each size, or the whole table once."""
    rng, names = np.random.default_rng(0), load(name).names
    drawn = [(size, tuple(rng.permutation(names)[:size].tolist())) for size in SIZES for _ in range(DRAWS)]
    return [own for place, own in enumerate(drawn) if own[0] < len(names) or place % DRAWS == 0]


@cache
def statsmodels(name: str, names: tuple[str, ...]) -> tuple[float, dict[int, float]]:
    """The seconds for a fit, and the utilities of those splits on which it finds no singular Hessian."""
    problem, found, times = load(name), {}, []
    for number, split in enumerate(given_splits(problem)[:PEER_SPLITS]):

        def fit(number: int = number, split: np.ndarray = split) -> None:
            found[number] = reference_utilities(problem, list(names), np.array([split, split]))[0]

        with suppress(np.linalg.LinAlgError):
            times.append(cpu_seconds(fit) / 2)
    return min(times, default=np.nan), found


def timings(features: dict[str, str]) -> pd.DataFrame:
    """A row for each subset. The two versions take turns, so that both meet the same machine."""
    rows = []
    with release.environments() as versions, ExitStack() as stack:
        command = [sys.executable, "-P", real_fits_worker.__file__]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers = [
            stack.enter_context(subprocess.Popen(command, env=own | features, **pipes)) for own in versions
        ]
        for name in TABLES:
            for size, names in subsets(name):
                peer, expected = statsmodels(name, names)
                row = {"table": name, "size": size, "peer": peer, "compared": len(expected)}
                for version, worker in zip(("old", "new"), workers, strict=True):
                    print(json.dumps([str(data_folder()), name, names]), file=worker.stdin, flush=True)
                    answer = json.loads(worker.stdout.readline())
                    same = sum(
                        abs(answer["utilities"][number] - own) < 1e-9 for number, own in expected.items()
                    )
                    row |= {f"{version} {key}": value for key, value in (answer | {"same": same}).items()}
                rows.append(row)
    return pd.DataFrame(rows)


def speed(title: str, found: pd.DataFrame) -> Table:
    def row(label: str, own: pd.DataFrame) -> list[str]:
        def mean(values: pd.Series) -> float:
            return np.exp(np.log(values).groupby([own["table"], own["size"]]).mean().mean())

        return [
            label,
            f"{1e6 * mean(own['new given']):,.1f}",
            *(f"{mean(own[f'old {way}'] / own[f'new {way}']):.2f}x" for way in ("given", "searched")),
            f"{mean(own['peer'] / own['new given']):.0f}x",
            *(f"{own[f'{version} same'].sum()} of {own['compared'].sum()}" for version in ("new", "old")),
        ]

    return Table(
        title,
        f"""`model=plain` on {DRAWS} random subsets each of {SIZES[0]}, {SIZES[1]} and {SIZES[2]} variables, as
        geometric means of CPU time. `utilities` gets {SPLITS} splits in a call. A search is the default one, of
        {EVALUATIONS:,} evaluations ({SHORTER["adult"]:,} on adult), with all but two of the subset
        required and its size as the limit. statsmodels is left out where its Hessian is singular, and has
        no optimum where a level separates the classes.""",
        [
            *(
                "Table",
                "Microseconds a fit",
                "Over 0.1.0: `utilities`",
                "Over 0.1.0: searches",
                "Over statsmodels",
            ),
            *("Same utility as statsmodels", "In 0.1.0"),
        ],
        [*(row(name, found[found["table"] == name]) for name in TABLES), row("All", found)],
        ["statsmodels"],
    )


def weights() -> Table:
    rows = []
    for model in ("plain", "robust"):
        ratios = []
        for name, size in product(TABLES, SIZES):
            splits, names = given_splits(load(name))[:30], dict(subsets(name))[size]
            calls = [
                partial(load(name, weighted, model).utilities, list(names), splits)
                for weighted in (False, True)
            ]
            unweighted, weighted = np.min([[*map(cpu_seconds, calls)] for _ in range(4)], axis=0)
            ratios.append(weighted / unweighted)
        rows.append([model, f"{geometric_mean(ratios):.2f}", f"{max(ratios):.2f}"])
    method = (
        "The time of a fit with weights over that of one without, on one subset of each size from each table."
    )
    return Table("Weighted fits", method, ["Model", "Geometric mean", "Most"], rows)


def measure() -> list[Table]:
    tables, features, narrower = [], get_host_cpu_features(), {}
    if features.get("avx512f"):
        tables.append(speed("Real tables, with AVX-512", timings({})))
        features.update({name: False for name in features if name.startswith(("avx512", "avx10", "evex"))})
        narrower = {"NUMBA_CPU_FEATURES": features.flatten()}
    return [*tables, speed("Real tables, without AVX-512", timings(narrower)), weights()]
