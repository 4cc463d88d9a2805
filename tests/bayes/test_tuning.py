"""Answers stay honest from few rows, repeated rows and rows unlike any that were learned."""

import math
import random

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx

import nbcli
from nbcli.cli.output.model_report import draw_model
from tests.support import SAMPLES, generated_rows, generated_texts, mail, objects, run, write

NAMES = [first + second for first in "bcdfghjk" for second in "aeiou"]


def scored(model, rows, labels):
    """Return the accuracy, mean confidence and log-loss."""
    verdicts = list(zip(nbcli.classify_many(model, rows), labels, strict=True))
    return (
        np.mean([verdict.label == label for verdict, label in verdicts]),
        np.mean([verdict.confidence for verdict, _ in verdicts]),
        np.mean([-math.log(verdict.posteriors[label]) for verdict, label in verdicts]),
    )


def tickets(count, categories=(), numbers=0, seed=0):
    """Make texts of ten classes, beside random columns with so many values and random numbers."""
    chance, (texts, labels) = random.Random(seed), generated_texts(count, 10, seed)
    rows = [
        {"text": text}
        | {f"kind{n}": chance.choice(NAMES[:values]) for n, values in enumerate(categories)}
        | {f"size{n}": chance.randint(1, 90) for n in range(numbers)}
        for text in texts
    ]
    return rows, labels


@pytest.mark.parametrize("labelled", [10, 30, 100])
@pytest.mark.parametrize(
    ("categories", "numbers"), [((4, 8), 1), ((40,), 0), ((), 5), ((2, 3, 5, 8, 40) * 2, 10)]
)
def test_idle_columns_do_not_outvote_the_text(labelled, categories, numbers):
    rows, labels = tickets(labelled + 500, categories, numbers)
    texts = [row["text"] for row in rows]
    alone, beside = (
        scored(
            nbcli.train_texts(documents[:labelled], labels[:labelled]),
            documents[labelled:],
            labels[labelled:],
        )
        for documents in (texts, rows)
    )
    assert beside[0] > alone[0] - 0.05
    assert beside[1] < beside[0] + 0.2


def test_a_column_that_tells_the_label_earns_its_weight_from_two_rows_a_class():
    rows, labels = tickets(320, (4, 8), 1)
    rows = [row | {"team": NAMES[int(label[-2:])]} for row, label in zip(rows, labels, strict=True)]
    model = nbcli.train_texts(rows[:20], labels[:20])
    assert scored(model, rows[20:], labels[20:])[0] > 0.95
    assert next(iter(nbcli.inspect(model)["importance"])) == "team"


def test_an_idle_text_does_not_outvote_columns_that_tell_the_label():
    rows, labels = generated_rows(600, ["number"])
    notes = generated_texts(600, seed=1)[0]
    random.Random(0).shuffle(notes)
    with_notes = [row | {"text": note} for row, note in zip(rows, notes, strict=True)]
    alone, beside = (
        scored(nbcli.train_texts(table[:100], labels[:100]), table[100:], labels[100:])
        for table in (rows, with_notes)
    )
    assert beside[0] > alone[0] - 0.05
    assert nbcli.inspect(nbcli.train_texts(with_notes, labels))["importance"]["text"] < 0.05


@pytest.mark.parametrize("copies", [2, 3])
@pytest.mark.parametrize("repeated", [150, 75], ids=["every row", "half the rows"])
@pytest.mark.parametrize("kinds", [["number"], ["number", "category", "text"]], ids=" ".join)
def test_copies_of_a_row_are_held_out_together(kinds, repeated, copies):
    rows, labels = generated_rows(900, kinds)
    again = [*range(150), *list(range(repeated)) * (copies - 1)]
    single, repeats = (
        scored(
            nbcli.train_texts([rows[n] for n in picked], [labels[n] for n in picked]),
            rows[150:],
            labels[150:],
        )
        for picked in (range(150), again)
    )
    assert repeats[2] < single[2] * 1.15


def test_a_table_of_few_categories_may_be_doubled_too():
    chance = random.Random(0)
    labels = chance.choices("ab", k=600)
    rows = [
        {"hint": chance.choice([label, label, "a", "b"])}
        | {f"kind{values}": chance.choice(NAMES[:values]) for values in (5, 12, 20)}
        for label in labels
    ]
    single, doubled = (
        scored(nbcli.train_texts(rows[:60] * n, labels[:60] * n), rows[60:], labels[60:])
        for n in (1, 2)
    )
    assert doubled[2] < single[2] * 1.1


@pytest.mark.parametrize("copies", [2, 4, 20])
def test_rows_that_recur_get_their_labels(copies):
    rows, labels = [{"price": 3.99 + n} for n in range(20)], ["a", "b"] * 10
    assert scored(nbcli.train_texts(rows * copies, labels * copies), rows, labels)[0] == 1


def test_rows_that_are_equal_by_chance_are_separate_observations():
    chance, labels = random.Random(0), [n % 3 for n in range(1600)]
    rows = [{"length": round(chance.gauss(1.5 * label, 1), 1)} for label in labels]
    labels = list(map(str, labels))
    model = nbcli.train_texts(rows[:600], labels[:600])
    accuracy, confidence, _ = scored(model, rows[600:], labels[600:])
    assert confidence == approx(accuracy, abs=0.04)


@pytest.mark.parametrize("name", ["payee", "description"])
@pytest.mark.parametrize("wording", ["{}", "POS PURCHASE {}", "CARD {reference} {} LONDON"])
@pytest.mark.parametrize("has_type", [False, True])
def test_an_unknown_payee_is_unsure_whatever_its_amount(name, wording, has_type):
    chance = random.Random(0)

    def payment(payee, amount, kind="card"):
        text = wording.format(payee, reference=chance.randrange(1000, 9999))
        return {name: text, "amount": amount} | ({"type": kind} if has_type else {})

    shops = chance.choices(["Tesco Stores", "Aldi", "Lidl"], k=200)
    rows = [payment(shop, round(chance.uniform(5, 120), 2)) for shop in shops]
    rows += [payment("Acme Lettings", 950, "transfer") for _ in range(24)]
    model = nbcli.train_texts(rows, ["food"] * 200 + ["rent"] * 24)
    asked = [payment(payee, 42.5) for payee in ("Zorblax Vets", "Aldi Nord", "Tesco Stores")]
    verdicts = nbcli.classify_many(model, asked)
    assert [verdict.label for verdict in verdicts] == ["unsure", "food", "food"]
    assert "columns that it leans on" in nbcli.explain(model, asked[0]).doubt


def test_an_unknown_value_of_a_minor_column_changes_little():
    rows, labels = tickets(200, (4,))
    model = nbcli.train_texts(rows, labels)
    assert nbcli.classify(model, rows[0] | {"kind0": "new"}).label == labels[0]


def test_a_table_too_wide_for_a_weight_each():
    chance, labels = np.random.default_rng(0), ["a", "b"] * 100
    cells = chance.normal(size=(200, 180)) + np.outer([0, 1] * 100, [1.5] * 20 + [0] * 160)
    rows = [{f"x{n}": cell for n, cell in enumerate(row)} for row in cells.tolist()]
    model = nbcli.train_texts(rows[:100], labels[:100])
    assert scored(model, rows[100:], labels[100:])[0] > 0.9


def test_inspect_shows_how_much_each_column_matters():
    run("train", SAMPLES / "tickets.csv")
    importance = objects("inspect")[0]["importance"]
    assert list(importance) == ["text", "channel"]
    assert importance["text"] > 0.8 and sum(importance.values()) == approx(1, abs=1e-3)
    lines = [line.split()[:3] for line in run("inspect", "--format", "table").out.splitlines()]
    assert ["text", "text", f"{importance['text']:.0%}"] in lines


def test_inspect_says_how_many_documents_were_counted_when_not_all_were():
    def drawn(model):
        return draw_model({"model": "model.json"} | nbcli.inspect(model)).decode()

    model = nbcli.train_texts(*generated_texts(30))
    assert "counted" not in drawn(model)
    assert "42 documents (30 counted)" in drawn(replace(model, uncounted={"class00": 12}))


@pytest.mark.parametrize("mail_first", [True, False])
def test_a_model_that_grew_into_something_else_is_tuned_as_train_would(mail_first):
    texts, _ = generated_texts(500)
    for number, text in enumerate(texts):
        if number < 200:
            write(f"mail/{'ham' if number < 20 else 'spam'}/{number}", mail(text))
        else:
            write(f"texts/{'spam' if number < 240 else 'ham'}/{number}", text)
    first, second = ("mail", "texts") if mail_first else ("texts", "mail")
    before = nbcli.train(first)
    assert before.tuning.biases
    assert nbcli.learn(before, second).model.tuning == nbcli.train([first, second]).tuning
