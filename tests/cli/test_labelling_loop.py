"""Fill, correct and learn, on CSV files and workbooks, with nothing of the user's changed."""

import csv
import datetime
import io
import os
import subprocess
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import nbcli
from nbcli.tables import write as writing
from tests.support import SAMPLES, batches, mbox, needs, run, write
from tests.support import mail as a_mail

TICKETS = (SAMPLES / "tickets.csv").read_text()
NEW = "".join(f"{row},\n" for row in (SAMPLES / "new_tickets.csv").read_text().splitlines()[1:])
TRAINED = {"billing": 30, "bug": 30, "shipping": 30}


@pytest.fixture(scope="module")
def tickets():
    return nbcli.train(SAMPLES / "tickets.csv")


@pytest.fixture(autouse=True)
def _model(tickets):
    nbcli.save(tickets, "model.json")


def rows_of(path="a.csv"):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path="a.csv"):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def fill(*options, source="a.csv", output=None, **more):
    return run("classify", source, "--fill", "-o", output or source, *options, **more)


def labels_in(path, **options):
    return [label for batch in batches(path, labelled=True, **options) for label in batch.labels]


def test_a_guess_is_no_label_until_the_user_makes_it_one(tickets):
    write("a.csv", TICKETS + NEW)
    fill()
    rows = rows_of()
    assert list(rows[0]) == ["id", "channel", "text", "label", "nbcli_guess", "confidence"]
    assert [row["nbcli_guess"] for row in rows] == [""] * 90 + [row["label"] for row in rows[90:]]
    assert all(row["label"] for row in rows)
    assert nbcli.train("a.csv").documents == TRAINED
    assert nbcli.evaluate(tickets, "a.csv").accuracy == (
        nbcli.evaluate(tickets, SAMPLES / "tickets.csv").accuracy
    )
    assert "nbcli's own guess" in run("learn", "a.csv").err
    assert nbcli.load("model.json").documents == TRAINED

    rows[90]["label"] = "bug"  # a correction
    rows[91]["nbcli_guess"] = ""  # a confirmation of billing
    rows[92]["label"] = rows[92]["nbcli_guess"] = "an old guess"
    save(rows)
    run("learn", "a.csv")
    assert nbcli.load("model.json").documents == {"billing": 31, "bug": 31, "shipping": 30}
    fill()
    found = [(row["label"], row["nbcli_guess"]) for row in rows_of()[90:93]]
    assert found == [("bug", ""), ("billing", ""), ("bug", "bug")]


def test_a_row_that_the_model_cannot_judge_is_the_least_sure():
    write("a.csv", "channel,text,label\n,zzyzx,\n")
    fill()
    assert list(rows_of()[0].values())[2:] == ["", "", "0.000000"]


def test_a_guess_that_is_no_longer_sure_is_taken_back():
    write("a.csv", "channel,text,label\nchat,my parcel,\nchat,my parcel,Uncategorized\n")
    fill("--min-confidence", 1)
    assert [row["label"] for row in rows_of()] == ["", "Uncategorized"]
    fill()
    assert [row["label"] for row in rows_of()] == ["shipping", "shipping"]
    fill("--min-confidence", 1)
    assert [(row["label"], row["nbcli_guess"]) for row in rows_of()] == [("", "")] * 2


@pytest.mark.parametrize(
    ("label", "guess"),
    [("TRUE", "true"), ("Bug ", "bug"), ("2", "2.0"), ("1.5", "1.50"), ("7", "007"), ("=a", "'=a")],
)
def test_a_spreadsheet_may_respell_a_guess(label, guess):
    write("a.csv", f"text,label,NBCLI_GUESS\nsome words,{label},{guess}\nmore words,{label},x\n")
    assert labels_in("a.csv") == ["", label]


def test_verdicts_beside_the_guesses_leave_them_guesses():
    write("a.csv", TICKETS + NEW)
    fill()
    for _ in range(2):
        run("classify", "a.csv", "-o", "a.csv", "--top", 1)
    ours = "nbcli_guess confidence nbcli_label nbcli_confidence source label_1 posterior_1"
    assert list(rows_of()[0])[4:] == ours.split()
    assert nbcli.train("a.csv").documents == TRAINED
    fill()
    assert list(rows_of()[0])[4:] == ["nbcli_guess", "confidence"]


@pytest.mark.parametrize("options", [(), ("--top", 2)])
def test_of_our_verdicts_only_the_corrected_ones_are_labels(options):
    write("a.csv", "channel,text\nchat,my parcel\nchat,refund my invoice\n,zzyzx\n")
    run("classify", "a.csv", "-o", "a.csv", "--min-confidence", 0.6, *options)
    rows = rows_of()
    assert [row["label"] for row in rows] == ["shipping", "billing", "unsure"]
    rows[0]["label"] = "bug"
    save(rows)
    assert labels_in("a.csv") == ["bug", "", ""]
    run("classify", "a.csv", "-o", "a.csv", "--min-confidence", 0.6, *options)
    assert rows_of() == rows
    fill()
    assert labels_in("a.csv") == ["bug", "", ""]


def test_a_sheet_that_release_2_filled():
    header = "text,channel,label,nbcli_guess,confidence,source,log_score:bug,posterior:bug\n"
    write("a.csv", header + "my parcel,chat,bug,bug,1,a:2,-1,1\nit froze,chat,bug,,1,a:3,-1,1\n")
    assert labels_in("a.csv") == ["", "bug"]
    fill()
    assert [list(row.values())[2:4] for row in rows_of()] == [["shipping"] * 2, ["bug", ""]]
    assert list(rows_of()[0]) == ["text", "channel", "label", "nbcli_guess", "confidence"]


def test_the_label_column_is_added_under_the_models_name():
    run(
        "train",
        write("b.csv", TICKETS.replace("label", "Team", 1)),
        "--label-column",
        "team",
        "--force",
    )
    write("a.csv", "channel,text\nchat,my parcel\n")
    for _ in range(2):
        fill()
        assert (
            Path("a.csv")
            .read_text()
            .startswith(
                "channel,text,Team,nbcli_guess,confidence\nchat,my parcel,shipping,shipping,0."
            )
        )


@pytest.mark.parametrize(
    "totals",
    ["Total,,,9.5,", ",,Grand total:,9.5,", ",,,=SUM(D2:D4),", ",EUR,Subtotal,9.5,", ",,,9.5,"],
)
def test_a_row_of_totals_is_left_blank(totals):
    rows = [
        f"2025-01-0{n + 1},chat,{text},1.5,"
        for n, text in enumerate(["parcel", "total mess of a parcel"] * 2)
    ]
    write("a.csv", "\n".join(["date,channel,text,cost,label", *rows[:2], totals, *rows[2:], ""]))
    fill()
    assert [bool(row["label"]) for row in rows_of()] == [True, True, False, True, True]


THEIRS = [
    ("Tickets, March", ""),
    ("", ""),
    (
        '"id",source,posterior: note,nbcli_team,confidence,channel,text,label',
        ",nbcli_guess,nbcli_confidence",
    ),
    ('1,=B2*2,- refund (urgent),@x,007,chat,"a ""big"" café\nparcel", mine ', ",,"),
    (",,,,,,,", ""),
    ("", ""),
    ('"2","","",,1.50,chat,"for "Ann" today",bug', ",,"),
    ('"id",source,posterior: note,nbcli_team,confidence,channel,text,label', ""),
    ("Total,=SUM(A1:A2)", ",,,,,,,,"),
]


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("cp1252", "\r\n"),
        ("utf-8", "\r"),
    ],
)
def test_all_that_is_the_users_stays_byte_for_byte(encoding, newline):
    write("a.csv", newline.join(line for line, _ in THEIRS).encode(encoding))
    for _ in range(2):
        fill(*("--encoding", encoding) * (encoding == "cp1252"))
        assert Path("a.csv").read_bytes() == newline.join(map("".join, THEIRS)).encode(encoding)


def test_the_byte_order_and_bytes_that_are_no_utf_8_stay():
    text = "\ufeffchannel,text,label{}\nchat,café,bug{}\n"
    ours = ",nbcli_guess,confidence", ",,"
    write("a.csv", text.format("", "").encode("utf-16-be"))
    write("b.csv", text.format("", "").encode().replace(b"caf", b"\xff"))
    fill()
    fill(source="b.csv")
    assert Path("a.csv").read_bytes() == text.format(*ours).encode("utf-16-be")
    assert Path("b.csv").read_bytes() == text.format(*ours).encode().replace(b"caf", b"\xff")


def test_a_long_sheet_is_the_same_from_several_workers():
    rows = "chat,my parcel,\n" * 40_000
    write("a.csv", "channel,text,label\n" + rows + ",,\n" * 10_000 + rows)
    fill("-j", 2, output="b.csv")
    fill("-j", 1)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert [row["label"] for row in rows_of()] == [
        *["shipping"] * 40_000,
        *[""] * 10_000,
        *["shipping"] * 40_000,
    ]


def test_columns_that_the_user_adds_or_moves_stay_theirs():
    write("a.csv", "channel,text,label,confidence\nchat,my parcel,,high\n")
    fill()
    [row] = rows_of()
    order = ["channel", "text", "label", "nbcli_guess", "confidence", "nbcli_confidence"]
    save([{name: row[name] for name in order} | {"source": "phone"}])
    before = rows_of()
    fill()
    assert rows_of() == before


@pytest.mark.parametrize(
    "content",
    [
        "text\nwhere, oh where, is my parcel\n",
        "where is the parcel that I sent\nwhere is the parcel that you sent\n",
        'text\tchannel\n"my parcel\tchat\nmy "parcel"\tchat\n',
        'text,channel\nr1,my parcel,chat\nr2,a parcel,chat\nr3,"the parcel",chat\n',
        'channel, text\nchat, "my parcel, please"\n',
    ],
)
def test_an_odd_dialect_is_read_again_after_it_is_filled(content):
    run("train", SAMPLES / "tickets.csv", "--text-column", "text", "--force")
    before = run("classify", write("a.csv", content), "--format", "tsv").out
    fill()
    assert [line.split("\t")[:2] for line in run("classify", "a.csv").out.splitlines()] == [
        line.split("\t")[:2] for line in before.splitlines()
    ]
    assert labels_in("a.csv") == [""] * (before.count("\n") - 1)


@given(st.lists(st.lists(st.text('a ,;"\n\r=é', max_size=5), min_size=2, max_size=2), max_size=6))
def test_any_cells_stay_as_they_are(cells):
    rows = [["id", "text", "note", "label"], *([f"r{n}", *row, ""] for n, row in enumerate(cells))]
    rows.append(["last", "words", "", ""])
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    found = b""
    for batch in batches(write("a.csv", text.getvalue())):
        edit = writing.with_guesses(batch.table, ["a,b"] * len(batch.sources), {}, "label")
        header, body = writing.spliced(batch.records, batch.table, edit, ".")
        found += header * batch.starts_file + body
    expected = [[*rows[0], "nbcli_guess"], *([*row[:3], "a,b", "a,b"] for row in rows[1:])]
    assert list(csv.reader(io.StringIO(found.decode(), newline=""))) == expected


@pytest.mark.parametrize("name", ["inbox.mbox", "t.csv", "empty.csv", "note.txt"])
@pytest.mark.parametrize("way", ["folder", "list", "link", "with another"])
def test_no_source_is_replaced(name, way):
    contents = {"inbox.mbox": mbox(a_mail(), a_mail("hi")), "note.txt": b"my parcel"}
    contents |= {"t.csv": b"channel,text\nchat,parcel\n", "empty.csv": b"channel,text\n"}
    write("box/a.csv", contents["t.csv"])
    target = write(f"box/{name}", contents[name])
    os.symlink(target, "link")
    arguments = {
        "folder": ["box", "-o", target],
        "list": ["--files-from", write("list", f"box/a.csv\n{target}\n"), "-o", target],
        "link": ["box", "-o", "link"],
        "with another": ["box/a.csv", target, "-o", target],
    }
    said = run("classify", *arguments[way], "--format", "tsv" if name[-1] != "v" else "csv", code=2)
    assert "would replace a source" in said.err
    assert target.read_bytes() == contents[name]


def a_workbook():
    book = openpyxl.Workbook()
    book.active.title, sheet = "Sums", book.create_sheet("Tickets")
    book["Sums"]["A1"] = '=COUNTIF(Tickets!F:F,"shipping")'
    sheet["B1"] = "Tickets for March"
    sheet.append([])
    sheet.append([None, "day", "channel", "words", "text", "label", "is done"])
    for line, (_, channel, words, label) in enumerate(
        csv.reader((TICKETS + NEW).splitlines()[1:]), 4
    ):
        day = datetime.date(2025, 3, line % 28 + 1)
        sheet.append([None, day, channel, words, f"=TRIM(D{line})", label or None, f'=F{line}<>""'])
    sheet["B4"].number_format, sheet["G3"].font = "dd.mm.yyyy", Font(bold=True)
    sheet.add_table(Table(displayName="Tickets", ref="B3:G99"))
    book.save("a.xlsx")


def through_libreoffice(path):
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved", path]
    subprocess.run(command, check=True, capture_output=True)
    return f"saved/{path}"


@needs("soffice")
def test_a_filled_workbook_works_in_libreoffice_and_trains_as_it_is():
    a_workbook()
    source = through_libreoffice("a.xlsx")
    options = {"ignore_columns": ["words", "is done"]}
    nbcli.save(model := nbcli.train(source, **options), "model.json", force=True)
    fill(source=source, output="b.xlsx")

    sheet = openpyxl.load_workbook("b.xlsx")["Tickets"]
    assert [cell.value for cell in sheet[94][4:8]] == [
        "=TRIM(D94)",
        "shipping",
        '=F94<>""',
        "shipping",
    ]
    assert (sheet["H3"].value, sheet["H3"].font.bold) == ("nbcli_guess", True)
    assert sheet["B4"].number_format.replace("\\", "") == "dd.mm.yyyy"
    assert sheet.tables["Tickets"].ref == "B3:I99"
    assert sheet.tables["Tickets"].column_names[-2:] == ["nbcli_guess", "confidence"]

    opened = through_libreoffice("b.xlsx")
    values = openpyxl.load_workbook(opened, data_only=True)
    assert (values["Sums"]["A1"].value, values["Tickets"]["G94"].value) == (32, True)
    for path in ("b.xlsx", opened):
        again = nbcli.train(path, **options)
        assert (again.documents, again.settings.columns) == (TRAINED, model.settings.columns)
        assert "90 unchanged" in run("learn", path).err


def test_our_text_stays_text_in_a_workbook():
    labels = ["=1+1", "007", "#N/A x"]
    nbcli.save(nbcli.train_texts(["one", "two", "three"], labels), "model.json", force=True)
    write("a.csv", "id,text,cost,label\n007,one =SUM(A1),1.5,\n008,=two,2,\n009,three,,\n")
    fill(output="b.xlsx")
    fill(source="b.xlsx", output="c.xlsx")
    _, *rows = openpyxl.load_workbook("c.xlsx").active.iter_rows()
    assert [[cell.value for cell in row[:5]] for row in rows] == [
        ["007", "one =SUM(A1)", 1.5, "=1+1", "=1+1"],
        ["008", "=two", 2, "007", "007"],
        ["009", "three", None, "#N/A x", "#N/A x"],
    ]
    assert "f" not in {cell.data_type for row in rows for cell in row}


def test_a_label_that_a_formula_gives_is_kept_and_a_filter_takes_in_the_guesses():
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["my parcel", '=""'], ["my parcel", None]]:
        book.active.append(row)
    book.active.auto_filter.ref = "A1:B3"
    book.active["A4"] = book.active["A5"] = "my parcel"
    book.active.merge_cells("B4:B5")
    book.save("a.xlsx")
    fill(source="a.xlsx", output="b.xlsx")
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert [sheet["B2"].value, sheet["C2"].value, sheet["B3"].value] == ['=""', None, "shipping"]
    assert (sheet.auto_filter.ref, labels_in("b.xlsx")) == ("A1:D3", [""] * 4)


def test_verdicts_on_texts_make_a_workbook():
    run("classify", "-t", "my parcel", "--top", 1, "-o", "a.xlsx")
    header, row = openpyxl.load_workbook("a.xlsx").active.values
    assert (header[:3], row[0], row[2]) == (("label", "confidence", "source"), "shipping", "text:1")


def test_no_blank_column_parts_our_cells_from_their_rows():
    write("a.csv", "id,channel,text,,\n7,chat,my parcel is late,,\n")
    fill()
    assert list(rows_of()[0]) == ["id", "channel", "text", "label", "nbcli_guess", "confidence"]
    assert rows_of()[0]["label"] == "shipping"


def test_a_nameless_column_that_holds_anything_is_the_users():
    write("a.csv", "id,channel,text,\n7,chat,my parcel is late,-\n")
    fill()
    assert rows_of()[0][""] == "-"
    content = "id,channel,text,\n" + "7,chat,my parcel is late,\n" * 60_000 + "8,chat,late,note\n"
    write("a.csv", content)
    assert "column 4 has cells but no name" in fill(code=1).err
    assert Path("a.csv").read_text() == content


def test_our_columns_are_no_evidence_in_capitals():
    write("a.csv", TICKETS + NEW)
    fill()
    save([{name.upper(): cell for name, cell in row.items()} for row in rows_of()])
    model = nbcli.train("a.csv")
    assert [column.name for column in model.settings.columns] == ["CHANNEL", "TEXT"]
    assert model.documents == TRAINED


def test_a_new_workbook_keeps_leading_zeros_and_long_numbers():
    rows = [f"chat,my parcel,00{n * 37},4111111111111{n * 13 + 101},{n}.5\n" for n in range(8)]
    write("a.csv", "channel,text,account,card,amount\n" + "".join(rows))
    fill(output="b.xlsx")
    row = openpyxl.load_workbook("b.xlsx").active[3]
    assert [cell.value for cell in row[2:5]] == ["0037", "4111111111111114", 1.5]


@pytest.mark.parametrize("words", ["Parcel Total", "Total refunded", "Balance carried forward"])
def test_subtotals_stay_blank(words):
    rows = f"2025-01-03,chat,{words},4.50\n,,{words},4.50\n,chat,my parcel is late,1.50\n"
    write("a.csv", "date,channel,text,amount\n" + rows * 3)
    fill()
    assert [bool(row["confidence"]) for row in rows_of()] == [True, False, True] * 3


def test_guesses_in_another_column_are_never_left_unmarked():
    write("a.csv", TICKETS + NEW)
    fill()
    renamed = Path("a.csv").read_text().replace("label", "topic", 1)
    write("a.csv", renamed)
    assert "notes the guesses in 'topic'" in fill(code=1).err
    assert Path("a.csv").read_text() == renamed
    fill("--label-column", "topic")
    assert Path("a.csv").read_text() == renamed
