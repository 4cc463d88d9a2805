"""Undoes what an earlier filter did to a mail: a report wrapped around it, or a tag in a header.

A sender can forge either, so nothing is dropped but the words that such a filter writes.
"""

import re
from typing import NamedTuple

from nbcli import limits
from nbcli.decode.mime import MimeParser, Part, head_span
from nbcli.decode.transfer import decode_transfer

_HEADER = r"(?im)^%s[ \t]*+:(.*+(?:\n[ \t].*+)*+)"
_SPAM_WORD = r"(?:(?:possible|probable|probably|suspected|likely)[ _-])?(?:spam|junk|bulk)"
_SPAM_TAGS = (
    rf"(?ai)\A(?:\s*+(?:[\[{{(<*]++ ?{_SPAM_WORD}\??(?:[ :=(]*+[\d./]++\)?)? ?[\]}})>*]++:?"
    r"|(?-i:SPAM):))++"
)
_SHORT_TAG = r"[^\w\s].{0,25}|\S{0,16}"

# A report starts with SpamAssassin's own Received line. What stands above that was added later.
_REPORT_START = (
    r"(?im)^(?:received: from localhost by \S+\s+with spamassassin"
    r"|(?:from|to|cc|subject|date|message-id|mime-version|content-[\w-]+)[ \t]*:)|\Z"
)
_OTHER_HOST = r"(?i)\[(?!127\.|(?:ipv6:)?::1\])[\w:.]++\]"
_SCORE_ROW = r"(?m)^ {0,2}-?[\d.]++ [A-Z][\w.]{2,}+ .{0,90}(?:\n {20,}+.{0,70}){0,4}"
_REPORT_WORDS = """a address administrator an analysis and any as attached be been can clients
    completely confirm contain content description details detection editor email file for future
    has have identified if in incoming isn it label may message name not of on open or original
    particular plain points possible preview pts questions receive required rule running safer save
    see similar so software some spam system t text that the this to unsafe view virus was wish with
    you your"""
_MOST_NEW_WORDS = 10  # in a true report, these name its host and whom to ask


class Report(NamedTuple):
    """SpamAssassin's report on a mail, which holds that mail as an attachment."""

    mail: bytes  # as it would have come, under the headers that the report gained on its way
    notice: Part
    is_local: bool  # it came from no other host, so no sender wrote it

    def foreign_text(self, notice: str, mail: str) -> str:
        """Return the lines of the notice that come neither from SpamAssassin nor from the mail."""
        notice = re.sub(_SCORE_ROW, "", notice) if self.is_local else notice
        known = {*_REPORT_WORDS.split(), *_words(mail)}
        if len(_words(notice) - known) <= _MOST_NEW_WORDS:
            return ""
        return "\n".join([line for line in notice.split("\n") if not _words(line) <= known])


def as_report(message: bytes) -> Report | None:
    """Return a mail as a report, if it has that form and shows its attachment's own sender."""
    start, end = head_span(message)
    size = min(len(message), limits.DOCUMENT_BYTES)
    root = MimeParser(opens_mail=False).part_with_head(message, start, end, size)
    if root.content_type != "multipart/mixed" or len(root.children) != 2:
        return None
    notice, attached = root.children
    is_notice = notice.content_type == "text/plain" and not notice.file_name()
    if not is_notice or attached.parameters.get("x-spam-type") != "original":
        return None
    mail = decode_transfer(attached.body, attached.encoding)
    mail_start, mail_end = head_span(mail)
    if not 0 < mail_end < limits.HEADER_BYTES or end > limits.HEADER_BYTES:
        return None
    head, mail_head = message[start:end].decode("latin-1"), mail[:mail_end].decode("latin-1")
    for name in ("from", "subject"):
        if (shown := _value(name, head)).strip() and not _is_tagged(shown, _value(name, mail_head)):
            return None
    later = re.split(_REPORT_START, head, maxsplit=1)[0]
    is_local = not re.search(_OTHER_HOST, later)
    return Report(later.encode("latin-1") + mail[mail_start:], notice, is_local)


def without_tags(head: str) -> str:
    """Return header lines as they were before a filter tagged the subject or an address."""
    for name in ("subject", "from", "to"):
        if header := re.search(_HEADER % name, head):
            value, earlier = header[1], _value(f"x-spam-prev-{name}", head)
            if earlier and _is_tagged(value, sent := earlier.replace("(nonexistent)", "")):
                value = sent
            value = re.sub(_SPAM_TAGS, "", value) if name == "subject" else value
            head = head[: header.start(1)] + value + head[header.end(1) :]
    return head


def _is_tagged(value: str, sent: str) -> bool:
    """Return whether a header holds what was sent, with at most a short tag at one end."""
    value, sent = " ".join(value.split()), " ".join(sent.split())
    if not (value.startswith(sent) or value.endswith(sent)):
        return False
    tag = value.removesuffix(sent) if value.endswith(sent) else value.removeprefix(sent)
    return bool(re.fullmatch(_SHORT_TAG, tag.strip()))


def _value(name: str, head: str) -> str:
    header = re.search(_HEADER % name, head)
    return header[1] if header else ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))
