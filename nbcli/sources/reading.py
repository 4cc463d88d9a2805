"""How the user wants sources read."""

from typing import NamedTuple

from nbcli import limits
from nbcli.sources.formats import ReadAs


class Reading(NamedTuple):
    label: str | None = None
    read_as: ReadAs | None = None
    encoding: str | None = None
    label_column: str | None = None
    text_columns: tuple[str, ...] = ()
    ignore_columns: tuple[str, ...] = ()


class Needs(NamedTuple):
    """What the job at hand asks of the reader."""

    labels: bool  # without them, a pipe is answered as it speaks
    columns: tuple[str, ...] = ()  # the model's, which help to find a header
    label_column: str | None = None  # the model's
    rows_only: bool = False  # the model has no use for a text
    batch_documents: int = limits.BATCH_DOCUMENTS

    @property
    def batch_bytes(self) -> int:
        """Counting pays for each distinct feature of a batch, so it gains from larger ones."""
        return 2 * limits.MB if self.labels else limits.MB // 2
