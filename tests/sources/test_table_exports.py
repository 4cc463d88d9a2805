"""Tables as banks, ticket systems and textbooks write them."""

import os
import sys

import openpyxl
import pyarrow.parquet
import pytest
from pytest import approx

import nbcli
from nbcli.read.input import Input
from tests.support import SAMPLES, batches, objects, run, write

PAYEES = {"food": ["Aldi Nord", "Corner Bakery"], "travel": ["City Metro", "Shell Station"]}
BANK = [
    [f"2025-01-{n + 1:02}", f"{PAYEES[label][n % 4 // 2]} {100 + n}", f"-{n + 3}.25", label]
    for n, label in enumerate(["food", "travel"] * 12)
]
TICKETS = (SAMPLES / "tickets.csv").read_text()


def lines(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def batch_of(content, name="a.csv", labelled=True, **options):
    [batch] = [b for b in batches(write(name, content), labelled=labelled, **options) if b.table]
    return batch


def amounts(cells, delimiter=";"):
    table = batch_of(lines([["amount", "label"], *([c, "a"] for c in cells)], delimiter)).table
    return table.numbers(0, table.units[0]).tolist()


SUMMARIES = {
    "two cells": "Account,12345678\nBalance,1204.50\n",
    "two words": "Account,Main\nOwner,Household\n\n",
    "padded": "Account,12345678,,\nFrom,2025-01-01,to,2025-01-31\n,,,\n",
    "padded, no gap": "Statement,,,\nAccount,Main,EUR,\n",
    "with a header": "Description,,Summary Amt.\nOpening,,10.50\nCredits,,0.00\nClosing,,3.25\n\n",
    "as wide": "Account,Owner,Balance,Currency\nMain,Household,1204.50,EUR\n\n",
    "as wide, no gap": "Account,Main,in,EUR\nBalance,12.50,in,EUR\n",
    "wider": "Account,Owner,Bank,Branch,From,To\nMain,A,B,C,2025-01-01,2025-02-01\n\n",
    "longer than the table": "".join(f"Fact {n},{n}\n" for n in range(30)),
}


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("names", ["Date,Description,Amount,Category", "Tag,Wer,Betrag,Art"])
@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_summary_above_the_header(summary, names, delimiter):
    content = (SUMMARIES[summary] + names + "\n" + lines(BANK)).replace(",", delimiter)
    table = batch_of(content, labelled=False).table
    assert table.header == tuple(names.split(","))
    assert list(map(list, zip(*table.columns, strict=True))) == BANK


def test_a_summary_as_wide_as_a_table_of_two_columns():
    content = "Export,March\nRows,2\n\ntext,label\nfree prize,spam\ncall me,ham\n"
    assert list(batch_of(content).labels) == ["spam", "ham"]


def test_a_padded_summary_above_a_table_of_words():
    rows = [[f"agent {n}", f"note {n}", "north"] for n in range(5)]
    table = batch_of("Report,Tickets,\n,,\nWho,What,Where\n" + lines(rows), labelled=False).table
    assert (table.header, len(table.lines)) == (("Who", "What", "Where"), 5)


def test_a_heading_among_the_rows_loses_none_above_it():
    content = "Tag,Wer,Betrag,Art\n" + lines(BANK[:2]) + "\nOffen,Name,Wert,Typ\n" + lines(BANK[2:])
    assert batch_of(content, labelled=False).table.header[0] == "Tag"


def test_a_table_below_the_table_is_no_header():
    content = "Date,Payee,Amount,Category\n" + lines(BANK) + "\nCategory,Count,Sum,Share\n"
    assert batch_of(content).table.header[1] == "Payee"


@pytest.mark.parametrize("title", ["", "Konto;Haushalt\nStand;1,50\n\n"])
@pytest.mark.parametrize("ending", [",", ";", ""])
def test_semicolons_with_decimal_commas(title, ending):
    header = ";".join(f"Feld {letter}" for letter in "abcdefghijklmnopqrs")
    rows = [[f"w{n}", f"-{n},50", *["x"] * 17] for n in range(12)]
    table = batch_of(f"{title}{header}{ending}\n{lines(rows, ';')}", labelled=False).table
    assert table.names[:19] == tuple(header.split(";"))
    assert table.numbers(1).tolist() == [-n - 0.5 for n in range(12)]


def test_a_header_that_names_only_a_few_columns():
    rows = [[f"call me at {n}", "ab"[n % 2], "x", "y", "z"] for n in range(6)]
    assert batch_of("text,label,,,\n" + lines(rows)).table.header[:2] == ("text", "label")


def test_stray_quotes_that_leave_a_cell_missing_are_an_error():
    write("a.csv", 'text,channel,label\n"a"b,chat,"x"\nc,chat,y\nd,chat,z\n')
    assert "a.csv:2: a quote" in run("train", "a.csv", code=1).err


def test_a_name_within_a_cell_does_not_choose_the_delimiter():
    rows = [["ham", f"call me at {n}"] for n in range(9)] + [["spam", "win, message, now"]]
    assert batch_of(lines(rows, "\t"), labelled=False).table.header == ("1", "2")


def test_semicolons_inside_the_cells_of_a_table_by_commas():
    rows = [[f"r{n}", "red;green;blue", f"c{n % 2}"] for n in range(12)]
    assert batch_of(lines([["a", "b", "c"], *rows]), labelled=False).table.header == tuple("abc")


@pytest.mark.parametrize(
    "text", ['Transfer for "birthday gift"; Ref 77', 'a 5" pipe', 'for "Ann"', '"Ann" paid, twice']
)
def test_quotes_that_a_bank_did_not_double(text):
    content = f'"Description","Amount"\n"Rent","-900.00"\n"{text}","-205.00"\n"Tea","-2.00"\n'
    table = batch_of(content, labelled=False).table
    assert list(map(list, table.columns)) == [
        ["Rent", text, "Tea"],
        ["-900.00", "-205.00", "-2.00"],
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["-1.100", "-2"], [-1100, -2]),
        (["25.17 DR", "25.17 CR"], [-25.17, 25.17]),
        (["1,025.17Dr", "$3.00 cr.", "4.50"], [-1025.17, 3, 4.5]),
        (["25,17 EUR DR", "3,00 EUR (CR)"], [-25.17, 3]),
        (["25.17", "25.17 CR"], [25.17, -25.17]),
    ],
)
def test_amounts(cells, values):
    assert amounts(cells) == values


def test_debits_are_negative_to_a_model_of_signed_amounts():
    rows = [[f"{(-1) ** n * (20 + n)}.50", ["in", "out"][n % 2]] for n in range(30)]
    model = nbcli.train(write("a.csv", lines([["amount", "label"], *rows])))
    found = nbcli.classify_files(model, write("b.csv", "amount\n25.17 DR\n25.17 CR\n"))
    assert [verdict.label for verdict in found] == ["out", "in"]


@pytest.mark.parametrize("numbers", ["1 2 3 4", "0 1 2 3", "d1 d2 d3 d4"])
def test_a_textbooks_row_numbers_are_no_evidence(numbers):
    words = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao"]
    rows = zip(numbers.split(), [*words, "Tokyo Japan Chinese"], "cccj", strict=True)
    model = nbcli.train(write("a.csv", "Doc,Words,Class\n" + lines(rows)))
    test = write("b.csv", "Doc,Words,Class\n5,Chinese Chinese Chinese Tokyo Japan,?\n")
    assert next(nbcli.classify_files(model, test)).posteriors["c"] == approx(0.6898, abs=1e-4)


@pytest.mark.parametrize("cell", ["Uncategorized", "UNCATEGORISED ", "TBD", "?", "n/a", "-", "NA"])
def test_a_placeholder_is_no_label(cell):
    write("a.csv", TICKETS + f"T-9,chat,where is my parcel,{cell}\n" * 40)
    assert f"{cell.strip()!r} is taken for a blank label" in run("train", "a.csv").err
    assert nbcli.load("model.json").documents == {"billing": 30, "bug": 30, "shipping": 30}


@pytest.mark.parametrize("labels", [["+", "-"], ["EU", "NA"], ["other", "none", "unknown"]])
def test_classes_that_look_like_placeholders(labels):
    assert list(batch_of("text,label\n" + lines([["a b", n] for n in labels])).labels) == labels


def test_labels_that_a_program_gives_are_taken_as_they_are():
    assert nbcli.train_texts([{"x": 1.5}, {"x": 2.5}], ["?", "tbd"]).labels == ("?", "tbd")


def with_subcategory(unlabelled, blank=""):
    rows = [[*row[1:], f"{row[3]} {n % 4}"] for n, row in enumerate(BANK)]
    rows += [[f"Shop {n}", f"-{n}.75", blank, blank] for n in range(unlabelled)]
    return write("a.csv", "Payee,Amount,Category,Subcategory\n" + lines(rows))


@pytest.mark.parametrize("blank", ["", "Uncategorized"])
def test_a_column_that_is_filled_only_beside_a_label_is_left_out(blank):
    said = run("train", with_subcategory(6, blank)).err
    assert "Subcategory is filled only where the label is" in said
    assert [c.name for c in nbcli.load("model.json").settings.columns] == ["Payee", "Amount"]
    assert len(nbcli.train("a.csv", columns={"Subcategory": "category"}).settings.columns) == 3


def test_such_a_column_stays_out_of_a_tiny_model_as_it_grows():
    head, *rows = with_subcategory(6).read_text().splitlines(keepends=True)
    run("train", write("few.csv", "".join([head, *rows[:6], *rows[-6:]])))
    run("learn", "a.csv")
    model = nbcli.load("model.json")
    assert model.documents == {"food": 12, "travel": 12}
    assert [column.name for column in model.settings.columns] == ["Payee", "Amount"]


def test_a_column_that_gives_the_label_away_gets_a_note():
    assert "Subcategory alone gives the label away" in run("train", with_subcategory(0)).err
    assert "away" not in run("train", SAMPLES / "tickets.csv", "--force").err


def test_the_empty_rows_of_a_template_cost_no_column():
    rows = [row[1:] for row in BANK] + [["", "0", ""]] * 50
    model = nbcli.train(write("a.csv", "Payee,Amount,Category\n" + lines(rows)))
    assert [column.name for column in model.settings.columns] == ["Payee", "Amount"]


@pytest.mark.parametrize(
    "content",
    [
        b"<html><table><tr><td>text</td></tr></table>",
        b"\xef\xbb\xbf\r\n\r\n\r\n\r\n  <TABLE border=1>",
        "<table>".encode("utf-16"),
        b'<?xml version="1.0"?><Workbook>',
        b"MIME-Version: 1.0\nX-Document-Type: Workbook\n",
    ],
)
def test_a_web_page_named_xls_is_refused(textbook, content):
    with pytest.raises(nbcli.InputError, match=r"a\.xls: it is a web page.*save it as"):
        list(nbcli.classify_files(textbook, write("a.xls", content)))


def test_the_sheet_with_the_models_columns_is_read():
    book = openpyxl.Workbook()
    for row in [["Category", "Sum"], ["food", 12]]:
        book.active.append(row)
    sheet = book.create_sheet("Data")
    for row in [["Date", "Payee", "Amount", "Category"], *BANK]:
        sheet.append(row)
    book.save("a.xlsx")
    run("train", "a.xlsx", "--sheet", "data")
    assert len(objects("classify", "a.xlsx")) == len(BANK)
    book.copy_worksheet(sheet)
    book.save("a.xlsx")
    assert "--sheet: Data, Data Copy" in run("classify", "a.xlsx", code=1).err


def test_formulas_that_have_no_values_yet_are_not_read_as_blank():
    book = openpyxl.Workbook()
    for row in [["channel", "text", "label"], ["chat", '="my " & "parcel"', "shipping"]]:
        book.active.append(row)
    for note in ("Exported today", "by the help desk"):
        (book["Notes"] if "Notes" in book else book.create_sheet("Notes")).append([note])
    book.save("a.xlsx")
    assert batches("a.xlsx")[0].table.header == ("channel", "text", "label")
    run("train", SAMPLES / "tickets.csv")
    assert "column 'text' have no values yet" in run("learn", "a.xlsx", code=1).err


def test_a_label_that_is_merged_down_its_column_is_that_of_each_row():
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["win now", "spam"], ["free prize"], ["call me", "ham"]]:
        book.active.append([None, *row])
    book.active.merge_cells("C2:C3")
    book.save("a.xlsx")
    assert nbcli.train("a.xlsx").documents == {"ham": 1, "spam": 2}


def test_parquet_with_nanoseconds_needs_no_pandas():
    stamp, times = pyarrow.timestamp("ns"), [1_700_000_000_123_456_789, 1]
    columns = {
        "at": pyarrow.array(times, stamp),
        "zoned": pyarrow.array(times, pyarrow.timestamp("ns", "UTC")),
        "took": pyarrow.array(times, pyarrow.duration("ns")),
        "clock": pyarrow.array([5, 1], pyarrow.time64("ns")),
        "all": pyarrow.array([[t] for t in times], pyarrow.list_(stamp)),
        "pair": pyarrow.array([times, times], pyarrow.list_(stamp, 2)),
        "by name": pyarrow.array([[("at", t)] for t in times], pyarrow.map_("string", stamp)),
        "one": pyarrow.array([{"at": t} for t in times], pyarrow.struct([("at", stamp)])),
    }
    table = pyarrow.table(columns | {"text": ["free prize", "call me"], "label": ["spam", "ham"]})
    pyarrow.parquet.write_table(table, "a.parquet")
    write("absent/pandas.py", "raise ImportError")
    paths = os.pathsep.join([os.path.abspath("absent"), *sys.path])
    run("train", "a.parquet", "--text-column", "text", env=os.environ | {"PYTHONPATH": paths})
    [batch] = batches("a.parquet")
    assert batch.table.columns[0][0] == "2023-11-14 22:13:20.123456"


def test_a_tables_objects_read_back_as_the_same_rows():
    content = "id;mass;paid;note;label;nbcli_guess\n7;1,234 kg;3,00 DR;a;x;\n9;1.500,5 kg;;b;y;\n"
    table = batch_of(content, ignore_columns=["note"]).table
    assert table.objects() == [
        {"id": "7", "mass": "1.2340 kg", "paid": "-3"},
        {"id": "9", "mass": "1500.5 kg", "paid": ""},
    ]
    [again] = [batch.table for batch in Input({}, documents=table.objects()).peek()]
    assert again.numbers(1, "kg").tolist() == table.numbers(1, "kg").tolist()


def test_rows_differ_where_another_column_stands_in_for_the_text(textbook):
    for model in (textbook, nbcli.train(write("b.csv", "text,label\na b,x\nc d,y\n"))):
        table = batch_of("id,tweet,label\n1,free it,a\n2,call me,a\n3,free it,b\n").table
        first, second, third = table.digests(model.settings)
        assert first == third != second


def kinds_of(name, cells, place=0):
    rows = [[f"word{n % 2} and some more", "ab"[n % 2]] for n in range(len(cells))]
    rows = [["text", "label"], *rows]
    for row, cell in zip(rows, [name, *cells], strict=True):
        row.insert(place, str(cell))
    return batch_of(lines(rows, "\t"), "a.tsv").table.kinds[place]


@pytest.mark.parametrize(
    ("cells", "place", "kind"),
    [
        ([4, 2, 1, 3], 0, "identifier"),
        (["d3", "d1", "d4", "d2"], 0, "identifier"),
        ([f"{n:05}" for n in range(7, 40)], 0, "identifier"),
        ([*range(501, 540), "Total"], 0, "identifier"),
        ([64, 65, 66, 67], 0, "number"),
        ([1, 2, 3, 5], 0, "number"),
        ([1, 2, 3, 4], 1, "number"),
        (range(20, 50), 1, "number"),
    ],
)
def test_row_numbers_in_any_order_and_from_any_start(cells, place, kind):
    assert kinds_of("Ticket", list(cells), place) == kind


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("Posted", "{} Jan 25"),
        ("Posted", "{}. 1. 2025"),
        ("Posted", "2025年1月{}日"),
        ("Date", "Jan-{:02}"),
        ("Date", "01/{:02}"),
        ("Value date", "Mon Jan {} 10:00:00 UTC 2025"),
    ],
)
def test_dates_in_other_spellings(name, spelling):
    assert kinds_of(name, [spelling.format(day) for day in (3, 9, 14, 20, 28)]) == "date"


def test_an_amount_to_date_is_no_date():
    assert kinds_of("Spent to date", ["120.50", "310.25", "999.10"]) == "number"


def test_an_export_without_a_header_or_labels_keeps_its_first_row():
    model = nbcli.train(write("a.csv", lines(BANK)), label_column="4")
    later = write("b.csv", lines(row[:3] for row in BANK[:4]))
    assert [v.label for v in nbcli.classify_files(model, later)] == ["food", "travel"] * 2
    named = nbcli.train(write("c.csv", "Date,Payee,Amount,Category\n" + lines(BANK)))
    with pytest.raises(nbcli.InputError, match="name them in its header"):
        list(nbcli.classify_files(named, later))


def test_the_side_of_an_account_may_come_first():
    assert amounts(["DR 25.17", "CR 25.17", "Dr $1.50"], ",") == [-25.17, 25.17, -1.5]


@pytest.mark.parametrize("cell", ["[uncategorized]", "<Unassigned>", "(n/a)", "n.a."])
def test_a_placeholder_in_brackets(cell):
    assert list(batch_of(f"text,label\na b,x\nc d,{cell}\n").labels) == ["x", ""]


@pytest.mark.parametrize("labels", [["todo", "done"], ["Unclassified", "Secret"], ["()", "[x]"]])
def test_a_placeholder_beside_its_opposite_is_a_class(labels):
    assert list(batch_of("text,label\n" + lines([["a b", n] for n in labels])).labels) == labels


@pytest.mark.parametrize("again", [24, 12, 48])
def test_rows_that_are_pasted_again_change_no_kind(again):
    rows = [[str(n + 501), *row] for n, row in enumerate(BANK)]
    content = "Ticket,Date,Payee,Amount,Category\n" + lines(rows + (rows * 2)[:again])
    assert batch_of(content).table.kinds == ("identifier", "date", "text", "number", "label")
