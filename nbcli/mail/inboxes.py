"""An inbox moves its own mail to the junk folder beside it. A Maildir's does so by renaming."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from string import ascii_lowercase
from typing import Protocol

from nbcli.errors import InputError
from nbcli.read.accounts import Account, Folder, LocalAccount
from nbcli.read.flags import KEYWORDS_FILE, MAILDIR_FLAGS, maildir_keywords
from nbcli.read.folders import shown_name
from nbcli.read.sources import Source
from nbcli.roles import usual_junk_folder

_SYNC_UID = r",U=\d+"  # mbsync numbers each folder's files, and a number cannot move


class Inbox(Protocol):
    name: str  # of its account
    junk: Folder | None

    def holds(self, source: Source) -> bool: ...

    def finish_moves(self) -> None:
        """Make sure that each mail lies in one folder, if an earlier run was cut off."""

    def move(self, sources: Sequence[Source]) -> list[Source]:
        """Move those mails whose flags are still as they were listed, and return them."""


def inboxes_of(account: Account) -> list[Inbox]:
    """Return the inboxes from which mail can be moved. One directory may hold several."""
    if isinstance(account, LocalAccount):
        inboxes = (folder for folder in account.folders if _is_inbox(folder, account))
        return [MaildirInbox(folder, account) for folder in inboxes]
    from nbcli.mail.imap_inbox import ImapInbox
    from nbcli.read.imap.account import ImapAccount

    assert isinstance(account, ImapAccount)
    return [ImapInbox(folder, account) for folder in account.folders if folder.name == "INBOX"]


class MaildirInbox:
    """A rename happens wholly or not at all, and fails if a mail program has renamed the file."""

    def __init__(self, folder: Folder, account: LocalAccount) -> None:
        self.name, self._path = folder.top, folder.path
        beside = {
            _place(other): other
            for other in account.folders
            if other.top == folder.top and _is_maildir(other)
        }
        junk = usual_junk_folder(beside)
        self.junk = beside[junk] if junk else None
        self._directories = tuple(os.path.join(folder.path, part, "") for part in ("cur", "new"))

    def holds(self, source: Source) -> bool:
        return source.name.startswith(self._directories)

    def finish_moves(self) -> None:
        pass

    def move(self, sources: Sequence[Source]) -> list[Source]:
        assert self.junk
        try:
            return self._rename(sources, self.junk.path)
        except OSError as error:
            raise InputError(
                f"cannot move mail to {self.junk.path} ({error.strerror}); "
                "you must be able to write both folders, and they must be on one disk"
            ) from None

    def _rename(self, sources: Sequence[Source], junk: str) -> list[Source]:
        moved = []
        for part in ("cur", "new"):
            with suppress(FileExistsError):  # a copy may have lost the folders that were empty
                os.mkdir(os.path.join(junk, part), 0o700)
        names = os.listdir(os.path.join(junk, "new")) + os.listdir(os.path.join(junk, "cur"))
        taken = set(map(_unique_part, names))
        for source in sources:
            directory, name = os.path.split(source.name)
            if not (name := _name_in_junk(name, self._path, junk)):
                continue
            while _unique_part(name) in taken:
                name = f"{os.urandom(4).hex()}.{name}"
            taken.add(_unique_part(name))
            with suppress(FileNotFoundError):
                os.rename(source.name, os.path.join(junk, os.path.basename(directory), name))
                moved.append(source)
        return moved


def _name_in_junk(name: str, inbox: str, junk: str) -> str:
    """Rename a file for the junk folder, which has letters of its own for keywords.

    The name is empty if a keyword cannot be added there for now.
    """
    name = re.sub(_SYNC_UID, "", name)
    flags = re.search(MAILDIR_FLAGS, name)
    if not flags:
        return name
    letters = {letter: letter for letter in flags[1]}
    for letter, keyword in maildir_keywords(inbox).items():
        if letter in letters:
            known = {keyword: letter for letter, keyword in maildir_keywords(junk).items()}
            letters[letter] = known.get(keyword) or _add_keyword(junk, keyword)
    if not all(letters.values()):
        return ""
    return name[: flags.start(1)] + "".join(sorted(letters.values()))


def _add_keyword(maildir: str, keyword: str) -> str:
    """Give a keyword the next letter, under the lock that Dovecot takes for that."""
    lock = os.path.join(maildir, "dovecot-uidlist.lock")
    with suppress(FileExistsError), open(lock, "x"):
        try:
            if free := sorted(set(ascii_lowercase) - maildir_keywords(maildir).keys()):
                with open(os.path.join(maildir, KEYWORDS_FILE), "ab") as file:
                    file.write(b"%d %s\n" % (ascii_lowercase.index(free[0]), os.fsencode(keyword)))
                return free[0]
        finally:
            os.unlink(lock)
    return ""


def _unique_part(name: str) -> str:
    """Return the start of a file's name, by which a Maildir knows a mail whatever its flags."""
    return re.split("[,:;!]", name)[0]


def _is_inbox(folder: Folder, account: LocalAccount) -> bool:
    """Tell an inbox by its name, or by its lying at the top of an account."""
    if folder.role or not _is_maildir(folder):
        return False
    if folder.path != folder.top:
        return _place(folder).upper() == "INBOX"
    return folder.path == account.path or sum(f.top == folder.top for f in account.folders) > 1


def _is_maildir(folder: Folder) -> bool:
    return any(os.path.isdir(os.path.join(folder.path, part)) for part in ("cur", "new"))


def _place(folder: Folder) -> str:
    return shown_name(os.path.relpath(folder.path, folder.top))
