"""A model is written as JSON with one token a line, and the same model gives the same bytes."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
from msgspec.json import encode

from nbcli.arrays import Array, Strings, run_bounds
from nbcli.bayes.counts import Rows
from nbcli.bayes.gaussian import SCALE
from nbcli.bayes.rounding import numbers_of
from nbcli.features.registry import NUMBER
from nbcli.model.model import Model
from nbcli.settings import Field
from nbcli.store.packing import pack, pack_pool
from nbcli.store.schema import FORMAT, VERSION

_TOKENS_AT_ONCE = 1 << 14
_DECIMALS = 6


def dump(model: Model) -> Iterator[bytes]:
    yield b'{"format": "%s", "version": %d,\n' % (FORMAT.encode(), VERSION)
    for key, value in {
        "settings": model.settings,
        "labels": model.labels,
        "documents": model.documents,
        "counted": model.counted,
        "log_priors": model.by_label(model.totals.log_priors),
        "mails": model.totals.mails,
        "tuning": model.tuning,
    }.items():
        yield b'"%s": %s,\n' % (key.encode(), encode(value))
    yield b'"fields": {'
    for number, field in enumerate(model.settings.fields):
        yield b",\n" if number else b"\n"
        yield b'%s: {"variant": %s' % (encode(field.name), encode(field.variant))
        if field.name == field.counted_as:
            yield b", "
            yield from {NUMBER: _numbers, "value": _rounded}.get(field.extractor, _counts)(
                model, field
            )
        yield b"}"
    yield b'},\n"sample": %s,\n' % encode(pack(model.totals.sample, model.labels))
    if model.pool.size or model.pool_weights:
        pool = pack_pool(model.pool, model.pool_weights, model.labels)
        yield b'"unlabelled": %s,\n' % encode(pool)
    yield b'"memory": %s}\n' % model.memory.tobytes()


def _rounded(model: Model, field: Field) -> Iterator[bytes]:
    counts = model.totals.counts[field.name]
    order = counts.rows.labels.argsort(kind="stable")
    values = numbers_of(counts.keys).repeat(counts.rows.sizes)[order]
    labels, sizes = counts.rows.labels[order], counts.rows.values[order]
    classes = {
        model.labels[labels[a]]: {"values": values[a:b].tolist(), "counts": sizes[a:b].tolist()}
        for a, b in pairwise(run_bounds(labels))
    }
    yield b'"numbers": ' + encode(classes)


def _numbers(model: Model, field: Field) -> Iterator[bytes]:
    normals = model.normals.get(field.name)
    classes = {
        label: {
            "n": moment.n,
            "sum": str(Fraction(moment.total, 1 << SCALE)),
            "squares": str(Fraction(moment.squares, 1 << 2 * SCALE)),
            "mean": normals and float(normals.means[number]),
            "variance": normals and float(normals.variances[number]),
        }
        for number, (label, moment) in enumerate(
            zip(model.labels, model.totals.moments[field.name], strict=True)
        )
    }
    yield b'"classes": ' + encode(classes)


def _counts(model: Model, field: Field) -> Iterator[bytes]:
    table, classes = model.totals.counts, len(model.labels)
    rest = _log_probabilities(model, field, np.zeros(classes), np.arange(classes))
    yield b'"rest": %s, "tokens": ' % encode(model.by_label(rest))
    profile, profiles = table.profiles_of(field.name)
    names = table.names.take(table.slices[field.name]).packed()
    yield from _by_token(names, _profile_texts(model, field, profiles), profile)
    if table.frequencies is not None:
        distinct, which = np.unique(table.frequencies, return_inverse=True)
        yield b', "frequencies": '
        yield from _by_token(names, _numerals(distinct), which)


def _profile_texts(model: Model, field: Field, rows: Rows) -> list[bytes]:
    """Write each distinct row of counts as an object. Each distinct member is formatted once."""
    classes = len(model.labels)
    if not len(rows.values):
        return []
    values, value = np.unique(rows.values, return_inverse=True)
    cells, cell = np.unique(value * classes + rows.labels, return_inverse=True)
    counts, labels = values[cells // classes], cells % classes
    names = np.array([encode(label) for label in model.labels], object)[labels].tolist()
    logs = _log_probabilities(model, field, counts, labels)
    members = zip(names, _numerals(counts), _numerals(logs), strict=True)
    pieces = np.full((len(cell), 2), b",", object)
    pieces[:, 0] = np.array([b"%s:[%s,%s]" % member for member in members], object)[cell]
    pieces[rows.bounds[1:] - 1, 1] = b"}\n{"
    return (b"{" + b"".join(pieces.ravel().tolist())).split(b"\n")[:-1]


def _by_token(names: Strings, texts: list[bytes], which: Array) -> Iterator[bytes]:
    """Write an object that gives each name one of `texts`, a member a line."""
    endings = np.array([b'":%s,\n"' % text for text in texts], object)
    yield b'{\n"' if len(which) else b"{"
    for first in range(0, len(which), _TOKENS_AT_ONCE):
        step = slice(first, first + _TOKENS_AT_ONCE)
        text = _with_gaps(names, step) % tuple(endings[which[step]].tolist())
        yield text if step.stop < len(which) else text.removesuffix(b',\n"')
    yield b"}"


def _with_gaps(names: Strings, step: slice) -> bytes:
    """Escape some names for JSON, and follow each by %s. They hold no control characters."""
    starts = names.starts[step]
    lines = names.data[starts[0] : starts[-1] + names.lengths[step][-1]].tobytes()
    escaped = lines.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return escaped.replace(b"%", b"%%").replace(b"\n", b"%s")


def _log_probabilities(model: Model, field: Field, counts: Array, labels: Array) -> Array:
    """Only a textbook field is scored from these, so the others' are written shorter."""
    variant = model.estimator(field)
    with np.errstate(divide="ignore"):
        logs: Array = np.log(variant.probabilities(counts, labels))
    return logs if variant.is_textbook else logs.round(_DECIMALS)


def _numerals(values: Array) -> list[bytes]:
    """The log of 0 becomes null."""
    return encode(values.tolist())[1:-1].split(b",")
