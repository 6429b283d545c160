"""`task=passage`: exact times to the optimum for a function of the number of ones, or on the line."""

import math
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from pydantic import Field
from rich.console import Group
from rich.text import Text

from hyopt.analysis.passage import Chain, PassageTime, climbing_estimate, gap_estimate
from hyopt.analysis.passage.advice import CONSTANT, GREEDY, SCHEDULE, TimedSearch, advise
from hyopt.app.tasks.base import Task, TaskInput, TaskOutput
from hyopt.core.errors import InputError
from hyopt.core.registry import register
from hyopt.problems.classic.unitation import Unitation
from hyopt.reports.page import safe_csv
from hyopt.reports.passage.summary import advice_plot, equilibrium_plot, settings_table, verdict


@register("task", "passage")
class Passage(Task):
    """Compute exactly what a neighborhood size or a temperature costs."""

    uses = ("problem",)
    source = "Mühlenbein and Zimmermann"

    neighborhood: int | None = Field(
        None, ge=1, description="The neighborhood size. By default the best, or 1 with a given beta."
    )
    beta: float | list[float] | None = Field(
        None, description="Time just this inverse temperature, or this list of one for each state."
    )
    start: int | Literal["random"] = Field(0, description="The number of ones, or the line's point from 0.")

    def run(self, inputs: TaskInput) -> TaskOutput:
        if not isinstance(inputs.problem, Unitation):
            raise InputError("task=passage needs problem=jump, problem=onemax or problem=unitation.")
        chain = Chain(inputs.problem.table, self.neighborhood or 1, inputs.problem.line)
        source = inputs.parts["problem"]
        gap = None if chain.line else {"onemax": 0, "jump": getattr(source, "gap", None)}.get(source.name)
        return self._advise(chain, gap) if self.beta is None else self._time(chain, gap)

    def _advise(self, chain: Chain, gap: int | None) -> TaskOutput:
        advice = advise(chain, self.start, self.neighborhood)
        wide, cooled, scheduled = advice.find(GREEDY)[-1], advice.find(CONSTANT)[0], advice.find(SCHEDULE)[0]
        answer = verdict(advice)
        estimates = _estimates(wide, gap) | _estimates(cooled, gap)
        metrics = {"neighborhood": wide.chain.size} | _finite(best_beta=cooled.beta)
        for name, setting in {"wide": wide, "constant": cooled, "schedule": scheduled}.items():
            metrics |= _finite(**{f"{name}_steps": setting.time, f"log10_{name}_steps": setting.time.log10})
        record = {
            "answer": answer,
            "times": [_entry(setting) for setting in advice.settings],
            "sizes": [
                {"neighborhood": size, **PassageTime.from_log(log).to_dict()}
                for size, log in advice.sizes.items()
            ],
            "estimates": {name: time.to_dict() for name, time in estimates.items()},
            "metrics": metrics,
        }
        overrides = _annealing_overrides(advice.simplest_fast_setting())
        shown = overrides if len(overrides) < 600 else "see `overrides` in result.json"
        lines = [*_estimate_lines(estimates), f"To run the fastest search:\n  {shown}"]
        summary = Group(settings_table(advice.settings, self.start), Text(answer + "\n", "bold"), *lines)
        columns: dict[str, Any] = {}
        for setting in advice.find(CONSTANT):
            with suppress(InputError):  # At β = ∞ there may be several equilibria.
                columns[f"equilibrium_size_{setting.chain.size}"] = setting.chain.equilibrium(setting.beta)
        columns |= {f"best_beta_size_{setting.chain.size}": setting.beta for setting in advice.find(SCHEDULE)}
        return TaskOutput(record, summary, {"passage.png": advice_plot(advice), **_states(chain, columns)})

    def _time(self, chain: Chain, gap: int | None) -> TaskOutput:
        beta = self.beta if isinstance(self.beta, float) else np.array(self.beta)
        setting = TimedSearch("as given", chain, beta, chain.time(beta, self.start))
        estimates, shares = _estimates(setting, gap), None
        lines = _estimate_lines(estimates)
        try:
            shares = chain.equilibrium(beta)
            lines.append(
                f"At equilibrium, the share of steps at the optimum is {shares[chain.targets].sum():.4g}."
            )
        except InputError as several:
            lines.append(str(several))
        numbers = {name: number for name, number in setting.time.to_dict().items() if name != "reason"}
        record = {
            "times": [_entry(setting)],
            "estimates": {name: time.to_dict() for name, time in estimates.items()},
            "metrics": {f"{name}_steps": number for name, number in numbers.items()},
        }
        files = _states(chain, {} if shares is None else {"equilibrium": shares})
        summary = Group(settings_table([setting], self.start), *lines)
        return TaskOutput(record, summary, {"passage.png": equilibrium_plot(chain, shares), **files})


def _estimates(setting: TimedSearch, gap: int | None) -> dict[str, PassageTime]:
    """The paper's estimates, where they apply."""
    n, size, beta = len(setting.chain.values) - 1, setting.chain.size, setting.beta
    if gap is None or isinstance(beta, np.ndarray):
        return {}
    if beta == math.inf and size > gap and n % size == 0:
        return {f"eq. 25 at size {size}, β = inf": climbing_estimate(n, size)}
    if beta < math.inf and size == 1 and gap:
        return {f"eq. 26 at size 1, β = {beta:g}": gap_estimate(n, gap, beta)}
    return {}


def _estimate_lines(estimates: dict[str, PassageTime]) -> list[str]:
    return [f"The paper's rough estimate, {name}: {time.text(4)} steps." for name, time in estimates.items()]


def _entry(setting: TimedSearch) -> dict[str, Any]:
    betas = np.where(np.isinf(setting.beta), "inf", np.asarray(setting.beta, object)).tolist()
    return {
        "search": setting.strategy,
        "neighborhood": setting.chain.size,
        "beta": betas,
        "overrides": _annealing_overrides(setting),
        **setting.time.to_dict(),
    }


def _finite(**numbers: Any) -> dict[str, Any]:
    return {name: float(number) for name, number in numbers.items() if math.isfinite(number)}


def _states(chain: Chain, columns: dict[str, Any]) -> dict[str, bytes]:
    states = np.arange(len(chain.values)) + chain.line
    table = {"point" if chain.line else "ones": states, "value": chain.values, **columns}
    return {
        "states.csv": safe_csv(list(table), zip(*(column.tolist() for column in table.values()), strict=True))
    }


def _annealing_overrides(setting: TimedSearch) -> str:
    betas = ",".join(f"{beta:.12g}" for beta in np.ravel(setting.beta))
    schedule = (
        f"by_state 'schedule.betas=[{betas}]'" if np.ndim(setting.beta) else f"constant schedule.beta={betas}"
    )
    neighborhood = "steps" if setting.chain.line else "hamming"
    return f"algo=sa neighborhood={neighborhood} neighborhood.size={setting.chain.size} schedule={schedule}"
