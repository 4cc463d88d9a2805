"""A model's sample as JSON. Nobody reads it, so its arrays are kept as they are, in base64."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct

from nbcli.arrays import Array
from nbcli.bayes.matrix import Features, Matrices, Matrix
from nbcli.hashing import KEY_MASK
from nbcli.model.sample import MOST_DOCUMENTS, Sample
from nbcli.store.schema import Size, require


class PackedMatrix(Struct, omit_defaults=True):
    keys: bytes
    uses: bytes
    documents: bytes
    values: bytes | None = None


class PackedSample(Struct, omit_defaults=True):
    drawn_from: dict[str, Size] = {}
    labels: bytes = b""
    copies: bytes = b""
    ranks: bytes = b""
    matrices: dict[str, PackedMatrix] = {}
    numbers: dict[str, bytes] = {}


def pack(sample: Sample, labels: Sequence[str]) -> PackedSample:
    if not len(sample.ranks):
        return PackedSample()
    matrices = {
        name: PackedMatrix(
            _bytes(own.keys, "<u8"),
            _bytes(own.uses, "<u2"),
            _bytes(own.documents, "<u2"),
            None if own.values is None else _bytes(own.values, "<u4"),
        )
        for name, own in sample.features.matrices.items()
    }
    return PackedSample(
        dict(zip(labels, sample.drawn_from.tolist(), strict=True)),
        _bytes(sample.labels, "<u2"),
        _bytes(sample.copies, "<u4"),
        _bytes(sample.ranks, "<u8"),
        matrices,
        {name: _bytes(own, "<f8") for name, own in sorted(sample.features.numbers.items())},
    )


def unpack(packed: PackedSample, labels: Sequence[str], numeric: Collection[str]) -> Sample:
    """`numeric` names the fields that hold numbers."""
    ranks = np.frombuffer(packed.ranks, "<u8")
    own, copies, size = _wholes(packed.labels, "<u2"), _wholes(packed.copies, "<u4"), len(ranks)
    numbers = {
        name: np.frombuffer(values, "<f8") for name, values in sorted(packed.numbers.items())
    }
    matrices = {name: _matrix(matrix, size) for name, matrix in sorted(packed.matrices.items())}
    whole = all(len(array) == size <= MOST_DOCUMENTS for array in (own, copies, *numbers.values()))
    whole &= not size or set(numbers) == set(numeric)
    require(whole and (own < len(labels)).all() and copies.all(), "its sample is not whole")
    drawn_from = np.array([packed.drawn_from.get(label, 0) for label in labels], np.int64)
    features = Features(size, Matrices.of(matrices), numbers, np.zeros(size, bool))
    return Sample(features, own, copies, ranks, drawn_from)


def _matrix(packed: PackedMatrix, size: int) -> Matrix:
    keys, uses = np.frombuffer(packed.keys, "<u8") & KEY_MASK, _wholes(packed.uses, "<u2")
    documents = _wholes(packed.documents, "<u2")
    values = None if packed.values is None else _wholes(packed.values, "<u4")
    whole = len(keys) == len(uses) and uses.sum() == len(documents if values is None else values)
    require(
        whole and len(documents) == uses.sum() and (documents < size).all(),
        "its sample is not whole",
    )
    return Matrix(keys, uses, documents, values)


def _bytes(array: Array, kind: str) -> bytes:
    return array.astype(kind).tobytes()


def _wholes(packed: bytes, kind: str) -> Array:
    return np.frombuffer(packed, kind).astype(np.int64)
