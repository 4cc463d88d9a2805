"""Files that hold a document on each line, labelled as fastText has it."""

import re
from collections.abc import Iterator, Sequence

from nbcli.patterns import regex
from nbcli.settings import label_key
from nbcli.sources.chunks import Records
from nbcli.sources.formats import LABEL_PREFIX
from nbcli.sources.reading import Reading
from nbcli.sources.streams import PAUSE, whole_records

_LABELS = regex(rf"^[ \t]*{LABEL_PREFIX}(\S+(?:[ \t]+{LABEL_PREFIX}\S+)*)|^", re.MULTILINE)
_LATER_LABEL = regex(rf"{LABEL_PREFIX}(?<=[ \t]{LABEL_PREFIX})".encode())


def read_lines(source: str, blocks: Iterator[bytes], reading: Reading) -> Iterator[Records | None]:
    most, starts_file = reading.batch_documents, True
    for text, line in whole_records(blocks, most):
        if text == PAUSE:
            yield None
            continue
        records = Records(source, text, line, starts_file, reading.label, None)
        if reading.labelled and not reading.label and _LATER_LABEL.search(text):
            yield from _once_for_each_label(records, most)
        else:
            yield records
        starts_file = False


def split_lines(records: Records) -> tuple[Sequence[int], Sequence[str | None], Sequence[str]]:
    """Each document's line number, label and text."""
    if records.grid:
        return records.grid.lines, records.grid.columns[0], records.grid.columns[1]
    text = records.text.decode(errors="replace").removesuffix("\n")
    labels: Sequence[str | None]
    if LABEL_PREFIX in text:
        pieces = _LABELS.split(text)
        labels, texts = pieces[1::2], pieces[2::2]
    else:
        texts = text.split("\n")
        labels = [None] * len(texts)
    return range(records.first_line, records.first_line + len(texts)), labels, texts


def _once_for_each_label(records: Records, most: int) -> Iterator[Records]:
    from nbcli.sources.tables.grids import Grid

    documents = []
    for line, written, text in zip(*split_lines(records), strict=True):
        names = [name.removeprefix(LABEL_PREFIX) for name in (written or "").split()] or [""]
        documents += [(line, name, text) for name in {label_key(n): n for n in names}.values()]
    for first in range(0, len(documents), most):
        lines, labels, texts = zip(*documents[first : first + most], strict=True)
        grid = Grid(("label", "text"), [labels, texts], lines)
        yield records._replace(text=b"", grid=grid, starts_file=records.starts_file and not first)
