"""Places in a batch's text where features occur, and the matrix that they make."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from nbcli.arrays import Array, Phrases, Strings, bounds_of, joined, run_bounds, where
from nbcli.bayes.matrix import Matrices
from nbcli.features.tokens import Spans
from nbcli.hashing import KEY_MASK, follow, hash_names

# Features of one or more tokens. For each token: some spans, and which of them each feature has.
Occurrences = Sequence[tuple[Spans, Array]]


def every(spans: Spans) -> tuple[Spans, Array]:
    return spans, np.arange(len(spans.starts))


def pairs(spans: Spans, firsts: Array, distance: int = 1) -> Occurrences:
    return [(spans, firsts), (spans, firsts + distance)]


def listed(names: Sequence[str], which: Array, documents: Array) -> Occurrences:
    """Return features that are spelled out already: `names[which[i]]` is in `documents[i]`."""
    strings = Strings.of(names)
    _, starts, lengths = strings.take(which)
    return [every(Spans(strings.data, starts, lengths - 1, hash_names(strings)[which], documents))]


def by_document(found: Sequence[tuple[int, str]]) -> list[Occurrences]:
    """Return the features in some pairs of a document and a feature's name."""
    if not found:
        return []
    documents, names = zip(*found, strict=True)
    return [listed(names, np.arange(len(names)), np.array(documents, np.intp))]


def as_matrices(
    found: Mapping[str, Sequence[Occurrences]], *, counted: bool, named: bool
) -> Matrices:
    """Sort each field's occurrences, which finds its distinct features and each document's."""
    fields = tuple(sorted(found))
    groups = [occurrences for field in fields for occurrences in found[field]]
    group_bounds = bounds_of([occurrences[0][1] for occurrences in groups])
    bounds = group_bounds.take(bounds_of([found[field] for field in fields]))
    cells = np.empty(bounds[-1], np.uint64)
    for occurrences, (first, last) in zip(groups, pairwise(group_bounds.tolist()), strict=True):
        _fill(cells[first:last], occurrences)
    if not named:
        for first, last in pairwise(bounds.tolist()):
            cells[first:last].sort()
        return Matrices.of_cells(fields, cells, bounds, counted=counted)
    orders = [cells[first:last].argsort() + first for first, last in pairwise(bounds.tolist())]
    order = joined(orders, np.intp)
    cells = cells.take(order)
    examples = order.take(run_bounds(cells & KEY_MASK, bounds)[:-1])  # one of each feature
    matrices = Matrices.of_cells(fields, cells, bounds, counted=counted)
    return matrices.with_names(_names(groups, group_bounds, examples))


def _fill(cells: Array, occurrences: Occurrences) -> None:
    """Write each occurrence's key, with its document in the low bits."""
    (spans, picked), *rest = occurrences
    hashes = spans.hashes.take(picked)
    for next_spans, next_picked in rest:
        hashes = follow(hashes, next_spans.hashes.take(next_picked))
    hashes &= KEY_MASK
    np.bitwise_or(hashes, spans.documents.take(picked).view(np.uint64), out=cells)


def _names(groups: Sequence[Occurrences], bounds: Array, examples: Array) -> Phrases:
    """Find the text of some occurrences, which are numbered through all the groups."""
    buffers = {id(spans.buffer): spans.buffer for group in groups for spans, _ in group}
    shifts = dict(zip(buffers, bounds_of([*buffers.values()]).tolist(), strict=False))
    is_example = np.zeros(bounds[-1], bool)
    is_example[examples] = True
    chosen = where(is_example)
    starts, lengths = np.zeros((2, len(chosen), max(map(len, groups), default=1)), np.int32)
    places = pairwise(chosen.searchsorted(bounds).tolist())
    for occurrences, offset, (first, last) in zip(groups, bounds, places, strict=False):
        wanted = chosen[first:last] - offset
        for word, (spans, picked) in enumerate(occurrences):
            tokens = picked.take(wanted)
            starts[first:last, word] = spans.starts.take(tokens) + shifts[id(spans.buffer)]
            lengths[first:last, word] = spans.lengths.take(tokens) + 1
    rank = np.empty(bounds[-1], np.intp)
    rank[chosen] = np.arange(len(chosen))
    return Phrases(joined([*buffers.values()], np.uint8), starts, lengths).take(rank.take(examples))
