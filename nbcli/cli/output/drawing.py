"""The parts that every terminal report is drawn from."""

import math
from collections.abc import Iterable

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from nbcli.cli.console import printable
from nbcli.settings import SPAM, UNSURE, label_key

_EIGHTHS = " ▏▎▍▌▋▊▉"


def console() -> Console:
    """Markup is off, so that a user's "[red]" stays text. Rich itself honours NO_COLOR."""
    return Console(markup=False, emoji=False, highlight=False)


def draw(*parts: RenderableType | None) -> bytes:
    """Draw the parts, with a blank line between them."""
    screen = console()
    with screen.capture() as captured:
        for part in filter(None, parts):
            screen.print(part)
            screen.print()
    return "".join(line.rstrip() + "\n" for line in captured.get().splitlines()[:-1]).encode()


def table(*columns: str, rows: Iterable[Iterable[str | Text]] = ()) -> Table:
    """A column whose name starts with ">" holds numbers: it is set right and never cut."""
    grid = Table(
        *(
            Column(printable(name[1:]), justify="right", no_wrap=True)
            if name.startswith(">")
            else Column(printable(name), overflow="fold")
            for name in columns
        ),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        header_style="dim",
        border_style="dim",
    )
    for cells in rows:
        grid.add_row(*(printable(cell) if isinstance(cell, str) else cell for cell in cells))
    return grid


def heading(text: str, detail: str = "") -> Text:
    return Text.assemble((printable(text), "bold"), printable(detail))


def colour(label: str) -> str:
    return {SPAM: "red", "ham": "green", UNSURE: "yellow"}.get(label_key(label), "cyan")


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def named(label: str) -> Text:
    return plain(label, colour(label))


def bar(share: float | None, width: int) -> str:
    eighths = round(min(max(share or 0, 0), 1) * width * 8)
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8]).rstrip()


def percent(share: float | None) -> str:
    """Write a share, but never as 100% or 0% when it is merely close."""
    if share is None or math.isnan(share):
        return "-"
    if 0.9999 < share < 1 or 0 < share < 0.0001:
        return ">99.99%" if share > 0.5 else "<0.01%"
    return f"{share:.2%}"


def sureness(posterior: float | None) -> str:
    """A posterior that has rounded to 1 is no certainty."""
    return percent(posterior and min(posterior, 0.99999))


def verdict_line(label: str, confidence: float | None, source: str) -> Text:
    share = "" if label == UNSURE else f"  {sureness(confidence)}"
    return Text.assemble(
        (printable(label), f"bold {colour(label)}"), share, (f"  {printable(source)}", "dim")
    )
