import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import nbcli
from nbcli import streams
from nbcli.read.input import Input
from nbcli.tables.dialect import Dialect, regular_columns, split_rows
from tests.support import SAMPLES, batches, generated_rows, objects, run, saved_bytes, write

ROWS = [
    row | {"size": round(row["size"], 2), "mass": round(row["mass"], 1), "label": label}
    for row, label in zip(*generated_rows(60, ["number", "category", "text"]), strict=True)
]
ROWS[1]["text"] += ', "café"\nnaïve; 5 £'


def table(rows=ROWS, change=lambda name, cell: cell, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerows([rows[0], *([change(*item) for item in row.items()] for row in rows)])
    return text.getvalue()


def with_commas(name, cell):
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def scores(model, *sources):
    return [verdict.log_scores for verdict in nbcli.classify_files(model, sources)]


@pytest.fixture
def clean():
    return nbcli.train(write("clean.csv", table()))


SAVED = {
    "semicolons.csv": table(delimiter=";"),
    "decimal-commas.csv": table(change=with_commas, delimiter=";"),
    "quoted-decimal-commas.csv": table(change=with_commas),
    "tabs.tsv": table(delimiter="\t"),
    "tabs.csv": table(delimiter="\t"),
    "all-quoted.CSV": table(quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "bom.csv": table().encode("utf-8-sig"),
    "unicode-text.txt": table(delimiter="\t").encode("utf-16"),
    "windows.csv": table().encode("cp1252"),
    "title.csv": "Quarterly export\n\n,,,,,\n" + table(),
    "sep-line.csv": "sep=;\n" + table(delimiter=";"),
    "blank-rows.csv": table().replace("class00\n", "class00\n\n,,,,,\n"),
    "header-case.csv": table().replace("label\n", "Label \n", 1),
    "no-final-newline.csv": table().rstrip(),
    "trailing-delimiters.csv": table(lineterminator="\r\n").replace("\r\n", ",,\r\n"),
    "units.csv": table(change=lambda name, cell: f"{cell} kg" if name == "mass" else cell),
    "category-case.csv": table(
        change=lambda name, cell: f" {cell.upper()}" if name == "colour" else cell
    ),
    "id.csv": table([{"id": 100 + 7 * n} | row for n, row in enumerate(ROWS)]),
    "index.csv": table([{"": n} | row for n, row in enumerate(ROWS)]),
    "totals.csv": table() + "Total,99,,,,\n",
    "trailing-delimiter-in-rows.csv": table(
        [{"id": n} | row for n, row in enumerate(ROWS)], lineterminator="\r\n"
    )
    .replace("\r\n", ",\r\n")
    .replace("label,", "label", 1),
    "title-one-cell-short.csv": "Export,of,all,rows,for,March\n"
    + table([{"id": n} | row for n, row in enumerate(ROWS)]),
    "from-r.csv": table([{"": f"r{n}"} | row for n, row in enumerate(ROWS)]).removeprefix(","),
    "rows.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(clean, name):
    model = nbcli.train(write(name, SAVED[name]))
    assert model.documents == clean.documents
    assert scores(model, "clean.csv") == scores(clean, name)[:60] == scores(clean, "clean.csv")


def test_auto_says_what_it_decided():
    said = run("train", SAMPLES / "tickets.csv").err
    for line in (
        "left out: id (identifier)",
        "category: channel",
        "text: text",
        "labels: label",
        "tabular",
    ):
        assert line in said


def test_spellings_of_a_label_are_one_class():
    labels = ["Spam", "spam ", "SPAM", "spam", "spam", "ｓｐａｍ.", "café", "café", "cafe\u0301"]
    write(
        "a.csv", "label,text\n" + "".join(f"{label},words {n}\n" for n, label in enumerate(labels))
    )
    assert nbcli.train("a.csv").documents == {"café": 3, "spam": 6}


def test_whole_numbers_are_one_label_with_or_without_a_decimal():
    assert nbcli.train(write("a.csv", "x,label\n1.2,1\n1.3,1\n1.4,1.0\n2.2,0\n")).documents == {
        "0": 1,
        "1": 3,
    }


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([n / 7 if n % 4 else "#DIV/0!" for n in range(40)], "number"),
        ([0] * 1500 + [n / 7 for n in range(1500)], "number"),
        ([""] * 1500 + [n / 7 for n in range(1500)], "number"),
        (range(20, 50), "number"),
        ([n % 20 for n in range(20_000)], "number"),
        (range(1, 3001), "identifier"),
        ([2, 3, 4, "5more"] * 10, "category"),
        ([f"{n}-Mar-24" for n in range(1, 30)], "date"),
        ([f"{n} March 2024" for n in range(1, 30)], "date"),
        ([f"Mar {n} 2024 10:30" for n in range(1, 30)], "date"),
    ],
)
def test_kinds_of_column(cells, kind):
    write("a.csv", "value,label\n" + "".join(f"{cell},a\n" for cell in cells))
    assert batches("a.csv", labelled=True)[0].table.kinds[0] == kind


def test_one_column():
    run("train", stdin="label,text\nspam,free prize\nham,call me\n")
    assert len(objects("classify", stdin='text\nfree, really\n""\ncall, me\n')) == 3
    assert (
        len(objects("classify", write("a.csv", "you have won a free prize\ncall me at home\n")))
        == 2
    )
    assert "is a header" in run("classify", write("a.csv", "free prize\ncall me\n"), code=1).err
    said = run("classify", write("a.csv", "id,tweet\n1,free prize\n2,call me\n")).err
    assert "'tweet' is read as the text" in said


def test_unnamed_columns_in_a_legacy_encoding():
    rows = "".join(
        f"{'ham' if n % 3 else 'spam'},win £{n} if you call us today,,,\r\n" for n in range(30)
    )
    model = nbcli.train(
        write("a.csv", ("v1,v2,,,\r\n" + rows + 'ham,he said,"no, thanks",,\r\n').encode("cp1252"))
    )
    assert model.documents == {"ham": 21, "spam": 10}


def test_no_header_no_extension_and_stray_quotes():
    write(
        "messages",
        "".join(
            f"{'ham' if n % 3 else 'spam'}\t{chr(34) * (n % 7 == 1)}call me at {n} today\n"
            for n in range(30)
        ),
    )
    assert "--read-as tsv" in run("train", "messages", code=1).err
    assert nbcli.train("messages", read_as="tsv").documents == {"ham": 20, "spam": 10}


def test_a_pipe_is_known_for_a_table_by_its_header_but_prose_is_not():
    run("train", stdin="label,text\nspam,free prize\nham,call me\n")
    assert len(objects("classify", stdin="id,text\n1,free\n2,call\n")) == 2
    assert len(objects("classify", stdin="call, text, or write\nfor a free prize\nnow\n")) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("team,level,text\na,x,hi there\nb,y,ho there\n", (), "--label-column: team, level, text"),
        ("label,class,text\na,x,hi\nb,y,ho\n", (), "--label-column: label, class, text"),
        ("label,text\na,hi\n", ("--label-column", "team"), "no column 'team'"),
        ("label,text\na,hi\nb,ho\nb,oh, dear\n", (), "a.csv:4: 3 cells under a header of 2"),
        ('label,text\na,hi\nb,"never closed\nb,ho\n', (), "a.csv:3: a quote"),
        ('text,label\n"a"b,x\nc,d\ne,f\n', (), "a.csv:2: a quote"),
        ("label,text,Label\na,hi,b\n", ("--label-column", "label"), "two columns are named"),
        ("label\tn\na\t1,234\nb\t2,500\n", (), "decimal mark or a thousands separator"),
        ("label,text\n", (), "a table with rows"),
        ("label,text\na,hi there\nb,ho there\n", ("--variant", "gaussian"), "no column suits"),
    ],
)
def test_what_is_unclear_is_named(content, options, message):
    assert message in run("train", write("a.csv", content), *options, code=1).err


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("size", ""),
        ("size", "NA"),
        ("size", "?"),
        ("size", "#DIV/0!"),
        ("colour", "?"),
        ("colour", "mauve"),
    ],
)
def test_a_cell_that_says_nothing_is_left_out(clean, column, cell):
    terms = [
        t for t in nbcli.explain(clean, ROWS[0], top=999).features if t.field.startswith(column)
    ]
    whole = nbcli.classify(clean, ROWS[0]).log_scores
    [found] = scores(clean, write("a.csv", table([ROWS[0] | {column: cell}])))
    assert len(terms) >= 2
    assert found == approx({c: whole[c] - sum(term.scores[c] for term in terms) for c in whole})


def test_a_cell_that_is_no_number_is_reported():
    write("a.csv", table([*ROWS, ROWS[0] | {"size": "about 7"}]))
    for command in ("train", "classify"):
        assert "a.csv:63: left out a cell of size that is not a number" in run(command, "a.csv").err


def test_a_constant_column_changes_nothing():
    write("a.csv", table([row | {"rate": 1.5, "site": "north"} for row in ROWS]))
    write("b.csv", table([ROWS[0] | {"rate": 9.5, "site": "north"}]))
    model = nbcli.train("a.csv", ignore_columns=["text"])
    without = nbcli.train("a.csv", ignore_columns=["text", "rate", "site"])
    ours, theirs = (next(nbcli.classify_files(own, "b.csv")).posteriors for own in (model, without))
    assert ours == approx(theirs, abs=1e-6)


def test_rows_without_a_label_or_a_text():
    write("a.csv", "id,label,text\n1,spam,free prize\n2,,no label\n3,ham,\n4,ham,call me\n5,ham,\n")
    said = run("train", "a.csv").err
    assert "a.csv:3: no label" in said
    assert "a.csv:4 and 1 more: empty" in said
    assert run("classify", "a.csv", "--format", "label").out.split() == [
        "spam",
        "unsure",
        "unsure",
        "ham",
        "unsure",
    ]


def test_a_row_of_missing_values_counts_towards_the_prior():
    write("a.csv", "class,first,second\na,y,n\na,y,y\nb,n,n\nb,?,?\n")
    assert nbcli.train("a.csv").documents == {"a": 2, "b": 2}


def test_columns_are_matched_by_name(clean):
    write(
        "a.csv",
        table([{"note": "x"} | dict(reversed(row.items())) for row in ROWS]).replace(
            "mass", "MASS"
        ),
    )
    assert scores(clean, "a.csv") == scores(clean, "clean.csv")
    nbcli.save(clean, "model.json")
    write("b.csv", table().replace("mass", "weight"))
    done = run("classify", "b.csv", "a.csv", "--format", "label", code=1)
    assert "b.csv: the model needs a column 'mass'" in done.err
    assert len(done.out.split()) == len(ROWS)


def test_choosing_columns(clean):
    chosen = nbcli.train("clean.csv", text_columns=["TEXT"])
    assert (chosen.variant, [c.name for c in chosen.settings.columns]) == ("weighted", ["text"])
    assert nbcli.train("clean.csv", ignore_columns=["text", "colour", "shape"]).variant == "tabular"
    assert set(nbcli.train("clean.csv", label_column="shape").labels) == {"round", "flat"}


def test_block_size_does_not_change_a_table_model(clean, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 97)
    assert saved_bytes(nbcli.train("clean.csv")) == saved_bytes(clean)


@given(
    st.lists(st.lists(st.text('ab ,;"\n\ré', max_size=8), min_size=2, max_size=2), max_size=12),
    st.integers(1, 5),
)
def test_any_cells_come_back_wherever_the_batches_fall(cells, most):
    rows = [
        {"id": f"r{n}", "text": a, "other": b} for n, (a, b) in enumerate([["x", "y"]] * 9 + cells)
    ]
    write("a.csv", table(rows, lineterminator="\r\n"))
    given = Input({}, "a.csv")
    given.reading = given.reading._replace(batch_documents=most)
    found = [row for batch in given.peek() for row in zip(*batch.table.columns, strict=True)]
    assert found == [tuple(row.values()) for row in rows]


@given(st.text('ab1.,;"\t\n {}:', max_size=60), st.sampled_from(["csv", "tsv", "jsonl"]))
def test_any_text_gives_rows_or_a_reason(text, form):
    found = batches(write("a", text), read_as=form)
    assert all(batch.table or batch.notices for batch in found)


@given(
    st.lists(st.lists(st.text('a,"\r\n ', max_size=3), min_size=2, max_size=2), max_size=4),
    st.booleans(),
)
@settings(max_examples=1000)
def test_the_short_cut_agrees_with_the_csv_module(rows, well_quoted):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    text = text.getvalue() if well_quoted else "".join(",".join(row) + "\n" for row in rows)
    dialect = Dialect(",", quoted=True)
    if columns := regular_columns(text, 2, dialect):
        found = [list(row) for row in zip(*columns, strict=True)]
        assert (found, list(range(1, len(found) + 1)), []) == split_rows(text, 1, dialect)
