"""What a mail's user has done with it, as mail programs record that."""

import os
import re

from nbcli.read.chunks import File
from nbcli.reading import Reading
from nbcli.roles import is_junk

DELETED = "deleted"
UNREAD = "unread mail, which is learned once it has been read"

_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")  # ; and ! where a name cannot hold :
_MH_DELETED = re.compile(r"[,#]\d+")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MOZILLA_STATUS = re.compile(rb"\nX-Mozilla-Status: ([0-9A-Fa-f]{4})\b")
_MOZILLA_READ, _MOZILLA_EXPUNGED = 0x1, 0x8
_LEFT_UNREAD = re.compile(
    rb"(?m)\nStatus: O\r?$"
)  # by mutt, Dovecot or Alpine; with an R it is read
# Thunderbird's mark for an IMAP deletion, and that of mutt, Dovecot and Alpine.
_OTHERWISE_DELETED = re.compile(
    rb"\nX-(?:Mozilla-Status2: \w\w[2367abefABEF]\w{5}\b|Status: [AFT ]*D)"
)


def left_out_by_name(file: File, reading: Reading) -> str | None:
    """Why a job does without a file of a Maildir or an MH folder."""
    folder, _, name = file.path.rpartition(os.sep)
    if not file.in_maildir:
        deleted = name[0] in ",#" and _MH_DELETED.fullmatch(name)
        return _reason(bool(deleted), False, file.label, reading)
    found = _MAILDIR_FLAGS.search(name)
    flags = found[1] if found else ""
    if "S" in flags and "T" not in flags:
        return None
    # Without flags, a folder called "new" may be just a class.
    unread = found or (folder.endswith("new") and os.path.isdir(folder[:-3] + "cur"))
    return _reason("T" in flags, bool(unread) and file.in_folder, file.label, reading)


def left_out_by_headers(mail: bytes, label: str | None, reading: Reading) -> str | None:
    """The same, for a mail of an mbox or of Thunderbird's."""
    blank = _BLANK_LINE.search(mail)
    end = blank.start() if blank else len(mail)
    found = _MOZILLA_STATUS.search(mail, 0, end)
    status = int(found[1], 16) if found else 0
    deleted = status & _MOZILLA_EXPUNGED or _OTHERWISE_DELETED.search(mail, 0, end)
    unread = not status & _MOZILLA_READ if found else _LEFT_UNREAD.search(mail, 0, end)
    return _reason(bool(deleted), bool(unread), label, reading)


def _reason(deleted: bool, unread: bool, label: str | None, reading: Reading) -> str | None:
    if deleted:
        return DELETED
    waits = reading.job == "learn" and not reading.attached
    # Spam is seldom opened.
    return UNREAD if unread and waits and label and not is_junk(label) else None
