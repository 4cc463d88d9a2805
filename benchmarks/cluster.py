"""What passes through the process that trains or classifies on a Dask cluster."""

import pickle
import re
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path
from time import thread_time

from distributed import Client, LocalCluster

import nbcli
from benchmarks import harness, inputs
from nbcli.store.to_json import dump

WORKERS = 4


class Metered(Executor):
    """Counts the bytes of each call and of its result."""

    def __init__(self, executor):
        self.executor, self.sent, self.received = executor, [], []

    def submit(self, function, *arguments, **keywords):
        self.sent.append(sum(len(one) for one in arguments if isinstance(one, bytes)))
        future, counted = self.executor.submit(function, *arguments, **keywords), Future()
        future.add_done_callback(partial(self._count, counted))
        return counted

    def _count(self, counted, future):
        self.received.append(len(pickle.dumps(future.result(), pickle.HIGHEST_PROTOCOL)))
        counted.set_result(future.result())


def size_of(source):
    path = Path(source)
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def report(job, source, metered, same, seconds):
    copies = [size for size in metered.sent if size > 1 << 20]
    sizes = size_of(source), sum(metered.sent) - sum(copies), sum(copies), sum(metered.received)
    megabytes = (f"{size / 1e6:.2f}" for size in sizes)
    harness.row(f"{job} {source}", *megabytes, len(copies), f"{seconds:.1f}", same)


def measure(client, source):
    alone = nbcli.train(source)
    metered, start = Metered(client.get_executor()), thread_time()
    model = nbcli.train(source, executor=metered)
    seconds = thread_time() - start
    report("train", source, metered, b"".join(dump(model)) == b"".join(dump(alone)), seconds)

    expected = [one.confidence for one in nbcli.classify_files(model, source)]
    metered, start = Metered(client.get_executor()), thread_time()
    found = [one.confidence for one in nbcli.classify_files(model, source, executor=metered)]
    report("classify", source, metered, found == expected, thread_time() - start)


def main():
    corpora = (given := harness.arguments(__doc__)).corpora
    harness.require(corpora, ["spamassassin", "text/rt-polarity"])
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        harness.workplace(given.keep),
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        harness.heading(
            *("Job", "input MB", "tasks MB", "model MB", "results MB", "copies of the model"),
            *("caller's CPU s", "as in one process"),
        )
        for source in (
            inputs.mailboxes("mail-1x", corpora, 1),
            inputs.mailboxes("mail-10x", corpora, 10),
            inputs.text_table("rows.csv", corpora, "rt-polarity", 300_000),
        ):
            if re.search(given.only, source):
                measure(client, source)


if __name__ == "__main__":
    main()
