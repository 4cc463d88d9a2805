"""What fields are cut from. Each part is made once, when a field first asks for it."""

from collections.abc import Sequence
from functools import cached_property

from nbcli.features.headers import Headers
from nbcli.features.tokens import Tokens, tokenize
from nbcli.sources.chunks import Batch


class View:
    """A batch's documents, or one of its columns."""

    def __init__(self, batch: Batch, texts: Sequence[str]) -> None:
        self.batch, self.texts = batch, texts

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.texts, textbook=False)

    @cached_property
    def headers(self) -> Headers:
        return Headers.of(self.batch.heads)
