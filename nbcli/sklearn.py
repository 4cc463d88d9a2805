"""This is nbcli as a scikit-learn estimator. Nothing else imports scikit-learn."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from nbcli import extras
from nbcli.api.learning import observe
from nbcli.api.models import train_texts
from nbcli.arrays import Array
from nbcli.batch import Batch
from nbcli.bayes.scoring import posteriors
from nbcli.model.choice import Recipe
from nbcli.model.model import Model
from nbcli.model.predict import judge
from nbcli.model.priors import with_priors
from nbcli.parallel import default_jobs
from nbcli.read.input import Input
from nbcli.settings import UNSURE, label_key

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        assert_all_finite,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError:
    raise ImportError(f"nbcli.sklearn cannot be imported: {extras.advice('sklearn')}") from None

_NO_LABEL = {-1, "-1"}  # numpy makes a string of -1 among strings


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """This classifies texts, mails, arrays and frames. The parameters are `nbcli.train`'s.

    `priors` is "uniform" or a share for each label, `columns` a kind for each column that should
    not be guessed, and `n_jobs` the number of processes. `model_` is the fitted `nbcli.Model`.

    A label of -1 marks a document that has none, if the classes are strings, or if half of `y` or
    more is -1 beside two other classes. Otherwise it is a class like any other.
    """

    def __init__(
        self,
        variant: str = "auto",
        *,
        alpha: float | str | None = None,
        features: str | None = None,
        ngrams: int | None = None,
        priors: str | Mapping[Any, float] | Sequence[float] | None = None,
        columns: Mapping[str, str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.variant, self.alpha, self.features, self.ngrams = variant, alpha, features, ngrams
        self.priors, self.columns, self.n_jobs = priors, columns, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        documents, y, has_label = self._examples(X, y, reset=True, known=[])
        self.classes_ = np.unique(y[has_label])
        if len(self.classes_) < 2:
            raise ValueError("y has one class, and a classifier needs two or more")
        labels = np.where(has_label, self._named(y), "").tolist()
        self.model_ = train_texts(documents, labels, **self._training(documents))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Every document counts, even one that came before. `classes` need not be given."""
        model: Model | None = getattr(self, "model_", None)
        known = [*([] if classes is None else [classes]), *([self.classes_] if model else [])]
        documents, y, has_label = self._examples(X, y, reset=model is None, known=known)
        before = self._names() if model else []
        self.classes_ = np.unique(np.concatenate([y[has_label], *known]))
        if not set(before) <= set(self._names()):
            raise ValueError("these labels look like earlier ones; give all of them as classes")
        labels = np.where(has_label, self._named(y), "").tolist()
        self.model_ = observe(model, documents, labels, **self._training(documents))
        return self

    def predict(self, X: Any) -> Array:
        """Return the likeliest class, however unlikely it is."""
        best = self.predict_joint_log_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def predict_proba(self, X: Any) -> Array:
        return posteriors(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Array:
        scores = self.predict_joint_log_proba(X)
        scores[np.isneginf(scores).all(axis=1)] = 0  # no class is likelier than another
        logs: Array = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return logs

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return the log scores, (documents, classes)."""
        check_is_fitted(self, "model_")
        documents, names, priors = self._documents(X, reset=False), self._names(), self.priors
        if isinstance(priors, Mapping):
            priors = dict(zip(self._named(list(priors)), priors.values(), strict=True))
        elif not (priors is None or isinstance(priors, str)):
            priors = dict(zip(names, priors, strict=True))
        model = with_priors(self.model_, priors)
        given = Input({"jobs": self._jobs()}, documents=documents)
        batches = given.map(partial(_log_scores, model), model.settings, model.batch_documents)
        known = np.concatenate([np.zeros((0, len(model.labels))), *batches])
        scores = np.full((len(known), len(names)), -np.inf)
        scores[:, list(map(names.index, model.labels))] = known
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _examples(self, X: Any, y: Any, reset: bool, known: list[Any]) -> tuple[Any, Array, Array]:
        """Return the documents, their labels, and which of those are more than a mark for none."""
        documents = self._documents(X, reset)
        if y is None:
            raise ValueError("NaiveBayes requires y to be passed, but the target y is None")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        has_label = ~self._are_unlabelled(y, {label for some in known for label in some})
        check_classification_targets(y[has_label])
        check_consistent_length(documents, y)
        return documents, y, has_label

    def _are_unlabelled(self, y: Array, known: set[Any]) -> Array:
        """Say where -1 marks no label, as in scikit-learn, and is no class as in -1, 0, 1."""
        labels = y.tolist()
        are_marked = np.array([label in _NO_LABEL for label in labels], bool)
        others = (known | set(labels)) - _NO_LABEL
        if -1 in labels and others and all(isinstance(label, str) for label in others):
            return are_marked
        is_default = Recipe(self.variant, self.alpha, self.features, self.ngrams).asks_for_default  # type: ignore[arg-type]
        is_class = known & _NO_LABEL or len(others) < 2 or 2 * are_marked.sum() < len(y)
        return are_marked if is_default and not is_class else np.zeros(len(y), bool)

    def _documents(self, X: Any, reset: bool) -> Any:
        """Texts and frames with names go on as they are. All else must be an array of rows."""
        is_named = hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)
        if is_named and (reset or hasattr(self, "feature_names_in_")):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        is_listed = hasattr(X, "__iter__") and not (hasattr(X, "toarray") or isinstance(X, str))
        if is_listed and len(getattr(X, "shape", [0])) == 1:
            X = list(X)
            if any(isinstance(document, str | bytes | Mapping) for document in X):
                return X
        rows = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
        names = getattr(self, "feature_names_in_", None)
        return rows if names is None else [dict(zip(names, row, strict=True)) for row in rows]

    def _training(self, documents: Any) -> dict[str, Any]:
        columns = self.columns
        if columns is None and isinstance(documents, np.ndarray) and documents.dtype.kind in "biuf":
            # An array holds features alone, so none is to be taken for an identifier.
            kind = "category" if self.variant == "categorical" else "number"
            columns = {str(place + 1): kind for place in range(documents.shape[1])}
        recipe = {name: getattr(self, name) for name in ("variant", "alpha", "features", "ngrams")}
        return recipe | {"jobs": self._jobs()} | ({"columns": columns} if columns else {})

    def _jobs(self) -> int:
        jobs = self.n_jobs or 1
        return jobs if jobs > 0 else max(default_jobs() + 1 + jobs, 1)

    def _names(self) -> list[str]:
        """Return each class's label in the model, which would take "IT" and "it" for one."""
        names = [str(label) for label in self.classes_]
        keys = set(map(label_key, names)) - {"", UNSURE}
        is_plain = all(name.isprintable() and name == name.strip() for name in names)
        return (
            names
            if is_plain and len(keys) == len(names)
            else [f"class {n}" for n in range(len(names))]
        )

    def _named(self, y: Any) -> list[str]:
        names = dict(zip(self.classes_.tolist(), self._names(), strict=True))
        return [names.get(label, str(label)) for label in np.asarray(y).tolist()]


def _log_scores(model: Model, batch: Batch) -> Array:
    return judge(model, batch).log_scores
