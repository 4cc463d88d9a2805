"""All that the user named is found as sources, lines and rows."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING

from nbcli import limits, streams
from nbcli.errors import InputError, OptionError
from nbcli.notices import Notice
from nbcli.read.files import read_files
from nbcli.read.folders import COMPRESSED, Walk
from nbcli.read.sources import Item
from nbcli.reading import Reading
from nbcli.streams import STDIN

if TYPE_CHECKING:
    from nbcli.read.accounts import Account

_URL = r"(?i)\s*(?:[a-z0-9]+://|imaps?:)"
_SCHEMES = ("imaps://", "imap://")

Named = tuple[str, str | None] | Notice  # a path and its label


def open_accounts(reading: Reading, connections: ExitStack) -> "list[Account]":
    """Return each account once. Those on servers stay open as long as `connections` does."""
    if not reading.accounts:
        return []
    from nbcli.read.accounts import LocalAccount

    urls = [account for account in reading.accounts if re.match(_URL, account)]
    paths = {os.path.realpath(path): path for path in reading.accounts if path not in urls}
    accounts: list[Account] = [LocalAccount(path) for path in paths.values()]
    if urls:
        from nbcli.read.imap.account import imap_account
        from nbcli.read.imap.login import Address

        addresses = dict.fromkeys(map(Address.parse, urls))
        has_command = reading.password_command or reading.token_command
        if has_command and len({address.host for address in addresses}) > 1:
            raise OptionError(
                "one command's secret would go to several servers; "
                "run nbcli once for each, or put the passwords in ~/.netrc"
            )
        for address in addresses:
            accounts.append(connections.enter_context(imap_account(address, reading)))
    return accounts


def read_sources(
    sources: Iterable[str], reading: Reading, accounts: "Iterable[Account]"
) -> Iterator[Item | None]:
    named: Iterable[Named | None] = (_split(source, reading.label) for source in sources)
    if reading.files_from:
        named = chain(named, _still_there(reading.files_from, reading.label))
    claimed = list(reading.accounts)
    if reading.labelled:  # where sources overlap, the more specific one gives the label
        all_named = list(filter(None, named))
        claimed += [entry[0] for entry in all_named if not isinstance(entry, Notice) and entry[1]]
        named = all_named
    walk = Walk(claimed)
    for account in accounts:
        yield from account.items(walk, reading)
    for entry in named:
        if entry is None or isinstance(entry, Notice):
            yield entry
        else:
            yield from read_files(walk.source(*entry), reading)


def total_size(arguments: Iterable[str]) -> int | None:
    """Say how many bytes some sources hold, if that can be known without reading them."""
    named = (_split(argument, None) for argument in arguments)
    walks = (Walk().source(*entry) for entry in named if not isinstance(entry, Notice))
    files = [file for file in chain.from_iterable(walks) if not isinstance(file, Notice)]
    if not files or any(file.name.endswith(COMPRESSED) or file.delivered is None for file in files):
        return None
    return sum(file.size for file in files)


def _split(argument: str, label: str | None) -> Named:
    path = argument
    if argument.partition("=")[2].startswith(_SCHEMES) or argument.startswith(_SCHEMES):
        # It is not repeated, since it may hold a password.
        return Notice("imaps://...", "an account on a server goes after --account", "failed")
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
        entry = None if argument is None else _split(argument, label)
        listed += entry is not None
        if isinstance(entry, Notice):
            gone, first = gone + 1, first or entry.source
            entry = Notice(entry.source, "listed, but no longer there", "stray")
        yield entry
    if gone and gone == listed:
        yield Notice(first, f"no such file; check the paths in --files-from {path}", "failed", gone)


def _listed(path: str) -> Iterator[str | None]:
    """Give the paths in a list, and None whenever a pipe goes quiet."""
    pending, separator = b"", None
    try:
        for block in streams.read_blocks(path, live=True):
            pending += block if separator else block.removeprefix(codecs.BOM_UTF8)
            separator = separator or next((end for end in (b"\0", b"\n") if end in pending), None)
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
