"""What `classify` and `explain` share: answering each batch as it comes."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from nbcli.api.arguments import Input, Options
from nbcli.api.classifying import map_batches
from nbcli.cli.console import complain
from nbcli.cli.progress import Reporter
from nbcli.model.trained import Model
from nbcli.sources.chunks import Batch

Result = TypeVar("Result")


class Answers:
    """Goes on past a file that cannot be read, and remembers that one could not."""

    def __init__(
        self, sources: Sequence[str], texts: Sequence[str], reading: Options, reporter: Reporter
    ) -> None:
        self._given = Input({**reading, "listener": reporter}, sources, texts)
        self._reporter = reporter
        self.failed = False

    def of(self, model: Model, work: Callable[[Batch], Result]) -> Iterator[Result]:
        last = None
        with self._reporter:
            for result, skipped in map_batches(model, self._given, work):
                for skip in skipped:
                    if skip == last:  # each batch of a table may say the same
                        continue
                    last = skip
                    if skip.is_harmless:
                        self._reporter.note(skip.notice)
                    else:
                        self._reporter.clear()
                        complain(str(skip))
                        self.failed = True
                yield result
