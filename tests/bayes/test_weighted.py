import math
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx

import nbcli
from nbcli.batch import Batch
from nbcli.bayes.multinomial import Multinomial
from nbcli.model.examples import Examples
from nbcli.model.model import Model, Tuning
from tests.features.oracle import weighted_fields
from tests.support import SAMPLES, generated_texts, mail


def test_scores_follow_the_formula_in_the_docs():
    texts, labels = generated_texts(200)
    model = nbcli.train_texts(texts, labels)
    text, tuning, classes = generated_texts(1, seed=3)[0][0], model.tuning, model.labels
    expected = dict(tuning.biases)
    for field, features in weighted_fields(text).items():
        n = Counter(
            (t, c)
            for own, c in zip(texts, labels, strict=True)
            for t in weighted_fields(own)[field]
        )
        totals = {c: sum(count for (_, its), count in n.items() if its == c) for c in classes}
        scores = Counter()
        for t in features:
            m = {c: n[t, c] * sum(totals.values()) / 3 / max(totals[c], 1) for c in classes}
            q = [(m[c] + 0.1 / 3) / (sum(m.values()) + 0.1) for c in classes]
            g = max(1 + sum(x * math.log(x) for x in q) / math.log(3), 0) ** 0.75
            for c in classes:
                scores[c] += g * math.log1p(m[c] / tuning.alpha) / (len(features) + 5) ** 0.75
        if spread := max(scores[c] for c in classes) - min(scores[c] for c in classes):
            for c in classes:
                expected[c] += (
                    tuning.weights[field] * scores[c] * 2 * math.tanh(spread / 2) / spread
                )
    assert nbcli.classify(model, text).log_scores == approx(expected)


@pytest.mark.parametrize("classes", [2, 8])
def test_leave_one_out_equals_retraining(classes):
    texts, labels = generated_texts(30, classes)
    model = nbcli.train_texts(texts + texts[:1], labels + labels[:1])
    examples = Examples.of(Batch(texts, labels, [], texts), model.settings)
    numbers, copies = examples.numbered_as(model.labels), np.array([2] + [1] * 29)
    held_out = sum(
        model.estimator(field).held_out(model.tables[field.name], matrix, numbers, copies, [0.3])[0]
        for field in model.settings.fields
        if (matrix := examples.features.matrices.get(field.name)) and len(matrix.keys)
    )
    fields = tuple(replace(field, cap=None) for field in model.settings.fields)
    uncapped = replace(model.settings, fields=fields)
    for left in range(30):
        rest = [i for i in [*range(30), 0] if i != left]
        other = nbcli.train_texts([texts[i] for i in rest], [labels[i] for i in rest])
        other = Model.estimate(uncapped, other.totals, Tuning(0.3))
        assert list(nbcli.classify(other, texts[left]).log_scores.values()) == approx(
            held_out[left]
        )


def test_tuning_makes_posteriors_honest():
    model = nbcli.train_texts(*generated_texts(3000))
    texts, labels = generated_texts(3000, seed=1)
    verdicts = list(nbcli.classify_many(model, texts))
    accuracy = np.mean([one.label == label for one, label in zip(verdicts, labels, strict=True)])
    assert 0.7 < accuracy < 0.97
    assert np.mean([one.confidence for one in verdicts]) == approx(accuracy, abs=0.02)


def test_auto_alpha_has_nearly_the_best_held_out_likelihood():
    def noisy(count, seed):
        texts, labels = generated_texts(count, seed=seed)
        noise = np.random.default_rng(seed).integers(3000, size=(count, 10))
        return [f"{text} {numbers}" for text, numbers in zip(texts, noise, strict=True)], labels

    training, (texts, labels) = noisy(600, 0), noisy(2000, 1)

    def loss(alpha):
        verdicts = nbcli.classify_many(
            nbcli.train_texts(*training, variant="multinomial", alpha=alpha), texts
        )
        return -sum(
            math.log(one.posteriors[label]) for one, label in zip(verdicts, labels, strict=True)
        )

    losses = [loss(alpha) for alpha in Multinomial.alphas]
    assert loss("auto") < 1.05 * min(losses) < max(losses) / 2


@pytest.mark.parametrize(
    ("count", "as_mail", "variant"),
    [(19, False, "multinomial"), (20, False, "weighted"), (4, True, "weighted")],
)
def test_what_auto_picks(count, as_mail, variant):
    texts, labels = generated_texts(count)
    assert nbcli.train_texts(map(mail, texts) if as_mail else texts, labels).variant == variant


def test_the_sample_mail_is_learnable():
    assert nbcli.cross_validate(SAMPLES / "corpus", 4).accuracy > 0.85
