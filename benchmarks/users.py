"""Five users live with a filter that learns from their account, and do less than the ideal."""

import os
import random
import re
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import nbcli
from benchmarks import harness, splits
from nbcli.mail.judging import MIN_CONFIDENCE

DAY = 24 * 3600


class User(NamedTuple):
    reads: float  # this share of the good mail in the inbox
    files_spam: bool = False  # moves missed spam to Junk
    opens_junk: bool = False  # and so brings good mail back


USERS = {
    "reads and files everything": User(1, files_spam=True, opens_junk=True),
    "reads a twentieth, files missed spam, never opens Junk": User(0.05, files_spam=True),
    "reads all good mail, leaves spam where it falls": User(1),
    "reads a twentieth, does nothing else": User(0.05),
}


def simulate(name, user, filed, arriving, a_day):
    """Count the mails of each label that were flagged, and that were not.

    `filed` and `arriving` are pairs of a label and a mail. The first lie read in their folders at
    the start. Each day brings some of the others, and `learn` runs before and after the user looks.
    """
    account, path, tally, chance = Path(name), f"{name}.json", Counter(), random.Random(0)
    for folder in ("cur", "new", "tmp", ".Junk/cur", ".Junk/new", ".Junk/tmp"):
        (account / folder).mkdir(parents=True)
    now = time.time() - 400 * DAY

    def deliver(place, mail):
        (account / place).write_bytes(mail)
        os.utime(account / place, (now, now))
        return account / place

    def learn():
        with mock.patch("nbcli.api.learning.time", time=lambda: now):
            return nbcli.learn(path, account=account).model

    for number, (label, mail) in enumerate(filed):
        deliver(f"{'.Junk/' * (label == 'spam')}cur/old{number}:2,S", mail)
    model = learn()
    for first in range(0, len(arriving), a_day):
        now, day, delivered = now + DAY, arriving[first : first + a_day], []
        mails = [mail for _, mail in day]
        verdicts = nbcli.classify_many(model, mails, min_confidence=MIN_CONFIDENCE)
        for number, (label, mail), verdict in zip(range(first, 10**9), day, verdicts, strict=False):
            flagged = verdict.label == "spam"
            tally[label, flagged] += 1
            place = f"{'.Junk/' * flagged}new/{number}"
            delivered.append((deliver(place, _stamped(mail, verdict.label)), label, flagged))
        learn()
        for file, label, flagged in delivered:
            if label == "spam" and not flagged and user.files_spam:
                file.rename(account / f".Junk/cur/{file.name}:2,")
            elif label == "ham" and (user.opens_junk if flagged else chance.random() < user.reads):
                file.rename(account / f"cur/{file.name}:2,S")
        model = learn()
    return tally


def _stamped(mail, label):
    """Put the header in that `filter` would, below any envelope line."""
    envelope = re.match(rb"(?:From .*\n)?", mail)[0]
    return envelope + f"X-Nbcli-Label: {label}\n".encode() + mail[len(envelope) :]


def main():
    given = harness.arguments(__doc__)
    harness.require(given.corpora, ["spamassassin", "spamassassin-order.txt"])
    files = splits.mailboxes(given.corpora)["SpamAssassin"]

    def mails(prefix=""):
        return [(f.parent.name, f.read_bytes()) for f in files if f.name.startswith(prefix)]

    everyday = mails("easy-ham")[:600] + mails("spam")[:400]
    runs = {"never opens newsletters or Junk": (User(0), everyday, mails("hard-ham"), 25)}
    runs |= {name: (user, mails()[:1500], mails()[1500:], 100) for name, user in USERS.items()}
    with harness.workplace(given.keep):
        harness.heading("The user", "good mail flagged", "spam missed")
        for number, (name, run) in enumerate(runs.items()):
            if re.search(given.only, name):
                tally = simulate(f"account{number}", *run)
                harness.row(name, tally["ham", True], tally["spam", False])


if __name__ == "__main__":
    main()
