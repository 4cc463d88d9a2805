"""Work on somebody else's executor gives what one process gives."""

import os
import pickle
import signal
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import count

import dask
import pytest
from distributed import Client, LocalCluster

import nbcli
from nbcli import courier, limits, streams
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


class Watched(Executor):
    """Notes the size of each call, and does something just before one of them."""

    def __init__(self, executor, before=None, act=None):
        self.executor, self.before, self.act = executor, before, act
        self.sizes, self.futures = [], []

    def submit(self, function, *arguments, **keywords):
        self.sizes.append(len(pickle.dumps(arguments)))
        if len(self.sizes) == self.before:
            self.act()
        self.futures.append(self.executor.submit(function, *arguments, **keywords))
        return self.futures[-1]


@pytest.mark.parametrize("name", SOURCES)
def test_a_cluster_gives_the_same_model_though_a_worker_is_killed(client, name):
    victim = min(client.run(os.getpid).values())
    undisturbed = Watched(client.get_executor())
    expected = saved_bytes(nbcli.train(SOURCES[name]))
    assert saved_bytes(nbcli.train(SOURCES[name], executor=undisturbed)) == expected
    assert not any(future.exception() for future in undisturbed.futures)
    midway = len(undisturbed.sizes) * 2 // 3
    disturbed = Watched(client.get_executor(), midway, lambda: os.kill(victim, signal.SIGKILL))
    assert saved_bytes(nbcli.train(SOURCES[name], executor=disturbed)) == expected
    assert len(disturbed.sizes) >= midway


@pytest.mark.parametrize("name", ["folders", "mboxes", "table"])
def test_a_cluster_is_sent_places_and_the_model_but_no_documents(client, name):
    model, watched = nbcli.train(SOURCES[name]), Watched(client.get_executor())
    found = list(nbcli.classify_files(model, SOURCES[name], executor=watched))
    assert found == list(nbcli.classify_files(model, SOURCES[name]))
    with_model = [size for size in watched.sizes if size > 20_000]
    assert 1 <= len(with_model) <= 2 < len(watched.sizes) / 4
    assert sorted(watched.sizes)[-len(with_model) - 2] < 2000


def test_threads_share_one_copy_of_the_model(mail_model):
    with ThreadPoolExecutor(3) as threads:
        watched = Watched(threads)
        found = list(nbcli.classify_files(mail_model, SAMPLES / "corpus", executor=watched))
    assert found == list(nbcli.classify_files(mail_model, SAMPLES / "corpus"))
    assert sum(size > 10_000 for size in watched.sizes) == 1


@pytest.mark.parametrize("path", ["boxes/class00.mbox", "lines.txt"])
@pytest.mark.parametrize("change", ["rewritten", "shortened", "removed"])
def test_a_file_that_changes_before_a_worker_reads_it(mail_model, path, change):
    with open(path, "r+b") as file:
        file.truncate(100_000)
        content = file.read()
    options = {"read_as": "lines" if path == "lines.txt" else None}
    expected = list(nbcli.classify_files(mail_model, path, **options))
    scanned = threading.Event()

    def sources():
        yield path
        write(path, content.replace(b"a", b"e") if change == "rewritten" else content[:5000])
        if change == "removed":
            os.remove(path)
        scanned.set()

    with ThreadPoolExecutor(1, initializer=scanned.wait) as late:
        found = list(nbcli.classify_files(mail_model, sources(), executor=late, **options))
    assert found == expected


def test_a_worker_that_lacks_the_files_changes_nothing(mail_model, monkeypatch):
    stat, main = os.stat, threading.current_thread()

    def only_here(path, **options):
        return stat(path if threading.current_thread() is main else "/no/such/file", **options)

    monkeypatch.setattr(os, "stat", only_here)
    with ThreadPoolExecutor(2) as elsewhere:
        watched = Watched(elsewhere)
        model = nbcli.train(SAMPLES / "corpus", executor=watched)
    assert any(future.exception() for future in watched.futures)
    assert saved_bytes(model) == saved_bytes(mail_model)


@pytest.mark.parametrize("fault", [None, ValueError("garbled")])
def test_a_task_that_the_executor_loses_is_sent_again(mail_model, monkeypatch, fault):
    monkeypatch.setattr(courier, "_PATIENCE", 0.2)

    class Careless(ThreadPoolExecutor):
        calls = count()

        def submit(self, *arguments):
            if next(self.calls) not in (1, 30):
                return super().submit(*arguments)
            lost = Future()
            if fault:
                lost.set_exception(fault)
            return lost

    with Careless(2) as careless:
        model = nbcli.train(SAMPLES / "corpus", executor=careless)
    assert saved_bytes(model) == saved_bytes(mail_model)
