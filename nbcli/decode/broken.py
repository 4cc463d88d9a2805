"""The readable parts of a mail that the fast parser rejects."""

import binascii
import re
from collections.abc import Iterator
from email import message_from_bytes
from email.message import Message
from typing import Any

from nbcli.decode.part import Part, declared_charset, is_text

_BASE64 = re.compile(rb"\s*(?:[A-Za-z0-9+/]++[ \t]*(?:[\r\n]+|\Z))*(?:[A-Za-z0-9+/]*+=+)?")
_LONGEST_HEADER = 4096  # the library takes quadratic time over a header's parameters


class _Tolerant(Message):
    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_LONGEST_HEADER])

    def get_boundary(self, failobj: Any = None) -> Any:
        try:
            return super().get_boundary(failobj)
        except (TypeError, ValueError):  # a parameter in pieces that do not fit (RFC 2231)
            return failobj


def lenient_parts(message: bytes) -> Iterator[Part]:
    for part in message_from_bytes(message, _Tolerant).walk():
        if subject := part.get("subject"):
            yield Part(str(subject).encode(errors="replace"), "utf-8")
        if part.is_multipart() or not is_text(part.get_content_type()):
            continue
        in_base64 = str(part.get("content-transfer-encoding")).strip().lower() == "base64"
        if in_base64:
            del part["content-transfer-encoding"]
        content = part.get_payload(decode=True)
        if isinstance(content, bytes):
            charset = declared_charset(str(part.get("content-type")))
            is_html = part.get_content_type() == "text/html"
            yield Part(_base64_then_text(content) if in_base64 else content, charset, is_html)


def _base64_then_text(content: bytes) -> bytes:
    """Mailing lists append a plain footer to a base64 body."""
    encoded = _BASE64.match(content)
    end = encoded.end() if encoded else 0
    digits = b"".join(content[:end].split()).replace(b"=", b"")
    whole = digits[:-1] if len(digits) % 4 == 1 else digits
    return binascii.a2b_base64(whole + b"==") + b"\n" + content[end:]
