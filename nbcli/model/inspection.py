"""What a model has learned, as plain data."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from nbcli.arrays import Array, Strings, owners, sums, where
from nbcli.features.categories import category_name
from nbcli.features.tokens import as_feature
from nbcli.hashing import keys_of
from nbcli.model.trained import Model
from nbcli.settings import Field, column_key

_MOST_VALUES = 50


def inspect(model: Model, tokens: Sequence[str] = (), *, top: int = 10) -> dict[str, Any]:
    """A summary of a model or, given tokens, their counts and smoothed probabilities."""
    fields, tables = model.settings.fields, model.totals.counts
    summary = {
        "variant": model.variant,
        "alpha": model.tuning.alpha if tables else None,
        "documents": model.documents,
        "vocabulary": model.vocabulary,
        "priors": model.by_label(model.totals.documents / max(sum(model.documents.values()), 1)),
    }
    if tokens:
        return summary | {
            "numbers": {
                name: _moments(model, name)
                for name in model.totals.moments
                if column_key(name) in map(column_key, tokens)
            },
            "tokens": [entry for token in tokens for entry in _look_up(model, token)],
        }
    return summary | {
        "settings": msgspec.to_builtins(model.settings),
        "tuned_on": model.tuning.documents,
        "fields": {field.name: _field(model, field) for field in fields},
        "top_tokens": _top_tokens(model, top),
        "numbers": {name: _moments(model, name) for name in model.totals.moments},
        "categories": {
            field.name: _categories(model, field, top)
            for field in fields
            if field.variant == "categorical"
        },
    }


def _field(model: Model, field: Field) -> dict[str, Any]:
    table = model.totals.counts.get(field.name)
    return {
        "variant": field.variant,
        "vocabulary": len(table.keys) if table else 0,
        "weight": model.tuning.weights.get(field.name, 1.0),
    }


def _moments(model: Model, column: str) -> dict[str, Any]:
    return {
        label: {
            "n": n,
            "mean": moment.mean if n else None,
            "sd": moment.variance**0.5 if n else None,
        }
        for label, moment in zip(model.labels, model.totals.moments[column], strict=True)
        for n in [moment.n]
    }


def _categories(model: Model, field: Field, top: int) -> dict[str, Any]:
    """The commonest values' probabilities."""
    table = model.totals.counts[field.name]
    totals = sums(owners(table.rows.sizes), table.rows.values, len(table.keys))
    names = table.names.take((-totals).argsort(kind="stable")[:top]).tolist()
    return {name: _entry(model, field, name)["probabilities"] for name in names}


def _look_up(model: Model, token: str) -> list[dict[str, Any]]:
    """An entry for each field that knows the token. If none does, what an unseen one gets.

    A category may be given as COLUMN=VALUE, and a column's name stands for its values.
    """
    entries, as_written = [], " ".join(token.encode(errors="replace").decode().split())
    for field in model.settings.fields:
        if field.variant == "categorical":
            column, _, value = as_written.partition("=")
            if column_key(column) != column_key(field.name):
                values = [as_written]
            else:
                values = [value] if value else list(_categories(model, field, _MOST_VALUES))
            entries += [_entry(model, field, category_name(value)) for value in values]
        elif field.variant != "gaussian":
            folded = _entry(
                model, field, as_feature(token, textbook=model.estimator(field).is_textbook)
            )
            literal = _entry(model, field, as_written)
            entries.append(literal if literal["known"] or not folded["token"] else folded)
    entries.sort(key=lambda entry: not entry["field"].endswith("words"))
    return [entry for entry in entries if entry["known"]] or entries[:1]


def _entry(model: Model, field: Field, name: str) -> dict[str, Any]:
    classes = len(model.labels)
    [counts] = model.totals.counts[field.name].lookup(keys_of(Strings.of([name])), classes)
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
    """For each class, the words that are most times likelier in it than in the rest."""
    found: dict[str, list[dict[str, Any]]] = {label: [] for label in model.labels}
    for field in model.settings.fields:
        if field.holds_words:
            for label, token, count, ratio in _telling(model, field, top):
                entry = {"token": token, "field": field.name, "count": count, "ratio": ratio}
                found[model.labels[label]].append(entry)
    return {
        label: sorted(entries, key=lambda entry: (-entry["ratio"], entry["token"]))[:top]
        for label, entries in found.items()
    }


def _telling(model: Model, field: Field, top: int) -> list[tuple[int, str, float, float]]:
    """Ratios are worked out for each distinct row of counts, then traced to their tokens."""
    weights, table = model.weights[field.name], model.totals.counts[field.name]
    rows, totals = weights.profiles, table.totals(len(model.labels))
    row = owners(rows.sizes)
    elsewhere = sums(row, rows.values, len(rows.sizes))[row] - rows.values
    # One is added to a count and in proportion to the rest, whatever alpha is, so that a word
    # seen once never leads.
    others = (totals.sum() - totals).clip(1)[rows.labels]
    scaled = elsewhere * (totals[rows.labels] / others)
    ratios = (rows.values + 1) / (scaled + 1)

    wanted = np.zeros(len(rows.sizes) + 1, bool)
    wanted[row[_best(rows.labels, ratios, top)]] = True
    features = where(wanted.take(weights.profile))
    entries, sizes = rows.entries(weights.profile[features])
    best = _best(rows.labels[entries], ratios[entries], top)
    entries, tokens = entries[best], table.names.take(features.repeat(sizes)[best]).tolist()
    labels, counts = rows.labels[entries].tolist(), rows.values[entries].tolist()
    return list(zip(labels, tokens, counts, ratios[entries].tolist(), strict=True))


def _best(labels: Array, ratios: Array, top: int) -> Array:
    """The indices of each label's highest ratios above 1."""
    order = where(ratios > 1)
    order = order[np.lexsort((-ratios[order], labels[order]))]
    ranks = np.arange(len(order)) - labels[order].searchsorted(labels[order])
    best: Array = order[ranks < top]
    return best
