"""A batch of documents to the features that a model's settings ask for."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array
from nbcli.features.matrix import Features, Occurrences, from_occurrences
from nbcli.features.text import subject_field, textbook_field, weighted_fields
from nbcli.hashing import mix
from nbcli.settings import MAIL_FIELDS, TEXT_FIELDS, Settings
from nbcli.sources.chunks import Batch


def extract(batch: Batch, settings: Settings, *, named: bool = False) -> Features:
    """`named` keeps each feature's text, which counting needs and scoring does not."""
    size = len(batch.sources)
    plain = np.full(size, batch.table is None)
    if batch.heads:
        plain = np.array([not head for head in batch.heads])
    features = Features(size, {}, {}, plain)
    if not size:
        return features
    fields = (
        _by_column(batch, settings, features) if settings.by_column else _as_text(batch, settings)
    )
    counted = settings.text != "weighted" and settings.features != "binary"
    for name, kinds in fields.items():
        features.matrices[name] = from_occurrences(kinds, counted=counted, named=named)
    return features


def digests(features: Features, settings: Settings) -> Array:
    """A 64-bit digest of each document's features. Equal digests add equal counts."""
    total = np.zeros(features.size, np.uint64)
    for number, field in enumerate(sorted(settings.fields)):
        salt = np.full(1, number + 1, np.uint64)
        if matrix := features.matrices.get(field.name):
            terms = mix(mix(salt) + matrix.keys).repeat(matrix.uses)
            if matrix.values is not None:
                terms *= matrix.values.astype(np.uint64)
            np.add.at(total, matrix.documents, terms)
        elif field.name in features.numbers:
            total += mix(mix(salt) + features.numbers[field.name].view(np.uint64))
    return total


def _as_text(batch: Batch, settings: Settings) -> dict[str, list[Occurrences]]:
    fields = _text_fields(batch.texts, settings)
    if batch.heads and settings.text == "weighted":
        from nbcli.features.headers import header_fields

        of_mail = [subject_field(batch.subjects), *header_fields(batch.heads)]
        fields.update(zip(MAIL_FIELDS, of_mail, strict=True))
    return fields


def _by_column(
    batch: Batch, settings: Settings, features: Features
) -> dict[str, list[Occurrences]]:
    """Fill in the numbers and categories, and return the text columns' fields."""
    from nbcli.features.columns import category_field

    fields = {}
    for column in settings.columns:
        blank = np.full(features.size, np.nan) if column.kind == "number" else [""] * features.size
        values = batch.columns[column.name].values if column.name in batch.columns else blank
        if isinstance(values, np.ndarray):
            features.numbers[column.name] = values
        elif column.kind == "category":
            features.matrices[column.name] = category_field(values)
        else:
            for name, kinds in _text_fields(values, settings).items():
                fields[f"{column.name}/{name}"] = kinds
    return fields


def _text_fields(texts: Sequence[str], settings: Settings) -> dict[str, list[Occurrences]]:
    if settings.text == "weighted":
        return dict(zip(TEXT_FIELDS, weighted_fields(texts), strict=True))
    return {"words": textbook_field(texts, settings.ngrams)}
