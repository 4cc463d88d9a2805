"""Examples that are needed more than once, kept on disk rather than in memory."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from nbcli.model.examples import Examples

_IN_MEMORY = 32 << 20  # bytes


@contextmanager
def spooled(batches: Iterable[Examples]) -> Iterator[Callable[[], Iterator[Examples]]]:
    """A function that replays the batches. The file has no name, so only we can read it."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as file:
        count = 0
        for examples in batches:
            pickle.dump(examples, file, pickle.HIGHEST_PROTOCOL)
            count += 1

        def replay() -> Iterator[Examples]:
            file.seek(0)
            return (pickle.load(file) for _ in range(count))

        yield replay
