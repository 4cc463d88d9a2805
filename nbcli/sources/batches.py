"""A chunk to decoded documents. This is the part of reading that workers do."""

from collections.abc import Iterator, Sequence
from typing import overload

from nbcli.decode.document import read_document
from nbcli.errors import LimitError
from nbcli.settings import Settings
from nbcli.sources.chunks import Batch, Files, Layout, Records, Skip
from nbcli.sources.lines import split_lines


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
    batch = _decode_rows(chunk, chunk.layout) if chunk.layout else _decode_lines(chunk)
    return batch._replace(file=chunk.source, starts_file=chunk.starts_file)


def _decode_files(chunk: Files) -> Batch:
    read, skipped = [], list(chunk.skipped)
    for source, content, label, kind, filed, _ in chunk.items:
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
    )._replace(unread=frozenset(raw.source for raw in chunk.items if raw.unread))


def _decode_lines(chunk: Records) -> Batch:
    lines, labels, texts = split_lines(chunk)
    labels = [chunk.label] * len(lines) if chunk.label else labels
    return Batch(Numbered(chunk.source, lines), labels, [], texts)


def _decode_rows(chunk: Records, layout: Layout) -> Batch:
    from nbcli.sources.tables.table import read_table

    table, skipped = read_table(chunk, layout)
    labels: Sequence[str | None] = [chunk.label] * len(table.lines)
    if layout.label is not None and not chunk.label:
        labels = list(table.columns[layout.label])
    return Batch(Numbered(chunk.source, table.lines), labels, skipped, table=table)
