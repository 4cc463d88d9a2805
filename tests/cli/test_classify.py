import contextlib
import csv
import io
import os
import re
import signal
from pathlib import Path

import pytest
from rich.cells import cell_len

import nbcli
from nbcli.cli import progress
from tests.support import (
    SAMPLES,
    objects,
    on_terminal,
    run,
    start,
    write,
)

FREE = ("classify", "-t", "free money meeting")
ROW = "spam 0.666667 text:1 -7.049255 0.333333 -6.356108 0.666667"
HEADER = "label confidence source log_score:ham posterior:ham log_score:spam posterior:spam"


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def uncoloured(screen):
    return re.sub(r"\x1b\[[0-9;]*m", "", screen)


def test_formats(textbook):
    assert run(*FREE).out == f"{HEADER}\n{ROW}\n".replace(" ", "\t")
    assert run(*FREE, "--format", "csv", "--no-header").out == f"{ROW}\n".replace(" ", ",")
    assert run(*FREE, "--format", "label").out == "spam\n"
    assert objects(*FREE) == [nbcli.classify(textbook, FREE[2])._asdict()]


def test_one_document_on_a_terminal(textbook):
    screen = on_terminal(*FREE)
    assert "\x1b[31m" in screen
    verdict, _, _, _, best, other = uncoloured(screen).splitlines()
    assert verdict.split()[:2] == ["spam", "66.67%"]
    assert best.split() == ["spam", "-6.356108", "0.666667", "█" * 16]
    assert other.split() == ["ham", "-7.049255", "0.333333", "█" * 8]


@pytest.mark.parametrize("source", [FREE[1:], ("corpus",)])
def test_no_color(textbook, source):
    assert not re.search(r"\x1b\[(\d+;)?3\dm", on_terminal("classify", *source, NO_COLOR="1"))


def test_many_documents_on_a_terminal(textbook):
    lines = uncoloured(on_terminal("classify", "corpus")).splitlines()
    assert (len(lines), lines[-1]) == (6, "4 documents: 2 ham, 2 spam")
    assert max(map(cell_len, lines)) <= 80


def test_min_confidence_and_is(textbook):
    assert run(*FREE, "--min-confidence", 0.7, "--format", "label").out == "unsure\n"
    run(*FREE, "--is", "SPAM")
    run(*FREE, "--is", "ham", code=3)
    run(*FREE, "--is", "spam", "--min-confidence", 0.7, code=3)
    assert "labels are ham, spam" in run(*FREE, "--is", "spma", code=2).err
    assert "exactly one" in run("classify", "corpus", "--is", "spam", code=2).err
    run("classify", "absent", "--is", "spam", code=1)


@pytest.mark.parametrize("text", ["", "zzyzx"])
def test_nothing_known_is_unsure(textbook, text):
    done = run("classify", "--format", "label", stdin=text)
    assert (done.out, done.err) == ("unsure\n", "unsure: the model knows nothing in it\n")


def test_a_terminal_is_not_waited_for(textbook):
    for command in ("classify", "train", "filter"):
        assert "Usage" in on_terminal(command, code=2)


def test_a_missing_path_is_named_and_passed(textbook):
    done = run("classify", "free money", "corpus/ham", "--format", "label", code=1)
    assert (done.out, done.err[:31]) == ("ham\nham\n", "nbcli: free money: no such file")


@pytest.mark.parametrize(
    ("read_as", "first", "second"),
    [
        ("lines", b"free\n", b"meeting\n"),
        ("csv", b"id,text\n1,free\n", b"2,meeting\n"),
        ("jsonl", b'{"text":"free"}\n', b'{"text":"meeting"}\n'),
    ],
)
def test_a_live_pipe_is_answered_at_once(textbook, read_as, first, second):
    with start("classify", "--read-as", read_as, "--format", "label", bufsize=0) as process:
        for sent, answer in ((first, b"spam\n"), (second, b"ham\n")):
            process.stdin.write(sent)
            assert process.stdout.readline() == answer


def test_workers_keep_the_order(textbook):
    write("lines", "free\nmeeting\n\n" * 40_000)
    done = run("classify", "lines", "--read-as", "lines", "--format", "label", "-j", 3)
    assert done.out == "spam\nham\nunsure\n" * 40_000


@pytest.mark.parametrize(("how", "code"), [("head", 0), ("interrupt", 130), ("kill", -9)])
def test_ending_early_is_quiet_and_leaves_no_worker(textbook, how, code):
    write("lines", "free money now\n" * 500_000)
    with start(
        "classify", "lines", "--read-as", "lines", "-j", 2, start_new_session=True
    ) as process:
        process.stdout.readline()
        if how == "head":
            process.stdout.close()
        elif how == "interrupt":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        # Workers share stderr, so it ends only when the last of them has.
        assert (process.stderr.read(), process.wait()) == (b"", code)


def test_interrupting_train_leaves_no_file():
    with start("train", "spam=-", "--read-as", "lines", start_new_session=True) as process:
        process.stdin.write(b"free money now\n" * 400_000)
        os.killpg(process.pid, signal.SIGINT)
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()  # Ctrl-C ends a pipeline's writer too
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert os.listdir() == []


def test_a_table_comes_back_with_columns_added():
    run("train", SAMPLES / "tickets.csv")
    given = rows_of((SAMPLES / "tickets.csv").read_text())
    found = rows_of(run("classify", SAMPLES / "tickets.csv", "--format", "csv").out)
    assert [row[:4] for row in found] == given
    assert found[0][4:8] == ["nbcli_label", "confidence", "source", "log_score:billing"]
    assert sum(row[3] == row[4] for row in found) > 85
    done = run(
        "classify", SAMPLES / "tickets.csv", SAMPLES / "new_tickets.csv", "--format", "csv", code=1
    )
    assert "different columns" in done.err


def test_no_cell_runs_as_a_formula_and_the_others_stay(textbook):
    guarded = ["=1+1", "@SUM(A1)", "\t=1", "-2+3+cmd|' /C calc'!A0", '+1+HYPERLINK ("x")']
    guarded += ["+'[b.xls]s'!A1", "-1+\nlog10(2)"]
    kept = ["-5", "-12.50 EUR", "+1-555-0100", "+1 (555) 0100", "@bob", "@bob thanks!", "- item"]
    cells = [*guarded, *kept, "a=b(c)", 'say "hi"\r\nnow']
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([["=note", "text"], *([cell, "free"] for cell in cells)])
    found = [row[0] for row in rows_of(run("classify", "a.csv", "--format", "csv").out)]
    assert found == ["'=note", *("'" + cell for cell in guarded), *cells[len(guarded) :]]


LABELS = ["null", "version", "[red]", "a=b", "my label", "=cmd", "e\x1b[2J\tx"]


@pytest.fixture
def odd_model():
    texts = [f'word{"x" * n} null version [red] \\ " %s' for n in range(len(LABELS))]
    nbcli.save(nbcli.train_texts(texts * 3, LABELS * 3), "model.json")
    Path(".model.json.cache").unlink()
    for label, text in zip(LABELS, texts, strict=True):
        write(f"corpus/{label}/a", text)


def test_odd_labels_and_file_names_stay_text(odd_model):
    for name in (b"tab\there", b"new\nline", b"\x1b[31mred", b"bad\xff", "c1\x9b".encode()):
        write(os.fsdecode(b"files/" + name), "wordxx")
    assert [one["label"] for one in objects("classify", "corpus")] == sorted(LABELS)
    assert len(objects("classify", "files")) == 5
    for form in ("tsv", "csv", "table", "json", "label"):
        out = run("classify", "files", "--format", form, "--no-header").stdout.decode()
        assert out.count("\n") == out.count("[red]") // (1 + 2 * (form == "json")) == 5
        assert not re.search("[\x1b\x9b]", out)
    assert {len(line.split("\t")) for line in run("classify", "files").out.splitlines()} == {17}


@pytest.mark.parametrize("columns", [80, 120])
@pytest.mark.parametrize(
    "command",
    [
        ("inspect",),
        ("inspect", "null"),
        ("explain", "-t", "wordxx"),
        ("evaluate", "corpus"),
        ("classify", "-t", "word"),
        ("classify", "corpus"),
    ],
)
def test_reports_keep_text_as_text_and_fit(odd_model, command, columns):
    screen = uncoloured(on_terminal(*command, "-q", columns=columns))
    assert "[red]" in screen
    assert "\x1b" not in screen
    assert max(map(cell_len, screen.splitlines())) <= columns


def test_long_work_shows_a_bar(textbook, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_BAR_DELAY", -1)
    monkeypatch.setattr(os, "isatty", lambda _: True)
    monkeypatch.setenv("FORCE_COLOR", "1")
    for quiet in (True, False):
        with progress.Reporter(quiet, ["corpus"]) as reporter:
            nbcli.train("corpus", listener=reporter)
        assert ("Reading" in capsys.readouterr().err) != quiet
