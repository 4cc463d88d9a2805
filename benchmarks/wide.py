"""Every interface on inputs that nothing was tuned to, in search of a path that is out of line."""

import base64
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import inputs, splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, run, workplace
from benchmarks.timing import Job, race

MILLION = 1_000_000


@inputs.once
def tiny_files(path, corpora):
    for number, (label, text) in enumerate(inputs.short_texts(corpora, "sms", 100_000)):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / str(number)).write_text(text)


@inputs.once
def mail_with_attachments(path, corpora):
    """300 mails with a megabyte attached."""
    path.mkdir()
    texts = [text for _, text in inputs.short_texts(corpora, "rt-polarity", 5000)]
    chance = random.Random(0)
    for label in ("ham", "spam"):
        with open(path / f"{label}.mbox", "wb") as mbox:
            for _ in range(150):
                body = "Content-Type: multipart/mixed; boundary=b\n\n"
                body += f"--b\n\n{chance.choice(texts)}\n"
                body += "--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n"
                body += base64.encodebytes(chance.randbytes(1 << 20)).decode() + "--b--"
                mbox.write(inputs.in_mbox(f"Subject: news\n{body}".encode()))


@inputs.once
def cyrillic_lines(path, english):
    """English spelled in Russian letters: the bytes of Russian, if not its words."""
    parts = (line.partition(" ") for line in Path(english).read_text().split("\n")[:-1])
    path.write_text(
        "".join(f"{a} {text.lower().translate(inputs.TO_CYRILLIC)}\n" for a, _, text in parts)
    )


@inputs.once
def many_classes(path, english):
    """Each of Banking77's classes split in 13 at random."""
    chance, lines = random.Random(0), Path(english).read_text().split("\n")[:100_000]
    path.write_text(
        "".join(line.replace(" ", f"{chance.randrange(13)} ", 1) + "\n" for line in lines)
    )


def corpora_to_try(corpora):
    """A name, a source, and options for training."""
    lines = "--read-as lines"
    sms = inputs.lines("sms-labelled", corpora, "sms", MILLION, True)
    banking = inputs.lines("banking77-labelled", corpora, "banking77", MILLION, True)
    yield "100,000 tiny files", tiny_files("tiny", corpora), ""
    yield "mbox of 18,138 mails", inputs.mailboxes("mail-3", corpora, 3), ""
    yield "mbox of 181,380 mails", inputs.mailboxes("mail-30", corpora, 30), ""
    yield "2,000 HTML newsletters", inputs.newsletters("newsletters", corpora, 2000), ""
    yield "30,000 mails in mixed scripts", inputs.mixed_mail("mixed", corpora, 30_000), ""
    yield "300 mails with attachments", mail_with_attachments("attached", corpora), ""
    yield "20 Newsgroups", corpora / "20news/train", ""
    yield "a million English lines", sms, lines
    yield "a million Cyrillic lines", cyrillic_lines("cyrillic", sms), lines
    yield (
        "a million Chinese lines",
        inputs.lines("chinese", corpora, "thucnews", MILLION, True),
        lines,
    )
    yield "a million lines, 77 classes", banking, lines
    yield "100,000 lines, 1,001 classes", many_classes("many-classes", banking), lines


def timed(command, runs, before=""):
    """The check is that the command succeeded, as nbcli fails aloud."""
    job = Job(f"{command} && echo done >&2", lambda: "done" in Path("errors").read_text(), before)
    return race([job], runs)[0]


def size_of(source):
    path = Path(source)
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


def shapes(corpora, runs):
    heading("Input", "MB", "train", "model MB", "classify --format label")
    for name, source, options in corpora_to_try(corpora):
        train = timed(f"{NBCLI} train {source} {options}", runs, "rm -f model.json")
        classify = timed(f"{NBCLI} classify {source} {options} --format label", runs)
        row(name, f"{size_of(source):.0f}", train, f"{size_of('model.json'):.0f}", classify)


def variants(corpora, runs):
    heading("20 Newsgroups", "train", "classify")
    choices = [f"--variant {name}" for name in ("multinomial", "complement", "bernoulli")]
    for options in (
        *choices,
        "--features tfidf",
        "--ngrams 2",
        "--variant multinomial --alpha auto",
    ):
        train = timed(f"{NBCLI} train {corpora}/20news/train {options}", runs, "rm -f model.json")
        row(options, train, timed(f"{NBCLI} classify {corpora}/20news/train", runs))


def commands(corpora, runs):
    mail, message = corpora / "spamassassin", splits.mails(corpora)[0]
    sms = inputs.lines("sms-labelled", corpora, "sms", MILLION, True)
    Path("some").write_text("free entry to win a prize\n" * 10_000)
    run(NBCLI, "train", mail, "--force")
    run(NBCLI, "train", sms, cyrillic_lines("cyrillic", sms), "-m", "large.json")
    features = json.loads(run(NBCLI, "inspect", "-m", "large.json", "--format", "json"))[
        "vocabulary"
    ]
    large = f"a model of {features / MILLION:.1f} million features"
    api = f"{sys.executable} -c 'import nbcli; model = nbcli.load(\"model.json\"); {{}}'"
    heading("With a model of 6,046 mails", "time")
    for name, command, before in (
        ("filter a message", f"{NBCLI} filter --strict < {message}", ""),
        (
            "the same without a cache",
            f"{NBCLI} filter --strict < {message}",
            "rm .model.json.cache",
        ),
        (
            "classify them through a pipe",
            f"cat {inputs.mailboxes('mail-1', corpora, 1)}/* | {NBCLI} classify",
            "",
        ),
        (
            "classify them through the API",
            api.format(f'list(nbcli.classify_files(model, "{mail}"))'),
            "",
        ),
        (
            "100,000 texts through the API",
            api.format('list(nbcli.classify_many(model, open("some").readlines() * 10))'),
            "",
        ),
        (
            "terminal table of 10,000 lines",
            f"FORCE_COLOR=1 {NBCLI} classify some --read-as lines --format table",
            "",
        ),
        ("explain them", f"{NBCLI} explain {mail}", ""),
        ("evaluate them", f"{NBCLI} evaluate {mail}", ""),
        ("evaluate --folds 4", f"{NBCLI} evaluate {mail} --folds 4", ""),
        ("learn them again", f"{NBCLI} learn {mail}", ""),
        ("learn them afresh", f"{NBCLI} learn {mail} -m new.json", "rm -f new.json"),
        (
            "merge two such models",
            f"{NBCLI} merge model.json model.json -m new.json --force",
            "rm -f new.json",
        ),
        (f"{large}: one message", f"{NBCLI} classify {message} -m large.json", ""),
        (
            "the same without a cache",
            f"{NBCLI} classify {message} -m large.json",
            "rm .large.json.cache",
        ),
        (
            "the same, a million lines",
            f"{NBCLI} classify {sms} --read-as lines -m large.json --format label",
            "",
        ),
        ("the same, inspect", f"{NBCLI} inspect -m large.json", ""),
    ):
        row(name, timed(command, runs, before))
    row("a line's round trip in a live pipe", f"{round_trip() * 1000:.2g} ms")


def round_trip():
    command = [NBCLI, "classify", "--read-as", "lines", "--format", "label"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as live:
        waits = []
        for _ in range(200):
            began = time.perf_counter()
            live.stdin.write(b"free entry to win a prize\n")
            assert live.stdout.readline()
            waits.append(time.perf_counter() - began)
    return statistics.median(waits)


def main():
    given = arguments(__doc__)
    require(given.corpora, splits.PATHS, ["/usr/bin/time"])
    with workplace(given.keep):
        for table in (shapes, variants, commands):
            if given.only in table.__name__:
                table(given.corpora, given.runs)


if __name__ == "__main__":
    main()
