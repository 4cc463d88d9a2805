"""`classify` draws these tables on a terminal."""

from collections.abc import Sequence

import click
import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from nbcli.batch import Batch
from nbcli.cli.console import all_printable
from nbcli.cli.output import drawing
from nbcli.model.predict import Prediction, Verdicts
from nbcli.read.descriptions import senders_and_subjects
from nbcli.settings import UNSURE

_WIDEST_LABEL = 28
_BAR = 8
_NUMBERS = 20  # a log score and a posterior
_LEAST_SOURCE = 20
_LEAST_TEXT = 36  # with its place
_LINE, _PLACE = 5, 16  # a line's number, or that with its file


def draw_one(verdict: Prediction, mail: tuple[str, str] | None = None) -> bytes:
    """Draw one document's verdict and scores, and then the sender and subject of a `mail`."""
    best_first = sorted(verdict.log_scores, key=verdict.log_scores.__getitem__, reverse=True)
    rows = (
        (
            drawing.named(label),
            f"{verdict.log_scores[label]:.6f}",
            "-" if share is None else f"{share:.6f}",
            Text(drawing.bar(share, 24), drawing.colour(label)),
        )
        for label in best_first
        for share in [verdict.posteriors[label]]
    )
    return drawing.draw(
        drawing.verdict_line(verdict.label, verdict.confidence, verdict.source),
        drawing.table("class", ">log score", ">posterior", "", rows=rows),
        mail and drawing.plain(_sender_and_subject(*mail, drawing.console().width), "dim"),
    )


def draw_many(verdicts: Verdicts, top: int | None, alone: bool) -> tuple[bytes, bytes]:
    """Draw the header and the rows. Widths are fixed, so rows can be printed as they come."""
    screen, batch = drawing.console(), verdicts.batch
    coloured = screen.is_terminal and not screen.no_color and not screen.is_dumb_terminal
    labels = [*verdicts.classes, UNSURE]
    names = all_printable(labels)
    width = min(max(map(cell_len, names)), _WIDEST_LABEL)
    names = [_fitted(name, width) for name in names]
    tint = [
        click.style("{}", fg=drawing.colour(label)).format if coloured else str for label in labels
    ]
    # Lines and rows give up scores, and then the bar, for their text.
    room = screen.width - width - _BAR - (_LEAST_TEXT if batch.file else _LEAST_SOURCE) - 2
    bar = _BAR if room >= _NUMBERS or not batch.file else 0
    fitting = room if batch.file else max(room, 2 * _NUMBERS)
    if not verdicts.classes or (not top and len(verdicts.classes) * _NUMBERS <= fitting):
        header, scores = _every_class(verdicts)
    else:
        header, scores = _leaders(verdicts, names, not top and room >= 2 * _NUMBERS + width)

    def lead(choice: int, share: float) -> str:
        return tint[choice](f"{names[choice]} {drawing.bar(share, bar):{bar}}")

    header = f"{'label':{width}} {'':{bar}}{header}  "
    left = max(screen.width - cell_len(header), _LEAST_SOURCE)
    title, tails = (
        _texts(batch, left, alone) if batch.file else ("source", _ends(batch.sources, left))
    )
    leads = map(lead, verdicts.choices.tolist(), np.nan_to_num(verdicts.confidence).tolist())
    rows = [f"{a}{b}  {c}".rstrip() + "\n" for a, b, c in zip(leads, scores, tails, strict=True)]
    for row, classes in enumerate(verdicts.ranked(top).tolist() if top else ()):
        for other in classes[1:] if verdicts.choices[row] in classes else classes:
            log, share = verdicts.log_scores[row, other], verdicts.posteriors[row, other]
            rows[row] += f"{lead(other, np.nan_to_num(share))}{_numbers(log, share)}\n"
    for row, mail in enumerate(senders_and_subjects(batch)):
        if mail:
            rows[row] += f"{'':{width}} {_sender_and_subject(*mail, screen.width - width - 1)}\n"
    header = click.style(header + title, dim=True) if coloured else header + title
    return f"{header}\n".encode(), "".join(rows).encode()


def _sender_and_subject(sender: str, subject: str, width: int) -> str:
    sender, subject = all_printable([sender, subject])
    return _fitted(f"{_fitted(sender, width * 2 // 5)}  {subject}", width).rstrip()


def _ends(sources: Sequence[str], width: int) -> list[str]:
    return [
        source if cell_len(source) <= width else _fitted(source[::-1], width)[::-1]
        for source in all_printable(sources)
    ]


def _texts(batch: Batch, width: int, alone: bool) -> tuple[str, list[str]]:
    """Say where each line or row is, and how it starts."""
    if alone:
        title, places = f"{'line':>{_LINE}}", [name.rpartition(":")[2] for name in batch.sources]
        places = [place.rjust(_LINE) for place in places]
    else:
        title = f"{'source':{_PLACE}}"
        places = [set_cell_size(place, _PLACE) for place in _ends(batch.sources, _PLACE)]
    starts = [
        batch.table.preview(row) if batch.table else " ".join(batch.texts[row][: 4 * width].split())
        for row in range(len(places))
    ]
    pairs = zip(places, all_printable(starts), strict=True)
    return f"{title}  text", [_fitted(f"{place}  {start}", width) for place, start in pairs]


def _every_class(verdicts: Verdicts) -> tuple[str, list[str]]:
    names = [_fitted(name, 5).rstrip() for name in all_printable(verdicts.classes)]
    gaps = [" " * (5 - cell_len(name)) for name in names]
    header = "".join(map("  {0}log {1} {0}P({1})".format, gaps, names))
    pairs = zip(verdicts.log_scores.tolist(), verdicts.posteriors.tolist(), strict=True)
    return header, ["".join(map(_numbers, logs, shares)) for logs, shares in pairs]


def _leaders(verdicts: Verdicts, names: list[str], with_next: bool) -> tuple[str, list[str]]:
    """Give the best class's numbers and, if there is room, the next one's."""
    order = verdicts.ranked(2)
    logs, shares = (
        np.take_along_axis(numbers, order, 1).T.tolist()
        for numbers in (verdicts.log_scores, verdicts.posteriors)
    )
    titles, best = f"{'log score':>11}{'P':>9}", list(map(_numbers, logs[0], shares[0]))
    if not with_next:
        return titles, best
    seconds = [names[number] for number in order[:, 1].tolist()]
    rows = map("{}  {}{}".format, best, seconds, map(_numbers, logs[1], shares[1]))
    return f"{titles}  {'next':{cell_len(names[0])}}{titles}", list(rows)


def _numbers(log_score: float, posterior: float) -> str:
    return f" {log_score:10.2f} {posterior:8.4f}".replace("nan", "  -")


def _fitted(name: str, width: int) -> str:
    if cell_len(name) > width:
        return set_cell_size(name, width - 1) + "…"
    return set_cell_size(name, width)
