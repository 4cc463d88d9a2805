"""An account on an IMAP server is read like one on this machine."""

import os
import re
import stat
from pathlib import Path

import pytest

import nbcli
from nbcli.read.imap.login import Address
from tests.imap.dovecot import LOGIN, PASSWORD, free_ports
from tests.imap.mailboxes import SEEN, corpus
from tests.imap.servers import Cut, Gmail, Relay
from tests.sources.test_accounts import labelled, letter
from tests.support import SAMPLES, run, saved_bytes, write

OPTIONS = {"password_command": LOGIN[1]}


def files_of_ours():
    return [path for path in Path().rglob("*") if path.is_file()]


@pytest.fixture
def account(dovecot):
    account = dovecot().account("Junk")
    account.deliver("INBOX", letter("lunch"), flags=SEEN)
    account.deliver("Junk", letter("offer"))
    return account


@pytest.mark.parametrize("store", ["maildir", "mdbox"])
def test_folders_and_keywords_label_mail(dovecot, store, monkeypatch):
    server = dovecot(store=store) if store == "mdbox" else dovecot()
    slash = "/" if store == "mdbox" else "."
    folders = {
        "INBOX": "lunch",
        "Rubbish": "offer",
        f"Rubbish{slash}Older": "prize",
        "Courrier indésirable": "loterie",
        f"Archive{slash}Junk": "pills",
        f"Lists{slash}spam": "digest",
        "2024": "old",
        'R&D "x"': "plan",
        "Posted": "reply",
        "Trash": "binned",
    }
    account = server.account(*list(folders)[1:])
    for folder, word in folders.items():
        account.deliver(folder, letter(word))
    account.deliver("INBOX", letter("marked"), flags=["$Junk"])
    account.deliver("INBOX", letter("gone"), flags=["\\Deleted"])
    account.deliver("Rubbish", letter("cleared"), flags=["$NotJunk"])
    before = account.contents()
    monkeypatch.setenv("SSL_CERT_FILE", server.authority)
    assert labelled(account=account.tls_url, **OPTIONS) == [
        *["ham:cleared", "ham:digest", "ham:lunch", "ham:old", "ham:plan"],
        *["spam:loterie", "spam:marked", "spam:offer", "spam:pills", "spam:prize"],
    ]
    said = run("learn", "--account", account.tls_url, *LOGIN).err
    assert "spam from Archive/Junk, Courrier indésirable, Rubbish, Rubbish/Older;" in said
    assert account.contents() == before
    if store == "mdbox":
        home = server.root / "home" / account.user / "mail"
        for source in (f"--account={home}", f"ham={home}"):
            assert "by IMAP" in run("learn", "-q", source, code=1).err


def test_a_view_gives_only_what_no_other_folder_holds(dovecot):
    account = dovecot().account("Junk", "Posted", "All Mail")
    for folder, word in {"INBOX": "lunch", "Junk": "offer", "Posted": "reply"}.items():
        account.deliver(folder, letter(word))
    account.deliver("All Mail", *map(letter, ["lunch", "offer", "reply", "filed"]))
    assert labelled(account=account.url, **OPTIONS) == ["ham:filed", "ham:lunch", "spam:offer"]


def test_shared_folders_and_calendars_are_not_the_users_mail(dovecot):
    public = "namespace shared {\n type = public\n prefix = Shared.\n location = maildir:~/all\n}"
    folders = ["Shared.Junk", "Calendar", "Contacts", "Work"]
    account = dovecot(more=public).account(*folders)
    for folder in folders:
        account.deliver(folder, letter(folder))
    assert labelled(account=account.url, **OPTIONS) == ["ham:Work"]


def test_the_model_is_that_of_the_same_mail_in_files(dovecot):
    account = dovecot().account("Junk")
    account.deliver("INBOX", *corpus("ham"), flags=SEEN)
    account.deliver("Junk", *corpus("spam"))
    change = nbcli.learn("model.json", account=account.url, jobs=2, **OPTIONS)
    assert change.model.documents == {"ham": 44, "spam": 44}
    again = nbcli.learn("model.json", SAMPLES / "corpus")
    assert (again.added, again.moved, again.unchanged) == (0, 0, 88)


def test_known_mail_is_not_fetched_again(account):
    account.deliver("INBOX", letter("fresh"))
    account.deliver("INBOX", letter("ignored"), letter("offer again"), days_ago=100)
    account.client.create_folder("Trash")
    account.deliver("Trash", letter("binned"), days_ago=100)
    with Relay(account.server.port) as relay:
        options = {"account": account.url_at(relay.port), **OPTIONS}
        nbcli.learn("model.json", **options)
        assert relay.bodies_fetched() >= 2
        nbcli.learn("model.json", **options)
        assert not any("FETCH" in command for command in relay.commands)
        account.deliver("Junk", letter("prize"))
        assert nbcli.learn("model.json", **options).added == 1
        assert relay.bodies_fetched() == 1


def test_a_changed_uidvalidity_changes_no_result(account):
    before = saved_bytes(nbcli.learn("model.json", account=account.url, **OPTIONS).model)
    account.client.select_folder("INBOX")
    account.client.delete_folder("Junk")
    account.client.create_folder("Junk")
    account.deliver("Junk", letter("offer"))
    assert saved_bytes(nbcli.learn("model.json", account=account.url, **OPTIONS).model) == before
    account.client.delete_folder("Junk")
    account.client.create_folder("Junk")
    account.deliver("Junk", letter("prize"))  # under the UID that the offer had
    assert nbcli.learn("model.json", account=account.url, **OPTIONS).added == 1


def test_a_huge_mail_is_fetched_in_part(account):
    account.deliver("Junk", letter("huge") + (b"x" * 99 + b"\n") * 60_000)
    with Relay(account.server.port) as relay:
        assert "spam:huge" in labelled(account=account.url_at(relay.port), **OPTIONS)
    assert all("BODY.PEEK[]<0.4194304>" in line for line in relay.commands if "BODY" in line)


def test_an_interrupted_run_keeps_what_it_fetched(account):
    def cut_at_the_second_folder(command):
        if "BODY" in command and sum("BODY" in line for line in relay.commands) == 2:
            raise Cut

    with Relay(account.server.port) as relay:
        options = {"account": account.url_at(relay.port), **OPTIONS}
        relay.before = cut_at_the_second_folder
        with pytest.raises(nbcli.InputError, match="connection was lost"):
            nbcli.learn("model.json", **options)
        kept = [path for path in files_of_ours() if b"all about" in path.read_bytes()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in kept] == [0o600]
        relay.before, relay.commands = lambda command: None, []
        assert nbcli.learn("model.json", **options).added == 2
        assert relay.bodies_fetched() == 1
    assert not any(b"all about lunch\r" in path.read_bytes() for path in files_of_ours())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files_of_ours())


def test_mail_that_is_moved_while_it_is_read_is_no_error(account):
    account.client.create_folder("Work")
    account.deliver("Junk", letter("prize"))
    with Relay(account.server.port) as relay:
        relay.before = lambda command: "BODY" in command and account.move("Junk", "offer", "Work")
        found = labelled(account=account.url_at(relay.port), **OPTIONS)
    assert found == ["ham:lunch", "spam:prize"]


def test_a_cache_that_cannot_be_written_costs_only_time(account, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("file", "").absolute()))
    assert labelled(account=account.url, **OPTIONS) == ["ham:lunch", "spam:offer"]


def test_failures_name_their_cause_and_never_the_password(account, monkeypatch):
    def failure(url, *login, code=1):
        said = run("learn", "-q", "--account", url, *(login or LOGIN), code=code).err
        assert "hunter2" not in said and PASSWORD not in said and not os.path.exists("model.json")
        return said

    assert "login was refused" in failure(account.url, "--password-command", "echo hunter2")
    assert "exit code 3" in failure(account.url, "--password-command", "echo hunter2; exit 3")
    assert "printed nothing" in failure(account.url, "--password-command", "true")
    assert "no password" in failure(account.url, "-j1")
    assert "must not hold a password" in failure("imaps://me:hunter2@localhost", code=2)
    assert "imaps://USER@HOST" in failure("imaps://me:hunter2/x@localhost", code=2)
    assert "cannot connect" in failure(account.url_at(*free_ports(1)))
    assert "certificate is not trusted" in failure(account.tls_url)
    monkeypatch.setenv("SSL_CERT_FILE", account.server.authority)
    assert "mismatch" in failure(account.tls_url.replace("localhost", "127.0.0.1"))
    assert "several servers" in failure(account.url, "--account", account.tls_url, *LOGIN, code=2)


@pytest.mark.parametrize(
    ("step", "refusal", "message"),
    [
        ("BODY", "BAD Request is throttled. Suggested Backoff Time: 900 milliseconds", "throttl"),
        ("EXAMINE", "NO [OVERQUOTA] Account exceeded command or bandwidth limits.", "throttl"),
        ("AUTHENTICATE", "NO [ALERT] Too many simultaneous connections.", "busy or throttling"),
        ("AUTHENTICATE", f"BAD no such word as {PASSWORD}", r"no such word as \*\*\*"),
        (
            "EXAMINE",
            "NO [NOPERM] Permission denied",
            "Junk: the server refused a request .*Permission denied",
        ),
        ("BODY", "NO Internal error", "refused a request"),
    ],
)
def test_a_refusal_is_an_error(account, step, refusal, message):
    with Relay(account.server.port) as relay, pytest.raises(nbcli.InputError, match=message):
        relay.before = lambda command: step in command and refusal
        nbcli.learn("model.json", account=account.url_at(relay.port), **OPTIONS)


def test_one_mail_that_cannot_be_fetched_holds_up_no_other(account):
    account.deliver("Junk", letter("damaged"), letter("prize"))
    with Relay(account.server.port) as relay:
        relay.before = lambda command: re.search(r"\b2\b.*BODY", command) and "NO Damaged"
        said = run("learn", "-q", "--account", account.url_at(relay.port), *LOGIN, code=1).err
    assert "/Junk:2: the server refused" in said
    assert nbcli.load("model.json").documents == {"ham": 1, "spam": 2}


def test_the_password_may_be_in_netrc(account):
    netrc = write(".netrc", f'machine 127.0.0.1 login {account.user} password "{PASSWORD}"\n')
    with pytest.raises(nbcli.InputError, match="chmod 600"):
        labelled(account=account.url)
    netrc.chmod(0o600)
    assert labelled(account=account.url) == ["ham:lunch", "spam:offer"]
    with pytest.raises(nbcli.InputError, match="no password"):
        labelled(account=account.url.replace("user", "other"))


def test_any_other_host_needs_starttls(account, monkeypatch):
    monkeypatch.setattr(Address, "is_loopback", False)
    url = account.url.replace("127.0.0.1", "localhost")
    with pytest.raises(nbcli.InputError, match="certificate is not trusted"):
        labelled(account=url, **OPTIONS)
    monkeypatch.setenv("SSL_CERT_FILE", account.server.authority)
    assert labelled(account=url, **OPTIONS) == ["ham:lunch", "spam:offer"]
    with Gmail() as plain, pytest.raises(nbcli.InputError, match="no STARTTLS"):
        labelled(account=plain.url, **OPTIONS)
    assert set(plain.commands) == {"CAPABILITY"}


def test_gmails_labels_give_each_mail_once():
    with Gmail() as gmail:
        gmail.deliver(letter("lunch"), "INBOX", "Work", gmail.STARRED)
        gmail.deliver(letter("budget"), "Work")
        gmail.deliver(letter("archived"))
        gmail.deliver(letter("reply"), gmail.SENT, "Work", gmail.STARRED)
        gmail.deliver(letter("offer"), gmail.SPAM)
        gmail.deliver(letter("binned"), gmail.TRASH)
        options = {"account": gmail.url, "token_command": f"echo {gmail.TOKEN}"}
        assert labelled(**options) == ["ham:archived", "ham:budget", "ham:lunch", "spam:offer"]
        nbcli.learn("model.json", **options)
        gmail.label(gmail.mails[0], "Work")
        assert nbcli.learn("model.json", **options).model.documents == {"ham": 3, "spam": 1}
        with pytest.raises(nbcli.InputError, match="login was refused"):
            labelled(account=gmail.url, token_command="echo expired")


def test_roles_are_asked_for_where_a_server_offers_them(dovecot):
    account = dovecot().account("Rubbish")
    account.deliver("Rubbish", letter("offer"))
    with Relay(account.server.port) as relay:
        assert labelled(account=account.url_at(relay.port), **OPTIONS) == ["spam:offer"]
        assert 'LIST "" "*" RETURN (SPECIAL-USE)' in relay.commands


def test_a_mailbox_that_microsoft_keeps_closed(account):
    with Relay(account.server.port) as relay:
        closed = "BAD User is authenticated but not connected."
        relay.before = lambda command: command.startswith("NAMESPACE") and closed
        done = run("learn", "--account", account.url_at(relay.port), *LOGIN, code=1)
    assert "IMAP is turned on" in done.err


def test_downloads_of_an_account_that_is_no_longer_read_do_not_stay(account, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    old, recent = (write(f"cache/nbcli/imap-0/{name}", "mail") for name in ("old", "recent"))
    os.utime(old, (0, 0))
    run("learn", "--account", account.url, *LOGIN)
    assert (old.exists(), recent.exists()) == (False, True)


@pytest.mark.parametrize(
    "source", ["imaps://me:secret@localhost", "ham=imap://me:secret@localhost"]
)
def test_an_address_without_its_option(source):
    done = run("learn", source, code=1)
    assert "after --account" in done.err and "secret" not in done.err
