"""An inbox on an IMAP server moves mail with MOVE, or else by copying it and removing the spare.

A copy and a removal are two commands, and a run may end between them, or another client may act.
So what is about to be copied is noted first. Then, in this run or the next, the copies of each mail
are counted and the spare ones removed. A copy goes only when an equal one has just been read.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from xxhash import xxh3_128_digest

from nbcli.errors import InputError
from nbcli.read.accounts import Folder
from nbcli.read.imap.account import ImapAccount, in_runs, uid_of
from nbcli.read.imap.downloads import MOVES_KEY
from nbcli.read.imap.login import explained
from nbcli.read.sources import Source
from nbcli.roles import usual_junk_folder

_DELETED = b"\\Deleted"
_TOUCHED = {b"\\seen", b"\\flagged", b"\\answered"}
_MOST_ROUNDS = 5  # each but the last two follows an act of another client


class Moves(Struct):
    """These are the moves that a run has begun."""

    originals: dict[bytes, tuple[int, bytes]]  # for each key, the mail's size and checksum
    highest_uids: dict[str, tuple[int, int]]  # for each folder, with its UIDVALIDITY


class ImapInbox:
    def __init__(self, folder: Folder, account: ImapAccount) -> None:
        self.name = str(account.address)
        self._inbox, self._account, self._client = folder, account, account.client
        junk = {folder.name: folder for folder in account.folders if folder.role == "junk"}
        self.junk = account.marked_junk or junk.get(usual_junk_folder(junk) or "")

    def holds(self, source: Source) -> bool:
        return source.name.startswith(f"{self.name}/") and source.folder == self._inbox.name

    def finish_moves(self) -> None:
        if moves := self._account.downloads.get(MOVES_KEY, Moves):
            with explained(self._account.address):
                self._remove_spares(moves)

    def move(self, sources: Sequence[Source]) -> list[Source]:
        assert self.junk
        with explained(self._account.address):
            move = self._move if self._client.has_capability("MOVE") else self._copy
            return [mail for run in in_runs(list(sources)) for mail in move(run, self.junk.path)]

    def _move(self, sources: list[Source], junk: str) -> list[Source]:
        def move(uids: list[int]) -> list[Source]:
            self._client.move(uids, junk)
            return [source for source in sources if uid_of(source) in uids]

        return self._account.on_those_left(self._untouched(sources), move) or []

    def _copy(self, sources: list[Source], junk: str) -> list[Source]:
        account = self._account
        originals = {
            source.key: (source.size, xxh3_128_digest(content))
            for source, content in account.download(sources)
        }
        highest = {f.path: (account.uid_validity[f], uid) for f, uid in account.highest_uid.items()}
        moves = Moves(originals, highest)
        try:
            account.downloads.put(MOVES_KEY, moves)
        except OSError as error:
            raise InputError(
                f"{error.filename}: {error.strerror}; on a server without MOVE, sweep must note "
                "its moves there. Set XDG_CACHE_HOME to a folder that it can write"
            ) from None
        uids = self._untouched([source for source in sources if source.key in originals])
        account.on_those_left(uids, lambda left: self._client.copy(left, junk))
        removed = self._remove_spares(moves)
        return [source for source in sources if source.name in removed]

    def _untouched(self, sources: list[Source]) -> list[int]:
        """Return the UIDs of the mails that the user has still done nothing with."""
        self._account.select(self._inbox, writable=True)
        self._client.noop()  # or a search may go by the flags as they were at the last command
        uids = ",".join(str(uid_of(source)) for source in sources)
        criteria = ["UID", uids, "UNSEEN", "UNFLAGGED", "UNANSWERED", "UNDELETED"]
        found = self._client.search(criteria) if sources else []
        return sorted(set(found) & set(map(uid_of, sources)))

    def _remove_spares(self, moves: Moves) -> set[str]:
        """Leave as many copies of each mail as there were. Return the names of those removed."""
        removed: set[str] = set()
        for _ in range(_MOST_ROUNDS):
            spares = self._spares(moves)
            if not spares:
                self._account.downloads.remove(MOVES_KEY)
                return removed
            removed.update(spare.name for spare in spares if self._remove(spare))
        raise InputError(
            f"{self.name}: mail was copied to its junk folder, but the server will not delete it "
            "from the inbox; check your rights there"
        )

    def _spares(self, moves: Moves) -> list[Source]:
        account = self._account
        sizes = {size for size, _ in moves.originals.values()}
        can_expunge = self._client.has_capability("UIDPLUS")
        listed = [
            [
                source
                for source in account.sources_in(folder)
                if source.size in sizes
                and (source.key in moves.originals or self._is_new(source, folder, moves))
                and (can_expunge or not source.flags.deleted)
            ]
            for folder in account.folders
            if folder.role != "copies" and folder.path in moves.highest_uids
        ]
        # They are read after all are listed, so a mail that is on its way is not counted twice.
        copies = [
            ((source.size, xxh3_128_digest(content)), source)
            for sources in listed
            for source, content in account.download(sources)
        ]
        expected = Counter(moves.originals.values())
        extra = Counter(mail for mail, _ in copies) - expected
        spares = []
        for mail, source in sorted(copies, key=lambda copy: self._worth(copy[1], moves)):
            is_ours = source.key in moves.originals or account.folder_of(source) == self.junk
            if expected[mail] and extra[mail] > 0 and (is_ours or source.flags.deleted):
                extra[mail] -= 1
                spares.append(source)
        return spares

    def _is_new(self, source: Source, folder: Folder, moves: Moves) -> bool:
        validity, highest = moves.highest_uids[folder.path]
        return validity == self._account.uid_validity[folder] and uid_of(source) > highest

    def _worth(self, source: Source, moves: Moves) -> tuple[bool, bool, bool]:
        """Rank the copies of a mail. One that the user has touched is the last to go."""
        flags = source.flags
        is_touched = not flags.unread or flags.starred or bool(flags.mark)
        return not flags.deleted, is_touched, source.key not in moves.originals

    def _remove(self, spare: Source) -> bool:
        """Remove a spare copy, unless another client has just taken or touched it."""
        account, uid = self._account, uid_of(spare)
        account.select(account.folder_of(spare), writable=True)
        stored = account.on_those_left([uid], lambda left: self._client.add_flags(left, [_DELETED]))
        flags = {flag.lower() for flag in (stored or {}).get(uid, ())}
        if flags & _TOUCHED and spare.flags.unread and not spare.flags.starred:
            self._client.remove_flags([uid], [_DELETED])
            return False
        # A bare EXPUNGE would also take whatever the user has marked as deleted.
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge([uid])
        return True
