"""A walk finds the files in a folder, and the label that their place gives them."""

import os
import re
import stat
import struct
import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from nbcli import limits
from nbcli.notices import Notice
from nbcli.read.flags import flags_by_name, is_deleted
from nbcli.read.sources import Flags, Source
from nbcli.roles import readable
from nbcli.streams import STDIN

TOP = ""  # the folder of a file that lies in a corpus but in none of its classes
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
DBOX = "dbox-Mails"  # each folder of a dbox store has one of these
ONLY_BY_IMAP = "read this account by IMAP, with --account imaps://USER@HOST"

# What mail programs and desktops keep beside the documents.
_INDEX_FOLDERS = {"__MACOSX", "courierimapkeywords", "courierimaphieracl"}
_INDEX_FILE = (
    r"maildir(?:folder|size)|table_of_contents|Info\.plist|Thumbs\.db|desktop\.ini"
    r"|courierimap(?:uiddb|subscribed|acl)|.*\.(?:msf|fol|emlxpart)"
    r"|dovecot(?:\.(?:index|list|map|mailbox|sieve|svbin)"
    r"|-(?:uidlist|uidvalidity|keywords|acl|attributes|shared|virtual|quota))(?:[.-].*)?"
)
_FOLDER_SUFFIX = r"\.(?:sbd|mbox|directory)$"  # of Thunderbird, Apple Mail and KMail
_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")  # each process has its own

_TICK, _COARSE_TICK = 0.02, 2.0  # seconds
_KEY = struct.Struct("Qqdd")

Listing = list[tuple[str, str]]  # each entry's name, and "file", "folder" or "other"


class Walk:
    """A walk finds files. In a folder it passes over what is `claimed` as a source by itself."""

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
        """Tell whether a folder of an account lies in a more specific source."""
        real, top = os.path.realpath(path), os.path.realpath(account)
        sources = (source + os.sep for source in self._claimed)
        inside = (source for source in sources if not (top + os.sep).startswith(source))
        return any((real + os.sep).startswith(source) for source in inside)

    def mailbox(self, path: str, label: str, name: str) -> Iterator[Source | Notice]:
        """Give the files of one folder of an account, without the folders inside it."""
        for file in self._folder(path, label, ancestors=("",), nested=False):
            if isinstance(file, Source):
                file.folder = name
            yield file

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
        if os.path.basename(real) == DBOX:
            yield Notice(folder, f"it is Dovecot's own dbox format; {ONLY_BY_IMAP}", "failed")
            return
        try:
            entries = listing(folder)
            flags_of = flags_by_name(real, label)
        except OSError as error:
            yield Notice(error.filename, f"{error.strerror}; check its permissions", "failed")
            return
        top = not ancestors and not real.endswith(".mbox")  # Apple Mail's subfolders are no labels
        in_maildir, maildir = os.path.basename(real) in ("cur", "new"), is_maildir(entries)
        prefix, claimed = os.path.join(folder, ""), self._claimed_in.get(real, ())
        shown = TOP if top and label is None else _folder_name(real)
        subfolders = ("cur", "new") if maildir else ()
        for name, kind in entries:
            path = prefix + name
            if name in claimed or (maildir and (name == "tmp" or kind != "folder")):
                continue
            if kind == "file":
                yield _file(path, label, shown, in_maildir, flags_of(name))
            elif kind == "other":
                yield Notice(path, "not a regular file", "stray")
            elif self._leads_elsewhere(path, real) or not (nested or name in subfolders):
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
    """Return a file's name and lower-case suffix, leaving out that of any compression."""
    name = path.rpartition(os.sep)[2]
    if name.lower().endswith(COMPRESSED):
        name = name.rpartition(".")[0]
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if stem else (name, "")


def shown_name(path: str) -> str:
    """Turn a relative path into a folder's name: ".Lists.tea" and "Lists.sbd/tea" are Lists/tea."""
    path = re.sub(r"(.*\.mbox)/.*", r"\1", path)  # the rest is Apple Mail's own filing
    steps = [re.sub(_FOLDER_SUFFIX, "", step) for step in path.split(os.sep)]
    names = [step[1:].replace(".", "/") if step.startswith(".") else step for step in steps]
    return readable("/".join(filter(None, names)))


def listing(folder: str, hidden: bool = False) -> Listing:
    with os.scandir(folder) as entries:
        found = [(entry.name, _kind(entry)) for entry in entries if hidden or entry.name[0] != "."]
    return sorted([entry for entry in found if not _is_index(*entry)])


def is_maildir(entries: Listing) -> bool:
    """Tell a Maildir by its folders. A copy may have lost the folders that were empty."""
    folders = {name for name, kind in entries if kind == "folder" and name[0] != "."}
    return folders >= {"cur", "new"} or folders in ({"cur"}, {"cur", "tmp"}, {"new", "tmp"})


def _is_index(name: str, kind: str) -> bool:
    return name in _INDEX_FOLDERS if kind == "folder" else bool(re.fullmatch(_INDEX_FILE, name))


def _named_file(path: str, label: str | None) -> Source:
    if path == STDIN or path.startswith(_DESCRIPTORS):
        return Source(path, label)
    in_maildir = os.path.basename(os.path.dirname(path)) in ("cur", "new")
    # To name a mail says more than its flags do, unless it has been deleted.
    return _file(path, label, None, in_maildir, Flags(deleted=is_deleted(path, in_maildir)))


def _file(
    path: str, label: str | None, folder: str | None, in_maildir: bool, flags: Flags
) -> Source:
    """Describe a file. Only a regular one has a size, a key and times."""
    file = Source(path, label, None, "mail" if in_maildir else "auto", 0, folder, flags)
    try:
        status = os.stat(path)
    except OSError:  # whoever reads it will say why
        return file
    if stat.S_ISREG(status.st_mode):
        file.size, file.delivered, file.moved = status.st_size, status.st_mtime, status.st_ctime
        # Within one tick of the file system's clock, a file can change again and keep its times.
        # A Maildir's files never change.
        tick = _TICK if status.st_mtime % 1 else _COARSE_TICK
        if in_maildir or abs(time.time() - status.st_mtime) > tick:
            file.key = _KEY.pack(status.st_ino, status.st_size, status.st_mtime, status.st_ctime)
    return file


def _folder_name(real: str) -> str:
    """Name a folder as a mail program does. A Maildir's mail lies one level further down."""
    parent, name = os.path.split(real)
    return shown_name(os.path.basename(parent) if name in ("cur", "new") else name) or os.sep


def _kind(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    except OSError:  # a link to itself
        return "other"
