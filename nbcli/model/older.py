"""A migrated model knows some documents in ways that can be followed only when they come again."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import where
from nbcli.errors import InputError
from nbcli.hashing import mix
from nbcli.model.corpus import Corpus, Found, as_they_are
from nbcli.model.edit import Edit
from nbcli.model.memory import DIGEST_MASK, Entry, Memory, combined
from nbcli.model.rows import RowsOfFile, table_digest

_LEAST_HEADER_WORDS = 10


def recognise_mail(edit: Edit, corpus: Corpus, documents: Sequence[Found]) -> None:
    """Remember the mail that an earlier release counted when it decoded some of it otherwise.

    Its digest has changed since. Its headers, with all the identifiers in them, have not.
    """
    model, memory = edit.model, edit.memory
    field = next((name for name in ("header", "headers") if name in model.totals.counts), None)
    if not (memory.is_migrated and field and model.labels):
        return
    known = set(memory.digests.tolist())
    unknown = {f.digest: (f, "?") for f in documents if f.digest not in known and f.offset >= 0}
    for examples in corpus.map_again(unknown.values(), as_they_are, named=False):
        if matrix := examples.features.matrices.get(field):
            counts = model.totals.counts[field].lookup(matrix.keys, len(model.labels))
            lacks = np.zeros((examples.features.size, len(model.labels)), bool)
            entries, labels = (counts == 0).repeat(matrix.uses, axis=0).nonzero()
            lacks[matrix.documents[entries], labels] = True
            has_one_class = np.count_nonzero(~lacks, axis=1) == 1
            found = where(has_one_class & (matrix.totals(len(lacks)) >= _LEAST_HEADER_WORDS))
            classes = list(map(Entry, model.labels))
            known_again = Memory(examples.digests[found], lacks[found].argmin(axis=1), classes)
            edit.memory = combined([edit.memory, known_again])


def recognise_table(edit: Edit, file: RowsOfFile) -> None:
    """Format 1 knew a table by the sum of its rows' digests. An end of a file may have that sum."""
    for step in (1, -1):
        memory = edit.memory
        if not len(tables := where(memory.having(lambda entry: entry.state == "whole table"))):
            return
        sums = mix(file.feature_digests[::step] + np.uint64(1)).cumsum() & DIGEST_MASK
        if not len(ends := where(np.isin(sums, memory.digests[tables]))):
            continue
        rows = np.arange(len(sums))[::step][: ends[-1] + 1]
        part = file.take(rows)
        labelling = table_digest(part.feature_digests, part.labels, part.names)
        copies = memory.copies_of(sums[ends[-1:]])
        entries = [memory.entries[index] for index in memory.which[copies].tolist()]
        if not (is_same := np.array([entry.table == labelling for entry in entries])).any():
            raise InputError(
                f"{file.name} was learned with other labels, by a release that did not "
                "remember rows; forget it with those labels first, or train again"
            )
        as_rows = [part.memory(entries[index].standing) for index in where(is_same).tolist()]
        edit.memory = combined([memory.without(copies[is_same]), *as_rows])
