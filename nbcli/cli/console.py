"""Results go to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress


def emit(data: bytes) -> None:
    """Write at once and unbuffered, so that a live pipe is answered and nothing is left at exit."""
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(1, view) :]
        except BlockingIOError:  # whoever made the pipe left it non-blocking
            import select

            select.select([], [1], [])


def say(message: str) -> None:
    if sys.stderr:
        print(f"{printable(message)}\n", end="", file=sys.stderr, flush=True)  # in one write


def complain(message: str) -> None:
    say(f"nbcli: {message}")


def log(message: str) -> None:
    """Complain, where the work must go on even if the log's disk is the one that is full."""
    with suppress(OSError):
        complain(message)


def printable(text: str) -> str:
    """Escape whatever could break a line or a column, or drive a terminal."""
    if text.isprintable():
        return text
    return "".join([char if _shows(char) else _escaped(char) for char in text])


def all_printable(texts: Sequence[str]) -> Sequence[str]:
    texts = list(texts)
    return texts if "".join(texts).isprintable() else list(map(printable, texts))


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def _escaped(char: str) -> str:
    """Return an escape. A surrogate stands for a byte of a file name that is not UTF-8."""
    is_byte = "\udc80" <= char <= "\udcff"
    return f"\\x{ord(char) & 0xFF:x}" if is_byte else char.encode("unicode_escape").decode()


def _shows(char: str) -> bool:
    return char.isprintable() or char in "\xa0\u200c\u200d\u202f\u3000"
