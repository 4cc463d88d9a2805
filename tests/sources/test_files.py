import bz2
import gzip
import json
import lzma
import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbcli
from nbcli import limits
from nbcli.features.tokens import as_feature
from nbcli.read.mailboxes import split_mbox
from tests.support import batches, mail, mbox, objects, run, saved_bytes, start, write

TEXT = "Le café coûte 5 £ à Noël,\ndéjà payé “très” cher\n"


def read(*sources, **options):
    """Each document's source, label and words."""
    return [
        (source, label, as_feature(text, textbook=True))
        for batch in batches(*sources, **options)
        for source, label, text in zip(batch.sources, batch.labels, batch.texts, strict=True)
    ]


def test_labels_come_from_the_first_folder_level():
    for name in ("c/spam/b", "c/spam/deep/a", "c/ham/x", "c/ham/.hidden", "c/.git/y"):
        write(name, "word")
    write("c/news.mbox", mbox(mail("one"), mail("two")))
    assert [found[:2] for found in read("c")] == [
        *[("c/ham/x", "ham"), ("c/news.mbox:1", "news"), ("c/news.mbox:2", "news")],
        *[("c/spam/b", "spam"), ("c/spam/deep/a", "spam")],
    ]


def test_label_equals_path():
    write("box/a=b", "word")
    assert read("box/a=b")[0][:2] == ("box/a=b", None)
    assert read("my label=~/box/a=b")[0][1] == read("box", label="my label")[0][1] == "my label"


def test_maildir():
    for name in (
        "cur/1:2,S",
        "new/2,S=9",
        "tmp/3",
        ".Junk/cur/4",
        "dovecot.index",
        "subscriptions",
    ):
        write(f"Maildir/{name}", mail())
    assert [found[:2] for found in read("Maildir")] == [
        ("Maildir/cur/1:2,S", None),
        ("Maildir/new/2,S=9", None),
    ]
    assert [found[1] for found in read("spam=Maildir/.Junk")] == ["spam"]


def test_one_mail_in_every_container():
    message = mail("first\n\nFrom here on we walk\nFrom me: thanks\nlast")
    quoted = message.replace(b"\nFrom ", b"\n>From ")
    files = {
        "a.eml": message,
        "no-extension": message.replace(b"\n", b"\r\n"),
        "Maildir/cur/1": message,
        "a.mbox": mbox(message),
        "quoted.mbox": mbox(quoted).replace(b"\n", b"\r\n"),
        "eudora.mbox": mbox(quoted).replace(b"\n", b"\r"),
        "Inbox.mbox/mbox": mbox(quoted),
        "a.emlx": b"%d  \n%s<?xml version='1.0'?><plist/>" % (len(message), message),
        "a.eml.gz": gzip.compress(message),
        "a.mbox.bz2": bz2.compress(mbox(message)),
        "a.xz": lzma.compress(message),
    }
    for name, content in files.items():
        write(f"all/{name}", content)
    assert [found[2] for found in read("all")] == [
        "greetings first from here on we walk from me thanks last"
    ] * len(files)


@pytest.mark.parametrize("read_as", [None, "lines"])
@pytest.mark.parametrize(
    ("encoding", "form", "newline"),
    [
        ("utf-8-sig", "NFC", "\r\n"),
        ("utf-16", "NFC", "\r\n"),
        ("cp1252", "NFC", "\r"),
        ("utf-8", "NFD", "\n"),
    ],
)
def test_text_as_people_save_it(encoding, form, newline, read_as):
    write("clean", TEXT)
    write("saved", unicodedata.normalize(form, TEXT).replace("\n", newline).encode(encoding))
    assert [f[2] for f in read("saved", read_as=read_as)] == [
        f[2] for f in read("clean", read_as=read_as)
    ]


@pytest.mark.parametrize("read_as", [None, "lines"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_into_a_file(encoding, read_as):
    write("late", ("plain words " * 20 + "\n").encode() * 5000 + TEXT.encode(encoding))
    assert read("late", read_as=read_as)[-1][2].endswith("déjà payé très cher")


def test_a_character_cut_by_the_end_of_a_block():
    write("cut", "x" + "é\n" * 400_000)
    assert {text for batch in batches("cut", read_as="lines") for text in batch.texts} == {
        "xé",
        "é",
    }


def test_a_named_encoding():
    write("greek", "καλημέρα".encode("iso-8859-7"))
    assert read("greek", encoding="iso-8859-7")[0][2] == "καλημέρα"


def test_utf16_without_a_byte_order_mark():
    write("wide", "free money".encode("utf-16-le"))
    assert "--encoding" in batches("wide")[0].notices[0].reason
    assert read("wide", encoding="utf-16")[0][2] == "free money"


def test_lines_in_lines_out():
    write("lines", "__label__a one\n\n__label__b two\nthree")
    assert read("lines", read_as="lines") == [
        *[
            ("lines:1", "a", "one"),
            ("lines:2", None, ""),
            ("lines:3", "b", "two"),
            ("lines:4", None, "three"),
        ]
    ]


def test_clutter_in_a_corpus_is_skipped(textbook):
    write("corpus/spam/.DS_Store", b"\0\0\0\1Bud1")
    write("corpus/spam/logo.png", b"\x89PNG\r\n\x1a\n")
    write("corpus/spam/blob", bytes(range(256)))
    write("corpus/ham/empty", "")
    os.mkfifo("corpus/ham/pipe")
    os.symlink("..", "corpus/ham/loop")
    os.symlink("self", "corpus/ham/self")
    for _ in range(2):
        said = run("train", "corpus", "-m", "corpus/ham/model.json").err
    assert saved_bytes(nbcli.load("corpus/ham/model.json")) == saved_bytes(textbook)
    for reason in (
        "an image",
        "binary data",
        "empty",
        "not a regular file",
        "a link",
        "an nbcli model",
    ):
        assert reason in said


@pytest.mark.parametrize(
    ("name", "head", "remedy"),
    [
        ("a.pdf", b"%PDF-1.7", "pdftotext"),
        ("a.docx", b"PK\3\4", "save as text"),
        ("a.xlsx", b"PK\3\4", "CSV"),
        ("a.msg", b"\xd0\xcf\x11\xe0", ".eml"),
        ("a.pst", b"!BDN", "readpst"),
        ("a.gz", gzip.compress(b"free money" * 99)[:-9], "damaged"),
    ],
    ids=["pdf", "docx", "xlsx", "msg", "pst", "gz"],
)
def test_unsupported_files_are_named(textbook, name, head, remedy):
    done = run("classify", write(name, head), "corpus/spam", "--format", "label", code=1)
    assert done.out == "spam\nspam\n"
    assert name in done.err
    assert remedy in done.err


ENVELOPE = b"From a@example.com Thu Jan  1 00:00:00 2026\n"
LINES = st.sampled_from([ENVELOPE, b"From x\n", b"To: b\n", b"\n", b"y" * 700]) | st.binary(
    max_size=8
)


@given(st.lists(LINES, max_size=30), st.integers(1, 900))
def test_splitting_a_mailbox_loses_nothing_and_ignores_block_edges(lines, size):
    data = ENVELOPE + b"To: b\n" + b"".join(lines)
    whole = messages([data])
    assert b"".join(whole) == data
    assert messages(data[i : i + size] for i in range(0, len(data), size)) == whole


def messages(blocks):
    return [mail for mail, _ in split_mbox(blocks)]


@pytest.mark.parametrize(
    ("encoding", "given", "said"),
    [
        ("cp1252", None, 1),
        ("utf-16", None, 1),
        ("cp1252", "cp1252", 0),
        ("utf-8", None, 0),
        ("utf-8-sig", None, 0),
    ],
)
@pytest.mark.parametrize("read_as", ["lines", "tsv"])
def test_records_in_another_encoding_are_named(encoding, given, said, read_as):
    write("saved", ("text\n" + TEXT * 9000).encode(encoding))
    found = batches("saved", read_as=read_as, encoding=given)
    notes = [notice.message for batch in found for notice in batch.notices]
    assert len(notes) == said
    assert all("saved: read as " in note and "--encoding" in note for note in notes)


def test_a_small_file_may_unpack_to_more_mails_than_a_batch_holds(mail_model):
    write("box/packed", gzip.compress(mbox(*[mail()] * 5000)))
    sources = [one.source for one in nbcli.classify_files(mail_model, "box")]
    assert sources == [f"box/packed:{number}" for number in range(1, 5001)]


def test_a_message_past_the_limit_does_not_disturb_its_neighbours(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 5000)
    first, huge, last = (mbox(mail(body)) for body in ("one", "word\n" * 9000, "two"))
    data = first + huge + last
    found = messages(data[i : i + 700] for i in range(0, len(data), 700))
    assert (found[0], found[1][:5001], found[2]) == (first, huge[:5001], last)
    assert len(found[1]) < 7000


def test_stdin_by_its_path_in_workers(trained):
    write("big.mbox", mbox(*[mail("word " * 1000)] * 800))
    with open(write("piped", mail()), "rb") as piped:
        arguments = ("classify", "big.mbox", "/dev/stdin", "-j", "2", "--format", "json")
        ours = start(*arguments, stdin=piped).communicate()[0].splitlines()[-1]
    assert json.loads(ours)["log_scores"] == objects("classify", "piped")[0]["log_scores"]
