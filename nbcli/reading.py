"""Sources are read according to what the user asked for and what the job needs."""

import codecs
import os
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from nbcli import limits
from nbcli.errors import OptionError
from nbcli.settings import Settings
from nbcli.streams import STDIN

ReadAs = Literal["text", "mail", "mbox", "lines", "csv", "tsv", "jsonl", "json"]

# To "answer" is to give a result for each document. The others read labels.
Job = Literal["answer", "train", "learn", "forget"]


class Reading(NamedTuple):
    label: str | None = None
    read_as: ReadAs | None = None
    encoding: str | None = None
    label_column: str | None = None
    text_columns: tuple[str, ...] = ()
    ignore_columns: tuple[str, ...] = ()
    column_kinds: Mapping[str, str] = {}
    sheet: str | None = None
    accounts: tuple[str, ...] = ()
    password_command: str | None = None
    token_command: str | None = None
    files_from: str | None = None
    attached: bool = False
    # The rest is the job's.
    job: Job = "answer"
    folder: str = ""  # where relative paths start, for workers that have another
    output: str = ""  # a file that will be written, and so must be no source
    settings: Settings | None = None  # the model's, if there is one yet
    batch_documents: int = limits.BATCH_DOCUMENTS

    @classmethod
    def checked(cls, **options: Any) -> "Reading":
        for key in options.keys() & {"text_columns", "ignore_columns"}:
            options[key] = (options[key],) if isinstance(options[key], str) else (*options[key],)
        given = options.pop("account", None)
        accounts = [given] if isinstance(given, str | os.PathLike) else given or ()
        options["accounts"] = tuple(_path("--account", account) for account in accounts)
        if options.get("files_from") is not None:
            options["files_from"] = _path("--files-from", options["files_from"])
        kinds = dict(options.pop("columns", None) or {})
        for name, kind in kinds.items():
            if kind not in ("number", "category", "text"):
                raise OptionError(f"--column {name}={kind}: the kind is number, category or text")
        reading = cls(**options, column_kinds={str(name): kind for name, kind in kinds.items()})
        if reading.accounts and reading.label:
            raise OptionError("--account takes its labels from the folders; drop --label")
        if (read_as := reading.read_as) not in (None, *get_args(ReadAs)):
            raise OptionError(f"--read-as cannot be {read_as!r}; choose from {get_args(ReadAs)}")
        if reading.label is not None and not reading.label.strip():
            raise OptionError("--label is empty; give it a name")
        return reading._replace(encoding=_text_encoding(reading.encoding))

    @property
    def columns(self) -> tuple[str, ...]:
        """Name the model's columns, which help to find a header."""
        return tuple(column.name for column in self.settings.columns) if self.settings else ()

    @property
    def labelled(self) -> bool:
        return self.job != "answer"

    @property
    def heeds_flags(self) -> bool:
        """Deleted mail has no label that can be trusted, but it can be forgotten."""
        return self.job in ("train", "learn")

    def located(self, path: str) -> str:
        return os.path.join(self.folder, path) if self.folder and path != STDIN else path

    @property
    def batch_bytes(self) -> int:
        """Counting pays for each distinct feature of a batch, so it gains from larger ones."""
        return 2 * limits.MB if self.labelled else limits.MB // 2


def _path(option: str, path: str | os.PathLike[str]) -> str:
    if path == "":
        raise OptionError(f"{option} is empty; give it a path")
    return os.path.expanduser(path)


def _text_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        b"test".decode(name, "replace")  # refuses codecs, such as base64, that give no text
    except (LookupError, ValueError):
        raise OptionError(f"unknown --encoding {name!r}; try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name
