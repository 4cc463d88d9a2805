"""How sources are to be read: what the user asked for, and what the job needs."""

import codecs
from typing import Any, NamedTuple, get_args

from nbcli import limits
from nbcli.errors import OptionError
from nbcli.settings import Settings
from nbcli.sources.formats import ReadAs


class Reading(NamedTuple):
    label: str | None = None
    read_as: ReadAs | None = None
    encoding: str | None = None
    label_column: str | None = None
    text_columns: tuple[str, ...] = ()
    ignore_columns: tuple[str, ...] = ()
    # The rest is the job's.
    labelled: bool = False  # if not, a pipe is answered as it speaks
    settings: Settings | None = None  # the model's, if there is one yet
    batch_documents: int = limits.BATCH_DOCUMENTS

    @classmethod
    def checked(cls, **options: Any) -> "Reading":
        for key in options.keys() & {"text_columns", "ignore_columns"}:
            options[key] = (options[key],) if isinstance(options[key], str) else (*options[key],)
        reading = cls(**options)
        if (read_as := reading.read_as) not in (None, *get_args(ReadAs)):
            raise OptionError(f"--read-as cannot be {read_as!r}; choose from {get_args(ReadAs)}")
        if reading.label is not None and not reading.label.strip():
            raise OptionError("--label is empty; give it a name")
        return reading._replace(encoding=_text_encoding(reading.encoding))

    @property
    def columns(self) -> tuple[str, ...]:
        """The model's, which help to find a header."""
        return tuple(column.name for column in self.settings.columns) if self.settings else ()

    @property
    def batch_bytes(self) -> int:
        """Counting pays for each distinct feature of a batch, so it gains from larger ones."""
        return 2 * limits.MB if self.labelled else limits.MB // 2


def _text_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        b"test".decode(name, "replace")  # refuses codecs, such as base64, that give no text
    except (LookupError, ValueError):
        raise OptionError(f"unknown --encoding {name!r}; try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name
