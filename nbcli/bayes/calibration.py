"""Fitting the weighted variant's few scalars to held-out scores."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.scoring import posteriors

_FIELDS_AGREE = 3.0  # how hard each field's weight is pulled towards their mean
_MOST_STEPS = 50


class HeldOut(NamedTuple):
    """Documents that the scores being fitted have not seen."""

    labels: Array  # (documents,)
    importance: Array  # (documents,), with a mean of 1
    offsets: Array  # (documents, classes): the part of each score that is not fitted

    def cross_entropy(self, scores: Array) -> float:
        shifted = scores - scores.max(axis=1, keepdims=True)
        own = shifted[np.arange(len(self.labels)), self.labels]
        return float(self.importance @ (np.log(np.exp(shifted).sum(axis=1)) - own))


def calibrate(fields: Array, held_out: HeldOut) -> tuple[float, Array, Array]:
    """The loss, field weights and class biases that do best, by damped Newton steps.

    `fields` is (fields, documents, classes). The loss is in docs/maths.md.
    """
    count, size, classes = fields.shape
    flat = fields.reshape(count, -1)
    mean = np.full((count, count), 1 / count)
    penalty = np.eye(count + classes)
    penalty[:count, :count] = 2 * _FIELDS_AGREE * (np.eye(count) - mean) + mean / count
    start = np.concatenate([np.ones(count), np.zeros(classes)])

    def scores_at(point: Array) -> Array:
        scores: Array = (point[:count] @ flat).reshape(size, classes) + point[count:]
        return scores + held_out.offsets

    def loss_at(point: Array) -> float:
        prior = (point - start) @ penalty @ (point - start) / 2
        return held_out.cross_entropy(scores_at(point)) + float(prior)

    point, loss = start, loss_at(start)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(fields, posteriors(scores_at(point)), held_out)
        gradient += penalty @ (point - start)
        step = np.linalg.solve(hessian + penalty, gradient)
        if step @ gradient < 1e-6:
            break
        while (reached := loss_at(point - step)) > loss and np.abs(step).max() > 1e-9:
            step /= 2
        point, loss = point - step, reached
    return loss, point[:count], point[count:]


def _derivatives(fields: Array, believed: Array, held_out: HeldOut) -> tuple[Array, Array]:
    """The cross-entropy's gradient and Hessian in the weights, then the biases."""
    count = len(fields)
    weighted = believed * held_out.importance[:, None]
    errors = weighted.copy()
    errors[np.arange(len(errors)), held_out.labels] -= held_out.importance
    centred = fields - np.einsum("fdc,dc->fd", fields, believed)[:, :, None]
    pulled = centred * weighted
    across = np.ones(len(believed)) @ pulled
    hessian = np.block(
        [
            [pulled.reshape(count, -1) @ centred.reshape(count, -1).T, across],
            [across.T, np.diag(weighted.sum(axis=0)) - weighted.T @ believed],
        ]
    )
    return np.concatenate([fields.reshape(count, -1) @ errors.ravel(), errors.sum(axis=0)]), hessian
