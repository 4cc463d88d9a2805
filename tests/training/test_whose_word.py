"""What the user did is believed. Where they did nothing, the folder is only if the model agrees."""

import os
import shutil
import time
from pathlib import Path

import pytest

import nbcli
from tests.support import HAM, SAMPLES, SPAM, mail, run, start, wait_until, write

FLAGGED = b"X-Nbcli-Label: spam\n"
DAY = 24 * 3600


def another(content, name):
    """Give a mail that reads like another, and is not known yet."""
    return b"Received: by %s.example\n" % name.encode() + content.rpartition(b"\nFrom ")[2]


@pytest.fixture(autouse=True)
def _account():
    for folder in ("", ".Junk", ".Archive", ".Trash"):
        for part in ("cur", "new", "tmp"):
            os.makedirs(f"Mail/{folder}/{part}")
    for label, folder in (("ham", "cur"), ("spam", ".Junk/cur")):
        for file in (SAMPLES / "corpus" / label).iterdir():
            shutil.copy(file, f"Mail/{folder}/{file.name}:2,S")
    assert cron().added == 88


def cron():
    return nbcli.learn("model.json", account="Mail")


def deliver(place, content, days_ago=0.01):
    path = write(f"Mail/{place}", content)
    os.utime(path, (time.time() - days_ago * DAY,) * 2)
    return path


def gained():
    documents = nbcli.load("model.json").documents
    return documents["ham"] - 44, documents["spam"] - 44


def pipe(label, content):
    nbcli.learn("model.json", documents=[content], label=label)
    time.sleep(0.03)  # so that what is done next has a later time


@pytest.mark.parametrize(
    ("content", "days_ago", "learned"),
    [(HAM, 6, 0), (HAM, 8, 1), (SPAM, 8, 0)],
    ids=["new good mail", "old good mail", "old spam"],
)
def test_unread_mail_is_good_after_a_week_if_the_model_leans_that_way(content, days_ago, learned):
    deliver("new/a", another(content, "a"), days_ago)
    assert cron().unread == 1 - learned
    assert gained() == (learned, 0)
    assert not cron().modified


def test_unread_mail_that_was_answered_or_flagged_counts_at_once():
    deliver("cur/a:2,F", another(SPAM, "a"))
    assert (cron().added, gained()) == (1, (1, 0))


@pytest.mark.parametrize("header", [FLAGGED, b"X-Bogosity: Spam, tests=bogofilter\n"])
def test_our_own_flag_is_believed_only_if_the_model_is_far_surer(header):
    deliver(".Junk/new/mistake", header + another(HAM, "a"))
    deliver(".Junk/new/right", header + another(SPAM, "b"))
    assert (cron().added, gained()) == (1, (0, 1))
    assert nbcli.train(account="Mail").documents == {"ham": 44, "spam": 45}
    os.rename("Mail/.Junk/new/mistake", "Mail/.Junk/cur/mistake:2,S")
    assert (cron().added, gained()) == (1, (0, 2))


def test_junk_that_we_did_not_flag_is_believed():
    deliver(".Junk/new/a", another(HAM, "a"))
    assert (cron().added, gained()) == (1, (0, 1))


def test_mail_that_is_brought_back_unread_is_a_correction():
    deliver(".Junk/new/a", FLAGGED + another(HAM, "a"))
    cron()
    os.rename("Mail/.Junk/new/a", "Mail/new/a")
    assert (cron().added, gained()) == (1, (1, 0))


def test_a_mail_programs_rule_that_files_our_flag_is_no_correction():
    deliver("new/a", FLAGGED + another(HAM, "a"))
    cron()
    os.rename("Mail/new/a", "Mail/.Junk/new/a")
    assert (cron().added, gained()) == (0, (0, 0))


@pytest.mark.parametrize("deleted", ["cur/a:2,ST", ".Trash/cur/a:2,S"])
@pytest.mark.parametrize(("content", "stays"), [(HAM, 1), (SPAM, 0)], ids=["good", "spam"])
def test_deleted_mail_stays_good_only_if_the_rest_of_the_model_agrees(content, stays, deleted):
    before = nbcli.classify(nbcli.load("model.json"), SPAM).log_scores
    deliver("cur/a:2,S", another(content, "a"))
    assert (cron().added, gained()) == (1, (1, 0))
    os.rename("Mail/cur/a:2,S", f"Mail/{deleted}")
    assert (cron().removed, gained()) == (1 - stays, (stays, 0))
    assert (nbcli.classify(nbcli.load("model.json"), SPAM).log_scores == before) != stays
    assert not cron().modified


def test_a_correction_outlasts_its_deletion():
    deliver(".Junk/cur/a:2,S", another(SPAM, "a"))
    cron()
    os.rename("Mail/.Junk/cur/a:2,S", "Mail/cur/a:2,S")
    assert cron().moved == 1
    os.rename("Mail/cur/a:2,S", "Mail/.Trash/cur/a:2,S")
    assert (cron().removed, gained()) == (0, (1, 0))


@pytest.mark.parametrize("seen_first", [True, False])
@pytest.mark.parametrize(
    ("label", "filed", "ends_as"),
    [
        ("spam", "cur/a:2,S", (0, 1)),
        ("spam", ".Archive/cur/a:2,S", (1, 0)),
        ("ham", ".Junk/cur/a:2,S", (0, 1)),
    ],
)
def test_the_users_latest_act_wins(seen_first, label, filed, ends_as):
    content = another(SPAM, "a")
    deliver("new/a", content)
    if seen_first:
        cron()
    pipe(label, content)
    os.rename("Mail/new/a", f"Mail/{filed}")
    for _ in range(2):
        cron()
        assert gained() == ends_as


def test_a_correction_holds_while_its_mail_lies_where_it_was():
    deliver(".Junk/new/a", another(HAM, "a"))
    pipe("ham", another(HAM, "a"))
    assert cron().kept_corrections == 1
    os.rename("Mail/.Junk/new/a", "Mail/.Junk/cur/a:2,S")
    assert (cron().kept_corrections, gained()) == (1, (1, 0))


def test_a_keyword_is_an_act_and_a_later_move_overrules_it():
    for folder in ("Mail", "Mail/.Junk"):
        write(f"{folder}/dovecot-keywords", "0 $NotJunk\n1 $Junk\n")
    deliver("cur/a:2,b", another(HAM, "a"))
    assert (cron().added, gained()) == (1, (0, 1))
    os.rename("Mail/cur/a:2,b", "Mail/cur/a:2,a")
    assert (cron().moved, gained()) == (1, (1, 0))
    os.rename("Mail/cur/a:2,a", "Mail/.Junk/cur/a:2,a")
    assert (cron().moved, gained()) == (1, (0, 1))
    assert not cron().modified


def test_what_an_hourly_run_cannot_read_is_an_error_and_the_rest_is_learned():
    deliver("cur/a:2,S", another(HAM, "a"))
    deliver("cur/b:2,S", b"\x1f\x8b\x08 is not what it claims")
    assert "cur/b:2,S" in run("learn", "-q", "--account", "Mail", code=1).err
    assert gained() == (1, 0)


def test_a_silent_pipe_holds_nobody_up():
    silent = start("learn", "-l", "spam")
    silent.stdin.write(mail("pills") * 20_000)  # more than a pipe holds, so it is being read
    run("learn", "-l", "ham", stdin=mail("lunch"))
    assert (silent.poll(), Path(".model.json.lock").exists()) == (None, False)
    silent.communicate()
    wait_until(lambda: gained() == (1, 1))


def test_new_mail_that_a_corpus_has_a_copy_of_was_not_brought_back():
    nbcli.learn("model.json", write("corpus/spam/a", another(SPAM, "a")).parent.parent)
    time.sleep(0.03)
    deliver("new/a", another(SPAM, "a"), days_ago=0)
    for _ in range(2):
        assert (cron().moved, gained()) == (0, (0, 1))


def test_old_unread_mail_waits_until_there_is_spam_to_set_it_against():
    deliver("../Other/cur/read:2,S", another(HAM, "a"))
    deliver("../Other/new/old", another(HAM, "b"), days_ago=9)
    for _ in range(2):
        assert nbcli.learn("other.json", account="Other").model.documents == {"ham": 1}
    deliver("../Other/.Junk/cur/spam:2,S", SPAM)
    nbcli.learn("other.json", account="Other")
    assert nbcli.learn("other.json", account="Other").model.documents == {"ham": 2, "spam": 1}


@pytest.mark.parametrize(
    ("before", "after", "ends_as"),
    [("new/a", ".Junk/new/b", (0, 1)), (".Junk/new/a", "new/b", (1, 0))],
)
def test_a_move_after_train_counts_although_the_mail_is_unread_and_written_anew(
    before, after, ends_as
):
    old = deliver(before, another(SPAM, "a"))
    nbcli.save(nbcli.train(account="Mail"), "model.json")
    assert not cron().modified
    time.sleep(0.03)
    old.unlink()
    deliver(after, another(SPAM, "a"), days_ago=0)
    assert (cron().moved, gained()) == (1, ends_as)


def test_mail_that_a_corpus_has_as_spam_is_good_once_it_is_read_in_the_inbox():
    nbcli.learn("model.json", write("corpus/spam/a", another(HAM, "a")).parent.parent)
    time.sleep(0.03)
    deliver("new/a", another(HAM, "a"), days_ago=0)
    assert cron().moved == 0
    os.rename("Mail/new/a", "Mail/cur/a:2,S")
    assert (cron().moved, gained()) == (1, (1, 0))


def test_train_does_not_quietly_believe_what_sweep_guessed():
    deliver("new/a", another(SPAM, "a"))
    nbcli.sweep("model.json", account="Mail")
    assert gained() == (0, 0)
    with pytest.raises(nbcli.ModelError, match="flagged 1 mail that you have not confirmed"):
        nbcli.save(nbcli.train(account="Mail"), "model.json")
    (moved,) = Path("Mail/.Junk").glob("*/a*")
    moved.rename("Mail/.Junk/cur/a:2,S")
    cron()
    assert nbcli.save(nbcli.train(account="Mail"), "model.json") is None
