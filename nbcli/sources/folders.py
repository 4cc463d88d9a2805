"""Arguments to files: which they are, and the label that their place gives them."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nbcli import limits
from nbcli.errors import InputError
from nbcli.sources.chunks import Skip

STDIN = "-"
COMPRESSED = (".gz", ".bz2", ".xz")

# What mail programs and desktops keep beside the documents.
_INDEX = re.compile(
    r"dovecot.*|courierimap.*|maildirfolder|maildirsize|table_of_contents|Info\.plist"
    r"|Thumbs\.db|desktop\.ini|__MACOSX|.*\.(?:msf|fol|emlxpart)"
)


class File(NamedTuple):
    path: str
    label: str | None
    in_folder: bool = False
    in_maildir: bool = False
    top_level: bool = False  # directly inside the folder that was named

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else self.path


def find_files(argument: str, label: str | None) -> Iterator[File | Skip]:
    try:
        path, label = _split_argument(argument, label)
    except InputError as error:
        yield Skip(argument, str(error), "failed")
        return
    if path != STDIN and os.path.isdir(path):
        yield from _walk(path, label, ancestors=())
    else:
        yield File(
            path, label, in_maildir=os.path.basename(os.path.dirname(path)) in ("cur", "new")
        )


def total_size(arguments: Iterable[str]) -> int | None:
    """How many bytes some sources hold, if that can be known without reading them."""
    paths = [
        file.path for one in arguments for file in find_files(one, None) if isinstance(file, File)
    ]
    if any(path.endswith(COMPRESSED) or not os.path.isfile(path) for path in paths):
        return None
    return sum(map(os.path.getsize, paths))


def stem_and_suffix(path: str) -> tuple[str, str]:
    """A file's name and lower-case suffix, leaving out that of any compression."""
    name = path.rpartition(os.sep)[2]
    if name.lower().endswith(COMPRESSED):
        name = name.rpartition(".")[0]
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if stem else (name, "")


def _split_argument(argument: str, label: str | None) -> tuple[str, str | None]:
    path = argument
    if "=" in argument and not os.path.lexists(os.path.expanduser(argument)):
        label, _, path = argument.partition("=")
        if not label.strip():
            raise InputError("the label before = is empty; write LABEL=PATH")
    if path != STDIN and not os.path.lexists(path):
        path = os.path.expanduser(path)
        if not os.path.lexists(path):
            raise InputError("no such file or folder; check the path (to classify text, use -t)")
    return path, label


def _walk(folder: str, label: str | None, ancestors: tuple[str, ...]) -> Iterator[File | Skip]:
    real = os.path.realpath(folder)
    if real in ancestors:
        yield Skip(folder, "a link to a folder that holds it", "stray")
        return
    if len(ancestors) > limits.FOLDER_DEPTH:
        yield Skip(folder, f"over {limits.FOLDER_DEPTH} folders deep; name it by itself", "failed")
        return
    try:
        entries = _list(folder)
    except OSError as error:
        yield Skip(folder, f"{error.strerror}; check its permissions", "failed")
        return
    top = not ancestors
    is_bundle = real.endswith(".mbox")  # Apple Mail's; its subfolders are not labels
    in_maildir = os.path.basename(real) in ("cur", "new")
    subfolders = {name for name, kind in entries if kind == "folder"}
    is_maildir = (
        {"cur", "new"} <= subfolders
        or ("cur" in subfolders and subfolders <= {"cur", "tmp"})
        or subfolders == {"new", "tmp"}
    )
    prefix = os.path.join(folder, "")
    for name, kind in entries:
        if is_maildir and (name == "tmp" or kind != "folder"):
            continue
        if kind == "file":
            yield File(prefix + name, label, True, in_maildir, top and not is_bundle)
        elif kind == "other":
            yield Skip(prefix + name, "not a regular file", "stray")
        elif top and label is None and not (is_maildir or is_bundle):
            yield from _class_folder(prefix + name, name.removesuffix(".mbox"), real)
        elif not (
            name == "Attachments" and any(path.endswith(".mbox") for path in (*ancestors, real))
        ):
            yield from _walk(prefix + name, label, (*ancestors, real))


def _class_folder(folder: str, label: str, corpus: str) -> Iterator[File | Skip]:
    empty = True
    for found in _walk(folder, label, (corpus,)):
        empty = False
        yield found
    if empty:
        yield Skip(folder, "an empty class folder", "stray")


def _list(folder: str) -> list[tuple[str, str]]:
    with os.scandir(folder) as entries:
        return sorted(
            (entry.name, _kind(entry))
            for entry in entries
            if not entry.name.startswith(".") and not _INDEX.fullmatch(entry.name)
        )


def _kind(entry: os.DirEntry[str]) -> str:
    try:
        return "file" if entry.is_file() else "folder" if entry.is_dir() else "other"
    except OSError:  # a link to itself
        return "other"
