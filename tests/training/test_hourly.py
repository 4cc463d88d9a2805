"""An hourly `learn` reads only what is new, and comes to what reading everything would."""

import os
import random
import shutil
import time
from pathlib import Path

import pytest

import nbcli
from benchmarks.users import USERS, simulate
from nbcli.read import tasks
from nbcli.store import register
from tests.support import HAM, SAMPLES, generated_texts, mail, mbox, run, write

REGISTER = Path(".model.json.register")
AN_HOUR_AGO = (time.time() - 3600,) * 2


def letters(count, seed=0):
    texts, labels = generated_texts(count, 2, seed)
    return [
        (("ham", "spam")[label == "class01"], mail(text, f"Message-ID: <{seed}.{n}@example.com>\n"))
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]


def deliver(path, content):
    os.utime(write(path, content), AN_HOUR_AGO)


@pytest.fixture
def account():
    for number, (label, content) in enumerate(letters(30)):
        deliver(f"Mail/{'.Junk/' * (label == 'spam')}cur/{number}:2,S", content)
    os.mkdir("Mail/new")
    write("old.mbox", mbox(*(content for _, content in letters(10, seed=1))))


@pytest.fixture
def cron(monkeypatch):
    """Runs `learn`, and gives the change and how many documents it read."""
    read, read_document = [], tasks.read_document
    monkeypatch.setattr(tasks, "read_document", lambda *a: read.append(a) or read_document(*a))

    def learn(path="model.json", **options):
        read.clear()
        return nbcli.learn(path, "ham=old.mbox", account="Mail", **options), len(read)

    return learn


def test_only_what_is_new_is_read(account, cron):
    assert cron()[0].added == 40
    written = [os.stat(path).st_ino for path in ("model.json", REGISTER)]
    change, read = cron()
    assert (change.unchanged, change.modified, read) == (40, False, 0)
    assert [os.stat(path).st_ino for path in ("model.json", REGISTER)] == written
    assert REGISTER.stat().st_mode & 0o077 == 0

    os.rename("Mail/cur/0:2,S", "Mail/cur/0:2,RS")
    os.rename("Mail/cur/2:2,S", "Mail/.Junk/cur/2:2,S")
    write("old.mbox", mbox(mail("put in front")) + Path("old.mbox").read_bytes())
    change, read = cron()
    assert (change.added, change.moved, change.unchanged, read) == (1, 1, 39, 3)
    assert cron()[1] == 0


def test_unread_mail_is_moved_but_not_added_nor_opened_again(account, cron):
    deliver("Mail/.Junk/cur/mistaken:2,", mail("an invoice"))
    deliver("Mail/new/fresh", mail("lunch today"))
    deliver("Mail/new/corrected", mail("cheap pills"))
    write("old.mbox", mbox(mail("left for later", "Status: O\n")))
    cron()
    nbcli.learn("model.json", "spam=Mail/new/corrected")
    os.rename("Mail/.Junk/cur/mistaken:2,", "Mail/cur/mistaken:2,")
    change, _ = cron()
    assert (change.added, change.moved, change.unread, change.kept_corrections) == (0, 1, 2, 1)
    nbcli.forget("model.json", "Mail/new/corrected")
    cron()
    change, read = cron()
    assert (change.modified, change.unread, read) == (False, 3, 0)
    os.rename("Mail/new/fresh", "Mail/cur/fresh:2,S")
    change, read = cron()
    assert (change.added, change.unread, read) == (1, 2, 1)


def test_other_ways_of_reading_start_afresh(account, cron, monkeypatch):
    cron()
    assert cron(encoding="cp1252")[1] == 40
    monkeypatch.setattr(register, "__version__", "another")
    assert cron(encoding="cp1252")[1] == 40


def test_the_register_never_changes_a_result(account, cron):
    chance = random.Random(0)

    def rewrite(path):
        deliver(path, path.read_bytes().replace(b"greetings", b"greetingz"))

    def damage(_):
        content = bytearray(REGISTER.read_bytes())
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        REGISTER.write_bytes(content)

    deeds = [
        rewrite,
        damage,
        lambda path: path.rename(f"{path}F"),
        lambda path: path.rename(str(path).removesuffix("S")),
        lambda path: path.rename(f"Mail/.Junk/cur/{path.name}"),
        lambda path: os.link(path, f"Mail/.Junk/cur/copy{chance.random()}:2,"),
        lambda path: nbcli.forget("model.json", path),
        lambda path: nbcli.learn("model.json", path, label="spam"),
        lambda path: nbcli.prune("model.json"),
        lambda path: REGISTER.write_bytes(b"\x92"),
    ]
    cron()
    for deed in deeds * 3:
        deed(chance.choice(sorted(Path("Mail/cur").iterdir())))
        shutil.copy("model.json", "plain.json")
        Path(".plain.json.register").unlink(missing_ok=True)
        (ours, _), (plain, _) = cron(), cron("plain.json")
        assert ours._replace(model=0) == plain._replace(model=0)
        assert Path("model.json").read_bytes() == Path("plain.json").read_bytes()


def test_a_new_class_is_said_even_when_quiet(trained):
    assert run("learn", "-q", "-l", "Spam", stdin=mail("one")).err == ""
    said = run("learn", "-q", "-l", "junk", stdin=mail("two")).err
    assert "new class: junk, beside ham, spam" in said
    assert run("learn", "-q", "-l", "junk", stdin=mail("three")).err == ""


def test_a_correction_that_does_not_take_says_how_it_scores():
    twins = [b"Message-ID: <%d@example.com>\n%s" % (n, HAM) for n in range(30)]
    model = nbcli.learn(nbcli.train(SAMPLES / "corpus", variant="multinomial"), documents=[
        twin + b"\nps" * n for n, twin in enumerate(twins, 1)
    ], label="ham").model  # fmt: skip
    nbcli.save(model, "model.json")
    run("learn", "-l", "spam", stdin=HAM)
    said = run("learn", "-l", "spam", stdin=HAM).err
    assert "1 unchanged" in said
    assert "stdin is learned, but still scores as ham at " in said


@pytest.mark.parametrize("user", USERS.values(), ids=USERS)
def test_ten_days_of_mail(user):
    mails = letters(300)
    tally = simulate("Mail", user, mails[:150], mails[150:], 15)
    assert tally["ham", True] <= 1
    assert tally["spam", True] > 0
    assert nbcli.load("Mail.json").documents["ham"] > sum(
        label == "ham" for label, _ in mails[:150]
    )
