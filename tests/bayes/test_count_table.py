"""The one table of a model's counts, and the one scorer, against plain Python."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import nbcli
from nbcli.bayes import count_table, scoring
from nbcli.features.occurrences import Spelled, as_matrices
from nbcli.model import model as models
from tests.support import generated_rows, generated_texts

# Few names, so that a field's last feature is often the next one's first.
FEATURES = st.tuples(st.sampled_from("xyz"), st.sampled_from(["a", "b", "é f", "a long name"]))
DOCUMENTS = st.tuples(
    st.lists(FEATURES, max_size=6), st.sampled_from([0, 1, 70]), st.integers(-2, 2)
)


def matrices_of(documents):
    found = {}
    for number, (features, _, _) in enumerate(documents):
        for field, name in features:
            found.setdefault(field, Spelled([])).features.append((number, name))
    return as_matrices(found, counted=True, named=True)


def tallied(documents, wanted):
    labels, copies = (np.array([document[i] for document in documents])[wanted] for i in (1, 2))
    return count_table.tally(matrices_of(documents).select(wanted), labels, copies)


def as_dictionary(table):
    return {
        (field, name, label): count
        for field, counts in table.items()
        for name, row in zip(counts.names.tolist(), counts.rows.dense(71).tolist(), strict=True)
        for label, count in enumerate(row)
        if count
    }


@given(st.lists(st.lists(DOCUMENTS, min_size=1, max_size=5), min_size=1, max_size=4), st.randoms())
def test_tables_add_as_dictionaries_do(batches, chance):
    expected, parts, relabels = Counter(), [], []
    for documents in batches:
        wanted = np.array([chance.random() < 0.8 for _ in documents])
        relabels.append(np.array([chance.choice([0, 1, 70]) for _ in range(71)]))
        parts.append(tallied(documents, wanted))
        for (features, label, copies), is_wanted in zip(documents, wanted, strict=True):
            for field, name in features * int(is_wanted):
                expected[field, name, relabels[-1][label]] += copies
    total = count_table.add(parts, relabels)
    assert as_dictionary(total) == {key: count for key, count in expected.items() if count}
    assert len(total.feature_keys) == len({key[:2] for key, count in expected.items() if count})

    everything = [([(field, name) for field in "xyz" for name in ("a", "b", "c")], 0, 1)]
    asked, table = matrices_of(everything), total.only("xyz")
    known = {key[:2] for key in as_dictionary(table)}
    found = (table.find(asked) < len(table.feature_keys)).tolist()
    assert found == [
        (field, name) in known for field in "xyz" for name in asked[field].names.tolist()
    ]


@pytest.mark.parametrize("variant", ["weighted", "multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (scoring, "_FEW_PRODUCTS", 0),
        (scoring, "_DENSE_CELLS", 100),
        (models, "_SCORES_AT_ONCE", 900),
    ],
)
def test_a_large_batch_scores_as_a_small_one(monkeypatch, variant, module, limit, value):
    model = nbcli.train_texts(*generated_texts(100, classes=9), variant=variant)
    texts = generated_texts(40, classes=9, seed=1)[0]
    expected = [approx(nbcli.classify(model, text).log_scores) for text in texts]
    monkeypatch.setattr(module, limit, value)
    assert [verdict.log_scores for verdict in nbcli.classify_many(model, texts)] == expected


def test_a_row_scores_to_the_last_bit_the_same_in_any_batch():
    rows, labels = generated_rows(60, ["number", "category", "text"])
    model = nbcli.train_texts(rows, labels)
    together = [verdict.log_scores for verdict in nbcli.classify_many(model, rows[:9])]
    assert together == [nbcli.classify(model, row).log_scores for row in rows[:9]]
