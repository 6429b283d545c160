"""`hyopt.compare`: run several methods on several problems, and rank them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import FiniteFloat, NonNegativeFloat

from hyopt.analysis.comparison.runs import cells_of
from hyopt.analysis.comparison.summary import Analysis
from hyopt.analysis.comparison.targets import Attainment
from hyopt.analysis.known_values import read_known_values
from hyopt.analysis.records import Record, flattened
from hyopt.analysis.top_k_recovery import scored
from hyopt.analysis.truth import find_truth
from hyopt.api import solve
from hyopt.catalog import build, choices
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Evaluations
from hyopt.core.errors import InputError
from hyopt.core.files import replacing
from hyopt.core.options import RunOptions
from hyopt.core.problem import Problem, ProblemSource
from hyopt.core.registry import Choice, Component
from hyopt.reports.comparison import iohanalyzer
from hyopt.reports.comparison.findings import findings
from hyopt.reports.comparison.page import page_files
from hyopt.reports.progress import compile_notice
from hyopt.reports.terminal import progress_bar


class Comparison(Analysis):
    """What `hyopt.compare` returns. Printing it states the findings."""

    @property
    def findings(self) -> list[str]:
        return findings(self)

    @property
    def running_times(self) -> pd.DataFrame:
        """The successes, and the expected evaluations and seconds, for each setting, instance and target."""
        return self._targets().running_times()

    def ecdf(self, axis: str = "evaluations") -> pd.DataFrame:
        """For each setting, the share of targets that its runs have reached, by `evaluations` or `seconds`."""
        return self._targets().ecdf(axis)

    def report(self, path: str | Path) -> Path:
        """Write the comparison's page, as one HTML file."""
        with replacing(path := Path(path).expanduser()) as stream:
            stream.write(page_files(self, "Comparison")["report.html"])
        return path

    def export(self, path: str | Path) -> None:
        """Write the runs for IOHanalyzer or iohinspector, to a new folder or .zip file."""
        iohanalyzer.export(self, Path(path))

    def __repr__(self) -> str:
        return "\n".join([*self.findings, "", self.ranking.head(20).to_string()])

    def _targets(self) -> Attainment:
        if self.attainment is None:
            raise InputError("A noisy search only estimates its progress, so it has no times to targets.")
        return self.attainment


class _Targets(Component):
    best_known: dict[str, FiniteFloat]
    gaps: list[NonNegativeFloat]

    @classmethod
    def label(cls) -> str:
        return "compare"


def compare(
    algos: Iterable[Choice] | Mapping[str, Choice],
    problems: Problem | Iterable[Problem] | Mapping[str, Problem],
    *,
    repeats: int = 10,
    seed: int = 0,
    metric: str | None = None,
    best_known: Mapping[str, float] | Sequence[float] | str | Path | None = None,
    gaps: Sequence[float] = (),
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Run each method on each problem with the same seeds and budget, and rank the methods.

    Parameters
    ----------
    algos
        Each is what `solve` takes as its `algo`. A mapping gives them names.
    problems
        One problem, several, or a mapping that gives them names.
    repeats, seed
        The seeds are `seed`, `seed` + 1, ...
    metric
        A column of `runs` to rank by. By default the value found, or top-k recovery on one noisy problem.
    best_known
        A value for each problem, by name or in order, or a file of names and values. By default a problem's
        optimum, or the best that these runs find.
    gaps
        Targets for the running times, such as 0.01 for a value within 1% of the best known.
    progress
        Whether to tell on standard error how far it has come.
    **settings
        Those of `solve`, such as `evaluations=20_000`, which is the default budget.
    """
    if not isinstance(repeats, int) or repeats < 1:
        raise InputError(f"repeats must be a whole number from 1, not {repeats!r}.")
    methods, instances = _methods(algos), named_problems(problems)
    if isinstance(best_known, str | Path):
        best_known = read_known_values(Path(best_known))
    elif best_known is not None and not isinstance(best_known, Mapping):
        if len(best_known) != len(instances):
            raise InputError(f"best_known has {len(best_known)} values for {len(instances)} problems.")
        best_known = dict(zip(instances, best_known, strict=True))
    checked = _Targets(best_known=best_known or {}, gaps=[*gaps])
    if all(settings.get(unit) is None for unit in choices("budget")):
        settings["evaluations"] = Evaluations().limit
    truths = {name: find_truth(problem) for name, problem in instances.items()}
    records: list[Record] = []

    def analysed() -> Comparison:
        def load(record: Record) -> Problem:
            return instances[record["run"]["instance"]]

        return Comparison.of(cells_of(records), load, metric, checked.best_known, checked.gaps)

    # Seeds vary last, so that a method that does not fit, or a misspelt name, shows in the first round.
    jobs = list(product(range(seed, seed + repeats), instances, methods))
    is_named = bool(best_known or metric) and not str(metric).endswith("_to_target")
    bar, notice = (
        (progress_bar("Comparing"), compile_notice()) if progress else (nullcontext(), nullcontext())
    )
    with bar as update, notice:
        for done, (own_seed, instance, method) in enumerate(jobs, 1):
            problem, algorithm = instances[instance], methods[method]
            result = solve(problem, algorithm, seed=own_seed, progress=False, **settings)
            top_k = result.settings["top_k"] = settings.get("top_k") or RunOptions().top_k
            names = {"instance": instance, "method": method, "algo": algorithm.name, "setting": method}
            run = names | {"fingerprint": instance, "setting_key": repr((instance, method))}
            record = scored(result, problem, truths[instance], top_k).to_dict()
            records.append(record | {"maximize": problem.maximize, "run": run})
            if is_named and repeats > 1 and done * repeats == len(jobs):
                analysed()
            if update:
                update(done / len(jobs), f"{done:,} of {len(jobs):,} runs")
    return analysed()


def _methods(algos: Iterable[Choice] | Mapping[str, Choice]) -> dict[str, Algorithm]:
    if isinstance(algos, Mapping) and "name" not in algos:
        methods = {str(name): build("algo", algo) for name, algo in algos.items()}
    else:
        listed = [algos] if isinstance(algos, str | Mapping | Algorithm) else algos
        built = [build("algo", algo) for algo in listed]
        methods = dict(zip(_numbered([*map(_label, built)]), built, strict=True))
    if not methods:
        raise InputError('compare needs at least one method, as in ["sa", "tabu"].')
    return methods


def _label(algorithm: Algorithm) -> str:
    """Its name, and the settings that it was given."""

    def given(part: Any) -> Any:
        if not isinstance(part, Component):
            return part
        return {"name": part.name} | {
            key: given(value) for key, value in part if key in part.model_fields_set
        }

    own = {key: value for key, value in given(algorithm).items() if key != "name"}
    words = [f"{key}={value}" for key, value in flattened(own).items()]
    return " ".join([algorithm.name or type(algorithm).__name__, *words])


def named_problems(problems: Any) -> dict[str, Problem]:
    """One problem, several or a mapping, each loaded and with a name of its own."""
    if not isinstance(problems, Mapping):
        is_one = isinstance(problems, Problem | ProblemSource) or not isinstance(problems, Iterable)
        listed = [problems] if is_one else list(problems)
        problems = dict(zip(_numbered([type(each).__name__ for each in listed]), listed, strict=True))
    loaded = {
        str(name): each.load() if isinstance(each, ProblemSource) else each for name, each in problems.items()
    }
    if not loaded or not all(isinstance(each, Problem) for each in loaded.values()):
        raise InputError("The instances must be hyopt problems. Wrap a function in hyopt.Function.")
    return loaded


def _numbered(names: list[str]) -> list[str]:
    """Equal names get their place in the list, from 1."""
    width = len(str(len(names)))
    return [
        f"{name} {place:0{width}}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)
    ]
