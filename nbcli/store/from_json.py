"""A model is read from JSON text. Nothing in the text is trusted."""

import dataclasses
from collections import defaultdict
from fractions import Fraction
from itertools import count

import msgspec
import numpy as np
from msgspec.structs import replace

from nbcli import limits
from nbcli.arrays import Array, Strings, bounds_of, joined
from nbcli.bayes import count_table
from nbcli.bayes.count_table import CountTable
from nbcli.bayes.counts import Rows
from nbcli.bayes.gaussian import SCALE, Moment
from nbcli.bayes.rounding import number_keys
from nbcli.bayes.variants import traits
from nbcli.errors import DamagedModelError, ModelError
from nbcli.features.registry import EXTRACTORS, fields_for
from nbcli.hashing import keys_of
from nbcli.model.counts import Totals
from nbcli.model.memory import Memory
from nbcli.model.model import Model
from nbcli.model.pool import text_fields
from nbcli.settings import RANGES, UNSURE, Settings, label_key
from nbcli.store.migrate import migrated
from nbcli.store.packing import PackedPool, PackedSample, unpack, unpack_pool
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
    tables, moments = [], {}
    for field in settings.fields:
        name, saved = field.name, file.fields.pop(field.name)
        if field.variant == "gaussian":
            require(saved.classes.keys() == set(labels), f"{name} has other labels")
            moments[name] = [_moment(saved.classes[label]) for label in labels]
        elif field.extractor == "value":
            tables.append(_rounded(name, saved, labels))
        elif field.extractor not in RANGES:
            tables.append(_counts(name, saved, labels, settings.features == "tfidf"))
            _, classes, values = tables[-1].profiles
            possible = field.variant != "bernoulli" or (values <= documents[classes]).all()
            require(possible, "a word is in more documents than its class has")
    counts = CountTable.concatenate(tables)
    memory = Memory.decode(file.memory)
    memory.check(dict(zip(labels, documents.tolist(), strict=True)))
    sample = unpack(msgspec.json.decode(file.sample, type=PackedSample), labels, moments)
    is_counted = settings.features != "binary" and settings.text is not None
    matrices = sample.features.matrices
    has_values = matrices.whole.values is not None
    alike = not matrices or (has_values == is_counted and all(name in counts for name in matrices))
    require(alike, "its sample is of other features")
    counted = Totals(labels, documents, counts, moments, sample, file.mails)
    pool, weights = unpack_pool(msgspec.json.decode(file.unlabelled, type=PackedPool), labels)
    taught = weights.vocabulary.keys() if weights else set()
    alike = pool.matrices.keys() <= set(names) and taught <= text_fields(settings).keys()
    require(alike, "its pool is of other features")
    model = Model.estimate(settings, counted, file.tuning).with_pool(pool, weights)
    return model.remembering(memory)


def _is_coherent(settings: Settings, alpha: float) -> bool:
    kinds = {column.kind for column in settings.columns}
    if settings.by_column and (not kinds or bool(kinds & {"text", "count"}) != bool(settings.text)):
        return False
    if settings.features != "binary" and not traits(settings.scorer).counts_repeats:
        return False
    if "count" in kinds and (len(kinds) > 1 or not traits(settings.variant).is_textbook):
        return False
    named = dict.fromkeys(f.extractor for f in settings.fields if f.extractor in EXTRACTORS)
    names = [name for name in named if EXTRACTORS[name].reads != "cells"]
    uncapped = sorted((replace(field, cap=None) for field in settings.fields), key=str)
    if not uncapped or uncapped != sorted(fields_for(settings, names), key=str):
        return False
    return alpha >= limits.LEAST_ALPHA or (alpha == 0 and traits(settings.scorer).takes_zero_alpha)


def _counts(field: str, saved: SavedField, labels: tuple[str, ...], is_tfidf: bool) -> CountTable:
    tokens = msgspec.json.decode(saved.tokens, type=dict[str, msgspec.Raw])
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    profile = np.fromiter(map(numbers.__getitem__, map(bytes, tokens.values())), np.intp)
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
    rows = Rows(bounds_of(distinct), columns.astype(np.uint16), values)
    names = Strings.of(list(tokens))
    plain = len(names.starts) == len(profile) == np.count_nonzero(names.data < ord(" "))
    require(plain, "a token holds a control character")
    table = _in_order(field, keys_of(names), names, rows, profile, len(labels))
    if not is_tfidf:
        return table
    require(saved.frequencies.keys() == tokens.keys(), "a token has no frequency")
    frequencies = [saved.frequencies[name] for name in table.names.tolist()]
    return dataclasses.replace(table, frequencies=np.array(frequencies, np.int64))


def _rounded(field: str, saved: SavedField, labels: tuple[str, ...]) -> CountTable:
    classes = saved.numbers.values()
    is_paired = all(len(numbers.values) == len(numbers.counts) for numbers in classes)
    require(is_paired, "a column has more values than counts, or fewer")
    keys = number_keys(joined([np.array(numbers.values, float) for numbers in classes], float))
    counts = joined([np.array(numbers.counts, np.int64) for numbers in classes], np.int64)
    columns = np.array(list(map(labels.index, saved.numbers)), np.uint16)
    columns = columns.repeat([len(numbers.counts) for numbers in classes])
    rows = Rows(np.arange(len(keys) + 1), columns, counts)
    return _in_order(field, keys, Strings.blank(len(keys)), rows, np.arange(len(keys)), len(labels))


def _in_order(
    field: str, keys: Array, names: Strings, rows: Rows, which: Array, classes: int
) -> CountTable:
    """Make a field's table. Its tokens and classes may come in any order, as after `jq -S`."""
    bounds, row_bounds = np.array([0, len(keys)]), np.array([0, rows.size])
    unsorted = CountTable((field,), bounds, keys, which, rows, row_bounds, names)
    return count_table.add([unsorted], [np.arange(classes)]).packed()


def _moment(sums: Sums) -> Moment:
    total, squares = Fraction(sums.sum), Fraction(sums.squares)
    require(total**2 <= sums.n * squares <= sums.n**2 * 10**301, "a column's sums are impossible")
    return Moment(sums.n, int(total * (1 << SCALE)), int(squares * (1 << 2 * SCALE)))
