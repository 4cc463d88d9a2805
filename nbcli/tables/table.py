"""A table holds some rows of any format, column by column, and a schema says what those are."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.errors import InputError
from nbcli.hashing import LOAD, follow, hash_spans, mix
from nbcli.settings import MISSING, Column, Settings, column_key
from nbcli.tables.numbers import EXACT, SIDES, Numbers, parse_numbers, spell_number, unambiguous

Faults = list[tuple[int, str]]  # the line of each row that cannot be read, and why

FENCES = ("```", "~~~")  # around a table that was copied from Markdown

_PREVIEW_CHARACTERS = 200
# What one program writes and another reads back as something else.
_SAME = {
    **dict.fromkeys([*MISSING, *map(str.upper, MISSING), "NaN"], ""),
    **{spell(word): word for word in ("true", "false") for spell in (str.upper, str.title)},
}
_DROPPED_BITS = np.uint64(12)  # programs that read a fraction disagree about its last digits


class Schema(NamedTuple):
    """This is what the columns of a whole table are for, as a sample of its rows shows."""

    source: str = ""
    header: tuple[str, ...] = ()
    # As in `kinds.kind_of`, or "label", "ignored", "output" or "only beside a label".
    kinds: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # of each column's numbers, such as "kg"
    decimal: str = ""  # the mark, if anything tells
    label: int | None = None  # the column of labels
    guess: int | None = None  # the column in which --fill noted what it wrote
    outputs: Mapping[int, str] = {}  # the columns that `classify` added, by their plain names
    labels_are_verdicts: bool = False  # `classify` added the column of labels too
    placeholders: frozenset[str] = frozenset()  # the keys of labels that stand for none
    common_labels: frozenset[str] = frozenset()
    describing: tuple[int, ...] = ()  # the texts, dates and identifiers that a record always has
    notes: tuple[str, ...] = ()


@dataclass
class Table:
    """Objects may have keys that the schema's sample lacked. Those columns come last."""

    header: tuple[str, ...]
    columns: list[Sequence[str]]
    lines: Sequence[int]  # each row's number in its source
    # For a column, the rows of objects that lack its key.
    absent: Mapping[int, Array] = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    _numbers: dict[tuple[int, str], Array] = field(default_factory=dict, init=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return distinct_names(self.header)

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        return self.schema.kinds + ("empty",) * (len(self.header) - len(self.schema.kinds))

    @cached_property
    def units(self) -> tuple[str, ...]:
        return self.schema.units + ("",) * (len(self.header) - len(self.schema.units))

    @property
    def label_column(self) -> str | None:
        return None if self.schema.label is None else self.names[self.schema.label]

    @property
    def size(self) -> int:
        """Return about as many bytes as the rows would take in a file."""
        texts = [cells for cells in self.columns if not isinstance(cells, Numbers)]
        return 8 * len(self.lines) * len(self.columns) + sum(map(len, chain(*texts)))

    def of_kind(self, *kinds: str) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind in kinds]

    def unused_columns(self, columns: Sequence[Column]) -> tuple[str, ...]:
        """Name the columns that are neither the labels nor among a model's `columns`."""
        used = {"", self.label_column, *(column.name for column in columns)}
        return tuple(name for name in self.names[: len(self.schema.header)] if name not in used)

    def numbers(self, index: int, unit: str = "") -> Array:
        if (index, unit) not in self._numbers:
            parsed = parse_numbers(self.columns[index], self.schema.decimal, unit)
            self._numbers[index, unit] = parsed
        return self._numbers[index, unit]

    def take(self, rows: Array) -> "Table":
        picks = rows.tolist()
        columns: list[Sequence[str]] = [
            Numbers(cells.values[rows]) if isinstance(cells, Numbers) else [cells[n] for n in picks]
            for cells in self.columns
        ]
        absent = {index: lacking[rows] for index, lacking in self.absent.items()}
        return replace(self, columns=columns, lines=[self.lines[n] for n in picks], absent=absent)

    def without(self, rows: list[int]) -> "Table":
        return self.take(np.delete(np.arange(len(self.lines)), rows)) if rows else self

    def without_filler(self) -> "Table":
        """Drop blank rows and repeats of the header. In a lone column either may be a document."""
        rows: Sequence[int] = range(len(self.lines))
        for name, cells in zip(self.header, self.columns, strict=True):
            filler = {*FENCES, "", name.strip()} if len(self.header) > 1 else {*FENCES}
            if len(rows) == len(cells) and filler.isdisjoint(map(str.strip, cells)):
                return self  # as nearly always, and far sooner than row by row
            rows = [row for row in rows if cells[row].strip() in filler]

        def is_record(row: int) -> bool:
            """One cell that holds its column's name is no header."""
            written = [cell for cells in self.columns if (cell := cells[row].strip())]
            return len(written) == 1 and written[0] not in FENCES

        return self.without([row for row in rows if not is_record(row)])

    def parts(self, most_bytes: int) -> Iterator["Table"]:
        """Give the rows in tables that are no larger than this, unless one row is."""
        size, rows = self.size, len(self.lines)
        if rows > 1 and size > most_bytes:
            for some in np.array_split(np.arange(rows), min(size // most_bytes + 1, rows)):
                yield from self.take(some).parts(most_bytes)
        elif size > limits.TEXT_BYTES:
            most = limits.TEXT_BYTES // limits.MB
            raise InputError(f"row {self.lines[0]} is over {most} MB; shorten it")
        elif rows:
            yield self

    def under(self, header: tuple[str, ...]) -> "Table":
        """Put objects' columns in the order of `header`, and after them any that it lacks."""
        if self.header == header:
            return self
        places = {column_key(name): place for place, name in enumerate(self.header)}
        order = [places.pop(column_key(name), None) for name in header] + [*places.values()]
        everywhere, blank = np.ones(len(self.lines), bool), [""] * len(self.lines)
        return Table(
            header + tuple(self.header[place] for place in places.values()),
            [blank if place is None else self.columns[place] for place in order],
            self.lines,
            {
                index: everywhere if place is None else self.absent[place]
                for index, place in enumerate(order)
                if place is None or place in self.absent
            },
        )

    def digests(self, settings: Settings | None = None) -> Array:
        """Return 64 bits for each row, from the cells that the model reads.

        They are the same in any format, order of columns or spelling of numbers.
        """
        names = {index: self.names[index] for index in self._users_columns()}
        if settings and settings.columns:
            read = [column.name for column in settings.columns]
            keys = set(map(column_key, [*read, *settings.identity_columns]))
            names = {index: name for index, name in names.items() if column_key(name) in keys}
        if settings and not settings.identity_columns and not (settings.columns and names):
            # Another column stands in for the model's text.
            name = settings.columns[0].name if settings.columns else "text"
            names = dict.fromkeys(self.stand_ins(settings), name)
        total = np.zeros(len(self.lines), np.uint64)
        salts = _hash_texts(list(map(column_key, names.values())))
        for place, index in enumerate(names):
            hashes = _hash_cells(self.columns[index], self.numbers(index))
            total += mix(follow(hashes, salts[place : place + 1])) * (hashes != 0)
        return mix(total)

    def new_columns(self, settings: Settings) -> list[int]:
        """Return the user's columns that a model never met, but for those that are ignored."""
        read = [column.name for column in settings.columns]
        met = set(map(column_key, ["", *read, *settings.unused_columns]))
        columns = self._users_columns("ignored")
        return [index for index in columns if column_key(self.names[index]) not in met]

    def stand_ins(self, settings: Settings) -> list[int]:
        """Return the columns that could be the text, where none has the name of the model's."""
        texts = self.of_kind("text") or self.of_kind("category")
        return (
            texts if "ignored" in self.kinds else sorted({*texts} & {*self.new_columns(settings)})
        )

    def objects(self) -> list[dict[str, str]]:
        """Return the cells that a model could read, spelled so that they need no dialect."""
        objects: list[dict[str, str]] = [{} for _ in self.lines]
        for index in self._users_columns("ignored", "only beside a label"):
            name, absent = self.names[index], self.absent.get(index)
            for row, cell in enumerate(self._portable(index) if name else ()):
                if absent is None or not absent[row]:
                    objects[row][name] = cell
        return objects

    def preview(self, row: int) -> str:
        """Return the start of a row's text on one line or, if it has none, of its other cells."""
        shown = self.of_kind("text") or self._users_columns()
        cells = [self.columns[index][row][:_PREVIEW_CHARACTERS].split() for index in shown]
        return ", ".join(" ".join(words) for words in cells if words)[:_PREVIEW_CHARACTERS]

    def _users_columns(self, *but: str) -> list[int]:
        return [i for i, kind in enumerate(self.kinds) if kind not in ("label", "output", *but)]

    def _portable(self, index: int) -> Sequence[str]:
        cells, unit = self.columns[index], self.units[index]
        if self.kinds[index] not in ("number", "code"):
            return cells
        suffix = "" if unit in ("", *SIDES) else f" {unit}"
        return [
            cell
            if np.isnan(number) or cell.isdigit()
            else unambiguous(spell_number(number)) + suffix
            for cell, number in zip(cells, self.numbers(index, unit).tolist(), strict=True)
        ]


def rows_at_once(width: int, most: int) -> int:
    if width > limits.COLUMNS:
        raise InputError(f"it has over {limits.COLUMNS:,} columns; keep the ones that matter")
    return min(most, limits.BATCH_CELLS // max(width, 1))


def find_column(header: tuple[str, ...], name: str) -> int | None:
    return column_indices(header).get(column_key(name))


def listed(names: Sequence[str]) -> str:
    return ", ".join(name.strip()[:40] for name in names if name.strip())


@lru_cache(maxsize=4)
def distinct_names(header: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names without padding. A second "Sprint" is "Sprint.1", as pandas has it."""
    taken, repeats, names = set(map(column_key, header)), Counter[str](), []
    for written in header:
        name, key = written.strip(), column_key(written)
        while key and repeats[key] and column_key(name) in taken:
            name = f"{written.strip()}.{repeats[key]}"
            repeats[key] += 1
        repeats[key] = repeats[key] or 1
        taken.add(column_key(name))
        names.append(name)
    return tuple(names)


@lru_cache(maxsize=4)
def column_indices(header: tuple[str, ...]) -> dict[str, int]:
    """Return the place of each column by its key."""
    return {column_key(name): place for place, name in enumerate(distinct_names(header))}


def _hash_cells(cells: Sequence[str], numbers: Array) -> Array:
    """Hash a number by its value and any other cell by its text. An empty cell gives 0."""
    is_number = np.abs(numbers) < EXACT
    numbers = np.where(is_number, numbers, 0) + 0.0  # adding 0 turns -0 into 0
    bits = numbers.view(np.uint64)
    rounded = (bits + (np.uint64(1) << _DROPPED_BITS - np.uint64(1))) >> _DROPPED_BITS
    hashes = mix(~np.where(numbers == np.floor(numbers), bits, rounded))
    others = where(~is_number)
    hashes[others] = 0
    if len(others) and not isinstance(cells, Numbers):
        texts = cells if len(others) == len(cells) else [cells[row] for row in others.tolist()]
        hashes[others] = _hash_texts(texts)
    return hashes


def _hash_texts(cells: Sequence[str]) -> Array:
    cells = list(map(str.strip, cells))
    text = "\0".join(["", *map(_SAME.get, cells, cells), "\0" * LOAD])
    # Our guard against formulas, Windows' line ends, and the time of a date that has none.
    for written, plain in (("\0'", "\0"), ("\r\n", "\n"), (" 00:00:00\0", "\0")):
        text = text.replace(written, plain)
    buffer = np.frombuffer(text.encode(), np.uint8)
    ends = where(buffer == 0)[: len(cells) + 1]
    return hash_spans(buffer, ends[:-1] + 1, np.diff(ends) - 1)
