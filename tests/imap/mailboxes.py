"""A Maildir stands behind the same methods as an account on a server, so one test serves both."""

import itertools
import os
import re
import time
from functools import cache
from pathlib import Path

from tests.support import SAMPLES, write

SEEN = ["\\Seen"]
_LETTERS = {"\\Flagged": "F", "\\Answered": "R", "\\Seen": "S", "\\Deleted": "T"}
_numbers = itertools.count()


@cache
def corpus(label):
    return [path.read_bytes() for path in sorted((SAMPLES / "corpus" / label).iterdir())]


def like(label, subject, sample=1):
    """Make a mail that a model of a few samples of each class is sure of."""
    head, _, body = corpus(label)[sample].replace(b"\r\n", b"\n").partition(b"\n\n")
    return re.sub(rb"(?m)^Subject:.*", b"Subject: " + subject.encode(), head) + b"\n\n" + body


class Maildir:
    def __init__(self, *folders, url="Maildir"):
        self.url = url
        for folder, part in itertools.product(["INBOX", *folders], ["cur", "new", "tmp"]):
            os.makedirs(self._path(folder) / part)

    def _path(self, folder):
        return Path(self.url, "" if folder == "INBOX" else f".{folder}")

    def _files(self, folder, subject=""):
        files = sorted(self._path(folder).glob("[cn][ue][rw]/*"))
        return [file for file in files if subject in _subject(file)]

    def deliver(self, folder, *mails, flags=(), days_ago=0):
        letters = "".join(sorted(_LETTERS[flag] for flag in flags))
        for mail in mails:
            name = (
                f"cur/{next(_numbers)}.host:2,{letters}" if flags else f"new/{next(_numbers)}.host"
            )
            os.utime(write(self._path(folder) / name, mail), (time.time() - days_ago * 86400,) * 2)

    def flag(self, folder, subject, *flags):
        for file in self._files(folder, subject):
            name, _, letters = file.name.partition(":2,")
            letters = "".join(sorted({*letters, *map(_LETTERS.get, flags)}))
            file.rename(self._path(folder) / f"cur/{name}:2,{letters}")

    def move(self, folder, subject, target):
        for file in self._files(folder, subject):
            file.rename(self._path(target) / file.parent.name / file.name)

    def contents(self):
        lines = []
        for folder in ["INBOX", *(path.name[1:] for path in Path(self.url).glob(".*"))]:
            for file in self._files(folder):
                letters = file.name.partition(":2,")[2]
                flags = sorted(flag for flag, letter in _LETTERS.items() if letter in letters)
                lines.append(" ".join([_subject(file), folder, *flags]))
        return sorted(lines)


def _subject(file):
    return re.search(rb"(?m)^Subject: (.*)", file.read_bytes())[1].decode().strip()
