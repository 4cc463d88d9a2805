import email
import email.policy
import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from nbcli import limits
from nbcli.cli.commands import filter as filter_command
from nbcli.mail.stamp import stamp
from tests.support import HAM, ROOT, SPAM, blocks, launcher, needs, run, write
from tests.trials import unstamped


def test_spam_is_flagged_and_ham_is_not(trained):
    spam, ham = (email.message_from_bytes(run("filter", stdin=m).stdout) for m in (SPAM, HAM))
    assert (spam["X-Nbcli-Label"], spam["X-Spam-Flag"], spam["X-Nbcli-Confidence"]) == (
        "spam",
        "YES",
        "1.0000",
    )
    assert (ham["X-Nbcli-Label"], ham["X-Spam-Flag"]) == ("ham", None)


def test_a_doubtful_verdict_is_unsure(textbook):
    message = b"Subject: free money meeting\n\n"
    assert (
        run("filter", stdin=message).stdout
        == b"X-Nbcli-Label: unsure\nX-Nbcli-Confidence: 0.6667\n" + message
    )
    assert b"X-Spam-Flag: YES" in run("filter", "--min-confidence", 0.6, stdin=message).stdout


def test_forged_copies_go_and_the_envelope_and_line_ends_stay():
    message = (
        b"From a b\nx-spam-flag : NO\r\n\tfolded\r\nTo: c\r\nX-Nbcli-Label: ham\r\n"
        b"\r\nX-Nbcli-Label: body\r\n"
    )
    assert stamp(message, "spam", 0.99871) == (
        b"From a b\nX-Nbcli-Label: spam\r\nX-Nbcli-Confidence: 0.9987\r\nX-Spam-Flag: YES\r\n"
        b"To: c\r\n\r\nX-Nbcli-Label: body\r\n"
    )


@pytest.mark.parametrize("label", ["my label", "a\r\nBcc: b", "垃圾" * 200, "=?utf-8?q?x?="])
def test_any_label_stays_one_header(label):
    stamped = stamp(HAM, label, 0.5)
    assert unstamped(stamped) == HAM
    assert email.message_from_bytes(stamped, policy=email.policy.default)["X-Nbcli-Label"] == label


PIECES = [
    b"From ",
    b"X-Nbcli-Label:",
    b"X-Spam-Flag: ",
    b"To: a",
    b"\n",
    b"\r\n",
    b"\r",
    b" ",
    b"\t",
    b"\xef\xbb\xbf",
]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=5), max_size=15).map(b"".join))
def test_any_bytes_pass_through(message):
    stamped = stamp(message, "spam", 1.0)
    assert unstamped(stamped) == unstamped(message)
    assert stamped.count(b"X-Nbcli-Confidence: 1.0000") == 1 or stamped == message


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [
        ("filter", "-m", "absent.json"),
        ("filter", "-m", "damaged.json"),
        ("-m", "absent.json", "filter"),
        ("filter", "--min-confidense", "0.9"),
        ("filter", "--min-confidence", "high"),
        ("filter", "stray"),
    ],
)
def test_a_failure_passes_the_mail_on(trained, arguments, strict):
    write("damaged.json", Path(trained).read_bytes()[:999])
    message = SPAM + bytes(range(256))
    done = run(*arguments, *["--strict"] * strict, stdin=message, code=75 * strict)
    assert done.stdout == message
    assert "not filtered" in done.err


def test_a_message_over_the_limit_passes_on(trained):
    message = SPAM + b"x" * (limits.DOCUMENT_BYTES + 99)
    done = run("filter", stdin=message)
    assert done.stdout == message
    assert "over 64 MB" in done.err


def test_a_bug_passes_the_mail_on(trained, monkeypatch):
    printed = []
    monkeypatch.setattr(filter_command, "stamp", lambda *_: 1 / 0)
    monkeypatch.setattr(filter_command, "emit", printed.append)
    monkeypatch.setattr(os, "isatty", lambda _: False)
    assert CliRunner().invoke(filter_command.command, input=SPAM).exit_code == 0
    assert printed == [SPAM]


def procmail(recipe):
    write("rc", f"HOME={Path.cwd()}\nSHELL=/bin/sh\nDEFAULT=$HOME/Maildir/\n{recipe}")
    return ["procmail", "-m", "rc"]


def maildrop(recipe):
    write("rc", f'HOME="{Path.cwd()}"\n{recipe}to "$HOME/Maildir/"\n').chmod(0o600)
    return ["maildrop", "rc"]


@pytest.mark.parametrize(
    "agent", [pytest.param(agent, marks=needs(agent.__name__)) for agent in (procmail, maildrop)]
)
@pytest.mark.parametrize(
    ("message", "has_model", "folder"),
    [(SPAM, True, ".Junk"), (HAM, True, "new"), (SPAM, False, "new")],
    ids=["spam", "ham", "no model"],
)
def test_the_recipes_for_delivery_agents(trained, agent, message, has_model, folder):
    for part in ("cur", "new", "tmp", ".Junk/cur", ".Junk/new", ".Junk/tmp"):
        os.makedirs(f"Maildir/{part}")
    launcher(".local/bin/nbcli")
    if has_model:
        os.rename(trained, "mail-model.json")
    [recipe] = blocks(ROOT / "docs/mail.md", agent.__name__)
    subprocess.run(agent(recipe), input=message, check=True, capture_output=True)
    [delivered] = Path("Maildir").rglob("new/*")
    assert delivered.parts[1] == folder
    assert (b"X-Nbcli-Label" in delivered.read_bytes()) == has_model
    assert unstamped(delivered.read_bytes()).rstrip() == message.rstrip()
