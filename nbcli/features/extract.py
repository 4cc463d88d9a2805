"""A batch of documents to the features that a model's settings ask for."""

import numpy as np

from nbcli.arrays import Array
from nbcli.batch import Batch, Cells
from nbcli.bayes.matrix import Features, Matrix
from nbcli.features.occurrences import as_matrix
from nbcli.features.quantities import counted_tokens
from nbcli.features.registry import COUNTS, EXTRACTORS, NUMBER
from nbcli.features.view import View
from nbcli.hashing import mix
from nbcli.settings import Settings


def extract(batch: Batch, settings: Settings, *, named: bool = False) -> Features:
    """`named` keeps each feature's text, which counting needs and scoring does not."""
    size = len(batch.sources)
    plain = (
        np.array([not own for own in batch.heads])
        if batch.heads
        else np.full(size, not batch.table)
    )
    features = Features(size, {}, {}, plain)
    views: dict[str | None, View] = {
        column.name: View(batch, batch.columns[column.name], column.digits)
        for column in settings.columns
        if column.name in batch.columns
    }
    views[None] = View(batch, Cells(batch.texts))
    counted = settings.features != "binary"
    for field in settings.fields if size else ():
        view = views.get(field.column)
        if field.extractor == NUMBER:
            features.numbers[field.name] = view.numbers if view else np.full(size, np.nan)
        elif field.extractor == COUNTS:
            features.matrices[field.name] = counted_tokens(batch, settings.columns, counted=counted)
        elif view and field.name == field.counted_as:
            reads, find, *_ = EXTRACTORS[field.extractor]
            found = find(view) if reads != "mail" or batch.heads else []
            if isinstance(found, Matrix):
                features.matrices[field.name] = found
            elif found:
                matrix = as_matrix(found, counted=counted and reads == "text", named=named)
                features.matrices[field.name] = matrix
    return features


def digests(features: Features, settings: Settings) -> Array:
    """A 64-bit digest of each document's features. Equal digests add equal counts."""
    total = np.zeros(features.size, np.uint64)
    salts = mix(np.arange(1, len(settings.fields) + 1, dtype=np.uint64))
    for salt, name in zip(salts, sorted(field.name for field in settings.fields), strict=True):
        if matrix := features.matrices.get(name):
            terms = mix(salt + matrix.keys).repeat(matrix.uses)
            if matrix.values is not None:
                terms *= matrix.values.astype(np.uint64)
            np.add.at(total, matrix.documents, terms)
        elif name in features.numbers:
            total += mix(salt + features.numbers[name].view(np.uint64))
    return total
