"""A trained model. It never changes: learning makes a new one."""

from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.bayes import gaussian
from nbcli.bayes.counts import Counts, no_counts
from nbcli.bayes.gaussian import Moment, Normals
from nbcli.bayes.matrix import Features, Matrix
from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.scoring import Weights
from nbcli.bayes.variants import COUNTING, traits
from nbcli.features.folding import is_word
from nbcli.model.seen import Seen
from nbcli.model.totals import Totals
from nbcli.settings import Field, Settings

_SCORES_AT_ONCE = 1 << 18
_Scalar = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]


class Tuning(msgspec.Struct, frozen=True):
    """The scalars that training chose."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=limits.MOST_ALPHA)]
    weights: dict[str, _Scalar] = {}  # by weighted field; 1 if missing
    biases: dict[str, _Scalar] = {}  # by label; 0 if missing
    documents: int = 0  # the model's size when they were fitted; 0 if they never were
    minority: int = 0  # how many of those were outside its largest class


class Scores(NamedTuple):
    logs: Array  # (documents, classes)
    informed: Array  # (documents,): whether the model knew anything in it


class Model(msgspec.Struct, frozen=True, eq=False):
    settings: Settings
    totals: Totals
    tuning: Tuning
    memory: Array  # an encoded `Seen`, which classifying has no need to parse
    # The rest derives from the above.
    weights: dict[str, Weights]
    normals: dict[str, Normals]
    punctuation: dict[str, Array]  # by field: the features that are no word
    bias: Array

    @classmethod
    def estimate(
        cls, settings: Settings, counted: Totals, tuning: Tuning, memory: bytes = b"{}"
    ) -> "Model":
        counts, moments = {}, {}
        for field in settings.fields:
            name = field.name
            if field.variant == "gaussian":
                moments[name] = counted.moments.get(name, [Moment()] * len(counted.labels))
            else:
                counts[name] = counted.counts.get(name, no_counts())
        counted = counted._replace(counts=counts, moments=moments)
        biases = {label: tuning.biases[label] for label in counted.labels if label in tuning.biases}
        return cls(
            settings,
            counted,
            msgspec.structs.replace(tuning, biases=biases),
            np.frombuffer(memory, np.uint8),
            weights={
                field.name: Weights.of(counts[field.name], estimator(field, counted, tuning.alpha))
                for field in settings.fields
                if field.name in counts
            },
            normals=gaussian.estimate(moments, shared_floor=settings.variant == "gaussian"),
            punctuation={
                f.name: _punctuation(counts[f.name]) for f in settings.fields if f.holds_words
            },
            bias=_bias(settings, counted, tuning),
        )

    def __repr__(self) -> str:
        return f"<nbcli.Model {self.variant} {self.documents}>"

    @property
    def variant(self) -> str:
        return self.settings.variant

    @property
    def labels(self) -> tuple[str, ...]:
        return self.totals.labels

    @property
    def documents(self) -> dict[str, int]:
        return self.by_label(self.totals.documents)

    @property
    def vocabulary(self) -> int:
        return sum(len(counts.keys) for counts in self.totals.counts.values())

    @property
    def log_priors(self) -> Array:
        return _log_priors(self.totals)

    @property
    def batch_documents(self) -> int:
        """With many classes a batch is smaller, so that its scores take no more memory."""
        return min(limits.BATCH_DOCUMENTS, _SCORES_AT_ONCE // max(len(self.labels), 1))

    def by_label(self, values: Array) -> dict[str, Any]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def for_scoring(self) -> "Model":
        """The model without the bulk that `score` never reads. The arrays that stay are shared."""
        empty = no_counts()
        keys = {name: empty._replace(keys=own.keys) for name, own in self.totals.counts.items()}
        return msgspec.structs.replace(
            self, totals=self.totals._replace(counts=keys), memory=self.memory[:0]
        )

    def remembered(self) -> Seen:
        return Seen.decode(self.memory.tobytes())

    def estimator(self, field: Field) -> Multinomial:
        return estimator(field, self.totals, self.tuning.alpha)

    def field_scale(self, field: Field, matrix: Matrix, size: int) -> Array:
        """What a field's sum is multiplied by: (documents,)."""
        damping = COUNTING[field.variant].damping(matrix.totals(size))
        return self.tuning.weights.get(field.name, 1.0) * damping

    def score(self, features: Features) -> Scores:
        size = features.size
        logs = np.zeros((len(self.labels), size))
        informed = np.zeros(size, bool)
        for field in self.settings.fields:
            if matrix := features.matrices.get(field.name):
                weights = self.weights[field.name]
                found = self.totals.counts[field.name].find(matrix.keys)
                scores = weights.score(matrix, found, size)
                if not traits(field.variant).is_textbook:
                    scores *= self.field_scale(field, matrix, size)
                logs += scores
                if not informed.all():
                    self._note_informed(field.name, matrix, found, features.plain, informed)
            elif field.name in self.normals and field.name in features.numbers:
                values = features.numbers[field.name]
                logs += self.normals[field.name].log_density(values).T
                informed |= ~np.isnan(values)
        logs += self.bias[:, None]
        return Scores(logs.T, informed)

    def _note_informed(
        self, field: str, matrix: Matrix, found: Array, plain: Array, informed: Array
    ) -> None:
        """Any known feature informs a mail or a row, but only a word does a plain text."""
        known = found < len(self.totals.counts[field].keys)
        if not plain.all():
            knowing = matrix.documents[known.repeat(matrix.uses)]
            informed[knowing[~plain[knowing]]] = True
        if field in self.punctuation and plain.any():
            marks = self.punctuation[field]
            known &= marks.take(marks.searchsorted(found)) != found
            informed[matrix.documents[known.repeat(matrix.uses)]] = True


def estimator(field: Field, counted: Totals, alpha: float) -> Multinomial:
    counts = counted.counts[field.name]
    totals = counts.totals(len(counted.labels))
    return COUNTING[field.variant](totals, counted.documents, len(counts.keys), alpha)


def _log_priors(counted: Totals) -> Array:
    priors: Array = np.log(counted.documents / max(counted.documents.sum(), 1))
    return priors


def _bias(settings: Settings, counted: Totals, tuning: Tuning) -> Array:
    if not traits(settings.text).has_prior:
        return np.array([tuning.biases.get(label, 0.0) for label in counted.labels])
    return _log_priors(counted)


def _punctuation(counts: Counts) -> Array:
    """Sorted, and ending with the number of an unknown feature."""
    short = where(counts.names.lengths <= len("😀\n".encode()))
    names = counts.names.take(short).tolist()
    marks = [len(name) == 1 and not is_word(name) for name in names]
    return np.append(short[np.array(marks, bool)], len(counts.keys))
