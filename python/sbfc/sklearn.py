"""A scikit-learn classifier and regressor, for raw text and for sparse matrices."""

import math
import os
import re
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ._data import plain
from ._native import Model
from ._training import train

__all__ = ["SbfcClassifier", "SbfcRegressor"]

# Labels that are read as lists, as numbers with a shorter spelling, or not at all.
_CHANGED = re.compile(
    r"|(c|set)?[\[({].*|\+\d+|-0|[+-]?\d+\.(0*|.*e\+.*)|.*(__label__|\ufeff).*|.{257,}", re.DOTALL
)


def _names(classes: NDArray[Any]) -> list[str]:
    """What the model calls each class: its own text, if no reader of labels would change that."""
    names = [str(value) for value in classes]
    if classes.dtype.kind == "f":
        names = [str(int(value)) for value in classes]
    if all(name == name.strip() and not _CHANGED.fullmatch(name) for name in names):
        return names
    return [str(place) for place in range(len(names))]


def _is_missing(item: object) -> bool:
    return (
        item is None
        or (isinstance(item, float) and math.isnan(item))
        or type(item).__name__ == "NAType"
    )


def _texts(records: Any) -> list[str | bytes] | None:
    """`records` as a list of texts, or `None` if they are rows of numbers."""
    if sparse.issparse(records) or getattr(records, "shape", ())[1:] not in ((), (1,)):
        return None
    if hasattr(records, "__array__"):
        records = np.asarray(records, dtype=object).ravel()
    items: Any = plain(records)
    if not isinstance(next((item for item in items if not _is_missing(item)), ""), str | bytes):
        return None
    # A missing text is an empty one, because every row must get a class.
    return ["" if type(item) is not str and _is_missing(item) else item for item in items]


class _Estimator(BaseEstimator):
    """How both estimators read their records."""

    ignore_values: bool | None
    threads: int | None
    model_: Model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _records(self, X: Any, *, is_fitting: bool) -> tuple[Any, bool]:
        """What sbfc is to read, and whether it is to take every value but 0 for 1."""
        if (texts := _texts(X)) is not None:
            return texts, False
        matrix = validate_data(self, X, accept_sparse="csr", reset=is_fitting)
        if self.ignore_values is not None or not sparse.issparse(matrix):
            return sparse.csr_array(matrix), bool(self.ignore_values)
        if is_fitting and not np.isin(matrix.data, (0, 1)).all():
            warnings.warn(
                "sbfc uses only whether a feature is present, so every value but 0 counts as 1. "
                "Give it the raw text, or set ignore_values=True to accept this.",
                stacklevel=4,
            )
        return matrix, True

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, dict[str, Any]]:
        """The records, and the options to train on them with."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        records, ignore_values = self._records(X, is_fitting=True)
        if sample_weight is not None:
            sample_weight = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if sample_weight.ndim != 1 or not sample_weight.any():
                raise ValueError("sample_weight needs a number for each record, not all zero")
        check_consistent_length(records, y if sparse.issparse(y) else np.asarray(y), sample_weight)
        more = {"ignore_values": ignore_values, "sample_weight": sample_weight}
        return records, self.get_params() | more

    def _predict(self, X: Any) -> Any:
        check_is_fitted(self)
        records, ignore_values = self._records(X, is_fitting=False)
        return self.model_.predict(records, ignore_values=ignore_values, threads=self.threads)


class SbfcClassifier(ClassifierMixin, _Estimator):
    """Classifies raw texts, or the rows of a matrix whose features are present or absent.

    The parameters are the options of `sbfc.train`. `ignore_values` says what becomes of a matrix
    with values other than 0 and 1: `True` counts them as 1, and `False` refuses them. By default
    a sparse matrix gets a warning and a dense one, which usually holds measurements, is refused.

    After `fit`, `model_` is the `sbfc.Model`.
    """

    def __init__(
        self,
        method: str = "tuned",
        *,
        ngrams: int | None = None,
        chars: int | None = None,
        min_count: int | None = None,
        max_size: int | str | None = None,
        balance: bool = False,
        vectors: str | os.PathLike[str] | None = None,
        ignore_values: bool | None = None,
        max_memory: int | str | None = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.ngrams = ngrams
        self.chars = chars
        self.min_count = min_count
        self.max_size = max_size
        self.balance = balance
        self.vectors = vectors
        self.ignore_values = ignore_values
        self.max_memory = max_memory
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The score that scikit-learn's checks expect is on measurements.
        tags.classifier_tags.poor_score = tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on texts or a matrix. `y` has a class for each, or is an indicator matrix."""
        records, options = self._training(X, y, sample_weight)
        self.multi_label_ = bool(is_multilabel(y))
        if self.multi_label_:
            labels = sparse.csr_array(y)
            self._has_unlabelled = not labels.sum(axis=1).all()
            self.classes_ = np.arange(labels.shape[1])
            names = _names(self.classes_)
        else:
            y = column_or_1d(y, warn=True)
            check_classification_targets(y)
            self.classes_, places = np.unique(y, return_inverse=True)
            names = _names(self.classes_)
            labels = np.array(names, dtype=object)[places]
        self.model_ = train(records, labels, multi_label=self.multi_label_, **options)
        self._places = {name: place for place, name in enumerate(names)}
        sizes = self.model_.describe()["labels"]
        self._commonest = max(sizes, key=lambda it: it.get("weight", it["records"]))["name"]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each record's class, or its row of an indicator matrix."""
        found = self._predict(X)
        # scikit-learn expects a class even for a record in which the model knows nothing.
        commonest = self._commonest
        if not self.multi_label_:
            return self.classes_.take([self._places[name or commonest] for name in found])
        indicators = np.zeros((len(found), len(self.classes_)), dtype=int)
        for row, names in zip(indicators, found, strict=True):
            names = names or ([] if self._has_unlabelled else [commonest])
            row[[self._places[name] for name in names]] = 1
        return indicators

    @available_if(lambda self: self.method not in ("sbfc", "sbfc1", "sbfc2"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        records, ignore_values = self._records(X, is_fitting=False)
        found, _ = self.model_._scores(records, ignore_values=ignore_values, threads=self.threads)
        # A class whose records all weigh nothing is not in the model.
        scores = np.zeros((len(found), len(self.classes_)))
        scores[:, [self._places[name] for name in self.model_.labels]] = found
        # They are worked out in single precision, and scikit-learn's metrics check their sum.
        return scores if self.multi_label_ else scores / scores.sum(axis=1, keepdims=True)


class SbfcRegressor(RegressorMixin, _Estimator):
    """Predicts a number from raw texts, or from rows whose features are present or absent.

    The parameters are those of `SbfcClassifier` that are not about labels. A record in which the
    model knows nothing gets the mean of the training targets.

    After `fit`, `model_` is the `sbfc.Model`.
    """

    def __init__(
        self,
        *,
        ngrams: int | None = None,
        chars: int | None = None,
        min_count: int | None = None,
        max_size: int | str | None = None,
        vectors: str | os.PathLike[str] | None = None,
        ignore_values: bool | None = None,
        max_memory: int | str | None = None,
        threads: int | None = None,
    ) -> None:
        self.ngrams = ngrams
        self.chars = chars
        self.min_count = min_count
        self.max_size = max_size
        self.vectors = vectors
        self.ignore_values = ignore_values
        self.max_memory = max_memory
        self.threads = threads

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on texts or a matrix. `y` has a number for each."""
        records, options = self._training(X, y, sample_weight)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float, input_name="y")
        self.model_ = train(records, targets=y, **options)
        self._mean = float(np.average(y, weights=options["sample_weight"]))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each record's number."""
        found = np.array(self._predict(X), dtype=np.float64)
        return np.where(np.isnan(found), self._mean, found)
