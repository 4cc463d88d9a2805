"""Nobody reads a model's sample or its pool, so their arrays are saved as they are, in base64."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct

from nbcli.arrays import Array
from nbcli.bayes.expectation import PoolWeights
from nbcli.bayes.matrix import Features, Matrices, Matrix
from nbcli.hashing import KEY_MASK
from nbcli.model.pool import Pool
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


class PackedWeights(Struct):
    documents: Size
    scale: float
    bias: dict[str, float]
    shares: dict[str, float]
    keys: dict[str, bytes]
    weights: bytes


class PackedPool(Struct, omit_defaults=True):
    ranks: bytes = b""
    digests: bytes = b""
    matrices: dict[str, PackedMatrix] = {}
    learned: PackedWeights | None = None


def pack(sample: Sample, labels: Sequence[str]) -> PackedSample:
    if not len(sample.ranks):
        return PackedSample()
    return PackedSample(
        dict(zip(labels, sample.drawn_from.tolist(), strict=True)),
        _bytes(sample.labels, "<u2"),
        _bytes(sample.copies, "<u4"),
        _bytes(sample.ranks, "<u8"),
        _packed(sample.features.matrices),
        {name: _bytes(column, "<f8") for name, column in sorted(sample.features.numbers.items())},
    )


def unpack(packed: PackedSample, labels: Sequence[str], numeric: Collection[str]) -> Sample:
    """`numeric` names the fields that hold numbers."""
    ranks = np.frombuffer(packed.ranks, "<u8")
    classes, copies, size = _wholes(packed.labels, "<u2"), _wholes(packed.copies, "<u4"), len(ranks)
    numbers = {
        name: np.frombuffer(values, "<f8") for name, values in sorted(packed.numbers.items())
    }
    matrices = {name: _matrix(matrix, size) for name, matrix in sorted(packed.matrices.items())}
    whole = all(
        len(array) == size <= MOST_DOCUMENTS for array in (classes, copies, *numbers.values())
    )
    whole &= not size or set(numbers) == set(numeric)
    require(whole and (classes < len(labels)).all() and copies.all(), "its sample is not whole")
    drawn_from = np.array([packed.drawn_from.get(label, 0) for label in labels], np.int64)
    features = Features(size, Matrices.of(matrices), numbers, np.zeros(size, bool))
    return Sample(features, classes, copies, ranks, drawn_from)


def pack_pool(pool: Pool, weights: PoolWeights | None, labels: Sequence[str]) -> PackedPool:
    learned = weights and PackedWeights(
        weights.documents,
        weights.scale,
        dict(zip(labels, weights.bias.tolist(), strict=True)),
        dict(zip(labels, weights.shares.tolist(), strict=True)),
        {field: _bytes(keys, "<u8") for field, keys in weights.vocabulary.items()},
        _bytes(weights.weights, "<f4"),
    )
    ranks, digests = _bytes(pool.ranks, "<u8"), _bytes(pool.digests, "<u8")
    return PackedPool(ranks, digests, _packed(pool.matrices), learned or None)


def unpack_pool(packed: PackedPool, labels: Sequence[str]) -> tuple[Pool, PoolWeights | None]:
    size = len(digests := np.frombuffer(packed.digests, "<u8"))
    matrices = {name: _matrix(matrix, size) for name, matrix in packed.matrices.items()}
    pool = Pool(Matrices.of(matrices), np.frombuffer(packed.ranks, "<u8"), digests)
    whole = len(pool.ranks) == size <= MOST_DOCUMENTS and pool.matrices.whole.values is None
    require(whole, "its pool is not whole")
    if not (learned := packed.learned):
        return pool, None
    vocabulary = {name: np.frombuffer(keys, "<u8") for name, keys in sorted(learned.keys.items())}
    shape = sum(map(len, vocabulary.values())), len(labels)
    weights = np.frombuffer(learned.weights, "<f4").reshape(shape)
    bias, shares = (
        np.array([by_label.get(label, np.nan) for label in labels])
        for by_label in (learned.bias, learned.shares)
    )
    are_sound = all((np.abs(part) < 1e30).all() for part in (weights, bias, learned.scale))
    require(labels and are_sound and (shares > 0).all(), "its pool's weights are impossible")
    return pool, PoolWeights(vocabulary, weights, bias, learned.scale, shares, learned.documents)


def _packed(matrices: Mapping[str, Matrix]) -> dict[str, PackedMatrix]:
    return {
        name: PackedMatrix(
            _bytes(matrix.keys, "<u8"),
            _bytes(matrix.uses, "<u2"),
            _bytes(matrix.documents, "<u2"),
            None if matrix.values is None else _bytes(matrix.values, "<u4"),
        )
        for name, matrix in matrices.items()
    }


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
