"""What a mail's user has done with it, as mail programs record that."""

import os
import re

from nbcli.read.sources import Flags

_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")  # ; and ! where a name cannot hold :
_MH_DELETED = re.compile(r"[,#]\d+")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_MOZILLA_STATUS = re.compile(rb"\nX-Mozilla-Status: ([0-9A-Fa-f]{4})\b")
_MOZILLA_READ, _MOZILLA_EXPUNGED = 0x1, 0x8
# By mutt, Dovecot or Alpine; with an R it is read.
_LEFT_UNREAD = re.compile(rb"(?m)\nStatus: O\r?$")
# Thunderbird's mark for an IMAP deletion, and that of mutt, Dovecot and Alpine.
_OTHERWISE_DELETED = re.compile(
    rb"\nX-(?:Mozilla-Status2: \w\w[2367abefABEF]\w{5}\b|Status: [AFT ]*D)"
)
_NONE = Flags()


def flags_in_name(path: str, in_maildir: bool) -> Flags:
    """Read the flags of a file in a Maildir or an MH folder."""
    folder, _, name = path.rpartition(os.sep)
    if not in_maildir:
        return Flags(deleted=True) if name[0] in ",#" and _MH_DELETED.fullmatch(name) else _NONE
    if found := _MAILDIR_FLAGS.search(name):
        letters = found[1]
        return Flags("S" not in letters, "F" in letters or "R" in letters, "T" in letters)
    # Without flags, a folder called "new" may be just a class.
    return Flags(unread=folder.endswith("new") and os.path.isdir(folder[:-3] + "cur"))


def flags_in_headers(mail: bytes) -> Flags:
    """Read the flags of a mail in an mbox, or of one that Thunderbird keeps."""
    blank = _BLANK_LINE.search(mail)
    end = blank.start() if blank else len(mail)
    found = _MOZILLA_STATUS.search(mail, 0, end)
    status = int(found[1], 16) if found else 0
    deleted = status & _MOZILLA_EXPUNGED or _OTHERWISE_DELETED.search(mail, 0, end)
    unread = not status & _MOZILLA_READ if found else _LEFT_UNREAD.search(mail, 0, end)
    return Flags(unread=bool(unread), deleted=bool(deleted))
