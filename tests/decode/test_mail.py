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
    "subject",
    [
        "=?utf-8?B?Y2Fmw6k=?=",
        "=?utf-8?q?caf=C3?= =?UTF-8?b?qQ?=",
        "=?ISO-8859-1?Q?ca?=\n =?ISO-8859-1?Q?f=E9?=",
        "café",
    ],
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


HTML = typed("text/html") + "\n"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["\nchat", HTML + "<p>pitch</p>"], "pitch"),
        ([HTML + "<p>pitch</p>", "\nchat"], "pitch"),
        ([HTML + "chat", HTML + "pitch", typed("text/calendar") + "\nchat"], "pitch"),
        (["\nchat", multipart(HTML + "pitch").decode().replace("cut", "inner")], "pitch"),
        ([HTML + "pitch", f"Content-Disposition: attachment\n{HTML}chat"], "pitch"),
        (["\npitch", HTML + "&zwnj;&shy;&#x200b;"], "pitch"),
        (["\nchat", HTML + "<img src=cid:pitch>"], ""),
        (["\npitch", HTML + "<p>&nbsp;</p><p hidden>chat</p>"], "pitch"),
    ],
)
def test_only_the_alternative_that_is_displayed_is_read(parts, expected):
    assert words(multipart(*parts, kind="alternative")) == ["greetings", *expected.split()]


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("application/octet-stream; name=offer.html", b"<b>free</b> pills<p hidden>chat"),
        ("image/png; name=offer", b"<html>free <b>pills</b>"),
        ("text/plain; name=offer.HTM", b"<b>free</b> pills"),
        ("application/octet-stream", "free pills".encode("utf-16")),
        ("text/enriched", b"<color><param>red</param>free</color> pills"),
        ("application/xml", b"<?xml version='1.0'?><a b='c'>free</a><![CDATA[pills]]>"),
        ("text/calendar", b"BEGIN:VCALENDAR\r\nUID:1\r\nSUMMARY;A=b:fr\r\n ee\\npills\r\n"),
        ("text/rtf", rb"{\rtf1{\fonttbl{\f0 Arial;}}\b fr\'65\u101?\par pills{\v chat}}"),
    ],
)
def test_text_is_read_whatever_its_type_claims(kind, content):
    part = typed(kind, "base64") + "\n" + base64.encodebytes(content).decode()
    assert words(multipart(part)) == ["greetings", "free", "pills"]


@pytest.mark.parametrize(
    "name",
    [
        *('="café 1.exe"', '="=?latin1?q?caf=E9_1.exe?="', "*=iso-8859-1'fr'caf%E9%201.exe"),
        "*1=.exe;\n filename*0*=utf-8''caf%C3%A9%201",
    ],
)
def test_attachments_are_listed(name):
    named = (
        f"Content-Type: Application/X-Run\nContent-Disposition: attachment; filename{name}\n\n\0"
    )
    message = multipart("\nhello", named, typed("image/gif") + "\nGIF89a")
    assert read_document(message).attachments == "application/x-run\tcafé 1.exe\nimage/gif\t"


@pytest.mark.parametrize(
    ("headers", "body", "expected"),
    [
        (typed("text/plain; format=flowed; DelSp=Yes"), "jack \npot  \nwon", "jackpot won"),
        (typed("text/plain; format=flowed"), "jack \npot", "jack pot"),
        *(
            (typed("text/plain", encoding), "amFja3BvdA==", "jackpot")
            for encoding in ("base64 (x)", "base64 ", "\n base64", '(x) "Base64";')
        ),
        (typed("text/plain", "base64"), "am!Fj a3*B\n\nvd-CB3b24", "jackpot won"),
        (typed("text/plain", "base64"), "amFjaw==\ncG90IHdvbiE=", "jackpot won"),
        (typed("text/plain", "quoted-printable"), "Schöne Gr=C3=BC= \nn =ZZ", "schöne grün zz"),
        (typed("text/plain", "x-uuencode"), "begin 644 a\n':F%C:W!O=```\n`\nend", "jackpot"),
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_transfer_encodings(headers, body, expected, newline):
    assert words(mail(body, headers).replace(b"\n", newline)) == ["greetings", *expected.split()]


@pytest.mark.parametrize("start", ["%PDF", "%!", "<!--", "\1\2"])
def test_plain_text_is_read_however_it_starts(start):
    assert "pitch" in words(mail(f"{start} pitch", typed("text/plain; name=a.txt")))


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("related", [HTML + "pitch", "\nchat", typed("image/png") + "\nchat"]),
        ('related; start="<r@x>"', [HTML + "chat", f"Content-ID: <r@x>\n{HTML}pitch"]),
        ("related", [HTML, "\npitch"]),
        ("related", [HTML + "<img src=a>", "Content-Disposition: attachment\n\npitch"]),
    ],
)
def test_of_related_parts_the_root_is_read(kind, parts):
    assert words(multipart(*parts, kind=kind)) == ["greetings", "pitch"]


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


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"<html>" + b"<br>" * limits.HTML_TAGS, "over 50,000 tags"),
        (lambda: b"word " * (limits.TEXT_BYTES // 4), "over 16 MB of text"),
        (lambda: b"x" * (limits.DOCUMENT_BYTES + 1), "over 64 MB"),
    ],
)
def test_what_is_no_mail_is_refused_past_a_limit(make, reason):
    with pytest.raises(LimitError, match=reason):
        read_document(make())


PIECES = [
    *(b"Content-Type: ", b"multipart/mixed; boundary=b", b"text/html", b"message/rfc822"),
    *(b"; charset=", b"utf-16", b"idna", b"hex", b"utf-7", b"unicode_escape", b"cp500"),
    *(b"Content-Transfer-Encoding: ", b"base64", b"quoted-printable", b"x-uuencode"),
    *(b"\n", b"\n\n", b"\r", b" ", b"--b\n", b"--b--\n", b"From ", b"Subject: ", b"[SPAM]"),
    *(b"=?", b"?q?", b"?b?", b"?=", b"<style>", b"<p hidden>", b"+2AA-", b"\\ud800"),
    *(b"; x-spam-type=original", b"X-Spam-Prev-"),
]


@given(
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=40),
    st.sampled_from(["auto", "mail", "html"]),
)
def test_any_bytes_are_read(mail_model, pieces, kind):
    content = b"".join(pieces)
    assert b"\xed\xa0\x80" not in "".join(read_document(content, kind)).encode(
        errors="surrogatepass"
    )
    assert nbcli.classify(mail_model, content, read_as="mail").label in ("ham", "spam", "unsure")
