"""Which documents a model holds, so that none is counted twice or taken away unlearned."""

from collections.abc import Iterable

import msgspec

from nbcli.settings import label_key


class Seen(msgspec.Struct):
    """Everything is keyed by a digest in hexadecimal."""

    # Each mail and whole file: how many copies are counted under each label.
    documents: dict[str, dict[str, int]] = {}
    # Each file of lines or rows: for each way it was labelled (a digest too), how many copies.
    files: dict[str, dict[str, int]] = {}
    # Those that `learn` added or moved, which a fresh `train` might throw away. For a
    # correction the value is the label of the folder it was last seen in, or "" if none yet.
    learned: dict[str, str | None] = {}

    def encode(self) -> bytes:
        return msgspec.json.encode(self, order="deterministic")

    @classmethod
    def decode(cls, encoded: bytes | msgspec.Raw) -> "Seen":
        return msgspec.json.decode(encoded, type=cls)

    def absorb(self, other: "Seen") -> None:
        for digest, copies in other.documents.items():
            for label, count in copies.items():
                note(self.documents, digest, label, count)
        for digest, copies in other.files.items():
            for labelling, count in copies.items():
                note(self.files, digest, labelling, count)
        self.learned = other.learned | self.learned

    def respell(self, labels: Iterable[str]) -> None:
        spellings = {label_key(label): label for label in labels}
        documents, self.documents = self.documents, {}
        for digest, copies in documents.items():
            for label, count in copies.items():
                note(self.documents, digest, spellings.get(label_key(label), label), count)

    def lost_in(self, other: "Seen") -> int:
        """How many things learned here `other` lacks, or labels differently."""
        return sum(self._labels(digest) != other._labels(digest) for digest in self.learned)

    def _labels(self, digest: str) -> set[str]:
        return {
            label_key(label) for label in self.documents.get(digest) or self.files.get(digest) or {}
        }


def note(copies: dict[str, dict[str, int]], digest: str, label: str, count: int = 1) -> None:
    own = copies.setdefault(digest, {})
    own[label] = own.get(label, 0) + count


def as_hex(digest: int) -> str:
    return f"{digest % (1 << 64):016x}"
