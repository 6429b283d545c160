"""Max-Cut and QUBO against the C++ samplers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler

import hyopt
from benchmarks.harness import Table, data_folder
from benchmarks.instances import (
    DEFAULT_RUNS,
    GAP_COLUMNS,
    SEEDS,
    default_runs,
    gap,
    gap_rows,
    names,
    over_seeds,
    short,
)
from hyopt.problems.classic.formats.gset import read_gset
from hyopt.problems.classic.formats.orlib import read_qubo
from hyopt.problems.classic.quadratic import Quadratic

NAMES = [
    f"maxcut/{name}"
    for name in [
        "G1.txt",
        "G11.txt",
        "G14.txt",
        "G22.txt",
        "G33.txt",
        "G43.txt",
        "G55.txt",
        "G57.txt",
        "bqp250.txt#1",
        "bqp1000.gz#1",
    ]
]
PEERS = {"dwave-samplers": SimulatedAnnealingSampler(), "openjij": openjij.SASampler()}


class Instance(NamedTuple):
    name: str
    size: int
    build: Callable[[], Any]
    model: dimod.BQM

    def solve(self, seed: int, algo: str = "auto", **budget: float) -> hyopt.Result:
        return hyopt.solve(self.build(), algo, seed=seed, threads=1, **budget)

    def value(self, seed: int, algo: str = "auto", **budget: float) -> float:
        return self.solve(seed, algo, **budget).value

    def peer_value(self, sampler: Any, seed: int, **settings: float) -> float:
        return -sampler.sample(self.model, num_reads=1, seed=seed, **settings).first.energy


def measure() -> list[Table]:
    instances = [_read(name) for name in NAMES]
    for algo in ("auto", "sa", "tabu"):
        instances[0].solve(0, algo, evaluations=10_000)
    return [
        Table(
            "Max-Cut: gap to the best known",
            f"{DEFAULT_RUNS} G11, G33 and G57 are toroidal.",
            GAP_COLUMNS,
            gap_rows([default_runs("maxcut", name) for name in names("maxcut/G*")]),
        ),
        Table(
            "QUBO: gap to the best known",
            "The same on the OR-Library's instances.",
            GAP_COLUMNS,
            gap_rows([default_runs("qubo", name) for name in names("maxcut/bqp*")]),
        ),
        Table(
            "Annealing: time for each proposal",
            """3,000 sweeps, default schedules, median of five seeds. Both times are of the sampling alone, as each
            library reports it; hyopt's includes its calibration.""",
            ["Instance", "dwave-samplers, ns", "hyopt, ns", "Ratio"],
            [_per_proposal(instance) for instance in instances],
            ["dwave-samplers"],
        ),
        Table(
            "The default: an annealer's value in a third of its time",
            """Mean gap to the best known value over five seeds. A peer's time is one call of `sample` on a model
            built beforehand. hyopt's includes building its problem from arrays, and two pilot runs choose the
            evaluations that fill 30% of the peer's time.""",
            ["Instance", "Sweeps", "Peer", "Its gap", "Its ms", "hyopt's gap", "hyopt's share of the time"],
            [
                _in_a_third(instance, sweeps, peer)
                for instance in instances
                for sweeps in (1000, 10_000)
                for peer in PEERS
            ],
            list(PEERS),
        ),
        Table(
            "Tabu search",
            "Mean gap to the best known value after 1 s, over five seeds.",
            ["Instance", "dwave-samplers", "hyopt"],
            [_tabu(instance) for instance in instances[::2]],
            ["dwave-samplers"],
        ),
    ]


def _read(name: str) -> Instance:
    file, _, number = name.partition("#")
    if not number:
        size, pairs, weights = read_gset(data_folder() / file)
        model = dimod.BQM.from_numpy_vectors(
            np.zeros(size), (*pairs.T, weights / 2), -weights.sum() / 2, "SPIN"
        )
        return Instance(name, size, partial(hyopt.MaxCut, pairs, weights, nodes=size), model)
    size, pairs, values = read_qubo(data_folder() / file, int(number))
    weights = values * np.where(pairs[:, 0] == pairs[:, 1], 1, 2)
    model = dimod.BQM.from_qubo(dict(zip(map(tuple, pairs.tolist()), -weights, strict=True)))
    return Instance(name, size, partial(Quadratic, np.zeros(size), pairs, weights), model)


def _per_proposal(instance: Instance) -> list[object]:
    proposals, times = 3000 * instance.size, []
    for seed in SEEDS:
        samples = PEERS["dwave-samplers"].sample(instance.model, num_sweeps=3000, num_reads=1, seed=seed)
        times.append(
            [
                samples.info["timing"]["sampling_ns"],
                1e9 * instance.solve(seed, "sa", evaluations=proposals).spent.seconds,
            ]
        )
    theirs, ours = np.median(times, axis=0) / proposals
    return [short(instance.name), f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.2f}"]


def _in_a_third(instance: Instance, sweeps: int, peer: str) -> list[object]:
    theirs, their_time = over_seeds(partial(instance.peer_value, PEERS[peer], num_sweeps=sweeps))
    pilots = np.array([50, 500]) * instance.size
    times = [over_seeds(partial(instance.value, evaluations=int(count)))[1] for count in pilots]
    evaluations = max(int(np.polyval(np.polyfit(times, pilots, 1), 0.3 * their_time)), 20 * instance.size)
    ours, our_time = over_seeds(partial(instance.value, evaluations=evaluations))
    gaps = [f"{gap(instance.name, value):.3f}%" for value in (theirs, ours)]
    return [
        short(instance.name),
        f"{sweeps:,}",
        peer,
        gaps[0],
        f"{1000 * their_time:.0f}",
        gaps[1],
        f"{our_time / their_time:.2f}",
    ]


def _tabu(instance: Instance) -> list[object]:
    searches = (
        partial(instance.peer_value, TabuSampler(), timeout=1000),
        partial(instance.value, algo="tabu", seconds=1),
    )
    return [
        short(instance.name),
        *(f"{gap(instance.name, over_seeds(search)[0]):.3f}%" for search in searches),
    ]
