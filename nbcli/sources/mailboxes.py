"""The messages in an mbox or an Apple Mail file."""

import re
from collections.abc import Iterable, Iterator

from nbcli import limits
from nbcli.sources.streams import PAUSE

# A body line may begin "From " too. An envelope holds a time or at most one word, and a
# header follows it.
_ENVELOPE = (
    rb"From (?:[^\n]{0,300}?\d:\d\d[^\n]{0,100}|[^\s:]{0,300}[ \r]{0,8})\n"
    rb"(?=>From |[!-9;-~]{1,200}[ \t]?:)"
)
_LOOKAHEAD = 1024  # longer than any match of the above
_STARTS_MBOX = re.compile(rb"(?:\xef\xbb\xbf)?\s*" + _ENVELOPE)
_SEPARATOR = re.compile(rb"\n" + _ENVELOPE)
_EMLX_LENGTH = re.compile(rb"\s*(\d{1,12})[ \r]*\n")


def starts_as_mbox(start: bytes) -> bool:
    return bool(_STARTS_MBOX.match(start))


def split_mbox(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Each message with its envelope. One past the size limit is cut short just after it."""
    pieces: list[bytes] = []
    size = 0
    pending = b""
    for block in blocks:
        if block == PAUSE:
            yield PAUSE
            continue
        pending += block
        start = 0
        for separator in _SEPARATOR.finditer(pending):
            message = b"".join([*pieces, pending[start : separator.start() + 1]])
            if message.strip(b"\xef\xbb\xbf \r\n"):
                yield message
            pieces, size, start = [], 0, separator.start() + 1
        settled = max(start, len(pending) - _LOOKAHEAD)
        if size <= limits.DOCUMENT_BYTES:
            pieces.append(pending[start:settled])
            size += settled - start
        pending = pending[settled:]
    if (message := b"".join([*pieces, pending])) and not message.isspace():
        yield message


def unwrap_emlx(content: bytes) -> bytes:
    """An .emlx file is a byte count, that many bytes of mail, and a property list."""
    length = _EMLX_LENGTH.match(content)
    return content[length.end() : length.end() + int(length[1])] if length else content
