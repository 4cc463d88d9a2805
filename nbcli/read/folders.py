"""Folders to files: which they are, and the label that their place gives them."""

import os
import stat
from collections.abc import Iterable, Iterator
from functools import cached_property

from nbcli import limits
from nbcli.notices import Notice
from nbcli.read.chunks import File
from nbcli.streams import STDIN

COMPRESSED = (".gz", ".bz2", ".xz")

# What mail programs and desktops keep beside the documents.
_INDEXES = {"maildirfolder", "maildirsize", "table_of_contents", "Info.plist"}
_INDEXES |= {"Thumbs.db", "desktop.ini", "__MACOSX"}
_INDEX_STARTS, _INDEX_ENDS = ("dovecot", "courierimap"), (".msf", ".fol", ".emlxpart")
_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")  # each process has its own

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

    def source(self, path: str, label: str | None) -> Iterator[File | Notice]:
        if path != STDIN and os.path.isdir(path):
            return self._folder(path, label, ancestors=())
        return iter([_named_file(path, label)])

    def overrules(self, path: str, account: str) -> bool:
        """Whether a folder of an account lies in a more specific source."""
        real, top = os.path.realpath(path), os.path.realpath(account)
        inside = (one for one in self._claimed if not (top + os.sep).startswith(one + os.sep))
        return any((real + os.sep).startswith(one + os.sep) for one in inside)

    def mailbox(self, path: str, label: str | None) -> Iterator[File | Notice]:
        """One folder of an account, without those inside it."""
        if os.path.isdir(path):
            return self._folder(path, label, ancestors=("",), nested=False)
        return iter([_file(path, label, True, False, False)])

    def _folder(
        self, folder: str, label: str | None, ancestors: tuple[str, ...], nested: bool = True
    ) -> Iterator[File | Notice]:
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
        own = ("cur", "new") if maildir else ()
        for name, kind in entries:
            path = prefix + name
            if name in claimed or (maildir and (name == "tmp" or kind != "folder")):
                continue
            if kind == "file":
                yield _file(path, label, True, in_maildir, top)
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

    def _class_folder(self, folder: str, label: str, corpus: str) -> Iterator[File | Notice]:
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


def _named_file(path: str, label: str | None) -> File:
    in_maildir = os.path.basename(os.path.dirname(path)) in ("cur", "new")
    if path == STDIN or path.startswith(_DESCRIPTORS):
        return File(path, label)
    return _file(path, label, False, in_maildir, False)


def _file(path: str, label: str | None, in_folder: bool, in_maildir: bool, top: bool) -> File:
    try:
        status = os.stat(path)
    except OSError:  # whoever reads it will say why
        status = None
    if status is None or not stat.S_ISREG(status.st_mode):
        return File(path, label, in_folder, in_maildir, top)
    size, inode = status.st_size, status.st_ino
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    return File(path, label, in_folder, in_maildir, top, size, inode, modified, changed)


def _kind(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    except OSError:  # a link to itself
        return "other"
