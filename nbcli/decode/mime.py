"""The readable parts of a mail's body."""

import binascii
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from fast_mail_parser import MimeStructureError, ParseError, PyLazyMimePart, parse_email_tree

from nbcli import limits
from nbcli.errors import LimitError

if TYPE_CHECKING:
    from email.message import Message

_CHARSET = re.compile(r"""charset\*?\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_BASE64_LINES = re.compile(rb"\s*(?:[A-Za-z0-9+/]++[ \t]*(?:[\r\n]+|\Z))*(?:[A-Za-z0-9+/]*+=+)?")


class Part(NamedTuple):
    content: bytes
    charset: str | None
    is_html: bool = False


def text_parts(message: bytes) -> list[Part]:
    """Every part that a mail reader shows as text, attached messages included."""
    try:
        try:
            return list(_strict_parts(parse_email_tree(message, mode="lazy")))
        except MimeStructureError:
            raise
        except ParseError:
            # A mail reader shows broken mail too, and so does the standard library.
            from email import message_from_bytes

            return list(_lenient_parts(message_from_bytes(message)))
    except (MimeStructureError, RecursionError):
        raise LimitError(
            f"its MIME parts are nested over {limits.MIME_DEPTH} deep; leave it out"
        ) from None


def declared_charset(declaration: str) -> str | None:
    found = _CHARSET.search(declaration)
    return found[1] if found else None


def _is_text(content_type: str) -> bool:
    return content_type.startswith(("text", "multipart")) or "/" not in content_type


def _strict_parts(part: PyLazyMimePart) -> Iterator[Part]:
    if children := part.children:
        if part.is_message:
            yield Part(_header(children[0], "subject").encode(), "utf-8")
        for child in children:
            yield from _strict_parts(child)
    elif part.content_type == "message/global":
        raise ParseError("an attached message that only the standard library opens")
    elif _is_text(part.content_type):
        if part.content is None:
            raise ParseError("a multipart whose boundary is missing")
        if not part.content.strip() and [""] in part.headers.values():
            raise ParseError("text taken for headers, as no blank line comes before it")
        charset = declared_charset(_header(part, "content-type"))
        yield Part(part.content, charset, part.content_type == "text/html")


def _header(part: PyLazyMimePart, name: str) -> str:
    for written, values in part.headers.items():
        if written.lower() == name:
            return values[0]
    return ""


def _lenient_parts(message: "Message") -> Iterator[Part]:
    for part in message.walk():
        if subject := part.get("subject"):
            yield Part(str(subject).encode(errors="replace"), "utf-8")
        if part.is_multipart() or not _is_text(part.get_content_type()):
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
    encoded = _BASE64_LINES.match(content)
    end = encoded.end() if encoded else 0
    digits = b"".join(content[:end].split()).replace(b"=", b"")
    whole = digits[:-1] if len(digits) % 4 == 1 else digits
    return binascii.a2b_base64(whole + b"==") + b"\n" + content[end:]
