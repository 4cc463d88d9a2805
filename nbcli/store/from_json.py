"""JSON text as a model. Nothing in the text is trusted."""

from collections import defaultdict
from fractions import Fraction
from itertools import count

import msgspec
import numpy as np
from msgspec.structs import replace

from nbcli import limits
from nbcli.arrays import Strings, offsets
from nbcli.bayes import counts as tables
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.gaussian import SCALE, Moment
from nbcli.bayes.rounding import number_keys
from nbcli.bayes.variants import traits
from nbcli.errors import DamagedModelError, ModelError
from nbcli.features.registry import EXTRACTORS, fields_for
from nbcli.hashing import keys_of
from nbcli.model.counts import Totals
from nbcli.model.memory import Memory
from nbcli.model.model import Model
from nbcli.settings import RANGES, UNSURE, Settings, label_key
from nbcli.store.migrate import migrated
from nbcli.store.packing import PackedSample, unpack
from nbcli.store.schema import (
    FORMAT,
    VERSION,
    Count,
    Mass,
    SavedField,
    SavedModel,
    Signature,
    Sums,
    require,
)

_START = b'{"format": "%s"' % FORMAT.encode()
_MALFORMED = (msgspec.MsgspecError, ValueError, RecursionError, OverflowError)


def parse(text: bytes, name: str) -> Model:
    text = text.removeprefix(b"\xef\xbb\xbf")
    ours = _START.startswith(text[: len(_START)])
    try:
        signature = msgspec.json.decode(text, type=Signature)
        if ours := signature.format == FORMAT:
            if signature.version > VERSION:
                raise ModelError(
                    f"{name} is in model format {signature.version}, and this nbcli reads up to "
                    f"format {VERSION}",
                    "upgrade nbcli",
                )
            return _model(msgspec.json.decode(text, type=SavedModel))
    except _MALFORMED as error:
        if ours:
            raise DamagedModelError(
                f"{name} is damaged or cut short ({error}); "
                "restore a copy, or make a new one with nbcli train"
            ) from None
    raise ModelError(
        f"{name} is not an nbcli model", "name one with -m, or make one with nbcli train"
    )


def _model(file: SavedModel) -> Model:
    file = migrated(file)
    settings, labels = file.settings, tuple(sorted(file.counted or file.documents))
    keys = {label_key(label) for label in labels} - {UNSURE, ""}
    require(len(keys) == len(labels) <= limits.CLASSES, "its labels clash")
    require(_is_coherent(settings, file.tuning.alpha), "its settings clash")
    names = sorted(field.name for field in settings.fields)
    require(sorted(file.fields) == names, "its fields do not match its settings")
    documents = np.array([(file.counted or file.documents)[label] for label in labels], np.int64)
    counts: dict[str, Counts] = {}
    moments = {}
    for field in settings.fields:
        name, variant = field.name, field.variant
        table = file.fields.pop(name)
        if variant == "gaussian":
            require(table.classes.keys() == set(labels), f"{name} has other labels")
            moments[name] = [_moment(table.classes[label]) for label in labels]
            continue
        if field.extractor in ("value", *RANGES):
            counts.setdefault(field.counted_as, _rounded(table, labels))
            continue
        counts[name] = _counts(table, labels, settings.features == "tfidf")
        rows = counts[name].rows
        possible = variant != "bernoulli" or (rows.values <= documents[rows.labels]).all()
        require(possible, "a word is in more documents than its class has")
    memory = Memory.decode(file.memory)
    memory.check(labels)
    sample = unpack(msgspec.json.decode(file.sample, type=PackedSample), labels, moments)
    counted_fields = {
        f.name for f in settings.fields if f.holds_words and settings.features != "binary"
    }
    require(
        all(
            (own.values is not None) == (name in counted_fields)
            for name, own in sample.features.matrices.items()
        ),
        "its sample is of other features",
    )
    counted = Totals(labels, documents, counts, moments, sample, file.mails)
    model = Model.estimate(settings, counted, file.tuning).remembering(memory)
    return replace(model, understudy=file.understudy and _model(file.understudy))


def _is_coherent(settings: Settings, alpha: float) -> bool:
    kinds = {column.kind for column in settings.columns}
    if settings.by_column and (not kinds or bool(kinds & {"text", "count"}) != bool(settings.text)):
        return False
    if settings.features != "binary" and not traits(settings.scorer).counts_repeats:
        return False
    if "count" in kinds and (len(kinds) > 1 or not traits(settings.variant).is_textbook):
        return False
    named = dict.fromkeys(own.extractor for own in settings.fields if own.extractor in EXTRACTORS)
    names = [name for name in named if EXTRACTORS[name].reads != "cells"]
    uncapped = sorted((replace(own, cap=None) for own in settings.fields), key=str)
    if not uncapped or uncapped != sorted(fields_for(settings, names), key=str):
        return False
    return alpha >= limits.LEAST_ALPHA or (alpha == 0 and traits(settings.scorer).takes_zero_alpha)


def _counts(table: SavedField, labels: tuple[str, ...], is_tfidf: bool) -> Counts:
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    profile = np.fromiter(map(numbers.__getitem__, map(bytes, table.tokens.values())), np.intp)
    shape = (
        list[dict[str, tuple[Mass, object]]] if is_tfidf else list[dict[str, tuple[Count, object]]]
    )
    distinct: list[dict[str, tuple[float, object]]]
    distinct = msgspec.json.decode(b"[%s]" % b",".join(numbers), type=shape)
    require(all(distinct), "a token has no counts")
    classes = defaultdict(lambda: -1, {label: number for number, label in enumerate(labels)})
    columns = np.array([classes[label] for row in distinct for label in row], np.intp)
    require((columns >= 0).all(), "a token is counted under an unknown label")
    values = np.array(
        [cell[0] for row in distinct for cell in row.values()], float if is_tfidf else np.int64
    )
    rows = Rows(
        offsets(np.fromiter(map(len, distinct), np.intp)), columns.astype(np.uint16), values
    )
    names = Strings.of(list(table.tokens))
    plain = len(names.starts) == len(profile) == np.count_nonzero(names.data < ord(" "))
    require(plain, "a token holds a control character")
    counts = tables.in_order(Counts(keys_of(names), rows.take(profile), names))
    if not is_tfidf:
        return counts
    require(table.frequencies.keys() == table.tokens.keys(), "a token has no frequency")
    frequencies = [table.frequencies[name] for name in counts.names.tolist()]
    return counts._replace(frequencies=np.array(frequencies, np.int64))


def _rounded(table: SavedField, labels: tuple[str, ...]) -> Counts:
    parts = [tables.no_counts()]
    for label, own in table.numbers.items():
        require(
            len(own.values) == len(own.counts), "a column has more values than counts, or fewer"
        )
        size, number = len(own.values), np.uint16(labels.index(label))
        rows = Rows(np.arange(size + 1), np.full(size, number), np.array(own.counts, np.int64))
        parts.append(Counts(number_keys(np.array(own.values, float)), rows, Strings.blank(size)))
    return tables.add(parts)


def _moment(sums: Sums) -> Moment:
    total, squares = Fraction(sums.sum), Fraction(sums.squares)
    require(total**2 <= sums.n * squares <= sums.n**2 * 10**301, "a column's sums are impossible")
    return Moment(sums.n, int(total * (1 << SCALE)), int(squares * (1 << 2 * SCALE)))
