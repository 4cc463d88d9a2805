"""Feature names to 64-bit keys, without making a Python string of any."""

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, Array, Strings, offsets, ranges, where

SLOT_MASK = np.uint64((1 << limits.SLOT_BITS) - 1)
KEY_MASK = ~SLOT_MASK
LOAD = 8  # bytes hashed at a time; a buffer needs this much padding after its last span

_ODD = np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xC2B2AE3D27D4EB4F], np.uint64)
_HALF = np.uint64(32)
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(LOAD + 1)], np.uint64)


def mix(values: Array) -> Array:
    """Scramble uint64 values one to one, in place."""
    values *= _ODD[0]
    values ^= values >> _HALF
    values *= _ODD[1]
    return values


def follow(first: Array, second: Array) -> Array:
    """The hash of two tokens in a row."""
    combined: Array = first * _ODD[2]
    combined += second
    return combined


def hash_spans(buffer: Array, starts: Array, lengths: Array) -> Array:
    """Hash each `buffer[start : start + length]`."""
    loads: Array = np.ndarray(len(buffer) - LOAD + 1, "<u8", buffer, strides=(1,))
    hashes = mix(loads[starts] & _LOW_BYTES.take(lengths, mode="clip"))
    long = where(lengths > LOAD)
    if len(long):
        starts, lengths = starts[long], lengths[long]
        extra = (lengths - 1) >> 3
        skipped = ranges(1, extra) * LOAD
        pieces = loads[starts.repeat(extra) + skipped]
        pieces &= _LOW_BYTES.take(lengths.repeat(extra) - skipped, mode="clip")
        pieces = mix(follow(skipped.view(np.uint64), pieces))
        hashes[long] = mix(hashes[long] + np.add.reduceat(pieces, offsets(extra)[:-1]))
    return hashes


def keys_of(names: Strings) -> Array:
    return hash_names(names) & KEY_MASK


def hash_names(names: Strings) -> Array:
    """The hashes of packed feature names, each one or more tokens with a space between."""
    buffer = np.concatenate([names.data, np.zeros(LOAD, np.uint8)])
    ends = where((buffer == ord(" ")) | (buffer == NEWLINE))
    starts = np.concatenate([[0], ends + 1])[:-1]
    hashes = hash_spans(buffer, starts, ends - starts)
    last = where(buffer[ends] == NEWLINE)
    first = np.concatenate([[0], last + 1])[:-1]
    keys: Array = hashes[first]
    longer, step = where(last > first), 1
    while len(longer):
        keys[longer] = follow(keys[longer], hashes[first[longer] + step])
        longer = longer[last[longer] > first[longer] + step]
        step += 1
    return keys
