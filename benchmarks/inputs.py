"""Large inputs made from the public corpora. Each is made once, in the current folder."""

import csv
import random
import re
from collections import Counter
from functools import wraps
from pathlib import Path

from benchmarks import splits

ENVELOPE = b"From MAILER-DAEMON Thu Jan  1 00:00:00 2004\n"
_WORD = re.compile(rb"(?<= )[a-z]{5,}(?= )")


def once(make):
    """`make(path, ...)` runs only if the path is not there yet."""

    @wraps(make)
    def made(name, *arguments):
        if not Path(name).exists():
            make(Path(f"{name}.part"), *arguments)
            Path(f"{name}.part").rename(name)
        return name

    return made


def suffix(number):
    """Letters that set one copy's rare words apart from another's."""
    return "".join(chr(ord("a") + int(digit)) for digit in str(number)).encode() if number else b""


def varied(texts, copies):
    """Copies of some texts in which the rare words differ, so that the vocabulary grows too."""
    counts = Counter(word for text in texts for word in _WORD.findall(text))
    marked = [_WORD.sub(lambda w: w[0] + b"\0\1" * (counts[w[0]] <= 3), text) for text in texts]
    for copy in range(copies):
        yield from (text.replace(b"\0\1", suffix(copy)) for text in marked)


def in_mbox(message):
    body = re.sub(rb"\AFrom .*\n", b"", message)
    return ENVELOPE + re.sub(rb"(?m)^From ", b">From ", body).rstrip(b"\n") + b"\n\n"


@once
def mailboxes(path, corpora, copies):
    """A folder that holds ham.mbox and spam.mbox."""
    path.mkdir(exist_ok=True)
    for label in ("ham", "spam"):
        files = sorted((corpora / "spamassassin" / label).iterdir())
        with open(path / f"{label}.mbox", "wb") as mbox:
            mbox.writelines(varied([in_mbox(file.read_bytes()) for file in files], copies))


def short_texts(corpora, name, count):
    """Labels and texts from a set's training half, repeated up to `count`."""
    rows = splits.rows(corpora / "text" / name / "train.csv")
    random.Random(0).shuffle(rows)
    texts = varied([" ".join(row["text"].split()).encode() for row in rows], count // len(rows) + 1)
    return [(rows[n % len(rows)]["label"], next(texts).decode()) for n in range(count)]


@once
def lines(path, corpora, name, count, labelled):
    pattern = "__label__{} {}\n" if labelled else "{1}\n"
    path.write_text("".join(pattern.format(*pair) for pair in short_texts(corpora, name, count)))


@once
def text_table(path, corpora, name, count):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *short_texts(corpora, name, count)])


@once
def number_table(path, count):
    """Ten measurements of three classes."""
    chance = random.Random(0)
    with open(path, "w") as file:
        file.write(",".join([*(f"x{column}" for column in range(10)), "label"]) + "\n")
        for _ in range(count):
            label = chance.randrange(3)
            cells = [f"{chance.gauss(label * column / 5, 1 + column):.4f}" for column in range(10)]
            file.write(",".join([*cells, "abc"[label]]) + "\n")
