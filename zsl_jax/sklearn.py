"""A zero-shot classifier for scikit-learn, which is optional."""

import dataclasses
import numbers
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, validation
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from zsl_jax.core.method import Grid, Method
from zsl_jax.data import frames
from zsl_jax.data.arrays import is_frame
from zsl_jax.data.class_sets import rows_of
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, some
from zsl_jax.errors import InputError, check_version
from zsl_jax.io.tables.classes import read_beside
from zsl_jax.methods.registry import as_method
from zsl_jax.model.fitting import fit
from zsl_jax.model.untrained import fit_defaults
from zsl_jax.world.verdict import Verdict

check_version("scikit-learn", sklearn.__version__, "1.6", "Run pip install -U scikit-learn.")

__all__ = ["ZeroShotClassifier"]

_FEWEST_TO_TUNE = 4
_TYPES = [np.float64, np.float32]


class ZeroShotClassifier(ClassifierMixin, BaseEstimator):
    """Trains on the classes in `y`, and predicts among the other classes of a table.

    Cross-validate it with `GroupKFold` and `groups=y`, so that each fold is of new classes.

    Args:
        classes: a DataFrame indexed by class, read as a class table is; or a table's file.
        method: a name, "auto" or a `Method`, which `fit` tunes on folds of the classes in `y`.
        candidates: "unseen" for the classes that are not in `y`, "all", or a list of classes. If
            `y` has every class, "unseen" means all.
        grid, risk, num_folds: as for `zsl_jax.fit`.
        random_state: the seed of the folds, or a `RandomState` from which to draw it.

    Attributes:
        classes_: the candidates, sorted, as the table's index has them.
        model_: the `Model`, which can abstain, explain, be calibrated and be saved.
        n_features_in_, feature_names_in_: as for any estimator.
    """

    def __init__(
        self,
        classes: Any = None,
        *,
        method: str | Method = "prototypes",
        candidates: Any = "unseen",
        grid: Grid | None = None,
        risk: float = 0.1,
        num_folds: int = 5,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.classes = classes
        self.method = method
        self.candidates = candidates
        self.grid = grid
        self.risk = risk
        self.num_folds = num_folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Tunes and fits. With fewer than four classes in `y`, it uses the method's defaults.

        Args:
            X: [n, d] features.
            y: [n] classes of the table. A Series is joined to a DataFrame by their index.

        Returns:
            The classifier itself.
        """
        X, y = validation.validate_data(
            self, X, frames.joined("y", y, frames.axes(X)), dtype=_TYPES
        )
        check_classification_targets(y)
        table = self.classes
        if not isinstance(table, ClassTable):
            table, _ = read_beside(table, None, frames.names_in(np.unique(y)))
        rows = _rows(y, table)
        seen = np.isin(np.arange(len(table.class_names)), rows)
        data = Dataset(X, rows, table, seen)
        if seen.sum() < _FEWEST_TO_TUNE:
            model = fit_defaults(data, as_method(self.method))
        else:
            options: dict[str, Any] = {"risk": self.risk, "num_folds": self.num_folds}
            options |= {"world": "closed", "grid": self.grid, "seed": self._seed()}
            model = fit(data, self.method, progress=False, **options)
        candidates = rows_of(table, self._chosen(table, seen))
        if candidates.class_names != model.candidates.class_names:
            model = dataclasses.replace(model, candidates=candidates, forecast=None)
        names = getattr(self, "feature_names_in_", None)
        self.model_ = dataclasses.replace(model, feature_names=None if names is None else (*names,))
        self.classes_, self._order = np.unique(self._labels(candidates, y), return_index=True)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Returns [n] classes for [n, d] features. `model_.predict` also says which to accept."""
        best = self._verdict(X).scores[:, self._order].argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> np.ndarray:
        """Returns [n, classes] scores for [n, d] features; with two classes, [n] differences."""
        scores = self._verdict(X).scores[:, self._order]
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """Returns [n, classes] probabilities, of which the best is the model's confidence."""
        return self._verdict(X).probabilities[:, self._order]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Returns the accuracy on [n, d] features and [n] classes, joined as in `fit`."""
        y = frames.joined("y", y, frames.axes(X))
        return super().score(X, y, frames.joined("sample_weight", sample_weight, frames.axes(X)))

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, numbers.Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _verdict(self, X: Any) -> Verdict:
        check_is_fitted(self)
        names = self.model_.feature_names
        if names and is_frame(X) and set(names) <= set(X.columns):
            X = X[list(names)]
        features = validation.validate_data(self, X, reset=False, dtype=_TYPES)
        return self.model_.classifier.verdict(self.model_.scaling(features))

    def _chosen(self, table: ClassTable, seen: np.ndarray) -> np.ndarray:
        if not isinstance(self.candidates, str):
            return np.isin(np.arange(len(seen)), _rows(list(self.candidates), table))
        if self.candidates not in ("unseen", "all"):
            raise InputError(
                f"candidates must be 'unseen', 'all' or a list, not {self.candidates!r}."
            )
        return ~seen if self.candidates == "unseen" and not seen.all() else np.ones_like(seen)

    def _labels(self, candidates: ClassTable, y: np.ndarray) -> np.ndarray:
        """The candidates as values like those of `y`."""
        names = np.array(candidates.class_names)
        if y.dtype.kind == "b":
            return names == "True"
        return names.astype(y.dtype if y.dtype.kind in "iufO" else str)


def _rows(labels: Any, table: ClassTable) -> np.ndarray:
    names = frames.names_in(labels)
    rows = class_positions(names, table.class_names)
    if lost := sorted({name for name, row in zip(names, rows, strict=True) if row == NOT_FOUND}):
        raise InputError(
            f"The table of classes lacks {some(lost)}. Its index must name them. scikit-learn's "
            "ensembles renumber the classes: average several classifiers' predict_proba instead."
        )
    return rows
