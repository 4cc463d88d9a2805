"""Whatever is learned, relabelled, forgotten and merged, a model holds what a dictionary would."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nbcli
from tests.support import generated_rows, generated_texts, saved_bytes

DOCUMENTS = {
    "texts": generated_texts(48)[0],
    "rows": generated_rows(48, ["number", "category", "text"])[0],
}
some = st.dictionaries(st.integers(0, 47), st.sampled_from("abc"), min_size=1, max_size=12)
steps = st.lists(st.tuples(st.sampled_from(["learn", "forget", "merge"]), some), max_size=6)


def counts(model):
    return saved_bytes(model).rpartition(b'"memory"')[0]


@pytest.mark.parametrize("kind", DOCUMENTS)
@settings(max_examples=15)
@given(first=st.sampled_from([4, 17, 24]), steps=steps)
def test_against_a_dictionary(kind, first, steps):
    def trained(labels):
        return nbcli.train_texts([DOCUMENTS[kind][n] for n in labels], labels.values(), **options)

    def apply(function, model, number, label):
        document = DOCUMENTS[kind][number]
        if kind == "rows":
            return function(model, documents=[document | {"label": label}])
        return function(model, documents=[document], label=label)

    # Told the kinds and the variant, a model of any size has the same fields.
    options = {"variant": "weighted"}
    if kind == "rows":
        kinds = {"size": "number", "mass": "number", "colour": "category", "shape": "category"}
        options = {"variant": "mixed", "features": "counts", "columns": kinds}
    held = {number: "ab"[number % 2] for number in range(first)}
    model = trained(held)
    for action, labels in steps:
        if action == "merge":
            labels = {n: label for n, label in labels.items() if n not in held}
            if len(set(labels.values())) > 1:
                model, held = nbcli.merge([model, trained(labels)]), held | labels
                with pytest.raises(nbcli.ModelError, match="shares documents"):
                    nbcli.merge([model, trained(labels)])
        for number, label in labels.items() if action == "learn" else ():
            change = apply(nbcli.learn, model, number, label)
            expected = (number not in held, held.get(number, label) != label)
            assert (change.added, change.moved) == expected
            model, held[number] = change.model, label
        for number, label in labels.items() if action == "forget" else ():
            change = apply(nbcli.forget, model, number, label)
            assert change.removed == (held.pop(number, None) is not None)
            model = change.model
        assert model.documents == Counter(held.values())
    if len(set(held.values())) > 1:
        assert counts(model) == counts(trained(held))
