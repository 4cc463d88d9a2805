"""Every interface on inputs that nothing was tuned to, in search of a path that is out of line."""

import base64
import random
import sys
from pathlib import Path

from benchmarks import inputs, splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, workplace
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


@inputs.once
def sheets(path, corpora, count):
    """One table of a text, a category and a number, in each format, and in two halves."""
    import pandas

    path.mkdir()
    frame = pandas.DataFrame(inputs.short_texts(corpora, "sms", count), columns=["label", "text"])
    frame = frame.assign(id=range(count), size=frame.text.str.len(), start=frame.text.str[0])
    frame.to_csv(path / "a.csv", index=False)
    frame.to_excel(path / "a.xlsx", index=False)
    frame.to_parquet(path / "a.parquet")
    frame.to_json(path / "a.json", orient="records")
    frame[::2].to_csv(path / "even.csv", index=False)
    frame[1::2].to_csv(path / "odd.csv", index=False)


def jobs(corpora, scale):
    """A name and a command. Each may use what the ones before it made."""
    mail = inputs.account(f"account-{scale}", corpora, 600 * scale)
    rows, python = sheets(f"sheets-{scale}", corpora, 5000 * scale), f"{sys.executable} -c"
    load = f'import nbcli, pandas; frame = pandas.read_csv("{rows}/a.csv")'
    Path("list").write_text("".join(f"{file}\n" for file in Path(mail).glob("cur/*")))
    yield "learn --account", f"rm -f model.json; {NBCLI} learn --account {mail}"
    yield "classify --files-from", f"{NBCLI} classify --files-from list"
    call = f'import nbcli; list(nbcli.classify_files(nbcli.load("model.json"), "{mail}"))'
    yield "classify_files in the API", f"{python} '{call}'"
    yield "nbcli-bogofilter -T -b", f"{NBCLI}-bogofilter -d . -T -b < list; [ $? -lt 3 ]"
    yield "filter one mail", f"{NBCLI} filter --strict < $(head -n 1 list)"
    yield "evaluate --hold-out", f"{NBCLI} evaluate --account {mail} --hold-out 0.25"
    yield "prune", f"cp model.json old.json; {NBCLI} prune -m old.json"
    for suffix in ("xlsx", "parquet", "json", "csv"):
        yield f"train on .{suffix}", f"rm model.json; {NBCLI} train {rows}/a.{suffix}"
    yield "classify a pipe of rows", f"cat {rows}/a.csv | {NBCLI} classify --top 2"
    yield "classify -o --fill", f"{NBCLI} classify {rows}/a.csv -o out.csv --fill"
    yield "learn a sheet again", f"{NBCLI} learn {rows}/a.csv"
    halves = [f"{NBCLI} train {rows}/{half}.csv -m {half}.json" for half in ("even", "odd")]
    yield "train halves and merge", " && ".join([*halves, f"{NBCLI} merge even.json odd.json"])
    yield "train on a frame", f"{python} '{load}; nbcli.train(frame)'"
    fitted = 'NaiveBayes().fit(frame.drop(columns="label"), frame.label)'
    estimator = (
        f'from nbcli.sklearn import NaiveBayes; {fitted}.predict(frame.drop(columns="label"))'
    )
    yield "the estimator", f"{python} '{load}; {estimator}'"


def growth(corpora, runs):
    heading("Job", "600 mails or 5,000 rows", "ten times as many", "ratio")
    small, large = ({n: timed(job, runs) for n, job in jobs(corpora, s)} for s in (1, 10))
    for name, timing in small.items():
        row(name, timing, large[name], f"{large[name].wall / timing.wall:.1f}")


def main():
    given = arguments(__doc__)
    require(given.corpora, splits.PATHS, ["/usr/bin/time"])
    with workplace(given.keep):
        for table in (shapes, growth):
            if given.only in table.__name__:
                table(given.corpora, given.runs)


if __name__ == "__main__":
    main()
