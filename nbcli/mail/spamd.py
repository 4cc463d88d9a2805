"""SpamAssassin's spamd protocol, as its spamd/PROTOCOL file has it. Bytes in, bytes out."""

import math
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from nbcli import limits
from nbcli.settings import SPAM, label_key

THRESHOLD = 5.0
PONG = b"SPAMD/1.5 0 PONG\r\n"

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
_MOST_POINTS = 99.9


class Refusal(Exception):
    """A request that gets an error for an answer."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(reason)
        line = f"SPAMD/1.5 {_CODES[name]} {name} {reason[:300]}"
        self.reply = line.encode("unicode_escape") + b"\r\n"


class Request(NamedTuple):
    verb: str
    version: tuple[int, int]
    headers: dict[str, str]  # names and values in lower case
    length: int | None  # None if the message runs to the end of the stream

    @classmethod
    def parse(cls, lines: Sequence[bytes]) -> "Request":
        first, *rest = [line.decode("latin-1").strip() for line in lines]
        if not (found := _REQUEST_LINE.fullmatch(first)):
            raise Refusal("EX_PROTOCOL", "bad request line")
        if not all(":" in line for line in rest):
            raise Refusal("EX_PROTOCOL", "bad header line")
        pairs = (line.lower().split(":", 1) for line in rest)
        headers = {name.strip(): value.strip() for name, value in pairs}
        length = headers.get("content-length")
        if length is not None and not re.fullmatch(r"[0-9]{1,18}", length):
            raise Refusal("EX_PROTOCOL", "bad Content-length")
        size = None if length is None else int(length)
        check_size(size or 0)
        return cls(found[1], (int(found[2]), int(found[3])), headers, size)

    def message(self, body: bytes) -> bytes:
        if "compress" not in self.headers:
            return body
        inflater = zlib.decompressobj()
        try:
            message = inflater.decompress(body, limits.DOCUMENT_BYTES + 1)
        except zlib.error:
            message = b""
        check_size(len(message))
        if not inflater.eof:
            raise Refusal("EX_PROTOCOL", "the message is not whole zlib data")
        return message

    def lesson(self) -> tuple[str, str | None]:
        """What a TELL asks of the local model: ("set", label), ("remove", None) or ("", None)."""
        sets, removes = ("local" in self.headers.get(name, "") for name in ("set", "remove"))
        label = self.headers.get("message-class")
        if sets and (removes or label not in ("spam", "ham")):
            raise Refusal("EX_PROTOCOL", "Set needs a Message-class of spam or ham, and no Remove")
        return ("set", label) if sets else ("remove" * removes, None)

    def reply(self, headers: Sequence[str] = (), body: bytes | None = None) -> bytes:
        """Exim speaks 1.2, and rejects a reply that has anything before `Spam:`."""
        if body is not None and self.version >= (1, 3):
            headers = [f"Content-length: {len(body)}", *headers]
        return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode() + (body or b"")


class Score(NamedTuple):
    is_spam: bool
    points: float

    @classmethod
    def of(cls, label: str, posteriors: dict[str, float | None], min_confidence: float) -> "Score":
        """A point is a unit of log odds, and the threshold stands at `min_confidence`."""
        spam = sum(share or 0 for name, share in posteriors.items() if label_key(name) == SPAM)
        rest = sum(share or 0 for name, share in posteriors.items() if label_key(name) != SPAM)
        least = min(max(min_confidence, 0.5), 1 - 1e-15)
        points = THRESHOLD + _log(spam) - _log(rest) - math.log(least / (1 - least))
        # Exim compares the numbers as they are printed, so they must agree with the verdict.
        is_spam = label_key(label) == SPAM
        low, high = (THRESHOLD, _MOST_POINTS) if is_spam else (-_MOST_POINTS, THRESHOLD - 0.1)
        return cls(is_spam, round(min(max(points, low), high), 1) + 0)

    @property
    def header(self) -> str:
        return f"Spam: {self.is_spam} ; {self.points:.1f} / {THRESHOLD:.1f}"

    @property
    def status(self) -> str:
        answer = "Yes" if self.is_spam else "No"
        return f"{answer}, score={self.points:.1f} required={THRESHOLD:.1f}"


def check_size(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise Refusal("EX_DATAERR", f"the message is over {limits.DOCUMENT_BYTES // limits.MB} MB")


def _log(share: float) -> float:
    return math.log(max(share, 1e-300))
