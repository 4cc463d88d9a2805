"""Ways to run the program and make input for it."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nbcli.decode.document import read_document
from nbcli.features.tokens import as_feature
from nbcli.read.input import Input
from nbcli.store.to_json import dump

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
NBCLI = [sys.executable, "-m", "nbcli"]
SPAM = (SAMPLES / "mail.txt").read_bytes()
HAM = min((SAMPLES / "corpus/ham").iterdir()).read_bytes()


def run(*arguments, stdin=b"", code=0, **options):
    """Run nbcli and check its exit code. `out` and `err` are its output as text."""
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    command = [*NBCLI, *(a if isinstance(a, bytes) else str(a) for a in arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
    done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
    assert "Traceback" not in done.err, done.err
    assert done.returncode == code, done.err
    return done


def start(*arguments, program=None, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*(program or NBCLI), *map(str, arguments)], **pipes | options)


def objects(*arguments, **options):
    lines = run(*arguments, "--format", "json", **options).out.split("\n")[:-1]
    return [json.loads(line, parse_constant=pytest.fail) for line in lines]


def on_terminal(*arguments, columns=80, code=0, program=None, **environment):
    """What a terminal of some width receives, on both streams."""
    ours, theirs = os.openpty()
    settings = os.environ | {"COLUMNS": str(columns), "TERM": "xterm-256color"} | environment
    process = start(
        *arguments, program=program, stdin=theirs, stdout=theirs, stderr=theirs, env=settings
    )
    os.close(theirs)
    screen = b""
    try:
        while piece := os.read(ours, 1 << 16):
            screen += piece
    except OSError:  # how Linux says that the other side has closed
        pass
    os.close(ours)
    assert process.wait(60) == code, screen
    return screen.decode().replace("\r\n", "\n")


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def launcher(path, program=NBCLI):
    write(path, f'#!/bin/sh\nexec {shlex.join(program)} "$@"\n').chmod(0o755)


def blocks(page, language):
    """A Markdown page's code blocks in one language."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def mail(body="hello", headers="", subject="greetings"):
    head = f"From: a@example.com\nTo: b@example.org\nSubject: {subject}\n{headers}\n"
    return head.encode() + (body.encode() if isinstance(body, str) else body) + b"\n"


def mbox(*messages):
    return b"".join(b"From a@example.com Thu Jan  1 00:00:00 2026\n%s\n" % one for one in messages)


def words(content, **options):
    return as_feature(read_document(content, **options).text, textbook=True).split()


def batches(*sources, labelled=False, **options):
    given = Input(options, map(str, sources), job="train" if labelled else "answer")
    return [
        batch for batch in given.peek(at_once=4096) if batch.file or batch.sources or batch.notices
    ]


def saved_bytes(model):
    return b"".join(dump(model))


def generated_texts(count, classes=3, seed=0):
    """Distinct texts whose words lean towards their label."""
    chance = random.Random(seed)
    vocabulary = [a + b + c for a in "bcdfg" for b in "aeiou" for c in ("n", "rst", "mble")]
    texts, labels = [], []
    for number in range(count):
        label = number % classes if number < 3 * classes else chance.randrange(classes)
        leaning = [1 + 4 * (place % classes == label) for place in range(len(vocabulary))]
        own = "".join(chr(ord("a") + int(digit)) for digit in f"{seed}{number}")
        texts.append(" ".join([*chance.choices(vocabulary, leaning, k=chance.randint(2, 15)), own]))
        labels.append(f"class{label:02}")
    return texts, labels


def generated_rows(count, kinds, classes=3, seed=0):
    chance = random.Random(seed)
    texts, labels = generated_texts(count, classes, seed)
    rows = []
    for text, label in zip(texts, labels, strict=True):
        shift, row = int(label[-2:]), {}
        if "number" in kinds:
            row |= {"size": chance.gauss(shift, 1), "mass": chance.gauss(50 * shift, 70)}
        if "category" in kinds:
            row["colour"] = chance.choices(["red", "green", "blue"], [1 + shift, 2, 1])[0]
            row["shape"] = chance.choices(["round", "flat"], [1, 1 + shift])[0]
        rows.append(row | ({"text": text} if "text" in kinds else {}))
    return rows, labels


def needs(program):
    """Notice without one of Debian's programs. CI has them all, and fails on a skip."""
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
