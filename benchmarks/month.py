"""A month of mail from an empty model: delivery, hourly learning, and a user who is a day late."""

import random
import re
from collections import Counter, deque
from pathlib import Path

import nbcli
from benchmarks import harness

SURE = 0.99  # as `filter` flags mail
# For how many days each moves missed spam to Junk. After that, it is deleted.
USERS = {"always moves it": 30, "deletes it after a week": 7, "deletes it after a day": 1}


def simulate(account, mails, moving_days, days=30, runs_a_day=24):
    """How often each label was flagged. `mails` are (label, mail) in the order of arrival."""
    account, path = Path(account), f"{account}.json"
    for folder in ("", ".Junk", ".Archive"):
        for part in ("cur", "new", "tmp"):
            (account / folder / part).mkdir(parents=True)
    tally, unseen, model, runs = Counter(), deque(), None, days * runs_a_day
    for run in range(runs + runs_a_day):
        numbers = range(len(mails) * run // runs, min(len(mails) * (run + 1) // runs, len(mails)))
        arriving = [mails[number][1] for number in numbers]
        for number, flagged in zip(numbers, _flags(model, arriving), strict=True):
            label, content = mails[number]
            file = account / (".Junk" if flagged else "") / "new" / f"{number:06}.example"
            file.write_bytes(content)
            unseen.append((run + runs_a_day, file, label, flagged))
            tally[label, flagged] += 1
        rescued = []
        while unseen and unseen[0][0] <= run:
            _, file, label, flagged = unseen.popleft()
            if label == "ham":
                folder = ".Archive/cur" if flagged else "cur"
                read = file.rename(account / folder / f"{file.name}:2,S")
                rescued += [read] * flagged
            elif not flagged:
                moves = run < (moving_days + 1) * runs_a_day
                place = f".Junk/cur/{file.name}:2,S" if moves else f"cur/{file.name}:2,ST"
                file.rename(account / place)
        model = nbcli.learn(path, account=account).model
        for file in rescued:
            verdict = nbcli.classify(model, file.read_bytes())
            tally["rescued", verdict.label == "ham"] += 1
    return tally


def _flags(model, mails):
    if not (model and mails):
        return [False] * len(mails)
    verdicts = nbcli.classify_many(model, mails, min_confidence=SURE)
    return [verdict.label == "spam" for verdict in verdicts]


def month_of(corpora, count=3000):
    """Mail of each class in its order of arrival, with spam mixed in at random."""
    names = (corpora / "spamassassin-order.txt").read_text().split("\n")
    files = [corpora / "spamassassin" / name.split()[-1] for name in names if name]
    ham, spam = ([f for f in files if f.parent.name == label] for label in ("ham", "spam"))
    queues, labels = {"ham": iter(ham), "spam": iter(spam)}, ["ham", "spam"] * (count // 2)
    random.Random(0).shuffle(labels)
    return [(label, next(queues[label]).read_bytes()) for label in labels]


def main():
    given = harness.arguments(__doc__)
    harness.require(given.corpora, ["spamassassin", "spamassassin-order.txt"])
    mails = month_of(given.corpora)
    with harness.workplace(None):
        harness.heading(
            "With missed spam, the user", "spam missed", "good mail flagged", "then ham"
        )
        for habit, moving_days in USERS.items():
            if re.search(given.only, habit):
                tally = simulate(f"account{moving_days}", mails, moving_days)
                harness.row(habit, tally["spam", False], tally["ham", True], tally["rescued", True])


if __name__ == "__main__":
    main()
