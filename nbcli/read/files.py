"""A file to its documents, lines or rows, in order and in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import cast

from nbcli import streams
from nbcli.decode.charset import as_utf8
from nbcli.decode.document import Kind
from nbcli.errors import InputError
from nbcli.notices import Notice
from nbcli.read.chunks import File, Messages, Piece, Raw
from nbcli.read.excerpts import Locator
from nbcli.read.flags import DELETED, UNREAD, left_out_by_headers, left_out_by_name
from nbcli.read.folders import stem_and_suffix
from nbcli.read.formats import (
    LABEL_PREFIX,
    WIDE_BOMS,
    binary_table,
    guess_format,
    guess_records,
    lists_files,
    why_unreadable,
)
from nbcli.read.lines import Lines, read_lines
from nbcli.read.mailboxes import split_mbox, unwrap_emlx
from nbcli.reading import Reading
from nbcli.streams import STDIN
from nbcli.tables.records import Records

_SMALL_FILE = 1 << 18  # bytes
_RECORDS = ("lines", "csv", "tsv", "jsonl", "json")
_WHOLE = ("auto", "text", "html", "mail", "emlx")


def pieces_of(found: Iterable[File | Notice], reading: Reading) -> Iterator[Piece]:
    """A file that is likely to be one document is left for a worker to open."""
    heeds_flags, read_as = reading.heeds_flags, reading.read_as
    for file in found:
        if isinstance(file, Notice):
            yield file
            continue
        reason = left_out_by_name(file, reading) if heeds_flags else None
        is_whole = file.is_regular and (read_as or "auto") in _WHOLE and _seems_whole(file)
        if is_whole and reason != DELETED:
            yield file._replace(unread=True) if reason else file
        elif reason:
            yield Notice(file.name, reason, "stray")
        else:
            yield from read_file(file, reading)


def _seems_whole(file: File) -> bool:
    if file.in_maildir:
        return True
    stem, suffix = stem_and_suffix(file.path)
    is_mailbox = "mbox" in (stem, suffix)
    return file.size < _SMALL_FILE and not is_mailbox and guess_format(suffix, b"") in _WHOLE


def _records(
    source: str, blocks: Iterator[bytes], form: str, reading: Reading, codecs: list[str]
) -> Iterator[Records | Lines | None]:
    """The lines or rows in blocks of UTF-8."""
    if form == "lines":
        return read_lines(source, blocks, reading)
    from nbcli.tables.opening import read_text_table

    return read_text_table(source, blocks, form, reading, codecs)


def read_file(file: File, reading: Reading) -> Iterator[Piece]:
    try:
        yield from _pieces(file, reading)
    except InputError as error:
        yield Notice(file.name, str(error), "failed")
    except OSError as error:
        if file.in_folder and isinstance(error, FileNotFoundError):
            yield Notice(file.name, "moved while its folder was being read", "stray")
        else:
            yield Notice(
                file.name, f"{error.strerror}; check the file and its permissions", "failed"
            )


def _pieces(file: File, reading: Reading) -> Iterator[Piece]:
    stem, suffix = stem_and_suffix(file.path)
    path = reading.located(file.path)
    if 0 < file.size < _SMALL_FILE:
        blocks = streams.read_small(path, file.size)
    else:
        blocks = streams.read_blocks(path, live=not reading.labelled)
    start = next(blocks, b"")
    if file.path == STDIN and reading.labelled and not reading.read_as and lists_files(start):
        raise InputError(
            "it is a list of paths; add --files-from - to read those files, "
            "or --read-as text if the list is the document"
        )
    if binary := binary_table(suffix, start, named=not file.in_folder):
        from nbcli.tables.opening import read_binary_table

        reading = reading._replace(label=file.label)
        yield from read_binary_table(file.name, path, chain([start], blocks), binary, reading)
        return
    encoding, chosen = reading.encoding, list[str]()
    wide = start.startswith(WIDE_BOMS) or (encoding or "").startswith(("utf-16", "utf-32"))
    if wide:
        blocks = as_utf8(chain([start], blocks), encoding, chosen.append)
        start, encoding = next(blocks), "utf-8"
    if reason := why_unreadable(start):
        yield Notice(file.name, reason, "stray" if file.in_folder else "refused")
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
    locate = Locator(path) if file.size >= _SMALL_FILE else bytes
    if form in _RECORDS:
        if start:
            text = as_utf8(blocks, encoding, chosen.append)
            reading, told = reading._replace(label=file.label), bool(reading.encoding)
            for records in _records(file.name, text, form, reading, chosen):
                if chosen and not chosen[0].startswith("utf-8") and not told:
                    reason, told = f"read as {chosen[0]}; if that garbles it, give --encoding", True
                    yield Notice(file.name, reason, "note")
                yield (
                    records._replace(text=locate(records.text))
                    if records and records.text
                    else records
                )
    elif form == "mbox":
        label = file.label or (stem if file.top_level else None)
        for piece in _messages(file, split_mbox(blocks), label, is_mailbox):
            if isinstance(piece, Messages):
                piece = piece._replace(text=locate(piece.text))
            yield flagged(piece, reading) if file.is_regular and isinstance(piece, Raw) else piece
    elif start or not is_mailbox:
        content = streams.read_whole(blocks)
        if form == "emlx":
            content, form = unwrap_emlx(content), "mail"
        whole = content.decode() if wide else content
        raw = Raw(file.name, whole, file.label, cast(Kind, form), file.in_folder, file.unread)
        # Thunderbird's own Maildirs have no flags in their names. In others a sender wrote these.
        yield flagged(raw, reading) if file.in_maildir and suffix == "eml" else raw


def _named_form(start: bytes, reading: Reading) -> str:
    """A pipe or a named file holds lines or rows if the job or its first line says so."""
    if reading.labelled and start.startswith(LABEL_PREFIX.encode()):
        return "lines"
    rows_only = reading.settings and not reading.settings.text
    named = reading.text_columns or reading.ignore_columns or reading.column_kinds
    if reading.label_column or named or rows_only:
        return guess_records(start, None) or "auto"
    labelled = reading.labelled and not reading.label
    columns = reading.columns
    return ((labelled or columns) and guess_records(start, columns, labelled)) or "auto"


def _messages(
    file: File, runs: Iterator[tuple[bytes, list[int]]], label: str | None, is_mailbox: bool
) -> Iterator[Messages | Raw | None]:
    """A lone message under an envelope line is one mail, unless its name says mailbox."""
    number = 0
    for text, ends in runs:
        if text == streams.PAUSE:
            yield None
        elif not (ends or number or is_mailbox):
            yield Raw(file.name, text, file.label, "mail", file.in_folder)
        else:
            bounds = [0, *(ends or [len(text)])]
            if not number and not text[: bounds[1]].strip(b"\xef\xbb\xbf \t\r\n"):
                del bounds[0]
            yield Messages(file.name, label, text, list(zip(count(number + 1), bounds, bounds[1:])))
            number += len(bounds) - 1


def flagged(piece: Raw, reading: Reading) -> Raw | Notice:
    """A mail as its status headers leave it."""
    if isinstance(piece.content, bytes) and reading.heeds_flags:
        reason = left_out_by_headers(piece.content, piece.label if piece.filed else None, reading)
        if reason:
            return (
                piece._replace(unread=True)
                if reason == UNREAD
                else Notice(piece.source, reason, "stray")
            )
    return piece
