"""`classify -o`: a file that is written whole or not at all, and may be the table that was read."""

import codecs
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import BinaryIO

from nbcli import limits
from nbcli.errors import InputError, OptionError
from nbcli.store.atomic import replacing
from nbcli.tables.records import Layout

_NOT_CSV = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".ndjson")
_PACKED = (".gz", ".bz2", ".xz", ".zip")


class SavedVerdicts(AbstractContextManager["SavedVerdicts"]):
    """The text waits in UTF-8, since a table's encoding may not show until its last rows."""

    def __init__(self, path: str, form: str, sources: Sequence[str], model: str) -> None:
        self._path, self._form = os.path.expanduser(path), form
        self._is_source = any(_same_file(self._path, source) for source in sources)
        if path.lower().endswith(_PACKED + _NOT_CSV * (form == "csv")):
            raise OptionError(f"-o writes plain {form.upper()}, which {path} is not; rename it")
        if _same_file(self._path, model) or os.path.isdir(self._path):
            raise OptionError(f"-o {path} is the model or a folder; name another file")
        folder = os.path.dirname(os.path.realpath(self._path))
        if not os.access(self._path if os.path.exists(self._path) else folder, os.W_OK):
            raise InputError(f"cannot write {path}; check its folder and permissions")
        self._text = tempfile.TemporaryFile()  # noqa: SIM115
        self.write = self._text.write

    def __exit__(self, *_: object) -> None:
        self._text.close()

    def keep(self, layout: Layout | None) -> None:
        """`layout` is that of the last rows, if they came from a table."""
        layout = layout if layout and layout.delimiter and self._form == "csv" else None
        if self._is_source and not layout:
            raise OptionError(f"-o {self._path} would replace a source with verdicts; name another")
        title = layout.title if layout and self._is_source else ""
        encoding = layout.encoding if layout else "utf-8"
        self._text.seek(0)
        texts = codecs.iterdecode(iter(partial(self._text.read, limits.MB), b""), "utf-8")
        encode = codecs.getincrementalencoder(encoding)().encode
        try:
            with self._opened() as file:
                file.write(encode(title))
                for text in texts:
                    if self._is_source and "\ufffd" in text:
                        raise InputError(
                            f"{self._path} has bytes that are no {encoding}, which would be lost; "
                            "give --encoding, or name another file with -o"
                        )
                    file.write(encode(text))
                file.write(encode("", True))
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self._path}: {error.object[error.start]!r} cannot be written in the table's "
                f"encoding, {encoding}; save the table as UTF-8, or use --format csv > FILE"
            ) from None

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        like = os.stat(self._path) if os.path.exists(self._path) else None
        if like and not os.path.isfile(self._path):  # a pipe or a device
            with open(self._path, "wb") as stream:
                yield stream
            return
        target = os.path.realpath(self._path)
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
