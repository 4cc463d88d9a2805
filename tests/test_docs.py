"""The examples in the README and the docs do what they show. In their output, ... is anything."""

import os
import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.support import ROOT, SAMPLES, blocks, launcher, objects, on_terminal

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Each command, with its continuation lines, and what it prints."""
    for block in blocks(page, "console"):
        for command, output in re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block):
            yield command.replace("\n> ", "\n"), output


@pytest.fixture
def shell(monkeypatch):
    """Runs a command in a terminal, with nbcli on the path and the sample data at hand."""
    launcher("bin/nbcli")
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    os.symlink(SAMPLES, "sample_data")
    return lambda command: on_terminal(command, program=["sh", "-c"], TERM="dumb")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands(page, shell):
    for command, output in examples(page):
        for program in re.findall(r"\b(jq|parallel) ", command):
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")
        screen = re.sub(r"\x1b\[[0-9;]*m", "", shell(command))
        assert re.fullmatch(".*".join(map(re.escape, output.split("..."))), screen, re.DOTALL), (
            screen
        )


def test_the_api_example(shell, capsys):
    example, with_scikit_learn, *_ = blocks(ROOT / "docs/api.md", "python")
    exec(with_scikit_learn, {})
    exec(example, {})
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [
        "shipping",
        "billing",
    ]


def test_the_frame_example(shell):
    [example], found = blocks(ROOT / "docs/tables.md", "python"), {}
    exec(example, found)
    assert (found["tickets"]["verdict"] == found["tickets"]["label"]).mean() > 0.9


def test_the_standard_library_alone_gets_the_same_numbers(shell):
    shell("nbcli train sample_data/corpus --variant multinomial --alpha 0.5")
    [example], found = blocks(ROOT / "docs/model-format.md", "python"), {}
    exec(example, found)
    [verdict] = objects("classify", "-t", "Free money, meeting!")
    assert found["scores"] == approx(verdict["log_scores"], abs=1e-12)
    assert found["posteriors"] == approx(verdict["posteriors"], abs=1e-12)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([\w/.-]+\.md)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / target).read_text().lower()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text
