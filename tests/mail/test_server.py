import asyncio
import os
import socket
import stat
import subprocess
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace

import aiospamc
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbcli
from nbcli import limits
from nbcli.mail.judging import Judgement
from nbcli.mail.spamd import Refusal, Request, Score
from tests import trials
from tests.support import HAM, SAMPLES, SPAM, mail, needs, run, write
from tests.trials import ask, connect, exchange, serving

FORGED = b"X-Nbcli-Label: spam\nX-Spam-Level: *****\nX-Spam-Status: Yes,\n score=99\n"
LEARN_SPAM = ("Message-class: spam", "Set: local")


@pytest.fixture
def server(trained):
    with serving("--allow-learn") as process:
        yield process


@needs("spamc")
def test_spamc(server):
    def spamc(*options, message=SPAM, code=0):
        done = subprocess.run(
            ["spamc", "-x", "-U", "socket", *options], input=message, capture_output=True
        )
        assert done.returncode == code
        return done.stdout

    assert b"SPAMD/1.5 0" in spamc("-K")
    assert (
        float(spamc("-c", code=1).split(b"/")[0])
        >= 5
        > float(spamc("-c", message=HAM).split(b"/")[0])
    )
    assert spamc("-y") == b"NBCLI_SPAM"
    assert b"for spam: " in spamc("-R") == spamc("-r")
    assert spamc("-r", message=HAM) == b""
    assert b"for ham: " in spamc("-R", message=HAM)
    assert spamc() == spamc("--headers")
    assert spamc().startswith(b"X-Nbcli-Label: spam\n")
    assert spamc().endswith(b" required=5.0\n" + SPAM)
    for correction, reply in (
        ("spam", b"successfully"),
        ("spam", b"already"),
        ("ham", b"successfully"),
        ("forget", b"successfully"),
        ("forget", b"already"),
    ):
        assert reply in spamc("-L", correction)


def test_aiospamc(server):
    def call(verb, *arguments):
        return asyncio.run(getattr(aiospamc, verb)(*arguments, socket_path="socket"))

    assert call("ping").message == "PONG"
    assert [call("check", message).headers.spam.value for message in (SPAM, HAM)] == [True, False]
    assert call("symbols", SPAM).body == b"NBCLI_SPAM"
    assert call("report", SPAM).body == call("report_if_spam", SPAM).body != b""
    processed = call("process", SPAM).body
    assert processed.endswith(SPAM)
    assert call("headers", SPAM).body == processed[: processed.index(b"\n\n") + 2]
    assert call("tell", SPAM, "spam", None, "local").headers.did_set.local
    assert call("tell", SPAM, "spam", "local").headers.did_remove.local


def test_exim(server):
    lines = ask("REPORT", version="1.2").split(b"\r\n")
    assert (lines[0], lines[1][:13], lines[2]) == (b"SPAMD/1.1 0 EX_OK", b"Spam: True ; ", b"")


def test_incoming_verdicts_are_replaced(server):
    message = b"X-Spam-Prev-Subject: a\n" + HAM
    body = ask("PROCESS", FORGED + message).partition(b"\r\n\r\n")[2]
    label, _, status, rest = body.split(b"\n", 3)
    assert (label, status[:26], rest) == (
        b"X-Nbcli-Label: ham",
        b"X-Spam-Status: No, score=-",
        message,
    )


def test_older_protocols_are_answered_as_spamd_does(server):
    assert ask("SYMBOLS", version="1.2").endswith(b" / 5.0\r\n\r\nNBCLI_SPAM\r\n")
    assert ask("SYMBOLS", version="1.3").endswith(b" / 5.0\r\n\r\nNBCLI_SPAM")
    body = ask("PROCESS").partition(b"\r\n\r\n")[2]
    assert ask("PROCESS", version="1.2") == (
        b"SPAMD/1.1 0 EX_OK\r\nContent-length: %d\r\n\r\n%s" % (len(body), body)
    )
    assert exchange(b"PROCESS SPAMC/1.0\r\n" + SPAM) == b"SPAMD/1.0 0 EX_OK\r\n" + body


@needs("spamc")
@pytest.mark.parametrize("options", [(), ("--headers",)])
@pytest.mark.parametrize("blank", [b"\n\n", b"\n\r\n", b"\r\n\n", b"\r\n\r\n"])
def test_spamc_gets_the_body_back_after_a_blank_line_of_either_kind(server, options, blank):
    message = b"To: a" + blank + FORGED + b"Cc: b\n\nbody\n"
    done = subprocess.run(
        ["spamc", "-x", "-U", "socket", *options], input=FORGED + message, capture_output=True
    )
    assert done.stdout.endswith(b" required=5.0\n" + message)


def test_a_message_over_the_limit_is_judged_on_its_start(server, mail_model):
    message = SPAM + (b"x" * 999 + b"\n") * (limits.DOCUMENT_BYTES // 900)
    head, _, body = ask("PROCESS", FORGED + message).partition(b"\r\n\r\n")
    assert b"Content-length: %d\r\n" % len(body) in head
    assert b"Confidence: %.4f\n" % nbcli.classify(mail_model, message).confidence in body[:99]
    assert body.endswith(b" required=5.0\n" + message)


def test_a_failure_is_logged_and_the_mail_comes_back_without_forgeries(trained, monkeypatch):
    script = "from nbcli.mail import service; service.judge_mail = lambda *_: 1 / 0\n"
    script += "from nbcli.cli.main import main; main()"
    monkeypatch.setattr("tests.support.NBCLI", [sys.executable, "-c", script])
    with serving() as server:
        assert ask("PROCESS", FORGED + SPAM).endswith(b"Spam: False ; 0.0 / 5.0\r\n\r\n" + SPAM)
        assert b"not filtered: ZeroDivisionError" in server.stderr.readline()
        assert ask("CHECK").startswith(b"SPAMD/1.5 70 ")
        assert b"refused: ZeroDivisionError" in server.stderr.readline()


def test_junk_counts_as_spam_and_corrections_go_to_the_models_own_labels():
    run("train", f"Inbox={SAMPLES}/corpus/ham", f"Junk={SAMPLES}/corpus/spam")
    with serving("--allow-learn"):
        assert b"True" in ask("CHECK")
        assert b"DidSet" in ask("TELL", SPAM, *LEARN_SPAM)
        assert b"DidSet" in ask("TELL", mail(), "Message-class: ham", "Set: local")
    assert nbcli.load("model.json").documents == {"Inbox": 45, "Junk": 45}


@given(st.floats(0, 1), st.floats(0, 1))
def test_points_agree_with_the_verdict_as_printed(share, least):
    top, label = max((share, "spam"), (1 - share, "ham"))
    prediction = SimpleNamespace(
        label=label, confidence=top, posteriors={"spam": share, "ham": 1 - share}
    )
    judgement = Judgement.of(prediction, least)
    score = Score.of(judgement, least)
    assert (float(score.header.split()[3]) >= 5.0) == score.is_spam == (judgement.label == "spam")


def test_tell_needs_allow_learn(trained):
    before = Path(trained).read_bytes()
    with serving():
        assert ask("TELL", SPAM, *LEARN_SPAM).startswith(b"SPAMD/1.5 77 EX_NOPERM")
    assert Path(trained).read_bytes() == before


def test_bad_requests_get_an_error_and_the_server_goes_on(server):
    bomb = zlib.compress(bytes(limits.REQUEST_BYTES + 9), 1)
    for reply, code in [
        (exchange(b""), 76),
        (exchange(b"GET / HTTP/1.1\r\n\r\n"), 76),
        (exchange(b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n"), 76),
        (exchange(b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n"), 76),
        (exchange(b"CHECK SPAMC/1.5\r\nContent-length: 9\r\n\r\nshort"), 76),
        (exchange(b"CHECK SPAMC/1.5\r\nContent-length: 999999999\r\n\r\n"), 65),
        (exchange(b"CHECK SPAMC/1.5\r\n" + b"a: b\r\n" * 99), 76),
        (exchange(b"x" * 100_000), 76),
        (ask("CHECK", b"junk", "Compress: zlib"), 76),
        (ask("CHECK", bomb, "Compress: zlib"), 65),
        (ask("TELL", SPAM, "Set: local"), 76),
    ]:
        assert reply.startswith(b"SPAMD/1.5 %d " % code)
        assert b"a request was refused" in server.stderr.readline()
    assert ask("CHECK", zlib.compress(SPAM), "Compress: zlib") == ask("CHECK")
    assert exchange(b"SKIP SPAMC/1.5\r\n\r\n") == b""
    assert exchange(b"CHECK SPAMC/1.5\r\n\r\n" + SPAM) == ask("CHECK")


WORDS = [
    b"CHECK",
    b"TELL",
    b" SPAMC/1.5",
    b"Content-length:",
    b"Compress:zlib",
    b"Set:local",
    b" 12",
    b"\xb2",
]
LINES = st.lists(st.sampled_from(WORDS) | st.binary(max_size=4), max_size=4).map(b"".join)


@given(
    st.sampled_from([b"TELL SPAMC/1.5", b"CHECK SPAMC/1.2"]) | LINES,
    st.lists(LINES, max_size=4),
    st.binary(),
)
def test_any_request_is_parsed_or_refused(first, lines, body):
    try:
        request = Request.parse([first, *lines])
        list(request.message([body])), request.correction()
        reply = request.reply()
    except Refusal as refusal:
        reply = refusal.reply
    assert reply.startswith(b"SPAMD/1.")


def test_a_changed_model_is_taken_up_and_a_damaged_one_is_not(server):
    assert b"True" in ask("CHECK")
    swapped = nbcli.train([f"ham={SAMPLES}/corpus/spam", f"spam={SAMPLES}/corpus/ham"])
    nbcli.save(swapped, "model.json")
    assert b"False" in (answer := ask("CHECK"))
    write(".model.json.cache", "")
    write("model.json", '{"format": "nbcli"')
    assert ask("CHECK") == answer
    assert b"keeping the last good model" in server.stderr.readline()


def test_connections_and_time_are_limited(trained, monkeypatch):
    script = "from nbcli import limits; limits.CONNECTIONS = 2; limits.REQUEST_SECONDS = 1\n"
    script += "from nbcli.cli.main import main; main()"
    monkeypatch.setattr("tests.support.NBCLI", [sys.executable, "-c", script])
    with serving(), connect() as first, connect() as second:
        assert b"75 EX_TEMPFAIL over 2 connections" in ask("CHECK")
        assert b"no whole request in 1 s" in first.recv(99) == second.recv(99)
        assert b"True" in ask("CHECK")


def test_sigterm_finishes_what_is_under_way_and_cleans_up(server):
    assert stat.S_IMODE(os.stat("socket").st_mode) == 0o600
    with connect() as client, connect():
        client.sendall(b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n" % len(SPAM))
        ask("PING")
        server.terminate()
        client.sendall(SPAM)
        assert b"True" in client.recv(99)
        assert server.wait(20) == 0
    assert (server.stderr.read(), os.path.exists("socket")) == (b"", False)


def test_a_live_socket_or_a_file_is_not_taken_over_but_a_dead_socket_is(server):
    for path in ("socket", "model.json"):
        assert "cannot listen" in run("serve", "--socket", path, code=1).err
    assert b"PONG" in ask("PING")
    server.kill()
    server.wait()
    with serving():
        assert b"PONG" in ask("PING")


def test_a_port_is_on_loopback(trained):
    with serving(address=("--port", 0)) as server:
        host, port = server.banner.split()[-1].split(":")
        assert host == "127.0.0.1"
        with socket.create_connection((host, int(port))) as client:
            client.sendall(b"PING SPAMC/1.5\r\n\r\n")
            assert client.recv(99) == b"SPAMD/1.5 0 PONG\r\n"


@pytest.mark.parametrize("source", [None, "tickets.csv", "fruit.csv", "corpus/ham", "empty"])
def test_no_mail_is_spam_until_there_is_a_model_with_spam(mail_model, source):
    if source == "empty":
        write("model.json", "")
    elif source:
        run("learn", *["-l", "ham"] * (source == "corpus/ham"), SAMPLES / source)
    with serving() as server:
        assert b"no mail is spam until model.json" in server.stderr.readline()
        for verb in ("CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "HEADERS", "PROCESS"):
            reply = ask(verb, FORGED + SPAM)
            assert reply.startswith(b"SPAMD/1.1 0 EX_OK") and b"\r\nSpam: False ; " in reply
        assert reply.endswith(b" required=5.0\n" + SPAM)
        nbcli.save(mail_model, "model.json", force=True)
        assert b"Spam: True" in ask("CHECK")


@pytest.mark.parametrize(
    ("options", "path"), [((), "model.json"), (("--user-models", "users"), "users/ann.json")]
)
def test_corrections_start_a_model(options, path):
    with serving("--allow-learn", *options):
        assert ask("TELL", SPAM, "User: ann", "Remove: local") == b"SPAMD/1.1 0 EX_OK\r\n\r\n"
        assert b"DidSet" in ask("TELL", HAM, "User: ann", "Message-class: ham", "Set: local")
        assert b"False" in ask("CHECK", SPAM, "User: ann")
        assert b"DidSet" in ask("TELL", SPAM, "User: ann", *LEARN_SPAM)
    assert nbcli.load(path).documents == {"ham": 1, "spam": 1}


def test_a_damaged_model_is_refused_at_the_start():
    write("model.json", '{"format": "nbcli"')
    assert "damaged" in run("serve", "--socket", "socket", code=1).err


def test_a_crowd(trained):
    messages = [path.read_bytes() for path in SAMPLES.glob("corpus/*/*")]
    assert trials.crowded_server(messages, clients=50, requests=1000)[2]
