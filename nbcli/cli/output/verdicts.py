"""What `classify` prints for a batch. Workers do this too."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.batch import Batch
from nbcli.cli.console import all_printable
from nbcli.cli.output import records
from nbcli.errors import SourceError
from nbcli.model.model import Model
from nbcli.model.predict import Prediction, Verdicts, judge
from nbcli.notices import Notice
from nbcli.settings import UNSURE
from nbcli.tables.own_columns import VERDICT, apart
from nbcli.tables.records import Layout

if TYPE_CHECKING:
    from nbcli.tables.table import Table


class Printing(NamedTuple):
    form: str
    alone: bool  # only one source was named
    top: int | None = None  # so many classes are shown, in place of all
    saved: bool = False  # a table is written to a file, in its own dialect
    fill: bool = False


class Printed(NamedTuple):
    columns: bytes  # the header line
    body: bytes
    tally: Counter[str]
    doubt: str | None = None  # why the first document is unsure
    layout: Layout | None = None  # of the table that the rows came from


def render(model: Model, min_confidence: float, printing: Printing, batch: Batch) -> Printed:
    if not len(batch.sources):
        return Printed(b"", b"", Counter())
    verdicts = judge(model, batch, min_confidence)
    columns = b""
    if printing.form == "label":
        body = records.lines(_picked([*verdicts.classes, UNSURE], verdicts.choices))
    elif printing.form == "json":
        verdicts.batch = batch._replace(sources=records.valid_unicode(batch.sources))
        body = records.json_lines([_best(one, printing.top)._asdict() for one in verdicts])
    elif printing.form != "table":
        columns, body = _delimited(verdicts, printing)
    else:
        from nbcli.cli.output.verdict_tables import draw_many, draw_one

        if printing.alone and list(batch.filed) == [False]:
            body = draw_one(_best(next(iter(verdicts)), printing.top))
        else:
            columns, body = draw_many(verdicts, printing.top, printing.alone)
    counts = zip([*model.labels, UNSURE], np.bincount(verdicts.choices).tolist(), strict=False)
    layout = batch.table.layout if batch.table else None
    return Printed(columns, body, +Counter(dict(counts)), verdicts.doubt(0), layout)


def _best(verdict: Prediction, top: int | None) -> Prediction:
    if top is None:
        return verdict
    labels = sorted(verdict.log_scores, key=verdict.log_scores.__getitem__, reverse=True)[:top]
    return verdict._replace(
        log_scores={label: verdict.log_scores[label] for label in labels},
        posteriors={label: verdict.posteriors[label] for label in labels},
    )


def _picked(names: Sequence[str], choices: Array) -> list[str]:
    picked: list[str] = np.array(names, object)[choices].tolist()
    return picked


def _delimited(verdicts: Verdicts, printing: Printing) -> tuple[bytes, bytes]:
    batch, separator, newline, mark = verdicts.batch, records.SEPARATORS[printing.form], "\n", "."
    table = batch.table if printing.form == "csv" else None
    if printing.fill and not (table and table.label_column):
        reason = "it has no column of labels for --fill; add one, or name it with --label-column"
        raise SourceError(batch.file or batch.sources[0], reason)
    if table and printing.saved and (own := table.layout.delimiter) and own in ",;\t|":
        separator, newline = own, table.layout.newline
        mark = "," if table.layout.decimal == "," and separator != "," else "."

    def cells(texts: Sequence[str]) -> Sequence[str]:
        texts = all_printable(texts)
        return records.csv_cells(texts, separator) if printing.form == "csv" else texts

    def decimals(numbers: Array) -> list[str]:
        return _decimals(numbers, separator, mark)

    labels = cells([*verdicts.classes, UNSURE])
    names, scores = _scores(verdicts, labels, printing.top, decimals)
    names = list(all_printable([*VERDICT, *names]))
    columns = [_picked(labels, verdicts.choices), decimals(verdicts.confidence[:, None])]
    columns += [list(cells(batch.sources)), *scores]
    if table:
        header, theirs = _their_columns(verdicts, table, printing)
        names = [*header, *apart(names, header)]
        columns[:0] = [list(records.csv_cells(own, separator)) for own in theirs]
    names = list(records.csv_cells(names, separator) if table and printing.saved else cells(names))
    rows = map(separator.join, zip(*columns, strict=True))
    return (separator.join(names) + newline).encode(), newline.join([*rows, ""]).encode()


def _scores(
    verdicts: Verdicts,
    labels: Sequence[str],
    top: int | None,
    decimals: Callable[[Array], list[str]],
) -> tuple[list[str], list[list[str]]]:
    """The names and cells of every class's scores, or of the `top` labels and posteriors."""
    if top is None:
        names = [f"{kind}:{one}" for one in verdicts.classes for kind in ("log_score", "posterior")]
        both = np.stack([verdicts.log_scores, verdicts.posteriors], axis=2)
        return names, [decimals(both.reshape(len(both), -1))] if names else []
    names, columns = [], []
    for rank, classes in enumerate(verdicts.ranked(top).T, 1):
        posteriors = np.take_along_axis(verdicts.posteriors, classes[:, None], 1)
        names += [f"label_{rank}", f"posterior_{rank}"]
        columns += [_picked(labels, classes), decimals(posteriors)]
    return names, columns


def _their_columns(
    verdicts: Verdicts, table: "Table", printing: Printing
) -> tuple[list[str], list[Sequence[str]]]:
    """A table's own. In a saved one, our columns of an earlier run make way for the new."""
    width, columns = len(table.layout.header), list(table.columns)
    for name in table.names[width : width + 1]:
        reason = f"keys that the first objects lack, such as {name!r}, get no column"
        verdicts.batch.notices.append(Notice(table.source, reason, "note"))
    if printing.fill and (label := table.layout.label) is not None:
        found = _picked([*verdicts.classes, ""], verdicts.choices)
        pairs = zip(columns[label], found, strict=True)
        columns[label] = [cell if cell.strip() else verdict or cell for cell, verdict in pairs]
    if not printing.saved and os.isatty(1):
        columns = list(map(all_printable, columns))
    kept = [i for i in range(width) if not (printing.saved and table.kinds[i] == "output")]
    return [table.header[i] for i in kept], [columns[i] for i in kept]


def _decimals(numbers: Array, separator: str, mark: str) -> list[str]:
    """Each row of numbers as text. Where there is no posterior, the cell is empty."""
    line = separator.join(["%.6f"] * numbers.shape[1]) + "\n"
    text = line * len(numbers) % tuple(numbers.ravel().tolist())
    return text.replace("nan", "").replace(".", mark).split("\n")[:-1]
