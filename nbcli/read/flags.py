"""Maildir and MH folders record beside each mail what its user has done with it."""

import os
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cache

from nbcli.read.sources import Flags
from nbcli.roles import is_filtered, is_junk, marked_as

KEYWORDS_FILE = "dovecot-keywords"
MAILDIR_FLAGS = r"[:;!]2,([A-Za-z]*)$"  # ; and ! where a name cannot hold :

_MH_DELETED = r"[,#]\d+"
_NONE = Flags()


def mark_for(keywords: Iterable[str], label: str | None) -> str:
    """Return the label that keywords give to a mail, if it lies in a folder of ham or spam."""
    mark = marked_as(keywords)
    if not (mark and label and is_filtered(label)):
        return ""
    return label if is_junk(label) == is_junk(mark) else mark


def is_deleted(path: str, in_maildir: bool) -> bool:
    if in_maildir:
        found = re.search(MAILDIR_FLAGS, path)
        return bool(found and "T" in found[1])
    return bool(re.fullmatch(_MH_DELETED, os.path.basename(path)))


def flags_by_name(folder: str, label: str | None) -> Callable[[str], Flags]:
    """Return a function that gives the flags of each file in a folder, by the file's name."""
    maildir, place = os.path.split(folder)
    if place not in ("cur", "new"):
        listed = _claws_marks(folder) or _mh_sequences(folder)
        return lambda name: Flags(deleted=True) if re.fullmatch(_MH_DELETED, name) else listed(name)
    keywords = maildir_keywords(maildir)
    # Without flags, a folder called "new" may be just a class.
    unflagged = Flags(unread=place == "new" and os.path.isdir(os.path.join(maildir, "cur")))

    @cache
    def spelled(letters: str) -> Flags:
        mark = mark_for((keywords.get(letter, "") for letter in letters), label)
        return Flags("S" not in letters, "F" in letters or "R" in letters, "T" in letters, mark)

    return lambda name: (
        spelled(found[1]) if (found := re.search(MAILDIR_FLAGS, name)) else unflagged
    )


def maildir_keywords(maildir: str) -> dict[str, str]:
    """Return the keyword that each small letter in a file's name stands for in this Maildir."""
    lines = re.findall(rb"(?m)^(1?\d|2[0-5]) (\S+)", _index(maildir, KEYWORDS_FILE))
    return {chr(ord("a") + int(number)): os.fsdecode(keyword) for number, keyword in lines}


def _mh_sequences(folder: str) -> Callable[[str], Flags]:
    """Read lines such as "unseen: 3 7-9"."""
    text = _index(folder, ".mh_sequences").decode("latin-1")
    if not text:
        return lambda name: _NONE
    numbers = sorted(int(name) for name in os.listdir(folder) if name.isdecimal())
    unseen, starred = set[str](), set[str]()
    for sequence, runs in re.findall(r"(?m)^(unseen|flagged|replied):(.*(?:\n[ \t].*)*)", text):
        for first, last in re.findall(r"(\d{1,12})(?:-(\d{1,12}))?", runs):
            start, end = bisect_left(numbers, int(first)), bisect_right(numbers, int(last or first))
            (unseen if sequence == "unseen" else starred).update(map(str, numbers[start:end]))
    return lambda name: Flags(name in unseen, name in starred)


def _claws_marks(folder: str) -> Callable[[str], Flags] | None:
    """Read the pairs of a mail's number and its flags that Claws Mail and Sylpheed keep."""
    marks = _index(folder, ".claws_mark") or _index(folder, ".sylpheed_mark")
    if len(marks) % 8 != 4:  # the format's version comes first
        return None
    unread, marked, replied = 0x2, 0x4, 0x10
    listed = {
        str(number): Flags(bool(bits & unread), bool(bits & (marked | replied)))
        for number, bits in struct.iter_unpack("<II", marks[4:])
    }
    return lambda name: listed.get(name, Flags(unread=True))


def _index(folder: str, name: str) -> bytes:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""
