"""`sweep` moves new spam and nothing else, and `review` shows what it did."""

import errno
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest
from rich.cells import cell_len

import nbcli
from tests.imap.dovecot import BARE, LOGIN, PASSWORD, WITHOUT_MOVE
from tests.imap.mailboxes import SEEN, Maildir, corpus, like
from tests.imap.servers import Gmail
from tests.support import mbox, needs, objects, on_terminal, run, saved_bytes, write

pytestmark = pytest.mark.usefixtures("trained")


def sweep(account, model="model.json", **options):
    """Return the subjects of the mails that were moved."""
    swept = nbcli.sweep(model, account=account.url, password_command=LOGIN[1], **options)
    return sorted(mail.subject for mail in swept.moved)


def test_only_new_untouched_spam_is_moved(new_account):
    account = new_account("Junk", "Lists")
    account.deliver("INBOX", like("spam", "fresh"), like("ham", "good"))
    account.deliver("INBOX", like("spam", "recent"), days_ago=6)
    account.deliver("INBOX", like("spam", "old"), days_ago=8)
    account.deliver("INBOX", like("spam", "deleted"), flags=["\\Deleted"])
    account.deliver("Lists", like("spam", "filed"))
    before, model = account.contents(), Path("model.json").read_bytes()
    assert sweep(account, dry_run=True) == ["fresh", "recent"]
    assert (account.contents(), Path("model.json").read_bytes()) == (before, model)
    assert sweep(account) == ["fresh", "recent"]
    after = [re.sub("(fresh|recent) INBOX", r"\1 Junk", line) for line in before]
    assert (account.contents(), sweep(account), account.contents()) == (after, [], after)


@pytest.mark.parametrize("flag", ["\\Seen", "\\Flagged", "\\Answered"])
def test_mail_that_the_user_has_touched_stays(new_account, flag):
    account = new_account("Junk")
    account.deliver("INBOX", like("spam", "touched"), flags=[flag])
    assert sweep(account, min_confidence=0) == []


@pytest.mark.parametrize("runs_between", [0, 1])
def test_a_mail_that_is_brought_back_is_a_correction(new_account, runs_between):
    account = new_account("Junk")
    account.deliver("INBOX", like("spam", "wanted"))
    assert [sweep(account) for _ in range(1 + runs_between)][:1] == [["wanted"]]
    account.move("Junk", "wanted", "INBOX")
    assert [sweep(account, min_confidence=0.5) for _ in range(2)] == [[], []]
    assert account.contents() == ["wanted INBOX"]
    assert nbcli.load("model.json").documents == {"ham": 45, "spam": 44}


def test_a_model_of_a_few_mails_does_not_fight_either():
    account = Maildir("Junk")
    account.deliver("INBOX", *corpus("ham")[:3], flags=SEEN)
    account.deliver("Junk", *corpus("spam")[:3])
    account.deliver("INBOX", like("spam", "wanted"))
    assert sweep(account, "few.json", min_confidence=0.5) == ["wanted"]
    account.move("Junk", "wanted", "INBOX")
    assert sweep(account, "few.json", min_confidence=0) == []
    assert nbcli.review("few.json", account="Maildir")[1:] == (1, 1, 0)


def test_of_two_equal_mails_one_may_be_brought_back():
    account = Maildir("Junk")
    account.deliver("INBOX", like("spam", "twin"), like("spam", "twin"))
    assert sweep(account) == ["twin", "twin"]
    twin = max(Path("Maildir/.Junk/new").iterdir())
    twin.rename(f"Maildir/new/{twin.name}")
    account.deliver("INBOX", like("spam", "twin").replace(b"054A1768", b"99C0FFEE"))  # sent again
    assert (sweep(account), account.contents()) == (["twin"], ["twin INBOX", *["twin Junk"] * 2])


def test_the_one_line_from_an_empty_model(new_account):
    account = new_account("Junk")
    cron = ("sweep", "-m", "~/mail.json", "--account", account.url, *LOGIN)
    assert run(*cron, "-q").err == ""
    account.deliver("INBOX", *corpus("ham"), flags=SEEN)
    account.deliver("Junk", *corpus("spam"))
    account.deliver("INBOX", like("spam", "first"))
    [listed] = objects(*cron, "--dry-run")
    assert (listed["subject"], os.path.exists("mail.json")) == ("first", False)
    done = run(*cron, "-q")
    assert (done.out, done.err, "first Junk" in account.contents()) == ("", "", True)


def test_with_no_junk_folder_it_learns_and_says_so(new_account):
    account = new_account("Archive", "Archive.Junk")
    account.deliver("INBOX", like("spam", "stays"))
    account.deliver("Archive", like("ham", "kept"), flags=SEEN)
    assert "no junk folder" in run("sweep", "-q", "--account", account.url, *LOGIN, code=1).err
    assert account.contents() == ["kept Archive \\Seen", "stays INBOX"]
    assert nbcli.load("model.json").documents["ham"] == 45


def test_an_mbox_is_never_rewritten():
    write("Mail/Junk", "")
    inbox = write("Mail/Inbox", content := mbox(like("spam", "stays")))
    assert "by IMAP" in run("sweep", "--account", "Mail", code=1).err
    assert inbox.read_bytes() == content


def test_each_of_several_accounts_has_its_own_junk():
    home, work = Maildir("Spam", url="Mail/home"), Maildir("Junk", "Spam", url="Mail/work")
    home.deliver("INBOX", like("spam", "one"))
    work.deliver("INBOX", like("spam", "two"))
    assert len(nbcli.sweep("model.json", account="Mail").moved) == 2
    assert home.contents() + work.contents() == ["one Spam", "two Junk"]


def test_a_moved_file_keeps_its_keywords_and_replaces_nothing():
    account = Maildir("Junk")
    write("Maildir/dovecot-keywords", "0 $Label1\n1 NonJunk\n")
    write("Maildir/.Junk/dovecot-keywords", "0 $NotJunk\n1 $Label1\n")
    write("Maildir/cur/7.host,U=3,S=9:2,ab", like("spam", "new"))
    write("Maildir/.Junk/cur/7.host,U=1:2,S", like("spam", "older"))
    assert sweep(account) == ["new"]
    assert account.contents() == ["new Junk", "older Junk \\Seen"]
    [name] = set(os.listdir("Maildir/.Junk/cur")) - {"7.host,U=1:2,S"}
    assert name.endswith(".7.host,S=9:2,bc")
    assert Path("Maildir/.Junk/dovecot-keywords").read_text().endswith("\n2 NonJunk\n")


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"store": "mdbox"}, []),
        ({"capabilities": WITHOUT_MOVE}, []),
        ({"capabilities": BARE}, ["spam INBOX $Label1 \\Deleted"] * 2),
    ],
    ids=["dbox", "without MOVE", "without UIDPLUS"],
)
def test_other_servers(dovecot, monkeypatch, settings, left):
    account = dovecot(**settings).account("Junk", "Rubbish", "Sent")
    account.deliver("Sent", like("spam", "spam"))  # an equal mail that is no copy of ours
    monkeypatch.setenv("SSL_CERT_FILE", account.server.authority)
    account.url = account.tls_url
    account.deliver("INBOX", like("spam", "spam"), like("spam", "spam"), flags=["$Label1"])
    account.deliver("INBOX", like("ham", "binned"), flags=["\\Deleted"])
    assert [sweep(account), sweep(account)] == [["spam", "spam"], []]
    moved = ["spam Rubbish $Label1"] * 2
    assert account.contents() == ["binned INBOX \\Deleted", *left, *moved, "spam Sent"]


def test_gmail():
    with Gmail() as gmail:
        gmail.deliver(like("spam", "spam"), "INBOX", "Work", seen=False)
        gmail.deliver(like("ham", "good"), "INBOX", seen=False)
        [spam, _], token = gmail.mails, f"echo {gmail.TOKEN}"
        assert sweep(gmail, token_command=token) == ["spam"]
        assert list(spam["uids"]) == [gmail.SPAM]
        gmail.label(spam, "INBOX")
        assert sweep(gmail, token_command=token) == []
    assert nbcli.load("model.json").documents == {"ham": 45, "spam": 44}


def test_a_month_by_imap_is_as_in_a_maildir(dovecot, monkeypatch):
    def month(account, model):
        chance, moves, today = random.Random(0), [], real_time() - 30 * 86400
        mails = [(label, mail) for label in ("ham", "spam") for mail in corpus(label)]
        mails += [(label, like(label, word)) for label in ("ham", "spam") for word in "abcdefgh"]
        chance.shuffle(mails)
        for day in range(30):
            monkeypatch.setattr(time, "time", lambda day=day: today + day * 86400)
            arrivals = []
            for number in range(day, len(mails), 30):
                label, mail = mails[number]
                arrivals.append((label, subject := f"n{number}x"))
                mail = mail.replace(b"Subject: ", f"Subject: {subject} ".encode(), 1)
                account.deliver("INBOX", mail, days_ago=0.01)
            moves.append(sweep(account, model, min_confidence=0.9))
            for label, subject in arrivals:
                habit = chance.random()
                if label == "spam":
                    account.move("INBOX", subject, "Junk" if habit < 0.8 else "Trash")
                else:
                    account.move("Junk", subject, "INBOX")
                    account.flag("INBOX", subject, *SEEN * (habit < 0.7))
                    account.move("INBOX", subject, "Archive") if habit < 0.3 else None
        monkeypatch.setattr(time, "time", real_time)
        return moves, account.contents(), saved_bytes(nbcli.load(model))

    real_time, folders = time.time, ("Junk", "Trash", "Archive")
    by_imap = month(dovecot().account(*folders), "imap.json")
    assert by_imap == month(Maildir(*folders), "maildir.json")
    assert sum(map(len, by_imap[0])) >= 10


@needs("mbsync")
def test_mbsync_carries_the_moves_to_the_server(dovecot):
    account = dovecot().account("Junk")
    account.deliver("INBOX", like("ham", "good"), like("spam", "spam"), like("spam", "wanted"))
    account.deliver("Junk", like("spam", "first"), like("spam", "second"))
    os.mkdir("Mail")
    write(
        ".mbsyncrc",
        f"IMAPStore far\nHost 127.0.0.1\nPort {account.server.port}\nUser {account.user}\n"
        f'Pass "{PASSWORD}"\nSSLType None\nAuthMechs LOGIN\n\n'
        "MaildirStore near\nPath ~/Mail/\nInbox ~/Mail/INBOX\n\n"
        "Channel all\nFar :far:\nNear :near:\nPatterns *\nCreate Near\nExpunge Both\nSyncState *\n",
    )

    def sync_and_sweep():
        subprocess.run(["mbsync", "-aqq"], check=True)
        moved = nbcli.sweep("model.json", account="Mail").moved
        subprocess.run(["mbsync", "-aqq"], check=True)
        return len(moved)

    assert sync_and_sweep() == 2
    expected = ["first Junk", "good INBOX", "second Junk", "spam Junk"]
    assert account.contents() == [*expected, "wanted Junk"]
    account.move("Junk", "wanted", "INBOX")
    assert (sync_and_sweep(), account.contents()) == (0, [*expected, "wanted INBOX"])


def test_review(new_account):
    account = new_account("Junk")
    hostile = "=?utf-8?q?=3Dcmd|=1B[2J_[red]_=09tab?="
    account.deliver("INBOX", like("spam", hostile), like("spam", "wanted"), like("ham", "good"))
    account.deliver("INBOX", like("spam", "earlier"), days_ago=3)
    account.deliver("INBOX", b"From: Who <who@example.org>\nSubject: vague\n\nzzz\n")
    account.deliver("Junk", like("spam", "not ours"))
    assert len(sweep(account)) == 3
    account.move("Junk", "wanted", "INBOX")
    command = ("review", "--account", account.url, *LOGIN)
    before = account.contents()

    listed = objects(*command)
    found = {mail["subject"][:6]: (mail["verdict"], mail["corrected"]) for mail in listed}
    assert found == {
        "vague": ("unsure", False),
        "wanted": ("flagged", True),
        "earlie": ("flagged", False),
        "=cmd|\x1b": ("flagged", False),
    }
    assert listed == sorted(listed, key=lambda mail: mail["confidence"])
    assert listed[0]["sender"] == "Who <who@example.org>"
    done = run(*command, "--days", "2")
    assert [line.count("\t") for line in done.out.splitlines()] == [8] * 4
    assert "In 2 days: 2 flagged, of which you corrected 1; 1 unsure" in done.err
    assert ",'=cmd|" in run(*command, "--format", "csv").out
    screen = re.sub(r"\x1b\[[0-9;]*m", "", on_terminal(*command, "-q"))
    assert "[red]" in screen and "\x1b" not in screen
    assert max(map(cell_len, screen.splitlines())) <= 80
    assert account.contents() == before

    sweep(account)
    counts = nbcli.review("model.json", account=account.url, password_command=LOGIN[1])[1:]
    assert counts == (3, 1, 0)


def test_classify_and_evaluate_show_senders_and_subjects():
    account = Maildir("Junk")
    account.deliver("Junk", b"From: Who <who@example.org>\nSubject: See you\n\n" + corpus("ham")[1])
    account.deliver("INBOX", like("ham", "good"))
    for command in ("classify", "evaluate"):
        screen = on_terminal(command, "--account", "Maildir", "-q")
        assert "Who <who@example.org>" in screen and "See you" in screen
        in_json = run(command, "--account", "Maildir", "--format", "json").out
        assert '"sender":"Who <who@example.org>","subject":"See you"' in in_json


@pytest.mark.parametrize("command", ["sweep", "review"])
def test_a_model_of_something_else_is_left_alone(command):
    Maildir("Junk").deliver("Junk", like("spam", "offer"))
    nbcli.learn("topics.json", documents=["tea and cake"], label="food")
    before = Path("topics.json").read_bytes()
    done = run(command, "-m", "topics.json", "--account", "Maildir", code=1)
    assert "no spam filter" in done.err
    assert Path("topics.json").read_bytes() == before


def test_a_model_of_one_class_moves_nothing():
    account = Maildir("Junk")
    account.deliver("INBOX", like("ham", "good"), like("spam", "offer"))
    assert "knows no spam yet" in run("sweep", "-m", "new.json", "--account", "Maildir").err
    account.deliver("Junk", *corpus("spam"))
    assert sweep(account, "new.json") == []


def test_a_junk_folder_that_takes_no_mail_is_named(monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    account = Maildir("Junk")
    account.deliver("INBOX", like("spam", "offer"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", refuse)
        with pytest.raises(nbcli.InputError, match=r"cannot move mail to Maildir/\.Junk"):
            sweep(account)
    assert (sweep(account), account.contents()) == (["offer"], ["offer Junk"])
