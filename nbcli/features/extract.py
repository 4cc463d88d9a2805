"""A batch of documents to the features that a model's settings ask for."""

import numpy as np

from nbcli.arrays import Array, widths
from nbcli.batch import Batch, Cells
from nbcli.bayes.matrix import Features, Matrices
from nbcli.features.categories import counted_tokens
from nbcli.features.occurrences import as_matrices
from nbcli.features.registry import COUNTS, EXTRACTORS, NUMBER
from nbcli.features.view import View
from nbcli.hashing import mix
from nbcli.settings import Settings


def extract(batch: Batch, settings: Settings, *, named: bool = False) -> Features:
    """Return a batch's features. `named` keeps their text, which only counting needs."""
    size, counted = len(batch.sources), settings.features != "binary"
    plain = (
        np.array([not head for head in batch.heads])
        if batch.heads
        else np.full(size, not batch.table)
    )
    views: dict[str | None, View] = {
        column.name: View(
            batch, batch.columns[column.name], settings.ignores_accents, column.digits
        )
        for column in settings.columns
        if column.name in batch.columns
    }
    views[None] = View(batch, Cells(batch.texts), settings.ignores_accents)
    found, numbers = {}, {}
    for field in settings.fields if size else ():
        view = views.get(field.column)
        if field.extractor == COUNTS:  # which is a model's only field
            matrix = counted_tokens(batch, settings.columns, counted=counted)
            return Features(size, Matrices.of({field.name: matrix}), {}, plain)
        if field.extractor == NUMBER:
            numbers[field.name] = view.numbers if view else np.full(size, np.nan)
        elif view and field.name == field.counted_as:
            extractor = EXTRACTORS[field.extractor]
            if extractor.reads != "mail" or batch.heads:
                found[field.name] = extractor.find(view)
    counted &= settings.text is not None
    return Features(size, as_matrices(found, counted=counted, named=named), numbers, plain)


def digests(features: Features, settings: Settings) -> Array:
    """Return a 64-bit digest of each document's features. Equal digests add equal counts."""
    names = sorted(field.name for field in settings.fields)
    salts = dict(zip(names, mix(np.arange(1, len(names) + 1, dtype=np.uint64)), strict=True))
    matrices = features.matrices
    keys, uses, documents, values, _ = matrices.whole
    salted = np.array([salts[field] for field in matrices], np.uint64)
    terms = mix(salted.repeat(widths(matrices.bounds)) + keys).repeat(uses)
    if values is not None:
        terms *= values.astype(np.uint64)
    total = np.zeros(features.size, np.uint64)
    np.add.at(total, documents, terms)
    for field, numbers in features.numbers.items():
        total += mix(salts[field] + numbers.view(np.uint64))
    return total
