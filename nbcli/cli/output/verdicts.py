"""A batch's verdicts are rendered as `classify` prints or saves them. Workers do this too."""

import os
from collections import Counter
from collections.abc import Sequence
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
from nbcli.read.descriptions import senders_and_subjects
from nbcli.settings import UNSURE
from nbcli.tables import write
from nbcli.tables.write import Edit, Values

if TYPE_CHECKING:
    from nbcli.tables.dialect import Dialect
    from nbcli.tables.table import Table


class Printing(NamedTuple):
    form: str  # one of --format's, or "xlsx"
    alone: bool  # only one source was named
    top: int | None = None  # so many classes are shown, in place of all
    saved: bool = False  # a table is written to a file, in its own dialect
    fill: bool = False
    verbatim: bool = False  # all of a CSV file that is not ours is to stay as it is written


class Printed(NamedTuple):
    header: bytes  # sources share an output only if theirs are equal
    body: bytes
    tally: Counter[str]
    doubt: str | None = None  # why the first document is unsure
    dialect: "Dialect | None" = None  # of the table that the rows came from
    # A workbook is made in one piece, from the columns of a new one or the edits to the source.
    columns: tuple[list[str], list[Values]] | None = None
    edit: tuple[Sequence[int], Edit] | None = None


def render(model: Model, min_confidence: float, printing: Printing, batch: Batch) -> Printed:
    if not len(batch.sources):
        blank_lines = batch.records.text if batch.records and printing.verbatim else b""
        return Printed(b"", blank_lines, Counter())
    verdicts = judge(model, batch, min_confidence)
    counts = zip([*model.labels, UNSURE], np.bincount(verdicts.choices).tolist(), strict=False)
    dialect = batch.records.dialect if batch.records else None
    printed = Printed(b"", b"", +Counter(dict(counts)), verdicts.doubt(0), dialect)
    if printing.form == "label":
        labels = _picked([*verdicts.classes, UNSURE], verdicts.choices)
        return printed._replace(body=records.lines(labels))
    if printing.form == "json":
        verdicts.batch = batch._replace(sources=records.valid_unicode(batch.sources))
        objects = [_best(verdict, printing.top)._asdict() for verdict in verdicts]
        for fields, mail in zip(objects, senders_and_subjects(batch), strict=True):
            fields |= {"sender": mail[0], "subject": mail[1]} if mail else {}
        return printed._replace(body=records.json_lines(objects))
    if printing.form != "table":
        return _in_columns(printed, verdicts, printing, model.settings.label_column or "label")
    from nbcli.cli.output.verdict_tables import draw_many, draw_one

    if printing.alone and list(batch.filed) == [False]:
        verdict = _best(next(iter(verdicts)), printing.top)
        return printed._replace(body=draw_one(verdict, senders_and_subjects(batch)[0]))
    header, body = draw_many(verdicts, printing.top, printing.alone)
    return printed._replace(header=header, body=body)


def _best(verdict: Prediction, top: int | None) -> Prediction:
    if top is None:
        return verdict
    labels = sorted(verdict.log_scores, key=verdict.log_scores.__getitem__, reverse=True)[:top]
    return verdict._replace(
        log_scores={label: verdict.log_scores[label] for label in labels},
        posteriors={label: verdict.posteriors[label] for label in labels},
    )


def _picked(names: Sequence[str], choices: Array) -> list[str]:
    picked: list[str] = np.array(all_printable(names), object)[choices].tolist()
    return picked


def _in_columns(
    printed: Printed, verdicts: Verdicts, printing: Printing, label_name: str
) -> Printed:
    """Render TSV, CSV or a workbook. In the last two, a table's own columns come first."""
    batch = verdicts.batch
    delimiter, newline, mark = "\t" if printing.form == "tsv" else ",", "\n", "."
    if batch.table and batch.records and printing.form != "tsv":
        table, dialect = batch.table, batch.records.dialect
        edit = _edit(verdicts, table, printing, label_name)
        if printing.saved and dialect.delimiter:
            delimiter, newline = write.delimiter_of(dialect), dialect.newline
            mark = "," if table.schema.decimal == "," and delimiter != "," else "."
        if printing.verbatim and dialect.delimiter:
            header, body = write.spliced(batch.records, table, edit, mark)
            return printed._replace(header=header, body=body)
        if printing.form == "xlsx" and printing.alone and dialect.xlsx_path:
            return printed._replace(edit=(table.lines, edit))
        names, columns = write.edited(table, edit, typed=printing.form == "xlsx")
        if not printing.saved:
            names = list(all_printable(names))
        if not printing.saved and os.isatty(1):
            columns = [c if isinstance(c, np.ndarray) else all_printable(c) for c in columns]
    elif printing.fill:
        reason = "it is no table, so --fill has no cell to fill; drop --fill"
        raise SourceError(batch.file or batch.sources[0], reason)
    else:
        ours = _verdict_columns(verdicts, printing.top)
        names, columns = list(ours), list(ours.values())
    if printing.form == "xlsx":
        return printed._replace(header="\0".join(names).encode(), columns=(names, columns))
    is_csv = printing.form == "csv"
    lines = write.as_lines(columns, delimiter, mark, quoted=is_csv)
    header_line = delimiter.join(write.csv_cells(names, delimiter) if is_csv else names) + newline
    return printed._replace(header=header_line.encode(), body=newline.join([*lines, ""]).encode())


def _edit(verdicts: Verdicts, table: "Table", printing: Printing, label_name: str) -> Edit:
    for name in table.names[len(table.schema.header) :][:1]:
        reason = f"keys that the first objects lack, such as {name!r}, get no column"
        verdicts.batch.notices.append(Notice(table.schema.source, reason, "note"))
    if not printing.fill:
        return write.with_verdicts(table, _verdict_columns(verdicts, printing.top), printing.saved)
    guesses = _picked([*verdicts.classes, ""], verdicts.choices)
    confidence = verdicts.confidence * verdicts.informed  # what the model cannot judge sorts first
    scores = {"confidence": confidence, **_leaders(verdicts, printing.top or 0)}
    return write.with_guesses(table, guesses, scores, label_name)


def _verdict_columns(verdicts: Verdicts, top: int | None) -> dict[str, Values]:
    labels = _picked([*verdicts.classes, UNSURE], verdicts.choices)
    verdict = (labels, verdicts.confidence, all_printable(verdicts.batch.sources))
    columns: dict[str, Values] = dict(zip(write.VERDICT, verdict, strict=True))
    if top:
        return columns | _leaders(verdicts, top)
    for number, label in enumerate(all_printable(verdicts.classes)):
        columns[f"log_score:{label}"] = verdicts.log_scores[:, number]
        columns[f"posterior:{label}"] = verdicts.posteriors[:, number]
    return columns


def _leaders(verdicts: Verdicts, top: int) -> dict[str, Values]:
    columns: dict[str, Values] = {}
    for rank, classes in enumerate(verdicts.ranked(top).T, 1):
        columns[f"label_{rank}"] = _picked(verdicts.classes, classes)
        columns[f"posterior_{rank}"] = verdicts.posteriors[np.arange(len(classes)), classes]
    return columns
