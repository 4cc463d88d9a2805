"""A model's bytes do not depend on how the work was divided."""

import threading

import pytest

import nbcli
from nbcli import parallel
from nbcli.model import sample
from nbcli.model.counts import Ledger
from nbcli.reading import Reading
from tests.support import SAMPLES, generated_texts, saved_bytes, write

OPTIONS = [{}, {"variant": "multinomial"}, {"features": "tfidf"}]


@pytest.fixture
def small_batches(monkeypatch):
    def apply():
        monkeypatch.setattr(Reading, "batch_bytes", 5000)
        monkeypatch.setattr(Ledger, "_LEAST_BACKLOG", 1000)
        monkeypatch.setattr(parallel, "_WORTH_WORKERS", 0)

    return apply


@pytest.mark.filterwarnings("ignore:.*use of fork")  # the test runner has threads of its own
@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("jobs", [1, 3])
def test_jobs_and_batch_size(options, jobs, small_batches, monkeypatch):
    monkeypatch.setattr(sample, "MOST_DOCUMENTS", 45)
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    whole = nbcli.train(SAMPLES / "corpus", **options)
    small_batches()
    assert saved_bytes(nbcli.train(SAMPLES / "corpus", jobs=jobs, **options)) == saved_bytes(whole)


def test_workers_where_there_is_no_fork(mail_model, small_batches, monkeypatch):
    small_batches()
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    corpus = SAMPLES / "corpus"
    assert saved_bytes(nbcli.train(corpus, jobs=2)) == saved_bytes(mail_model)
    assert list(nbcli.classify_files(mail_model, corpus, jobs=2)) == list(
        nbcli.classify_files(mail_model, corpus)
    )


def test_more_lines_than_a_batch_or_the_tuning_sample_holds():
    texts, labels = generated_texts(20_000)
    write("lines", "".join(map("__label__{} {}\n".format, labels, texts)))
    ours, other = nbcli.train("lines"), nbcli.train_texts(texts[::-1], labels[::-1])
    assert saved_bytes(ours).split(b'"memory"')[0] == saved_bytes(other).split(b'"memory"')[0]


def test_too_many_classes():
    with pytest.raises(nbcli.InputError, match="over 4,096 classes"):
        nbcli.train_texts(["word"] * 5000, map(str, range(5000)))
