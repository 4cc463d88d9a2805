"""The messages in an mbox or an Apple Mail file."""

import re
from collections.abc import Iterable, Iterator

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
_STARTS_MBOX = re.compile(rb"(?:\xef\xbb\xbf)?\s*" + _ENVELOPE)
_SEPARATOR = re.compile(rb"\n" + _ENVELOPE)
_MESSAGE_ID = re.compile(rb"(?:\A|\n)(?:\r?\n|(?i:message-id)[ \t]*:\s*(\S+))")  # or a blank line
_EMLX_LENGTH = re.compile(rb"\s*(\d{1,12})[ \r]*\n")


def starts_as_mbox(start: bytes) -> bool:
    return bool(_STARTS_MBOX.match(start))


def split_mbox(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, list[int]]]:
    """Runs of whole messages, each with the places where they end. The last message comes by
    itself, with no such place. One past the size limit loses what lies past it.
    """
    pending, scanned = bytearray(), 0
    for block in blocks:
        if block == PAUSE:
            yield PAUSE, []
            continue
        pending += block
        if ends := [separator.start() + 1 for separator in _SEPARATOR.finditer(pending, scanned)]:
            run = bytes(memoryview(pending)[: ends[-1]])
            del pending[: ends[-1]]
            yield run, ends
        del pending[limits.DOCUMENT_BYTES + 1 : -_LOOKAHEAD]
        scanned = max(len(pending) - _LOOKAHEAD, 0)
    last = bytes(pending)
    pending.clear()
    if last:
        yield last, []


def attached_messages(mail: bytes) -> list[bytes]:
    """Those that were forwarded with it, as they were sent."""
    end = min(len(mail), limits.DOCUMENT_BYTES)
    parts, found = [MimeParser(opens_mail=False).part(mail, 0, end)], []
    while parts:
        part = parts.pop()
        if part.is_mail:
            found.append(decode_transfer(part.body, part.encoding))
        parts += reversed(part.children)
    return [content for content in found if content.strip()]


def message_id(mail: bytes) -> bytes | None:
    found = _MESSAGE_ID.search(mail)
    return found[1] if found else None


def unwrap_emlx(content: bytes) -> bytes:
    """An .emlx file is a byte count, that many bytes of mail, and a property list."""
    length = _EMLX_LENGTH.match(content)
    return content[length.end() : length.end() + int(length[1])] if length else content
