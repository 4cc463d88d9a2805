"""Parquet files, a few rows at a time."""

from collections.abc import Iterator

from nbcli import extras
from nbcli.errors import InputError
from nbcli.tables.frames import read_frame
from nbcli.tables.grids import Grid, rows_at_once

_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 1 << 23


def read_parquet(path: str, most: int) -> Iterator[Grid]:
    extras.require("parquet")
    import pyarrow.parquet

    try:
        # An open file, since pyarrow would take some names for addresses.
        with open(path, "rb") as file:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            # pandas stores a frame's index under such a name.
            names = [name for name in table.schema_arrow.names if not name.startswith("__index_")]
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            row_bytes = max(
                [one.total_byte_size // (one.num_rows + 1) for one in groups], default=0
            )
            line, step = 1, rows_at_once(len(names), min(most, _BATCH_BYTES // (row_bytes + 1) + 1))
            for batch in table.iter_batches(step, columns=names, use_threads=False):
                yield from read_frame(pyarrow.Table.from_batches([batch]), most, line)
                line += len(batch)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged ({error}); get a new copy") from None
