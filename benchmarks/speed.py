"""Whole-process times beside each peer's fastest mode, with default settings."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from benchmarks import inputs, splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, run, workplace
from benchmarks.timing import Job, printed, race, said

MAILS = 6046
MIXED = 37_821
MILLION = 1_000_000
MESSAGE = Path(__file__).parent.parent / "sample_data/mail.txt"
IMPORTS = Job(f"OPENBLAS_NUM_THREADS=1 exec {sys.executable} -c 'import click, numpy'", printed(0))
SCRIPT = f"{sys.executable} {Path(__file__).with_name('scripts.py')}"
BOGOFILTER = "bogofilter -C -d bogofilter"
QUICK_RUNS = 8  # times as many runs for what takes milliseconds


def shell(command):
    return run("sh", "-c", command)


def training(source, documents, options=""):
    return Job(
        f"{NBCLI} train {source} {options}",
        said(f"{documents:,} documents"),
        "rm -f model.json .model.json.*",
    )


def bogofilter_training(folder, count, options=""):
    def did_the_work():
        counts = shell("bogoutil -w bogofilter/wordlist.db .MSG_COUNT").split()[-2:]
        return sum(map(int, counts)) == count and all(map(int, counts))

    both = [
        f"{BOGOFILTER} {options} -M -{flag} -I {folder}/{label}.mbox"
        for flag, label in (("n", "ham"), ("s", "spam"))
    ]
    return Job(" && ".join(both), did_the_work, "rm -rf bogofilter; mkdir bogofilter")


def prepare(*jobs):
    for job in jobs:
        shell(f"{job.before or ':'}; {job.command}")


def mail(corpora):
    for name, folder, count in (
        ("6,046 mails", inputs.mailboxes("mail-1", corpora, 1), MAILS),
        ("60,460 mails", inputs.mailboxes("mail-10", corpora, 10), 10 * MAILS),
        ("37,821 mails in mixed scripts", inputs.mixed_mail("mixed", corpora, MIXED), MIXED),
        ("2,000 newsletters", inputs.newsletters("newsletters", corpora, 2000), 2000),
    ):
        ours, theirs = training(folder, count), bogofilter_training(folder, count)
        yield f"train on {name}", "bogofilter", ours, [theirs]
        # A large database is faster with these, and a small one without: both are timed.
        logged = "--db-transaction=yes -k128"
        prepare(bogofilter_training(folder, count, logged))
        shell("rm -rf logged; mv bogofilter logged")
        prepare(theirs, ours)
        modes = (BOGOFILTER, f"bogofilter -C -d logged {logged}")
        yield (
            f"classify {name}",
            "bogofilter",
            Job(f"{NBCLI} classify {folder}", printed(count + 1)),
            [Job(f"cat {folder}/*.mbox | {mode} -M -T", printed(count)) for mode in modes],
        )


def large_model(corpora):
    folder = inputs.mixed_mail("mixed", corpora, MIXED)
    prepare(training(folder, MIXED), bogofilter_training(folder, MIXED))
    files = [*Path().glob("*model.json*")]
    ours, theirs = (
        sum(f.stat().st_size for f in files),
        Path("bogofilter/wordlist.db").stat().st_size,
    )
    sizes = f"{ours / 1e6:.1f} MB", "bogofilter", f"{theirs / 1e6:.1f} MB"
    row("a model of 37,821 mails on disk", *sizes, f"{ours / theirs:.2f} of its size")
    learn = Job(f"{NBCLI} learn -l spam {MESSAGE}", said("1 added"), f"{NBCLI} forget {MESSAGE}")
    yield "one mail learned into that model", "import click, numpy", learn, [IMPORTS]


def wide_tables(corpora):
    jobs = []
    for width in (5000, 500):
        table = inputs.number_table(f"wide-{width}.csv", 500, width)
        shell(f"{NBCLI} train {table} -m {width}.json")
        jobs.append(Job(f"{NBCLI} classify {table} -m {width}.json", printed(501)))
    yield "classify 500 rows of 5,000 columns", "500 columns", jobs[0], jobs[1:]


def hourly(corpora):
    command = f"{NBCLI} learn --account {inputs.account('account', corpora, 12_000)}"
    first = Job(command, said("Wrote"), "rm -f model.json .model.json.*")
    again = Job(command, said("12,000 unchanged"), f"{command}")
    yield "learn 12,000 unchanged mails again", "its first run", again, [first]


def short_lines(corpora):
    for name, classes in (("sms", 2), ("banking77", 77)):
        size = len(splits.rows(corpora / "text" / name / "train.csv"))
        few = inputs.lines(f"{name}-few", corpora, name, size, True)
        plain = inputs.lines(f"{name}-plain", corpora, name, MILLION, False)
        what, classify = (
            f"a million lines, {classes} classes",
            f"{NBCLI} classify --read-as lines {plain}",
        )
        labels = Job(f"{classify} --format label", printed(MILLION))

        prepare(training(few, size, "--read-as lines"))
        shell(f"fasttext supervised -input {few} -output fasttext -wordNgrams 2 -dim 20 -epoch 25")
        theirs = Job(f"fasttext predict fasttext.bin {plain}", printed(MILLION))
        yield f"classify {what}", "fastText", labels, [theirs]


def tables(corpora):
    for kind, table in (
        ("text", inputs.text_table("text.csv", corpora, "sms", MILLION)),
        ("numbers", inputs.number_table("numbers.csv", MILLION)),
    ):
        ours = training(table, MILLION)
        theirs = Job(f"{SCRIPT} train_table {table} model.pickle", said("trained"))
        yield f"train on a million rows of {kind}", "pandas", ours, [theirs]
        prepare(ours, theirs)
        ours = Job(f"{NBCLI} classify {table} --format csv", printed(MILLION + 1))
        theirs = Job(f"{SCRIPT} classify_table {table} model.pickle", printed(MILLION + 1))
        yield f"classify a million rows of {kind}", "pandas", ours, [theirs]


@contextmanager
def server(*options):
    with subprocess.Popen(
        [NBCLI, "serve", "--socket", "socket", *options], stderr=subprocess.PIPE
    ) as process:
        try:
            assert b"listening" in process.stderr.readline()
            yield process
        finally:
            process.terminate()


def one_message(corpora):
    classify = Job(f"exec {NBCLI} classify {MESSAGE}", printed(2))
    folder = inputs.mailboxes("mail-1", corpora, 1)
    prepare(training(folder, MAILS), bogofilter_training(folder, MAILS))
    yield "one message, cold", "import click, numpy", classify, [IMPORTS]

    Path("some").write_text("".join(f"{file}\n" for file in splits.mails(corpora)[::12][:500]))
    each = "while read file; do {} < $file; done < some"
    with server():
        ours = Job(
            each.format("spamc -x -U socket -c"), lambda: printed(500)() and not said("0/0")()
        )
        theirs = Job(each.format(f"{BOGOFILTER} -T"), printed(500))
        yield "500 mails, a process each, by spamc and serve", "bogofilter", ours, [theirs]


def main():
    given = arguments(__doc__)
    paths = [
        "spamassassin/ham",
        "spamassassin/spam",
        "text/sms/train.csv",
        "text/thucnews/train.csv",
        "text/banking77/train.csv",
    ]
    programs = ["bogofilter", "bogoutil", "fasttext", "spamc", "/usr/bin/time"]
    require(given.corpora, paths, programs, ["sklearn", "pandas"])
    group, _, pattern = given.only.partition(":")
    with workplace(given.keep):
        heading("Job", "nbcli", "Against", "Its time", "Speed-up")
        for races in (mail, large_model, hourly, short_lines, tables, wide_tables, one_message):
            for name, peer, ours, modes in races(given.corpora) if group in races.__name__ else ():
                if re.search(pattern, name):
                    runs = given.runs * (QUICK_RUNS if name.startswith("one") else 1)
                    own, *theirs = race([ours, *modes], runs)
                    row(name, own, peer, min(theirs), f"{min(theirs).wall / own.wall:.2f}x")


if __name__ == "__main__":
    main()
