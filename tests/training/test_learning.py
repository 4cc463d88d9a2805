import os
import shutil
from pathlib import Path

import pytest

import nbcli
from tests import trials
from tests.support import HAM, SAMPLES, SPAM, mail, mbox, run, saved_bytes, write

CRON = ("learn", "ham=~/Maildir", "spam=~/Maildir/.Junk")


def documents():
    return nbcli.load("model.json").documents


@pytest.fixture
def maildir():
    for folder in ("cur", "new", "tmp", ".Junk/cur", ".Junk/new"):
        os.makedirs(f"Maildir/{folder}")
    for number in range(3):
        write(f"Maildir/cur/{number}:2,S", mail("lunch " + "x" * (number + 1)))


def test_learn_starts_a_weighted_model_from_one_class():
    assert "1 added, 0 moved, 0 unchanged" in run("learn", "-l", "ham", stdin="lunch at noon").err
    done = run("classify", "-t", "lunch", "--format", "label")
    assert (nbcli.load("model.json").variant, done.out) == ("weighted", "unsure\n")
    assert "fewer than two classes" in done.err
    run("learn", "-l", "spam", stdin="free prize")
    assert run("classify", "-t", "prize", "--format", "label").out == "spam\n"


def test_a_model_started_by_learn_is_tuned_as_train_would(mail_model):
    assert nbcli.learn("model.json", SAMPLES / "corpus").model.tuning == mail_model.tuning


@pytest.mark.parametrize(
    "again",
    [
        lambda: run("filter", stdin=SPAM).stdout,
        lambda: SPAM.replace(b"\n", b"\r\n"),
        lambda: SPAM.replace(b"\n\n", b"\nStatus: RO\nContent-Length: 9\n\n", 1),
        lambda: mbox(SPAM),
    ],
)
def test_a_mail_is_recognised_again(trained, again):
    run("learn", "spam=-", stdin=SPAM)
    before = os.stat(trained)
    assert "0 added, 0 moved, 1 unchanged" in run("learn", "SPAM=-", stdin=again()).err
    assert os.stat(trained).st_ino == before.st_ino


def test_another_label_moves_a_mail(mail_model):
    wrong = nbcli.learn(mail_model, documents=[SPAM], label="ham").model
    change = nbcli.learn(wrong, documents=[SPAM], label="spam")
    right = nbcli.learn(mail_model, documents=[SPAM], label="spam").model
    assert change.moved == 1
    assert (
        saved_bytes(change.model).split(b'"learned"')[0]
        == saved_bytes(right).split(b'"learned"')[0]
    )


@pytest.mark.parametrize("message", [SPAM, HAM], ids=["new", "known"])
def test_two_labels_in_one_run_are_reported_and_left_alone(trained, message):
    before = Path(trained).read_bytes()
    write("a.eml", message)
    assert "two labels: a.eml" in run("learn", "spam=a.eml", "ham=a.eml").err
    assert Path(trained).read_bytes() == before


def test_cron_follows_moves_and_renames(maildir):
    assert "3 added" in run(*CRON).err
    os.rename("Maildir/cur/0:2,S", "Maildir/.Junk/cur/0:2,FS")
    os.rename("Maildir/cur/1:2,S", "Maildir/cur/1:2,RS")
    assert "0 added, 1 moved, 2 unchanged" in run(*CRON).err
    os.rename("Maildir/.Junk/cur/0:2,FS", "Maildir/cur/9")
    assert "1 moved" in run(*CRON).err
    assert documents() == {"ham": 3}


@pytest.mark.parametrize("seen_by_cron_first", [True, False])
def test_cron_does_not_undo_a_correction(maildir, seen_by_cron_first):
    if seen_by_cron_first:
        run(*CRON)
    run("learn", "-l", "spam", stdin=Path("Maildir/cur/0:2,S").read_bytes())
    for _ in range(2):
        assert "kept 1 correction" in run(*CRON).err
    assert documents() == {"ham": 2, "spam": 1}
    # Once it has been filed as the correction says, its folder speaks for it again.
    os.rename("Maildir/cur/0:2,S", "Maildir/.Junk/cur/0")
    run(*CRON)
    os.rename("Maildir/.Junk/cur/0", "Maildir/cur/0")
    run(*CRON)
    assert documents() == {"ham": 3}


def test_forget_reports_what_it_never_learned(trained):
    before = Path(trained).read_bytes()
    assert "never learned: stdin" in run("forget", stdin=SPAM).err
    assert Path(trained).read_bytes() == before


def test_train_counts_every_copy_and_forget_takes_them_all(textbook):
    shutil.copytree("corpus/spam", "corpus/spam/again")
    run("train", "corpus")
    assert documents() == {"ham": 2, "spam": 4}
    run("forget", "corpus", "corpus")
    assert (documents(), nbcli.load("model.json").vocabulary) == ({}, 0)
    assert run("classify", "-t", "free").out.split("\n")[1].startswith("unsure")
    for command in (("inspect",), ("explain", "-t", "free"), ("classify", "-t", "a", "-t", "b")):
        assert run(*command, "--format", "table").out


def test_a_failure_saves_nothing(textbook):
    before = Path("model.json").read_bytes()
    write("a.txt", "new words")
    assert "absent" in run("learn", "ham=a.txt", "spam=absent", code=1).err
    assert "no label" in run("learn", "a.txt", code=1).err
    assert "kept for no verdict" in run("learn", "Unsure=a.txt", code=1).err
    assert Path("model.json").read_bytes() == before


def test_tfidf_says_that_it_cannot_learn(textbook):
    run("train", "corpus", "--features", "tfidf")
    for command in (("learn", "corpus"), ("forget", "corpus"), ("merge", "model.json")):
        assert "cannot be updated exactly" in run(*command, code=1).err


def test_train_does_not_throw_corrections_away(textbook):
    run("learn", "ham=-", stdin="free lunch")
    corrected = Path("model.json").read_bytes()
    said = run("train", "corpus", code=1).err
    assert "1 correction" in said
    assert "--force" in said
    run("train", "corpus", "--force")
    assert Path("model.json.bak").read_bytes() == corrected
    run("learn", "ham=-", stdin="free lunch")
    write("corpus/ham/lunch", "free lunch")
    assert ".bak" not in run("train", "corpus").err


def test_train_says_when_it_cannot_tell_whether_corrections_survive(textbook):
    run("train", "corpus", "--variant", "multinomial")  # which keeps no documents
    run("learn", "ham=-", stdin="free lunch")
    write("corpus/ham/lunch", "free lunch")
    assert "other settings" in run("train", "corpus", "--ngrams", 2, code=1).err


def test_merge(textbook):
    run("learn", "-m", "a.json", "spam=corpus/spam")
    run("learn", "-m", "b.json", "ham=corpus/ham")
    run("merge", "a.json", "b.json", "-m", "a.json")
    assert nbcli.load("a.json").documents == {"ham": 2, "spam": 2}
    run("train", "corpus", "--variant", "bernoulli")
    assert (
        "--variant and options" in run("merge", "a.json", "model.json", "-m", "c.json", code=1).err
    )


def test_sixteen_learners_at_once(trained):
    assert trials.concurrent_learners(16) > 0


def test_killed_writers(trained):
    assert sum(trials.killed_writers(8)[:2]) == 8


@pytest.mark.parametrize("source", ["tickets.csv", "."])
def test_a_model_never_replaces_a_source_for_good(source):
    shutil.copy(SAMPLES / "tickets.csv", "tickets.csv")
    run("train", source, "-m", "tickets.csv", code=1)
    assert (
        "would replace a source" in run("train", source, "-m", "tickets.csv", "--force", code=2).err
    )
    assert Path("tickets.csv").read_bytes() == (SAMPLES / "tickets.csv").read_bytes()
