"""Tables that are easy to misread."""

import csv
import io
import json
import math
import random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

import nbcli
from nbcli import limits, streams
from nbcli.read.input import Input
from nbcli.tables import records
from nbcli.tables.columns import model_columns
from nbcli.tables.numbers import parse_numbers
from tests.support import SAMPLES, batches, objects, run, saved_bytes, write


class Notes(list, nbcli.Listener):
    note = list.append


def table_of(content, name="a.csv", **options):
    found = batches(write(name, content), labelled=True, **options)
    [table] = [batch.table for batch in found if batch.table]
    return table


def cells(model, content, name="new.csv", **options):
    """What the model is given of a table, and what the user is told."""
    notes = Notes()
    given = Input({"listener": notes, **options}, write(name, content))
    [columns] = given.map(lambda batch: batch.columns, model.settings)
    return columns, " ".join(notes)


def weights(unit=" kg", delimiter=",", mark="."):
    rows = [
        f"{n / 10 + 1:.1f}{unit}".replace(".", mark) + f"{delimiter}c{n // 15}" for n in range(30)
    ]
    return nbcli.train(write("weights.csv", "\n".join([f"mass{delimiter}label", *rows])))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,text\n1,free prize\n2,text\n3,call me\n", 3),
        ("id,text\n1,free prize\nid,x\n3,message\n", 3),
        ("text\nfree\ntext\ncall\n", 3),
        ("who,text\nann,text\nbob,text\nwho,label\n", 3),
        ("1,free prize now\n2,text\n1,call me now\n", 3),
        ("Exported,today\n\nid,text\n1,free\n2,text\n", 2),
        ("```csv\nid,text\n1,free\n2,call\n```\n", 2),
        ("```\ntext\nfree\ncall\n```", 2),
        ("id,text\n1,free\n2,call\n\x1a", 2),
    ],
)
def test_no_row_is_lost_or_invented(content, rows):
    assert sum(len(batch.sources) for batch in batches(write("a.csv", content))) == rows


@pytest.mark.parametrize("place", [0, 2047, 3999, 4000, 4095, 7999, 8000])
def test_a_row_that_says_total_is_kept_if_it_has_an_ordinary_label(place):
    rows = [f"{n % 7}.5,shop{n % 3},c{n % 2}\n" for n in range(8000)]
    rows.insert(place, "60.5,Total,c1\n")
    write("a.csv", "amount,payee,label\n" + "".join(rows) + "9999,Total,4000\n\n")
    assert sum(len(batch.sources) for batch in batches("a.csv", labelled=True)) == 8001


@pytest.mark.parametrize(
    ("cell", "unit", "value"),
    [
        ("55.55-", "", -55.55),
        ("1,055.55-", "", -1055.55),
        ("55.55- EUR", "EUR", -55.55),
        ("55.55 €-", "", -55.55),
        ("($5.50)", "", -5.5),
        ("$(5.50)", "", -5.5),
        ("-$5", "", -5),
        ("$-5", "$", -5),
        ("−5", "", -5),
        ("－５．５％", "", -5.5),
        ("+.5", "", 0.5),
        ("007", "", 7),
        ("1_0", "", math.nan),
        ("USD 5", "$", 5),
        ("1\u202f234.5", "", 1234.5),
        ("1,23,456", "", 123456),
        ("12 %", "", 12),
        ("4000 g", "kg", 4),
        ("4.1KG", "kg", 4.1),
        ("2 lbs", "kg", 0.90718474),
        ("90 min", "h", 1.5),
        ("80 m²", "m²", 80),
        ("4 m", "kg", math.nan),
        ("5M", "cm", math.nan),
        ("€5", "$", math.nan),
        ("-5-", "", math.nan),
        ("(5", "", math.nan),
        ("5-10", "", math.nan),
        ("2024-01-05", "", math.nan),
        ("1e999", "", math.nan),
    ],
)
def test_numbers(cell, unit, value):
    assert parse_numbers([cell, "1"], ".", unit)[0] == approx(value, nan_ok=True)


def test_the_model_knows_its_units():
    columns, said = cells(weights(), "mass\n4000 g\n2.5\n3 litres\nNA\n")
    assert columns["mass"].values == approx([4, 2.5, math.nan, math.nan], nan_ok=True)
    assert columns["mass"].unknown.tolist() == [False, False, True, False]
    assert "new.csv:4: left out a cell of mass that is not a number in kg" in said
    assert "mass is in g" in cells(weights(""), "mass\n4000 g\n")[1]


def test_a_column_of_several_units_is_learned_in_the_commonest():
    table = table_of("mass,label\n1.5 kg,a\n900 g,b\n2 kg,a\n")
    assert table.numbers(0, table.units[0]).tolist() == [1.5, 0.9, 2]


@pytest.mark.parametrize(
    ("learned", "content", "values"),
    [
        (",", "id\tmass\n1\t1,234\n", [1.234]),
        (",", "id;mass\n1;1.234\n", [1234]),
        (",", "id,mass\n1,1.234\n", [1.234]),
        (",", "id\tmass\n1\t1,234\n2\t2.5\n", [1234, 2.5]),
        (".", "id\tmass\n1\t1,234\n", [1234]),
        (".", "id;mass\n1;1,234\n", [1.234]),
        (".", "id\tmass\n1\t1.234\n2\t2,5\n", [1234, 2.5]),
        (".", "note\tmass\n1,5\t1.234\n", [1.234]),
    ],
)
def test_the_files_own_decimal_mark_comes_before_the_models(learned, content, values):
    assert cells(weights("", ";", learned), content)[0]["mass"].values.tolist() == values


def test_an_unused_column_cannot_be_ambiguous():
    model = nbcli.train(write("a.tsv", "n\tlabel\n1\ta\n2\ta\n8\tb\n9\tb\n"))
    assert cells(model, "n\tother\n3\t1,234\n", "b.tsv")[0]["n"].values.tolist() == [3]
    with pytest.raises(nbcli.InputError, match="'1,234' in n may have a decimal mark"):
        cells(model, "n\tother\n1,234\t3\n", "b.tsv")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_kinds_do_not_depend_on_the_order_of_rows(monkeypatch, suffix):
    monkeypatch.setattr(records, "_HELD_BYTES", limits.MB)
    note = "several words\nthat fill it " * 8
    rows = [
        {"serial": n, "fee": n / 7 * (n > 27_000), "note": note, "label": f"c{n // 27_001}"}
        for n in range(30_000)
    ]
    for _ in ("sorted", "shuffled"):
        with open("a" + suffix, "w", newline="") as file:
            if suffix == ".csv":
                csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
            else:
                file.writelines(json.dumps(row) + "\n" for row in rows)
        found = batches("a" + suffix, labelled=True)
        assert found[0].table.kinds == ("identifier", "number", "text", "label")
        assert sum(len(batch.sources) for batch in found) == len(rows)
        random.Random(0).shuffle(rows)


def test_a_kind_can_be_given_and_a_known_column_is_not_guessed_again():
    write("a.csv", "zip,size,label\n" + "".join(f"{1000 + n},{n}.5,c{n % 2}\n" for n in range(12)))
    assert "category: zip" in run("train", "a.csv", "--column", "ZIP=category").err
    assert "NAME=KIND" in run("train", "a.csv", "--column", "zip", code=2).err
    assert "number, category or text" in run("train", "a.csv", "--column", "zip=x", code=2).err
    assert "no column 'city'" in run("train", "a.csv", "--column", "city=text", code=1).err
    model = nbcli.train("a.csv", columns={"zip": "number"})
    assert cells(model, "zip,size\n1001,n/a\n")[0]["zip"].values.tolist() == [1001]


def test_codes_that_repeat_are_no_identifiers():
    rows = "".join(f"{5411 + n % 20 * 37},{n % 20 * 3},{n},c{n % 2}\n" for n in range(30))
    table = table_of("mcc,merchant id,id,label\n" + rows)
    assert [column.name for column in model_columns("tabular", table)] == ["mcc", "merchant id"]


def test_a_date_as_a_count_of_days_is_left_out():
    assert table_of("Due date,days,label\n45352,45352,a\n45370,45370,b\n").kinds[:2] == (
        "date",
        "number",
    )


def test_a_table_of_counts():
    rows = "d1,2,0,1,y\nd2,2,1,0,y\nd3,1,0,0,y\nd4,1,1,3,n\n"
    columns = model_columns("multinomial", table_of("doc,tokyo,phone,free,class\n" + rows))
    assert [(c.name, c.kind) for c in columns] == [(n, "count") for n in ("tokyo", "phone", "free")]


def test_columns_of_one_name():
    rows = "".join(f"s{n % 2},t{n % 3},u,{n}.5,c{n % 2}\n" for n in range(12))
    write("a.csv", "Sprint,Sprint,Sprint,size,label\n" + rows)
    assert "category: Sprint, Sprint.1, Sprint.2" in run("train", "a.csv").err
    assert run("classify", "a.csv", "--format", "csv").out.startswith("Sprint,Sprint,Sprint,")
    assert len(nbcli.train("a.csv", ignore_columns=["sprint"]).settings.columns) == 1


def test_a_lacking_column_is_no_evidence_unless_it_seems_renamed():
    model = nbcli.train(SAMPLES / "tickets.csv")
    columns, said = cells(model, "id,text,label\n7,my parcel,\n")
    assert (list(columns), said) == (
        ["text"],
        "new.csv: it has no column channel, so the others decide",
    )
    with pytest.raises(nbcli.InputError, match="needs a column 'channel', and does not know via"):
        cells(model, "via,text\nchat,my parcel\n")
    assert list(cells(model, "via,text\nchat,my parcel\n", ignore_columns=["via"])[0]) == ["text"]
    with pytest.raises(nbcli.InputError, match="none of the model's columns"):
        cells(model, "id,label\n7,bug\n")
    with pytest.raises(nbcli.InputError, match="does not know via"):
        nbcli.classify(model, {"via": "chat", "text": "my parcel"})


def test_a_pipe_that_lacks_a_column_is_still_a_table():
    run("train", SAMPLES / "tickets.csv")
    assert len(objects("classify", stdin="id,text\n1,parcel\n2,invoice\n")) == 2


def test_an_absent_key_is_unknown_and_a_null_is_empty():
    lines = '{"text": "a"}\n{"text": "b", "Channel": null}\n{"channel": "chat"}\n'
    channel = cells(nbcli.train(SAMPLES / "tickets.csv"), lines, "a.jsonl")[0]["channel"]
    assert (list(channel.values), channel.unknown.tolist()) == (["", "", "chat"], [1, 0, 0])


def test_a_key_that_first_comes_late_is_read():
    model = nbcli.train(SAMPLES / "tickets.csv")
    rows = [{"text": "my parcel"}] * 30_000 + [{"text": "my parcel", "channel": "chat"}]
    write("a.jsonl", "\n".join(map(json.dumps, rows)))
    *_, last = nbcli.classify_files(model, "a.jsonl")
    assert last.log_scores == approx(nbcli.classify(model, rows[-1]).log_scores)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_has_a_verdict_for_each_object(indent):
    run("train", SAMPLES / "tickets.csv")
    array = json.dumps(
        [{"channel": "chat", "text": t} for t in ("parcel", "refund my invoice")], indent=indent
    )
    assert [one["source"] for one in objects("classify", write("a.json", array))] == [
        "a.json:1",
        "a.json:2",
    ]
    assert [one["label"] for one in objects("classify", stdin=array)] == ["shipping", "billing"]
    assert "not valid JSON" in run("classify", write("a.json", array[:-1]), code=1).err


def test_json_as_python_writes_it():
    rows = [
        {"text": "caf\ud83d", "n": math.nan, "label": "a\0"},
        {"text": "x", "n": 2, "label": "a"},
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    for name, text in (("a.jsonl", lines), ("a.json", json.dumps(rows))):
        columns = table_of(text, name).columns
        assert list(map(list, columns)) == [["caf\ufffd", "x"], ["", "2"], ["a", "a"]]


def test_a_label_that_ends_in_nul():
    clean = (SAMPLES / "tickets.csv").read_text()
    model = nbcli.train(write("a.csv", clean.replace(",bug\n", ",bug\0\n", 1)))
    assert saved_bytes(model) == saved_bytes(nbcli.train(SAMPLES / "tickets.csv"))


def test_a_czech_table_in_windows_1250():
    rows = "Řeznictví U Černého býka;čerstvé hovězí maso a klobásy\nPekařství;žitný chléb, koláče\n"
    table = table_of(("label;text\n" + rows * 5).encode("cp1250"))
    assert table.columns[0][0] == "Řeznictví U Černého býka"


@pytest.mark.parametrize(
    ("name", "both", "one"),
    [
        ("a.txt", "__label__a __label__b\t__label__A red fox\n", "__label__b sly dog\n"),
        ("a.jsonl", '{"text": "red fox", "label": ["a", "b"]}\n', '{"text": "x", "label": "b"}\n'),
        ("a.csv", 'red fox,"[""a"", ""b""]"\n', "sly dog,b\n"),
    ],
)
def test_a_document_counts_under_each_of_its_labels(name, both, one):
    write(name, "text,label\n" * name.endswith("csv") + both * 4000 + one)
    found = batches(name, labelled=True)
    assert max(len(batch.sources) for batch in found) <= limits.BATCH_DOCUMENTS
    model = nbcli.train(name)
    assert {label.lower(): n for label, n in model.documents.items()} == {"a": 4000, "b": 4001}
    read_as = "lines" if name == "a.txt" else None
    assert len(list(nbcli.classify_files(model, name, read_as=read_as))) == 4001


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        (["a", "b", "a;b"], "a label such as 'a;b' is one class"),
        (["a|c", "b|c", "a|b"], "a label such as 'a|b' is one class"),
        (["IT", "it", "hr"], "labels such as 'IT' and 'it' are one class"),
        (["food, drink", "rent", "rent "], None),
    ],
)
def test_doubtful_labels_get_a_note(labels, note):
    notes, rows = Notes(), "".join(f'some words,"{label}"\n' for label in labels)
    nbcli.train(write("a.csv", "text,label\n" + rows), listener=notes)
    assert [note in one for one in notes if "one class" in one] == [True] * bool(note)


@pytest.mark.parametrize("options", [(), ("--top", 2)])
def test_our_own_columns_are_no_evidence(options):
    given = (SAMPLES / "tickets.csv").read_text().replace("channel", "source", 1)
    run("train", write("a.csv", given))
    write("b.csv", run("classify", "a.csv", "--format", "csv", *options).out)
    write("c.csv", run("classify", "b.csv", "--format", "csv", *options).out)
    for name in ("b.csv", "c.csv"):
        assert [c.name for c in nbcli.train(name).settings.columns] == ["source", "text"]


def digests(content, name="a.csv"):
    return table_of(content, name).digests().tolist()


def test_a_row_is_known_by_all_its_cells_but_the_label():
    head, row = "id,paid,Unit price,text,label\n", "7,true,1200.5,=a(),x\n"
    [known] = digests(head + row)
    assert [known] == digests("label;TEXT;unit_price;paid;id;more\ny;'=a() ;1.200,50;TRUE;7,0;NA\n")
    line = '{"text": "=a()", "id": 7, "unit price": 1200.5, "paid": true, "label": "z"}'
    assert [known] == digests(line, "a.jsonl")
    others = ["8,true,1200.5,=a(),x", "7,true,1200.51,=a(),x", "7,,1200.5,=a(),x"]
    others += ["1200.5,true,7,=a(),x", *(f"{2**60 + n},true,1200.5,=a(),x" for n in (0, 1))]
    assert len({known, *digests(head + "\n".join([*others, ""]))}) == 7


CELL = st.text('ab1.,;"\n\t -=é', max_size=6) | st.sampled_from(
    ["text", "label", "id", "Total", "1,234", "2.5", "4 g", "NA", "```", '["a"]', "2024-01-05"]
)


@given(
    st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=25),
    st.sampled_from(",;\t"),
    st.integers(20, 400),
)
def test_classify_answers_each_row_of_a_table_that_train_accepts(rows, delimiter, block):
    text = io.StringIO()
    header = ["id", "amount", "text", "label"]
    labelled = [[*row, "ab"[number % 2]] for number, row in enumerate(rows * 2)]
    csv.writer(text, delimiter=delimiter).writerows([header, *labelled])
    write("a.csv", text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_BYTES", block)
        try:
            model = nbcli.train("a.csv")
        except nbcli.InputError:
            assume(False)
        sources = [verdict.source for verdict in nbcli.classify_files(model, "a.csv")]
    assert len(set(sources)) == len(sources) == len(labelled)
