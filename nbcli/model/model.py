"""A trained model. It never changes: learning makes a new one."""

from collections import Counter
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.bayes import gaussian
from nbcli.bayes.bins import binned
from nbcli.bayes.counts import Counts, including, no_counts
from nbcli.bayes.gaussian import Moment, Normals
from nbcli.bayes.matrix import Features, Matrix
from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.rounding import spelled
from nbcli.bayes.scoring import Weights, saturation
from nbcli.bayes.variants import COUNTING, traits
from nbcli.features.folding import is_word
from nbcli.features.quantities import count_names
from nbcli.features.registry import COUNTS
from nbcli.model.counts import Totals
from nbcli.model.memory import Memory
from nbcli.settings import RANGES, Field, Settings

_SCORES_AT_ONCE = 1 << 18
_Scalar = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]


class Tuning(msgspec.Struct, frozen=True):
    """The scalars that training chose."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=limits.MOST_ALPHA)]
    weights: dict[str, _Scalar] = {}  # by weighted field; 1 if missing
    biases: dict[str, _Scalar] = {}  # by label; 0 if missing
    documents: int = 0  # the model's size when they were fitted; 0 if they never were
    importance: dict[str, float] = {}  # by column: its share of a table model's evidence


class Scores(NamedTuple):
    logs: Array  # (documents, classes)
    informed: Array  # (documents,): whether the model knew anything in it


class Model(msgspec.Struct, frozen=True, eq=False):
    settings: Settings
    totals: Totals
    tuning: Tuning
    memory: Array  # an encoded `Memory`, which classifying has no need to parse
    # The rest derives from the above.
    tables: dict[str, Counts]  # what each field is scored from
    weights: dict[str, Weights]
    normals: dict[str, Normals]
    punctuation: dict[str, Array]  # by field: the features that are no word
    bias: Array
    # A model that is textbook only for being tiny keeps the one that will take its place.
    understudy: "Model | None" = None
    uncounted: dict[str, int] = {}  # by label: documents that were learned but not counted

    @classmethod
    def estimate(
        cls, settings: Settings, counted: Totals, tuning: Tuning, memory: bytes = b"{}"
    ) -> "Model":
        counts, moments = {}, {}
        for field in settings.fields:
            if field.variant == "gaussian":
                nothing = [Moment()] * len(counted.labels)
                moments[field.name] = counted.moments.get(field.name, nothing)
            else:
                counts[field.counted_as] = counted.counts.get(field.counted_as) or no_counts()
        counted = counted._replace(counts=counts, moments=moments)
        tables = tables_of(settings, counted)
        biases = {label: tuning.biases[label] for label in counted.labels if label in tuning.biases}
        bias = np.array([biases.get(label, 0.0) for label in counted.labels])
        return cls(
            settings,
            counted,
            msgspec.structs.replace(tuning, biases=biases),
            np.frombuffer(memory, np.uint8),
            tables,
            weights={
                field.name: Weights.of(own, estimator(field, own, counted, tuning.alpha))
                for field in settings.fields
                if (own := tables.get(field.name))
            },
            normals=gaussian.estimate(moments, shared_floor=settings.variant == "gaussian"),
            punctuation={
                f.name: _punctuation(tables[f.name]) for f in settings.fields if f.holds_words
            },
            bias=bias + counted.log_priors if traits(settings.scorer).has_prior else bias,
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
        """How many documents of each class were learned, whether or not they were counted."""
        return dict(sorted((Counter(self.counted) + Counter(self.uncounted)).items()))

    @property
    def counted(self) -> dict[str, int]:
        return self.by_label(self.totals.documents)

    @property
    def vocabulary(self) -> int:
        return sum(len(counts.keys) for counts in self.tables.values())

    @property
    def has_alpha(self) -> bool:
        """Whether smoothing matters to anything that it was trained to read."""
        return bool(self.settings.text if self.variant == "tabular" else self.weights)

    @property
    def batch_documents(self) -> int:
        """With many classes a batch is smaller, so that its scores take no more memory."""
        return min(limits.BATCH_DOCUMENTS, _SCORES_AT_ONCE // max(len(self.labels), 1))

    def by_label(self, values: Array) -> dict[str, Any]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def for_scoring(self) -> "Model":
        """The model without the bulk that `score` never reads. The arrays that stay are shared."""
        empty = no_counts()
        tables = {
            name: empty._replace(keys=own.keys, are_ranges=own.are_ranges)
            for name, own in self.tables.items()
        }
        bare = Totals.empty(self.labels)._replace(documents=self.totals.documents)
        return msgspec.structs.replace(
            self, totals=bare, memory=self.memory[:0], tables=tables, understudy=None
        )

    def remembering(self, memory: Memory) -> "Model":
        encoded = np.frombuffer(memory.encode(), np.uint8)
        return msgspec.structs.replace(self, memory=encoded, uncounted=memory.uncounted())

    def remembered(self) -> Memory:
        return Memory.decode(self.memory.tobytes())

    def estimator(self, field: Field) -> Multinomial:
        return estimator(field, self.tables[field.name], self.totals, self.tuning.alpha)

    def tokens(self, field: Field, rows: Array) -> list[str]:
        """The names of some of a field's features. A number's key is its name."""
        table = self.tables[field.name]
        return (
            spelled(table.keys[rows])
            if field.extractor == "value"
            else table.names.take(rows).tolist()
        )

    def field_scale(self, field: Field, matrix: Matrix, sums: Array) -> Array | float:
        """What a field's sums, (classes, documents), are multiplied by: (documents,)."""
        variant = COUNTING[field.variant]
        if variant.is_textbook:
            return 1.0
        damping = variant.damping(matrix.totals(sums.shape[1]))
        scale: Array = self.tuning.weights.get(field.name, 1.0) * damping
        if field.cap:
            scale *= saturation((sums.max(axis=0) - sums.min(axis=0)) * damping, field.cap)
        return scale

    def score(self, features: Features) -> Scores:
        size = features.size
        logs = np.zeros((len(self.labels), size))
        informed = np.zeros(size, bool)
        for field in self.settings.fields if self.labels else ():
            if matrix := features.matrices.get(field.counted_as):
                found = self.tables[field.name].find(matrix.keys)
                sums = self.weights[field.name].score(matrix, found, size)
                sums *= self.field_scale(field, matrix, sums)
                logs += sums
                if not informed.all():
                    self._note_informed(field.name, matrix, found, features.plain, informed)
            elif field.name in self.normals:
                values = features.numbers[field.name]
                logs += self.normals[field.name].log_density(values).T
                informed |= ~np.isnan(values)
        logs += self.bias[:, None]
        return Scores(logs.T, informed)

    def _note_informed(
        self, field: str, matrix: Matrix, found: Array, plain: Array, informed: Array
    ) -> None:
        """Any known feature informs a mail or a row, but only a word does a plain text."""
        known = found < len(self.tables[field].keys)
        if not plain.all():
            knowing = matrix.documents[known.repeat(matrix.uses)]
            informed[knowing[~plain[knowing]]] = True
        if field in self.punctuation and plain.any():
            marks = self.punctuation[field]
            known &= marks.take(marks.searchsorted(found)) != found
            informed[matrix.documents[known.repeat(matrix.uses)]] = True


def tables_of(settings: Settings, counted: Totals) -> dict[str, Counts]:
    """For each field that counts features, those that it scores by."""
    tables = {}
    for field in settings.fields:
        if counts := counted.counts.get(field.counted_as):
            if field.extractor in RANGES:
                counts = binned(counts, len(counted.labels), RANGES[field.extractor])
            elif field.extractor == COUNTS and counted.labels:
                counts = including(counts, count_names(settings.columns))
            tables[field.name] = counts
    return tables


def estimator(field: Field, counts: Counts, counted: Totals, alpha: float) -> Multinomial:
    totals = counts.totals(len(counted.labels))
    return COUNTING[field.variant](totals, counted.documents, len(counts.keys), alpha)


def _punctuation(counts: Counts) -> Array:
    """Sorted, and ending with the number of an unknown feature."""
    short = where(counts.names.lengths <= len("😀\n".encode()))
    names = counts.names.take(short).tolist()
    marks = [len(name) == 1 and not is_word(name) for name in names]
    return np.append(short[np.array(marks, bool)], len(counts.keys))
