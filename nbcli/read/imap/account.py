"""An account on an IMAP server gives the same sources as one on this machine does."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

from imapclient import IMAPClient
from msgspec.structs import replace

from nbcli import limits
from nbcli.errors import InputError
from nbcli.notices import Notice
from nbcli.read.accounts import Folder, decisions
from nbcli.read.flags import mark_for
from nbcli.read.folders import Walk
from nbcli.read.imap.downloads import MOVES_KEY, Downloads, remove_stale
from nbcli.read.imap.login import Address, Refusal, explained, logged_in
from nbcli.read.sources import Flags, Item, Source
from nbcli.reading import Reading
from nbcli.roles import KEYWORD_LABELS, Role, readable, role_of

Mail = TypeVar("Mail", int, Source)

# Of a huge mail, the rest is attachments. The words and headers come first.
_BODY = f"BODY.PEEK[]<0.{4 * limits.MB}>"
_GMAIL_ID, _MESSAGE_ID = "X-GM-MSGID", "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID)]"
_UIDS_AT_ONCE = 500  # RFC 7162 asks for commands of under 8,192 bytes
_KEPT_SECONDS = 15 * 24 * 3600  # unread mail is scored now, and learned after a week
_ROLES: dict[bytes, Role | None] = {  # RFC 6154 and 8457
    b"\\junk": "junk",
    b"\\trash": "trash",
    b"\\drafts": "drafts",
    b"\\sent": "sent",
    b"\\all": "copies",
    b"\\flagged": "copies",
    b"\\important": "copies",
    b"\\archive": None,
}
# Of a mail's labels on Gmail, the first of these is its folder.
_PRECEDENCE = ("junk", "trash", "inbox", "drafts", "sent", None, "copies")
# Exchange lists these too, and makes up a mail for each appointment or person in them.
_EXCHANGES = {"Calendar", "Contacts", "Tasks", "Journal", "Notes", "Sync Issues"}


class Facts(NamedTuple):
    """These never change for one UID, and so are asked for only once."""

    delivered: float | None
    size: int
    identity: bytes  # the same in each folder that shows this mail, where some folders are views


@contextmanager
def imap_account(address: Address, reading: Reading) -> Iterator["ImapAccount"]:
    remove_stale()
    with logged_in(address, reading.password_command, reading.token_command) as client:
        account = ImapAccount(address, client)
        yield account
        account.tidy_up()


class ImapAccount:
    """This is also the store of its sources. A source's name ends in its UID."""

    def __init__(self, address: Address, client: IMAPClient) -> None:
        self.address, self.client = address, client
        self._key = f"{address.user}\0{address.host}\0{address.port}".encode()
        self.downloads = Downloads(self._key)
        self.marked_junk: Folder | None = None  # the folder that the server itself calls junk
        self.uid_validity: dict[Folder, int] = {}
        self.highest_uid: dict[Folder, int] = {}
        self._identities: dict[bytes, bytes] = {}  # for each key
        self._selected: tuple[Folder, bool] | None = None
        self._needed, self._is_listed = [MOVES_KEY], False

    @cached_property
    def folders(self) -> list[Folder]:
        """List the user's own folders. A role comes from an attribute, or else from the name."""
        client = self.client
        with explained(self.address):
            client.folder_encode = False  # a name goes back to the server as it came
            spaces = client.namespace() if client.has_capability("NAMESPACE") else ((), (), ())
            listed = _list_with_roles(client)
        personal, *shared = ([_text(prefix) for prefix, _ in space or ()] for space in spaces)
        others = tuple(filter(None, chain(*shared)))
        roles: dict[str, Role | None] = {}
        folders = []
        for attributes, delimiter, path in sorted(listed, key=lambda entry: _text(entry[2])):
            path, delimiter = _text(path), _text(delimiter or "/")
            name = "INBOX" if path.upper() == "INBOX" else path.removeprefix("".join(personal[:1]))
            name = readable(name).replace(delimiter, "/")
            while name in roles:  # a source finds its folder by name
                name += " "
            attributes = {attribute.lower() for attribute in attributes}
            given = [role for attribute, role in _ROLES.items() if attribute in attributes]
            parent, _, last = name.rpartition("/")
            inherited = role_of(f"{roles.get(parent) or 'any'}/{last}")
            roles[name] = given[0] if given else role_of(name) or inherited
            is_real = not attributes & {b"\\noselect", b"\\nonexistent"}
            if is_real and not (path + delimiter).startswith(others):
                folders.append(Folder(path, name, roles[name]))
                if given == ["junk"] and not self.marked_junk:
                    self.marked_junk = folders[-1]
        if {"Calendar", "Contacts"} <= roles.keys():
            return [folder for folder in folders if folder.name.split("/")[0] not in _EXCHANGES]
        return folders

    def items(self, walk: Walk, reading: Reading) -> Iterator[Item | None]:
        lacks_junk = all(folder.role != "junk" for folder in self.folders)
        note = decisions(self.folders) + "; no junk folder" * lacks_junk
        yield Notice(str(self.address), note, "note")
        elsewhere: set[bytes] = set()
        for folder in sorted(self.folders, key=_precedence):
            is_read = folder.is_read_by(reading)
            if not (is_read or self._identifier):
                continue
            try:
                sources = self.sources_in(folder)
            except Refusal as refusal:
                yield self._failure(f"{self.address}/{folder.name}", refusal)
                if self._identifier and folder.role:
                    return  # its mail would be taken for ham in a view
                continue
            is_view = folder.role == "copies" or self._identifier == _GMAIL_ID
            for source in sources if is_read else ():
                if folder.role == "trash":
                    source.flags = source.flags._replace(deleted=True)
                if not (is_view and self._identities[source.key] in elsewhere):
                    yield source
            elsewhere.update(self._identities[source.key] for source in sources)
        self._is_listed = True

    def sources_in(self, folder: Folder) -> list[Source]:
        """List a folder. Searches give its flags in a few bytes a mail."""
        with explained(self.address):
            keywords = [_text(flag) for flag in self._open(folder, False).get(b"FLAGS", ())]
            search = self.client.search
            unread = set(search("UNSEEN"))
            uids = sorted(unread.union(search("SEEN")))
            starred = set(search("OR FLAGGED ANSWERED") if uids else ())
            deleted = set(search("DELETED") if uids else ())
            marked: dict[int, list[str]] = {}
            for keyword in (keyword for keyword in keywords if keyword.lower() in KEYWORD_LABELS):
                for uid in search(["KEYWORD", keyword]):
                    marked.setdefault(uid, []).append(keyword)
            prefix = self._key + f"\0{folder.path}\0{self.uid_validity[folder]}\0".encode()
            facts = self._facts(prefix, uids)
        self.highest_uid[folder] = max(uids, default=0)

        sources, label, place = [], folder.label, f"{self.address}/{folder.name}"
        kept_since = time.time() - _KEPT_SECONDS
        for uid in filter(facts.__contains__, uids):
            delivered, size, identity = facts[uid]
            mark = mark_for(marked[uid], label) if uid in marked else ""
            flags = Flags(uid in unread, uid in starred, uid in deleted, mark)
            source = Source(f"{place}:{uid}", label, None, "mail", size, folder.name, flags)
            source.key, source.delivered, source.store = b"%s%d" % (prefix, uid), delivered, self
            sources.append(source)
            self._identities[source.key] = identity
            if flags.unread and (delivered or 0) > kept_since:
                self._needed.append(source.key)
        return sources

    def fetch(self, sources: Sequence[Source]) -> Iterator[Source | Notice]:
        for _, run in groupby(sources, lambda source: source.folder):
            yield from self._fetch_from_folder(list(run))

    def _fetch_from_folder(self, sources: list[Source]) -> list[Source | Notice]:
        contents = {source.key: self.downloads.get(source.key, bytes) for source in sources}
        try:
            for source, content in self.download([s for s in sources if not contents[s.key]]):
                contents[source.key] = content
                self.downloads.offer(source.key, content)
        except Refusal as refusal:  # one damaged mail must not hold up the others
            if len(sources) == 1:
                return [self._failure(sources[0].name, refusal)]
            return [item for source in sources for item in self._fetch_from_folder([source])]
        return [
            replace(source, content=content)
            if (content := contents[source.key])
            else Notice(source.name, "moved while its folder was being read", "stray")
            for source in sources
        ]

    def download(self, sources: Sequence[Source]) -> Iterator[tuple[Source, bytes]]:
        """Fetch those of one folder's sources that are still there, without marking them read."""
        by_uid = {uid_of(source): source for source in sources}
        if not by_uid:
            return
        with explained(self.address):
            self.select(self.folder_of(sources[0]))
            for uids in in_runs(list(by_uid)):
                answers = self.on_those_left(uids, lambda left: self.client.fetch(left, [_BODY]))
                for uid, answer in (answers or {}).items():
                    if content := _body(answer):
                        yield by_uid[uid], content

    def folder_of(self, source: Source) -> Folder:
        return next(folder for folder in self.folders if folder.name == source.folder)

    def select(self, folder: Folder, writable: bool = False) -> None:
        if self._selected not in ((folder, writable), (folder, True)):
            self._open(folder, writable)

    def on_those_left(self, uids: list[int], command: Callable[[list[int]], Any]) -> Any:
        """Run a command. A server may refuse it all if another client has taken one mail."""
        while uids:
            try:
                with explained(self.address):
                    return command(uids)
            except Refusal:
                self.client.noop()
                left = list(self.client.search(["UID", ",".join(map(str, uids))]))
                if len(left) >= len(uids):
                    raise
                uids = left
        return None

    def tidy_up(self) -> None:
        """Clear the downloads of all that no later run will need."""
        if self._is_listed:
            self.downloads.keep_only(self._needed)

    @cached_property
    def _identifier(self) -> str:
        """Name what tells that two folders show one mail, if any folder is a view."""
        with explained(self.address):
            if self.client.has_capability("X-GM-EXT-1"):
                return _GMAIL_ID
        return _MESSAGE_ID if any(folder.role == "copies" for folder in self.folders) else ""

    def _failure(self, name: str, refusal: Refusal) -> Notice:
        return Notice(name, str(refusal).removeprefix(f"{self.address}: "), "failed")

    def _open(self, folder: Folder, writable: bool) -> dict[bytes, Any]:
        # No CLOSE is ever sent, since that would expunge what the user has marked as deleted.
        self._selected = None
        status: dict[bytes, Any] = self.client.select_folder(folder.path, readonly=not writable)
        validity = status.get(b"UIDVALIDITY", 0)
        if validity != self.uid_validity.setdefault(folder, validity):
            raise InputError(f"{self.address}: {folder.name} has just been renumbered; run again")
        self._selected = folder, writable
        return status

    def _facts(self, prefix: bytes, uids: list[int]) -> dict[int, Facts]:
        self._needed.append(key := prefix + self._identifier.encode())
        known: dict[int, Facts] = self.downloads.get(key, dict[int, Facts]) or {}
        new = [uid for uid in uids if uid not in known]
        if not new:
            return known
        known = {uid: known[uid] for uid in uids if uid in known}
        wanted = ["INTERNALDATE", "RFC822.SIZE", *filter(None, [self._identifier])]
        try:
            for run in in_runs(new):
                answers = self.on_those_left(run, lambda left: self.client.fetch(left, wanted))
                for uid, answer in (answers or {}).items():
                    if b"RFC822.SIZE" in answer:
                        date, size = answer.get(b"INTERNALDATE"), answer[b"RFC822.SIZE"]
                        identity = b"%d %a" % (size, answer.get(b"X-GM-MSGID") or _body(answer))
                        known[uid] = Facts(date and date.timestamp(), size, identity)
        finally:
            self.downloads.offer(key, known)
        return known


def uid_of(source: Source) -> int:
    return int(source.name.rpartition(":")[2])


def in_runs(mails: list[Mail]) -> Iterator[list[Mail]]:
    return (mails[start : start + _UIDS_AT_ONCE] for start in range(0, len(mails), _UIDS_AT_ONCE))


def _list_with_roles(client: IMAPClient) -> Any:
    """List the folders. By RFC 6154, a server need not say what they are for unless it is asked."""
    if not (client.has_capability("SPECIAL-USE") and client.has_capability("LIST-EXTENDED")):
        return client.list_folders()
    # IMAPClient has no public way to ask.
    client._command_and_check("xatom", "LIST", '"" "*" RETURN (SPECIAL-USE)')
    return client._proc_folder_list(client._imap.response("LIST")[1])


def _body(answer: dict[bytes, Any]) -> bytes | None:
    return next((value for item, value in answer.items() if item.startswith(b"BODY[")), None)


def _precedence(folder: Folder) -> int:
    return _PRECEDENCE.index("inbox" if folder.name == "INBOX" else folder.role)


def _text(name: bytes | str) -> str:
    return name if isinstance(name, str) else name.decode(errors="replace")
