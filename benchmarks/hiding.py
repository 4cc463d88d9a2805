"""Measure what a sender gains by hiding good words or passing a limit, and the worst mail."""

import base64
import email
import os
import random
import re
import subprocess
from pathlib import Path

import nbcli
from benchmarks import splits
from benchmarks.harness import NBCLI, arguments, heading, require, row, workplace
from nbcli.decode.charset import declared_codec, decode_text, meta_codec
from nbcli.decode.document import read_document
from nbcli.mail.judging import MIN_CONFIDENCE
from tests.decode.fillers import HTML, MULTIPART, numbered
from tests.decode.hidings import HIDDEN
from tests.support import mail

LARGEST = 63 << 20
BASE64 = "Content-Transfer-Encoding: base64\n"
UTF8_HTML = "Content-Type: text/html; charset=utf-8\n"
ALTERNATIVE = MULTIPART.replace("mixed", "alternative")


def noise(size):
    return random.Random(0).randbytes(size)


def nested(html):
    level = "Content-Type: multipart/mixed; boundary=#-\n\n--#-\n"
    return f"{numbered(level, 1000)}{UTF8_HTML}\n{html}"


def followed_by(filler):
    return lambda html: f"{UTF8_HTML}\n{html}{filler}"


def as_first_part(filler):
    return lambda html: f"{MULTIPART}\n--b\n{UTF8_HTML}\n{html}\n{filler}"


PAST_LIMITS = {
    "4,100 nested tags": followed_by("<q>" * 4100),
    "60,000 tags": followed_by("<br>" * 60_000),
    "60,000 tags before it": lambda html: f"{UTF8_HTML}\n{'<br>' * 60_000}{html}",
    "30,000 attribute names": followed_by(f"<p {numbered('a# ', 30_000)}>"),
    "3 MB of blank lines": followed_by("\n" * 3_000_000),
    "5,000 empty parts": as_first_part("--b\n\n" * 5000),
    "1,000 levels of parts": nested,
    "300 kB of headers": lambda html: "X-Pad: a\n" * 35_000 + f"{UTF8_HTML}\n{html}",
}
WORST = {
    "distinct words": lambda: mail(base64.b64encode(noise(47 << 20)).replace(b"A", b" ")),
    "noise as Big5": lambda: mail(noise(LARGEST), "Content-Type: text/html; charset=big5\n"),
    "noise in base64": lambda: mail(base64.encodebytes(noise(46 << 20)), BASE64),
    "ligatures that swell": lambda: mail(numbered("\ufdfa" * 50 + "#,", 400_000)),
    "headers alone": lambda: b"a:\n" * (LARGEST // 3) + mail(),
    "empty parts": lambda: mail("--b\n" * (LARGEST // 4), MULTIPART),
    "tags": lambda: mail("<q>" * (LARGEST // 3), HTML),
    "nested styles": lambda: mail(numbered("<div style='left:#px;--a#:b'>", 100_000), HTML),
    "colours": lambda: mail(f"<p style='{numbered('color:hsl(# 1% 1%);', 85_000)}'>", HTML),
    "rules": lambda: mail(f"<style>{numbered('[a#] *{color:red}', 90_000)}</style>", HTML),
}


def html_spams(files):
    """Yield each mail's headers, less those about its content, and its first HTML part."""
    for file in files:
        message = file.read_bytes()
        parts = email.message_from_bytes(message).walk()
        if part := next((part for part in parts if part.get_content_type() == "text/html"), None):
            head = message.partition(b"\n\n")[0] + b"\n"
            data = part.get_payload(decode=True)
            codec = declared_codec(part.get_content_charset("")) or meta_codec(data)
            yield re.sub(rb"(?im)^content-.*\n(?:[ \t].*\n)*", b"", head), decode_text(data, codec)


def flagged(model, spams, content):
    mails = (head + content(html).encode() for head, html in spams)
    verdicts = nbcli.classify_many(model, mails, min_confidence=MIN_CONFIDENCE, read_as="mail")
    return sum(verdict.label == "spam" for verdict in verdicts)


def above(markup):
    """Put markup above a spam, on a white background, as the spam may have any colour."""
    ground = "<table style='background:#fff;color:#000;font-size:16px'><td>"
    return lambda html: f"{UTF8_HTML}\n{ground}{markup}</table>{html}"


def padding(model, spams, chat):
    heading(f"{len(spams)} HTML spams", "Flagged without", "Flagged with")
    plain = flagged(model, spams, above(""))
    row("500 good words, in plain sight", plain, flagged(model, spams, above(chat)))
    # Some of the rules hide the spam's own paragraphs too, so each is its own baseline.
    counts = [
        [flagged(model, spams, above(markup.replace("{}", words))) for words in ("", chat)]
        for markup in HIDDEN
    ]
    row(f"hidden in {len(HIDDEN)} ways, in all", *map(sum, zip(*counts, strict=True)))
    for markup, (without, padded) in zip(HIDDEN, counts, strict=True):
        if padded < without:
            row(f"`{markup[:70]}`", without, padded)
    plain = flagged(model, spams, followed_by(""))
    beside = f"{ALTERNATIVE}\n--b\n\n{chat}\n--b\n{UTF8_HTML}\n"
    row("in the plain alternative", plain, flagged(model, spams, lambda html: beside + html))
    for name, content in PAST_LIMITS.items():
        row(name, plain, flagged(model, spams, content))


def worst():
    heading("Mail through `filter`", "MB", "CPU seconds", "Peak MB")
    for name, make in WORST.items():
        if not os.fork():  # a child starts with its parent's peak, so the parent stays small
            Path("worst.eml").write_bytes(make())
            os._exit(0)
        os.wait()
        command = ["prlimit", "--cpu=20", f"--data={400 << 20}", NBCLI, "filter", "--strict"]
        with open("worst.eml", "rb") as message:
            process = subprocess.Popen(command, stdin=message, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
        seconds = "FAILED" if status else f"{used.ru_utime + used.ru_stime:.1f}"
        row(name, f"{os.path.getsize('worst.eml') / 1e6:.0f}", seconds, used.ru_maxrss >> 10)


def main():
    given = arguments(__doc__)
    require(given.corpora, ["spamassassin/ham", "spamassassin/spam"], ["prlimit"])
    with workplace(given.keep):
        train, test = next(splits.folds(given.corpora))
        subprocess.run([NBCLI, "train", "--quiet", train.path], check=True)
        if re.search(given.only, "worst"):
            worst()
        if re.search(given.only, "padding"):
            hams = sorted((train.path / "ham").iterdir())[:50]
            text = " ".join(read_document(file.read_bytes()).text for file in hams)
            chat = " ".join(list(dict.fromkeys(re.findall(r"\b[a-z]{3,}\b", text)))[:500])
            spams = list(html_spams(sorted((test.path / "spam").iterdir())))
            padding(nbcli.load("model.json"), spams, chat)


if __name__ == "__main__":
    main()
