"""Sources to chunks, in order and in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import cast

from nbcli import limits
from nbcli.decode.charset import as_utf8
from nbcli.decode.document import Kind
from nbcli.errors import InputError
from nbcli.sources import streams
from nbcli.sources.chunks import Chunk, Files, Raw, Records, Skip
from nbcli.sources.folders import File, find_files, stem_and_suffix
from nbcli.sources.formats import (
    LABEL_PREFIX,
    WIDE_BOMS,
    guess_format,
    guess_records,
    why_unreadable,
)
from nbcli.sources.mailboxes import split_mbox, unwrap_emlx
from nbcli.sources.reading import Reading

Piece = Raw | Skip | Records | None


def read_sources(sources: Iterable[str], reading: Reading) -> Iterator[Chunk]:
    found = chain.from_iterable(find_files(source, reading.label) for source in sources)
    pieces = chain.from_iterable(
        [file] if isinstance(file, Skip) else _read_file(file, reading) for file in found
    )
    return in_chunks(pieces, reading)


def in_chunks(pieces: Iterable[Piece], reading: Reading) -> Iterator[Chunk]:
    """Gather whole documents into chunks that are worth a round of numpy calls."""
    files, size = Files([], [], reading.encoding), 0
    for piece in pieces:
        if isinstance(piece, Raw):
            files.items.append(piece)
            size += len(piece.content)
            if size < reading.batch_bytes and len(files.items) < reading.batch_documents:
                continue
        elif isinstance(piece, Skip):
            files.skipped.append(piece)
            continue
        if files.items or files.skipped:
            yield files
            files, size = Files([], [], reading.encoding), 0
        if not isinstance(piece, Raw):
            yield piece
    if files.items or files.skipped:
        yield files


def read_records(
    source: str, blocks: Iterator[bytes], form: str, reading: Reading
) -> Iterator[Records | None]:
    """The lines or rows in blocks of UTF-8."""
    layout, boundary, first_line, most = None, None, 1, reading.batch_documents
    if form != "lines":
        from nbcli.sources.tables.layout import open_table
        from nbcli.sources.tables.rows import row_boundary

        layout, blocks, first_line = open_table(blocks, form, reading)
        boundary, most = row_boundary(layout), min(most, limits.BATCH_CELLS // len(layout.header))
    starts_file = True
    for text, line in streams.whole_records(blocks, most, boundary, first_line):
        if text == streams.PAUSE:
            yield None
        else:
            yield Records(source, text, line, starts_file, reading.label, layout)
            starts_file = False


def _read_file(file: File, reading: Reading) -> Iterator[Piece]:
    try:
        yield from _pieces(file, reading)
    except InputError as error:
        yield Skip(file.name, str(error), "failed")
    except OSError as error:
        if file.in_folder and isinstance(error, FileNotFoundError):
            yield Skip(file.name, "moved while its folder was being read", "stray")
        else:
            yield Skip(file.name, f"{error.strerror}; check the file and its permissions", "failed")


def _pieces(file: File, reading: Reading) -> Iterator[Piece]:
    stem, suffix = stem_and_suffix(file.path)
    blocks = streams.read_blocks(file.path, live=not reading.labelled)
    start = next(blocks, b"")
    encoding = reading.encoding
    wide = start.startswith(WIDE_BOMS) or (encoding or "").startswith(("utf-16", "utf-32"))
    if wide:
        blocks = as_utf8(chain([start], blocks), encoding)
        start, encoding = next(blocks), "utf-8"
    if reason := why_unreadable(start):
        yield Skip(file.name, reason, "stray" if file.in_folder else "refused")
        return
    if streams.has_mac_line_ends(start):
        start = start.replace(b"\r", b"\n")
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    if start:
        blocks = chain([start], blocks)
    form = reading.read_as or ("mail" if file.in_maildir else guess_format(suffix, start))
    if form == "auto" and not file.in_folder:
        form = _named_form(start, reading._replace(label=file.label))
    is_mailbox = "mbox" in (stem, suffix, reading.read_as)
    if form in ("lines", "csv", "tsv", "jsonl"):
        if start:
            text = as_utf8(blocks, encoding)
            yield from read_records(file.name, text, form, reading._replace(label=file.label))
    elif form == "mbox":
        label = file.label or (stem if file.top_level else None)
        yield from _messages(file, split_mbox(blocks), label, is_mailbox)
    elif start or not is_mailbox:
        content = streams.read_whole(blocks)
        if form == "emlx":
            content, form = unwrap_emlx(content), "mail"
        whole = content.decode() if wide else content
        yield Raw(file.name, whole, file.label, cast(Kind, form), file.in_folder)


def _named_form(start: bytes, reading: Reading) -> str:
    """A pipe or a named file holds lines or rows if the job or its first line says so."""
    if reading.labelled and start.startswith(LABEL_PREFIX.encode()):
        return "lines"
    rows_only = reading.settings and not reading.settings.text
    if reading.label_column or reading.text_columns or reading.ignore_columns or rows_only:
        return guess_records(start, None) or "auto"
    labelled = reading.labelled and not reading.label
    columns = reading.columns
    return ((labelled or columns) and guess_records(start, columns, labelled)) or "auto"


def _messages(
    file: File, messages: Iterator[bytes], label: str | None, is_mailbox: bool
) -> Iterator[Piece]:
    """A lone message under an envelope line is one mail, unless its name says mailbox."""
    ahead = list(islice(filter(None, messages), 1))
    ahead += islice(messages, 0 if is_mailbox else 1)
    if len(ahead) == 1 and not is_mailbox:
        yield Raw(file.name, ahead[0], file.label, "mail", file.in_folder)
        return
    number = 0
    for message in chain(ahead, messages):
        if message == streams.PAUSE:
            yield None
        else:
            number += 1
            yield Raw(f"{file.name}:{number}", message, label, "mail", True)
