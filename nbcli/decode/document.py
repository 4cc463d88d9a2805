"""One mail, web page or plain text, as its reader sees it."""

import re
from typing import Literal, NamedTuple

from nbcli import limits
from nbcli.decode.charset import decode_text
from nbcli.decode.mime import text_parts
from nbcli.decode.part import Part, declared_charset
from nbcli.errors import LimitError

Kind = Literal["auto", "mail", "text", "html"]

_HEAD = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:>?From (?!\s*:).*+\n)*"
    rb"((?:[!-9;-~]++[ \t]*+:.*+\n?(?:[ \t].*+\n?)*)*)"
)
_MAIL_HEADER = re.compile(
    rb"^(?:(?:subject|received|message-id|content-type|mime-version|return-path|newsgroups)"
    rb"[ \t]*:|(?:from|to)[ \t]*:.*@)",
    re.IGNORECASE | re.MULTILINE,
)
_MIME_HEADER = re.compile(rb"\n(?i:content-t(?:ype|ransfer-encoding))[ \t]*:.*(?:\n[ \t].*)*")
_SUBJECT = re.compile(r"\n(?i:subject)[ \t]*:(.*(?:\n[ \t].*)*)", re.ASCII)
_WORD = r"=\?[^?\s]+\?[bqBQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:\s+{_WORD}){{0,99}}")
_QUOTED_FROM = re.compile(rb"^>+From ", re.MULTILINE)
_HTML_START = re.compile(r"\ufeff?\s*<(?:!doctype html|html[\s>])", re.IGNORECASE)


class Decoded(NamedTuple):
    text: str  # for a mail: its subject, its plain parts, then its HTML parts
    subject: str = ""
    head: str = ""  # a mail's decoded header lines; empty for anything else
    links: str = ""  # a line for each address that the displayed HTML links to or loads
    alts: str = ""  # a line for the alt text of each displayed image
    attachments: str = ""  # a line for each: its declared type, a tab and its file name


def read_document(
    content: bytes | str, kind: Kind = "auto", encoding: str | None = None
) -> Decoded:
    """`encoding` is that of whatever does not declare its own."""
    if isinstance(content, str):
        content, encoding = content.encode(errors="replace"), "utf-8"
    if len(content) > limits.DOCUMENT_BYTES:
        raise LimitError(f"it is over {limits.DOCUMENT_BYTES // limits.MB} MB; split it up")
    if kind in ("auto", "mail"):
        content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
        content = content if b"\n" in content else content.replace(b"\r", b"\n")
        head, body = _split(content)
        if kind == "mail" or _is_mail(head, body):
            return _read_mail(head, body, encoding)
    if kind == "html":
        encoding = encoding or declared_charset(content[:1024].decode("latin-1"))
    _check_size(len(content))
    text = decode_text(content, encoding)
    is_html = kind == "html" or (kind == "auto" and _HTML_START.match(text))
    return Decoded(_visible_text(text) if is_html else text)


def starts_as_mail(content: bytes) -> bool:
    return _is_mail(*_split(content[: limits.HEADER_BYTES].replace(b"\r\n", b"\n")))


def _split(content: bytes) -> tuple[bytes, bytes]:
    """The header lines, without any mbox envelope, and all that follows them."""
    found = _HEAD.match(content, 0, limits.HEADER_BYTES + 1)
    assert found  # the pattern matches the empty string
    return found[1], content[found.end() if found[1] else 0 :]


def _is_mail(head: bytes, body: bytes) -> bool:
    """A note may begin "Subject: lunch", so one mail header counts only above a blank line."""
    first = _MAIL_HEADER.search(head)
    return bool(first and (body.startswith(b"\n") or _MAIL_HEADER.search(head, first.end())))


def _read_mail(head: bytes, body: bytes, encoding: str | None) -> Decoded:
    if len(head) >= limits.HEADER_BYTES - 1024:
        raise LimitError(
            f"its headers are over {limits.HEADER_BYTES // limits.MB} MB; leave it out"
        )
    if b">From" in body:  # every mbox dialect quotes these differently, so none may count
        body = _QUOTED_FROM.sub(b"From ", body)
    # The parser gets only the headers that it needs: the rest would double its time.
    mime_head = b"".join(map(bytes.rstrip, _MIME_HEADER.findall(b"\n" + head)))
    parts = text_parts(
        b"".join([b"MIME-Version: 1.0", mime_head, b"\n\n", body.removeprefix(b"\n")])
    )
    _check_size(sum([len(part.content) for part in parts]))
    lines = _decode_head(head, encoding or (parts[0].charset if parts else None))
    found = _SUBJECT.search("\n" + lines)
    subject = found[1] if found else ""
    texts = [_part_text(part, encoding) for part in sorted(parts, key=lambda part: part.is_html)]
    return Decoded("\n".join([subject, *texts]), subject, lines or "\n")


def _part_text(part: Part, encoding: str | None) -> str:
    text = decode_text(part.content, part.charset or encoding)
    return _visible_text(text) if part.is_html else text


def _visible_text(html: str) -> str:
    from nbcli.decode.html import visible_text  # plain mail starts faster without the parser

    return visible_text(html)


def _decode_head(head: bytes, charset: str | None) -> str:
    """Raw 8-bit headers are UTF-8 (RFC 6532) or, in older mail, in the body's charset."""
    try:
        lines = head.decode()
    except UnicodeDecodeError:
        lines = decode_text(head, charset)
    return _ENCODED_WORDS.sub(_decode_words, lines) if "?" in lines else lines


def _decode_words(words: re.Match[str]) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        pieces = decode_header(" ".join(words[0].split()))
    except HeaderParseError:
        return words[0]
    text = "".join(
        piece if isinstance(piece, str) else decode_text(piece, (charset or "").partition("*")[0])
        for piece, charset in pieces
    )
    return text.replace("\n", " ")


def _check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise LimitError(
            f"it holds over {limits.TEXT_BYTES // limits.MB} MB of text; "
            "split it up, or use --read-as lines"
        )
