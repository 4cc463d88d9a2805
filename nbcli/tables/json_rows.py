"""JSON Lines, and JSON arrays of objects."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from nbcli import limits
from nbcli.errors import InputError
from nbcli.streams import read_whole
from nbcli.tables.grids import Grid, grid_of_objects
from nbcli.tables.rows import FENCES, Faults

OBJECTS_AT_ONCE = 1000


def read_json_lines(text: str, first_line: int) -> tuple[Grid, Faults]:
    objects, lines, faults = _objects(text, first_line)
    return grid_of_objects(objects, lines), faults


def count_keys(text: str) -> int:
    return len(set(chain.from_iterable(_objects(text, 1)[0])))


def _objects(text: str, first_line: int) -> tuple[list[dict[str, Any]], list[int], Faults]:
    objects, lines, faults = [], [], []
    for line, written in enumerate(text.split("\n"), first_line):
        if written.strip() and not written.startswith(FENCES):
            try:
                if not isinstance(found := _parsed(written), dict):
                    raise ValueError("it is another value")
                objects.append(found)
                lines.append(line)
            except (ValueError, RecursionError) as error:
                faults.append((line, f"not a JSON object ({error}); write one on each line"))
    return objects, lines, faults


def read_json_array(blocks: Iterator[bytes], most: int) -> Iterator[Grid]:
    """Its objects are numbered from 1. A lone object is one row."""
    content = read_whole(blocks, limits.JSON_BYTES)
    if len(content) > limits.JSON_BYTES:
        raise InputError(
            f"a JSON array of over {limits.JSON_BYTES // limits.MB} MB; "
            "write one object on each line, as with jq -c '.[]'"
        )
    try:
        found = _parsed(content.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"it is not valid JSON ({error}); write one array, or an object on each line"
        ) from None
    objects = found if isinstance(found, list) else [found]
    for number, one in enumerate(objects, 1):
        if not isinstance(one, dict):
            raise InputError(f"element {number} is not an object; a table is an array of them")
    step = min(most, OBJECTS_AT_ONCE)
    for first in range(0, len(objects), step):
        some = objects[first : first + step]
        yield grid_of_objects(some, range(first + 1, first + 1 + len(some)))


def _parsed(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # Python writes NaN and lone surrogates, which JSON forbids
        return json.loads(text)
