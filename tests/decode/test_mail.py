import base64
import quopri

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbcli
from nbcli import limits
from nbcli.decode.document import read_document
from nbcli.errors import LimitError
from tests.support import mail, words

TEXT = "Le café coûte 5 £ à Noël, déjà payé"
WORDS = ["le", "café", "coûte", "5", "à", "noël", "déjà", "payé"]


def typed(kind, encoding="8bit"):
    return f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n"


def multipart(*parts, kind="mixed"):
    body = "".join(f"--cut\n{part}\n" for part in parts) + "--cut--"
    return mail(body, f"Content-Type: multipart/{kind}; boundary=cut\n")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("declared", "actual"),
    [("utf-8",) * 2, ("iso-8859-1",) * 2, ("x-bogus", "cp1252"), ("us-ascii", "utf-8")],
)
@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("8bit", bytes), ("quoted-printable", quopri.encodestring), ("BASE64", base64.encodebytes)],
)
def test_encodings_of_one_mail(encoding, encode, declared, actual, newline):
    message = mail(
        encode(TEXT.encode(actual)), typed(f'text/plain; charset="{declared}"', encoding)
    )
    assert words(message.replace(b"\n", newline)) == ["greetings", *WORDS]


@pytest.mark.parametrize(
    "subject", ["=?utf-8?B?Y2Fmw6k=?=", "=?ISO-8859-1?Q?ca?=\n =?ISO-8859-1?Q?f=E9?=", "café"]
)
def test_subjects(subject):
    assert words(mail("", subject=subject)) == ["café"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"Note: call me\nsoon", "note call me soon"),
        (b"Subject: lunch\nat noon", "subject lunch at noon"),
        (b"From here on\nwe walk", "from here on we walk"),
    ],
)
def test_a_note_is_no_mail(text, expected):
    assert (words(text), read_document(text).head) == (expected.split(), "")


def test_html_is_read_beside_a_harmless_plain_part():
    message = multipart(typed("text/html") + "\n<p>pills</p>", "\nminutes", kind="alternative")
    assert words(message) == ["greetings", "minutes", "pills"]


def test_an_attached_message_is_read_and_a_binary_attachment_is_not():
    attached = "Content-Type: message/rfc822\n\n" + mail("inner", subject="forwarded").decode()
    binary = typed("application/pdf", "base64") + "\nJVBERi0xLjQgc2VjcmV0"
    assert words(multipart(attached, binary)) == ["greetings", "forwarded", "inner"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            mail("aGlkZGVuIHdvcmRz\n-- \nlist footer!", typed("text/plain", "base64")),
            "hidden words list footer",
        ),
        (mail("aGlkZGVuIQ== footer", typed("text/plain", "base64")), "hidden footer"),
        (mail("still shown", "Content-Type: multipart/mixed; boundary=absent\n"), "still shown"),
        (multipart("Content-Type: text/plain\ncrowded"), "crowded"),
    ],
)
def test_broken_mail_that_a_reader_shows(message, expected):
    assert words(message) == ["greetings", *expected.split()]


def nested(depth):
    return mail(
        "".join(
            f"--{n}-\nContent-Type: multipart/mixed; boundary={n + 1}-\n\n" for n in range(depth)
        ),
        "Content-Type: multipart/mixed; boundary=0-\n",
    )


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: nested(2000), "nested over 256"),
        (lambda: mail("<div>" * 10_000, typed("text/html")), "nested over 4,096"),
        (lambda: mail(headers="X-Filler: filler\n" * 70_000), "headers are over 1 MB"),
        (lambda: b"word " * (limits.TEXT_BYTES // 4), "over 16 MB of text"),
        (lambda: b"x" * (limits.DOCUMENT_BYTES + 1), "over 64 MB"),
    ],
)
def test_limits(make, reason):
    with pytest.raises(LimitError, match=reason):
        read_document(make())


PIECES = [
    *(
        b"Content-Type: ",
        b"multipart/mixed; boundary=b",
        b"text/html",
        b"message/rfc822",
        b"; charset=",
    ),
    *(
        b"utf-16",
        b"idna",
        b"hex",
        b"utf-7",
        b"unicode_escape",
        b"Content-Transfer-Encoding: ",
        b"base64",
    ),
    *(
        b"quoted-printable",
        b"\n",
        b"\n\n",
        b"\r",
        b"--b\n",
        b"--b--\n",
        b"Subject: ",
        b"=?",
        b"?q?",
        b"?b?",
    ),
    *(b"?=", b"<style>", b"<p hidden>", b"+2AA-", b"\\ud800", b"x-uuencode", b" ", b"From "),
]


@given(
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=40),
    st.sampled_from(["auto", "mail", "html"]),
)
def test_any_bytes_are_read(mail_model, pieces, kind):
    content = b"".join(pieces)
    assert isinstance(read_document(content, kind).text, str)
    assert nbcli.classify(mail_model, content, read_as="mail").label in ("ham", "spam", "unsure")
