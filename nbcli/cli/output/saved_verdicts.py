"""`classify -o` writes its file whole or not at all. It may be the table that was read."""

import codecs
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import BinaryIO

from nbcli import extras, limits
from nbcli.cli.output.verdicts import Printed
from nbcli.errors import InputError, OptionError
from nbcli.store.atomic import replacing
from nbcli.tables.write import SWAP_LINE_ENDS

_NOT_CSV = (".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson")
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


class SavedVerdicts(AbstractContextManager["SavedVerdicts"]):
    """The text waits in UTF-8, since a table's encoding may not show until its last rows."""

    def __init__(self, path: str, form: str, only_source: str | None, model: str) -> None:
        self.path, self._form = os.path.expanduser(path), form
        self.is_source = bool(only_source and _same_file(self.path, only_source))
        if path.lower().endswith(_PACKED + _NOT_CSV * (form == "csv")):
            raise OptionError(f"-o writes plain {form.upper()}, which {path} is not; rename it")
        if _same_file(self.path, model) or os.path.isdir(self.path):
            raise OptionError(f"-o {path} is the model or a folder; name another file")
        if form == "xlsx":
            if self.is_source:
                raise OptionError(
                    f"-o {path} would replace the source, and a copy of a workbook may lack "
                    "its charts or other parts; name another file"
                )
            extras.require("excel", "openpyxl")
        folder = os.path.dirname(os.path.realpath(self.path))
        if not os.access(self.path if os.path.exists(self.path) else folder, os.W_OK):
            raise InputError(f"cannot write {path}; check its folder and permissions")
        self._text = tempfile.TemporaryFile()  # noqa: SIM115
        self._parts: list[Printed] = []

    def __exit__(self, *_: object) -> None:
        self._text.close()

    def add(self, printed: Printed) -> None:
        self._text.write(printed.body)
        if printed.tally:
            self._parts.append(printed._replace(header=b"", body=b""))

    def keep(self, header: bytes, verbatim: bool) -> None:
        dialect = self._parts[-1].dialect
        dialect = dialect if dialect and dialect.delimiter and self._form == "csv" else None
        if self.is_source and not dialect:
            raise OptionError(f"-o {self.path} would replace a source with verdicts; name another")
        if self._form == "xlsx":
            return self._keep_workbook(self._parts)
        self._text.seek(0)
        blocks: Iterator[bytes] = chain([header], iter(partial(self._text.read, limits.MB), b""))
        if dialect and verbatim and dialect.newline == "\r":
            blocks = (block.translate(SWAP_LINE_ENDS) for block in blocks)
        blocks = self._encoded(blocks, dialect.encoding if dialect else "utf-8")
        with self._opened() as file:
            file.writelines(blocks)
        return None

    def _keep_workbook(self, parts: Sequence[Printed]) -> None:
        from nbcli.tables.write_workbook import save_edited, save_new

        first = parts[0]
        with self._opened() as file:
            if first.columns:
                save_new(file, first.columns[0], [p.columns[1] for p in parts if p.columns])
            elif first.dialect:
                save_edited(file, first.dialect, [part.edit for part in parts if part.edit])

    def _encoded(self, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
        if encoding == "utf-16" and self.is_source:  # the codec would choose the byte order
            with open(self.path, "rb") as file:
                encoding += "-be" if file.read(2) == codecs.BOM_UTF16_BE else "-le"
            blocks = chain([codecs.BOM_UTF8], blocks)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        encode = codecs.getincrementalencoder(encoding)(errors).encode
        try:
            for text in codecs.iterdecode(blocks, "utf-8", errors):
                if self.is_source and errors == "strict" and "\ufffd" in text:
                    raise InputError(
                        f"{self.path} has bytes that are no {encoding}, which would be lost; "
                        "give --encoding, or name another file with -o"
                    )
                yield encode(text)
            yield encode("", True)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path}: {error.object[error.start]!r} cannot be written in the table's "
                f"encoding, {encoding}; save the table as UTF-8, or use --format csv > FILE"
            ) from None

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        like = os.stat(self.path) if os.path.exists(self.path) else None
        if like and not os.path.isfile(self.path):  # a pipe or a device
            with open(self.path, "wb") as stream:
                yield stream
            return
        target = os.path.realpath(self.path)
        with replacing(target, target, like, keep_mode=True) as file:
            os.umask(mask := os.umask(0o077))
            os.fchmod(file.fileno(), 0o600 if like else 0o666 & ~mask)
            yield file


def _same_file(path: str, source: str) -> bool:
    """`source` may be stdin, or have a label before it."""
    for name in (source, source.partition("=")[2]):
        with suppress(OSError):
            other = os.fstat(0) if name == "-" else os.stat(os.path.expanduser(name))
            return os.path.isfile(path) and os.path.samestat(os.stat(path), other)
    return False
