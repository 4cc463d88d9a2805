"""A whole mail account, labelled by what its folders are for."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import ExitStack
from itertools import chain

from nbcli import limits, streams
from nbcli.decode.document import starts_as_mail
from nbcli.errors import InputError
from nbcli.notices import Notice
from nbcli.read.files import read_files
from nbcli.read.folders import Walk, is_maildir, listing, stem_and_suffix
from nbcli.read.mailboxes import message_id, starts_as_mbox
from nbcli.read.sources import Item, Source
from nbcli.reading import Reading
from nbcli.roles import Role, readable, role_of
from nbcli.settings import SPAM

_LABELS = {None: "ham", "copies": "ham", "junk": SPAM}
_MOST_NAMED = 12
_HEAD_BYTES = 1 << 15
_SUFFIX = re.compile(r"\.(?:sbd|mbox|directory)(?=/|$)")  # of Thunderbird, Apple Mail and KMail


def read_account(
    account: str, walk: Walk, reading: Reading, connections: ExitStack
) -> Iterator[Item | None]:
    """Junk folders are spam. Trash, drafts and sent mail are left out. All else is ham."""
    try:
        every = dict(_mailboxes(account, ()))
    except OSError as error:
        reason = f"{error.strerror}; --account takes the folder that holds a mail account"
        yield Notice(error.filename, reason, "failed")
        return
    if account in every:
        every[account] = role_of(os.path.basename(os.path.abspath(account)))
    mailboxes = {path: role for path, role in every.items() if not walk.overrules(path, account)}

    def pieces(path: str, label: str | None, job: Reading) -> Iterator[Item | None]:
        found = walk.mailbox(path, label)
        if os.path.isfile(path):
            return read_files(found, job._replace(read_as="mbox"))
        mail = (
            one
            for one in found
            if isinstance(one, Notice) or one.kind == "mail" or _is_mail(one.name)
        )
        return read_files(mail, job)

    yield Notice(account, _decisions(account, every, mailboxes), "note")
    elsewhere = None
    for path, role in mailboxes.items():
        if role == "copies":  # but mail that Gmail has archived lies nowhere else
            if elsewhere is None:
                others = (path for path, role in every.items() if role != "copies")
                held = (pieces(path, None, reading._replace(job="forget")) for path in others)
                elsewhere = set(filter(None, map(_message_id, chain(*held))))
            yield from (
                item
                for item in pieces(path, _LABELS[role], reading)
                if _message_id(item) not in elsewhere
            )
        elif role in _LABELS:
            yield from pieces(path, _LABELS[role], reading)


def _mailboxes(
    folder: str, ancestors: tuple[str, ...], place: str = "", in_account: bool = False
) -> Iterator[tuple[str, Role | None]]:
    """Each Maildir, mbox and folder of mail files, however they are nested, and its role.

    `place` is the path from the top of its own account, as one folder may hold several.
    """
    if (real := os.path.realpath(folder)) in ancestors or len(ancestors) > limits.FOLDER_DEPTH:
        return
    entries = listing(folder, hidden=True)
    own = ("cur", "new", "tmp") if is_maildir(entries) else ()
    has_inbox = any(
        name.casefold().partition(".")[0] == "inbox" or (own and name[0] == "." and kind != "file")
        for name, kind in entries
    )
    is_plain = not (in_account or _SUFFIX.search(place) or "/." in place)
    if (has_inbox or is_plain) and not _role(place):
        place = ""
    in_account = in_account or has_inbox or bool(own)
    names = [] if own else [name for name, kind in entries if kind == "file" and name[0] != "."]
    files = [os.path.join(folder, name) for name in names]
    if own or any(_is_mail(path) and _holds_mail(path) for path in files):
        yield folder, _role(place)
    for name, path in zip(names, files, strict=True):
        if not _is_mail(path):
            start, role = _start(path), _role(f"{place}/{name}")
            if starts_as_mbox(start) or (role and not start):
                yield path, role
    for name, kind in entries:
        path = os.path.join(folder, name)
        if kind != "folder" or name in own or (name == "Attachments" and ".mbox/" in path):
            continue
        # Of hidden folders, Maildir++ and KMail keep mail in some; notmuch and git do not.
        if name[0] != "." or name.endswith(".directory") or is_maildir(listing(path)):
            yield from _mailboxes(path, (*ancestors, real), f"{place}/{name}", in_account)


def _role(place: str) -> Role | None:
    return role_of(_SUFFIX.sub("", place))


def _is_mail(path: str) -> bool:
    """MH numbers its mails. Thunderbird names a mailbox after a year."""
    folder, name = os.path.split(path)
    is_numbered = name.isdigit() and not folder.endswith(".sbd")
    return is_numbered or stem_and_suffix(name)[1] in ("eml", "emlx")


def _holds_mail(path: str) -> bool:
    """Caches number their files too."""
    return not os.path.basename(path).isdigit() or starts_as_mail(_start(path))


def _start(path: str) -> bytes:
    try:
        return next(streams.read_blocks(path, live=False), b"")
    except FileNotFoundError:  # a lock that has just been lifted
        return b""
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _name(path: str, account: str) -> str:
    """As a mail program shows it."""
    if path == account:
        own = os.path.basename(os.path.abspath(account))
        return own.lstrip(".") if role_of(own) else "INBOX"
    return re.sub(r"(?<![^/])\.", "", _SUFFIX.sub("", os.path.relpath(path, account)))


def _decisions(account: str, roles: dict[str, Role | None], read: Container[str]) -> str:
    groups: dict[str, list[str]] = {"ham from": [], "spam from": [], "left out": []}
    for path, role in roles.items():
        aside = " (what no other folder holds)" * (role == "copies")
        group = f"{_LABELS[role]} from" if role in _LABELS else "left out"
        if path not in read:
            group, aside = "as you named them:", ""
        groups.setdefault(group, []).append(readable(_name(path, account)) + aside)
    for folders in groups.values():
        if len(folders) > _MOST_NAMED:
            folders[_MOST_NAMED - 1 :] = [f"{len(folders) - _MOST_NAMED + 1:,} more"]
    said = [f"{group} {', '.join(folders)}" for group, folders in groups.items() if folders]
    if roles and "junk" not in roles.values() and all(path in read for path in roles):
        said.append("no junk folder (name one with spam=PATH)")
    return "; ".join(said) or "no mail folders yet"


def _message_id(item: Item | None) -> bytes | None:
    if not isinstance(item, Source):
        return None
    if item.content is not None:
        return message_id(item.content) if isinstance(item.content, bytes) else None
    try:
        with open(item.name, "rb", buffering=0) as file:
            return message_id(file.read(_HEAD_BYTES))
    except OSError:  # whoever reads it will say why
        return None
