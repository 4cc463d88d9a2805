"""`classify` on a terminal."""

import click
import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.text import Text

from nbcli.cli.console import all_printable
from nbcli.cli.output import drawing
from nbcli.model.prediction import Prediction, Verdicts
from nbcli.settings import UNSURE

_WIDEST_LABEL = 28
_BAR = 8
_NUMBERS = 20  # a log score and a posterior
_LEAST_SOURCE = 20


def draw_one(verdict: Prediction) -> bytes:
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
    )


def draw_many(verdicts: Verdicts) -> tuple[bytes, bytes]:
    """The header and the rows. Widths are fixed, so that rows can be printed as they come."""
    screen = drawing.console()
    coloured = screen.is_terminal and not screen.no_color and not screen.is_dumb_terminal
    labels = [*verdicts.classes, UNSURE]
    names = all_printable(labels)
    width = min(max(map(cell_len, names)), _WIDEST_LABEL)
    names = [_fitted(name, width) for name in names]
    tint = [
        click.style("{}", fg=drawing.colour(label)).format if coloured else str for label in labels
    ]
    room = screen.width - width - _BAR - _LEAST_SOURCE - 2
    if len(verdicts.classes) * _NUMBERS <= max(room, 2 * _NUMBERS):
        header, scores = _every_class(verdicts)
    else:
        header, scores = _leaders(verdicts, names, room >= 2 * _NUMBERS + width)
    shares = np.nan_to_num(verdicts.confidence).tolist()
    left = max(room + _LEAST_SOURCE - cell_len(header) - 1, _LEAST_SOURCE)
    sources = [
        source if len(source) <= left else "…" + source[1 - left :]
        for source in all_printable(verdicts.batch.sources)
    ]
    rows = [
        f"{tint[choice](f'{names[choice]} {drawing.bar(share, _BAR):{_BAR}}')}{numbers}  {source}\n"
        for choice, share, numbers, source in zip(
            verdicts.choices.tolist(), shares, scores, sources, strict=True
        )
    ]
    header = f"{'label':{width}} {'':{_BAR}}{header}  source"
    header = click.style(header, dim=True) if coloured else header
    return f"{header}\n".encode(), "".join(rows).encode()


def _every_class(verdicts: Verdicts) -> tuple[str, list[str]]:
    names = [_fitted(name, 5).rstrip() for name in all_printable(verdicts.classes)]
    gaps = [" " * (5 - cell_len(name)) for name in names]
    header = "".join(map("  {0}log {1} {0}P({1})".format, gaps, names))
    pairs = zip(verdicts.log_scores.tolist(), verdicts.posteriors.tolist(), strict=True)
    return header, ["".join(map(_numbers, logs, shares)) for logs, shares in pairs]


def _leaders(verdicts: Verdicts, names: list[str], with_next: bool) -> tuple[str, list[str]]:
    """The best class's numbers and, if there is room, the next one's."""
    order = (-verdicts.log_scores).argsort(axis=1, kind="stable")[:, :2]
    logs, shares = (
        np.take_along_axis(own, order, 1).T.tolist()
        for own in (verdicts.log_scores, verdicts.posteriors)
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
