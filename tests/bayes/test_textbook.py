"""Values that can be worked out on paper."""

import math
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import nbcli
from nbcli.bayes import gaussian
from tests.support import SAMPLES, generated_texts, objects, run, write

CHINA = [
    "Chinese Beijing Chinese",
    "Chinese Chinese Shanghai",
    "Chinese Macao",
    "Tokyo Japan Chinese",
]


def test_four_documents_with_no_flags():
    run("train", SAMPLES / "textbook")
    [verdict] = objects("classify", "-t", "free money meeting")
    assert verdict["label"] == "spam"
    assert verdict["log_scores"] == approx({"spam": -6.356108, "ham": -7.049255}, abs=1e-6)
    assert verdict["posteriors"]["spam"] == verdict["confidence"] == approx(2 / 3)


@pytest.mark.parametrize(
    ("variant", "label", "posterior"),
    [("multinomial", "c", 0.689759), ("bernoulli", "j", 0.808933), ("complement", "j", 0.574350)],
)
def test_manning_raghavan_and_schuetze_13_1(variant, label, posterior):
    model = nbcli.train_texts(CHINA, "cccj", variant=variant)
    verdict = nbcli.classify(model, "Chinese Chinese Chinese Tokyo Japan")
    assert (verdict.label, verdict.confidence) == (label, approx(posterior, abs=1e-6))


def test_without_smoothing_every_class_can_be_impossible():
    nbcli.save(nbcli.train_texts(CHINA, "cccj", alpha=0), "model.json")
    nothing = {"c": None, "j": None}
    [both, one] = objects("classify", "-t", "Beijing Tokyo", "-t", "Beijing")
    assert (both["label"], both["log_scores"], both["posteriors"]) == ("unsure", nothing, nothing)
    assert one["log_scores"] == {"c": approx(math.log(3 / 4 / 8)), "j": None}
    done = run("classify", "-t", "Beijing Tokyo")
    assert "probability 0" in done.err
    assert "nan" not in done.out.lower()


@pytest.mark.parametrize(
    ("having", "documents", "alpha", "probability"),
    [
        *[(8, 10, 1, 0.75), (0, 10, 1, 1 / 12)],
        *[(20, 100, 0, 0.2), (20, 100, 1, 21 / 102), (20, 100, 100, 0.4)],
        *[(2000, 5000, 1, 2001 / 5002), (10, 5000, 1, 11 / 5002), (0, 5000, 1, 1 / 5002)],
    ],
)
def test_bernoulli_smoothing(having, documents, alpha, probability):
    texts = ["word filler"] * having + ["filler"] * (2 * documents - having)
    model = nbcli.train_texts(
        texts, "a" * documents + "b" * documents, variant="bernoulli", alpha=alpha
    )
    [entry] = nbcli.inspect(model, ["Word"])["tokens"]
    assert (entry["counts"]["a"], entry["probabilities"]["a"]) == (having, approx(probability))
    with_word, without = nbcli.classify_many(model, ["word filler", "filler"])
    assert (with_word.log_scores == without.log_scores) == (having == 0)


def test_ten_given_likelihoods():
    thousandths = {"A": [1, 3, 0.5, 2, 1, 4, 1, 2, 3, 0.5], "B": [2, 1, 4, 1, 3, 0.5, 2, 1, 1, 2]}
    texts = []
    for label, documents in (("A", 6), ("B", 4)):
        own = [f"w{i}" for i, share in enumerate(thousandths[label]) for _ in range(int(2 * share))]
        texts += [" ".join(own + ["rest"] * (2001 - len(own) - documents))] + ["rest"] * (
            documents - 1
        )
    model = nbcli.train_texts(texts, "A" * 6 + "B" * 4, alpha=0)
    verdict = nbcli.classify(model, " ".join(f"w{i}" for i in range(10)))
    assert verdict.log_scores == approx({"A": -66.0049, "B": -66.1226}, abs=1e-4)
    assert verdict.posteriors["A"] == approx(9 / 17)


def test_a_hundred_thousand_words(textbook):
    verdict = nbcli.classify(textbook, "free meeting " * 50_000)
    assert verdict.log_scores["spam"] == approx(math.log(0.5) + 50_000 * math.log(3 / 144))
    assert sum(verdict.posteriors.values()) == approx(1)


def test_wine():
    from sklearn.datasets import load_wine

    wine = load_wine()
    rows = [[*wine.feature_names, "class"], *np.column_stack([wine.data, wine.target]).tolist()]
    write("wine.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    [result] = objects("evaluate", "wine.csv", "--folds", 5, "--variant", "gaussian")
    assert (result["variant"], round(result["accuracy"], 3)) == ("gaussian", 0.966)


@pytest.mark.parametrize("centre", [1e9, -1e15, 1e-200, 1e140])
def test_moments_of_large_values_with_a_small_spread_are_exact(centre):
    values = centre * (1 + np.random.default_rng(0).normal(size=500) * 1e-12)
    moment = gaussian.measure(values, np.zeros(500, np.intp))[0]
    exact = list(map(Fraction, values.tolist()))
    mean = sum(exact) / 500
    assert moment.mean == float(mean)
    assert moment.variance == float(sum((x - mean) ** 2 for x in exact) / 500)


def test_a_tiny_class_does_not_take_over():
    texts, labels = generated_texts(2400, classes=2)
    rare = ["ban cerst zebra", "dimble fon zebra quagga", "gun berst okapi"]
    for variant in ("auto", "multinomial"):
        model = nbcli.train_texts(
            texts[:2000] + rare, labels[:2000] + ["rare"] * 3, variant=variant
        )
        said = [verdict.label for verdict in nbcli.classify_many(model, texts[2000:])]
        assert said.count("rare") <= 2
