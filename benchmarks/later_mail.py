"""Filters judge mail that came after their training mail, in six splits and a daily replay."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, run, workplace

DAY = 100  # mails
BOGOFILTER = ("bogofilter", "-C", "-d", "bogofilter", "-b")
COLUMNS = ("errors", "good mail flagged", "spam not flagged", "1 − AUC")


class Nbcli:
    def __init__(self, program=NBCLI, prunes=False):
        self.program, self.prunes = program, prunes
        Path("model.json").unlink(missing_ok=True)

    def learn(self, files):
        run(self.program, "learn", splits.linked("train", files).path, "-q")
        if self.prunes:
            before = Path("model.json").stat().st_size
            run(self.program, "prune")
            self.shrinkage = Path("model.json").stat().st_size / before

    def spam_odds(self, files):
        lines = run(self.program, "classify", *files, "--format", "json").splitlines()
        scores = [json.loads(line)["log_scores"] for line in lines]
        return [own.get("spam", -1) - own.get("ham", -1) if len(own) > 1 else 0 for own in scores]


class InParts(Nbcli):
    """This filter learns its mail in several runs, which `parts` cuts it into."""

    def __init__(self, parts):
        super().__init__()
        self.parts = parts

    def learn(self, files):
        for part in self.parts(files):
            super().learn(part)


def by_the_day(files):
    return [files[first : first + DAY] for first in range(0, len(files), DAY)]


def by_class(files):
    return [[file for file in files if file.parent.name == label] for label in ("ham", "spam")]


class Bogofilter:
    def __init__(self):
        shutil.rmtree("bogofilter", ignore_errors=True)
        Path("bogofilter").mkdir()

    def learn(self, files):
        for label, switch in (("ham", "-n"), ("spam", "-s")):
            if own := [file for file in files if file.parent.name == label]:
                run(*BOGOFILTER, switch, stdin=splits.listed(own))

    def spam_odds(self, files):
        lines = run(*BOGOFILTER, "-TT", stdin=splits.listed(files), codes=(0, 1, 2)).splitlines()
        shares = np.array([float(line.split()[-1]) for line in lines]).clip(1e-300, 1 - 1e-16)
        return np.log(shares / (1 - shares)).tolist()


def figures(files, odds):
    from sklearn.metrics import roc_auc_score

    is_spam, odds = np.array([file.parent.name == "spam" for file in files]), np.array(odds)
    flagged = odds >= np.log(99)
    wrong = ((odds > 0) != is_spam, flagged & ~is_spam, ~flagged & is_spam)
    return np.array([*map(np.sum, wrong), 1 - roc_auc_score(is_spam, odds)])


def show(name, who, own, *more):
    row(name, who, *(f"{count:,.0f}" for count in own[:3]), f"{own[3]:.2%}", *more)


def six_splits(corpora, filters):
    heading("Split", "filter", *COLUMNS, "")
    for who, make in filters.items():
        found = []
        for name, train, test in splits.later_mail(corpora):
            learner = make()
            learner.learn(train)
            found.append(figures(test, learner.spam_odds(test)))
            size = f"{learner.shrinkage:.0%} of its size" if hasattr(learner, "shrinkage") else ""
            show(name, who, found[-1], size)
        show("**all six**", who, np.sum(found, axis=0) / [1, 1, 1, len(found)], "")


def daily_replay(corpora, filters):
    heading("Replayed mailbox", "filter", *COLUMNS)
    for name, files in splits.mailboxes(corpora).items():
        for who, make in filters.items():
            learner, odds = make(), []
            for day in by_the_day(files):
                odds += learner.spam_odds(day) if odds else [0] * len(day)
                learner.learn(day)
            show(name, who, figures(files, odds))


def main():
    given = arguments(
        __doc__, ("--alone", "leave out bogofilter"), ("--beside", "another nbcli's program")
    )
    paths = ["spamassassin-order.txt", "spamassassin/ham", "enron/enron1"]
    require(given.corpora, paths, [] if given.alone else ["bogofilter"], ["sklearn"])
    filters = {"nbcli": Nbcli} | ({} if given.alone else {"bogofilter": Bogofilter})
    if given.beside:
        filters["the other nbcli"] = lambda: Nbcli(given.beside)
    with workplace(given.keep):
        if re.search(given.only, "splits"):
            six_splits(given.corpora, filters)
        if re.search(given.only, "pruned"):
            six_splits(given.corpora, {"pruned": lambda: Nbcli(prunes=True)})
        if re.search(given.only, "ways"):
            ways = {"by the day": by_the_day, "ham, then spam": by_class}
            six_splits(given.corpora, {who: partial(InParts, cut) for who, cut in ways.items()})
        if re.search(given.only, "replay"):
            daily_replay(given.corpora, filters)


if __name__ == "__main__":
    main()
