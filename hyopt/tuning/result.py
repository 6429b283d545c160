"""What a tuning found, and how that fares against the defaults on runs that the race never saw."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from hyopt.core.algorithm import Algorithm
from hyopt.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Tuned:
    """The winner of a race. Pass `algo` to `hyopt.solve` or `hyopt.compare`."""

    settings: dict[str, Any]
    """The winner's values of the tuned parameters, less those that it does not use."""
    algo: Algorithm
    runs: "pd.DataFrame"
    """The race: the settings, instance, seed and best value of each run."""
    test: "pd.DataFrame"
    """For each instance and fresh seed, the best values of `defaults` and `tuned`, and the `lead` of the latter."""
    unseen_instances: bool
    """Whether the test ran on other instances than the race, and not only with other seeds."""

    @cached_property
    def _shares(self) -> np.ndarray:
        """The leads as shares of the defaults' mean on their instance, or of the largest value if that is 0."""
        sizes = self.test[["defaults", "tuned"]].abs().groupby(self.test["instance"])
        scales = sizes["defaults"].transform("mean")
        scales = scales.where(scales > 0, sizes["tuned"].transform("max"))
        return (self.test["lead"] / scales.where(scales > 0, 1)).to_numpy()

    @property
    def gain(self) -> float:
        """The mean share by which the winner's value is better than that of the defaults."""
        return float(self._shares.mean())

    @cached_property
    def p_value(self) -> float:
        """Of Wilcoxon's two-sided signed-rank test on those shares."""
        from scipy.stats import wilcoxon

        differences = self._shares[np.isfinite(self._shares) & (self._shares != 0)]
        return float(wilcoxon(differences).pvalue) if len(differences) else 1.0

    def figures(self) -> dict[str, float]:
        leads = self.test["lead"]
        counts = {"wins": leads > 0, "ties": leads == 0, "losses": ~(leads >= 0)}
        return {"gain": self.gain, "p_value": self.p_value} | {
            key: int(each.sum()) for key, each in counts.items()
        }

    def preset(self) -> str:
        """The winner as an option of the config group `algo`."""
        return yaml.safe_dump(self.algo.settings(), sort_keys=False, allow_unicode=True)

    def save(self, path: str | Path) -> None:
        """Write the preset. `my/algo/tuned.yaml` is then chosen by `--config-dir my algo=tuned`."""
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with Path(path).open("x", encoding="utf-8") as stream:
                stream.write(self.preset())
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from None

    def __repr__(self) -> str:
        figures = self.figures()
        words = (
            f"{key}={f'{value:.3g}' if isinstance(value, float) else value}"
            for key, value in self.settings.items()
        )
        where = (
            "instances that the race never saw"
            if self.unseen_instances
            else "the race's instances, with other seeds"
        )
        if self.p_value > _LEVEL:
            verdict = "The winner is not clearly different from the defaults"
        elif figures["wins"] > figures["losses"]:
            verdict = "The winner beats the defaults"
        else:
            verdict = "Keep the defaults: they beat the winner"
        return (
            f"The winner of {len(self.runs):,} runs: {' '.join(words)}\n"
            f"{verdict} (p = {self.p_value:.2g}). In {len(self.test):,} pairs of runs on {where}, it won "
            f"{figures['wins']}, tied {figures['ties']} and lost {figures['losses']}, and its value was "
            f"{abs(self.gain):.2%} {'worse' if self.gain < 0 else 'better'} on average."
        )
