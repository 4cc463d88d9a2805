import os
import subprocess
import sys

import pytest
from pytest import approx
from rich.cells import cell_len

import nbcli
from nbcli.cli.main import COMMANDS
from tests.support import NBCLI, SAMPLES, generated_texts, objects, on_terminal, run, write


@pytest.mark.parametrize("command", [(), *((name,) for name in COMMANDS)])
def test_every_help_has_an_example(command):
    said = run(*command, "-h").out
    assert f"  nbcli {''.join(command)}" in said.partition("Example")[2]


def test_version_and_completion():
    assert run("--version").out == f"nbcli {nbcli.__version__}\n"
    asked = {
        "_NBCLI_COMPLETE": "bash_complete",
        "COMP_WORDS": "nbcli train --var",
        "COMP_CWORD": "2",
    }
    assert run(env=os.environ | asked).out == "plain,--variant\n"


def test_the_model_path_rule(monkeypatch):
    monkeypatch.setenv("NBCLI_MODEL", "~/from-env.json")
    assert "from-env.json" in run("train", SAMPLES / "textbook").err
    assert objects("inspect")[0]["vocabulary"] == 7
    done = run("-q", "-m", "named.json", "train", SAMPLES / "textbook")
    assert (done.out, done.err, os.path.exists("named.json")) == ("", "", True)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("classify -t hi", 1, "no model at model.json; make one with 'nbcli train"),
        ("forget loose", 1, "no model at model.json"),
        ("train absent", 1, "absent: no such file or folder"),
        ("train one/hollow", 1, "no documents found"),
        ("train one", 1, "only one class, 'spam'; skipped one/hollow: an empty class folder"),
        ("train loose", 1, "a folder for each class"),
        ("train one --alpha -1", 2, "give a number from 0 up"),
        ("train one --alpha nan", 2, "give a number from 0 up"),
        ("train one --alpha lots", 2, "give a number from 0 up"),
        ("train one --encoding base64", 2, "unknown --encoding"),
        ("train one --variant bernoulli --features tfidf", 2, "only whether a word is present"),
        ("train one --variant weighted --ngrams 2", 2, "has features of its own"),
        ("train one --variant complement --alpha 0", 2, "weigh infinitely"),
        ("train one --variant gaussian", 1, "needs a table"),
        ("evaluate one --alpha 2", 2, "add --folds"),
        ("evaluate one --folds 2", 1, "two classes"),
        ("classify -t hi --min-confidence nan", 2, "from 0 to 1"),
        ("serve", 2, "--socket PATH or --port N"),
    ],
)
def test_errors_name_the_cause_and_the_remedy(arguments, code, message):
    write("one/spam/a", "free")
    write("loose/a", "free")
    os.mkdir("one/hollow")
    done = run(*arguments.split(), code=code)
    assert message in done.err
    assert (done.out, os.path.exists("model.json")) == ("", False)


def test_inspect(textbook):
    [report] = objects("inspect", "--top", 1)
    expected = {
        "variant": "multinomial",
        "alpha": 1,
        "documents": {"ham": 2, "spam": 2},
        "vocabulary": 7,
    }
    assert report.items() >= expected.items()
    assert [top[0]["token"] for top in report["top_tokens"].values()] == ["meeting", "free"]
    [entry] = objects("inspect", "FREE")[0]["tokens"]
    assert (entry["counts"], entry["probabilities"]) == (
        {"ham": 0, "spam": 2},
        approx({"ham": 1 / 12, "spam": 3 / 12}),
    )
    assert "documents:spam\t2\n" in run("inspect").out


@pytest.mark.parametrize(
    ("source", "shown"), [("fruit.csv", "weight_g up to"), ("tickets.csv", "P(channel | class)")]
)
def test_inspect_and_explain_tables(source, shown):
    run("train", SAMPLES / source)
    assert shown in run("inspect", "--format", "table").out
    assert "total" in run("explain", SAMPLES / source, "--format", "table").out


def test_inspect_a_column():
    model = nbcli.train(SAMPLES / "tickets.csv")
    assert [entry["token"] for entry in nbcli.inspect(model, ["Channel = chat"])["tokens"]] == [
        "chat"
    ]
    assert len(nbcli.inspect(model, ["channel"])["tokens"]) == 3
    run("train", SAMPLES / "fruit.csv")
    assert "172.333" in run("inspect", "weight_g", "--format", "table").out


def test_explain_shows_a_students_arithmetic(textbook):
    lines = [
        line.split()
        for line in run("explain", "-t", "free free money", "--format", "table").out.splitlines()
    ]
    assert ["prior", "2/4", "0.5", "-0.693147"] in lines
    assert ["free", "2", "(2+1)/(5+7)", "0.25", "-2.772589"] in lines
    assert ["sum", "-5.257495"] in lines


def test_explain_rows_add_up(trained):
    *terms, total = [
        line.split("\t")
        for line in run("explain", SAMPLES / "mail.txt", "--no-header").out.splitlines()
    ]
    assert [term[2] for term in terms] == ["feature"] * 10 + ["remainder", "bias"]
    assert sum(float(term[-1]) for term in terms) == approx(float(total[-1]), abs=1e-5)


def test_evaluate_says_when_it_has_seen_the_documents(trained):
    assert "trained on 88 of these 88" in run("evaluate", SAMPLES / "corpus").err
    done = run("evaluate", f"spam={SAMPLES}/mail.txt", f"news={SAMPLES}/README.md")
    assert ("errors\t1\n" in done.out, done.err) == (True, "")
    run("train", SAMPLES / "tickets.csv")
    assert objects("evaluate", SAMPLES / "tickets.csv")[0]["trained_on"] == 90


def test_evaluate_stays_readable_at_77_classes():
    texts, labels = generated_texts(1500, classes=77)
    write(
        "a.csv",
        "label,text\n" + "".join(map("a_rather_long_name_for_{},{}\n".format, labels, texts)),
    )
    screen = run(
        "evaluate", "a.csv", "--folds", 2, "--format", "table", env=os.environ | {"COLUMNS": "80"}
    ).out
    assert "Commonest confusions" in screen
    assert max(map(cell_len, screen.splitlines())) <= 80


def test_a_pipe_does_not_load_what_only_a_terminal_needs(trained):
    command = [sys.executable, "-X", "importtime", *NBCLI[1:], "classify", SAMPLES / "mail.txt"]
    loaded = {
        line.split()[-1]
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "numpy" in loaded
    assert not loaded & {"rich", "chardet", "multiprocessing", "asyncio"}


def test_a_column_that_does_not_matter_is_neither_drawn_nor_complained_of():
    teams = [f"the_long_name_of_team_{number}" for number in range(6)]
    rows = [f"{'abcdef'[n % 6]}desk,{'xy'[n // 6 % 2]},{teams[n % 6]}" for n in range(120)]
    run("train", write("a.csv", "\n".join(["desk,shift,label", *rows])))
    drawn = on_terminal("inspect", columns=110)
    assert "P(desk | class)" in drawn and "adesk" in drawn.partition("P(desk")[2]
    assert "P(shift" not in drawn
    notes = run("classify", write("b.csv", "desk,shift\ngdesk,z\n")).err
    assert "a category of desk" in notes and "shift" not in notes
