"""Our verdict in a message's headers, and no copy of them. Every other byte is kept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from nbcli.mail.judging import Judgement
from nbcli.settings import UNSURE

# How the names of the incoming headers that go may start; ours always do go.
OURS = rb"x-nbcli-"
ALL_VERDICTS = OURS + rb"|x-spam-(?!prev-)"  # spamd too keeps X-Spam-Prev-Subject

# An envelope or a byte order mark must stay first, and an indented line would join our header.
_LEADING = re.compile(rb"(?:(?:>?From (?![ \t]*:)|\xef\xbb\xbf|[ \t]).*+\n)*+")
_REST_OF_LINE = rb"[^\r\n]*+(?:\r*+\n|\r)?"
_LONGEST_HELD = 1000  # bytes of a line that wait for its end; more than shows what it is
_LONGEST_LABEL = 200  # characters, which keeps the line within RFC 5322's limit


def headers_of(judgement: Judgement, *, flag: bool = True) -> dict[str, str]:
    headers = {
        "X-Nbcli-Label": judgement.label,
        "X-Nbcli-Confidence": f"{judgement.confidence:.4f}",
    }
    if judgement.label == UNSURE and judgement.leaning:
        headers["X-Nbcli-Leaning"] = judgement.leaning
    if judgement.is_spam and flag:  # never "NO": spamass-milter takes any value for spam
        headers["X-Spam-Flag"] = "YES"
    return headers


def stamp(pieces: Iterable[bytes], headers: Mapping[str, str], removed: bytes) -> Iterator[bytes]:
    """A message with `headers`, and without the `removed` ones. Its first piece shows its form."""
    blocks = _at_line_ends(pieces)
    first = next(blocks)
    newline = b"\r\n" if _starts_with_crlf(first) else b"\n"
    # To procmail a line that holds a CR is not blank, so among plain LFs the headers go on.
    lines = first[_leading_bytes(first) :].rstrip(b"\n")
    blank = newline if lines.count(b"\r\n") == lines.count(b"\n") else b"\n"
    blocks = _quoted(removed, _without(removed, blank, chain([first], blocks)))
    first = next(filter(None, blocks), b"")
    start = _leading_bytes(first)
    if first.startswith((b" ", b"\t"), start):
        headers = {}  # one unfinished line, with no place for a header before or after it
    ours = [
        b"%s: %s%s" % (name.encode(), _header_text(value, newline), newline)
        for name, value in headers.items()
    ]
    yield b"".join([first[:start], *ours, first[start:]])
    yield from blocks


def _at_line_ends(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut so that no line's start is split."""
    block = b""
    for piece in pieces:
        end = block.rfind(b"\n") + 1
        end = end if len(block) - end < _LONGEST_HELD else len(block)
        if end:
            yield block[:end]
        block = block[end:] + piece
    yield block


def _without(names: bytes, blank: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Leave out the headers of these names above the first blank line, however far down it is."""
    field = rb"(?:\xef\xbb\xbf)?(?:%s)%s(?:[ \t]%s)*+" % (names, _REST_OF_LINE, _REST_OF_LINE)
    fields = re.compile(rb"(?im)^(?:%s)++" % field)
    after_cr = re.compile(rb"(?i)\r(?:%s)[^\r\n]*+" % names)  # some parsers end a line there too
    above, is_cut = b"\n", False  # `above` stands in for the line in which the last block ended
    for block in blocks:
        text = above + block
        end = text.find(b"\n" + blank) + 1 or len(text)
        kept = fields.split(text[:end])
        yield after_cr.sub(b"\r", b"".join(kept))[0 if is_cut else len(above) :] + text[end:]
        if end < len(text):
            break
        is_cut = not kept[-1]
        above = (OURS if is_cut else b".") + block[-1:]
    yield from blocks


def _quoted(names: bytes, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Put ">" before such lines in the body of a CRLF mail, which procmail takes for headers."""
    starts, above = re.compile(rb"(?i)\n(?=%s)" % names), b"\n"
    for block in blocks:
        text = above + block
        head, blank, body = text.partition(b"\n\n")
        yield (starts.sub(b"\n>", head) + blank + body)[1:]
        if blank:
            break
        above = text[-1:]
    yield from blocks


def _leading_bytes(message: bytes) -> int:
    leading = _LEADING.match(message)
    return leading.end() if leading else 0


def _starts_with_crlf(message: bytes) -> bool:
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
