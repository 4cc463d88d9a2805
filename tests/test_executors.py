"""Work on somebody else's executor gives what one process gives."""

import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import dask
import pytest
from distributed import Client, Future, LocalCluster

import nbcli
from nbcli import limits, streams
from nbcli.read import files
from nbcli.reading import Reading
from tests.support import SAMPLES, generated_texts, mail, mbox, saved_bytes, write

SOURCES = {
    "folders": [SAMPLES / "corpus"],
    "mboxes": ["boxes"],
    "table": ["rows.csv"],
    "lines": ["lines.txt"],
}


@pytest.fixture(autouse=True)
def _many_tasks(monkeypatch):
    monkeypatch.setattr(Reading, "batch_bytes", 8000)
    monkeypatch.setattr(streams, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(files, "_SMALL_FILE", 8000)
    monkeypatch.setattr(limits, "BATCH_CELLS", 900)
    texts, labels = generated_texts(5000)
    pairs = list(zip(texts, labels, strict=True))
    for label in set(labels):
        letters = (mail(text * 10) for text, own in pairs[:600] if own == label)
        write(f"boxes/{label}.mbox", mbox(*letters))
    rows = (f'{len(text) / 7:.2f},"{text}\né",{label}\r\n' for text, label in pairs)
    write("rows.csv", "\ufeffsize,text,label\r\n" + "".join(rows))
    write("lines.txt", "".join(f"__label__{label} {text}\n" for text, label in pairs))


@pytest.fixture
def client(tmp_path_factory):
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local["local_directory"] = str(tmp_path_factory.mktemp("dask"))
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),  # as to the killed worker
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def watch(monkeypatch, executor, before=None, act=None):
    """Note the size of each call, and do something just before one of them."""
    sizes, submit = [], executor.submit

    def watched(function, *arguments, **keywords):
        sizes.append(len(pickle.dumps([a for a in arguments if not isinstance(a, Future)])))
        if len(sizes) == before:
            act()
        return submit(function, *arguments, **keywords)

    monkeypatch.setattr(executor, "submit", watched)
    return sizes


def test_a_cluster_gives_the_same_models_though_a_worker_is_killed(client, monkeypatch):
    expected = {name: saved_bytes(nbcli.train(sources)) for name, sources in SOURCES.items()}
    victim = min(client.run(os.getpid).values())
    sizes = watch(monkeypatch, client, 8, lambda: os.kill(victim, signal.SIGKILL))
    for name, sources in SOURCES.items():
        assert saved_bytes(nbcli.train(sources, executor=client)) == expected[name]
    assert len(sizes) > 20


def test_a_cluster_is_sent_the_model_once(client, mail_model, monkeypatch):
    sizes = watch(monkeypatch, client)
    expected = list(nbcli.classify_files(mail_model, "boxes"))
    for executor in (client, client.get_executor()):
        sizes.clear()
        assert list(nbcli.classify_files(mail_model, "boxes", executor=executor)) == expected
        assert sum(size > 30_000 for size in sizes) == 1 < len(sizes) / 4


def test_a_pool_of_processes_reads_the_model_from_a_file(mail_model, monkeypatch):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        sizes = watch(monkeypatch, pool)
        found = list(nbcli.classify_files(mail_model, SAMPLES / "corpus", executor=pool))
    assert found == list(nbcli.classify_files(mail_model, SAMPLES / "corpus"))
    assert max(sizes) < 10_000


def test_counts_are_added_up_before_they_travel(monkeypatch):
    with ThreadPoolExecutor(2) as threads:
        sizes = watch(monkeypatch, threads)
        model = nbcli.train("lines.txt", executor=threads)
    assert saved_bytes(model) == saved_bytes(nbcli.train("lines.txt"))
    assert max(sizes) > 1.5 * sizes[0]


def test_a_worker_that_lacks_the_files_changes_nothing(mail_model, monkeypatch):
    stat, main, looked = os.stat, threading.current_thread(), []

    def only_here(path, **options):
        if threading.current_thread() is not main:
            looked.append(path)
            path = "/no/such/file"
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", only_here)
    with ThreadPoolExecutor(2) as elsewhere:
        model = nbcli.train(SAMPLES / "corpus", executor=elsewhere)
    assert looked
    assert saved_bytes(model) == saved_bytes(mail_model)
