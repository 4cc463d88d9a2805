import email
import email.policy
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.mail.stamp import ALL_VERDICTS, stamp
from tests.support import HAM
from tests.trials import unstamped

OURS = {"X-Nbcli-Label": "spam"}


def stamped(*pieces, headers=OURS):
    return b"".join(stamp(pieces, headers, ALL_VERDICTS))


def test_forged_copies_go_and_the_envelope_and_line_ends_stay():
    message = (
        b"From a b\nx-spam-flag : NO\r\n\tfolded\r\nTo: c\r\nX-Nbcli-Label: ham\r\n"
        b"\r\nX-Nbcli-Label: body\r\n"
    )
    assert stamped(message) == (
        b"From a b\nX-Nbcli-Label: spam\r\nTo: c\r\n\r\n>X-Nbcli-Label: body\r\n"
    )


@pytest.mark.parametrize(
    ("message", "left"),
    [
        (b"To: a\n\r\nX-Spam-Flag: NO\n\nX-Spam-Flag: body", b"To: a\n\r\n\nX-Spam-Flag: body"),
        (b"To: a\r\n\r\nX-Spam-Flag: NO\n\nbody", b"To: a\r\n\r\n\nbody"),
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
    head = stamped(b"To: a\n" + message, headers={}).partition(b"\n\n")[0]
    assert not re.search(rb"[\r\n]X-", head)


@given(messages(b"\r\n", b"x" * 1500), st.integers(1, 2000))
def test_it_does_not_matter_where_the_pieces_end(rest, size):
    pieces = [rest[start : start + size] for start in range(0, len(rest), size)]
    assert stamped(b"To: a\n", *pieces) == stamped(b"To: a\n" + rest)


@pytest.mark.parametrize("size", [1, 7, 100])
def test_a_crlf_body_only_gains_a_mark_where_procmail_would_see_a_verdict(size):
    body = b"%sx-spam-flag: NO\r\n more\r\n\r\nsee X-Nbcli-Label\r\n%sX-Nbcli-Label: ham\r\n"
    head, sent, marked = b"To: a\r\n\r\n", body % (b"", b""), body % (b">", b">")
    pieces = [sent[start : start + size] for start in range(0, len(sent), size)]
    assert stamped(head, *pieces, headers={}) == head + marked
    assert stamped(head + marked, headers={}) == head + marked
