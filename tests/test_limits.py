"""Input that could take quadratic time or memory, under a cap on both."""

import gzip
import os
import resource
import sys

import pytest

from tests.support import mail, mbox, run, write

HTML = "Content-Type: text/html\n"
MULTIPART = "Content-Type: multipart/mixed; boundary=b\n"


def numbered(pattern, count):
    return "".join(pattern.replace("#", str(number)) for number in range(count))


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


MAILS = {
    "boundary in pieces": (
        lambda: mail("hi", "Content-Type: multipart/mixed; boundary*=a; boundary*0=b\n"),
        None,
    ),
    "parameters": (lambda: mail("hi", MULTIPART[:-1] + '; a="' + ";" * 400_000 + "\n"), None),
    "unclosed formatting": (
        lambda: mail("<p>" + numbered("<b a=#>", 20_000) + "<p>x" * 20_000, HTML),
        None,
    ),
    "a long open link": (
        lambda: mail("<p><a href=" + "x" * 4_000_000 + ">" + "<p>x" * 900, HTML),
        None,
    ),
    "html tags": (
        lambda: mail("".join(f"<html {numbered(f'a{n}_# ', 400)}>" for n in range(900)), HTML),
        "attribute names",
    ),
    "sloppy table": (lambda: mail("<table>" + "<tr><td><font size=2>x" * 9000, HTML), None),
    "selectors": (
        lambda: mail(
            "<style>" + "q b{display:none}" * 64 + "</style>" + "<i>" * 9000 + "<b></b>" * 9000,
            HTML,
        ),
        None,
    ),
    "punycode": (
        lambda: mail(
            "a" * 2_000_000 + "-" + "b" * 2_000_000, "Content-Type: text/plain; charset=punycode\n"
        ),
        None,
    ),
    "swelling": (lambda: mail("\u0301" + "\ufdfa" * 1_000_000), None),
    "tags": (lambda: mail("<li><dd>" * 200_000, HTML), "50,000 tags"),
    "attributes": (
        lambda: mail("<p " + numbered('a#=">" ', 200_000) + ">x", HTML),
        "attribute names",
    ),
    "parts": (lambda: mail("--b\n\n" * 900_000, MULTIPART), "MIME parts"),
    "lines": (lambda: mail("\n" * 30_000_000, MULTIPART), "2,000,000 lines"),
    "attached messages": (
        lambda: mail("x " * 7_000_000, "Content-Type: message/rfc822\n\n" * 250),
        "attached messages",
    ),
    "encoded words": (
        lambda: mail("hi", 'Content-Type: text/plain; x="' + "=?a " * 200_000 + "\n"),
        "encoded words",
    ),
}


@pytest.mark.parametrize(("make", "refusal"), MAILS.values(), ids=MAILS)
def test_a_mail_is_read_or_refused_and_the_mailbox_goes_on(trained, make, refusal):
    write("a.mbox", mbox(mail(), make(), mail()))
    done = run("classify", "a.mbox", "--no-header", "-j", 1, code=bool(refusal), preexec_fn=capped)
    assert done.out.count("\n") == (2 if refusal else 3)
    assert (refusal or "") in done.err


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
