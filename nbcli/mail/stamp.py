"""Writes our verdict in a mail's headers and removes forged ones. Every other byte is kept."""

import re
from collections.abc import Iterable, Iterator, Mapping

from nbcli.mail.judging import Judgement
from nbcli.settings import UNSURE

# These match the start of the names of the incoming headers that are removed.
OUR_VERDICTS = rb"x-nbcli-"
ALL_VERDICTS = OUR_VERDICTS + rb"|x-spam-(?!prev-)"  # spamd too keeps X-Spam-Prev-Subject

_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
# An envelope or a byte order mark must stay first, and an indented line would join our header.
_LEADING_LINES = re.compile(rb"(?:(?:>?From (?![ \t]*:)|\xef\xbb\xbf|[ \t]).*+\n)*+")
_REST_OF_LINE = rb"[^\r\n]*+(?:\r*+\n|\r)?"
_LONGEST_LABEL = 200  # characters, which keeps the line within RFC 5322's limit


def headers_of(judgement: Judgement, *, flag: bool = True) -> dict[str, str]:
    """Return the headers that state a verdict. The procmail recipe relies on their order."""
    headers = {
        "X-Nbcli-Label": judgement.label,
        "X-Nbcli-Confidence": f"{judgement.confidence:.4f}",
    }
    if judgement.is_spam and flag:  # never "NO": spamass-milter takes any value for spam
        headers["X-Spam-Flag"] = "YES"
    if judgement.label == UNSURE and judgement.leaning:
        headers["X-Nbcli-Leaning"] = judgement.leaning
    return headers


def stamp(blocks: Iterable[bytes], headers: Mapping[str, str], removed: bytes) -> Iterator[bytes]:
    """Yield a mail with `headers` added, and without those whose names start with `removed`."""
    blocks = iter(blocks)
    head, rest = _split_head(blocks)
    newline = _line_end(head + rest[:2])
    head = _without(removed, head)
    place = _leading_length(head)
    if head.startswith((b" ", b"\t"), place):
        headers = {}  # the mail is one unfinished line, with no place before or after it
    lines = [
        b"%s: %s%s" % (name.encode(), _header_value(value, newline), newline)
        for name, value in headers.items()
    ]
    yield b"".join([head[:place], *lines, head[place:], rest])
    yield from blocks


def _split_head(blocks: Iterator[bytes]) -> tuple[bytes, bytes]:
    """Read as far as the first blank line. Return what is above it, and the rest that was read."""
    start, searched = bytearray(), 0
    for block in blocks:
        start += block
        if blank := _BLANK_LINE.search(start, searched):
            end = blank.start()
            break
        searched = max(len(start) - 1, 0)
    else:
        has_old_mac_line_ends = b"\n" not in start and b"\r\r" in start
        end = start.index(b"\r\r") + 1 if has_old_mac_line_ends else len(start)
    return bytes(start[:end]), bytes(start[end:])


def _without(names: bytes, head: bytes) -> bytes:
    header = rb"(?:\r|\xef\xbb\xbf)*+(?:%s)%s(?:[ \t]%s)*+" % (names, _REST_OF_LINE, _REST_OF_LINE)
    head = re.sub(rb"(?im)^(?:%s)++" % header, b"", head)
    return re.sub(rb"(?i)\r(?:%s)[^\r\n]*+" % names, b"\r", head)  # some parsers end a line at CR


def _leading_length(head: bytes) -> int:
    leading = _LEADING_LINES.match(head)
    return leading.end() if leading else 0


def _line_end(head: bytes) -> bytes:
    """Return the line end of the first header, as a delivery agent's envelope may have another."""
    end = head.find(b"\n", _leading_length(head))
    end = end if end >= 0 else head.rfind(b"\n")
    return b"\r\n" if head.endswith(b"\r\n", 0, end + 1) else b"\n"


def _header_value(text: str, newline: bytes) -> bytes:
    if text.isascii() and text.isprintable() and "=?" not in text and len(text) <= _LONGEST_LABEL:
        return text.encode()
    from email.charset import Charset

    lines = Charset("utf-8").header_encode_lines(text, iter(lambda: 60, None))
    return (newline + b" ").join(line.encode() for line in lines if line)
