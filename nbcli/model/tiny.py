"""A model of under 20 documents keeps them, and is trained again whenever they change.

So it is a textbook model only while it is tiny, and its columns are judged anew as rows come.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from nbcli.model.choice import TEXTBOOK_BELOW, tiny_and_grown
from nbcli.model.edit import Edit, empty_model
from nbcli.model.examples import Examples
from nbcli.model.memory import Content, Entry, Kept, Memory
from nbcli.model.model import Model
from nbcli.model.rows import table_digest
from nbcli.read.input import Input
from nbcli.reading import Reading
from nbcli.settings import Settings, column_key

_ROWS_JUDGED = 4096


class Sizes(NamedTuple):
    """These are the settings that suit some documents while they are few, and once they are not."""

    tiny: Settings
    grown: Settings


def options_of(reading: Reading) -> Kept:
    return Kept({}, reading.text_columns, reading.ignore_columns, dict(reading.column_kinds))


def settings_for(model: Model, kept: Kept, more: Iterable[Content]) -> Sizes:
    """Choose settings by a tiny model's documents together with some more."""
    more = [_as_asked(content, kept) for content in more]
    # A sheet that has grown has the kept rows again, and repeats would hide its identifiers.
    contents = [*(content for content in kept.documents.values() if content not in more), *more]
    rows = [row for row in contents if isinstance(row, dict) and model.settings.columns]
    present = {column_key(name) for row in rows for name in row}
    options: Any = {
        "text_columns": [name for name in kept.text_columns if column_key(name) in present],
        "columns": {
            name: kind for name, kind in kept.column_kinds.items() if column_key(name) in present
        },
        "label_column": model.settings.label_column,
    }
    given = Input(options if rows else {}, documents=rows, labels=[""] * len(rows), job="train")
    table = next((batch.table for batch in given.peek(at_once=_ROWS_JUDGED)), None)
    met = (*model.settings.unused_columns, *(column.name for column in model.settings.columns))

    def with_past(settings: Settings) -> Settings:
        used = {column.name for column in settings.columns}
        unused = dict.fromkeys((*met, *settings.unused_columns))
        return replace(
            settings,
            label_column=model.settings.label_column,
            unused_columns=tuple(name for name in unused if name not in used),
        )

    return Sizes(*map(with_past, tiny_and_grown(table)))


def rows_ahead(given: Input, settings: Settings) -> list[Content]:
    """Give the first rows of an input, without using them up."""
    rows: list[Content] = []
    for batch in given.peek(settings, _ROWS_JUDGED) if settings.columns else ():
        rows += batch.table.objects() if batch.table else ()
        if len(rows) >= _ROWS_JUDGED or batch.whole:
            break
    return rows


def is_tiny(model: Model) -> bool:
    return sum(model.documents.values()) < TEXTBOOK_BELOW


def keeping(model: Model, kept: Kept, contents: dict[int, Content]) -> Model:
    """Give the model with the contents of the documents that it has learned."""
    memory = model.remembered()
    documents = {digest: _as_asked(contents[digest], kept) for digest in sorted(memory.learned())}
    return model.remembering(replace(memory, kept=replace(kept, documents=documents)))


def contents_of(models: Iterable[Model]) -> dict[int, Content]:
    every = filter(None, (model.remembered().kept for model in models))
    return {digest: content for kept in every for digest, content in kept.documents.items()}


def can_become(model: Model, settings: Settings) -> bool:
    """Say whether a tiny model's documents have all that is read under other settings."""
    met = {*model.settings.unused_columns, *(column.name for column in model.settings.columns)}
    read = {column.name for column in settings.columns}
    return (
        settings.features != "tfidf" and read <= met and bool(read) == bool(model.settings.columns)
    )


def trained_again(model: Model, settings: Settings) -> Model:
    """Make a model of the documents that another has kept. It keeps them too."""
    memory, edit, contents = model.remembered(), Edit(empty_model(settings)), {}
    assert memory.kept
    copies = [
        (entry, memory.kept.documents[digest])
        for digest, entries in memory.by_digest().items()
        for entry in entries
        if entry.is_learned
    ]
    digests: list[int] = []
    entries: list[Entry] = []
    for are_rows in (True, False):
        some = [copy for copy in copies if isinstance(copy[1], dict) == are_rows]
        for examples in _examples(some, settings):
            edit.count(examples)
            for at, digest in zip(examples.positions, examples.digests.tolist(), strict=True):
                entry, contents[digest] = some[at]
                digests.append(digest)
                entries.append(entry)
    edit.remember(_with_tables(Memory.of(digests, entries)))
    return keeping(edit.finish(jobs=1), memory.kept, contents)


def _examples(copies: Sequence[tuple[Entry, Content]], settings: Settings) -> list[Examples]:
    """They are so few that they make one batch."""
    options: Any = {"label_column": settings.label_column}
    documents: Any = [content for _, content in copies]
    given = Input(options, documents=documents, labels=[e.label for e, _ in copies], job="train")
    return list(given.map(lambda batch: Examples.of(batch, settings), settings))


def _with_tables(memory: Memory) -> Memory:
    """Under other settings rows have other digests, and so have the tables that they came in."""
    names = [entry.label for entry in memory.entries]
    digests = {}
    for table in {entry.table for entry in memory.entries}:
        rows = memory.select(memory.having(lambda entry: entry.table == table))  # noqa: B023
        digests[table] = table_digest(rows.digests, rows.which, names)
    return memory.changed(lambda entry: replace(entry, table=digests[entry.table]))


def _as_asked(content: Content, kept: Kept) -> Content:
    """Leave out the cells that the model's first table was told to leave out."""
    if not isinstance(content, dict):
        return content
    ignored = set(map(column_key, kept.ignore_columns))
    only = set(map(column_key, [*kept.text_columns, *kept.column_kinds]))
    return {
        name: cell
        for name, cell in content.items()
        if column_key(name) not in ignored and (not kept.text_columns or column_key(name) in only)
    }
