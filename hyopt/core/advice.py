"""The choices that a problem recommends for whatever users leave open."""

from dataclasses import dataclass

from hyopt.core.errors import InputError
from hyopt.core.registry import Choice, build


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Each field but `calibration` is named after a config group. None leaves the choice to the method."""

    algo: Choice | None = None
    budget: Choice | None = None
    neighborhood: Choice | None = None
    proposal: Choice | None = None
    tabu_rule: Choice | None = None
    crossover: Choice | None = None
    mutation: Choice | None = None
    calibration: tuple[float, float] | None = None
    """The acceptance rates by which annealing sets its first and its last temperature."""

    def choices(self) -> dict[str, Choice]:
        """The advised components, by group."""
        return {group: choice for group, choice in vars(self).items() if choice and group != "calibration"}

    def check(self) -> None:
        """Refuse advice that cannot be followed. It waits for a run, since plug-ins may register late."""
        if self.calibration and not 1 > self.calibration[0] >= self.calibration[1] > 0:
            raise InputError(f"Advice needs two falling rates between 0 and 1, not {self.calibration}.")
        for group, choice in self.choices().items():
            build(group, choice)
