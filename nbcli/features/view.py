"""What fields are cut from. Each part is made once, when a field first asks for it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.batch import Batch, Cells
from nbcli.bayes.rounding import USUAL_DIGITS
from nbcli.features.headers import Headers
from nbcli.features.tokens import Tokens, tokenize


class View:
    """A batch's documents, or one of its columns."""

    def __init__(self, batch: Batch, cells: Cells, digits: int = USUAL_DIGITS) -> None:
        self.batch, self._unknown, self.digits = batch, cells.unknown, digits
        values = cells.values
        self.numbers = values if isinstance(values, np.ndarray) else np.zeros(0)
        self.texts: Sequence[str] = () if isinstance(values, np.ndarray) else values

    @cached_property
    def rows(self) -> Array:
        """Those that have a cell in the column, be it an empty one."""
        size = len(self.batch.sources)
        return np.arange(size) if self._unknown is None else where(~self._unknown)

    @cached_property
    def tokens(self) -> Tokens:
        texts, end = self.texts, limits.TEXT_END_CHARACTERS
        if max(map(len, texts)) > 2 * end:
            texts = [t if len(t) <= 2 * end else f"{t[:end]} {t[-end:]}" for t in texts]
        return tokenize(texts, textbook=False)

    @cached_property
    def headers(self) -> Headers:
        return Headers.of(self.batch.heads)
