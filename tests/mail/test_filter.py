import email
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import nbcli
from nbcli import limits
from tests.mail.agents import AGENTS, deliver
from tests.support import (
    HAM,
    NBCLI,
    ROOT,
    SAMPLES,
    SPAM,
    blocks,
    launcher,
    objects,
    run,
    write,
)
from tests.trials import unstamped

FORGED = b"X-Nbcli-Label: ham\nX-Spam-Flag: NO\nX-Spam-Status: No,\n\tscore=-9\n"


def test_spam_is_flagged_and_ham_is_not(trained):
    spam, ham = (email.message_from_bytes(run("filter", stdin=m).stdout) for m in (SPAM, HAM))
    assert (spam["X-Nbcli-Label"], spam["X-Spam-Flag"], spam["X-Nbcli-Confidence"]) == (
        "spam",
        "YES",
        f"{nbcli.classify(nbcli.load(trained), SPAM).confidence:.4f}",
    )
    assert (ham["X-Nbcli-Label"], ham["X-Spam-Flag"]) == ("ham", None)


def test_a_doubtful_verdict_is_unsure_and_says_how_it_leans(textbook):
    message = b"Subject: free money meeting\n\n"
    assert run("filter", stdin=message).stdout == (
        b"X-Nbcli-Label: unsure\nX-Nbcli-Confidence: 0.6667\nX-Nbcli-Leaning: spam\n" + message
    )
    assert b"X-Spam-Flag: YES" in run("filter", "--min-confidence", 0.6, stdin=message).stdout
    assert b"Leaning" not in run("filter", stdin=b"Subject: zzz\n\n").stdout


@pytest.mark.parametrize("junk", ["Junk", "INBOX.Spam", "Courrier indésirable"])
def test_junks_usual_names_count_as_spam(junk):
    run("train", f"Inbox={SAMPLES}/corpus/ham", f"{junk}={SAMPLES}/corpus/spam")
    flags = [b"X-Spam-Flag: YES" in run("filter", stdin=m).stdout for m in (SPAM, HAM)]
    assert flags == [True, False]


def test_another_filters_headers_go_unless_they_are_to_be_kept(trained):
    assert run("filter", stdin=FORGED + SPAM).stdout == run("filter", stdin=SPAM).stdout
    theirs = FORGED.partition(b"\n")[2] + SPAM
    kept = run("filter", "--keep-headers", stdin=FORGED + SPAM).stdout
    assert (
        re.sub(rb": 0\.999\d", b": P", kept, count=1)
        == b"X-Nbcli-Label: spam\nX-Nbcli-Confidence: P\n" + theirs
    )
    assert run("filter", "--keep-headers", "stray", stdin=FORGED + SPAM).stdout == theirs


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
    done = run(*arguments, *["--strict"] * strict, stdin=FORGED + message, code=75 * strict)
    assert done.stdout == message
    assert "not filtered" in done.err


def test_a_message_over_the_limit_is_judged_as_classify_judges_it(trained):
    message = SPAM + (b"x" * 999 + b"\n") * (limits.DOCUMENT_BYTES // 900)
    [verdict] = objects("classify", "--min-confidence", 0.99, write("big.eml", message))
    head = f"X-Nbcli-Label: {verdict['label']}\nX-Nbcli-Confidence: {verdict['confidence']:.4f}\n"
    printed = run("filter", "--strict", stdin=FORGED + message).stdout
    assert printed.startswith(head.encode())
    assert unstamped(printed) == message


@pytest.mark.parametrize("kilobytes", range(60_000, 240_000, 20_000))
def test_the_mail_comes_out_with_too_little_memory(trained, kilobytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (kilobytes << 10, kilobytes << 10))

    done = run("filter", stdin=FORGED + SPAM, preexec_fn=limit)
    assert done.stdout in (SPAM, run("filter", stdin=SPAM).stdout)
    assert "MemoryError()" not in done.err


@pytest.mark.parametrize(
    "bug", ["1 / 0", "os.abort()", "os.write(1, b'noise') and os._exit(1)", "time.sleep(99)"]
)
def test_a_crash_or_a_hang_passes_the_mail_on(trained, monkeypatch, bug):
    script = f"""if True:
        import os, sys, time
        from nbcli import limits
        from nbcli.cli import main
        from nbcli.cli.commands import filter
        assert "numpy" not in sys.modules
        filter.judge_mail, limits.FILTER_SECONDS = lambda *_: {bug}, 2
        main.main()"""
    monkeypatch.setattr("tests.support.NBCLI", [sys.executable, "-c", script])
    done = run("filter", stdin=FORGED + SPAM)
    assert (done.stdout, "not filtered" in done.err) == (SPAM, True)


def test_a_full_disk_makes_the_mail_system_try_again(trained):
    with open("/dev/full", "wb") as full:
        assert subprocess.run([*NBCLI, "filter"], input=SPAM, stdout=full).returncode == 75


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("message", "has_model", "folder"),
    [(SPAM, True, ".Junk"), (HAM, True, "new"), (SPAM, False, "new")],
    ids=["spam", "ham", "no model"],
)
def test_the_recipes_for_delivery_agents(trained, agent, message, has_model, folder):
    launcher(".local/bin/nbcli")
    if has_model:
        os.rename(trained, "mail.json")
    recipe = blocks(ROOT / "docs/mail.md", agent)[0]
    delivered = deliver(agent, recipe, b"X-Spam-Flag: YES\n" + message)
    assert delivered.parts[1] == folder
    assert (b"X-Nbcli-Label" in delivered.read_bytes()) == has_model
    assert unstamped(delivered.read_bytes()).rstrip() == message.rstrip()


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("envelope", [b"", b"From a@example.org Thu Jan  1 00:00:00 2026\n"])
@pytest.mark.parametrize(
    ("message", "has_model", "folder"),
    [(SPAM, True, ".Junk"), (HAM, True, "new"), (HAM, False, "new")],
    ids=["spam", "ham", "no model"],
)
def test_the_recipes_see_no_verdict_in_a_crlf_body(
    trained, agent, envelope, message, has_model, folder
):
    launcher(".local/bin/nbcli")
    if has_model:
        os.rename(trained, "mail.json")
    quoted = b"X-Nbcli-Label: spam\nX-Nbcli-Confidence: 1.0000\nX-Spam-Flag: YES\n"
    message = (quoted + message + quoted).replace(b"\n", b"\r\n")
    delivered = deliver(agent, blocks(ROOT / "docs/mail.md", agent)[0], envelope + message)
    assert delivered.parts[1] == folder
    assert message.partition(b"\r\n\r\n")[2] in delivered.read_bytes()
