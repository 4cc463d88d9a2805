"""An mbox, an Apple Mail file or a forward is split into the messages that it holds."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import pairwise

from nbcli import limits
from nbcli.decode.mime import MimeParser
from nbcli.decode.transfer import decode_transfer
from nbcli.streams import PAUSE

# A body line may begin "From " too. An envelope holds a time or at most one word, and a
# header follows it.
_ENVELOPE = (
    rb"From (?:[^\n]{0,300}?\d:\d\d[^\n]{0,100}|[^\s:]{0,300}[ \r]{0,8})\n"
    rb"(?=>From |[!-9;-~]{1,200}[ \t]?:)"
)
_LOOKAHEAD = 1024  # longer than any match of the above
_BLANK = rb"(?:\xef\xbb\xbf)?\s*"
_ENVELOPE_TIME = rb"From \S* +([^\r\n]{1,100})"
_MESSAGE_ID = rb"(?:\A|\n)(?:\r?\n|(?i:message-id)[ \t]*:\s*(\S+))"  # or a blank line
_EMLX_LENGTH = rb"\s*(\d{1,12})[ \r]*\n"


def starts_as_mbox(start: bytes) -> bool:
    start = start.removeprefix(BOM_UTF8).lstrip()
    return start.startswith(b"From ") and bool(re.match(_ENVELOPE, start))


def split_mbox(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Give each message or pause, and whether it is the last. What is past the limit is cut."""
    separator, pending, scanned = re.compile(rb"\n" + _ENVELOPE), bytearray(), 0
    for block in blocks:
        if block == PAUSE:
            yield PAUSE, False
            continue
        pending += block
        ends = [found.start() + 1 for found in separator.finditer(pending, scanned)]
        with memoryview(pending) as view:
            mails = [bytes(view[start:end]) for start, end in pairwise([0, *ends])]
        del pending[: ends[-1] if ends else 0]
        yield from ((mail, False) for mail in mails if not re.fullmatch(_BLANK, mail))
        del pending[limits.DOCUMENT_BYTES + 1 : -_LOOKAHEAD]
        scanned = max(len(pending) - _LOOKAHEAD, 0)
    last = bytes(pending)
    pending.clear()
    if not re.fullmatch(_BLANK, last):
        yield last, True


def attached_messages(mail: bytes) -> list[bytes]:
    """Return the messages that were forwarded with a mail, as they were sent."""
    end = min(len(mail), limits.DOCUMENT_BYTES)
    parts, found = [MimeParser(opens_mail=False).part(mail, 0, end)], []
    while parts:
        part = parts.pop()
        if part.is_mail:
            found.append(decode_transfer(part.body, part.encoding))
        parts += reversed(part.children)
    return [content for content in found if content.strip()]


def delivery_time(mail: bytes) -> float | None:
    """Read the time in an mbox's envelope line, in seconds since 1970."""
    found = re.match(_ENVELOPE_TIME, mail)
    return parse_date(found[1].decode("latin-1")) if found else None


def parse_date(text: str) -> float | None:
    """Read a date as mail writes it, in seconds since 1970."""
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(date) if (date := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None


def message_id(mail: bytes) -> bytes | None:
    found = re.search(_MESSAGE_ID, mail)
    return found[1] if found else None


def unwrap_emlx(content: bytes) -> bytes:
    """An .emlx file is a byte count, that many bytes of mail, and a property list."""
    length = re.match(_EMLX_LENGTH, content)
    return content[length.end() : length.end() + int(length[1])] if length else content
