"""Our verdict in a message's headers. Every other byte stays as it is."""

import re

from nbcli.settings import SPAM, label_key

# Losing a good mail costs more than seeing a spam. docs/benchmarks.md has what this one costs.
MIN_CONFIDENCE = 0.99

_OURS = (b"X-Nbcli-Label", b"X-Nbcli-Confidence", b"X-Spam-Flag")
_HEAD_END = re.compile(rb"\n\r?\n")
# An envelope or a byte order mark must stay first, and an indented line would join our header.
_LEADING = re.compile(rb"(?:(?:>?From (?![ \t]*:)|\xef\xbb\xbf|[ \t]).*+\n)*")
_LONGEST_LABEL = 200  # characters, which keeps the line within RFC 5322's limit


def stamp(message: bytes, label: str, confidence: float | None, status: str | None = None) -> bytes:
    """Replace any copies of our headers. `status` is a value for X-Spam-Status."""
    newline = b"\r\n" if _uses_crlf(message) else b"\n"
    values = [_header_text(label, newline), b"%.4f" % (confidence or 0)]
    # Never "NO": spamass-milter takes any value of this header for spam.
    values.append(b"YES" if label_key(label) == SPAM else b"")
    headers = dict(zip(_OURS, values, strict=True))
    if status:
        headers[b"X-Spam-Status"] = status.encode()
    head, body = split(message)
    start = _leading_bytes(head)
    if head.startswith((b" ", b"\t"), start):
        return message  # one unfinished line, with no place for a header before or after it
    copies = rb"(?im)^(?:%s)[ \t]*:.*+\n?(?:[ \t].*+\n?)*" % b"|".join(headers)
    ours = [b"%s: %s%s" % (name, value, newline) for name, value in headers.items() if value]
    return b"".join([head[:start], *ours, re.sub(copies, b"", head[start:]), body])


def split(message: bytes) -> tuple[bytes, bytes]:
    """The headers with the blank line below them, and the body."""
    blank = _HEAD_END.search(b"\n" + message)
    end = blank.end() - 1 if blank else len(message)
    return message[:end], message[end:]


def _leading_bytes(head: bytes) -> int:
    leading = _LEADING.match(head)
    return leading.end() if leading else 0


def _uses_crlf(message: bytes) -> bool:
    """A delivery agent may put an envelope line that ends its own way above the message."""
    end = message.find(b"\n", _leading_bytes(message))
    end = end if end >= 0 else message.rfind(b"\n")
    return end > 0 and message[end - 1] == ord("\r")


def _header_text(label: str, newline: bytes) -> bytes:
    if (
        label.isascii()
        and label.isprintable()
        and "=?" not in label
        and len(label) <= _LONGEST_LABEL
    ):
        return label.encode()
    from email.charset import Charset

    lines = Charset("utf-8").header_encode_lines(label, iter(lambda: 60, None))
    return (newline + b" ").join(line.encode() for line in lines if line)
