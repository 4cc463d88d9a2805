"""Notes and a progress bar are shown on stderr."""

import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from nbcli.cli.console import complain, say
from nbcli.notices import Listener
from nbcli.read.arguments import total_size

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_DELAY = 0.5  # seconds of work before a bar is worth showing
_REDRAW = 0.1  # seconds


class Reporter(Listener):
    """The bar is redrawn as work reports in, since a thread for it would rule out forking."""

    def __init__(self, quiet: bool, sources: Sequence[str] = (), *, answers: bool = False) -> None:
        """A command that `answers` for each document goes on past a source that fails."""
        self._answers, self.failed = answers, False
        self._quiet, self._sources, self._done = quiet, sources, 0
        shows_bar = not quiet and os.isatty(2) and not (answers and os.isatty(1))
        self._due = time.monotonic() + _BAR_DELAY if shows_bar else float("inf")
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def note(self, message: str) -> None:
        if not self._quiet:
            self.clear()
            say(message)

    def error(self, message: str) -> None:
        if not self._answers:
            super().error(message)
        self.clear()
        complain(message)
        self.failed = True

    def progress(self, size: int) -> None:
        self._done += size
        if time.monotonic() > self._due:
            self._bar = self._bar or self._new_bar()
            self._bar.update(self._bar.task_ids[0], completed=self._done)
            self._bar.start()
            self._bar.refresh()
            self._due = time.monotonic() + _REDRAW

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()

    def _new_bar(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            "Reading",
            progress.BarColumn(),
            progress.DownloadColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task("", total=total_size(self._sources))
        return bar
