"""What fields are cut from. Each part is made once, when a field first asks for it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.batch import Batch, Cells
from nbcli.bayes.rounding import USUAL_DIGITS
from nbcli.features.folding import without_accents
from nbcli.features.headers import Headers
from nbcli.features.tokens import Tokens, tokenize


class View:
    """A batch's documents, or one of its columns."""

    def __init__(
        self, batch: Batch, cells: Cells, ignores_accents: bool, digits: int = USUAL_DIGITS
    ) -> None:
        self.batch, self.digits = batch, digits
        self._cells, self._ignores_accents = cells, ignores_accents

    @property
    def numbers(self) -> Array:
        return np.asarray(self._cells.values, float)

    @cached_property
    def texts(self) -> Sequence[str]:
        texts = () if isinstance(self._cells.values, np.ndarray) else self._cells.values
        return list(map(without_accents, texts)) if self._ignores_accents else texts

    @property
    def rows(self) -> Array:
        """The documents that have a cell in the column, be it an empty one."""
        unknown = self._cells.unknown
        return np.arange(len(self.batch.sources)) if unknown is None else where(~unknown)

    @cached_property
    def tokens(self) -> Tokens:
        texts, end = self.texts, limits.TEXT_END_CHARACTERS
        if max(map(len, texts)) > 2 * end:
            texts = [t if len(t) <= 2 * end else f"{t[:end]} {t[-end:]}" for t in texts]
        return tokenize(texts, textbook=False)

    @cached_property
    def headers(self) -> Headers:
        return Headers.of(self.batch.heads)
