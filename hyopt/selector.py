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
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from hyopt.analysis.selection.new_rows import Rows, read_rows
from hyopt.analysis.selection.rule import Rule
from hyopt.api import solve
from hyopt.core.arrays import Array, Flags, Floats
from hyopt.core.errors import InputError
from hyopt.problems.selection.cases import Cases
from hyopt.problems.selection.models import Cutoff
from hyopt.problems.selection.payoff import Payoff
from hyopt.problems.selection.problem import VariableSelection
from hyopt.tables.cells import Sheet, as_frame, is_frame, tidy
from hyopt.tables.limits import MIN_LEVEL_ROWS
from hyopt.tables.roles import are_counts
from hyopt.tables.table import Table, code_table

_OUTCOME, _CLUSTER, _WEIGHT = "(y)", "(groups)", "(sample_weight)"
_MIN_CLASS_ROWS = 3  # scikit-learn expects an estimator to fit ten rows.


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
    weight, capacity, time, compare
        Likewise. The columns that these and the payoff name are in `X`.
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
        payoff: Payoff | Mapping[str, float | str] | None = None,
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
        weight: Any = None,
        capacity: float | None = None,
        time: Any = None,
        compare: Any = None,
        algo: Any = "auto",
        evaluations: int | None = None,
        seconds: float | None = None,
        threads: int | None = None,
        outer_folds: int | None = None,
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
        self.weight = weight
        self.capacity = capacity
        self.time = time
        self.compare = compare
        self.algo = algo
        self.evaluations = evaluations
        self.seconds = seconds
        self.threads = threads
        self.outer_folds = outer_folds
        self.random_state = random_state

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Search for the best columns. Rows with equal `groups` stay together in every split."""
        if sample_weight is not None and self.weight is not None:
            raise InputError("Give the weights once: as sample_weight, or as the column that weight names.")
        if self.payoff is None and self.costs is not None:
            raise InputError("Costs need a payoff in the same money. Give payoff=hyopt.Payoff(...).")
        named, outcome = is_frame(X), getattr(y, "name", None)
        X, y = validate_data(
            self,
            as_frame(X) if named else X,
            y,
            skip_check_array=named,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
        )
        frame, labels = pd.DataFrame(X, copy=False), column_or_1d(y)
        outcome = outcome if isinstance(outcome, str) and outcome not in ["", *frame] else _OUTCOME
        self.payoff_ = Payoff(**dict(self.payoff or {"false_negative": -1, "false_positive": -1}))
        problem = VariableSelection(
            self._table(frame, outcome, labels, groups, sample_weight, named),
            payoff=self.payoff_,
            capacity=self.capacity,
            compare=self.compare,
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
        self._names = [tidy(name) for name in frame.columns]
        self.support_ = np.array([name in self.rule_.names for name in self._names])
        return self

    def _default_cutoff(self) -> Cutoff | None:
        return None

    def _learn_classes(self, y: Array) -> Any:
        """The class to predict, or None to leave that to the outcome's words."""
        if self.positive is None and (numbers := pd.Series(y).infer_objects()).dtype.kind in "iuf":
            return numbers.max()
        return self.positive

    def _table(
        self,
        frame: pd.DataFrame,
        outcome: str,
        y: Array,
        groups: ArrayLike | None,
        weights: ArrayLike | None,
        named: bool,
    ) -> Table:
        check_consistent_length(frame, y, groups)
        costs, positive = self.costs, self._learn_classes(y)
        if costs is None and not named:  # A bare matrix is all features, with no identifier to stop.
            costs = np.zeros(frame.shape[1])
        if isinstance(costs, list | tuple | np.ndarray):
            if len(costs) != frame.shape[1]:
                raise InputError(f"There are {len(costs)} costs for {frame.shape[1]} columns.")
            costs = dict(zip(frame.columns, costs, strict=True))
        frame = frame.assign(**{outcome: y}, **({} if groups is None else {_CLUSTER: np.asarray(groups)}))
        if self.weight is None:
            frame = _with_weights(
                frame, outcome, None if weights is None else _check_sample_weight(weights, frame)
            )
        return code_table(
            frame,
            outcome,
            costs,
            positive=positive,
            exclude=self.exclude,
            categorical=self.categorical,
            cluster=None if groups is None else _CLUSTER,
            weight=_WEIGHT if _WEIGHT in frame else self.weight,
            time=self.time,
            payoff_columns=self.payoff_.columns,
            min_class_rows=_MIN_CLASS_ROWS,
            min_level_rows=self.min_level_rows,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def _with_weights(frame: pd.DataFrame, outcome: str, weights: Floats | None) -> pd.DataFrame:
    """Merge rows that are copies, as oversampling makes them, lest one copy be fitted and the other scored.

    Equal rows are copies where a measurement tells all other rows apart. Their order then has no say.
    """
    hashes = pd.util.hash_pandas_object(frame, index=False)
    _, first, case = np.unique(hashes, return_index=True, return_inverse=True)
    if weights is None and len(first) == len(frame):
        return frame
    merged = frame.iloc[first].assign(**{_WEIGHT: np.bincount(case, weights)})
    measured = frame.iloc[first].select_dtypes("floating")
    if not ((measured.nunique() == len(first)) & (measured % 1 > 0).any()).any():
        return frame if weights is None else frame.assign(**{_WEIGHT: weights})
    copies = merged[_WEIGHT]
    if merged[outcome][copies > 0].value_counts().min() < _MIN_CLASS_ROWS and are_counts(copies.to_numpy()):
        # A class is too small to split without its copies.
        return frame.iloc[first.repeat(copies.astype(int))]
    return merged


class CostAwareSelector(SelectorMixin, _CostAware):
    """Keep the columns that pay for their collection, and pass them on unchanged."""

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class CostAwareClassifier(ClassifierMixin, _CostAware):
    """Choose the columns that pay for their collection, and make their rule's calls."""

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`."""
        rows = self._rows(X)
        probability = self.rule_.calls(rows).probability
        both = np.column_stack([1 - probability, probability])
        return both if self._positive_index else both[:, ::-1]

    def predict(self, X: Any) -> Array:
        """The calls at the rule's cutoff, which follows the payoffs and is seldom 0.5."""
        rows = self._rows(X)
        called = self.rule_.calls(rows).positive
        return self.classes_[np.where(called, self._positive_index, 1 - self._positive_index)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The utility for each case: the mean payoff of the calls, less the cost of the columns that they took."""
        rows, labels = self._rows(X, scoring=True), column_or_1d(y)
        check_consistent_length(np.empty(rows.size), labels, sample_weight)
        if not np.isin(labels, self.classes_).all():
            raise InputError(f"y has labels other than the fitted classes, {self.classes_.tolist()}.")
        weights = rows.weights if sample_weight is None else np.asarray(sample_weight, dtype=float)
        cases = Cases(
            labels == self.classes_[self._positive_index], rows.payoffs, weights, prevalence=self.prevalence
        )
        calls = self.rule_.calls(rows._replace(weights=cases.shares))
        return float(cases.shares @ (cases.payoffs_of(calls.positive) - self.rule_.costs_of(calls)))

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

    def _rows(self, X: Any, scoring: bool = False) -> Rows:
        """In `scoring`, as in the outer folds, a row that lacks every column counts at the medians."""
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
        rows = read_rows(
            self.rule_, Sheet(pd.DataFrame(X, copy=False).set_axis(self._names, axis="columns")), scoring
        )
        if not scoring and (uncalled := rows.lack_everything(self.rule_)).any():
            raise InputError(
                f"Row {uncalled.argmax() + 1} lacks every chosen column, so it has no call. "
                "Leave such rows out, or use rule_.predict, which marks them."
            )
        return rows


for _estimator in (CostAwareSelector, CostAwareClassifier):  # Both have the base's parameters and attributes.
    _estimator.__doc__ = "\n".join([str(_estimator.__doc__), *str(_CostAware.__doc__).split("\n")[1:]])
