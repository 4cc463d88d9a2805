"""Which filed documents a model has met, so that `learn` need not read them again.

The register lies beside the model, and can be deleted at any time. It only says what digest
reading would give. Whether the model holds that digest is asked anew on each run.
"""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import msgspec
from xxhash import xxh3_128_digest

from nbcli.model.examples import Sighting
from nbcli.model.model import Model
from nbcli.read.chunks import File, Messages, Piece
from nbcli.reading import Reading
from nbcli.settings import Settings, label_key
from nbcli.store.atomic import beside, replacing
from nbcli.version import __version__

# Within one tick of the file system's clock, a file can change again and keep its time.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000

# A document's digest. For a file also its Maildir flags, and when its inode last changed.
# Last, whether it was waiting to be read.
Entry = tuple[str, bytes, int, bool]


class Register:
    def __init__(self, path: str, model: Model | None, reading: Reading) -> None:
        self._path, self._reading, self._started = path, reading, time.time_ns()
        self._model = None if model is None or model.understudy else model
        self.known: list[Sighting] = []  # those that were not opened
        self._renamed: dict[bytes, Entry] = {}
        self._read: dict[str, tuple[bytes, bytes, int] | None] = {}  # None if a source came twice

    def sieve(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """The pieces, less the documents that still wait or are held under their labels."""
        for piece in pieces:
            if isinstance(piece, File) and piece.in_folder and piece.label:
                if not self._knows_file(piece, piece.label):
                    yield piece
            elif isinstance(piece, Messages) and (label := piece.label):
                prefix = _encoded(f"{label}\0")
                wanted = [
                    not self._knows(source, label, xxh3_128_digest(prefix + mail))
                    for source, mail in piece.each()
                ]
                if any(wanted):
                    yield piece.select(wanted)
            else:
                yield piece

    def save(self, model: Model, sightings: Sequence[Sighting]) -> None:
        """Take note of what was read. The caller holds the model's lock."""
        if model.understudy or not (self._read or self._renamed):
            return
        times = Counter(own.source for own in sightings)  # a file may be named as a message is
        fresh = {
            read[0]: (digest, *read[1:], waits)
            for source, _, digest, _, waits in sightings
            if (read := self._read.get(source)) and times[source] == 1
        }
        alike = self._model and self._model.settings == model.settings
        old = self._entries if alike else {}
        if all(old.get(key) == entry for key, entry in fresh.items()) and not self._renamed:
            return
        # A document that turns up under a new key has left its old one, unless it is in both.
        moved = {entry[0] for entry in fresh.values()} - {own.digest for own in self.known}
        kept = {key: entry for key, entry in (old | self._renamed).items() if entry[0] not in moved}
        with suppress(OSError):
            target = beside(self._path, "register")
            with replacing(target, self._path, os.stat(self._path)) as file:
                file.write(msgspec.msgpack.encode((self._stamp(model.settings), kept | fresh)))

    def _knows_file(self, file: File, label: str) -> bool:
        name = file.path.rpartition(os.sep)[2]
        unique, _, flags = name.partition(":") if file.in_maildir else (name, "", "")
        key = xxh3_128_digest(
            _encoded(f"{label}\0{unique}\0{file.inode} {file.size} {file.modified}")
        )
        if self._knows(file.path, label, key, _encoded(flags), file.changed):
            return True
        tick = _TICK_NS if file.modified % 1_000_000_000 else _COARSE_TICK_NS
        if self._started - tick < file.modified < time.time_ns() + tick:
            self._read[file.path] = None
        return False

    def _knows(
        self, source: str, label: str, key: bytes, flags: bytes = b"", changed: int = 0
    ) -> bool:
        entry = self._entries.get(key)
        if entry and entry[1:] == (flags, changed, True) and entry[0] not in self._held:
            self.known.append(Sighting(source, label, entry[0], True, waits=True))
            return True
        # An inode changes when it is written to, whatever time is then set, and when renamed.
        if entry and (entry[2] == changed or entry[1] != flags):
            spelled = self._spellings.get(label_key(label), "")
            if spelled in self._held.get(entry[0], ()):
                self.known.append(Sighting(source, spelled, entry[0], True))
                if entry[2] != changed:
                    self._renamed[key] = entry[0], flags, changed, False
                return True
        self._read[source] = None if source in self._read else (key, flags, changed)
        return False

    @cached_property
    def _entries(self) -> dict[bytes, Entry]:
        target = beside(self._path, "register")
        with suppress(OSError, msgspec.MsgspecError, UnicodeError):
            owners = os.stat(self._path).st_uid, os.geteuid()
            if self._model and os.path.isfile(target) and os.stat(target).st_uid in owners:
                with open(target, "rb") as file:
                    content = file.read()
                stamp, entries = msgspec.msgpack.decode(
                    content, type=tuple[str, dict[bytes, Entry]]
                )
                if stamp == self._stamp(self._model.settings):
                    return entries
        return {}

    @cached_property
    def _held(self) -> dict[str, dict[str, int]]:
        return self._model.remembered().documents if self._model else {}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {label_key(label): label for label in self._model.labels} if self._model else {}

    def _stamp(self, settings: Settings) -> str:
        return ascii((__version__, settings, self._reading.read_as, self._reading.encoding))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
