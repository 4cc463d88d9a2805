"""Feature names to 64-bit keys, without making a Python string of any."""

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, ONE, Array, Strings, constant, offsets, ranges, where

SLOT_MASK = np.uint64((1 << limits.SLOT_BITS) - 1)
KEY_MASK = ~SLOT_MASK
LOAD = 8  # bytes hashed at a time; a buffer needs this much padding after its last span

_FIRST_ODD = constant(0x9E3779B97F4A7C15, np.uint64)
_SECOND_ODD = constant(0xD6E8FEB86659FD93, np.uint64)
_THIRD_ODD = constant(0xC2B2AE3D27D4EB4F, np.uint64)
_HALF = constant(32, np.uint64)
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(LOAD + 1)], np.uint64)
PADDING = np.zeros(LOAD, np.uint8)


def mix(values: Array) -> Array:
    """Scramble uint64 values one to one, in place."""
    values *= _FIRST_ODD
    values ^= values >> _HALF
    values *= _SECOND_ODD
    return values


def follow(first: Array, second: Array) -> Array:
    """Return the hash of two tokens in a row."""
    combined: Array = first * _THIRD_ODD
    combined += second
    return combined


def hash_spans(buffer: Array, starts: Array, lengths: Array) -> Array:
    """Hash each `buffer[start : start + length]`."""
    loads: Array = np.ndarray(len(buffer) - LOAD + 1, "<u8", buffer, strides=(1,))
    hashes = mix(loads[starts] & _LOW_BYTES.take(lengths, mode="clip"))
    long = where(lengths > LOAD)
    if len(long):
        starts, lengths = starts[long], lengths[long]
        extra = (lengths - ONE) >> 3
        skipped = ranges(ONE, extra) * LOAD
        pieces = loads[starts.repeat(extra) + skipped]
        pieces &= _LOW_BYTES.take(lengths.repeat(extra) - skipped, mode="clip")
        pieces = mix(follow(skipped.view(np.uint64), pieces))
        hashes[long] = mix(hashes[long] + np.add.reduceat(pieces, offsets(extra)[:-1]))
    return hashes


def keys_of(names: Strings) -> Array:
    return hash_names(names) & KEY_MASK


def hash_names(names: Strings) -> Array:
    """Hash packed feature names, each of which is one or more tokens with a space between."""
    buffer = np.concatenate([names.data, PADDING])
    ends = where((buffer == ord(" ")) | (buffer == NEWLINE))
    if len(ends) == len(names.starts):
        return hash_spans(buffer, names.starts, ends - names.starts)
    starts = np.concatenate([[0], ends + ONE])[:-1]
    hashes = hash_spans(buffer, starts, ends - starts)
    last = where(buffer[ends] == NEWLINE)
    first = np.concatenate([[0], last + ONE])[:-1]
    keys: Array = hashes[first]
    longer, step = where(last > first), 1
    while len(longer):
        token = first[longer] + step
        keys[longer] = follow(keys[longer], hashes[token])
        longer, step = longer[last[longer] > token], step + 1
    return keys
