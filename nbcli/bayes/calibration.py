"""Fitting a model's weights and biases to held-out scores. The loss is in docs/maths.md."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.scoring import posteriors

_WEIGHT_PULL = 6.0  # how hard the weights are pulled towards their expected proportions
_TRIAL_WEIGHTS = (0.5, 1.0, 2.0)
_MOST_STEPS = 50


class HeldOut(NamedTuple):
    """Documents that are scored as if they had not been counted."""

    labels: Array  # (documents,)
    emphasis: Array  # (documents,): how much each counts in the loss
    offsets: Array  # (documents, classes): the part of each score that is not fitted

    def cross_entropy(self, scores: Array | float) -> float:
        """Return the loss when `scores` are added to the offsets."""
        scores = self.offsets + scores
        shifted = scores - scores.max(axis=1, keepdims=True)
        of_label = shifted[np.arange(len(self.labels)), self.labels]
        return float(self.emphasis @ (np.log(np.exp(shifted).sum(axis=1)) - of_label))


class Expectation(NamedTuple):
    """What a fit starts from and is pulled back towards."""

    weights: Array  # (fields,)
    leeway: Array  # (fields,): how far each weight may stray, where 1 is usual
    floors: Array  # (fields,): the least that each may be
    biases: Array  # (classes,)
    bias_pull: float

    @classmethod
    def even(cls, fields: int, classes: int) -> "Expectation":
        """Expect every weight to be 1 and every bias 0."""
        ones = np.ones(fields)
        return cls(ones, ones, np.full(fields, -np.inf), np.zeros(classes), 1.0)


class Fit(NamedTuple):
    loss: float
    weights: Array  # (fields,)
    biases: Array  # (classes,)


def evidence(scores: Array, held_out: HeldOut) -> float:
    """Return the log of how much likelier the labels are with some scores than without them."""
    losses = np.array([held_out.cross_entropy(weight * scores) for weight in _TRIAL_WEIGHTS])
    # Two documents that agree each vouch for the other, so a gain is counted twice.
    gains = (held_out.cross_entropy(0.0) - losses) / 2
    return float(np.logaddexp.reduce(gains) - np.log(len(gains)))


def calibrate(fields: Array, held_out: HeldOut, expected: Expectation) -> Fit:
    """Find the field weights and class biases with the least loss, by damped Newton steps.

    `fields` holds the held-out scores: (fields, documents, classes).
    """
    # A field that says nothing, such as a constant column's, must not sway the others' weights.
    speaks = np.ptp(fields, axis=2).max(axis=1, initial=0) > 1e-6
    leeway = expected.leeway[speaks]
    fields = fields[speaks] * leeway[:, None, None]  # weights are fitted in units of their leeway
    count, size, classes = fields.shape
    flat = fields.reshape(count, size * classes)
    proportions = expected.weights[speaks] / leeway
    start = np.concatenate([proportions, expected.biases])
    floor = np.concatenate([(expected.floors / expected.leeway)[speaks], np.full(classes, -np.inf)])
    penalty = np.eye(count + classes) * expected.bias_pull
    penalty[:count, :count] = _weight_penalty(proportions)

    def scores_at(point: Array) -> Array:
        scores: Array = (point[:count] @ flat).reshape(size, classes) + point[count:]
        return scores

    def loss_at(point: Array) -> float:
        prior = (point - start) @ penalty @ (point - start) / 2
        return held_out.cross_entropy(scores_at(point)) + float(prior)

    point, loss = start, loss_at(start)
    for _ in range(_MOST_STEPS):
        believed = posteriors(scores_at(point) + held_out.offsets)
        gradient, hessian = _derivatives(fields, believed, held_out)
        gradient += penalty @ (point - start)
        free = (point > floor) | (gradient < 0)  # a weight at its floor may only rise
        step = np.zeros(len(point))
        step[free] = np.linalg.solve((hessian + penalty)[np.ix_(free, free)], gradient[free])
        if step @ gradient < 1e-6:
            break
        while (reached := loss_at((point - step).clip(floor))) > loss and abs(step).max() > 1e-9:
            step /= 2
        point, loss = (point - step).clip(floor), reached
    weights = expected.weights.copy()
    weights[speaks] = point[:count] * leeway
    return Fit(loss, weights, point[count:])


def _weight_penalty(weights: Array) -> Array:
    """Return the matrix by which scaling all weights costs little, and moving one costs more."""
    squares = weights @ weights
    together = np.outer(weights, weights) / squares
    penalty: Array = _WEIGHT_PULL * (np.eye(len(weights)) - together) + together / max(squares, 1)
    return penalty


def _derivatives(fields: Array, believed: Array, held_out: HeldOut) -> tuple[Array, Array]:
    """Return the cross-entropy's gradient and Hessian in the weights, then the biases."""
    count, cells = len(fields), believed.size
    weighted = believed * held_out.emphasis[:, None]
    errors = weighted.copy()
    errors[np.arange(len(errors)), held_out.labels] -= held_out.emphasis
    centred = fields - np.einsum("fdc,dc->fd", fields, believed)[:, :, None]
    pulled = centred * weighted
    across = np.ones(len(believed)) @ pulled
    hessian = np.block(
        [
            [pulled.reshape(count, cells) @ centred.reshape(count, cells).T, across],
            [across.T, np.diag(weighted.sum(axis=0)) - weighted.T @ believed],
        ]
    )
    return np.concatenate(
        [fields.reshape(count, cells) @ errors.ravel(), errors.sum(axis=0)]
    ), hessian
