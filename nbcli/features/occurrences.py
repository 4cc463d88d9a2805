"""Places in a batch's text where features occur, and the matrix that they make."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, Phrases, Strings, bounds_of, joined, run_bounds, where, widths
from nbcli.bayes.matrix import Matrices
from nbcli.features.tokens import Spans
from nbcli.hashing import KEY_MASK, PADDING, follow, hash_names, hash_spans

# Features of one or more tokens. For each token: some spans, and which of them each feature has.
Occurrences = Sequence[tuple[Spans, Array]]


class Spelled(NamedTuple):
    """Features that an extractor has written out, as pairs of a document and a name."""

    features: list[tuple[int, str]]


Found = list[Occurrences] | Spelled  # what an extractor gives


def every(spans: Spans) -> tuple[Spans, Array]:
    return spans, np.arange(len(spans.starts))


def pairs(spans: Spans, firsts: Array, distance: int = 1) -> Occurrences:
    return [(spans, firsts), (spans, firsts + distance)]


def listed(names: Sequence[str], which: Array, documents: Array) -> Occurrences:
    """Return features from a list of names: `names[which[i]]` is in `documents[i]`."""
    strings = Strings.of(names)
    _, starts, lengths = strings.take(which)
    return [every(Spans(strings.data, starts, lengths - 1, documents, hash_names(strings)[which]))]


def as_matrices(found: Mapping[str, Found], *, counted: bool, named: bool) -> Matrices:
    """Sort each field's occurrences, which finds its distinct features and each document's."""
    by_field = _as_occurrences(found)
    fields = tuple(sorted(by_field))
    groups = [occurrences for field in fields for occurrences in by_field[field]]
    group_bounds = bounds_of([occurrences[0][1] for occurrences in groups])
    bounds = group_bounds.take(bounds_of([by_field[field] for field in fields]))
    cells = _cells(groups)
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


def _as_occurrences(found: Mapping[str, Found]) -> dict[str, list[Occurrences]]:
    """Hash all the names that were written out at once, and leave out the fields with nothing."""
    by_field = {field: some for field, some in found.items() if isinstance(some, list) and some}
    spelled = {
        field: some.features
        for field, some in found.items()
        if isinstance(some, Spelled) and some.features
    }
    if spelled:
        documents, names = zip(*chain.from_iterable(spelled.values()), strict=True)
        [(spans, picked)] = listed(names, np.arange(len(names)), np.array(documents, np.intp))
        bounds = pairwise(bounds_of([*spelled.values()]).tolist())
        for field, (first, last) in zip(spelled, bounds, strict=True):
            by_field[field] = [[(spans, picked[first:last])]]
    return by_field


def _cells(groups: Sequence[Occurrences]) -> Array:
    """Return each occurrence's key, with its document in the low bits."""
    hashes = _hashes([spans for occurrences in groups for spans, _ in occurrences])
    keys, documents = [], []
    for (spans, picked), *rest in groups:
        documents.append(spans.documents.take(picked))
        keys.append(hashes[id(spans)].take(picked))
        for next_spans, next_picked in rest:
            keys[-1] = follow(keys[-1], hashes[id(next_spans)].take(next_picked))
    cells = joined(keys, np.uint64)
    cells &= KEY_MASK
    cells |= joined(documents, np.intp).view(np.uint64)
    return cells


def _hashes(all_spans: Sequence[Spans]) -> dict[int, Array]:
    """Return the hashes of some spans, by their ids. Those that have none get them in one pass."""
    hashes = {id(spans): spans.hashes for spans in all_spans if spans.hashes is not None}
    if tokens := [*{id(spans): spans for spans in all_spans if spans.hashes is None}.values()]:
        buffer, shifts = _one_buffer(tokens)
        bounds = bounds_of([spans.starts for spans in tokens])
        starts = np.array([shifts[id(spans.buffer)] for spans in tokens]).repeat(widths(bounds))
        starts += joined([spans.starts for spans in tokens], np.intp)
        hashed = hash_spans(buffer, starts, joined([spans.lengths for spans in tokens], np.intp))
        for spans, (first, last) in zip(tokens, pairwise(bounds.tolist()), strict=True):
            hashes[id(spans)] = hashed[first:last]
    return hashes


def _one_buffer(all_spans: Sequence[Spans]) -> tuple[Array, dict[int, int]]:
    """Lay the buffers of some spans end to end, and return where each starts, by its id."""
    buffers = {id(spans.buffer): spans.buffer for spans in all_spans}
    shifts = dict(zip(buffers, bounds_of([*buffers.values()]).tolist(), strict=False))
    return np.concatenate([*buffers.values(), PADDING]), shifts


def _names(groups: Sequence[Occurrences], bounds: Array, examples: Array) -> Phrases:
    """Find the text of some occurrences, which are numbered through all the groups."""
    buffer, shifts = _one_buffer([spans for occurrences in groups for spans, _ in occurrences])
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
    return Phrases(buffer, starts, lengths).take(rank.take(examples))
