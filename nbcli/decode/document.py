"""Reads one mail, web page or plain text as its reader sees it."""

import re
from typing import Literal, NamedTuple

from nbcli import limits
from nbcli.decode.body import Body
from nbcli.decode.charset import decode_text, meta_codec
from nbcli.decode.mime import MimeParser, head_span
from nbcli.decode.shortening import shortened
from nbcli.errors import LimitError

Kind = Literal["auto", "mail", "text", "html"]

_MAIL_HEADER = (
    rb"(?im)^(?:(?:subject|received|message-id|content-type|mime-version|return-path|newsgroups)"
    rb"[ \t]*:|(?:from|to)[ \t]*:.*@)"
)
_KEY_HEADER = rb"\n(?i:%s)[ \t]*+:.*+(?:\n[ \t].*+)*+"
_SUBJECT = re.compile(r"\n(?i:subject)[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.ASCII)
_HTML_START = rb"(?i)(?:\xef\xbb\xbf)?\s*+<(?:!doctype html|html[\s>])"
_MAY_BE_TAGGED = re.compile(r"(?ai)\s*+(?:[\[{(<*].{0,16})?(?:spam|junk|bulk)\b")
_MOST_REPORTS = 3  # one within another
_LIST_CHARACTERS = 8192


class Decoded(NamedTuple):
    text: str  # for a mail: its subject, then each part that is shown
    subject: str = ""
    head: str = ""  # a mail's decoded header lines; empty for anything else
    links: str = ""  # a line for each address that the displayed HTML links to or loads
    alts: str = ""  # a line for the alt text of each displayed image
    attachments: str = ""  # a line for each: its declared type, a tab and its file name


def read_document(
    content: bytes | str, kind: Kind = "auto", encoding: str | None = None
) -> Decoded:
    """Decode a document. `encoding` is for whatever declares none. A mail is never refused."""
    was_text = isinstance(content, str)
    if isinstance(content, str):
        content, encoding = content.encode(errors="replace"), "utf-8"
    if kind in ("auto", "mail"):
        message = content if b"\n" in content else content.replace(b"\r", b"\n")
        start, end = head_span(message)
        if kind == "mail" or _is_mail(message, start, end):
            return _read_mail(message, start, end, encoding, was_text)
    if len(content) > limits.DOCUMENT_BYTES:
        raise LimitError(f"it is over {limits.DOCUMENT_BYTES // limits.MB} MB; split it up")
    if len(content) > limits.TEXT_BYTES:
        raise LimitError(
            f"it holds over {limits.TEXT_BYTES // limits.MB} MB of text; "
            "split it up, or use --read-as lines"
        )
    if kind == "html" or (kind == "auto" and re.match(_HTML_START, content)):
        return _read_web_page(decode_text(content, encoding or meta_codec(content)))
    return Decoded(decode_text(content, encoding))


def starts_as_mail(content: bytes) -> bool:
    return _is_mail(content, *head_span(content))


def _is_mail(content: bytes, start: int, end: int) -> bool:
    """A note may begin "Subject: lunch", so one mail header counts only above a blank line."""
    head, header = content[start:end], re.compile(_MAIL_HEADER)
    first = header.search(head)
    is_ended = content.startswith((b"\n", b"\r\n"), end)
    return bool(first and (is_ended or header.search(head, first.end())))


def _read_mail(
    message: bytes, start: int, end: int, encoding: str | None, was_text: bool, reports: int = 0
) -> Decoded:
    # Callers stop at different places past the limit, and must agree.
    size = min(len(message), limits.DOCUMENT_BYTES)
    root = MimeParser().part_with_head(message, start, end, size)
    may_be_report = root.content_type == "multipart/mixed" and b"x-spam-type" in message
    if may_be_report and reports < _MOST_REPORTS:
        from nbcli.decode.earlier_filters import as_report

        if report := as_report(message):
            mail = _read_mail(report.mail, *head_span(report.mail), encoding, was_text, reports + 1)
            notice = "\n".join(Body(report.notice, encoding, was_text).texts)
            foreign = report.foreign_text(notice, "\n".join(mail))
            return mail._replace(text=f"{mail.text}\n{foreign}") if foreign else mail
    body = Body(root, encoding, was_text)
    head = (
        message[start:end]
        if end - start <= limits.HEADER_BYTES
        else _shortened_head(message, start, end)
    )
    lines = body.header_text(head.replace(b"\r\n", b"\n") if b"\r" in head else head)
    subject = _subject(lines)
    if "X-Spam-Prev-" in lines or _MAY_BE_TAGGED.match(subject):
        from nbcli.decode.earlier_filters import without_tags

        lines = without_tags(lines)
        subject = _subject(lines)
    text = shortened("\n".join([subject, *body.texts]), limits.MAIL_TEXT)
    lists = map(_as_lines, (body.links, body.alts, body.attachments))
    return Decoded(text, subject, lines or "\n", *lists)


def _subject(head: str) -> str:
    found = _SUBJECT.search("\n" + head)
    return found[1] if found else ""


def _shortened_head(message: bytes, start: int, end: int) -> bytes:
    """Return the whole lines at both ends of the headers, and any Subject or From between."""
    half = limits.HEADER_BYTES // 2
    first_end = message.rfind(b"\n", start, start + half) + 1 or start + half
    last_start = message.find(b"\n", end - half, end) + 1 or end
    pieces = [message[start:first_end].rstrip()]
    for name in (b"subject", b"from"):
        if found := re.compile(_KEY_HEADER % name).search(message, first_end - 1, last_start):
            pieces.append(shortened(found[0], half // 16).strip())
    return b"\n".join([*pieces, message[last_start:end]])


def _read_web_page(html: str) -> Decoded:
    from nbcli.decode.html.page import read_page

    if html.count("<") > limits.HTML_TAGS:
        raise LimitError(f"its HTML has over {limits.HTML_TAGS:,} tags; split it up")
    text, links, alts = read_page(html)
    return Decoded(text, links=_as_lines(links), alts=_as_lines(alts))


def _as_lines(items: list[str]) -> str:
    """Return a line for each distinct item, keeping both ends if there are too many."""
    lines = "\n".join(dict.fromkeys(items))
    if len(lines) <= _LIST_CHARACTERS:
        return lines
    first, last = lines[: _LIST_CHARACTERS // 2], lines[-_LIST_CHARACTERS // 2 :]
    return first[: first.rfind("\n")] + last[last.find("\n") :]
