"""What `classify` prints for a batch. Workers do this too."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.cli.console import all_printable
from nbcli.cli.output import records
from nbcli.model.prediction import Verdicts, judge
from nbcli.model.trained import Model
from nbcli.settings import UNSURE
from nbcli.sources.chunks import Batch


class Style(NamedTuple):
    form: str
    alone: bool  # only one source was named


class Printed(NamedTuple):
    columns: bytes  # the header line
    body: bytes
    tally: Counter[str]
    doubt: str | None = None  # why the first document is unsure


def render(model: Model, min_confidence: float, style: Style, batch: Batch) -> Printed:
    if not len(batch.sources):
        return Printed(b"", b"", Counter())
    verdicts = judge(model, batch, min_confidence)
    columns = b""
    if style.form == "label":
        body = records.lines(_labels(verdicts, "tsv"))
    elif style.form == "json":
        verdicts.batch = batch._replace(sources=records.valid_unicode(batch.sources))
        body = records.json_lines([prediction._asdict() for prediction in verdicts])
    elif style.form != "table":
        columns, body = _delimited(verdicts, style.form)
    else:
        from nbcli.cli.output.verdict_tables import draw_many, draw_one

        if style.alone and list(batch.filed) == [False]:
            body = draw_one(next(iter(verdicts)))
        else:
            columns, body = draw_many(verdicts)
    counts = zip([*model.labels, UNSURE], np.bincount(verdicts.choices).tolist(), strict=False)
    return Printed(columns, body, +Counter(dict(counts)), verdicts.doubt(0))


def _labels(verdicts: Verdicts, form: str) -> list[str]:
    names = np.array(records.cells([*verdicts.classes, UNSURE], form), object)
    labels: list[str] = names[verdicts.choices].tolist()
    return labels


def _delimited(verdicts: Verdicts, form: str) -> tuple[bytes, bytes]:
    batch, separator = verdicts.batch, records.SEPARATORS[form]
    names = ["label", "confidence", "source"]
    names += [
        f"{kind}:{label}" for label in verdicts.classes for kind in ("log_score", "posterior")
    ]
    numbers = np.stack([verdicts.log_scores, verdicts.posteriors], axis=2).reshape(
        len(batch.sources), -1
    )
    columns: list[Sequence[str]] = [
        _labels(verdicts, form),
        _decimals(verdicts.confidence[:, None], separator),
        records.cells(batch.sources, form),
        *([_decimals(numbers, separator)] if verdicts.classes else []),
    ]
    if form == "csv" and batch.table:
        own = batch.table.columns
        if os.isatty(1):
            own = list(map(all_printable, own))
        columns = [*map(records.csv_cells, own), *columns]
        names = [*batch.table.layout.header, *_apart(names, batch.table.layout.header)]
    rows = map(separator.join, zip(*columns, strict=True))
    return records.row(names, form), "\n".join([*rows, ""]).encode()


def _decimals(numbers: Array, separator: str) -> list[str]:
    """Each row of numbers as text. Where there is no posterior, the cell is empty."""
    line = separator.join(["%.6f"] * numbers.shape[1]) + "\n"
    text = line * len(numbers) % tuple(numbers.ravel().tolist())
    return text.replace("nan", "").split("\n")[:-1]


def _apart(ours: list[str], theirs: Sequence[str]) -> list[str]:
    """Our column names, each prefixed for as long as the input has one like it."""
    taken = {name.strip().casefold() for name in theirs}
    names = []
    for name in ours:
        while name.casefold() in taken:
            name = f"nbcli_{name}"
        names.append(name)
    return names
