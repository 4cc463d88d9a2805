"""A file is opened as its documents, lines or rows, in order and in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import cast

from msgspec.structs import replace
from xxhash import xxh3_128_digest

from nbcli import streams
from nbcli.decode.charset import as_utf8
from nbcli.decode.document import Kind
from nbcli.errors import InputError, OptionError
from nbcli.notices import Notice
from nbcli.read.folders import ONLY_BY_IMAP, TOP, stem_and_suffix
from nbcli.read.formats import (
    LABEL_PREFIX,
    WIDE_BOMS,
    binary_table,
    guess_format,
    guess_records,
    lists_files,
    why_unreadable,
)
from nbcli.read.lines import read_lines
from nbcli.read.mailboxes import delivery_time, split_mbox, unwrap_emlx
from nbcli.read.sources import Item, Source
from nbcli.reading import Reading
from nbcli.streams import STDIN

_SMALL_FILE = 1 << 18  # bytes
_ROWS = ("lines", "csv", "tsv", "jsonl", "json")
_WHOLE = ("auto", "text", "html", "mail", "emlx")


def read_files(found: Iterable[Source | Notice], reading: Reading) -> Iterator[Item | None]:
    """Open each file here, unless it is likely to be one document, which a worker can open."""
    may_be_whole = (reading.read_as or "auto") in _WHOLE
    heeds_flags = reading.heeds_flags
    for file in found:
        if heeds_flags and isinstance(file, Source) and file.name.endswith((".eml", ".emlx")):
            from nbcli.read.status import flags_in_file

            file.flags = flags_in_file(file)
        if isinstance(file, Notice) or (may_be_whole and file.size and _seems_whole(file)):
            yield file
        else:
            yield from read_file(file, reading)


def _seems_whole(file: Source) -> bool:
    if file.kind == "mail":
        return True
    stem, suffix = stem_and_suffix(file.name)
    is_mailbox = "mbox" in (stem, suffix)
    return file.size < _SMALL_FILE and not is_mailbox and guess_format(suffix, b"") in _WHOLE


def read_file(file: Source, reading: Reading, in_account: bool = False) -> Iterator[Item | None]:
    """Give what a file holds. None says that a pipe has gone quiet."""
    name = _shown(file)
    try:
        if reading.output:
            refuse_to_replace(file.name, reading)
        yield from _contents(file, reading, in_account)
    except InputError as error:
        yield Notice(name, str(error), "failed")
    except OSError as error:
        if file.folder is not None and isinstance(error, FileNotFoundError):
            yield Notice(name, "moved while its folder was being read", "stray")
        else:
            yield Notice(name, f"{error.strerror}; check the file and its permissions", "failed")


def refuse_to_replace(path: str, reading: Reading) -> None:
    with suppress(OSError):
        source = os.fstat(0) if path == STDIN else os.stat(reading.located(path))
        if os.path.isfile(reading.output) and os.path.samestat(source, os.stat(reading.output)):
            raise OptionError(f"writing {reading.output} would replace a source; name another file")


def _shown(file: Source) -> str:
    return "stdin" if file.name == STDIN else file.name


def _contents(file: Source, reading: Reading, in_account: bool) -> Iterator[Item | None]:
    stem, suffix = stem_and_suffix(file.name)
    name, path, is_named = _shown(file), reading.located(file.name), file.folder is None
    blocks = streams.read_blocks(path, live=not reading.labelled)
    start = next(blocks, b"")
    if path == STDIN and reading.labelled and not reading.read_as and lists_files(start):
        raise InputError(
            "it is a list of paths; add --files-from - to read those files, "
            "or --read-as text if the list is the document"
        )
    if binary := binary_table(suffix, start, named=is_named):
        from nbcli.tables.read import read_binary_table

        reading = reading._replace(label=file.label)
        yield from read_binary_table(name, path, chain([start], blocks), binary, reading)
        return

    encoding, chosen = reading.encoding, list[str]()
    wide = start.startswith(WIDE_BOMS) or (encoding or "").startswith(("utf-16", "utf-32"))
    if wide:
        blocks = as_utf8(chain([start], blocks), encoding, chosen.append)
        start, encoding = next(blocks), "utf-8"
    if reason := why_unreadable(start):
        if file.kind == "mail":  # a server has encrypted or packed it in a way of its own
            raise InputError(f"it lies in a Maildir but is no mail; remove it, or {ONLY_BY_IMAP}")
        yield Notice(name, reason, "refused" if is_named else "stray")
        return
    if start:
        blocks = chain([start], blocks)
    if is_from_mac := streams.has_mac_line_ends(start):
        start = start.replace(b"\r", b"\n")

    form = reading.read_as or ("mail" if file.kind == "mail" else guess_format(suffix, start))
    if form == "auto" and is_named:
        form = _named_form(start, reading._replace(label=file.label))
    if is_from_mac and form not in ("csv", "tsv"):  # a table may be written back as it came
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    is_mailbox = "mbox" in (stem, suffix, reading.read_as)
    if form in _ROWS:
        if start:
            text = as_utf8(blocks, encoding, chosen.append)
            yield from _rows(name, text, form, reading._replace(label=file.label), chosen)
    elif form == "mbox":
        yield from _messages(file, blocks, is_mailbox, in_account, reading)
    elif start or not is_mailbox:
        content = streams.read_whole(blocks)
        if form == "emlx":
            content, form = unwrap_emlx(content), "mail"
        yield replace(
            file,
            name=name,
            content=content.decode() if wide else content,
            kind=cast(Kind, form),
            size=len(content),
        )


def _named_form(start: bytes, reading: Reading) -> str:
    """Choose a format. A pipe or a named file has rows if the job or its first line says so."""
    if reading.labelled and start.startswith(LABEL_PREFIX.encode()):
        return "lines"
    rows_only = reading.settings and not reading.settings.text
    named = reading.text_columns or reading.ignore_columns or reading.column_kinds
    if reading.label_column or named or rows_only:
        return guess_records(start, None) or "auto"
    labelled = reading.labelled and not reading.label
    columns = reading.columns
    return ((labelled or columns) and guess_records(start, columns, labelled)) or "auto"


def _rows(
    name: str, text: Iterator[bytes], form: str, reading: Reading, codecs: list[str]
) -> Iterator[Item | None]:
    """Give the lines or rows in blocks of UTF-8. `codecs` comes to hold the file's encoding."""
    runs: Iterator[Item | None]
    if form == "lines":
        runs = read_lines(name, text, reading)
    else:
        from nbcli.tables.read import read_text_table

        runs = read_text_table(name, text, form, reading, codecs)
    is_told = bool(reading.encoding)
    for run in runs:
        if codecs and not codecs[0].startswith("utf-8") and not is_told:
            is_told = True
            yield Notice(name, f"read as {codecs[0]}; if that garbles it, give --encoding", "note")
        yield run


def _messages(
    file: Source, blocks: Iterator[bytes], is_mailbox: bool, in_account: bool, reading: Reading
) -> Iterator[Source | None]:
    """Give the mails of an mbox. A lone one is no mailbox, unless its file's name says so."""
    name, stem = _shown(file), stem_and_suffix(file.name)[0]
    label = file.label or (stem if file.folder == TOP else None)
    folder = file.folder if in_account else stem
    status, number = None, 0
    if reading.heeds_flags or in_account:
        from nbcli.read.status import MailboxStatus

        status = MailboxStatus(file.name, in_account)
    for mail, is_last in split_mbox(blocks):
        if mail == streams.PAUSE:
            yield None
        elif is_last and not (number or is_mailbox):
            source = replace(file, name=name, content=mail, kind="mail", size=len(mail))
            if status and file.size:  # in a pipe, a sender may have written the flags
                status.apply_to(source, mail)
            yield source
        else:
            number += 1
            source = Source(f"{name}:{number}", label, mail, "mail", len(mail), folder)
            if status:
                status.apply_to(source, mail)
            if status and reading.job != "train":  # which goes by neither
                source.key, source.delivered = xxh3_128_digest(mail), delivery_time(mail)
            yield source
