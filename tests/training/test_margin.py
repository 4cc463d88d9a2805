"""A spam filter counts only the mail that it is not already sure of."""

import random
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from email.utils import formatdate
from multiprocessing import get_context

import pytest

import nbcli
from nbcli.model import spam_filter
from nbcli.reading import Reading
from tests.support import SAMPLES, objects, saved_bytes, write

ALWAYS = 30


def mails(count, first=0):
    """Give labels and mails. Campaigns and lists repeat themselves, each time a little changed."""
    samples = {
        label: [file.read_bytes() for file in sorted((SAMPLES / "corpus" / label).iterdir())]
        for label in ("ham", "spam")
    }
    for number in range(first, first + count):
        chance, label = random.Random(number), ("ham", "spam")[number % 2]
        received = f"Received: by mx.example; {formatdate(1.7e9 + 600 * number)}\n".encode()
        rare = " ".join("".join(chance.choices("bcdfghaeiou", k=8)) for _ in range(10)).encode()
        sample = chance.choice(samples[label][:12])
        yield label, received + b"Keywords: %s\n" % rare + sample


def corpus(name, count, first=0):
    for number, (label, content) in enumerate(mails(count, first), first):
        write(f"{name}/{label}/{number * 7919 % 10007}", content)
    return name


@pytest.fixture(autouse=True)
def _small_quota(monkeypatch):
    monkeypatch.setattr(spam_filter, "ALWAYS_COUNTED", ALWAYS)


def test_ten_times_the_mail_makes_far_less_than_ten_times_the_model():
    small, large = nbcli.train(corpus("a", 2 * ALWAYS)), nbcli.train(corpus("b", 20 * ALWAYS))
    assert small.counted == small.documents == {"ham": ALWAYS, "spam": ALWAYS}
    assert large.documents == {"ham": 10 * ALWAYS, "spam": 10 * ALWAYS}
    assert large.vocabulary < 3 * small.vocabulary
    nbcli.save(large, "model.json")
    [report] = objects("inspect")
    assert (report["documents"], report["counted"]) == (large.documents, large.counted)
    later = list(mails(100, first=1000))
    verdicts = nbcli.classify_many(large, [content for _, content in later])
    assert [verdict.label for verdict in verdicts] == [label for label, _ in later]


def test_the_textbook_variants_count_everything():
    model = nbcli.train(corpus("a", 200), variant="multinomial")
    assert model.counted == {"ham": 100, "spam": 100}


def test_the_order_of_arrival_decides_and_not_the_batches(monkeypatch):
    labels, contents = zip(*reversed(list(mails(300))), strict=True)
    expected = saved_bytes(nbcli.train(corpus("a", 300)))
    assert saved_bytes(nbcli.train_texts(contents, labels)) == expected
    monkeypatch.setattr(Reading, "batch_bytes", 20_000)
    with ThreadPoolExecutor(2) as threads:
        assert saved_bytes(nbcli.train("a", executor=threads)) == expected


def test_other_processes_give_the_same_bytes(monkeypatch):
    monkeypatch.undo()  # they would not see the small quota
    alone = nbcli.train(corpus("a", 1400))
    assert alone.counted != alone.documents
    assert saved_bytes(nbcli.train("a", jobs=2)) == saved_bytes(alone)
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        assert saved_bytes(nbcli.train("a", executor=processes)) == saved_bytes(alone)


def test_learn_counts_what_train_does_and_forget_is_exact():
    trained = nbcli.train(corpus("a", 300))
    assert nbcli.learn("model.json", "a").model.counted == trained.counted
    assert not nbcli.learn(trained, "a").modified
    change = nbcli.learn(trained, corpus("b", 100, first=300))
    assert change.added == 100
    assert sum(change.model.counted.values()) < sum(trained.counted.values()) + 50
    rest = nbcli.forget(change.model, "b")
    assert (rest.removed, saved_bytes(rest.model)) == (100, saved_bytes(trained))
    assert nbcli.forget(trained, "a").model.vocabulary == 0


def test_a_correction_always_counts():
    model = nbcli.train(corpus("a", 300))
    [(label, sure)] = mails(1, first=500)
    assert (
        nbcli.learn(model, write(f"b/{label}/1", sure).parent.parent).model.counted == model.counted
    )
    change = nbcli.learn(model, documents=[sure], label=label)
    assert change.model.counted[label] == model.counted[label] + 1


def test_a_class_that_comes_second_catches_up():
    corpus("a", 400)
    nbcli.learn("model.json", "ham=a/ham")
    counted = nbcli.learn("model.json", "spam=a/spam").model.counted
    assert counted["ham"] == 200
    a_round = (200 + 100) / 4
    assert 100 <= counted["spam"] < 100 + a_round


def test_a_filter_that_grows_into_a_model_of_texts_loses_its_bias():
    for number, (label, content) in enumerate(mails(60)):
        write(f"mail/{'spam' if label == 'spam' or number > 8 else 'ham'}/{number}", content)
    for number in range(100):
        write(
            f"texts/ham/{number}",
            f"minutes of meeting {'abcdefghij'[number % 10] * (number // 10 + 1)}",
        )
    assert nbcli.learn("model.json", "mail").model.tuning.biases["spam"] < 0
    grown = nbcli.learn("model.json", "texts").model
    assert grown.tuning.biases == nbcli.train(["mail", "texts"]).tuning.biases
