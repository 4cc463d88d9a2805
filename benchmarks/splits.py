"""The training and test documents of each public corpus."""

import csv
import email
import hashlib
import os
import random
import re
import shutil
from pathlib import Path
from typing import NamedTuple

TEXT_SETS = {
    "SMS": "sms",
    "Banking77": "banking77",
    "RT polarity": "rt-polarity",
    "THUCNews": "thucnews",
    "R8": "r8",
    "TREC questions": "trec-questions",
}
PATHS = ["spamassassin/ham", "spamassassin/spam", "20news/train", "20news/test"]
PATHS += [f"text/{name}/{part}.csv" for name in TEXT_SETS.values() for part in ("train", "test")]


class Part(NamedTuple):
    """A folder of class folders, or a CSV file of labels and texts."""

    path: Path

    def files(self):
        return sorted(self.path.glob("*/*"))

    def labels(self):
        if self.path.is_dir():
            return [file.parent.name for file in self.files()]
        return [row["label"] for row in rows(self.path)]

    def texts(self):
        """What a script's author would give a library: a mail's raw text without its label."""
        if not self.path.is_dir():
            return [row["text"] for row in rows(self.path)]
        return [_without_giveaways(file.read_text("latin-1")) for file in self.files()]


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def mails(corpora):
    return Part(corpora / "spamassassin").files()


def fold_of(file):
    return int(hashlib.sha1(file.read_bytes()).hexdigest(), 16) % 4


def linked(name, files):
    shutil.rmtree(name, ignore_errors=True)
    for file in files:
        os.makedirs(Path(name, file.parent.name), exist_ok=True)
        Path(name, file.parent.name, file.name).symlink_to(file)
    return Part(Path(name).resolve())


def folds(corpora):
    numbers = {file: fold_of(file) for file in mails(corpora)}
    for fold in range(4):
        train = linked("train", [file for file, own in numbers.items() if own != fold])
        yield train, linked("test", [file for file, own in numbers.items() if own == fold])


def mailboxes(corpora):
    """Each mailbox's files, by arrival."""
    order = (corpora / "spamassassin-order.txt").read_text().split()
    found = {"SpamAssassin": [corpora / "spamassassin" / name for name in order]}
    for number in (1, 2, 3):
        files = Part(corpora / f"enron/enron{number}").files()
        found[f"Enron {number}"] = sorted(files, key=lambda file: file.name)
    return found


def later_mail(corpora):
    """Each split's name, its training files and its test files."""
    boxes = mailboxes(corpora)
    files = boxes.pop("SpamAssassin")
    second = [file for file in files if file.name.startswith(("easy-ham-2-", "spam-2-"))]
    first = [file for file in files if not file.name.startswith(("easy-ham-2-", "spam-2-"))]
    yield "drift", first, second
    yield "drift reversed", second, [file for file in first if not file.name.startswith("hard-")]
    yield "by arrival", files[: len(files) // 2], files[len(files) // 2 :]
    for name, own in boxes.items():
        yield name, own[: len(own) // 3], own[len(own) // 3 :]


def listed(files):
    return "".join(f"{file}\n" for file in files).encode()


def hundred_a_class(corpora):
    test = [file for file in mails(corpora) if fold_of(file) == 0]
    rest = sorted(set(mails(corpora)) - set(test))
    for seed in range(5):
        draw = random.Random(seed).sample
        chosen = [draw([f for f in rest if f.parent.name == c], 100) for c in ("ham", "spam")]
        yield linked("train", chosen[0] + chosen[1]), linked("test", test)


def all_sets(corpora):
    """Each set's name, its splits, and how many times they cover its test documents."""
    yield "SpamAssassin, 4 folds", folds(corpora), 1
    yield "SpamAssassin, 100 a class", hundred_a_class(corpora), 5
    yield "20 Newsgroups", [(Part(corpora / "20news/train"), Part(corpora / "20news/test"))], 1
    for title, name in TEXT_SETS.items():
        folder = corpora / "text" / name
        yield title, [(Part(folder / "train.csv"), Part(folder / "test.csv"))], 1


def is_plainly_encoded(file):
    message = email.message_from_bytes(file.read_bytes())
    in_base64 = "base64" in str(message["content-transfer-encoding"]).lower()
    return message.get_content_maintype() != "multipart" and not in_base64


def _without_giveaways(text):
    head, gap, body = text.partition("\n\n")
    return re.sub(r"(?im)^(newsgroups|xref|followup-to|x-spam[\w-]*):.*\n?", "", head) + gap + body
