"""Cost-aware variable selection as a scikit-learn classifier, and as a transformer."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from hyopt.analysis.selection.rule import Calls, Rule
from hyopt.api import solve
from hyopt.core.arrays import Array, Flags, Floats
from hyopt.core.errors import InputError
from hyopt.problems.selection.models import Cutoff
from hyopt.problems.selection.payoff import Payoff
from hyopt.problems.selection.problem import VariableSelection
from hyopt.tables.cells import as_frame, is_frame, tidy
from hyopt.tables.limits import MIN_LEVEL_ROWS
from hyopt.tables.table import Table, code_table

_OUTCOME, _CLUSTER = "(y)", "(groups)"


class _CostAware(BaseEstimator):
    """The search for the columns that pay for their collection in a logistic regression of a binary target.

    Parameters
    ----------
    costs
        A mapping from column (a name, or a position in an array) to cost, one cost for each column, a costs
        file or a frame like one. Columns without a cost are dropped. By default all are free.
    payoff
        A `hyopt.Payoff` or a mapping of its cells. Without costs it may be left out: each error then loses 1.
    positive
        The class to predict. By default yes, true, or the larger of two numbers.
    categorical, exclude, require, max_cost, max_variables, cutoff, prevalence, model, stages, min_level_rows
        As for `hyopt.VariableSelection`.
    algo, evaluations, seconds, threads, outer_folds
        As for `hyopt.solve`.
    random_state
        The seed of the search.

    Attributes
    ----------
    support_
        Which columns are kept.
    result_
        The `hyopt.Result` of the search.
    payoff_
        The `hyopt.Payoff` in effect.
    rule_
        The `hyopt.Rule` that was fitted to the kept columns, with its cutoff.
    """

    def __init__(
        self,
        costs: Any = None,
        payoff: Payoff | Mapping[str, float] | None = None,
        *,
        positive: Any = None,
        categorical: Any = None,
        exclude: Any = None,
        require: Any = None,
        max_cost: float | None = None,
        max_variables: int | None = None,
        cutoff: Any = None,
        prevalence: float | None = None,
        model: Any = "robust",
        stages: int = 1,
        min_level_rows: int = MIN_LEVEL_ROWS,
        algo: Any = "auto",
        evaluations: int | None = None,
        seconds: float | None = None,
        threads: int | None = None,
        outer_folds: int = 0,
        random_state: Any = 0,
    ) -> None:
        self.costs = costs
        self.payoff = payoff
        self.positive = positive
        self.categorical = categorical
        self.exclude = exclude
        self.require = require
        self.max_cost = max_cost
        self.max_variables = max_variables
        self.cutoff = cutoff
        self.prevalence = prevalence
        self.model = model
        self.stages = stages
        self.min_level_rows = min_level_rows
        self.algo = algo
        self.evaluations = evaluations
        self.seconds = seconds
        self.threads = threads
        self.outer_folds = outer_folds
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for the best columns. Rows with equal `groups` stay together in every split."""
        if self.payoff is None and self.costs is not None:
            raise InputError("Costs need a payoff in the same money. Give payoff=hyopt.Payoff(...).")
        named = is_frame(X)
        X, y = validate_data(
            self,
            as_frame(X) if named else X,
            y,
            skip_check_array=named,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
        )
        frame, labels = pd.DataFrame(X, copy=False), column_or_1d(y)
        problem = VariableSelection(
            self._table(frame, labels, self._learn_classes(labels), groups, named),
            payoff=Payoff(false_negative=-1, false_positive=-1) if self.payoff is None else self.payoff,
            require=self.require,
            max_cost=self.max_cost,
            max_variables=self.max_variables,
            cutoff=self._default_cutoff() if self.cutoff is None else self.cutoff,
            prevalence=self.prevalence,
            model=self.model,
            stages=self.stages,
        )
        seed = self.random_state
        self.result_ = solve(
            problem,
            self.algo,
            evaluations=self.evaluations,
            seconds=self.seconds,
            threads=self.threads,
            outer_folds=self.outer_folds,
            seed=seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31),
        )
        self.rule_ = Rule.fit(problem, self.result_.solution)
        self.payoff_, self._costs = problem.payoff, problem.costs_by_stage(self.rule_.stages)
        self.support_ = np.array([tidy(name) in self.rule_.names for name in frame.columns])
        return self

    def _default_cutoff(self) -> Cutoff | None:
        return None

    def _learn_classes(self, y: Array) -> Any:
        """The class to predict, or None to leave that to the outcome's words."""
        if self.positive is None and (numbers := pd.Series(y).infer_objects()).dtype.kind in "iuf":
            return numbers.max()
        return self.positive

    def _table(
        self, frame: pd.DataFrame, y: Array, positive: Any, groups: ArrayLike | None, named: bool
    ) -> Table:
        check_consistent_length(frame, y, groups)
        costs = self.costs
        if costs is None and not named:  # A bare matrix is all features, with no identifier to stop.
            costs = np.zeros(frame.shape[1])
        if isinstance(costs, list | tuple | np.ndarray):
            if len(costs) != frame.shape[1]:
                raise InputError(f"There are {len(costs)} costs for {frame.shape[1]} columns.")
            costs = dict(zip(frame.columns, costs, strict=True))
        cluster = {} if groups is None else {_CLUSTER: np.asarray(groups)}
        return code_table(
            frame.assign(**{_OUTCOME: y}, **cluster),
            _OUTCOME,
            costs,
            positive=positive,
            exclude=self.exclude,
            categorical=self.categorical,
            cluster=_CLUSTER if cluster else None,
            min_class_rows=3,  # scikit-learn expects an estimator to fit ten rows.
            min_level_rows=self.min_level_rows,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


_REFERENCE = (_CostAware.__doc__ or "").partition("\n")[2]


class CostAwareSelector(SelectorMixin, _CostAware):
    __doc__ = f"Keep the columns that pay for their collection, and pass them on unchanged.\n{_REFERENCE}"

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class CostAwareClassifier(ClassifierMixin, _CostAware):
    __doc__ = f"Choose the columns that pay for their collection, and make their rule's calls.\n{_REFERENCE}"

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`."""
        probability = self._calls(X).probability
        both = np.column_stack([1 - probability, probability])
        return both if self._positive_index else both[:, ::-1]

    def predict(self, X: Any) -> Array:
        """The calls at the rule's cutoff, which follows the payoffs and is seldom 0.5."""
        called = self._calls(X).positive
        return self.classes_[np.where(called, self._positive_index, 1 - self._positive_index)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The utility for each case: the mean payoff of the calls, less the cost of the columns that they took."""
        # As in the outer folds, a row that lacks every column is scored at the medians.
        _, called, stage = self._calls(X, impute_all=True)
        labels = column_or_1d(y)
        check_consistent_length(called, labels, sample_weight)
        if not np.isin(labels, self.classes_).all():
            raise InputError(f"y has labels other than the fitted classes, {self.classes_.tolist()}.")
        positive = labels == self.classes_[self._positive_index]
        weights = np.ones(len(labels)) if sample_weight is None else np.array(sample_weight, dtype=float)
        if self.prevalence:
            weights[positive] *= self.prevalence / weights[positive].sum()
            weights[~positive] *= (1 - self.prevalence) / weights[~positive].sum()
        return float(np.average(self.payoff_.of(called, positive) - self._costs[stage - 1], weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def _default_cutoff(self) -> Cutoff | None:
        """Without a payoff, call the likelier class as any classifier does."""
        return "payoff" if self.payoff is None else super()._default_cutoff()

    def _learn_classes(self, y: Array) -> Any:
        check_classification_targets(y)
        if type_of_target(y) != "binary":
            raise InputError("Only binary classification is supported. Recode y as two classes.")
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InputError("y has only one class. It needs two.")
        # Without a payoff the errors cost the same, so it does not matter which class is positive.
        return (
            self.classes_[1] if self.payoff is None and self.positive is None else super()._learn_classes(y)
        )

    @property
    def _positive_index(self) -> int:
        return int(tidy(self.classes_[1]) == tidy(self.rule_.outcome.positive))

    def _calls(self, X: Any, impute_all: bool = False) -> Calls:
        check_is_fitted(self)
        named = is_frame(X)
        X = validate_data(
            self,
            as_frame(X) if named else X,
            reset=False,
            skip_check_array=named,
            ensure_all_finite="allow-nan",
        )
        # The columns are known to be in their fitted order, with or without names.
        chosen = pd.DataFrame(X, copy=False).loc[:, self.support_].set_axis(self.rule_.names, axis="columns")
        columns = self.rule_.read(chosen)
        if not impute_all and (uncalled := self.rule_.lack_everything(columns, len(chosen))).any():
            raise InputError(
                f"Row {uncalled.argmax() + 1} lacks every chosen column, so it has no call. "
                "Leave such rows out, or use rule_.predict, which marks them."
            )
        return self.rule_.calls(columns, len(chosen))
