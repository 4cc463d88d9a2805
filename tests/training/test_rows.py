"""`learn` and `forget` on sheets that grow, get corrected and overlap."""

import random
import shutil

import pytest

import nbcli
from tests.support import ROOT, SAMPLES, run, saved_bytes, write


def weather(count, seed=0):
    """Rows of which many are equal."""
    pick = random.Random(seed).choice
    return [
        f"{pick(['sun', 'rain', 'fog'])},{pick(['hot', 'cold'])},{pick('yyn')}"
        for _ in range(count)
    ]


def payments(count, seed=0):
    pick = random.Random(seed).choice
    return [
        f"2027-01-{n % 28 + 1:02},{pick(range(999_999)) / 100},{pick('yyn')}" for n in range(count)
    ]


def sheet(rows, name="a.csv"):
    return write(name, "first,second,label\n" + "\n".join(rows))


def flipped(row):
    return row[:-1] + {"y": "n", "n": "y"}[row[-1]]


def counts(model):
    return saved_bytes(model).rpartition(b'"memory"')[0]


EDITS = {
    "the same": (lambda rows, new: rows, 0, 0),
    "appended": (lambda rows, new: rows + new, 5, 0),
    "a copy appended": (lambda rows, new: rows + rows[:1], 1, 0),
    "newest first": (lambda rows, new: new + rows, 5, 0),
    "inserted": (lambda rows, new: rows[:40] + new[:1] + rows[40:], 1, 0),
    "sorted": (lambda rows, new: sorted(rows), 0, 0),
    "corrected": (lambda rows, new: [flipped(rows[0]), *rows[1:]], 0, 1),
}


@pytest.mark.parametrize("edit", EDITS)
def test_only_what_changed_is_learned(edit):
    rows, (change, added, moved) = payments(90), EDITS[edit]
    model = nbcli.train(sheet(rows))
    edited = sheet(change(rows, payments(5, seed=1)), "renamed.csv")
    learned = nbcli.learn(model, edited)
    assert (learned.added, learned.moved, learned.unchanged) == (added, moved, 90 - moved)
    assert counts(learned.model) == counts(nbcli.train(edited))
    assert not nbcli.learn(learned.model, edited).modified
    assert nbcli.forget(learned.model, edited).model.documents == {}


def subscriptions(count, seed=0):
    """Most rows are equal, and the rest are one of a kind."""
    return [
        f"2027-01-01,9.99,{'yn'[n % 2]}" if n % 5 < 3 else row
        for n, row in enumerate(payments(count, seed))
    ]


@pytest.mark.parametrize("make", [payments, subscriptions])
@pytest.mark.parametrize(
    ("change", "added"),
    [
        (lambda rows, new: sorted(rows + new), 60),
        (lambda rows, new: rows[:50] + new + rows[50:], 60),
        (lambda rows, new: rows[:80], 0),
    ],
)
def test_the_same_sheet_after_larger_edits(make, change, added):
    rows = make(100)
    model = nbcli.train(sheet(rows))
    assert nbcli.learn(model, sheet(change(rows, make(60, seed=1)))).added == added
    with pytest.raises(nbcli.ModelError, match="shares documents"):
        nbcli.merge([model, nbcli.train("a.csv")])


def test_a_column_that_was_added_since_does_not_make_the_rows_new():
    rows = payments(40)
    model = nbcli.train(sheet(rows))
    noted = write("a.csv", "first,second,label,note\n" + "".join(f"{row},seen\n" for row in rows))
    assert not nbcli.learn(model, noted).modified


def test_an_export_that_overlaps_the_last_is_not_counted_twice():
    rows = payments(150)
    learned = nbcli.learn(nbcli.train(sheet(rows[:100])), sheet(rows[:59:-1], "b.csv"))
    assert (learned.added, learned.unchanged) == (50, 40)
    assert counts(learned.model) == counts(nbcli.train(sheet(rows)))
    assert nbcli.learn(learned.model, sheet([flipped(rows[7])], "c.csv")).moved == 1
    assert nbcli.forget(learned.model, sheet(rows[95:105], "d.csv")).removed == 10
    assert nbcli.evaluate(learned.model, sheet(payments(170), "e.csv")).trained_on == 150


@pytest.mark.parametrize("written", ["1/{}/2027", "2027-02-{:02}", "{} March 2027"])
def test_a_sheet_exported_again_with_a_left_out_column_changed(written):
    rows = payments(60)
    again = [written.format(n % 28 + 1) + row[10:] for n, row in enumerate(rows)]
    assert not nbcli.learn(nbcli.train(sheet(rows)), sheet(again, "b.csv")).modified


def test_the_same_table_of_a_few_categories_changes_nothing():
    model = nbcli.train(sheet(weather(90)))
    again = sheet(sorted(weather(90)), "b.csv")
    assert not nbcli.learn(model, again).modified
    assert nbcli.evaluate(model, again).trained_on == 90
    assert nbcli.forget(model, again).model.documents == {}


@pytest.mark.parametrize(
    "rows",
    [weather(3, seed=1), weather(90, seed=1), weather(95), [flipped(row) for row in weather(90)]],
    ids=["a few", "as many", "grown", "corrected"],
)
def test_any_other_table_of_a_few_categories_is_refused(rows):
    run("train", sheet(weather(90), "jan/export.csv"))
    model, other = nbcli.load("model.json"), sheet(rows, "feb/export.csv")
    said = run("learn", other, code=1).err
    assert "--all-rows" in said
    assert "nbcli train" in said
    assert "0 forgotten" in run("forget", other).err
    assert f"{len(rows)} added" in run("learn", "--all-rows", other).err
    assert not nbcli.learn("model.json", other).modified
    assert saved_bytes(nbcli.forget("model.json", other).model) == saved_bytes(model)


def test_all_rows_counts_rows_that_are_known():
    model = nbcli.train(sheet(payments(30)))
    assert nbcli.learn(model, "a.csv", all_rows=True).added == 30


def test_copies_of_a_row_are_tested_in_one_fold():
    single = nbcli.cross_validate(sheet(payments(200)))
    doubled = nbcli.cross_validate(sheet(payments(200) * 2))
    assert doubled.documents == 400
    assert doubled.errors > 1.6 * single.errors > 80


@pytest.mark.parametrize("more", [8, 400])
def test_a_column_that_was_blank_in_the_first_rows_is_read_once_it_is_filled(more):
    pick = random.Random(0).choice
    first = ["shop,,y", "bank,,n"]
    rest = [f"{pick(['shop', 'bank'])},{n % 2 * 900 + n / 8},{'yn'[n % 2]}" for n in range(more)]
    run("train", sheet(first))
    run("learn", "--all-rows", sheet(rest, "b.csv"))
    learned, trained = nbcli.load("model.json"), nbcli.train(sheet(first + rest, "c.csv"))
    assert counts(learned) == counts(trained)
    assert nbcli.evaluate(learned, "b.csv").accuracy == 1


def test_a_tiny_model_grows_under_the_options_that_it_was_trained_with():
    rows = [f"{n % 7},{n * 1.5},{'yn'[n % 2]}" for n in range(40)]
    options = {"columns": {"first": "category"}}
    grown = nbcli.learn(nbcli.train(sheet(rows[:6]), **options), sheet(rows)).model
    assert counts(grown) == counts(nbcli.train("a.csv", **options))
    tiny = nbcli.train(sheet(rows[:6]), ignore_columns=["first"])
    grown = nbcli.learn(tiny, sheet(rows)).model
    assert [column.name for column in grown.settings.columns] == ["second"]


def test_lines_and_a_file_that_was_trained_on_twice():
    write("lines", "__label__a free\n__label__a free\n__label__b lunch\n")
    model = nbcli.train(["lines", "lines"])
    assert nbcli.forget(model, "lines").removed == 6
    write("lines", "__label__a free\n__label__a free\n__label__a lunch\n__label__b tea\n")
    assert nbcli.learn(nbcli.train("lines"), "lines").unchanged == 4
    assert nbcli.learn("model.json", ["lines", "lines"]).added == 4


def test_train_does_not_throw_corrected_rows_away():
    rows = payments(30)
    run("train", sheet(rows))
    run("learn", sheet([flipped(rows[0])], "b.csv"))
    assert "1 correction" in run("train", "a.csv", code=1).err
    run("train", sheet([flipped(rows[0]), *rows[1:]]))


def test_a_row_costs_under_sixteen_bytes_and_the_counts_stop_growing():
    def size(count):
        pick = random.Random(0).choice
        rows = [f"{n},{pick(range(1000, 1200)) / 7},{pick('yn')}" for n in range(count)]
        return len(saved_bytes(nbcli.train(sheet(rows))))

    assert size(30_000) - size(10_000) < 16 * 20_000


def test_a_sheet_that_format_1_knew_as_a_whole():
    model = nbcli.load(shutil.copy(ROOT / "tests/fixtures/whole-file.json", "model.json"))
    assert not nbcli.learn(model, SAMPLES / "fruit.csv").modified
    assert nbcli.forget(model, SAMPLES / "fruit.csv").removed == 45
    text = (SAMPLES / "fruit.csv").read_text()
    assert nbcli.learn(model, write("a.csv", text + "150,7,7,apple\n")).added == 1
    assert nbcli.learn(model, write("a.csv", text.replace("\n", "\n9,7,7,apple\n", 1))).added == 1
    with pytest.raises(nbcli.InputError, match="other labels"):
        nbcli.learn(model, write("a.csv", text.replace("pear", "apple", 1)))


def test_rows_that_recur_are_no_copies_to_the_folds():
    rent = [f"2027-01-01,{n % 10 * 9.99:.2f},{'yn'[n % 10 % 2]}" for n in range(203)]
    assert nbcli.cross_validate(sheet(rent)).errors == 0
