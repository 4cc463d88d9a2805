"""The loop of fill, correct and learn, on ten classes of Banking77 beside three random columns."""

import csv
import random
import statistics
import sys
from collections import defaultdict

import nbcli
from benchmarks.harness import arguments, heading, require, row, run, workplace

CLASSES, CORRECTED, ROUNDS = 10, 20, 6
GUESS = "nbcli_guess"


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0], *(cells.values() for cells in rows)])
    return path


def tickets(path, classes, chance):
    found = [cells for cells in read(path) if cells["label"] in classes]
    chance.shuffle(found)
    return [
        {
            "Ticket": f"T-{number:04}",
            "Channel": chance.choice(["email", "chat", "phone", "web"]),
            "Agent": f"agent {chance.choice('ABCDEFGH')}",
            "Minutes": chance.randint(1, 60),
            "Message": cells["text"],
            "Category": cells["label"],
        }
        for number, cells in enumerate(found)
    ]


def score(model):
    """Return the share of the test tickets that it gets right, and its mean confidence."""
    verdicts = list(nbcli.classify_files(model, "test.csv"))
    pairs = zip(verdicts, read("test.csv"), strict=True)
    right = statistics.mean(verdict.label == cells["Category"] for verdict, cells in pairs)
    return right, statistics.mean(verdict.confidence for verdict in verdicts)


def loop(folder, seed):
    """Give the figures of each round. The first labels are one ticket of each class."""
    chance = random.Random(seed)
    classes = chance.sample(
        sorted({cells["label"] for cells in read(folder / "test.csv")}), CLASSES
    )
    write("test.csv", tickets(folder / "test.csv", classes, chance))
    sheet = tickets(folder / "train.csv", classes, chance)
    truth = [cells["Category"] for cells in sheet]
    confirmed = {truth.index(label) for label in classes}
    write("sheet.csv", [c if n in confirmed else c | {"Category": ""} for n, c in enumerate(sheet)])
    program = [sys.executable, "-m", "nbcli"]
    run(*program, "train", "sheet.csv", "--force")
    for number in range(ROUNDS):
        if number:
            run(*program, "classify", "sheet.csv", "--fill", "-o", "sheet.csv")
            rows = read("sheet.csv")
            left = [n for n in range(len(rows)) if n not in confirmed]
            for n in sorted(left, key=lambda n: float(rows[n]["confidence"]))[:CORRECTED]:
                agrees = rows[n][GUESS] == truth[n]
                rows[n][GUESS if agrees else "Category"] = "" if agrees else truth[n]
                confirmed.add(n)
            run(*program, "learn", write("sheet.csv", rows))
        model = nbcli.load("model.json")
        assert sum(model.documents.values()) == len(confirmed)
        write("alone.csv", [sheet[n] for n in sorted(confirmed)])
        write(
            "blanks.csv",
            [c if n in confirmed else c | {"Category": ""} for n, c in enumerate(sheet)],
        )
        others = [
            nbcli.train(path, **options)
            for options in ({}, {"text_columns": ["Message"]})
            for path in ("blanks.csv", "alone.csv")
        ]
        yield len(confirmed), [*score(model), *(score(other)[0] for other in others)]


def main():
    given = arguments(__doc__)
    require(given.corpora, ["text/banking77"])
    figures = defaultdict(list)
    with workplace(given.keep):
        for seed in range(given.runs):
            for labels, found in loop(given.corpora / "text/banking77", seed):
                figures[labels].append(found)
    trained = ["train", "without the blank rows", "text alone", "without the blank rows"]
    heading("Labels", "the loop: right", "claimed", *trained)
    for labels, found in figures.items():
        row(labels, *(f"{statistics.mean(column):.1%}" for column in zip(*found, strict=True)))


if __name__ == "__main__":
    main()
