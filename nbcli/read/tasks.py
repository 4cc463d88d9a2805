"""Sources are gathered into tasks, and a worker makes batches of a task."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from msgspec import Struct
from msgspec.structs import replace

from nbcli import limits
from nbcli.batch import Batch
from nbcli.decode.document import Decoded, read_document
from nbcli.errors import LimitError, SourceError
from nbcli.notices import Notice
from nbcli.read.files import read_file
from nbcli.read.mailboxes import attached_messages
from nbcli.read.sources import Item, Rows, Source
from nbcli.reading import Reading
from nbcli.settings import Settings

DELETED = "deleted"
NOTHING_ATTACHED = "no message is attached to it; forward the mail as an attachment"

_LARGEST_TASK = 8 * limits.MB
_GROWTH = 16  # a task that may grow is at most this share of all that went before it


class Task(Struct):
    """A worker is given this much at once."""

    items: list[Item]
    size: int
    folder: str = ""  # where relative paths start

    def check_files(self) -> None:
        for item in self.items:
            if isinstance(item, Source) and item.content is None:
                status = os.stat(os.path.join(self.folder, item.name))
                if (status.st_size, status.st_mtime) != (item.size, item.delivered):
                    raise OSError(f"{item.name} has changed")


def in_tasks(items: Iterable[Item | None], reading: Reading, grows: bool) -> Iterator[Task | None]:
    """Gather items until they are worth a round of numpy calls, or until a pipe pauses.

    Where a task's results are added up before they travel, tasks grow in a long run.
    """
    gathered: list[Item] = []
    size = sent = 0
    least = enough = reading.batch_bytes * 3 // 4  # a run of rows is just under a block
    for item in chain(items, [None]):
        if item is not None:
            gathered.append(item)
            size += max(item.size, least // reading.batch_documents)
        if gathered and (item is None or size >= enough):
            yield Task(list(_fetched(gathered)), size, reading.folder)
            gathered, sent, size = [], sent + size, 0
            enough = max(least, min(sent // _GROWTH, _LARGEST_TASK) if grows else 0)
        if item is None:
            yield None


def _fetched(items: list[Item]) -> Iterator[Item]:
    """A store, such as a connection to a server, cannot go to a worker. What it holds can."""
    for store, run in groupby(items, lambda item: getattr(item, "store", None)):
        if store is None:
            yield from run
        else:
            for item in store.fetch(list(run)):
                yield replace(item, store=None) if isinstance(item, Source) else item


def batches_of(task: Task, reading: Reading, settings: Settings | None) -> Iterator[Batch]:
    """Open and decode a task. Given a model's settings, a batch has what that model reads.

    A batch that holds no document is there for its notices.
    """
    for run in _runs(task, reading):
        try:
            if isinstance(run, list):
                yield _decoded(run, reading.encoding).as_rows(settings)
            else:
                yield run.batch(settings)
        except SourceError as error:
            source, reason = error.args
            yield Batch((), (), [Notice(source, reason, "failed")])


def _runs(task: Task, reading: Reading) -> Iterator[list[Source | Notice] | Rows]:
    """Cut a task into what makes one batch. A small file may hold many documents, or unpack."""
    items = chain.from_iterable(_opened(item, reading) for item in task.items)
    if reading.attached:
        items = chain.from_iterable(map(_attached, items))
    run: list[Source | Notice] = []
    size = 0
    for item in items:
        if isinstance(item, Source | Notice):
            run.append(item)
            size += item.size
            if size >= 2 * reading.batch_bytes or len(run) >= reading.batch_documents:
                yield run
                run, size = [], 0
        else:
            if run:
                yield run
            yield item
            run, size = [], 0
    if run:
        yield run


def _opened(item: Item, reading: Reading) -> Iterator[Item]:
    if not isinstance(item, Source):
        yield item
    elif item.flags.deleted and reading.job == "train":
        yield Notice(item.name, DELETED, "stray")
    elif item.content is not None:
        yield item
    else:
        for inner in read_file(item, reading):
            yield from () if inner is None else _opened(inner, reading)


def _attached(item: Item) -> list[Item]:
    if isinstance(item, Notice):
        return [item]
    if not isinstance(item, Source):
        return [Notice(item.source, NOTHING_ATTACHED)]
    content = item.content.encode() if isinstance(item.content, str) else item.content
    # To forward a mail is to name it by itself, wherever the forward lies.
    return [
        Source(f"{item.name}#{number}", item.label, mail, "mail", len(mail))
        for number, mail in enumerate(attached_messages(content), 1)  # type: ignore[arg-type]
    ] or [Notice(item.name, NOTHING_ATTACHED)]


def _decoded(items: list[Source | Notice], encoding: str | None) -> Batch:
    sources, documents, notices = [], [], []
    for item in items:
        if isinstance(item, Notice):
            notices.append(item)
            continue
        try:
            documents.append(_document(item, encoding))
            sources.append(replace(item, content=None))
        except LimitError as error:
            notices.append(Notice(item.name, str(error)))
        except Exception as error:  # whatever a parser makes of one message, a mailbox goes on
            notices.append(Notice(item.name, f"it cannot be decoded ({error!r}); leave it out"))
    return Batch.of(sources, documents, notices)


def _document(source: Source, encoding: str | None) -> Decoded:
    if isinstance(source.content, Decoded):
        return source.content
    return read_document(source.content or b"", source.kind, encoding)
