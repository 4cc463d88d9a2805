"""Reads requests and writes replies as SpamAssassin's spamd/PROTOCOL file describes them."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from nbcli import limits
from nbcli.errors import NbcliError
from nbcli.mail.judging import Judgement

THRESHOLD = 5.0
PONG = b"SPAMD/1.5 0 PONG\r\n"
REWRITING = ("PROCESS", "HEADERS")

# As in sysexits.h.
_CODES = {
    "EX_DATAERR": 65,
    "EX_SOFTWARE": 70,
    "EX_TEMPFAIL": 75,
    "EX_PROTOCOL": 76,
    "EX_NOPERM": 77,
}
_VERBS = "CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP"
_REQUEST_LINE = re.compile(rf"({_VERBS}) SPAMC/([0-9]{{1,3}})\.([0-9]{{1,3}})")
_HEAD_END = re.compile(rb"\r\n\r\n|\n\n")  # spamc puts back its own copy of what follows
_MOST_POINTS = 99.9


class Refusal(NbcliError):
    """This is raised for a request that gets an error for an answer."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(reason)
        line = f"SPAMD/1.5 {_CODES[name]} {name} {reason[:300]}"
        self.reply = line.encode("unicode_escape") + b"\r\n"


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # names and values in lower case
    user: bytes
    length: int | None  # None if the message runs to the end of the stream

    @classmethod
    def parse(cls, lines: Sequence[bytes]) -> "Request":
        first, *rest = [line.strip().decode("latin-1") for line in lines]
        if not (found := _REQUEST_LINE.fullmatch(first)):
            raise Refusal("EX_PROTOCOL", "bad request line")
        if not all(":" in line for line in rest):
            raise Refusal("EX_PROTOCOL", "bad header line")
        pairs = (line.split(":", 1) for line in rest)
        written = {name.strip().lower(): value.strip(" \t") for name, value in pairs}
        headers = {name: value.lower() for name, value in written.items()}
        length = headers.get("content-length")
        if length is not None and not re.fullmatch(r"[0-9]{1,18}", length):
            raise Refusal("EX_PROTOCOL", "bad Content-length")
        size = None if length is None else int(length)
        _check_size(size or 0)
        user = written.get("user", "").encode("latin-1")
        return cls(found[1], (int(found[2]), int(found[3])), headers, user, size)

    def message(self, body: Iterable[bytes]) -> Iterator[bytes]:
        size = 0
        for block in _inflated(body) if "compress" in self.headers else body:
            size += len(block)
            _check_size(size)
            yield block

    def correction(self) -> tuple[str, str | None]:
        """Return what a TELL asks for: ("set", label), ("remove", None) or ("", None)."""
        sets, removes = ("local" in self.headers.get(name, "") for name in ("set", "remove"))
        label = self.headers.get("message-class")
        if sets and (removes or label not in ("spam", "ham")):
            raise Refusal("EX_PROTOCOL", "Set needs a Message-class of spam or ham, and no Remove")
        return ("set", label) if sets else ("remove" * removes, None)

    def reply(self, *headers: str) -> bytes:
        return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode()

    def reply_above(self, length: int, score: "Score") -> bytes:
        """Return what precedes a body. Exim speaks 1.2, and wants nothing before `Spam:`."""
        size, spam = f"Content-length: {length}", score.header
        if self.version >= (1, 3):
            return self.reply(size, spam)
        if self.verb not in REWRITING:
            return self.reply(spam)
        return self.reply(size) if self.version >= (1, 2) else b"SPAMD/1.0 0 EX_OK\r\n"

    def symbols(self, label: str) -> bytes:
        name = "NBCLI_" + re.sub(r"[^A-Z0-9]+", "_", label.upper())
        return name.encode() + (b"\r\n" if self.version < (1, 3) else b"")


class Score(NamedTuple):
    is_spam: bool = False
    points: float = 0.0

    @classmethod
    def of(cls, judgement: Judgement, min_confidence: float) -> "Score":
        """A point is a unit of log odds, and the threshold stands at `min_confidence`."""
        cutoff = min(max(min_confidence, 0.5), 1 - 1e-15)
        odds = _log(judgement.junk) - _log(judgement.rest)
        points = THRESHOLD + odds - math.log(cutoff / (1 - cutoff))
        # Exim compares the numbers as they are printed, so they must agree with the verdict.
        is_spam = judgement.is_spam
        low, high = (THRESHOLD, _MOST_POINTS) if is_spam else (-_MOST_POINTS, THRESHOLD - 0.1)
        return cls(is_spam, round(min(max(points, low), high), 1) + 0)

    @property
    def header(self) -> str:
        return f"Spam: {self.is_spam} ; {self.points:.1f} / {THRESHOLD:.1f}"

    @property
    def status(self) -> str:
        answer = "Yes" if self.is_spam else "No"
        return f"{answer}, score={self.points:.1f} required={THRESHOLD:.1f}"


def head_length(start: bytes) -> int | None:
    """Return how much of a message HEADERS returns."""
    blank = _HEAD_END.search(start)
    return blank.end() if blank else None


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        raise Refusal("EX_DATAERR", f"the message is over {limits.REQUEST_BYTES // limits.MB} MB")


def _inflated(body: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        for block in body:
            while not inflater.eof and (inflated := inflater.decompress(block, limits.MB)):
                yield inflated
                block = inflater.unconsumed_tail
    if not inflater.eof:
        raise Refusal("EX_PROTOCOL", "the message is not whole zlib data")


def _log(share: float) -> float:
    return math.log(max(share, 1e-300))
