"""Places in a batch's text where features occur, and the matrix that they make."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import NEWLINE, Array, Strings, run_bounds, where
from nbcli.bayes.matrix import Matrix
from nbcli.features.tokens import Spans
from nbcli.hashing import KEY_MASK, follow, hash_names

# Features of one or more tokens. For each token: some spans, and which of them each feature has.
Occurrences = Sequence[tuple[Spans, Array]]


def every(spans: Spans) -> tuple[Spans, Array]:
    return spans, np.arange(len(spans.starts))


def pairs(spans: Spans, firsts: Array, distance: int = 1) -> Occurrences:
    return [(spans, firsts), (spans, firsts + distance)]


def listed(names: Sequence[str], which: Array, documents: Array) -> Occurrences:
    """Features that are spelled out already: `names[which[i]]` is in `documents[i]`."""
    strings = Strings.of(names)
    _, starts, lengths = strings.take(which)
    return [every(Spans(strings.data, starts, lengths - 1, hash_names(strings)[which], documents))]


def by_document(found: Sequence[tuple[int, str]]) -> list[Occurrences]:
    """From pairs of a document and a feature's name."""
    if not found:
        return []
    documents, names = zip(*found, strict=True)
    return [listed(names, np.arange(len(names)), np.array(documents, np.intp))]


def as_matrix(groups: Sequence[Occurrences], *, counted: bool, named: bool) -> Matrix:
    """One sort finds the batch's distinct features and each document's."""
    parts = [_cells(occurrences) for occurrences in groups]
    cells = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if not named:
        cells.sort()
        return Matrix.of(cells, counted=counted)
    order = cells.argsort()
    cells = cells.take(order)
    examples = order.take(run_bounds(cells & KEY_MASK)[:-1])  # an occurrence of each feature
    return Matrix.of(cells, counted=counted)._replace(names=_names(groups, examples))


def _cells(occurrences: Occurrences) -> Array:
    """Each occurrence's key, with its document in the low bits."""
    (spans, picked), *rest = occurrences
    cells = spans.hashes.take(picked)
    for next_spans, next_picked in rest:
        cells = follow(cells, next_spans.hashes.take(next_picked))
    cells &= KEY_MASK
    cells |= spans.documents.take(picked).view(np.uint64)
    return cells


def _names(groups: Sequence[Occurrences], examples: Array) -> Strings:
    """The text of some occurrences, which are numbered through all the groups."""
    names, places, first = [], [], 0
    for occurrences in groups:
        last = first + len(occurrences[0][1])
        places.append(where((examples >= first) & (examples < last)))
        own = examples.take(places[-1]) - first
        names.append(_joined([_text(spans, picked.take(own)) for spans, picked in occurrences]))
        first = last
    if len(groups) == 1:
        return names[0]
    return Strings.concatenate(names).take(np.concatenate(places).argsort(kind="stable"))


def _text(spans: Spans, picked: Array) -> Strings:
    """Tokens, each with the byte after it, which leaves room for a space or a newline."""
    return Strings(spans.buffer, spans.starts.take(picked), spans.lengths.take(picked) + 1)


def _joined(columns: Sequence[Strings]) -> Strings:
    """The first string of every column with spaces between, then the second of each, and so on."""
    width = len(columns)
    across = np.arange(width * len(columns[0].starts)).reshape(width, -1).T.ravel()
    tokens = Strings.concatenate(columns).take(across).packed()
    ends = tokens.starts + tokens.lengths
    tokens.data[ends - 1] = ord(" ")
    starts, ends = tokens.starts[::width], ends[width - 1 :: width]
    tokens.data[ends - 1] = NEWLINE
    return Strings(tokens.data, starts, ends - starts)
