"""Files that hold a document on each line, labelled as fastText has it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbcli.batch import Batch, Numbered
from nbcli.read.formats import LABEL_PREFIX
from nbcli.reading import Reading
from nbcli.settings import Settings, label_key
from nbcli.streams import PAUSE, whole_records

_LABELS = re.compile(rf"^[ \t]*{LABEL_PREFIX}(\S+(?:[ \t]+{LABEL_PREFIX}\S+)*)|^", re.MULTILINE)
_LATER_LABEL = re.compile(rf"{LABEL_PREFIX}(?<=[ \t]{LABEL_PREFIX})".encode())


class Lines(NamedTuple):
    """Some whole lines of one file, in UTF-8."""

    source: str
    text: bytes
    numbers: Sequence[int]
    starts_file: bool
    label: str | None

    @property
    def size(self) -> int:
        return len(self.text)

    def batch(self, settings: Settings | None) -> Batch:
        labels, texts = _labels_and_texts(self.text)
        batch = Batch(
            Numbered(self.source, self.numbers),
            [self.label] * len(texts) if self.label else labels,
            [],
            texts,
            file=self.source,
            starts_file=self.starts_file,
        )
        return batch.as_rows(settings)


def read_lines(source: str, blocks: Iterator[bytes], reading: Reading) -> Iterator[Lines | None]:
    most, starts_file = reading.batch_documents, True
    for text, first in whole_records(blocks, most):
        if text == PAUSE:
            yield None
            continue
        numbers = range(first, first + text.count(b"\n") + (not text.endswith(b"\n")))
        lines = Lines(source, text, numbers, starts_file, reading.label)
        if reading.labelled and not reading.label and _LATER_LABEL.search(text):
            yield from _once_for_each_label(lines, most)
        else:
            yield lines
        starts_file = False


def _labels_and_texts(lines: bytes) -> tuple[Sequence[str | None], Sequence[str]]:
    text = lines.decode(errors="replace").removesuffix("\n")
    if LABEL_PREFIX in text:
        pieces = _LABELS.split(text)
        return pieces[1::2], pieces[2::2]
    texts = text.split("\n")
    return [None] * len(texts), texts


def _once_for_each_label(lines: Lines, most: int) -> Iterator[Lines]:
    """Write a line that has several labels again under each."""
    copies = []
    for number, written, text in zip(lines.numbers, *_labels_and_texts(lines.text), strict=True):
        names = [name.removeprefix(LABEL_PREFIX) for name in (written or "").split()]
        prefixes = {label_key(name): LABEL_PREFIX + name for name in names}.values() or [""]
        copies += [(number, prefix + text.removesuffix("\n") + "\n") for prefix in prefixes]
    for first in range(0, len(copies), most):
        numbers, texts = zip(*copies[first : first + most], strict=True)
        starts_file = lines.starts_file and not first
        yield Lines(lines.source, "".join(texts).encode(), numbers, starts_file, None)
