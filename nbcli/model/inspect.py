"""What a model has learned, as plain data."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from nbcli.arrays import Array, Strings, owners, sums, where
from nbcli.bayes.bins import binned
from nbcli.bayes.rounding import EMPTY, number_keys, numbers_of, spelled
from nbcli.features.categories import category_name
from nbcli.features.folding import without_accents
from nbcli.features.registry import NUMBER
from nbcli.features.tokens import as_feature
from nbcli.hashing import keys_of
from nbcli.model.model import Model
from nbcli.settings import Field, column_key
from nbcli.tables.numbers import parse_numbers

_MOST_VALUES = 50
_RANGES = 6
_CATEGORIES = ("category", "cell")
_EMPTY = "(empty)"


def inspect(model: Model, tokens: Sequence[str] = (), *, top: int = 10) -> dict[str, Any]:
    """Return a summary of a model or, given tokens, their counts and smoothed probabilities."""
    fields = model.settings.fields
    numeric = [field for field in fields if field.extractor in (NUMBER, "value")]
    summary = {
        "variant": model.variant,
        "alpha": model.tuning.alpha if model.has_alpha else None,
        "documents": model.documents,
        "counted": model.counted,
        "unlabelled": model.pool_weights.documents if model.pool_weights else 0,
        "vocabulary": model.vocabulary,
        "priors": model.by_label(model.totals.documents / max(sum(model.counted.values()), 1)),
    }
    if tokens:
        named = set(map(column_key, tokens))
        numeric = [field for field in numeric if column_key(field.column or "") in named]
    numbers = {
        "numbers": {field.column: _moments(model, field) for field in numeric},
        "ranges": {
            field.column: _ranges(model, field) for field in numeric if field.extractor == "value"
        },
    }
    if tokens:
        entries = [entry for token in tokens for entry in _look_up(model, token)]
        return summary | numbers | {"tokens": entries}
    return summary | {
        "settings": msgspec.to_builtins(model.settings),
        "tuned_on": model.tuning.documents,
        "importance": dict(sorted(model.tuning.importance.items(), key=lambda pair: -pair[1])),
        "fields": {field.name: _field(model, field) for field in fields},
        "top_tokens": _top_tokens(model, top),
        **numbers,
        "categories": {
            field.column: _categories(model, field, top)
            for field in fields
            if field.extractor in _CATEGORIES
        },
    }


def _field(model: Model, field: Field) -> dict[str, Any]:
    table = model.tables.get(field.name)
    return {
        "variant": field.variant,
        "vocabulary": len(table.keys) if table else 0,
        "weight": model.tuning.weights.get(field.name, 1.0),
    }


def _moments(model: Model, field: Field) -> dict[str, Any]:
    """Return each class's number of values, with their mean and standard deviation."""
    if moments := model.totals.moments.get(field.name):
        found = [(m.n, m.mean, m.variance**0.5) if m.n else (0, None, None) for m in moments]
    else:
        table, classes = model.tables[field.name], len(model.labels)
        values, labels = numbers_of(table.keys).repeat(table.rows.sizes), table.rows.labels
        counts, values = table.rows.values * ~np.isnan(values), np.nan_to_num(values)
        sizes = sums(labels, counts, classes)
        means = sums(labels, counts * values, classes) / sizes.clip(1)
        spreads = sums(labels, counts * (values - means[labels]) ** 2, classes) / sizes.clip(1)
        columns = zip(sizes.tolist(), means.tolist(), np.sqrt(spreads).tolist(), strict=True)
        found = [(int(n), mean, sd) if n else (0, None, None) for n, mean, sd in columns]
    return {
        label: {"n": n, "mean": mean, "sd": sd}
        for label, (n, mean, sd) in zip(model.labels, found, strict=True)
    }


def _ranges(model: Model, field: Field) -> dict[str, dict[str, int]]:
    """Count the rows of each class in a few ranges of a number, and with an empty cell."""
    values, classes = model.tables[field.name], len(model.labels)
    ranges = binned(values, classes, bins=_RANGES, reach=0)
    found = dict(zip(ranges.names.tolist(), ranges.rows.dense(classes), strict=True))
    [found[_EMPTY]] = values.lookup(np.array([EMPTY]), classes)
    return {name: model.by_label(rows.astype(int)) for name, rows in found.items() if rows.any()}


def _categories(model: Model, field: Field, top: int) -> dict[str, Any]:
    """Return the probabilities of a column's commonest values."""
    table = model.tables[field.name]
    totals = table.rows.pooled()
    names = table.names.take((-totals).argsort(kind="stable")[:top]).tolist()
    return {name or _EMPTY: _entry(model, field, name)["probabilities"] for name in names}


def _look_up(model: Model, token: str) -> list[dict[str, Any]]:
    """Return an entry for each field that knows a token or, if none does, an unseen one's entry.

    A cell may be given as COLUMN=VALUE, and the name of a column of categories stands for them all.
    """
    entries, as_written = [], " ".join(token.encode(errors="replace").decode().split())
    column, equals, value = as_written.partition("=")
    if model.settings.ignores_accents:
        token, as_written, value = map(without_accents, (token, as_written, value))
    for field in model.settings.fields:
        is_named = column_key(column) == column_key(field.column or "")
        if field.extractor in _CATEGORIES:
            values = [value if is_named else as_written]
            if is_named and not equals:
                values = list(_categories(model, field, _MOST_VALUES))
            entries += [_entry(model, field, category_name(cell)) for cell in values]
        elif field.extractor in ("value", "size") and is_named and equals:
            entries += _number_entries(model, field, value)
        elif _reads_text(model, field) and as_written:
            folded = as_feature(token, textbook=model.estimator(field).is_textbook)
            literal = _entry(model, field, as_written)
            entries.append(
                literal if literal["known"] or not folded else _entry(model, field, folded)
            )
    entries.sort(key=lambda entry: not entry["field"].endswith("words"))
    return [entry for entry in entries if entry["known"]] or entries[:1]


def _number_entries(model: Model, field: Field, written: str) -> list[dict[str, Any]]:
    """Return the entry of a number's exact value, or of its range."""
    [column] = (column for column in model.settings.columns if column.name == field.column)
    key = number_keys(parse_numbers([written], ".", column.unit), column.digits)
    table = model.tables[field.name]
    if not table.are_ranges:
        return [_entry(model, field, spelled(key)[0], key)] if field.extractor == "value" else []
    rows = table.find(key)
    names = model.tokens(field, rows[rows < len(table.keys)])
    return [_entry(model, field, name, key) for name in names]


def _reads_text(model: Model, field: Field) -> bool:
    """Say whether a field is of text. A category's words would only repeat its cells."""
    kinds = (column.kind for column in model.settings.columns if column.name == field.column)
    return next(kinds, "text") == "text"


def _entry(model: Model, field: Field, name: str, key: Array | None = None) -> dict[str, Any]:
    classes = len(model.labels)
    key = keys_of(Strings.of([name])) if key is None else key
    [counts] = model.tables[field.name].lookup(key, classes)
    probabilities = model.estimator(field).probabilities(counts, np.arange(classes))
    with np.errstate(divide="ignore"):
        logs = np.log(probabilities)
    return {
        "token": name,
        "field": field.name,
        "known": bool(counts.any()),
        "counts": model.by_label(counts),
        "probabilities": model.by_label(probabilities),
        "log_probabilities": model.by_label(logs),
    }


def _top_tokens(model: Model, top: int) -> dict[str, list[dict[str, Any]]]:
    """Return, for each class, the words that are most times likelier in it than in the rest."""
    found: dict[str, list[dict[str, Any]]] = {label: [] for label in model.labels}
    for field in model.settings.fields:
        if field.holds_words and _reads_text(model, field):
            for label, token, count, ratio in _telling(model, field, top):
                entry = {"token": token, "field": field.name, "count": count, "ratio": ratio}
                found[model.labels[label]].append(entry)
    return {
        label: sorted(entries, key=lambda entry: (-entry["ratio"], entry["token"]))[:top]
        for label, entries in found.items()
    }


def _telling(model: Model, field: Field, top: int) -> list[tuple[int, str, float, float]]:
    """Return the class, token, count and ratio of a field's most telling features.

    Ratios are worked out for each distinct row of counts, then traced to their tokens.
    """
    profile, rows = model.tables.profiles_of(field.name)
    totals = model.estimator(field).totals
    row = owners(rows.sizes)
    elsewhere = sums(row, rows.values, len(rows.sizes))[row] - rows.values
    # One is added to a count and in proportion to the rest, whatever alpha is, so that a word
    # seen once never leads.
    others = (totals.sum() - totals).clip(1)[rows.labels]
    scaled = elsewhere * (totals[rows.labels] / others)
    ratios = (rows.values + 1) / (scaled + 1)

    wanted = np.zeros(len(rows.sizes) + 1, bool)
    wanted[row[_best(rows.labels, ratios, top)]] = True
    features = where(wanted.take(profile))
    entries, sizes = rows.entries(profile[features])
    best = _best(rows.labels[entries], ratios[entries], top)
    entries, tokens = entries[best], model.tokens(field, features.repeat(sizes)[best])
    labels, counts = rows.labels[entries].tolist(), rows.values[entries].tolist()
    return list(zip(labels, tokens, counts, ratios[entries].tolist(), strict=True))


def _best(labels: Array, ratios: Array, top: int) -> Array:
    """Return the indices of each label's highest ratios above 1."""
    order = where(ratios > 1)
    order = order[np.lexsort((-ratios[order], labels[order]))]
    ranks = np.arange(len(order)) - labels[order].searchsorted(labels[order])
    best: Array = order[ranks < top]
    return best
