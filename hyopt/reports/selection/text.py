"""The sentences about a recommendation that the terminal and the report share."""

from dataclasses import dataclass
from functools import cached_property

from hyopt.analysis.selection.recommendation import Recommendation
from hyopt.analysis.selection.stages import PREVIEWED_STAGES
from hyopt.reports.selection.assessment import AssessmentParts, rates_differ
from hyopt.reports.selection.formats import Money, constant_call, describe_rows, event, listed, percent, share
from hyopt.reports.terminal import counted

_HEADLINE_NAMES = 100
"""The characters that names may take up in a page's headline."""


@dataclass(frozen=True)
class Sentences:
    """A sentence that does not apply is empty."""

    recommendation: Recommendation
    prefix: str = "problem."
    """What the reader writes before a setting, which in Python is nothing."""

    @property
    def money(self) -> Money:
        return Money(self.recommendation.problem.cases)

    @cached_property
    def held_out(self) -> AssessmentParts | None:
        held_out, curve = self.recommendation.held_out, self.recommendation.decision_curve
        return AssessmentParts(held_out, curve, self.recommendation.rule) if held_out and curve else None

    @property
    def cost(self) -> float:
        return self.recommendation.result.best.details["cost"]

    @property
    def proven(self) -> bool | None:
        """Whether new cases show a gain over the better constant call, if they were estimated."""
        new_cases = self.recommendation.new_cases
        return None if new_cases is None else new_cases.gain_interval[0] > 0

    @property
    def has_few_names(self) -> bool:
        """Whether the chosen names fit in a headline. Those of stages are told stage by stage."""
        rule = self.recommendation.rule
        return not rule.early_stages and len(listed(rule.names)) <= _HEADLINE_NAMES

    def choice(self, with_names: bool = True) -> str:
        rule, candidates = self.recommendation.rule, len(self.recommendation.problem.names)
        if not rule.names:
            return "Collect nothing: no subset that the search found pays for itself."
        count, cost = f"{len(rule.names)} of {counted(candidates, 'variable')}", self.money(self.cost)
        lead = "The best on these rows is" if self.proven is False else "Collect"
        if rule.early_stages:
            return f"{lead} up to {count} in {len(rule.stages)} stages, at {cost} a case on average."
        return f"{lead} {count}, at {cost} a case{f': {listed(rule.names)}' * with_names}."

    def staging(self) -> str:
        """What stages would add, or why there are fewer than were allowed."""
        gain, allowed = self.recommendation.gain_from_stages, self.recommendation.problem.stages
        ask = f"{self.prefix}stages={PREVIEWED_STAGES}"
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
        held_out, money = self.recommendation.new_cases, self.money
        if held_out is None:
            advice = self.recommendation.obstacle or f"Ask for one with {self.prefix}outer_folds=5."
            return f"There is no estimate for new cases, so the utilities are optimistic. {advice}"
        gain, value = held_out.gain, money(held_out.value)
        collects = bool(self.recommendation.rule.names)
        baseline = "collecting nothing and " * collects + constant_call(held_out.cases)
        interval = f"approximate 95% interval {money.interval(held_out.gain_interval)}"
        if self.proven:
            return (
                f"For new cases, expect a gain of {money(gain)} a case over {baseline} "
                f"({interval}), and a utility of {value} after costs."
            )
        if not (collects or held_out.subsets.any()):
            return f"No outer fold chose a variable either. For new cases, expect a utility of {value}."
        return (
            f"For new cases, these rows show no gain over {baseline}: the difference is "
            f"{money(gain, '+')} a case ({interval}), and the utility {value} after costs."
        )

    def assumption(self) -> str:
        """What the estimate for new cases rests on."""
        held_out, time = self.recommendation.new_cases, self.recommendation.problem.table.roles.get("time")
        if held_out is None:
            return ""
        if held_out.times is None:
            test = f"If the rows have dates, test that with {self.prefix}time=COLUMN."
            return f"This assumes that new cases are like these. {test}"
        periods = counted(len(held_out.subsets), "period")
        return f'This comes from training on earlier rows and scoring later ones, in {periods} by "{time}".'

    def drift(self) -> str:
        """A warning where the periods tell against the overall estimate."""
        held_out = self.recommendation.new_cases
        if not held_out or not (periods := held_out.periods()):
            return ""
        warnings = []
        off = [
            each
            for each in periods
            if rates_differ(each.predicted_rate, each.observed_rate, each.observed_stderr, each.rows)
        ]
        if off and not held_out.cases.prevalence:  # A prevalence fixes the observed rate.
            warnings.append(
                f"The cases change over time: in {len(off)} of {counted(len(periods), 'period')} the rate of "
                f"positives was far from the predicted one, most recently {percent(off[-1].observed_rate)} "
                f"against {percent(off[-1].predicted_rate)}."
            )
        if (last := periods[-1]).gain_interval[1] < held_out.gain and self.recommendation.rule.names:
            warnings.append(
                f"In the latest period the gain was only {self.money(last.gain)} a case "
                f"({self.money.interval(last.gain_interval)})."
            )
        return " ".join(warnings)

    def comparisons(self) -> list[str]:
        """Whether the answer beats each fixed list."""
        if self.recommendation.problem.compare and not self.recommendation.held_out:
            return ["No rows could be held out, so the answer is not compared with your lists."]
        sentences = []
        for label, other in self.recommendation.comparisons.items():
            low, high = other.difference_interval
            verdict = "better than" if low > 0 else "worse than" if high < 0 else "not clearly different from"
            sentences.append(
                f'The answer is {verdict} "{label}": {self.money(other.difference, "+")} a held-out case '
                f"({self.money.interval(other.difference_interval)})."
            )
        return sentences

    def errors(self) -> str:
        """How to read the utilities on these rows."""
        result = self.recommendation.result
        note = (
            "± is the Monte Carlo error of splitting these rows. "
            "It does not show that two subsets differ for future cases."
        )
        if all(candidate.value <= result.value for candidate in result.top):
            return note
        ties = ", and a near tie goes to fewer variables" * bool(result.settings.get("polish"))
        return f"{note} A runner-up can show a higher value: the order was fixed on other splits{ties}."

    def call(self) -> str:
        """Which cases are called positive."""
        rule, problem = self.recommendation.rule, self.recommendation.problem
        cases, outcome = problem.cases, event(rule.outcome)
        break_even = f"The payoffs' break-even threshold is {cases.break_even:.3g}."
        if not rule.variables and not cases.payoffs_differ:
            if not rule.calls_on(problem).positive.any():
                return f"Call every case negative. {break_even}"
            whom = f"a random {percent(cases.capacity)} of the cases" if cases.capacity else "every case"
            return f"Call {whom} positive ({outcome}). {break_even}"
        columns = " and ".join(problem.payoff.columns)
        if cases.payoffs_differ:
            threshold = f"its own threshold, which follows from its {columns} ({rule.cutoff:.3g} at the mean payoffs)."
        elif f"{rule.cutoff:.3g}" == f"{cases.break_even:.3g}":
            threshold = f"{rule.cutoff:.3g}, the payoffs' break-even threshold."
        else:
            threshold = f"{rule.cutoff:.3g}. {break_even}"
        if not rule.early_stages:
            call = f"Call a case positive when its probability of {outcome} exceeds {threshold}"
        elif cases.payoffs_differ:
            call = (
                f"The thresholds apply to the probability of {outcome} after an adjustment for the case's {columns}: "
                "the more a miss would lose against a false alarm, the sooner the case is positive."
            )
        else:
            call = f"Probabilities are those of {outcome}. {break_even}"
        return f"{call} {self._capacity()}".strip()

    def _capacity(self) -> str:
        rule, problem = self.recommendation.rule, self.recommendation.problem
        if not rule.capacity:
            return ""
        limit = f"Only {percent(rule.capacity)} of the cases can be called"
        if not rule.least_benefit:
            called = float(problem.cases.shares @ rule.calls_on(problem).positive)
            return f"{limit}, which is enough: on these rows {share(called)} are."
        order = "expected benefit" if problem.cases.payoffs_differ else "probability"
        return (
            f"{limit}, and more would qualify, so call those of the highest {order}. "
            f"On these rows the last call that fits is expected to gain {self.money(rule.least_benefit)}."
        )

    def rows(self) -> str:
        cases, table = self.recommendation.problem.cases, self.recommendation.problem.table
        rows = describe_rows(cases, table.target, table.roles.get("weight"), table.dropped_rows)
        return f"{table.label or 'The table'}: {rows}."

    def cautions(self) -> list[str]:
        problem = self.recommendation.problem
        limits = {"require": listed(problem.require, "") or None} | {
            key: getattr(problem, key) for key in ("max_cost", "max_variables")
        }
        limited = "; ".join(f"{key} {value}" for key, value in limits.items() if value is not None)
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
