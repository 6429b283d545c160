"""The sentences about a recommendation that the terminal and the report share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.analysis.selection.stages import PREVIEWED_STAGES
from hyopt.problems.selection.logistic.cutoff import rounded_chance
from hyopt.reports.terminal import counted
from hyopt.tables.coding import ColumnCoding


def listed(names: Iterable[str], none: str = "nothing") -> str:
    return ", ".join(names) or none


def how_read(coding: ColumnCoding) -> str:
    if coding.kind == "category":
        return f"category of {counted(len(coding.levels), 'level')}"
    return listed([coding.kind, *["tamed"] * bool(coding.taming), *["bent"] * bool(coding.knots)])


def percent(chance: float) -> str:
    """A threshold, with as many digits as tell it from 0 and from 1."""
    return f"{100 * rounded_chance(chance):.10g}%"


@dataclass(frozen=True)
class Sentences:
    recommendation: Recommendation

    def money(self, amount: float, sign: str = "") -> str:
        """Cents, or more digits where the payoffs are small."""
        stake = abs(self.recommendation.problem.cases.mean_payoffs).max()
        digits = min(12, max(2, 3 - math.floor(math.log10(stake))))
        return f"{amount:{sign}z,.{digits}f}"

    def with_error(self, value: float, stderr: float | None) -> str:
        return self.money(value) + ("" if stderr is None else f" ± {self.money(stderr)}")

    def interval(self, ends: tuple[float, float]) -> str:
        return " to ".join(map(self.money, ends))

    @property
    def baseline(self) -> str:
        """What a gain is measured against."""
        positive, _ = self.recommendation.problem.cases.better_constant_call()
        return f"collecting nothing and calling everyone {'positive' if positive else 'negative'}"

    @property
    def gain_on_these_rows(self) -> float:
        return self.recommendation.result.value - self.recommendation.problem.cases.better_constant_call()[1]

    @property
    def cost(self) -> float:
        return self.recommendation.result.best.details["cost"]

    @property
    def proven(self) -> bool | None:
        """Whether new cases show a gain over collecting nothing, if they were estimated."""
        new_cases = self.recommendation.new_cases
        return None if new_cases is None else new_cases.gain_interval[0] > 0

    def choice(self) -> str:
        names, candidates = self.recommendation.rule.names, len(self.recommendation.problem.names)
        if not names:
            return "Collect nothing: no subset that the search found pays for itself."
        choice = f"{len(names)} of {counted(candidates, 'variable')}, at {self.money(self.cost)} a case"
        if (stages := len(self.recommendation.rule.stages)) > 1:
            choice = f"in {stages} stages up to {choice} on average"
        lead = f"The best on these rows is {choice}" if self.proven is False else f"Collect {choice}"
        return f"{lead}." if stages > 1 else f"{lead}: {listed(names)}."

    def staging(self) -> str:
        """What stages would add, or why there are fewer than were allowed."""
        gain, allowed = self.recommendation.gain_from_stages, self.recommendation.problem.stages
        ask = f"problem.stages={PREVIEWED_STAGES}"
        if gain is None:
            return "Further stages would not pay." * (0 < len(self.recommendation.rule.stages) < allowed)
        if not gain:
            return (
                f"A short search found nothing to gain from collecting in stages. For a full one, add {ask}."
            )
        return (
            f"Collecting in stages, and going on only with cases in doubt, would add about {self.money(gain)} a case "
            f"on these rows. Ask for that with {ask}."
        )

    def new_cases(self) -> str:
        held_out = self.recommendation.new_cases
        if held_out is None:
            advice = self.recommendation.obstacle or "Ask for one with problem.outer_folds=5."
            return f"There is no estimate for new cases, so the utilities are optimistic. {advice}"
        gain, value = held_out.gain, self.money(held_out.value)
        interval = f"approximate 95% interval {self.interval(held_out.gain_interval)}"
        if self.proven:
            return (
                f"For new cases, expect a gain of {self.money(gain)} a case over {self.baseline} "
                f"({interval}), and a utility of {value} after costs."
            )
        return (
            f"For new cases, these rows show no gain over {self.baseline}: the difference is "
            f"{self.money(gain, '+')} a case ({interval}), and the utility {value} after costs."
        )

    def higher_runner_up(self) -> str:
        ties = ", and a near tie goes to fewer variables" * bool(
            self.recommendation.result.settings.get("polish")
        )
        return f"A runner-up can show a higher value: the order was fixed on other splits{ties}."

    def call(self) -> str:
        rule, threshold = self.recommendation.rule, self.recommendation.problem.cases.break_even
        outcome, break_even = rule.outcome, f"The payoffs' break-even threshold is {threshold:.3g}."
        if not rule.variables:
            positive = rule.calls_on(self.recommendation.problem).positive[0]
            label = f"positive ({outcome.name} = {outcome.positive})" if positive else "negative"
            return f"Call every case {label}. {break_even}"
        if rule.early_stages:
            return f"Probabilities are those of {outcome.name} = {outcome.positive}. {break_even}"
        return (
            f"Call a case positive when its probability of {outcome.name} = {outcome.positive} "
            f"exceeds {rule.cutoff:.3g}. {break_even}"
        )

    def rows(self) -> str:
        problem, table = self.recommendation.problem, self.recommendation.problem.table
        target, outcome = table.target, table.outcome
        parts = [
            f"{len(outcome):,} rows",
            f"{outcome.sum():,} ({outcome.mean():.1%}) with {target.name} = {target.positive}",
        ]
        if table.clusters is not None:
            parts.append(f"in {counted(table.clusters.max() + 1, 'cluster')}")
        if problem.prevalence:
            parts.append(f"weighted to a prevalence of {100 * problem.prevalence:.3g}%")
        dropped = f"; {counted(table.dropped_rows, 'row')} dropped for having no outcome" * bool(
            table.dropped_rows
        )
        return f"{table.label or 'The table'}: {', '.join(parts)}{dropped}."

    def cautions(self) -> list[str]:
        problem = self.recommendation.problem
        limits = {"require": listed(problem.require, "") or None} | {
            key: getattr(problem, key) for key in ("max_cost", "max_variables")
        }
        limited = listed(f"{key} {value}" for key, value in limits.items() if value is not None)
        cautions = {
            "The data is simulated: no row is a real patient.": problem.table.simulated,
            "cutoff=validation chooses each cutoff on the rows that score it, so utilities on these rows "
            "are optimistic.": problem.cutoff == "validation",
            f"Constraints: {limited}. The two baselines ignore them.": problem.constrained,
        }
        return [caution for caution, applies in cautions.items() if applies]

    def left_out(self) -> dict[str, list[str]]:
        """The columns that are no candidates, by reason."""
        reasons: dict[str, list[str]] = {}
        for name, reason in self.recommendation.problem.table.left_out.items():
            reasons.setdefault(reason, []).append(name or "(unnamed)")
        return reasons
