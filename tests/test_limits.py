"""Input that could take quadratic time or memory, under a cap on both."""

import gzip
import os
import resource
import sys

import pytest

from nbcli import limits
from nbcli.decode.document import read_document
from tests.decode.fillers import FILLED, numbered
from tests.support import mail, mbox, run, write


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("make", FILLED.values(), ids=FILLED)
def test_a_mail_past_any_limit_is_read(make):
    read = read_document(make("jackpot winner"))
    assert "greetings" in read.subject
    assert "jackpot winner" in read.text and "chat" not in read.text
    assert len(read.text) <= limits.MAIL_TEXT


def test_a_mailbox_of_such_mail_is_judged(trained):
    names = ("selectors", "unclosed formatting", "parts", "swelling")
    write("a.mbox", mbox(*(FILLED[name]("jackpot") for name in names)))
    done = run("classify", "a.mbox", "--no-header", "-j", 1, preexec_fn=capped)
    assert done.out.count("\n") == len(names)


def test_mail_over_the_size_limit_reads_alike_wherever_it_was_cut():
    message = mail("jackpot " + "x" * limits.DOCUMENT_BYTES + " unread")
    assert read_document(message) == read_document(message[: limits.DOCUMENT_BYTES + 1])


FILES = {
    "bomb.gz": (lambda: gzip.compress(b"x " * 5_000_000) * 300, "over 64 MB"),
    "bomb.csv.gz": (lambda: gzip.compress(b"x " * 5_000_000) * 300, "over 16 MB"),
    "open-quote.csv": (lambda: 'id,text\n1,a\n2,"' + "word word\n" * 2_000_000, "close its quote"),
    "wide.csv": (
        lambda: "text" + numbered(",c#", 32_000) + "\n" + "x\n" * 32_000,
        "10,000 columns",
    ),
    "wide.jsonl": (lambda: numbered('{"text":"a","k#":1}\n', 20_000), "10,000 columns"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(trained, name):
    make, refusal = FILES[name]
    assert refusal in run("classify", write(name, make()), code=1, preexec_fn=capped).err


def test_a_run_of_accents_in_a_label():
    write("a.csv", "text,label\nb,y\nhi,a" + "\u0315\u0301" * 200_000 + "\n")
    assert "2 documents" in run("train", "a.csv", preexec_fn=capped).err


def test_deep_folders(trained):
    os.makedirs("d/" * 120)
    assert "100 folders deep" in run("classify", "d", code=1).err
