import math

import numpy as np
import pytest
from pytest import approx

import nbcli
from tests.support import SAMPLES, generated_texts, mail, mbox, objects, run, write


@pytest.mark.parametrize("priors", ["spam=0.2,ham=0.8", "SPAM=1/5", "ham = 80%"])
def test_a_textbooks_priors_take_the_place_of_the_counted_ones(textbook, priors):
    [verdict] = objects("classify", "-t", "free", "--priors", priors)
    assert verdict["log_scores"] == approx({"spam": math.log(0.2 / 4), "ham": math.log(0.8 / 12)})
    assert "given" in run("explain", "-t", "free", "--priors", priors, "--format", "table").out


@pytest.mark.parametrize(
    ("priors", "said"),
    [("junk=0.5", "the labels are"), ("spam=0.5,ham=0.2", "add up to 0.7"), ("spam=2", "0 to 1")]
    + [(priors, "give uniform") for priors in ("even", "spam=", "spam=1/0", "spam=0.5,ham", "")],
)
def test_bad_priors(textbook, priors, said):
    assert said in run("classify", "-t", "free", "--priors", priors, code=2).err


def test_a_class_that_was_rare_in_training():
    texts, labels = generated_texts(6000, classes=2)
    short = [" ".join(text.split()[:2]) for text in texts]
    kept = [n for n in range(4000) if labels[n] == "class00" or n % 20 == 0]
    model = nbcli.train_texts([short[n] for n in kept], [labels[n] for n in kept])
    rare = [
        text for text, label in zip(short[4000:], labels[4000:], strict=True) if label == "class01"
    ]
    recalls = [
        np.mean([one.label == "class01" for one in nbcli.classify_many(model, rare, priors=priors)])
        for priors in (None, "uniform")
    ]
    assert recalls[0] < 0.5 < 0.7 < recalls[1]


def test_mail_is_held_out_by_arrival_whatever_its_date_says():
    def came(day, body):
        return mail(
            body, f"Received: by b;\n {day} Jan 2027 10:00 +0000\nDate: {29 - day} Jan 2027 10:00\n"
        )

    write("c/ham.mbox", mbox(came(9, "pills"), *(came(day, f"lunch {day}") for day in (1, 2, 3))))
    write("c/spam.mbox", mbox(*(came(day, f"pills {day}") for day in (4, 5, 6, 8))))
    [result] = objects("evaluate", "c", "--hold-out", 0.25)
    assert (result["documents"], result["hold_out"], result["errors"]) == (2, 0.25, 1)
    [wrong] = result["most_confidently_wrong"]
    assert (wrong["source"], wrong["text"]) == ("c/ham.mbox:1", "greetings pills")


def test_rows_are_held_out_in_file_order_and_texts_by_class():
    write("a.csv", "label,text\n" + "a,tea\nb,milk\n" * 15 + "b,tea\n" * 10)
    [result] = objects("evaluate", "a.csv", "--hold-out", 0.25, "--top", 3)
    assert (result["documents"], result["errors"]) == (10, 10)
    assert [one["text"] for one in result["most_confidently_wrong"]] == ["tea"] * 3
    result = nbcli.cross_validate(SAMPLES / "textbook", hold_out=0.5)
    assert [own.documents for own in result.classes.values()] == [1, 1]


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ((0.01,), 1, "0 documents to test"),
        ((25,), 2, "such as 0.25"),
        ((0.5, "--folds", 2), 2, "one"),
    ],
)
def test_a_hold_out_that_cannot_be(options, code, said):
    assert said in run("evaluate", SAMPLES / "textbook", "--hold-out", *options, code=code).err
