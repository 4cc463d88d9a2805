"""A mail account's folders label its mail. An account on this machine is found and read here."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Protocol

from nbcli import limits, streams
from nbcli.decode.document import starts_as_mail
from nbcli.errors import InputError, SourceError
from nbcli.notices import Notice
from nbcli.read.files import read_file, read_files
from nbcli.read.flags import is_deleted
from nbcli.read.folders import (
    DBOX,
    ONLY_BY_IMAP,
    Walk,
    is_maildir,
    listing,
    shown_name,
    stem_and_suffix,
)
from nbcli.read.mailboxes import message_id, starts_as_mbox
from nbcli.read.sources import Item, Source
from nbcli.reading import Reading
from nbcli.roles import Role, role_of
from nbcli.settings import SPAM

_MOST_NAMED = 12


class Folder(NamedTuple):
    path: str  # where it lies, or what its server calls it
    name: str  # as a mail program shows it: "INBOX", "Lists/tea"
    role: Role | None
    top: str = ""  # the top of its own account, since one directory may hold several

    @property
    def label(self) -> str:
        return SPAM if self.role == "junk" else "ham"

    def is_read_by(self, reading: Reading) -> bool:
        """Only `learn` looks in the trash, for ham that has since been deleted."""
        if self.role == "trash":
            return reading.job == "learn"
        return self.role not in ("drafts", "sent")


class Account(Protocol):
    def items(self, walk: Walk, reading: Reading) -> Iterator[Item | None]:
        """Give a note on what each folder is taken for, and then the mail."""
        ...


def decisions(folders: Sequence[Folder], named: Sequence[Folder] = ()) -> str:
    """Say what each folder is taken for, but for those that the user has `named` as sources."""
    groups: dict[str, list[str]] = {"ham from": [], "spam from": [], "left out": []}
    for folder in {folder.name: folder for folder in folders}.values():
        is_left_out = folder.role in ("trash", "drafts", "sent")
        aside = " (what no other folder holds)" * (folder.role == "copies")
        groups["left out" if is_left_out else f"{folder.label} from"].append(folder.name + aside)
    groups["as you named them:"] = [folder.name for folder in named]
    for names in groups.values():
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
    said = [f"{group} {', '.join(names)}" for group, names in groups.items() if names]
    return "; ".join(said) or "no mail folders yet"


class LocalAccount:
    """This is a directory of Maildirs, mboxes and folders of mail files, or one mbox."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __str__(self) -> str:
        return self.path

    @cached_property
    def folders(self) -> list[Folder]:
        try:
            if os.path.isfile(self.path):
                found = [self._folder(self.path, os.path.dirname(self.path))]
            else:
                found = list(self._folders_in(self.path, self.path, (), in_account=False))
                if not found and any(name[0] != "." for name in os.listdir(self.path)):
                    raise SourceError(self.path, f"no Maildir or mbox is in it; {ONLY_BY_IMAP}")
        except OSError as error:
            remedy = "--account takes the folder that holds a mail account, or imaps://USER@HOST"
            raise SourceError(error.filename, f"{error.strerror}; {remedy}") from None
        return found

    def items(self, walk: Walk, reading: Reading) -> Iterator[Item | None]:
        try:
            named = [folder for folder in self.folders if walk.overrules(folder.path, self.path)]
        except SourceError as error:
            yield Notice(error.args[0], error.args[1], "failed")
            return
        folders = [folder for folder in self.folders if folder not in named]
        yield Notice(self.path, self._note(folders, named), "note")
        for folder in folders:
            if folder.role != "copies" and folder.is_read_by(reading):
                yield from _mail_in(folder, walk, reading)
        if views := [folder for folder in folders if folder.role == "copies"]:
            # Mail that Gmail has archived lies nowhere else.
            others = (folder for folder in self.folders if folder.role != "copies")
            held = (_mail_in(folder, walk, reading._replace(job="forget")) for folder in others)
            elsewhere = set(map(_message_id, chain.from_iterable(held)))
            for folder in views:
                yield from _not_among(elsewhere, _mail_in(folder, walk, reading))

    def _note(self, folders: list[Folder], named: list[Folder]) -> str:
        if len(folders) == 1 and b"\nX-Gmail-Labels:" in (_start(folders[0].path) or b""):
            return "Gmail's labels are its folders"
        if folders and not named and all(folder.role != "junk" for folder in folders):
            return f"{decisions(folders)}; no junk folder (name one with spam=PATH)"
        return decisions(folders, named)

    def _folder(self, path: str, top: str) -> Folder:
        if path == self.path:
            name = shown_name(os.path.basename(os.path.abspath(path)))
            return Folder(path, name if role_of(name) else "INBOX", role_of(name), top)
        return Folder(path, shown_name(_place(path, self.path)), _role(path, top), top)

    def _folders_in(
        self, directory: str, top: str, ancestors: tuple[str, ...], in_account: bool
    ) -> Iterator[Folder]:
        """Find each Maildir, mbox and folder of mail files, however they are nested."""
        real = os.path.realpath(directory)
        if real in ancestors or len(ancestors) > limits.FOLDER_DEPTH:
            return
        if ancestors and not os.access(directory, os.R_OK | os.X_OK):
            yield self._folder(directory, top)  # its reader will say why it cannot be read
            return
        entries = listing(directory, hidden=True)
        if (DBOX, "folder") in entries:
            raise SourceError(self.path, f"it is in Dovecot's own dbox format; {ONLY_BY_IMAP}")
        maildir_parts = ("cur", "new", "tmp") if is_maildir(entries) else ()
        has_inbox = any(
            name.casefold().partition(".")[0] == "inbox"
            or (maildir_parts and name[0] == "." and kind != "file")
            for name, kind in entries
        )
        # A plain directory outside any account may be an account of its own.
        is_plain = not in_account and _place(directory, top) == shown_name(_place(directory, top))
        if (has_inbox or is_plain) and not _role(directory, top):
            top = directory
        in_account = in_account or has_inbox or bool(maildir_parts)

        names = [name for name, kind in entries if kind == "file" and name[0] != "."]
        files = [] if maildir_parts else [os.path.join(directory, name) for name in names]
        if maildir_parts or any(_is_mail(path) and _holds_mail(path) for path in files):
            yield self._folder(directory, top)
        yield from (self._folder(path, top) for path in files if _is_mbox(path, top))
        for name, kind in entries:
            path = os.path.join(directory, name)
            is_apples = name == "Attachments" and ".mbox/" in path
            if kind != "folder" or name in maildir_parts or is_apples:
                continue
            # Of hidden folders, Maildir++ and KMail keep mail in some; notmuch and git do not.
            is_plain = name[0] != "." or name.endswith(".directory")
            if is_plain or not os.access(path, os.R_OK) or is_maildir(listing(path)):
                yield from self._folders_in(path, top, (*ancestors, real), in_account)


def _mail_in(folder: Folder, walk: Walk, reading: Reading) -> Iterator[Item | None]:
    if os.path.isdir(folder.path):
        files = walk.mailbox(folder.path, folder.label, folder.name)
        mail = (f for f in files if isinstance(f, Notice) or f.kind == "mail" or _is_mail(f.name))
        items = read_files(mail, reading)
    elif (start := _start(folder.path)) and not starts_as_mbox(start):
        reason = f"it is not a whole mbox; repair or remove it, or {ONLY_BY_IMAP}"
        items = iter([Notice(folder.path, reason, "failed")])
    else:
        mbox = Source(folder.path, folder.label, folder=folder.name)
        items = read_file(mbox, reading._replace(read_as="mbox"), in_account=True)
    for item in items:
        if isinstance(item, Source):
            if item.folder != folder.name:  # it is a label in Gmail's export
                if not folder._replace(role=role_of(item.folder or "")).is_read_by(reading):
                    continue
            elif folder.role == "trash":
                item.flags = item.flags._replace(deleted=True)
        yield item


def _not_among(known: set[bytes | None], items: Iterable[Item | None]) -> Iterator[Item | None]:
    for item in items:
        identity = _message_id(item)
        if identity is None or identity not in known:
            known.add(identity)
            yield item


def _place(path: str, top: str) -> str:
    return "" if path == top else os.path.relpath(path, top)


def _role(path: str, top: str) -> Role | None:
    return role_of(shown_name(_place(path, top)))


def _is_mail(path: str) -> bool:
    """Tell a mail by its name. MH numbers its mails, but Thunderbird names a mailbox by a year."""
    folder, name = os.path.split(path)
    is_numbered = name.isdigit() and not folder.endswith(".sbd")
    is_mh = is_numbered or is_deleted(path, in_maildir=False)
    return is_mh or stem_and_suffix(name)[1] in ("eml", "emlx")


def _holds_mail(path: str) -> bool:
    """Look inside a numbered file, since caches number their files too."""
    if not os.path.basename(path).isdigit() or (start := _start(path)) is None:
        return True
    return starts_as_mail(start)


def _is_mbox(path: str, top: str) -> bool:
    """Tell an mbox by its start or, if it is empty or damaged, by its name."""
    if _is_mail(path):
        return False
    start, role = _start(path), _role(path, top)
    is_vital = role == "junk" or _place(path, top).upper() == "INBOX"
    return start is None or starts_as_mbox(start) or (is_vital if start else bool(role))


def _start(path: str) -> bytes | None:
    """Return a file's first bytes, or None if it cannot be read. Its reader will say why."""
    try:
        return next(streams.read_blocks(path, live=False), b"")
    except FileNotFoundError:  # a lock that has just been lifted
        return b""
    except (OSError, InputError):
        return None


def _message_id(item: Item | None) -> bytes | None:
    if not isinstance(item, Source):
        return None
    content = _start(item.name) if item.content is None else item.content
    return message_id(content) if isinstance(content, bytes) else None
