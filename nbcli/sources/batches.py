"""A chunk to decoded documents. This is the part of reading that workers do."""

import re
from collections.abc import Iterator, Sequence
from typing import overload

from nbcli.decode.document import read_document
from nbcli.errors import LimitError
from nbcli.settings import Settings
from nbcli.sources.chunks import Batch, Files, Layout, Records, Skip
from nbcli.sources.formats import LABEL_PREFIX

_LABELLED_LINE = re.compile(
    rf"^[ \t]*{LABEL_PREFIX}(\S+)(?:[ \t]+{LABEL_PREFIX}\S+)*|^", re.MULTILINE
)


class Numbered(Sequence[str]):
    """Sources such as "tickets.csv:12", spelled out only if somebody asks."""

    def __init__(self, path: str, numbers: Sequence[int]) -> None:
        self.path, self.numbers = path, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return iter([f"{self.path}:{number}" for number in self.numbers])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "Numbered": ...
    def __getitem__(self, index: int | slice) -> "str | Numbered":
        if isinstance(index, slice):
            return Numbered(self.path, self.numbers[index])
        return f"{self.path}:{self.numbers[index]}"


def decode_chunk(chunk: Files | Records, settings: Settings | None = None) -> Batch:
    """Given a model's settings, the batch has the texts or the columns that it reads."""
    batch = _decode_files(chunk) if isinstance(chunk, Files) else _decode_records(chunk)
    if settings and len(batch.sources) and (batch.table or settings.by_column):
        from nbcli.sources.tables.matching import matched

        return matched(batch, settings)
    return batch


def _decode_records(chunk: Records) -> Batch:
    text = chunk.text.decode(errors="replace")
    batch = _decode_rows(chunk, text, chunk.layout) if chunk.layout else _decode_lines(chunk, text)
    return batch._replace(file=chunk.source, starts_file=chunk.starts_file)


def _decode_files(chunk: Files) -> Batch:
    read, skipped = [], list(chunk.skipped)
    for source, content, label, kind, filed in chunk.items:
        try:
            read.append((source, label, filed, *read_document(content, kind, chunk.encoding)))
        except LimitError as error:
            skipped.append(Skip(source, str(error)))
        except Exception as error:  # whatever a parser makes of one message, a mailbox goes on
            skipped.append(Skip(source, f"it cannot be decoded ({error!r}); leave it out"))
    if not read:
        return Batch((), (), skipped)
    sources, labels, filings, texts, subjects, *rarer = zip(*read, strict=True)
    heads, links, alts, attachments = (strings if any(strings) else () for strings in rarer)
    return Batch(
        sources, labels, skipped, texts, subjects, heads, filings, None, links, alts, attachments
    )


def _decode_lines(chunk: Records, text: str) -> Batch:
    text = text.removesuffix("\n")
    labels: Sequence[str | None]
    if LABEL_PREFIX in text:
        pieces = _LABELLED_LINE.split(text)
        labels, lines = pieces[1::2], pieces[2::2]
    else:
        lines = text.split("\n")
        labels = [None] * len(lines)
    sources = Numbered(chunk.source, range(chunk.first_line, chunk.first_line + len(lines)))
    return Batch(sources, [chunk.label] * len(lines) if chunk.label else labels, [], lines)


def _decode_rows(chunk: Records, text: str, layout: Layout) -> Batch:
    from nbcli.sources.tables.rows import read_rows
    from nbcli.sources.tables.table import Table

    rows, lines, skipped = read_rows(chunk.source, text, chunk.first_line, layout)
    columns: list[Sequence[str]] = list(zip(*rows, strict=True)) or [()] * len(layout.header)
    labels: Sequence[str | None] = [chunk.label] * len(rows)
    if layout.label is not None and not chunk.label:
        labels = columns[layout.label]
    table = Table(chunk.source, layout, columns)
    return Batch(Numbered(chunk.source, lines), labels, skipped, table=table)
