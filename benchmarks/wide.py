"""Time every interface on inputs that nothing was tuned to, to find any that is out of line."""

import base64
import random
import sys
from pathlib import Path

from benchmarks import inputs, splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, workplace
from benchmarks.timing import Job, race

MILLION = 1_000_000
ANEW = "rm -f model.json .model.json.*"
PYTHON = f"{sys.executable} -c"
SWEEP = 'import nbcli; nbcli.sweep("swept.json", account="swept")'


@inputs.once
def tiny_files(path, corpora):
    for number, (label, text) in enumerate(inputs.short_texts(corpora, "sms", 100_000)):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / str(number)).write_text(text)


@inputs.once
def mail_with_attachments(path, corpora):
    """Write 300 mails with a megabyte attached."""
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
    """Spell English in Russian letters, which gives the bytes of Russian, if not its words."""
    parts = (line.partition(" ") for line in Path(english).read_text().split("\n")[:-1])
    path.write_text(
        "".join(f"{a} {text.lower().translate(inputs.TO_CYRILLIC)}\n" for a, _, text in parts)
    )


@inputs.once
def many_classes(path, english):
    """Split each of Banking77's classes in 13 at random."""
    chance, lines = random.Random(0), Path(english).read_text().split("\n")[:100_000]
    path.write_text(
        "".join(line.replace(" ", f"{chance.randrange(13)} ", 1) + "\n" for line in lines)
    )


def corpora_to_try(corpora):
    """Yield the name, source and options of each input."""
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


def megabytes(source):
    """Return the size of a file, or of all that is in a folder."""
    path = Path(source)
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


def shapes(corpora, runs):
    heading("Input", "MB", "train", "model MB", "classify --format label")
    for name, source, options in corpora_to_try(corpora):
        train = timed(f"{NBCLI} train {source} {options}", runs, ANEW)
        classify = timed(f"{NBCLI} classify {source} {options} --format label", runs)
        row(name, f"{megabytes(source):.0f}", train, f"{megabytes('model.json'):.0f}", classify)


@inputs.once
def sheets(path, corpora, count):
    """Write a table of a text, a category and a number in each format, and in some parts."""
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
    few = frame.assign(label=frame.label.where(frame.index < 50))
    few.to_csv(path / "few.csv", index=False)
    few.to_excel(path / "few.xlsx", index=False)
    frame[["label", "text"]][:50].to_csv(path / "labelled.csv", index=False)
    (path / "unlabelled.txt").write_text("".join(f"{text}\n" for text in frame.text[50:]))
    frame[["label", "start"]].to_csv(path / "categories.csv", index=False)


@inputs.once
def account_with_new_mail(path, corpora, count):
    """Write a Maildir in which a tenth of the mail, spam included, is new in the inbox."""
    inputs.account(str(path), corpora, count)
    for file in sorted(path.glob("**/cur/*0.mail:2,S")):
        file.rename(path / "new" / file.name.partition(":")[0])


def mail_jobs(corpora, scale):
    """Yield the name and command of each job. A job may use what those before it made."""
    mail = inputs.account(f"account-{scale}", corpora, 600 * scale)
    unswept = account_with_new_mail(f"unswept-{scale}", corpora, 600 * scale)
    Path("list").write_text("".join(f"{file}\n" for file in Path(mail).glob("cur/*")))
    yield "learn --account", f"{NBCLI} learn --account {mail}", ANEW
    yield "classify --files-from", f"{NBCLI} classify --files-from list"
    call = f'import nbcli; list(nbcli.classify_files(nbcli.load("model.json"), "{mail}"))'
    yield "classify_files in the API", f"{PYTHON} '{call}'"
    yield "nbcli-bogofilter -T -b", f"{NBCLI}-bogofilter -d . -T -b < list; [ $? -lt 3 ]"
    yield "filter one mail", f"{NBCLI} filter --strict < $(head -n 1 list)"
    yield "evaluate --hold-out", f"{NBCLI} evaluate --account {mail} --hold-out 0.25"
    yield "prune", f"{NBCLI} prune -m old.json", "cp model.json old.json"
    reset = f"rm -rf swept swept.json .swept.json.*; cp -a {unswept} swept"
    swept = "-m swept.json --account swept"
    yield "sweep in the API", f"{PYTHON} '{SWEEP}'", reset
    yield "a first sweep", f"{NBCLI} sweep {swept}", reset
    yield "sweep with nothing new", f"{NBCLI} sweep {swept}"
    yield "review", f"{NBCLI} review {swept}"
    yield "review in the API", f"{PYTHON} '{SWEEP.replace('sweep', 'review')}'"


def table_jobs(corpora, scale):
    rows = sheets(f"sheets-{scale}", corpora, 5000 * scale)
    load = f'import nbcli, pandas; frame = pandas.read_csv("{rows}/a.csv")'
    for suffix in ("xlsx", "parquet", "json", "csv"):
        yield f"train on .{suffix}", f"{NBCLI} train {rows}/a.{suffix}", ANEW
    yield "classify a pipe of rows", f"cat {rows}/a.csv | {NBCLI} classify --top 2"
    yield "learn a sheet again", f"{NBCLI} learn {rows}/a.csv"
    halves = [f"{NBCLI} train {rows}/{half}.csv -m {half}.json" for half in ("even", "odd")]
    yield "train halves and merge", " && ".join([*halves, f"{NBCLI} merge even.json odd.json"])
    yield "train on a frame", f"{PYTHON} '{load}; nbcli.train(frame)'"
    fitted = 'NaiveBayes().fit(frame.drop(columns="label"), frame.label)'
    estimator = (
        f'from nbcli.sklearn import NaiveBayes; {fitted}.predict(frame.drop(columns="label"))'
    )
    yield "the estimator", f"{PYTHON} '{load}; {estimator}'"


def labelling_jobs(corpora, scale):
    """Yield the jobs of a user who has 50 labels."""
    rows = sheets(f"sheets-{scale}", corpora, 5000 * scale)
    unlabelled = f"{rows}/labelled.csv --unlabelled {rows}/unlabelled.txt"
    yield "train --unlabelled", f"{NBCLI} train {unlabelled}", ANEW
    load = f'import nbcli, pandas; frame = pandas.read_csv("{rows}/few.csv")'
    yield "train on a frame with blank rows", f"{PYTHON} '{load}; nbcli.train(frame)'"
    fit = "NaiveBayes().fit(frame.text, frame.label.astype(object).fillna(-1))"
    estimator = f"{load}; from nbcli.sklearn import NaiveBayes; {fit}"
    yield "the estimator with blank rows", f"{PYTHON} '{estimator}'"
    yield "train on a sheet with blank rows", f"{NBCLI} train {rows}/few.csv", ANEW
    yield "classify by that model", f"{NBCLI} classify {rows}/a.csv"
    for suffix in ("csv", "xlsx"):
        fill = f"{NBCLI} classify {rows}/few.{suffix} --fill -o out.{suffix}"
        yield f"--fill to .{suffix}", fill, f"rm -f out.{suffix}"
    for name, sheet in (("filled", "out.csv"), ("finished", f"{rows}/a.csv")):
        yield (
            f"learn a {name} sheet",
            f"{NBCLI} learn {sheet} -m old.json",
            "cp model.json old.json",
        )
    categories = f"{rows}/categories.csv --column start=category"
    started = f"{ANEW}; {NBCLI} train {categories}"
    yield "learn --all-rows", f"{NBCLI} learn --all-rows {categories}", started


def timings(corpora, scale, runs):
    """A job's command may be followed by another, which prepares each run and is not timed."""
    return {
        name: timed(command, runs, *before)
        for jobs in (mail_jobs, table_jobs, labelling_jobs)
        for name, command, *before in jobs(corpora, scale)
    }


def growth(corpora, runs):
    heading("Job", "600 mails or 5,000 rows", "ten times as many", "ratio")
    small, large = timings(corpora, 1, runs), timings(corpora, 10, runs)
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
