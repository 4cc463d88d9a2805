import base64
import email
import email.policy
import re
import subprocess
import sys

import dkim
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcli.mail.stamp import ALL_VERDICTS, stamp
from tests.support import HAM, SPAM, run
from tests.trials import ask, serving, unstamped

BLANK_LINE = re.compile(rb"(?m)^\r?\n")
OURS = {"X-Nbcli-Label": "spam"}


def stamped(*pieces, headers=OURS):
    return b"".join(stamp(pieces, headers, ALL_VERDICTS))


def test_forged_copies_go_and_the_envelope_and_line_ends_stay():
    message = (
        b"From a b\nx-spam-flag : NO\r\n\tfolded\r\nTo: c\r\nX-Nbcli-Label: ham\r\n"
        b"\r\nX-Nbcli-Label: body\r\n"
    )
    assert stamped(message) == (
        b"From a b\nX-Nbcli-Label: spam\r\nTo: c\r\n\r\nX-Nbcli-Label: body\r\n"
    )


@pytest.mark.parametrize(
    ("message", "left"),
    [
        (b"To: a\n\rX-Spam-Flag: NO\nCc: b\n\nbody", b"To: a\nCc: b\n\nbody"),
        (b"X-Spam-Flag: NO\rTo: a\r\rX-Spam-Flag: body", b"To: a\r\rX-Spam-Flag: body"),
        (b"To: a\nno colon\nX-Spam-Flag: NO\n\nbody", b"To: a\nno colon\n\nbody"),
        (b"To: a\rX-Spam-Flag: NO\n\nbody", b"To: a\r\n\nbody"),
        (b"X-Spam-Flag: NO\rX-Spam-Level: *\rTo: a\r\rbody", b"To: a\r\rbody"),
        (b"\xef\xbb\xbfX-Spam-Flag: NO\nTo: a\n", b"To: a\n"),
        (b"To: a\nX-Spam-Flag: NO", b"To: a\n"),
        (b"X-Spam-Prev-Subject: a\nX-Spammer: b\n", b"X-Spam-Prev-Subject: a\nX-Spammer: b\n"),
    ],
)
def test_a_copy_goes_wherever_some_program_would_read_a_header(message, left):
    assert stamped(message, headers={}) == left


@pytest.mark.parametrize("label", ["my label", "a\r\nBcc: b", "垃圾" * 200, "=?utf-8?q?x?="])
def test_any_label_stays_one_header(label):
    message = stamped(HAM, headers={"X-Nbcli-Label": label})
    assert unstamped(message) == HAM
    assert email.message_from_bytes(message, policy=email.policy.default)["X-Nbcli-Label"] == label


def messages(*pieces):
    words = [b"From ", b"X-Nbcli-Label:", b"X-Spam-Flag: ", b"To: a", b"\n", b"\n", b" ", b"\t"]
    return st.lists(st.sampled_from([*words, *pieces]), max_size=15).map(b"".join)


@given(messages(b"\0", b"\xff"))
def test_all_else_passes_through(message):
    assert stamped(message, headers={}) == unstamped(message)
    assert stamped(message).replace(b"X-Nbcli-Label: spam\n", b"") == unstamped(message)


@given(messages(b"\r", b"\r\n", b"\xef\xbb\xbf"))
def test_no_forgery_is_left_above_the_blank_line(message):
    head = BLANK_LINE.split(stamped(b"To: a\n" + message, headers={}))[0]
    assert not re.search(rb"[\r\n]X-", head)


@given(messages(b"\r\n", b"x" * 1500), st.integers(1, 2000))
def test_it_does_not_matter_where_the_pieces_end(rest, size):
    pieces = [rest[start : start + size] for start in range(0, len(rest), size)]
    assert stamped(b"To: a\n", *pieces) == stamped(b"To: a\n" + rest)


ANY_MAIL = st.lists(
    messages(b"\r", b"\r\n", b"\r\n", b"\xef\xbb\xbf", b"X-Bogosity: Ham") | st.binary(max_size=9),
    min_size=2,
    max_size=2,
).flatmap(lambda halves: st.sampled_from([b"\n\n", b"\n\r\n"]).map(lambda gap: gap.join(halves)))


def assert_only_the_head_changed(message, printed):
    head, body = BLANK_LINE.split(printed, 1)
    assert body == BLANK_LINE.split(message, 1)[1]
    assert len(re.findall(rb"(?:\A|[\r\n])X-Nbcli-Label", head)) == 1
    assert not re.search(rb"(?:\A|[\r\n])X-Spam-Flag: (?!YES)", head)


def filtered(message):
    return run("filter", "--strict", stdin=message).stdout


def served(message):
    head, _, body = ask("PROCESS", message).partition(b"\r\n\r\n")
    assert b"Content-length: %d\r\n" % len(body) in head
    return body


def passed_by_bogofilter(message):
    command = [sys.executable, "-m", "nbcli.cli.bogofilter", "-pe", "-d", "."]
    return subprocess.run(command, input=message, capture_output=True, check=True).stdout


@given(ANY_MAIL)
@settings(max_examples=500)
def test_what_follows_the_first_blank_line_is_unchanged(message):
    assert_only_the_head_changed(message, stamped(message))


@pytest.mark.parametrize(("through", "examples"), [(filtered, 12), (served, 150)])
def test_any_bytes_keep_their_body_through_the_commands(trained, through, examples):
    @given(ANY_MAIL)
    @settings(max_examples=examples)
    def check(message):
        assert_only_the_head_changed(message, through(message))

    with serving():
        check()


@pytest.mark.parametrize("through", [filtered, served, passed_by_bogofilter])
@pytest.mark.parametrize("first_line", [b"", b"Received: with a bare line feed\n"])
def test_a_signed_mail_with_a_scanned_mail_attached_still_verifies(trained, through, first_line):
    scanned = b"X-Spam-Status: No,\n\tscore=1\nX-Nbcli-Label: ham\nX-Bogosity: Ham\n" + SPAM
    message = b"From: a@example.org\nSubject: look\nContent-Type: message/rfc822\n\n" + scanned
    message = message.replace(b"\n", b"\r\n")
    private = subprocess.run(["openssl", "genrsa", "1024"], capture_output=True, check=True).stdout
    command = ["openssl", "rsa", "-pubout", "-outform", "DER"]
    public = subprocess.run(command, input=private, capture_output=True, check=True).stdout
    signature = dkim.sign(message, b"s", b"example.org", private, canonicalize=(b"simple",) * 2)

    def verifies(mail):
        return dkim.verify(mail, dnsfunc=lambda *_, **__: b"p=" + base64.b64encode(public))

    with serving():
        printed = through(first_line + signature + message)
    assert printed.startswith((b"X-Nbcli-Label: ", b"X-Bogosity: "))
    assert verifies(printed)
    assert not verifies(printed.replace(b"\nX-Spam-Status: No,\r", b"\n>X-Spam-Status: No,\r"))
