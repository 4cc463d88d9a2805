"""All that the user named is found as sources, lines and rows."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain

from nbcli import limits, streams
from nbcli.errors import InputError
from nbcli.notices import Notice
from nbcli.read.files import read_files
from nbcli.read.folders import COMPRESSED, Walk
from nbcli.read.sources import Item
from nbcli.reading import Reading
from nbcli.streams import STDIN

Named = tuple[str, str | None] | Notice  # a path and its label


def read_sources(
    sources: Iterable[str], reading: Reading, connections: ExitStack
) -> Iterator[Item | None]:
    named: Iterable[Named | None] = (_split(one, reading.label) for one in sources)
    if reading.files_from:
        named = chain(named, _still_there(reading.files_from, reading.label))
    claimed = list(reading.accounts)
    if reading.labelled:  # where sources overlap, the more specific one gives the label
        all_named = [one for one in named if one]
        claimed += [one[0] for one in all_named if not isinstance(one, Notice) and one[1]]
        named = all_named
    walk = Walk(claimed)
    for account in {os.path.realpath(one): one for one in reading.accounts}.values():
        from nbcli.read.accounts import read_account

        yield from read_account(account, walk, reading, connections)
    for one in named:
        if one is None or isinstance(one, Notice):
            yield one
        else:
            yield from read_files(walk.source(*one), reading)


def total_size(arguments: Iterable[str]) -> int | None:
    """How many bytes some sources hold, if that can be known without reading them."""
    named = [one for one in (_split(one, None) for one in arguments) if not isinstance(one, Notice)]
    files = [file for one in named for file in Walk().source(*one) if not isinstance(file, Notice)]
    if not files or any(file.name.endswith(COMPRESSED) or file.delivered is None for file in files):
        return None
    return sum(file.size for file in files)


def _split(argument: str, label: str | None) -> Named:
    path = argument
    if "=" in argument and not os.path.lexists(os.path.expanduser(argument)):
        label, _, path = argument.partition("=")
        if not label.strip():
            return Notice(argument, "the label before = is empty; write LABEL=PATH", "failed")
    if path != STDIN and not os.path.lexists(path):
        path = os.path.expanduser(path)
        if not os.path.lexists(path):
            reason = "no such file or folder; check the path (to classify text, use -t)"
            return Notice(argument, reason, "failed")
    return path, label


def _still_there(path: str, label: str | None) -> Iterator[Named | None]:
    """Mail is renamed all the time, so a list is at fault only if all that it names is gone."""
    listed, gone, first = 0, 0, ""
    for argument in _listed(path):
        one = None if argument is None else _split(argument, label)
        listed += one is not None
        if isinstance(one, Notice):
            gone, first = gone + 1, first or one.source
            one = Notice(one.source, "listed, but no longer there", "stray")
        yield one
    if gone and gone == listed:
        yield Notice(first, f"no such file; check the paths in --files-from {path}", "failed", gone)


def _listed(path: str) -> Iterator[str | None]:
    """The paths in a list, and None whenever a pipe goes quiet."""
    pending, separator = b"", None
    try:
        for block in streams.read_blocks(path, live=True):
            pending += block if separator else block.removeprefix(codecs.BOM_UTF8)
            separator = separator or next((one for one in (b"\0", b"\n") if one in pending), None)
            *names, pending = pending.split(separator or b"\n")
            if len(pending) > limits.MB:
                raise InputError("it holds no paths")
            yield from _paths(names, separator) if block else [None]
    except (OSError, InputError) as error:
        fault = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"--files-from {path}: {fault}; give a list of paths, one a line"
        ) from None
    yield from _paths([pending], separator)


def _paths(names: list[bytes], separator: bytes | None) -> list[str]:
    if separator != b"\0":
        lines = chain.from_iterable(map(bytes.splitlines, names))
        names = [line if os.path.lexists(line) else line.strip() for line in lines]
    return [os.fsdecode(name) for name in names if name.strip()]
