"""A batch of documents to the features that a model's settings ask for."""

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.matrix import Features
from nbcli.features.occurrences import as_matrix
from nbcli.features.registry import EXTRACTORS
from nbcli.features.view import View
from nbcli.hashing import mix
from nbcli.settings import Settings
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
    views = _views(batch, settings, features)
    for field in settings.fields:
        if view := views.get(field.column):
            extractor = EXTRACTORS[field.extractor]
            if extractor.reads != "mail" or batch.heads:
                counted = settings.features != "binary" and extractor.reads == "text"
                found = extractor.find(view)
                features.matrices[field.name] = as_matrix(found, counted=counted, named=named)
    return features


def digests(features: Features, settings: Settings) -> Array:
    """A 64-bit digest of each document's features. Equal digests add equal counts."""
    total = np.zeros(features.size, np.uint64)
    for number, field in enumerate(sorted(settings.fields, key=lambda field: field.name)):
        salt = np.full(1, number + 1, np.uint64)
        if matrix := features.matrices.get(field.name):
            terms = mix(mix(salt) + matrix.keys).repeat(matrix.uses)
            if matrix.values is not None:
                terms *= matrix.values.astype(np.uint64)
            np.add.at(total, matrix.documents, terms)
        elif field.name in features.numbers:
            total += mix(mix(salt) + features.numbers[field.name].view(np.uint64))
    return total


def _views(batch: Batch, settings: Settings, features: Features) -> dict[str | None, View]:
    if not settings.by_column:
        return {None: View(batch, batch.texts)}
    views: dict[str | None, View] = {}
    for column in settings.columns:
        blank = np.full(features.size, np.nan) if column.kind == "number" else [""] * features.size
        values = batch.columns[column.name].values if column.name in batch.columns else blank
        if isinstance(values, np.ndarray):
            features.numbers[column.name] = values
        else:
            views[column.name] = View(batch, values)
    return views
