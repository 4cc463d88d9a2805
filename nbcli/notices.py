"""What becomes of whatever gives no document, and who hears of it."""

import re
from typing import NamedTuple

from nbcli.errors import InputError


class Notice(NamedTuple):
    """Something that gave no document."""

    source: str
    reason: str
    # "stray": found in a folder and not a document, which is nobody's mistake.
    # "refused": a document that cannot be used. "failed": it might be one, but cannot be read.
    # "note": the document is used, but the user should know how.
    severity: str = "refused"
    times: int = 1  # `source` is the first of so many

    @property
    def size(self) -> int:
        return 0

    def __str__(self) -> str:
        others = f" and {self.times - 1:,} more" if self.times > 1 else ""
        return f"{self.source}{others}: {self.reason}"

    @property
    def notice(self) -> str:
        return str(self) if self.severity == "note" else f"skipped {self}"


class Listener:
    """Hears how work is going. This one ignores it; override what you want to hear."""

    def note(self, message: str) -> None:
        """Something that a user should know, such as what was skipped."""

    def progress(self, size: int) -> None:
        """Another `size` bytes were read."""

    def error(self, message: str) -> None:
        """A source cannot be used. If this returns, the work goes on without it."""
        raise InputError(message)


class Notices:
    """Labelled documents make one result, which can do without a refused one and is followed by
    a tally. Any others each have an answer, so a refusal is an error and notes come at once.
    """

    def __init__(self, listener: Listener, labelled: bool) -> None:
        self._listener, self._labelled = listener, labelled
        self._last: Notice | None = None
        self._told: set[tuple[str, str]] = set()
        self.by_reason: dict[str, Notice] = {}

    def meet(self, skip: Notice) -> None:
        if self._labelled and skip.severity != "failed":
            first = self.by_reason.get(skip.reason, skip._replace(times=0))
            self.by_reason[skip.reason] = first._replace(times=first.times + skip.times)
        elif skip.severity == "note":
            # Each batch of a file may say the same, of a row of its own.
            about = re.sub(r":\d+$", "", skip.source), skip.reason
            if about not in self._told:
                self._told.add(about)
                self._listener.note(skip.notice)
        elif skip.severity == "stray":
            self._listener.note(skip.notice)
        elif skip != self._last:
            self._last = skip
            self._listener.error(str(skip))

    def times(self, reason: str) -> int:
        return self.by_reason[reason].times if reason in self.by_reason else 0

    def notes(self) -> list[str]:
        return [skip.notice for skip in self.by_reason.values()]

    def tell(self) -> None:
        for note in self.notes():
            self._listener.note(note)

    def as_clauses(self) -> str:
        """The notes, to follow an error that they may explain."""
        return "".join(f"; {note}" for note in self.notes())
