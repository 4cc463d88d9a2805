"""Every source becomes batches of decoded documents."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, overload

from nbcli.arrays import Array
from nbcli.errors import SourceError
from nbcli.notices import Notice
from nbcli.settings import Settings

if TYPE_CHECKING:
    from nbcli.decode.document import Decoded
    from nbcli.read.sources import Source
    from nbcli.tables.records import Records
    from nbcli.tables.table import Table


class Cells(NamedTuple):
    """This is one of a model's columns, for each document of a batch."""

    values: Array | Sequence[str]  # floats, with NaN for an empty cell, or cells as written
    # The rows that say nothing about the column, as an empty cell does: the key is absent, or
    # the cell cannot be read as a number. Their values are NaN or "".
    unknown: Array | None = None


class Batch(NamedTuple):
    """Each sequence that is not empty has one element for each document."""

    sources: Sequence[str]
    labels: Sequence[str | None]
    notices: list[Notice]
    texts: Sequence[str] = ()
    subjects: Sequence[str] = ()
    heads: Sequence[str] = ()
    whole: "Sequence[Source]" = ()  # for mails and whole files: their sources, without content
    table: "Table | None" = None
    links: Sequence[str] = ()
    alts: Sequence[str] = ()
    attachments: Sequence[str] = ()
    file: str | None = None  # the one whose lines or rows these are
    starts_file: bool = False
    columns: Mapping[str, Cells] = {}  # by the model's names; one that a table lacks is not here
    records: "Records | None" = None  # the table's rows as they are written

    @classmethod
    def of(
        cls, sources: "list[Source]", documents: "list[Decoded]", notices: list[Notice]
    ) -> "Batch":
        if not sources:
            return cls((), (), notices)
        texts, subjects, *rarer = zip(*documents, strict=True)
        heads, links, alts, attachments = (strings if any(strings) else () for strings in rarer)
        names = [source.name for source in sources]
        labels = [source.flags.mark or source.label for source in sources]
        return cls(
            names, labels, notices, texts, subjects, heads, sources, None, links, alts, attachments
        )

    @property
    def filed(self) -> list[bool]:
        """Say which mails and whole files lie in a folder, rather than being named alone."""
        return [source.folder is not None for source in self.whole]

    def as_rows(self, settings: Settings | None) -> "Batch":
        """To a model of tables, a plain text is a row with only its last text column filled."""
        if not (settings and settings.by_column and len(self.sources)):
            return self
        texts = [column.name for column in settings.columns if column.kind == "text"]
        categories = [column.name for column in settings.columns if column.kind == "category"]
        if texts or len(categories) == 1:
            return self._replace(columns={(texts or categories)[-1]: Cells(self.texts)})
        names = ", ".join(column.name for column in settings.columns)
        reason = f"this model reads tables with the columns {names}; give a CSV file"
        raise SourceError(self.sources[0], reason)


class Numbered(Sequence[str]):
    """Sources such as "tickets.csv:12" are spelled out only if somebody asks."""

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
