"""Folders to files: which they are, and the label that their place gives them."""

import os
import stat
import struct
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from nbcli import limits
from nbcli.notices import Notice
from nbcli.read.flags import flags_in_name
from nbcli.read.sources import Flags, Source
from nbcli.streams import STDIN

TOP = ""  # the folder of a file that lies in a corpus but in none of its classes
COMPRESSED = (".gz", ".bz2", ".xz")

# What mail programs and desktops keep beside the documents.
_INDEXES = {"maildirfolder", "maildirsize", "table_of_contents", "Info.plist"}
_INDEXES |= {"Thumbs.db", "desktop.ini", "__MACOSX"}
_INDEX_STARTS, _INDEX_ENDS = ("dovecot", "courierimap"), (".msf", ".fol", ".emlxpart")
_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")  # each process has its own

_TICK, _COARSE_TICK = 0.02, 2.0  # seconds
_KEY = struct.Struct("Qqdd")

Listing = list[tuple[str, str]]  # each entry's name, and "file", "folder" or "other"


class Walk:
    """Finds files. Inside a folder it passes over what is `claimed` as a source of its own."""

    def __init__(self, claimed: Iterable[str] = ()) -> None:
        self._paths = claimed

    @cached_property
    def _claimed(self) -> set[str]:
        return set(map(os.path.realpath, self._paths))

    @cached_property
    def _claimed_in(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {}
        for folder, name in map(os.path.split, self._claimed):
            names.setdefault(folder, set()).add(name)
        return names

    def source(self, path: str, label: str | None) -> Iterator[Source | Notice]:
        if path != STDIN and os.path.isdir(path):
            return self._folder(path, label, ancestors=())
        return iter([_named_file(path, label)])

    def overrules(self, path: str, account: str) -> bool:
        """Whether a folder of an account lies in a more specific source."""
        real, top = os.path.realpath(path), os.path.realpath(account)
        inside = (one for one in self._claimed if not (top + os.sep).startswith(one + os.sep))
        return any((real + os.sep).startswith(one + os.sep) for one in inside)

    def mailbox(self, path: str, label: str | None) -> Iterator[Source | Notice]:
        """One folder of an account, without those inside it."""
        if os.path.isdir(path):
            return self._folder(path, label, ancestors=("",), nested=False)
        return iter([_file(path, label, stem_and_suffix(path)[0], False)])

    def _folder(
        self, folder: str, label: str | None, ancestors: tuple[str, ...], nested: bool = True
    ) -> Iterator[Source | Notice]:
        real = os.path.realpath(folder)
        if real in ancestors:
            yield Notice(folder, "a link to a folder that holds it", "stray")
            return
        if len(ancestors) > limits.FOLDER_DEPTH:
            reason = f"over {limits.FOLDER_DEPTH} folders deep; name it by itself"
            yield Notice(folder, reason, "failed")
            return
        try:
            entries = listing(folder)
        except OSError as error:
            yield Notice(folder, f"{error.strerror}; check its permissions", "failed")
            return
        top = not ancestors and not real.endswith(".mbox")  # Apple Mail's subfolders are no labels
        in_maildir, maildir = os.path.basename(real) in ("cur", "new"), is_maildir(entries)
        prefix, claimed = os.path.join(folder, ""), self._claimed_in.get(real, ())
        shown = TOP if top and label is None else _folder_name(real)
        own = ("cur", "new") if maildir else ()
        for name, kind in entries:
            path = prefix + name
            if name in claimed or (maildir and (name == "tmp" or kind != "folder")):
                continue
            if kind == "file":
                yield _file(path, label, shown, in_maildir)
            elif kind == "other":
                yield Notice(path, "not a regular file", "stray")
            elif self._leads_elsewhere(path, real) or not (nested or name in own):
                continue
            elif top and label is None and not maildir:
                yield from self._class_folder(path, name.removesuffix(".mbox"), real)
            elif name != "Attachments" or not any(p.endswith(".mbox") for p in (*ancestors, real)):
                yield from self._folder(path, label, (*ancestors, real), nested)

    def _leads_elsewhere(self, path: str, real: str) -> bool:
        return os.path.islink(path) and os.path.realpath(path) in self._claimed - {real}

    def _class_folder(self, folder: str, label: str, corpus: str) -> Iterator[Source | Notice]:
        found = self._folder(folder, label, (corpus,))
        yield next(found, Notice(folder, "an empty class folder", "stray"))
        yield from found


def stem_and_suffix(path: str) -> tuple[str, str]:
    """A file's name and lower-case suffix, leaving out that of any compression."""
    name = path.rpartition(os.sep)[2]
    if name.lower().endswith(COMPRESSED):
        name = name.rpartition(".")[0]
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if stem else (name, "")


def listing(folder: str, hidden: bool = False) -> Listing:
    with os.scandir(folder) as entries:
        return sorted(
            [
                (entry.name, _kind(entry))
                for entry in entries
                if (hidden or entry.name[0] != ".") and not _is_index(entry.name)
            ]
        )


def is_maildir(entries: Listing) -> bool:
    """A copy may have lost the folders that were empty."""
    folders = {name for name, kind in entries if kind == "folder" and name[0] != "."}
    return folders >= {"cur", "new"} or folders in ({"cur"}, {"cur", "tmp"}, {"new", "tmp"})


def _is_index(name: str) -> bool:
    return name in _INDEXES or name.startswith(_INDEX_STARTS) or name.endswith(_INDEX_ENDS)


def _named_file(path: str, label: str | None) -> Source:
    if path == STDIN or path.startswith(_DESCRIPTORS):
        return Source(path, label)
    file = _file(path, label, None, os.path.basename(os.path.dirname(path)) in ("cur", "new"))
    file.flags = Flags(deleted=file.flags.deleted)  # to name a mail says more than its flags
    return file


def _file(path: str, label: str | None, folder: str | None, in_maildir: bool) -> Source:
    """Only a regular file has a size, a key and times."""
    file = Source(path, label, kind="mail" if in_maildir else "auto", folder=folder)
    file.flags = flags_in_name(path, in_maildir)
    try:
        status = os.stat(path)
    except OSError:  # whoever reads it will say why
        return file
    if stat.S_ISREG(status.st_mode):
        file.size, file.delivered, file.moved = status.st_size, status.st_mtime, status.st_ctime
        # Within one tick of the file system's clock, a file can change again and keep its times.
        tick = _TICK if status.st_mtime % 1 else _COARSE_TICK
        if abs(time.time() - status.st_mtime) > tick:
            file.key = _KEY.pack(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
    return file


def _folder_name(real: str) -> str:
    """A Maildir's mail lies one level further down."""
    parent, name = os.path.split(real)
    return (os.path.basename(parent) if name in ("cur", "new") else name).lstrip(".") or os.sep


def _kind(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    except OSError:  # a link to itself
        return "other"
