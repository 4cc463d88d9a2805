"""Count errors on public test sets, through the command line, beside other classifiers."""

import json
import random
import re
import shutil
from pathlib import Path

import numpy as np

from benchmarks import splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, run, workplace

CJK = "\u3400-\u9fff"
TOKEN = rf"[{CJK}]|[^\W{CJK}]+"


def nbcli(train, test, *options):
    """Return the most probable label of each test document, and all its posteriors."""
    run(NBCLI, "train", train.path, *options)
    lines = run(NBCLI, "classify", test.path, "--format", "json").splitlines()
    shares = [json.loads(line)["posteriors"] for line in lines]
    return [max(posteriors, key=posteriors.get) for posteriors in shares], shares


def bogofilter(train, test):
    """Return each test document's spamicity."""
    shutil.rmtree("bogofilter", ignore_errors=True)
    Path("bogofilter").mkdir()
    command = ("bogofilter", "-C", "-d", "bogofilter", "-b")
    train_files, test_files = _as_mail(train, "train-mail"), _as_mail(test, "test-mail")
    for label, switch in (("ham", "-n"), ("spam", "-s")):
        files = [f for f, its in zip(train_files, train.labels(), strict=True) if its == label]
        run(*command, switch, stdin=splits.listed(files))
    lines = run(*command, "-TT", stdin=splits.listed(test_files), codes=(0, 1, 2)).splitlines()
    assert len(lines) == len(test_files)
    return np.array([float(line.split()[-1]) for line in lines])


def scikit_learn(train, test):
    """Return the predictions of two Naive Bayes pipelines, and of a linear SVM."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.naive_bayes import ComplementNB, MultinomialNB
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    pairs = {"token_pattern": TOKEN, "ngram_range": (1, 2)}
    pipelines = [
        make_pipeline(CountVectorizer(token_pattern=TOKEN), MultinomialNB()),
        make_pipeline(CountVectorizer(binary=True, **pairs), ComplementNB()),
        make_pipeline(TfidfVectorizer(sublinear_tf=True, **pairs), LinearSVC(random_state=0)),
    ]
    return [model.fit(train.texts(), train.labels()).predict(test.texts()) for model in pipelines]


def fasttext(train, test):
    def lines(part):
        return [" ".join(re.findall(TOKEN, text.lower())) + "\n" for text in part.texts()]

    labelled = [f"__label__{a} {b}" for a, b in zip(train.labels(), lines(train), strict=True)]
    random.Random(0).shuffle(labelled)
    Path("fasttext.txt").write_text("".join(labelled))
    options = ("-wordNgrams", 2, "-epoch", 50, "-lr", 1.0, "-dim", 20, "-thread", 1)
    run("fasttext", "supervised", "-input", "fasttext.txt", "-output", "fasttext", *options)
    said = run("fasttext", "predict", "fasttext.bin", "-", stdin="".join(lines(test)).encode())
    return [line.removeprefix("__label__") for line in said.decode().splitlines()]


def calibration_error(confidence, correct):
    bins = np.ceil(confidence * 15).astype(int)
    return np.abs(np.bincount(bins, confidence - correct)).sum() / len(bins)


def compare(name, pairs, repeats, with_peers):
    """Print a set's row, and return its true labels and each filter's spam probabilities."""
    truth, shares, spamicity, said = [], [], [], {}
    for train, test in pairs:
        truth += test.labels()
        labels, test_shares = nbcli(train, test)
        shares += test_shares
        found = {"nbcli": labels}
        if with_peers:
            found |= zip(("counts", "complement", "svm"), scikit_learn(train, test), strict=True)
            found["fasttext"] = fasttext(train, test)
        if with_peers and set(truth) == {"ham", "spam"}:
            scores = bogofilter(train, test)
            spamicity += scores.tolist()
            found["bogofilter"] = np.where(scores > 0.5, "spam", "ham")
        for who, labels in found.items():
            said.setdefault(who, []).extend(labels)
    truth = np.array(truth)
    errors = {who: round((truth != labels).sum() / repeats) for who, labels in said.items()}
    if with_peers:
        errors["bayes"] = min(errors["counts"], errors["complement"])
    confidence = np.array([max(posteriors.values()) for posteriors in shares])
    row(
        f"{name} ({len(truth) // repeats:,})",
        *(errors.get(who, "") for who in ("nbcli", "bogofilter", "bayes", "fasttext", "svm")),
        f"{calibration_error(confidence, truth == said['nbcli']):.2%}",
    )
    of_spam = [posteriors.get("spam") for posteriors in shares]
    return truth, {"nbcli": of_spam, "bogofilter": spamicity}


def cut_offs(truth, spam_probabilities):
    heading("4 folds: spam from 0.99, ham to 0.45", "good mail flagged", "spam passed", "unsure")
    for who, probabilities in spam_probabilities.items():
        if probabilities:
            spam, ham = np.array(probabilities) >= 0.99, np.array(probabilities) <= 0.45
            flagged, passed = (spam & (truth == "ham")).sum(), (ham & (truth == "spam")).sum()
            row(who, flagged, passed, (~spam & ~ham).sum())


def padding(corpora):
    """Pad fold 0's spam with 500 words of news, film reviews or newsgroup posts."""
    train, test = next(splits.folds(corpora))
    spams = [f for f in test.files() if f.parent.name == "spam" and splits.is_plainly_encoded(f)]
    posts = splits.Part(corpora / "20news/test").texts()
    proses = {
        "news": splits.Part(corpora / "text/r8/test.csv").texts(),
        "film reviews": splits.Part(corpora / "text/rt-polarity/test.csv").texts(),
        "newsgroup posts": [post.partition("\n\n")[2] for post in posts],
    }
    run(NBCLI, "train", train.path)
    heading(f"{len(spams)} spams padded with", "missed, padding before", "missed, padding after")
    for name, texts in proses.items():
        words, missed = " ".join(texts).encode("ascii", "ignore").split(), []
        for before in (True, False):
            shutil.rmtree("padded", ignore_errors=True)
            Path("padded").mkdir()
            for number, file in enumerate(spams):
                start = random.Random(number).randrange(len(words) - 500)
                prose = b" ".join(words[start : start + 500])
                head, _, body = file.read_bytes().partition(b"\n\n")
                parts = (head, prose, body) if before else (head, body, prose)
                Path("padded", file.name).write_bytes(b"\n\n".join(parts))
            labels = run(NBCLI, "classify", "padded", "--format", "label").split()
            missed.append(len(spams) - labels.count(b"spam"))
        row(name, *(f"{count} ({count / len(spams):.1%})" for count in missed))


def published(corpora):
    """Set textbook variants against figures that others have published."""
    heading("Textbook model", "accuracy", "published")
    reviews = [corpora / "text/rt-polarity" / name for name in ("train.csv", "test.csv")]
    binary = ("--folds", 10, "--variant", "multinomial", "--features", "binary")
    for name, options, theirs in (
        (
            "wine, Gaussian, 5 folds",
            (corpora / "tabular/wine.csv", "--folds", 5, "--variant", "gaussian"),
            "0.966",
        ),
        ("RT polarity, words, 10 folds", (*reviews, *binary), "0.779"),
        ("RT polarity, words and pairs", (*reviews, *binary, "--ngrams", 2), "0.790"),
    ):
        result = json.loads(run(NBCLI, "evaluate", *options, "--format", "json"))
        row(name, f"{result['accuracy']:.3f}", theirs)


def _as_mail(part, folder):
    if part.path.is_dir():
        return part.files()
    Path(folder).mkdir(exist_ok=True)
    files = [Path(folder, str(number)) for number in range(len(part.labels()))]
    for file, text in zip(files, part.texts(), strict=True):
        file.write_text(f"Content-Type: text/plain; charset=utf-8\n\n{text}\n")
    return files


def main():
    given = arguments(__doc__, ("--alone", "leave out the other classifiers"))
    peers = ((), ()) if given.alone else (("bogofilter", "fasttext"), ("sklearn",))
    require(given.corpora, [*splits.PATHS, "tabular/wine.csv"], *peers)
    with workplace(given.keep):
        others = ("bogofilter", "scikit-learn NB", "fastText", "linear SVM")
        heading("Errors (test size)", "nbcli", *others, "nbcli's calibration error")
        results = {
            name: compare(name, pairs, repeats, not given.alone)
            for name, pairs, repeats in splits.all_sets(given.corpora)
            if re.search(given.only, name)
        }
        if "SpamAssassin, 4 folds" in results:
            cut_offs(*results["SpamAssassin, 4 folds"])
        for extra in (padding, published):
            if re.search(given.only, extra.__name__):
                extra(given.corpora)


if __name__ == "__main__":
    main()
