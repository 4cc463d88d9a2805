"""A chunk to decoded documents. This is the part of reading that workers do."""

from nbcli.batch import Batch
from nbcli.decode.document import read_document
from nbcli.errors import LimitError
from nbcli.notices import Notice
from nbcli.read.chunks import Files
from nbcli.read.lines import Lines
from nbcli.settings import Settings
from nbcli.tables.records import Records


def decode_chunk(chunk: Files | Records | Lines, settings: Settings | None = None) -> Batch:
    return (
        _decode_files(chunk).as_rows(settings)
        if isinstance(chunk, Files)
        else chunk.batch(settings)
    )


def _decode_files(chunk: Files) -> Batch:
    read, skipped = [], list(chunk.notices)
    for source, content, label, kind, filed, _ in chunk.items:
        try:
            read.append((source, label, filed, *read_document(content, kind, chunk.encoding)))
        except LimitError as error:
            skipped.append(Notice(source, str(error)))
        except Exception as error:  # whatever a parser makes of one message, a mailbox goes on
            skipped.append(Notice(source, f"it cannot be decoded ({error!r}); leave it out"))
    if not read:
        return Batch((), (), skipped)
    sources, labels, filings, texts, subjects, *rarer = zip(*read, strict=True)
    heads, links, alts, attachments = (strings if any(strings) else () for strings in rarer)
    return Batch(
        sources, labels, skipped, texts, subjects, heads, filings, None, links, alts, attachments
    )._replace(unread=frozenset(raw.source for raw in chunk.items if raw.unread))
