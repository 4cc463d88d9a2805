"""Workbooks, Parquet and frames give what the same table gives in CSV."""

import datetime
import gzip
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import polars
import pyarrow
import pytest
import xlwt

import nbcli
from nbcli import extras, limits
from nbcli.read.input import Input
from tests.support import ROOT, batches, generated_rows, objects, run, saved_bytes, write


@pytest.fixture
def frame():
    rows, labels = generated_rows(60, ["number", "category", "text"])
    frame = pandas.DataFrame(rows).round(3)
    frame.insert(0, "id", range(100, 160))
    frame["day"] = [datetime.date(2025, 1, 1 + n % 28) for n in range(60)]
    frame["paid"] = [n % 3 == 0 for n in range(60)]
    frame["label"] = labels
    frame.loc[3, "size"] = frame.loc[4, "colour"] = None
    frame.to_csv("a.csv", index=False)
    return frame


def old_workbook(frame, path):
    book, date = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            if not pandas.isna(cell):
                sheet.write(row, column, cell, *[date] * isinstance(cell, datetime.date))
    book.save(path)


def workbook(path="a.xlsx", **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def answers(predictions):
    return [prediction.log_scores for prediction in predictions]


def digests(source):
    tables = [batch.table for batch in Input({}, source).peek() if batch.table]
    return [digest for table in tables for digest in table.digests().tolist()]


WRITERS = {
    "b.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "b.ods": lambda frame, path: frame.to_excel(path, index=False),
    "b.xls": old_workbook,
    "text.xls": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "b.parquet": lambda frame, path: frame.set_axis(frame["id"].tolist()[::-1]).to_parquet(path),
    "b.json": lambda frame, path: frame.astype({"day": str}).to_json(path, orient="records"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_gives_the_model_that_csv_gives(frame, name):
    WRITERS[name](frame, name)
    model = nbcli.train("a.csv")
    assert saved_bytes(nbcli.train(name)) == saved_bytes(model)
    assert answers(nbcli.classify_files(model, name)) == answers(
        nbcli.classify_files(model, "a.csv")
    )
    assert digests(name) == digests("a.csv")


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet"])
def test_from_a_pipe_or_compressed(frame, name):
    WRITERS[name](frame, name)
    content = Path(name).read_bytes()
    run("train", stdin=content)
    assert len(objects("classify", write(name + ".gz", gzip.compress(content)))) == 60


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"size": "float32", "colour": "category", "day": "M8[ns]"}),
        polars.from_pandas,
        lambda frame: polars.from_pandas(frame).lazy(),
        pyarrow.Table.from_pandas,
    ],
)
def test_a_frame_gives_the_model_that_csv_gives(frame, convert):
    model, given = nbcli.train("a.csv"), convert(frame)
    assert saved_bytes(nbcli.train(given)) == saved_bytes(model)
    assert saved_bytes(nbcli.train_texts(given, frame["label"])) == saved_bytes(model)
    assert answers(nbcli.classify_many(model, given)) == answers(
        nbcli.classify_files(model, "a.csv")
    )
    assert nbcli.evaluate(model, given).accuracy == nbcli.evaluate(model, "a.csv").accuracy
    assert digests(given) == digests("a.csv")


def test_single_rows(frame):
    model, theirs = nbcli.train(frame), polars.from_pandas(frame)
    expected = answers(nbcli.classify_many(model, frame))[3]
    tuples = list(frame.itertuples())
    for row in (frame.iloc[3], frame[3:4], tuples[3], theirs[3], theirs.row(3, named=True)):
        assert nbcli.classify(model, row).log_scores == pytest.approx(expected)
    with pytest.raises(TypeError, match="use classify_many"):
        nbcli.classify(model, frame)


def test_an_array_has_numbered_columns(frame):
    array = frame[["size", "mass"]].to_numpy()
    model = nbcli.train_texts(array, np.arange(60) % 2)
    assert ([c.name for c in model.settings.columns], model.labels) == (["1", "2"], ("0", "1"))
    assert nbcli.classify(model, array[0])[1:3] == next(nbcli.classify_many(model, array))[1:3]


def test_no_key_is_dropped_for_its_name():
    rows = [{"label": "xy"[n % 2], "index": 1.3 + n / 100} for n in range(12)]
    model = nbcli.train_texts(rows, ["cheap", "dear"] * 6)
    assert [column.name for column in model.settings.columns] == ["label", "index"]
    assert nbcli.classify(model, {"label": "y"}).label == "dear"


def test_long_texts_come_a_few_at_a_time():
    frame = pandas.DataFrame({"text": ["word " * 100_000] * 20, "label": "a"})
    sizes = [len(batch.sources) for batch in Input({}, frame).peek()]
    assert (sum(sizes), max(sizes)) == (20, 4)
    with pytest.raises(nbcli.InputError, match="row 1 is over 16 MB"):
        nbcli.train_texts([{"text": "word " * 4_000_000}], ["a"])


def test_long_identifiers_keep_every_digit():
    ids = pandas.array([2**60, 2**60 + 1, None], "Int64")
    found = digests(pandas.DataFrame({"id": ids, "label": list("aab")}))
    assert len(set(found)) == 3


def test_a_sheet_with_a_title_a_gap_and_an_error():
    rows = [[], [None, "Sales for March"], [], [None, "amount", "label"]]
    rows += [[None, 1.234, "a"], [], [None, "#DIV/0!", "b"], [None, "2,5", 7]]
    [batch] = batches(workbook(data=rows, notes=[["read me"]]), labelled=True)
    assert list(batch.sources) == ["a.xlsx:5", "a.xlsx:7", "a.xlsx:8"]
    assert (list(batch.labels), batch.table.columns[-2][1]) == (["a", "b", "7"], "#DIV/0!")
    assert batch.table.numbers(len(batch.table.header) - 2)[[0, 2]].tolist() == [1.234, 2.5]


def test_several_sheets_need_a_name():
    rows = [["text", "label"], ["free prize", "spam"], ["call me", "ham"]]
    workbook(March=rows, April=[*rows, ["win now", "spam"]])
    assert "name one with --sheet: March, April" in run("train", "a.xlsx", code=1).err
    assert "no sheet 'May'" in run("train", "a.xlsx", "--sheet", "May", code=1).err
    assert nbcli.train("a.xlsx", sheet="april").documents == {"ham": 1, "spam": 2}


@pytest.mark.parametrize("name", ["b.xlsx", "b.xls", "b.ods", "b.parquet"])
def test_a_damaged_file(frame, name):
    WRITERS[name](frame, name)
    content = Path(name).read_bytes()
    with pytest.raises(nbcli.InputError, match=f"{name}: .* damaged"):
        nbcli.train(write(name, content[: len(content) // 2]))


@pytest.mark.parametrize("corner", ["XFD1048576", "AZ700000"])
def test_a_sheet_that_spans_too_much(corner):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[corner] = "x"
    book.save("a.xlsx")
    with pytest.raises(nbcli.InputError, match=r"cells.*save the table as CSV"):
        nbcli.train("a.xlsx")


def test_a_workbook_that_unpacks_to_too_much(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", limits.MB)
    with zipfile.ZipFile(workbook(), "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/more.xml", " " * 2 * limits.MB)
    with pytest.raises(nbcli.InputError, match="unpacks to over 1 MB"):
        nbcli.train("a.xlsx")


@pytest.mark.parametrize(("name", "extra"), [("b.xlsx", "excel"), ("b.parquet", "parquet")])
def test_a_missing_extra_is_named_with_its_command(frame, monkeypatch, name, extra):
    WRITERS[name](frame, name)
    *_, (module, requirement) = extras.EXTRAS[extra].items()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(nbcli.InputError, match=rf"\[{extra}\] extra; run: .* '{requirement}'$"):
        nbcli.train(name)


def test_the_advice_agrees_with_the_package():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extra, requirements in extras.EXTRAS.items():
        assert declared["optional-dependencies"][extra] == list(requirements.values())
        assert set(requirements.values()) <= set(declared["optional-dependencies"]["all"])
