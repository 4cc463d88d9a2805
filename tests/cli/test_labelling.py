"""classify's --top, -o and --fill, and rows on a terminal."""

import csv
import io
import os
import re
from pathlib import Path

import pandas
import pytest
from rich.cells import cell_len

import nbcli
from tests.support import SAMPLES, batches, objects, on_terminal, run, write

SHEET = "id;channel;text;label\r\n1;chat;my parcel to the café;\r\n"
SHEET += "2;chat;my parcel; mine \r\n3;;zzyzx;\r\n"


@pytest.fixture(autouse=True)
def tickets():
    nbcli.save(nbcli.train(SAMPLES / "tickets.csv"), "model.json")


def read(path, encoding="utf-8", delimiter=";"):
    text = Path(path).read_bytes().decode(encoding)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def test_top_gives_the_best_labels_in_order():
    question = ("classify", "-t", "refund the invoice for my parcel")
    [whole], [best] = objects(*question), objects(*question, "--top", 2)
    ranked = sorted(whole["posteriors"].items(), key=lambda pair: -pair[1])[:2]
    assert list(best["posteriors"].items()) == ranked
    header, row = (line.split("\t")[3:] for line in run(*question, "--top", 2).out.splitlines())
    assert header == ["label_1", "posterior_1", "label_2", "posterior_2"]
    assert row == [cell for label, share in ranked for cell in (label, f"{share:.6f}")]
    assert run(*question, "--top", 99).out.split("\n")[0].endswith("posterior_3")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_is_saved_as_it_was_written(encoding):
    given = write("a.csv", SHEET.encode(encoding)).read_bytes()
    options = ("--encoding", encoding) * (encoding == "cp1252")
    assert run("classify", "a.csv", "-o", "b.csv", *options).out == ""
    assert [row[:4] for row in read("b.csv", encoding)] == read("a.csv", encoding)
    saved = Path("b.csv").read_bytes()
    assert (saved[:8], saved.decode(encoding).count("\r\n")) == (given[:8], 4)
    assert os.stat("b.csv").st_mode == os.stat("a.csv").st_mode


def test_fill_in_place_again_and_again():
    write("a.csv", "Tickets for March\r\n\r\n" + SHEET).chmod(0o640)
    before = batches("a.csv", labelled=True)[0].table.digests().tolist()
    os.symlink("a.csv", "link.csv")
    run("classify", "link.csv", "-o", "link.csv", "--fill", "--top", 1, "--min-confidence", 0.6)
    title, _, header, *rows = once = read("a.csv")
    assert (title, header[3:5]) == (["Tickets for March"], ["label", "nbcli_guess"])
    assert [row[3] for row in rows] == ["shipping", " mine ", ""]
    run("classify", "link.csv", "-o", "link.csv", "--fill", "--top", 1, "--min-confidence", 0.6)
    assert (read("a.csv"), os.stat("a.csv").st_mode & 0o777) == (once, 0o640)
    assert batches("a.csv", labelled=True)[0].table.digests().tolist() == before


def test_our_numbers_take_the_tables_decimal_mark():
    run("train", SAMPLES / "fruit.csv", "--force")
    write("a.csv", "weight_g;width_cm;height_cm\n120;5,6;7,9\n")
    run("classify", "a.csv", "-o", "b.csv")
    assert re.fullmatch(
        r"120;5,6;7,9;lemon;[01],\d{6};[^.]*\.csv:2[^.]*", ";".join(read("b.csv")[1])
    )


def test_a_workbook_is_saved_as_csv_and_never_replaced():
    pandas.read_csv(io.StringIO(SHEET), sep=";").to_excel("a.xlsx", index=False)
    run("classify", "a.xlsx", "-o", "b.csv", "--fill")
    assert read("b.csv", delimiter=",")[1][:4] == ["1", "chat", "my parcel to the café", "shipping"]
    assert "would replace the source" in run("classify", "a.xlsx", "-o", "a.xlsx", code=2).err


@pytest.mark.parametrize(
    ("content", "options", "code", "message"),
    [
        (SHEET + "4;a;b;c;d\r\n", (), 1, "a.csv was not written"),
        (SHEET, ("--read-as", "lines", "--fill"), 1, "it is no table"),
        (SHEET, ("--encoding", "ascii"), 1, "would be lost"),
        (SHEET, ("--format", "json"), 2, "would replace a source"),
        (SHEET, ("--read-as", "lines"), 2, "would replace a source"),
    ],
)
def test_a_failure_leaves_the_file_as_it_was(content, options, code, message):
    write("a.csv", content)
    assert message in run("classify", "a.csv", "-o", "a.csv", *options, code=code).err
    assert Path("a.csv").read_bytes() == content.encode()
    assert not list(Path().glob(".a.csv*"))


def test_misuse():
    write("a.csv", SHEET.encode("cp1252"))
    assert "add -o FILE" in run("classify", "a.csv", "--fill", code=2).err
    assert (
        "is the model"
        in run("classify", "a.csv", "-o", "model.json", "--format", "json", code=2).err
    )
    assert "cannot write" in run("classify", "a.csv", "-o", "no/b.csv", code=1).err
    nbcli.save(nbcli.train_texts(["parcel", "fee"], ["посылка", "счёт"]), "model.json", force=True)
    said = run("classify", "a.csv", "-o", "b.csv", "--encoding", "cp1252", code=1).err
    assert ("cannot be written in the table's encoding" in said, os.path.exists("b.csv")) == (1, 0)


@pytest.mark.parametrize("options", [(), ("--top", 2), ("--read-as", "lines"), ("a.csv",)])
def test_rows_on_a_terminal_show_their_text_in_line(options):
    write("a.csv", f"channel,text\nchat,包裹 my parcel {'很长 ' * 40}\nchat,包裹 \x1b[2J invoice\n")
    screen = re.sub(r"\x1b\[[0-9;]*m", "", on_terminal("classify", "a.csv", *options, "-q"))
    lines = screen.splitlines()
    assert ("\x1b" not in screen, max(map(cell_len, lines)) <= 80) == (True, True)
    assert len({cell_len(line[: line.index("包裹")]) for line in lines if "包裹" in line}) == 1
    assert "my parcel" in screen
