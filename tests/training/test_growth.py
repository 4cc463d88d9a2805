"""However a model was built, it is the one that `train` makes of the same documents."""

import json
import math
import shutil

import pytest
from pytest import approx

import nbcli
from nbcli.model import sample
from tests.support import (
    ROOT,
    SAMPLES,
    SPAM,
    generated_rows,
    generated_texts,
    mail,
    objects,
    run,
    saved_bytes,
    write,
)

TEXTS, LABELS = generated_texts(400)


def files(name, numbers, wrap=str):
    for number in numbers:
        write(f"{name}/{LABELS[number]}/{number}", wrap(TEXTS[number]))
    return name


def but_memory(model):
    return saved_bytes(model).rpartition(b'"memory"')[0]


@pytest.fixture(autouse=True, params=[150, 4096], ids=["full sample", "room to spare"])
def _sample_size(request, monkeypatch):
    monkeypatch.setattr(sample, "MOST_DOCUMENTS", request.param)


@pytest.mark.parametrize("wrap", [str, mail])
def test_by_the_day_a_class_at_a_time_and_in_shards(wrap):
    fresh = nbcli.train(files("all", range(400), wrap))
    assert fresh.tuning.documents == 400
    days = [files(f"day{n}", range(n, n + 100), wrap) for n in range(0, 400, 100)]
    for day in days:
        daily = nbcli.learn("daily.json", day).model
    for label in fresh.labels:
        by_class = nbcli.learn("classes.json", f"{label}=all/{label}").model
    merged = nbcli.merge(map(nbcli.train, days))
    assert but_memory(daily) == but_memory(by_class) == but_memory(merged) == but_memory(fresh)


def test_from_fifteen_texts():
    nbcli.save(nbcli.train(files("few", range(15))), "model.json")
    assert nbcli.learn("model.json", "few").unchanged == 15
    assert nbcli.learn("model.json", files("some", range(15, 18))).model.variant == "multinomial"
    assert nbcli.forget("model.json", "some").removed == 3
    shutil.copy("model.json", "copy.json")  # which has no cache
    grown = nbcli.learn("copy.json", ["few", files("rest", range(15, 400))])
    assert (grown.added, grown.unchanged) == (385, 15)
    assert but_memory(grown.model) == but_memory(nbcli.train(["few", "rest"]))


def test_from_a_tiny_table_or_tiny_shards():
    rows, labels = generated_rows(60, ["number", "category"])
    tiny = [nbcli.train_texts(rows[n : n + 9], labels[n : n + 9]) for n in (0, 9, 18)]
    rest = nbcli.train_texts(rows[9:], labels[9:])
    assert [nbcli.merge(tiny[:n]).variant for n in (2, 3)] == ["mixed", "tabular"]
    labelled = [row | {"label": label} for row, label in zip(rows, labels, strict=True)]
    first = nbcli.train_texts(rows[:9], labels[:9])
    learned = nbcli.learn(first, documents=labelled[9:], label_column="label").model
    expected = nbcli.classify(nbcli.train_texts(rows, labels), rows[0]).log_scores
    for model in (learned, nbcli.merge([first, rest])):
        assert nbcli.classify(model, rows[0]).log_scores == approx(expected)


def test_a_spam_filter_has_fixed_scalars_and_keeps_no_sample(mail_model):
    notes = [f"Subject: {text}\n{text}" for text in TEXTS]
    as_text = nbcli.train_texts(notes, [label == "class00" for label in LABELS])
    assert not (mail_model.tuning.biases or as_text.tuning.biases)
    assert mail_model.tuning.alpha == as_text.tuning.alpha == 0.3
    assert json.loads(saved_bytes(mail_model))["sample"] == {}


def test_a_few_mails_with_headers_do_not_change_the_scale_for_mail_without(mail_model):
    notes = [f"Subject: {text}\n\n{text}" for text in TEXTS]
    labels = ["ham" if label == "class00" else "spam" for label in LABELS]
    bare = nbcli.train_texts(notes, labels)
    stray = nbcli.train_texts([*notes, "To: a@example.org\nSubject: hi\n\nhi"], [*labels, "ham"])
    assert stray.tuning.weights == bare.tuning.weights
    assert bare.tuning.weights["words"] == approx(1.5 * 1.15)
    assert mail_model.tuning.weights["words"] == approx(1.5 * 0.9)


def test_a_filter_that_has_seen_little_good_mail_does_not_flag_the_rest():
    spam, ham = (
        [file.read_bytes() for file in sorted((SAMPLES / "corpus" / label).iterdir())]
        for label in ("spam", "ham")
    )
    campaigns = [b"X-Copy: %d\n%b\n%d" % (n, spam[n % len(spam)], n) for n in range(600)]
    model = nbcli.train_texts([*campaigns, *ham[:20]], ["Junk"] * 600 + ["ham"] * 20)
    assert model.tuning.biases == {"Junk": approx(-3 * math.log(500 / 30))}
    verdicts = nbcli.classify_many(model, ham[20:], min_confidence=0.99)
    assert "Junk" not in {verdict.label for verdict in verdicts}
    even = nbcli.classify(model, spam[0], priors="uniform")
    assert even.log_scores == approx(nbcli.classify(model, spam[0]).log_scores)


@pytest.mark.parametrize("source", ["corpus", "tickets.csv", "fruit.csv", "textbook"])
def test_models_that_share_documents_are_not_merged(source):
    model = nbcli.train(SAMPLES / source)
    copies = [model]
    if source == "corpus":
        copies.append(nbcli.learn(model, f"ham={min((SAMPLES / 'corpus/spam').iterdir())}").model)
        copies.append(
            nbcli.learn("one.json", min((SAMPLES / "corpus/ham").iterdir()), label="ham").model
        )
    for copy in copies:
        with pytest.raises(nbcli.ModelError, match="model 2 shares documents"):
            nbcli.merge([model, copy])


def test_pruning_halves_a_model_and_leaves_it_safe(trained, mail_model):
    assert "MB, from" in run("prune").err
    pruned = nbcli.load("model.json")
    assert len(saved_bytes(pruned)) < len(saved_bytes(mail_model)) / 2
    assert nbcli.classify(pruned, SPAM).label == "spam"
    assert nbcli.learn("model.json", SAMPLES / "corpus").unchanged == 88
    assert nbcli.learn("model.json", f"ham={SAMPLES}/corpus/spam").moved == 44
    assert nbcli.forget("model.json", SAMPLES / "corpus/ham").removed == 44
    saved = json.loads(saved_bytes(nbcli.load("model.json")))
    cells = [own for field in saved["fields"].values() for own in field["tokens"].values()]
    assert min(count for own in cells for count, _ in own.values()) > 0
    assert objects("inspect")[0]["documents"] == {"ham": 44}


def test_a_pruned_model_keeps_its_scalars_while_it_learns():
    model = nbcli.prune(nbcli.train(files("most", range(300))), 3)
    assert nbcli.learn(model, files("rest", range(300, 400))).model.tuning == model.tuning


def test_a_format_1_mail_that_now_reads_differently_is_not_learned_twice():
    model = nbcli.load(shutil.copy(ROOT / "tests/fixtures/format-1/weighted.json", "model.json"))
    then = nbcli.learn(model, documents=[SPAM + b"words that were read then"], label="class00")
    assert then.model.tuning == model.tuning
    assert not nbcli.learn(then.model, documents=[SPAM], label="class00").modified
    assert not nbcli.learn(nbcli.prune(then.model), documents=[SPAM], label="class00").modified
    moved = nbcli.learn(then.model, documents=[SPAM], label="class01")
    assert (moved.added, moved.moved) == (0, 1)
    assert nbcli.forget(then.model, documents=[SPAM]).model.documents == model.documents
    another = SPAM.replace(b"Message-ID: <", b"Message-ID: <another")
    assert nbcli.learn(then.model, documents=[another], label="class00").added == 1
