"""What each released field extracts. Saved models depend on every bit of it."""

import json

import pytest

import nbcli
from nbcli.bayes.rounding import spelled
from nbcli.features import registry
from nbcli.features.extract import extract
from nbcli.features.occurrences import listed
from nbcli.read.input import Input
from nbcli.settings import Column, Field, Settings
from tests.support import ROOT, generated_texts, saved_bytes, write

GOLDEN = ROOT / "tests/fixtures/golden"
EXPECTED = json.loads((GOLDEN / "features.json").read_text())
NUMERIC = ("value", "size", "region")


def extracted(name):
    """The features of the golden mail, or of the golden table's columns."""
    settings = Settings("weighted", "weighted", "binary", fields=(Field(name, name, "weighted"),))
    source = GOLDEN / "mail.eml"
    if registry.EXTRACTORS[name].reads == "cells":
        column = Column(*(("amount", "number") if name in NUMERIC else ("payee", "category")))
        fields = (Field("amount/value", name, "tabular", column.name),)
        settings, source = (
            Settings("tabular", None, columns=(column,), fields=fields),
            GOLDEN / "rows.csv",
        )
    [features] = Input({}, source).map(lambda batch: extract(batch, settings, named=True), settings)
    [matrix] = features.matrices.values()
    names = spelled(matrix.keys) if name in NUMERIC else matrix.names.tolist()
    return {"keys": f"{matrix.keys.sum():016x}", "names": sorted(names)}


@pytest.mark.parametrize("name", registry.EXTRACTORS)
def test_a_field_extracts_what_it_was_released_with(name):
    assert extracted(name) == EXPECTED[name]


def test_a_new_field_is_a_function_and_a_line_and_leaves_old_models_alone(monkeypatch):
    texts, labels = generated_texts(60)
    old = nbcli.train_texts(texts, labels)
    verdicts = list(nbcli.classify_many(old, texts))

    def parity(view):
        return [listed(["even", "odd"], view.tokens.counts % 2, view.rows)]

    monkeypatch.setitem(registry.EXTRACTORS, "parity", registry.Extractor("text", parity))
    names = [*registry.default_names(), "parity"]
    monkeypatch.setattr("nbcli.model.choice.default_names", lambda: names)

    new = nbcli.load(write("new.json", saved_bytes(nbcli.train_texts(texts, labels))))
    assert "parity" in {term.field for term in nbcli.explain(new, texts[0], top=999).features}
    reopened = nbcli.load(write("old.json", saved_bytes(old)))
    assert list(nbcli.classify_many(reopened, texts)) == verdicts
    assert not nbcli.learn(reopened, documents=texts[:1], label=labels[0]).modified
    assert nbcli.forget(reopened, documents=texts).model.vocabulary == 0
