"""A trained model never changes: learning makes a new one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from nbcli import limits
from nbcli.arrays import Array, Strings, ranges, where
from nbcli.bayes import gaussian
from nbcli.bayes.bins import binned
from nbcli.bayes.count_table import CountTable
from nbcli.bayes.counts import Counts, including
from nbcli.bayes.expectation import PoolWeights
from nbcli.bayes.gaussian import Moment, Normals
from nbcli.bayes.matrix import Features, Matrices
from nbcli.bayes.multinomial import Multinomial
from nbcli.bayes.rounding import spelled
from nbcli.bayes.scoring import Scales, Weights
from nbcli.bayes.variants import COUNTING, traits
from nbcli.features.categories import count_names
from nbcli.features.folding import is_word
from nbcli.features.registry import COUNTS
from nbcli.model.counts import Totals
from nbcli.model.memory import Memory
from nbcli.model.pool import Pool
from nbcli.settings import RANGES, Field, Settings

_SCORES_AT_ONCE = 1 << 18
# A known cell says something. Known words may not, if they are in every row, like "card payment".
_LEAST_SPREADS = {"cell": 1e-9, "whole": 1e-9, "words": 0.1}
_MOST_SILENCE = 1 / 3  # of the columns' importance
_LEAST_POOL_SPREAD = 1.0  # of a document's evidence, for the pool alone to give a verdict
_Scalar = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100)]


class Tuning(msgspec.Struct, frozen=True):
    """These are the scalars that training chose."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=limits.MOST_ALPHA)]
    weights: dict[str, _Scalar] = {}  # by weighted field; 1 if missing
    biases: dict[str, _Scalar] = {}  # by label; 0 if missing
    documents: int = 0  # the model's size when they were fitted; 0 if they never were
    importance: dict[str, float] = {}  # by column: its share of a table model's evidence


class Scores(NamedTuple):
    logs: Array  # (documents, classes)
    informed: Array  # (documents,): whether the model knew anything in it


class FieldScores(NamedTuple):
    """This is what some of a model's fields make of a batch."""

    fields: list[Field]
    matrices: Matrices  # under the names of the fields that score them
    found: Array  # (features,): their numbers in the model's table
    sums: Array  # (classes, fields, documents)
    factors: Array  # (fields, documents): what each sum is multiplied by


class Model(msgspec.Struct, frozen=True, eq=False):
    settings: Settings
    totals: Totals
    tuning: Tuning
    memory: Array  # an encoded `Memory`, which classifying has no need to parse
    # The rest derives from the above.
    tables: CountTable  # what each field is scored from
    feature_weights: Weights
    scales: Scales
    normals: dict[str, Normals]
    punctuation: Array  # sorted: the "words" that are only marks, then an unknown feature
    bias: Array
    uncounted: dict[str, int] = {}  # by label: documents that were learned but not counted
    pool: Pool = msgspec.field(default_factory=Pool.empty)
    pool_weights: PoolWeights | None = None

    @classmethod
    def estimate(
        cls, settings: Settings, counted: Totals, tuning: Tuning, memory: bytes = b"{}"
    ) -> "Model":
        nothing = [Moment()] * len(counted.labels)
        moments = {
            field.name: counted.moments.get(field.name, nothing)
            for field in settings.fields
            if field.variant == "gaussian"
        }
        counted = counted._replace(counts=_counts_of(settings, counted), moments=moments)
        tables = tables_of(settings, counted)
        by_name = {field.name: field for field in settings.fields}
        fields = [by_name[name] for name in tables]
        kinds = [COUNTING[field.variant] for field in fields]
        weights = [tuning.weights.get(name, 1.0) for name in tables]
        biases = {label: tuning.biases[label] for label in counted.labels if label in tuning.biases}
        bias = np.array([biases.get(label, 0.0) for label in counted.labels])
        return cls(
            settings,
            counted,
            msgspec.structs.replace(tuning, biases=biases),
            np.frombuffer(memory, np.uint8),
            tables,
            Weights.of(tables, kinds, counted.documents, tuning.alpha),
            Scales.of(kinds, weights, [field.cap for field in fields]),
            gaussian.estimate(moments, shared_floor=settings.variant == "gaussian"),
            _punctuation(tables, [field.name for field in fields if field.holds_words]),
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
        """Say how many documents of each class were learned, whether or not they were counted."""
        return dict(sorted((Counter(self.counted) + Counter(self.uncounted)).items()))

    @property
    def counted(self) -> dict[str, int]:
        return self.by_label(self.totals.documents)

    @property
    def vocabulary(self) -> int:
        return len(self.tables.feature_keys)

    @property
    def has_alpha(self) -> bool:
        """Say whether smoothing matters to anything that it was trained to read."""
        return bool(self.settings.text if self.variant == "tabular" else self.tables)

    @property
    def batch_documents(self) -> int:
        """With many classes a batch is smaller, so that its scores take no more memory."""
        return min(limits.BATCH_DOCUMENTS, _SCORES_AT_ONCE // max(len(self.labels), 1))

    def by_label(self, values: Array) -> dict[str, Any]:
        return dict(zip(self.labels, values.tolist(), strict=True))

    def for_scoring(self) -> "Model":
        """Return the model without the bulk that `score` never reads. The rest is shared."""
        if not self.totals.counts and not len(self.memory):
            return self
        profiles = self.tables.profiles._replace(values=np.zeros(0))
        tables = replace(self.tables, profiles=profiles, names=Strings.of([]))
        bare = Totals.empty(self.labels)._replace(documents=self.totals.documents)
        return msgspec.structs.replace(
            self, totals=bare, memory=self.memory[:0], pool=Pool.empty(), tables=tables
        )

    def with_pool(self, pool: Pool, weights: PoolWeights | None) -> "Model":
        """Return a model that was just estimated, with its pool and what that taught."""
        model = msgspec.structs.replace(self, pool=pool, pool_weights=weights)
        if not weights:
            return model
        scales = self.scales._replace(weights=weights.scale * self.scales.weights)
        bias = weights.scale * self.bias + weights.bias
        return msgspec.structs.replace(model, scales=scales, bias=bias)

    def remembering(self, memory: Memory) -> "Model":
        encoded = np.frombuffer(memory.encode(), np.uint8)
        return msgspec.structs.replace(self, memory=encoded, uncounted=memory.sizes("uncounted"))

    def remembered(self) -> Memory:
        return Memory.decode(self.memory.tobytes())

    def estimator(self, field: Field) -> Multinomial:
        totals, features = self.feature_weights.totals, self.tables.slices[field.name]
        return COUNTING[field.variant](
            totals[self.tables.numbers[field.name]],
            self.totals.documents,
            features.stop - features.start,
            self.tuning.alpha,
        )

    def tokens(self, field: Field, rows: Array) -> list[str]:
        """Return the names of some of a field's features. A number's key is its name."""
        features = rows + self.tables.slices[field.name].start
        if field.extractor == "value":
            return spelled(self.tables.feature_keys[features])
        return self.tables.names.take(features).tolist()

    def score(self, features: Features) -> Scores:
        logs = self.feature_weights.blank_scores(features.size)
        informed = np.zeros(features.size, bool)
        speaking: dict[str, Array] = {}
        for part in self.field_scores(features):
            # One field at a time, so that rounding does not depend on the size of the batch.
            for terms in (part.sums * part.factors).swapaxes(0, 1):
                logs += terms
            self._note_informed(part, features.plain, informed)
            self._note_speaking(part, speaking)
        # The other columns were weighed beside the silent ones, and are too sure without them.
        silence = sum(self.tuning.importance[column] * ~rows for column, rows in speaking.items())
        informed &= silence <= _MOST_SILENCE
        if self.pool_weights:
            logs += (evidence := self.pool_weights.evidence(features))
            informed |= np.ptp(evidence, axis=0) > _LEAST_POOL_SPREAD
        for field, normals in self.normals.items() if features.size else ():
            logs += normals.log_density(features.numbers[field]).T
            informed |= ~np.isnan(features.numbers[field])
        logs += self.bias[:, None]
        return Scores(logs.T, informed)

    def field_scores(self, features: Features) -> Iterator[FieldScores]:
        """Score the fields that count features, as many at once as a bounded memory allows."""
        if not (self.labels and features.size):
            return
        by_name = {field.name: field for field in self.settings.fields}
        fields = [by_name[name] for name in self.tables]
        fields = [field for field in fields if field.counted_as in features.matrices]
        step = max(_SCORES_AT_ONCE // (features.size * len(self.labels)), 1)
        for first in range(0, len(fields), step):
            some = fields[first : first + step]
            matrices = features.matrices.picked({field.name: field.counted_as for field in some})
            found = self.tables.find(matrices)
            sums, lengths = self.feature_weights.score(self.tables, matrices, found, features.size)
            numbers = np.array([self.tables.numbers[field.name] for field in some])
            factors = self.scales.factors(numbers, sums, lengths)
            yield FieldScores(some, matrices, found, sums, factors)

    def _note_informed(self, part: FieldScores, plain: Array, informed: Array) -> None:
        """Any known feature informs a mail or a row, but only a word does a plain text."""
        for field in part.fields if plain.any() else ():
            if field.holds_words:
                matrix = part.matrices[field.name]
                found = part.found[part.matrices.slices[field.name]]
                is_word = self.punctuation.take(self.punctuation.searchsorted(found)) != found
                informed[matrix.documents[is_word.repeat(matrix.uses)]] = True
        for name, features in part.matrices.slices.items():
            if (informed | plain).all():
                return
            matrix = part.matrices[name]
            known = part.found[features] < len(self.tables.feature_keys)
            knowing = matrix.documents[known.repeat(matrix.uses)]
            informed[knowing[~plain[knowing]]] = True

    def _note_speaking(self, part: FieldScores, speaking: dict[str, Array]) -> None:
        """Note, for each column of words, the rows whose cell or words favour any class."""
        for place, field in enumerate(part.fields) if self.tuning.importance else ():
            column, least = field.column or "", _LEAST_SPREADS.get(field.extractor)
            if least and column in self.tuning.importance:
                spreads = np.ptp(part.sums[:, place], axis=0)
                speaking[column] = speaking.get(column, False) | (spreads > least)


def tables_of(settings: Settings, counted: Totals) -> CountTable:
    """Return, for each field that counts features, those that it scores by."""
    counts, derived = _counts_of(settings, counted), {}
    for field in settings.fields:
        if field.extractor in RANGES:
            reach = RANGES[field.extractor]
            derived[field.name] = binned(counts[field.counted_as], len(counted.labels), reach)
            derived[field.name] = derived[field.name]._replace(are_ranges=True)  # even if empty
        elif field.extractor == COUNTS and counted.labels:
            derived[field.name] = including(counts[field.name], count_names(settings.columns))
    return CountTable.of({**counts, **derived}) if derived else counts


def estimator(field: Field, counts: Counts, counted: Totals, alpha: float) -> Multinomial:
    totals = counts.totals(len(counted.labels))
    return COUNTING[field.variant](totals, counted.documents, len(counts.keys), alpha)


def _counts_of(settings: Settings, counted: Totals) -> CountTable:
    fields = (field.counted_as for field in settings.fields if field.variant != "gaussian")
    return counted.counts.only(fields)


def _punctuation(tables: CountTable, fields: list[str]) -> Array:
    features = ranges(*tables.places(fields))
    names = tables.names.take(features).trimmed()
    is_wide = names.data.take(names.starts) > 127
    short = where(names.lengths <= np.where(is_wide, len("😀\n".encode()), len("!\n")))
    marks = [len(name) == 1 and not is_word(name) for name in names.take(short).tolist()]
    return np.append(features[short[np.array(marks, bool)]], len(tables.feature_keys))
