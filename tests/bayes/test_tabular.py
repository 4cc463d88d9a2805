import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import nbcli
from nbcli.bayes.rounding import number_keys, numbers_of
from tests.support import SAMPLES, generated_rows, run, write

SHOPS = ["Tesco Stores", "Corner shop", "Aldi", "Weekly market stall", "Bakery on the square"]


def train(header, rows):
    return nbcli.train(write("a.csv", "\n".join([header, *rows])))


@pytest.mark.parametrize("name", ["payee", "description"])
def test_an_unusual_amount_does_not_outvote_clear_text(name):
    chance = random.Random(0)
    food = [f"{chance.choice(SHOPS)},-{chance.uniform(3, 140):.2f},food" for _ in range(200)]
    model = train(f"{name},amount,label", food + ["Landlord monthly rent,-950.00,rent"] * 30)
    for text, amount, label in [
        *(("Landlord monthly rent", amount, "rent") for amount in (-980, -9500, -45.5, 20)),
        *(("Tesco Stores", amount, "food") for amount in (-980, -1e9)),
    ]:
        assert nbcli.classify(model, {name: text, "amount": amount}).label == label


@pytest.mark.parametrize("first", [5411, 54110, 40012345])
def test_a_code_is_known_by_its_exact_value(first):
    codes = [(first + n % 10, "ab"[n % 2]) for n in range(200)]
    model = train("merchant,label", [f"{code},{label}" for code, label in codes])
    assert nbcli.evaluate(model, "a.csv").errors == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_payee_of_one_word_outvotes_an_amount_too(seed):
    chance = random.Random(seed)
    food = [
        f"{chance.choice(['Tesco', 'Aldi', 'Lidl'])},-{chance.uniform(3, 120):.2f},food"
        for _ in range(150)
    ]
    model = train("payee,amount,label", food + ["Landlord,-950.00,rent"] * 30)
    rows = [("Tesco", -950), ("Tesco", -700), ("Landlord", -50), ("Aldi Nord", -20)]
    verdicts = nbcli.classify_many(model, [{"payee": a, "amount": b} for a, b in rows])
    assert [one.label for one in verdicts] == ["food", "food", "rent", "food"]


def test_a_known_word_outweighs_amounts_that_are_noise():
    chance, payees = random.Random(0), {"Shell": "fuel", "Tesco Stores": "food", "Odeon": "fun"}
    rows = [f"{a},{chance.uniform(3, 90):.2f},{b}" for a, b in payees.items() for _ in range(30)]
    asked = [{"payee": "Shell Oil", "amount": amount} for amount in range(3, 90)]
    assert {one.label for one in nbcli.classify_many(train("payee,amount,label", rows), asked)} == {
        "fuel"
    }


def test_a_narrow_range_far_from_zero_keeps_its_detail():
    places = [51.5 + random.Random(n).uniform(0, 0.006) for n in range(200)]
    model = train("latitude,label", [f"{own:.6f},{own > 51.503}" for own in places])
    assert nbcli.evaluate(model, "a.csv").accuracy > 0.97
    assert nbcli.inspect(model, ["latitude=51.50599"])["tokens"][-1]["token"].startswith(
        "from 51.50"
    )


@pytest.mark.parametrize(("one", "nought"), [(1, 0), ("Yes", "no"), ("TRUE", "FALSE")])
def test_a_textbooks_table_of_words(one, nought):
    rows = ["1,{0},{0},s", "2,{0},{1},s", "3,{1},{0},h", "4,{1},{1},h", "5,{1},{1},h"]
    write("a.csv", "\n".join(["doc,free,money,class", *rows]).format(one, nought))
    verdict = nbcli.classify(
        nbcli.train("a.csv", variant="bernoulli"), {"free": one, "money": nought}
    )
    expected = {"s": 2 / 5 * 3 / 4 * 2 / 4, "h": 3 / 5 * 1 / 5 * 3 / 5}
    assert verdict.log_scores == approx({label: math.log(p) for label, p in expected.items()})


def test_an_empty_cell_is_evidence_and_an_absent_column_is_not():
    amounts = [f"{random.Random(n).uniform(1, 99):.2f}" for n in range(100)]
    rows = [f"{a},,out" for a in amounts[:50]] + [f",{a},in" for a in amounts[50:]]
    model = train("debit,credit,label", rows)
    for row, label in (({"debit": 7, "credit": None}, "out"), ({"debit": "", "credit": 7}, "in")):
        assert nbcli.classify(model, row, min_confidence=0.95).label == label
    meanings = {term.meaning for term in nbcli.explain(model, {"debit": None}).features}
    assert meanings == {"debit is empty"}


def test_a_short_text_is_known_by_its_words_and_an_unseen_category_is_named():
    run(
        "train",
        write("a.csv", "payee,day,label\n" + "Shell,Mon,fuel\nTesco Stores,Mon,food\n" * 15),
    )
    done = run(
        "classify", write("b.csv", "payee,day\nShell Oil,Mon\ntesco,Mon\n"), "--format", "label"
    )
    assert done.out == "fuel\nfood\n"
    assert "b.csv:2 ('Shell Oil') and 1 more: a category of payee was never seen" in done.err


def test_a_cell_scores_by_the_formula_in_the_docs():
    rows, labels = generated_rows(200, ["category"])
    model = nbcli.train_texts(rows, labels)
    n = Counter(label for row, label in zip(rows, labels, strict=True) if row["colour"] == "red")
    [term] = [
        t for t in nbcli.explain(model, {"colour": "red"}).features if t.field == "colour/cell"
    ]
    for label, size in model.documents.items():
        p = size / 200
        q = (n[label] + 1.5 * p) / (n.total() + 1.5)
        assert term.scores[label] == approx(model.tuning.weights["colour/cell"] * math.log(q / p))


def test_related_columns_are_not_counted_twice():
    rows, labels = generated_rows(4000, ["number"])
    rows = [{f"x{n}": row["size"] + n for n in range(8)} for row in rows]
    verdicts = list(nbcli.classify_many(nbcli.train_texts(rows[:2000], labels[:2000]), rows[2000:]))
    accuracy = np.mean([one.label == own for one, own in zip(verdicts, labels[2000:], strict=True)])
    assert np.mean([one.confidence for one in verdicts]) == approx(accuracy, abs=0.03)


def test_inspect_and_explain_speak_of_ranges():
    model = nbcli.train(SAMPLES / "fruit.csv")
    ranges = nbcli.inspect(model)["ranges"]["weight_g"]
    assert sum(sum(own.values()) for own in ranges.values()) == 45
    assert [name.split()[1] for name in ranges][1:-1] == ["to"] * 4
    terms = nbcli.explain(model, {"weight_g": 1}).features
    assert all(term.meaning.startswith("weight_g up to ") for term in terms) and terms
    assert nbcli.inspect(model, ["weight_g=218"])["tokens"][0]["counts"]["pear"] == 1


@given(st.lists(st.floats(-1e150, 1e150), min_size=1))
def test_rounding_keeps_four_digits_and_is_settled_after_once(numbers):
    keys = number_keys(np.array(numbers), 4)
    assert numbers_of(keys) == approx(numbers, rel=5.001e-4, abs=1e-200)
    assert number_keys(numbers_of(keys)).tolist() == keys.tolist()
    assert (np.diff(numbers_of(np.sort(keys))) >= 0).all()


def test_inspect_finds_a_cell_by_its_accented_spelling():
    model = train("opção,dia,label", ["Açaí,seg,food", "Gasolina,seg,fuel"] * 15)
    [entry] = nbcli.inspect(model, ["opção=Açaí"])["tokens"]
    assert entry["counts"] == {"food": 15, "fuel": 0}
