import base64
import codecs
import encodings.aliases
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.decode.charset import as_utf8, declared_codec, decode_text
from nbcli.decode.document import read_document
from tests.support import mail

RUSSIAN = "Приглашаем вас на семинар для бухгалтеров"
JAPANESE = "本日は晴天なり、お得な情報です"
CHINESE = "我們提供最優惠的價格，歡迎來電"
CZECH = "payee,category\nŘeznictví Novák,jídlo\nČerpací stanice,auto\n"


def body(content, label=None, kind="plain"):
    header = f"Content-Type: text/{kind}" + (f"; charset={label}\n" if label else "\n")
    return read_document(mail(content, header, subject="")).text.strip()


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        *(("x-euc-jp", "euc_jp", JAPANESE), ("cn-big5", "big5", CHINESE), ("koi8", "koi8-r", "да")),
        *(("ks_c_5601-1987", "cp949", "똠방각하"), ("GB2312", "gb18030", CHINESE + "😀")),
        *(("latin1", "cp1252", "“5 €”"), ("iso-2022-jp", "iso2022_jp_ext", "ｾｰﾙです")),
        *(("utf-7", "utf-7", "déjà"), ("'koi8-r' (Cyrillic)", "koi8-r", "да")),
        ("iso-8859-1", "utf-8-sig", "déjà"),
    ],
)
def test_labels(label, codec, text):
    assert body(text.encode(codec), label) == text


@pytest.mark.parametrize(
    ("label", "text", "bad"),
    [
        *(("utf-8", RUSSIAN, b"\xff"), ("euc-jp", JAPANESE, b"\xad\xa1")),
        *(("big5", CHINESE, b"\x81\xa1"), ("shift_jis", JAPANESE, b"\x85\x9f")),
        *(("euc-kr", "한국어", b"\xc9\xa1"), ("iso-2022-jp", JAPANESE, b"\x1b$B-!\x1b(B")),
    ],
)
def test_one_bad_character_is_one_replacement(label, text, bad):
    assert body(text.encode(label) + bad + text.encode(label), label) == f"{text}\ufffd{text}"


@pytest.mark.parametrize(
    "meta",
    [
        "<!-- <meta charset=big5> --><meta charset='koi8-r'>",
        '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=koi8-r">',
    ],
)
def test_a_page_declares_its_charset_where_the_header_does_not(meta):
    assert body(f"{meta}я".encode("koi8-r"), kind="html") == "я"
    assert body(f"{meta}я".encode(), "utf-8", kind="html") == "я"
    assert read_document(f"<html>{meta}я".encode("koi8-r")).text.strip() == "я"


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        *(("koi8-r", RUSSIAN), ("cp1251", RUSSIAN), ("big5", CHINESE), ("cp1250", CZECH.strip())),
        *(("euc_jp", JAPANESE), ("iso2022_jp", JAPANESE), ("utf-16", RUSSIAN + " ")),
    ],
)
def test_undeclared_text_is_detected(codec, text):
    assert read_document(text.encode(codec)).text == text


@pytest.mark.parametrize("codec", ["koi8-r", "iso-2022-jp"])
def test_raw_headers_are_in_the_charset_of_the_body(codec):
    message = f"Subject:да\nContent-Type: text/plain; charset={codec}\n\nhi".encode(codec)
    assert read_document(message).subject == "да"


@pytest.mark.parametrize(
    ("content", "chosen"),
    [
        *((CZECH.encode(codec), codec) for codec in ("cp1250", "utf-8", "utf-8-sig", "utf-16")),
        (b"a plain English row,other\n" * 5000 + CZECH.encode("cp1250"), "cp1250"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_stream_says_how_it_was_read(content, chosen):
    told = []
    blocks = [content[:-25], content[-25:]] if "utf" in chosen else [content]
    text = b"".join(as_utf8(blocks, None, told.append))
    assert text.endswith(CZECH.encode()) and not text.startswith(codecs.BOM_UTF8)
    assert told == [chosen]


def test_a_mail_given_as_characters_is_not_decoded_again():
    assert read_document("Content-Type: text/plain; charset=koi8-r\n\nда").text.strip() == "да"


def test_declared_text_utf8_and_english_need_no_detector():
    script = (
        "import sys; from nbcli.decode.document import read_document as read\n"
        "read('Subject: é\\n\\né'.encode())\n"
        "read(b'Subject: \\xe9\\nContent-Type: text/plain; charset=utf-8\\n\\n\\xe9')\n"
        "read(b'Subject: \\xa35 off\\n\\nonly \\xa320')\n"
        "sys.exit('chardet' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "text",
    [
        *("Robbie signs £80m deal", "It costs £5", "payee,amount\nTesco,£12.50\nBoots,-£3.99"),
        *("Acme® ©2026", "Only €5 – don’t wait…", "“Free” at 20°", "The café took £5 off the bill"),
    ],
)
def test_undeclared_signs_among_english(text):
    data = text.encode("cp1252")
    assert (
        body(data) == read_document(data).text == b"".join(as_utf8([data], None)).decode() == text
    )


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1250", "Łukasz mieszka w Łodzi i właśnie kupił nowy samochód"),
        ("cp850", "Der König von Köln möchte schöne Grüße an die Bürger schicken"),
    ],
)
def test_letters_with_the_bytes_of_signs_stay_letters(codec, text):
    assert read_document(text.encode(codec)).text == text


@pytest.mark.parametrize(
    "label", ["cp850", "IBM437", "cp858", "mac-latin2", "hp-roman8", "iso8859_15", "cp500", "UTF7"]
)
def test_any_charset_that_python_knows_is_read_as_declared(label):
    text = "déjà payé".replace("à", "a" if label == "mac-latin2" else "à")
    assert body(text.encode(label), label).startswith(text)
    word = f"=?{label}?b?{base64.b64encode(text.encode(label)).decode()}?="
    assert read_document(mail(subject=word)).subject == f" {text}"


@pytest.mark.parametrize("label", ["cp037", "hex", "rot13", "punycode", "idna", "undefined", "a\0"])
def test_a_label_that_no_reader_follows_hides_nothing(label):
    assert body(b"cheap pills-here", label) == "cheap pills-here"


@given(st.lists(st.sampled_from([b"\x1b.J", b"\x1bN", b"\x1b$B", b"\\ud800"]) | st.binary()))
def test_no_declared_charset_fails(pieces):
    for label in sorted({*encodings.aliases.aliases.values(), "unicode_escape"}):
        decode_text(b"".join(pieces), declared_codec(label), is_mail=True).encode()


@pytest.mark.parametrize("content_type", ["", "Content-Type: text/plain; charset=iso-8859-1\n"])
def test_a_bad_byte_garbles_only_its_own_header(content_type):
    message = b"X-Mailer: caf\xe9\n" + mail(headers=f"Cc: Zoë\n{content_type}", subject=RUSSIAN)
    decoded = read_document(message)
    assert (decoded.subject, "\nCc: Zoë\n" in decoded.head) == (f" {RUSSIAN}", True)
