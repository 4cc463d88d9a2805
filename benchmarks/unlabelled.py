"""Accuracy from a few labels, with and without the documents that have none."""

import csv
import random
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

import nbcli
from benchmarks import splits
from benchmarks.accuracy import TOKEN
from benchmarks.harness import NBCLI, arguments, heading, require, row, workplace
from benchmarks.timing import Job, race, said

DOCUMENTS, DRAWS, SURE = 5000, 3, 0.9
AT_RANDOM = [("SMS", 20), ("RT polarity", 20), ("Banking77", 231), ("Banking77", 770)]
AT_RANDOM += [("R8", 24), ("R8", 80), ("TREC questions", 20), ("TREC questions", 60)]
AT_RANDOM += [("THUCNews", 30), ("THUCNews", 100), ("20 Newsgroups", 60), ("20 Newsgroups", 200)]
SKEWED = [("SMS", 10), ("SMS", 40), ("R8", 24), ("R8", 80)]
WITH_STRAYS = [("Banking77", 186), ("THUCNews", 24), ("THUCNews", 80), ("20 Newsgroups", 160)]
MANY = [("SMS", 500), ("RT polarity", 500), ("R8", 400), ("R8", 1500), ("TREC questions", 400)]
MANY += [("TREC questions", 1500), ("THUCNews", 1500), ("Banking77", 2000)]


class Example(NamedTuple):
    label: str
    document: str | bytes  # as nbcli is given it
    text: str  # as scikit-learn is


def examples_of(corpora, name):
    if name == "20 Newsgroups":
        part = splits.Part(corpora / "20news/train")
        documents = [file.read_bytes() for file in part.files()]
    else:
        part = splits.Part(corpora / "text" / splits.TEXT_SETS[name] / "train.csv")
        documents = part.texts()
    examples = list(map(Example, part.labels(), documents, part.texts()))
    return random.Random(0).sample(examples, min(DOCUMENTS, len(examples)))


def at_random(examples, count):
    """Split shuffled examples into the labelled ones, the pool, and those to test on."""
    while len({example.label for example in examples[:count]}) < 2:
        examples = [*examples[1:], examples[0]]
    return examples[:count], examples[count:], examples[count:]


def evenly(examples, count):
    each, taken = count // len({example.label for example in examples}), Counter()
    labelled, rest = [], []
    for example in examples:
        taken[example.label] += 1
        (labelled if taken[example.label] <= each else rest).append(example)
    return labelled, rest, rest


def least_sure_first(examples, count):
    labelled, rest, _ = at_random(examples, 10)
    while len(labelled) < count:
        _, confidence = answers(labelled, rest, rest)
        rest = [rest[place] for place in confidence.argsort(kind="stable")]
        step = min(20, count - len(labelled))
        labelled, rest = labelled + rest[:step], rest[step:]
    return labelled, rest, rest


def with_strays(examples, count):
    """A fifth of the classes get no label, and their documents stay in the pool."""
    labels = list(dict.fromkeys(example.label for example in examples))
    unknown = labels[: len(labels) // 5]
    labelled, rest, _ = at_random([e for e in examples if e.label not in unknown], count)
    return labelled, rest + [e for e in examples if e.label in unknown], rest


def answers(labelled, pool, test):
    """Return whether nbcli's likeliest label for each test example is right, and its confidence."""
    documents = [example.document for example in labelled + pool]
    labels = [example.label for example in labelled] + [None] * len(pool)
    model = nbcli.train_texts(documents, labels, variant="weighted")
    predictions = list(nbcli.classify_many(model, [example.document for example in test]))
    best = np.array([max(p.log_scores, key=p.log_scores.get) for p in predictions])
    return best == [e.label for e in test], np.array([p.confidence for p in predictions])


def self_training(labelled, pool, test):
    """Return whether each answer is right. This set-up was the best of five."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline
    from sklearn.semi_supervised import SelfTrainingClassifier

    names, numbers = np.unique([example.label for example in labelled], return_inverse=True)
    pipeline = make_pipeline(
        TfidfVectorizer(token_pattern=TOKEN, sublinear_tf=True, min_df=2),
        SelfTrainingClassifier(MultinomialNB(alpha=0.01, fit_prior=False)),
    )
    pipeline.fit([example.text for example in labelled + pool], [*numbers, *[-1] * len(pool)])
    return names[pipeline.predict([e.text for e in test])] == [e.label for e in test]


def compare(corpora, title, split, settings):
    heading(title, "labels", "labels alone", "with the pool", "self-training", "sure", "and right")
    table = []
    for name, count in settings:
        examples, draws = examples_of(corpora, name), []
        for seed in range(DRAWS):
            labelled, pool, test = split(random.Random(seed).sample(examples, len(examples)), count)
            right, confidence = answers(labelled, pool, test)
            alone, peer = answers(labelled, [], test)[0], self_training(labelled, pool, test)
            sure = confidence >= SURE
            draws.append(np.mean([alone, right, peer, sure, sure & right], axis=1))
        table.append(np.mean(draws, axis=0))
        row(name, count, *cells(*table[-1]))
    row("mean", "", *cells(*np.mean(table, axis=0)))


def cells(alone, taught, peer, sure, sure_and_right):
    right = f"{sure_and_right / sure:.0%}" if sure else ""
    return f"{alone:.3f}", f"{taught:.3f}", f"{peer:.3f}", f"{sure:.0%}", right


def a_million_rows(corpora, runs):
    """Time `train` on the same rows with all their labels, and with fifty."""
    rows, draw = splits.rows(corpora / "text/sms/train.csv"), random.Random(0)
    with open("all.csv", "w", newline="") as every, open("fifty.csv", "w", newline="") as few:
        whole, sparse = csv.writer(every), csv.writer(few)
        for writer in (whole, sparse):
            writer.writerow(["label", "text"])
        for number, picked in enumerate(draw.choices(rows, k=1_000_000)):
            text = f"{picked['text']} ref{draw.randrange(200_000)}"
            whole.writerow([picked["label"], text])
            sparse.writerow([picked["label"] if number < 50 else "", text])
    jobs = [Job(f"{NBCLI} train all.csv", said("1,000,000"))]
    jobs += [Job(f"{NBCLI} train fifty.csv", said("without labels"))]
    heading("a million rows", "all labelled", "fifty labelled")
    row("train", *race(jobs, runs))


def main():
    options = arguments(__doc__)
    require(options.corpora, splits.PATHS[2:], modules=["sklearn"])
    with workplace(options.keep):
        for title, split, settings in (
            ("at random", at_random, AT_RANDOM),
            ("evenly", evenly, SKEWED),
            ("least sure first", least_sure_first, [("SMS", 30), ("R8", 30), ("R8", 70)]),
            ("a fifth of no class", with_strays, WITH_STRAYS),
            ("many labels", at_random, MANY),
        ):
            if re.search(options.only, title):
                compare(options.corpora, title, split, settings)
        if re.search(options.only, "a million rows"):
            a_million_rows(options.corpora, options.runs)


if __name__ == "__main__":
    main()
