"""What holds for every variant."""

import csv
import json
import math
import pickle
from pathlib import Path
from typing import NamedTuple

import pytest
from pytest import approx

import nbcli
from tests.support import ROOT, generated_rows, generated_texts, saved_bytes, write


class Case(NamedTuple):
    options: dict
    kinds: tuple = ()

    def data(self, count, seed=0, classes=3):
        if self.kinds:
            return generated_rows(count, self.kinds, classes, seed)
        return generated_texts(count, classes, seed)

    def source(self, name, count, seed):
        """A folder of texts, or a table."""
        documents, labels = self.data(count, seed)
        if not self.kinds:
            for number, (text, label) in enumerate(zip(documents, labels, strict=True)):
                write(f"{name}/{label}/{number}", text)
            return name
        with open(f"{name}.csv", "w", newline="") as file:
            rows = ([*row.values(), label] for row, label in zip(documents, labels, strict=True))
            csv.writer(file).writerows([[*documents[0], "label"], *rows])
        return f"{name}.csv"

    def train(self, count=90, **data):
        return nbcli.train_texts(*self.data(count, **data), **self.options)


CASES = {
    "weighted": Case({}),
    "multinomial": Case({"variant": "multinomial", "ngrams": 2}),
    "unsmoothed": Case({"variant": "multinomial", "alpha": 0}),
    "binary": Case({"variant": "multinomial", "features": "binary", "alpha": "auto"}),
    "tfidf": Case({"variant": "multinomial", "features": "tfidf"}),
    "complement": Case({"variant": "complement"}),
    "bernoulli": Case({"variant": "bernoulli"}),
    "unsmoothed-bernoulli": Case({"variant": "bernoulli", "alpha": 0}),
    "gaussian": Case({"variant": "gaussian"}, ("number",)),
    "categorical": Case({"variant": "categorical"}, ("category",)),
    "mixed": Case({"variant": "mixed"}, ("number", "category", "text")),
    "tabular": Case({}, ("number", "category", "text")),
}
every_variant = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
LEARNERS = {name: case for name, case in CASES.items() if name != "tfidf"}
every_learner = pytest.mark.parametrize("case", LEARNERS.values(), ids=LEARNERS)


def verdicts(model, documents):
    return [one[1:] for one in nbcli.classify_many(model, documents)]


def all_but_memory(model):
    return saved_bytes(model).rpartition(b'"memory"')[0]


@every_variant
@pytest.mark.parametrize("classes", [3, 9])
def test_posteriors_are_the_softmax_and_a_batch_is_its_documents(case, classes):
    model, documents = case.train(classes=classes), case.data(40, 1, classes)[0]
    for document, verdict in zip(documents, nbcli.classify_many(model, documents), strict=True):
        assert nbcli.classify(model, document).log_scores == approx(verdict.log_scores, abs=1e-9)
        if (top := max(verdict.log_scores.values())) > -math.inf:
            odds = {label: math.exp(score - top) for label, score in verdict.log_scores.items()}
            assert verdict.posteriors == approx(
                {c: x / sum(odds.values()) for c, x in odds.items()}
            )
            assert (
                verdict.posteriors[verdict.label]
                == verdict.confidence
                == max(verdict.posteriors.values())
            )


@every_variant
@pytest.mark.parametrize("top", [0, 3, 999])
def test_explanations_add_up(case, top):
    model = case.train()
    for document in case.data(10, seed=1)[0]:
        why = nbcli.explain(model, document, top=top)
        assert len(why.features) <= top
        parts = [why.bias, why.remainder, *(term.scores for term in why.features)]
        assert {c: sum(part[c] for part in parts) for c in model.labels} == approx(
            why.prediction.log_scores
        )


@every_variant
def test_saving_and_pickling_change_nothing(case):
    model, documents = case.train(), case.data(20, seed=1)[0]
    nbcli.save(model, "model.json")
    text = Path("model.json").read_text()
    write("copy.json", text)
    write(
        "resorted.json",
        json.dumps(json.loads(text, parse_constant=pytest.fail), sort_keys=True, indent=1),
    )
    copies = [nbcli.load(f"{name}.json") for name in ("model", "copy", "resorted")]
    for copy in (*copies, pickle.loads(pickle.dumps(nbcli.load("model.json", mapped=True)))):
        assert verdicts(copy, documents) == verdicts(model, documents)
        assert json.loads(saved_bytes(copy)) == json.loads(text)


@every_learner
def test_the_order_of_documents_does_not_matter(case):
    documents, labels = case.data(90)
    backwards = nbcli.train_texts(documents[::-1], labels[::-1], **case.options)
    assert saved_bytes(backwards) == saved_bytes(case.train())


@every_learner
def test_learn_forget_and_merge_are_exact(case):
    a, b = case.source("a", 70, seed=0), case.source("b", 30, seed=1)
    first, second, both = (nbcli.train(sources, **case.options) for sources in (a, b, [a, b]))
    learned = nbcli.learn(first, b, all_rows=case.kinds == ("category",))
    assert (learned.added, all_but_memory(learned.model)) == (30, all_but_memory(both))
    assert not nbcli.learn(learned.model, b).modified
    assert saved_bytes(nbcli.forget(learned.model, b).model) == saved_bytes(first)
    assert saved_bytes(nbcli.merge([second, first])) == saved_bytes(both)


@every_variant
def test_inspect_has_something_to_show(case):
    report = nbcli.inspect(case.train())
    assert sum(report["documents"].values()) == 90
    assert any(report["top_tokens"].values()) == (case.kinds[-1:] in ((), ("text",)))
    assert bool(report["numbers"]) == ("number" in case.kinds)
    assert bool(report["categories"]) == ("category" in case.kinds)


@pytest.mark.parametrize(
    "path",
    sorted(ROOT.glob("tests/fixtures/format-*/[!e]*.json")),
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_released_models_still_open_whole(path):
    """These files are never regenerated. See fixtures/README.md."""
    text = path.read_text()
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    model = nbcli.load(write("model.json", text))
    scores = nbcli.classify(model, expected["document"]).log_scores
    assert scores == approx(
        {c: -math.inf if x is None else x for c, x in expected["log_scores"].items()}
    )
    assert model.documents == json.loads(text)["documents"]
    if "learned" in expected:
        assert nbcli.forget(model, write(*expected["learned"])).removed > 0
