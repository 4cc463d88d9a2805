"""An mbox, a Gmail export and an Apple Mail file record a mail's flags inside the mail."""

import csv
import os
import re
from contextlib import suppress

from nbcli.read.flags import mark_for
from nbcli.read.mailboxes import message_id
from nbcli.read.sources import Flags, Source
from nbcli.read.thunderbird import offline_flags, thunderbird_flags
from nbcli.roles import is_junk, role_of
from nbcli.settings import SPAM

_BLANK_LINE = re.compile(rb"\n\r?\n")
_STATUS_HEADER = re.compile(
    rb"\n(Status|X-(?:Status|Keywords|IMAP|IMAPbase|Mozilla-Status2?|Gmail-Labels)):"
    rb"(.*(?:\n[ \t].*)*)"
)
# A header below one of these may be a sender's.
_DELIVERY_HEADER = re.compile(rb"(?i)\n(?:received|return-path|delivered-to|x-mozilla-status):")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_PEEKED_BYTES = 1 << 15  # of a file's headers, or of the property list at its end
_SPOOLS = ("/var/mail/", "/var/spool/mail/", "/private/var/mail/")
# Gmail exports its labels in the user's language.
_UNREAD_LABEL = re.compile(
    "(?i)unread|ungelesen|non lus?|no leídos?|non lett[io]|da leggere|não lid[ao]s?|ongelezen"
    "|oläst[a]?|ulest|ulæst|nieprzeczytane|nepřečtené|непрочитанные|未読|未读|未讀|읽지 않음"
)


def flags_in_file(file: Source) -> Flags:
    """Read the flags inside an .emlx file, or inside an .eml file of Thunderbird's Maildirs."""
    is_emlx = file.name.endswith(".emlx")
    if not file.size or not (is_emlx or file.kind == "mail"):
        return file.flags
    try:
        with open(file.name, "rb", buffering=0) as opened:
            opened.seek(max(file.size - _PEEKED_BYTES, 0) if is_emlx else 0)
            text = opened.read(_PEEKED_BYTES)
    except OSError:  # whoever reads it will say why
        return file.flags
    if is_emlx:
        flags = _apple_flags(text, file.label)
    else:
        mailbox, text = MailboxStatus(os.path.dirname(os.path.dirname(file.name))), b"\n" + text
        flags = mailbox.thunderbird_flags(text, _status_headers(text)) or file.flags
    return flags if file.folder is not None else Flags(deleted=flags.deleted)


class MailboxStatus:
    """This reads the flags of an mbox's mails, in order.

    In a mailbox that is in use, a mail with no Status is new. In a bare export no mail has one,
    and so its lack says nothing.
    """

    def __init__(self, path: str, in_account: bool = False) -> None:
        path = os.path.realpath(path)
        self._is_in_use: bool | None = in_account or path.startswith(_SPOOLS) or None
        self._offline = offline_flags(path)

    def apply_to(self, source: Source, mail: bytes) -> None:
        headers = _status_headers(mail)
        if self._is_in_use is None:  # the oldest mail tells
            self._is_in_use = bool(headers.keys() & {"Status", "X-IMAP", "X-IMAPbase"})
        if "X-Gmail-Labels" in headers and source.folder is not None:
            delivery = _DELIVERY_HEADER.search(mail)
            if not delivery or mail.find(b"\nX-Gmail-Labels:") < delivery.start():
                return _apply_gmail_labels(source, headers["X-Gmail-Labels"])
        source.flags = self.thunderbird_flags(mail, headers) or self._flags(headers, source.label)
        return None

    def thunderbird_flags(self, mail: bytes, headers: dict[str, str]) -> Flags | None:
        if self._offline:
            return self._offline(message_id(mail))
        status, more = headers.get("X-Mozilla-Status"), headers.get("X-Mozilla-Status2")
        if status or more:
            with suppress(ValueError):
                return thunderbird_flags(int(status or "1", 16) | int(more or "0", 16))
        return None

    def _flags(self, headers: dict[str, str], label: str | None) -> Flags:
        """Read what mutt, Dovecot and Alpine write. X-IMAP marks a mail that they made up."""
        status, more = _letters(headers, "Status", "RO"), _letters(headers, "X-Status", "ADFT")
        mark = mark_for(headers.get("X-Keywords", "").split(), label)
        return Flags(
            unread="R" not in status and bool(status or self._is_in_use),
            starred="A" in more or "F" in more,
            deleted="D" in more or "X-IMAP" in headers,
            mark=mark if is_junk(mark) else "",  # a sender would gladly write $NotJunk here
        )


def _status_headers(mail: bytes) -> dict[str, str]:
    """Return the headers in which mail programs keep flags. Of two with one name, take the top."""
    blank = _BLANK_LINE.search(mail)
    found = _STATUS_HEADER.findall(mail, 0, blank.start() if blank else len(mail))
    return {name.decode(): text.decode(errors="replace").strip() for name, text in reversed(found)}


def _letters(headers: dict[str, str], name: str, known: str) -> str:
    """Return a header that spells flags. Other programs use the same names for other things."""
    letters = headers.get(name, "")
    return "" if letters.strip(known + " ") else letters


def _apply_gmail_labels(source: Source, header: str) -> None:
    """Give a mail of Gmail's Takeout the folder and the flags that its labels stand for."""
    from email.policy import default

    header = " ".join(header[:4096].split())
    text = str(default.header_factory("x", header)) if "=?" in header else header
    labels = [label.strip() for label in next(csv.reader([" ".join(text.split())]), [])]
    roles = {role_of(label): label for label in labels}
    inbox = "INBOX" if "Inbox" in labels else None
    places = roles.get("trash"), roles.get("junk"), inbox, roles.get("drafts"), roles.get("sent")
    source.folder = next(filter(None, places), "All Mail")
    if source.label == "ham" and is_junk(source.folder):
        source.label = SPAM
    unread = any(map(_UNREAD_LABEL.fullmatch, labels))
    source.flags = Flags(unread, starred="Starred" in labels, deleted="trash" in roles)


def _apple_flags(tail: bytes, label: str | None) -> Flags:
    found = _EMLX_FLAGS.search(tail, max(tail.rfind(b"<plist"), 0))
    if not found:
        return Flags()
    read, deleted, answered, flagged, junk, not_junk = (
        bool(int(found[1]) >> bit & 1) for bit in (0, 1, 2, 4, 24, 25)
    )
    mark = mark_for(["$Junk"] * junk + ["$NotJunk"] * not_junk, label)
    return Flags(not read, answered or flagged, deleted, mark)
