"""Measure what passes through the process that trains or classifies on a Dask cluster."""

import pickle
import re
from functools import partial
from time import thread_time

from distributed import Client, Future, LocalCluster

import nbcli
from benchmarks import harness, inputs
from benchmarks.wide import megabytes
from nbcli.read.tasks import Task
from nbcli.store.to_json import dump

WORKERS = 4


class MeteredClient(Client):
    """This Dask client keeps each call's arguments and future, to be weighed after the job."""

    def start_metering(self):
        self.calls = []

    def submit(self, function, *arguments, **keywords):
        future = super().submit(function, *arguments, **keywords)
        self.calls.append((arguments, future))
        return future

    def traffic(self):
        """Return the number of tasks, and the bytes of tasks, of shared work and of results."""
        tasks = sent = shared = received = 0
        for arguments, future in self.calls:
            size = pickled_size([value for value in arguments if not isinstance(value, Future)])
            if isinstance(arguments[-1], Task):
                tasks, sent = tasks + 1, sent + size
                received += pickled_size(future.result())
            else:
                shared += size
        return tasks, sent, shared, received


def pickled_size(value):
    return len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def classified(model, source, executor=None):
    return list(nbcli.classify_files(model, source, executor=executor))


def saved(model):
    return b"".join(dump(model))


def confidences(verdicts):
    return [verdict.confidence for verdict in verdicts]


def measure(client, source):
    model = nbcli.train(source)
    for name, job, outcome in (
        ("train", partial(nbcli.train, source), saved),
        ("classify", partial(classified, model, source), confidences),
    ):
        start = thread_time()
        alone = job()
        seconds_alone = thread_time() - start
        client.start_metering()
        start = thread_time()
        result = job(executor=client)
        seconds, is_same = thread_time() - start, outcome(result) == outcome(alone)
        tasks, *sizes = client.traffic()
        traffic = (f"{size / 1e6:.2f}" for size in sizes)
        harness.row(
            f"{name} {source}",
            f"{megabytes(source):.2f}",
            tasks,
            *traffic,
            f"{seconds:.1f}",
            f"{seconds_alone:.1f}",
            is_same,
        )


def main():
    corpora = (given := harness.arguments(__doc__)).corpora
    harness.require(corpora, ["spamassassin", "text/rt-polarity"])
    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        harness.workplace(given.keep),
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **local) as cluster,
        MeteredClient(cluster) as client,
    ):
        harness.heading(
            *("Job", "input MB", "tasks", "tasks MB", "shared MB", "results MB"),
            *("caller's CPU s", "CPU s of one process", "as in one process"),
        )
        for name, make, *arguments in (
            ("mail-1x", inputs.mailboxes, 1),
            ("mail-10x", inputs.mailboxes, 10),
            ("rows.csv", inputs.text_table, "rt-polarity", 300_000),
        ):
            if re.search(given.only, name):
                measure(client, make(name, corpora, *arguments))


if __name__ == "__main__":
    main()
