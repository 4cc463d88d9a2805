"""Whatever gives no document gives a notice, and a listener hears of it."""

import re
from typing import Literal, NamedTuple

from nbcli.errors import InputError


class Notice(NamedTuple):
    """This tells of something that gave no document, or of how a document was read."""

    source: str
    reason: str
    # "stray": found in a folder and not a document, which is nobody's mistake.
    # "refused": a document that cannot be used. "failed": it might be one, but cannot be read.
    # "note": the document is used, but the user should know how.
    severity: Literal["stray", "refused", "failed", "note"] = "refused"
    times: int = 1  # `source` is the first of so many

    @property
    def size(self) -> int:
        """A notice takes up no room in a task, where it travels among the sources."""
        return 0

    def __str__(self) -> str:
        others = f" and {self.times - 1:,} more" if self.times > 1 else ""
        return f"{self.source}{others}: {self.reason}"

    @property
    def message(self) -> str:
        return str(self) if self.severity == "note" else f"skipped {self}"


class Listener:
    """A listener hears how work is going. This one ignores it; override what you want to hear."""

    def note(self, message: str) -> None:
        """Hear something that a user should know, such as what was skipped."""

    def progress(self, size: int) -> None:
        """Hear that another `size` bytes were read."""

    def error(self, message: str) -> None:
        """Hear that a source cannot be used. If this returns, the work goes on without it."""
        raise InputError(message)


class Notices:
    """This decides when the listener hears of each notice.

    A job on labelled documents can do without a refused one, and ends with a tally. Any other job
    owes an answer for each document, so a refusal is an error and notes come at once.
    """

    def __init__(self, listener: Listener, labelled: bool, is_routine: bool = False) -> None:
        """A routine run does what it can, and tells of what it could not read at its end."""
        self._listener, self._labelled = listener, labelled
        self._is_routine, self._failures = is_routine, list[Notice]()
        self._last: Notice | None = None
        self._told: set[tuple[str, str]] = set()
        self.by_reason: dict[str, Notice] = {}

    def meet(self, notice: Notice) -> None:
        if self._is_routine and notice.severity in ("failed", "refused"):
            self._failures.append(notice)
        elif self._labelled and notice.severity != "failed":
            first = self.by_reason.get(notice.reason, notice._replace(times=0))
            self.by_reason[notice.reason] = first._replace(times=first.times + notice.times)
        elif notice.severity == "note":
            # Each batch of a file may say the same, of a row of its own.
            about = re.sub(r":\d+$", "", notice.source), notice.reason
            if about not in self._told:
                self._told.add(about)
                self._listener.note(notice.message)
        elif notice.severity == "stray":
            self._listener.note(notice.message)
        elif notice != self._last:
            self._last = notice
            self._listener.error(str(notice))

    def times(self, reason: str) -> int:
        return self.by_reason[reason].times if reason in self.by_reason else 0

    def tell(self) -> None:
        """Tell the listener of each reason once, with its tally."""
        for notice in self.by_reason.values():
            self._listener.note(notice.message)

    def tell_failures(self) -> None:
        if self._failures:
            others = sum(notice.times for notice in self._failures) - 1
            more = f" ({others:,} more could not be read either)" if others else ""
            self._listener.error(f"{self._failures[0]._replace(times=1)}{more}")

    def as_clauses(self) -> str:
        """Give the notes, to follow an error that they may explain."""
        return "".join(f"; {notice.message}" for notice in self.by_reason.values())
