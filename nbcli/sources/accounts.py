"""A whole mail account, labelled by what its folders are for."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from nbcli import limits
from nbcli.decode.document import starts_as_mail
from nbcli.errors import InputError
from nbcli.roles import readable, role_of
from nbcli.settings import SPAM
from nbcli.sources import streams
from nbcli.sources.chunks import File, Messages, Piece, Raw, Skip
from nbcli.sources.files import pieces_of
from nbcli.sources.folders import Walk, is_maildir, listing, stem_and_suffix
from nbcli.sources.mailboxes import message_id, starts_as_mbox
from nbcli.sources.reading import Reading

_LABELS = {None: "ham", "copies": "ham", "junk": SPAM}
_MOST_NAMED = 12
_HEAD_BYTES = 1 << 15
_CONTAINER = re.compile(r"\.(?:sbd|mbox|directory)(?=/|$)|(?<![^/])\.")


def read_account(account: str, walk: Walk, reading: Reading) -> Iterator[Piece]:
    """Junk folders are spam. Trash, drafts and sent mail are left out. All else is ham."""
    try:
        mailboxes = [(_name(path, account), path) for path in _mailboxes(account, ())]
    except OSError as error:
        reason = f"{error.strerror}; --account takes the folder that holds a mail account"
        yield Skip(error.filename, reason, "failed")
        return

    def pieces(path: str, label: str | None, job: Reading) -> Iterator[Piece]:
        found = walk.mailbox(path, label, account)
        if os.path.isfile(path):
            return pieces_of(found, job._replace(read_as="mbox"))
        mail = (
            one for one in found if isinstance(one, Skip) or one.in_maildir or _is_mail(one.path)
        )
        return pieces_of(mail, job)

    yield Skip(account, _decisions([name for name, _ in mailboxes]), "note")
    elsewhere = None
    for name, path in mailboxes:
        role = role_of(name)
        if role == "copies":  # but mail that Gmail has archived lies nowhere else
            if elsewhere is None:
                others = (path for name, path in mailboxes if role_of(name) != "copies")
                every = (pieces(path, None, reading._replace(job="forget")) for path in others)
                elsewhere = {key for piece in chain(*every) for key in _message_ids(piece) if key}
            yield from _not_among(elsewhere, pieces(path, _LABELS[role], reading))
        elif role in _LABELS:
            yield from pieces(path, _LABELS[role], reading)


def _mailboxes(folder: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    """Each Maildir, mbox and folder of mail files, however they are nested."""
    if (real := os.path.realpath(folder)) in ancestors or len(ancestors) > limits.FOLDER_DEPTH:
        return
    entries = listing(folder, hidden=True)
    own = ("cur", "new", "tmp") if is_maildir(entries) else ()
    names = [] if own else [name for name, kind in entries if kind == "file" and name[0] != "."]
    files = [os.path.join(folder, name) for name in names]
    if own or any(_is_mail(path) and _holds_mail(path) for path in files):
        yield folder
    yield from (path for path in files if not _is_mail(path) and starts_as_mbox(_start(path)))
    for name, kind in entries:
        path = os.path.join(folder, name)
        if kind != "folder" or name in own or (name == "Attachments" and ".mbox/" in path):
            continue
        # Of hidden folders, Maildir++ and KMail keep mail in some; notmuch and git do not.
        if name[0] != "." or name.endswith(".directory") or is_maildir(listing(path)):
            yield from _mailboxes(path, (*ancestors, real))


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
    return _CONTAINER.sub("", os.path.relpath(path, account))


def _decisions(names: list[str]) -> str:
    groups: dict[str, list[str]] = {"ham from": [], "spam from": [], "left out": []}
    for name in names:
        role = role_of(name)
        aside = " (what no other folder holds)" * (role == "copies")
        group = f"{_LABELS[role]} from" if role in _LABELS else "left out"
        groups[group].append(readable(name) + aside)
    for folders in groups.values():
        if len(folders) > _MOST_NAMED:
            folders[_MOST_NAMED - 1 :] = [f"{len(folders) - _MOST_NAMED + 1:,} more"]
    said = [f"{group} {', '.join(folders)}" for group, folders in groups.items() if folders]
    if names and not groups["spam from"]:
        said.append("no junk folder (name one with spam=PATH)")
    return "; ".join(said) or "no mail folders yet"


def _message_ids(piece: Piece) -> list[bytes | None]:
    if isinstance(piece, Messages):
        return [message_id(mail) for _, mail in piece.each()]
    if isinstance(piece, Raw) and isinstance(piece.content, bytes):
        return [message_id(piece.content)]
    if isinstance(piece, File):
        try:
            with open(piece.path, "rb", buffering=0) as file:
                return [message_id(file.read(_HEAD_BYTES))]
        except OSError:  # whoever reads it will say why
            pass
    return [None]


def _not_among(known: set[bytes], pieces: Iterable[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        wanted = [key not in known for key in _message_ids(piece)]
        if any(wanted):
            yield piece.select(wanted) if isinstance(piece, Messages) else piece
