"""Learning from documents without labels."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nbcli
from nbcli.model import sample
from nbcli.sklearn import NaiveBayes
from tests.support import SAMPLES, generated_rows, objects, run, saved_bytes, write

TOPICS = ("billing", "delivery", "login")
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def tickets(count, seed=0, shares=(1, 1, 1)):
    """Each topic has 150 words, so that a few labels show few of them."""
    chance = random.Random(-1)
    words = ["".join(chance.choices(LETTERS, k=6)) for _ in range(500)]
    chance.seed(seed)
    labels = [*TOPICS, *TOPICS, *chance.choices(TOPICS, shares, k=count - 6)]
    starts = [50 + 150 * TOPICS.index(label) for label in labels]
    texts = [
        " ".join(chance.sample(words[start : start + 150], 6) + chance.sample(words[:50], 4))
        for start in starts
    ]
    return texts, labels


TEXTS, LABELS = tickets(600)


def sheet(labelled, path="sheet.csv", rows=slice(None), **columns):
    labels = [label if number < labelled else "" for number, label in enumerate(LABELS)]
    with open(path, "w", newline="") as file:
        cells = list(zip(TEXTS, *columns.values(), labels, strict=True))
        csv.writer(file).writerows([("text", *columns, "label"), *cells[rows]])
    return path


def accuracy(model, seed=1, **options):
    texts, labels = tickets(300, seed, **options)
    verdicts = nbcli.classify_many(model, texts)
    return np.mean([v.label == label for v, label in zip(verdicts, labels, strict=True)])


def scores(model):
    return [list(v.log_scores.values()) for v in nbcli.classify_many(model, TEXTS[-40:])]


def test_blank_rows_teach_a_model_of_a_few_labels():
    said = run("train", sheet(15)).err
    assert "Learned from 585 documents without labels too" in said and "skipped" not in said
    model = nbcli.load("model.json")
    alone = nbcli.train_texts(TEXTS[:15], LABELS[:15], variant="weighted")
    assert model.variant == "weighted" and model.documents == alone.documents
    assert nbcli.inspect(model)["unlabelled"] == 585 and not nbcli.inspect(alone)["unlabelled"]
    assert accuracy(alone) < 0.75 and accuracy(model) > 0.9


def test_it_helps_beside_idle_columns():
    chance = random.Random(0)
    path = sheet(15, agent=chance.choices("ABCDE", k=600), minutes=chance.choices(range(90), k=600))
    model = nbcli.train(path)
    verdicts = nbcli.classify_files(model, path)
    assert model.variant == "tabular"
    assert np.mean([v.label == label for v, label in zip(verdicts, LABELS, strict=True)]) > 0.85


def test_idle_text_does_not_outvote_a_telling_column():
    chance = random.Random(0)
    labels = chance.choices("ab", k=600)
    pairs = zip(TEXTS, labels, strict=True)
    rows = [{"text": text, "size": chance.gauss(4 * (label == "a"), 1)} for text, label in pairs]
    model = nbcli.train_texts(rows, labels[:40] + [None] * 560)
    best = [max(v.posteriors, key=v.posteriors.get) for v in nbcli.classify_many(model, rows)]
    assert model.pool.size == 560 and np.mean(np.array(best) == labels) > 0.93


def test_labels_picked_evenly_from_a_skewed_pool_do_no_harm():
    texts, labels = tickets(900, shares=(20, 2, 1))
    picked = [n for n, label in enumerate(labels) if labels[:n].count(label) < 5]
    given = [label if n in picked else None for n, label in enumerate(labels)]
    alone = nbcli.train_texts([texts[n] for n in picked], filter(None, given), variant="weighted")
    taught = nbcli.train_texts(texts, given)
    assert accuracy(taught, shares=(20, 2, 1)) > accuracy(alone, shares=(20, 2, 1)) + 0.1


def test_labels_that_the_text_does_not_tell_give_few_sure_answers():
    labels = random.Random(0).choices("ab", k=60)
    model = nbcli.train_texts(TEXTS, labels + [None] * 540)
    assert np.mean([v.confidence > 0.9 for v in nbcli.classify_many(model, TEXTS[60:])]) < 0.02


@pytest.mark.parametrize("source", ["rest", "rest.txt", "-", "rest.csv", "mislabelled.csv"])
def test_a_folder_lines_or_a_table_teach_as_blank_rows_do(source):
    for number, text in enumerate(TEXTS[15:]):
        write(f"rest/{number % 2}/{number}.txt", text)
    write("rest.txt", "\n".join(TEXTS[15:]))
    write("rest.csv", "\n".join(["text", *TEXTS[15:]]))
    write("mislabelled.csv", "\n".join(["label,text", *(f"other,{t}" for t in TEXTS[15:])]))
    said = run(
        "train",
        sheet(15, "few.csv", slice(15)),
        "--unlabelled",
        source,
        stdin="\n".join(TEXTS[15:]),
    ).err
    assert "Learned from 585 documents without labels" in said
    assert np.allclose(scores(nbcli.load("model.json")), scores(nbcli.train(sheet(15))), atol=1e-3)


def test_the_model_does_not_replace_an_unlabelled_source():
    rest = write("rest.txt", "\n".join(TEXTS))
    run("train", sheet(15), "--unlabelled", rest, "-m", rest, "--force", code=2)
    assert rest.read_text() == "\n".join(TEXTS)


def test_a_pool_that_shares_nothing_with_the_labels_changes_no_verdict():
    model = nbcli.train_texts(["1", "!", *TEXTS], ["a", "b", *[None] * 600])
    assert model.pool.size and not model.pool_weights and nbcli.classify(model, "1").label == "a"


def test_a_missing_source_is_an_error():
    assert "nowhere" in run("train", sheet(15), "--unlabelled", "nowhere", code=1).err


@pytest.mark.parametrize("options", [{"variant": "multinomial"}, {"ngrams": 2}])
def test_textbook_models_are_left_as_they_are(options):
    without = nbcli.train(sheet(30, "few.csv", slice(30)), **options)
    assert saved_bytes(nbcli.train(sheet(30), **options)) == saved_bytes(without)


def test_a_spam_filter_is_left_as_it_is(mail_model):
    write("rest.txt", "\n".join(TEXTS))
    said = run("train", SAMPLES / "corpus", "--unlabelled", "rest.txt").err
    assert "skipped the documents without labels (600)" in said
    assert saved_bytes(nbcli.load("model.json")) == saved_bytes(mail_model)


def test_a_table_without_text_is_left_as_it_is():
    rows, labels = generated_rows(200, ["category"])
    model = nbcli.train_texts(rows, labels[:10] + [None] * 190)
    assert model.variant == "categorical" and not model.pool.size


def test_blank_rows_that_the_labels_outnumber_are_skipped():
    assert "skipped sheet.csv:303 and 298 more: no label" in run("train", sheet(301)).err
    assert "unlabelled" not in json.loads(saved_bytes(nbcli.load("model.json")))


@pytest.mark.parametrize("are_rows", [False, True])
def test_a_large_pool_is_the_same_sample_however_it_is_read(monkeypatch, are_rows):
    monkeypatch.setattr(sample, "MOST_DOCUMENTS", 200)
    labels = LABELS[:30] + [None] * 570
    rows = [{"text": text, "size": len(set(text)), "agent": text[0] < "m"} for text in TEXTS]
    documents = rows if are_rows else TEXTS
    at_once = saved_bytes(nbcli.train_texts(documents, labels))
    monkeypatch.setattr(nbcli.reading.Reading, "batch_bytes", 1500)
    model = nbcli.train_texts(documents, labels)
    with ThreadPoolExecutor(2) as executor:
        backwards = nbcli.train_texts(documents[::-1], labels[::-1], executor=executor)
    assert model.pool.size == 200 and saved_bytes(model) == saved_bytes(backwards) == at_once


@pytest.mark.parametrize("before, after", [(9, 15), (15, 40), (40, 400)])
def test_learning_the_sheet_ends_where_training_would(before, after):
    run("train", sheet(before))
    run("learn", sheet(after))
    learned, trained = nbcli.load("model.json"), nbcli.train("sheet.csv")
    assert scores(learned) == scores(trained) and learned.pool.size == trained.pool.size
    assert "Left model.json as it was" in run("learn", "sheet.csv").err


def test_a_tiny_model_takes_up_a_pool():
    tiny = nbcli.train(sheet(9, "few.csv", slice(9)))
    assert tiny.variant == "multinomial"
    assert scores(nbcli.learn(tiny, sheet(12)).model) == scores(nbcli.train("sheet.csv"))


def test_learn_and_forget_without_the_sheet_work_it_out_afresh():
    run("train", sheet(30))
    before = nbcli.load("model.json")
    [new], _ = (part[-1:] for part in tickets(7, seed=5))
    wrong = next(topic for topic in TOPICS if topic != nbcli.classify(before, new).label)
    write("new.txt", new)
    run("learn", "--label", wrong, "new.txt")
    fresh = nbcli.train(["sheet.csv", f"{wrong}=new.txt"])
    assert scores(nbcli.load("model.json")) == scores(fresh) != scores(before)
    assert nbcli.classify(fresh, new).label == wrong
    run("forget", "new.txt")
    assert scores(nbcli.load("model.json")) == scores(before)


def test_forgetting_unlabelled_documents_takes_them_out_of_the_pool():
    few, rest = sheet(30, "few.csv", slice(30)), sheet(0, "rest.csv", slice(30, None))
    change = nbcli.forget(nbcli.train(few, unlabelled=rest), rest)
    assert change.modified and not change.removed and not change.unknown
    assert saved_bytes(change.model) == saved_bytes(nbcli.train(few))


def test_merged_shards_share_their_pools():
    labels = [label if n % 20 == 0 else None for n, label in enumerate(LABELS)]
    shards = [nbcli.train_texts(TEXTS[n : n + 300], labels[n : n + 300]) for n in (0, 300)]
    assert saved_bytes(nbcli.merge(shards)) == saved_bytes(nbcli.train_texts(TEXTS, labels))


def test_pruning_keeps_what_the_pool_taught():
    pruned = nbcli.prune(nbcli.train(sheet(30)))
    nbcli.save(pruned, "model.json")
    assert accuracy(nbcli.load("model.json")) > 0.85
    learned = nbcli.learn(pruned, documents=TEXTS[-1:], label=LABELS[-1]).model
    assert learned.pool_weights and accuracy(learned) > 0.85


def test_the_json_is_whole_by_itself():
    model = nbcli.train(sheet(30))
    write("copy.json", json.dumps(json.loads(saved_bytes(model)), sort_keys=True))
    assert scores(nbcli.load("copy.json")) == scores(model)
    assert saved_bytes(nbcli.load("copy.json")) == saved_bytes(model)


@pytest.mark.parametrize(
    "damage", [{"weights": "AAAA"}, {"bias": {}}, {"keys": {"nothing": ""}}, {"scale": 1e300}]
)
def test_damaged_weights_are_refused(damage):
    saved = json.loads(saved_bytes(nbcli.train(sheet(30))))
    saved["unlabelled"]["learned"] |= damage
    with pytest.raises(nbcli.ModelError, match="damaged"):
        nbcli.load(write("model.json", json.dumps(saved)))


def test_an_explanation_adds_up_and_says_what_came_from_the_pool():
    run("train", sheet(15))
    for explanation in objects("explain", "-t", TEXTS[-1], "-t", "zz", "-t", TEXTS[-2], "--top", 4):
        for label, score in explanation["log_scores"].items():
            terms = [term["scores"][label] for term in explanation["features"]]
            rest = explanation["remainder"][label] + explanation["bias"][label]
            assert sum(terms) + rest == pytest.approx(score)
    taught = [term for term in explanation["features"] if term["field"] == "unlabelled/words"]
    assert taught and all(term["token"] in TEXTS[-2].split() for term in taught)
    assert taught[0]["meaning"] == f"from unlabelled: {taught[0]['token']}"


def test_folds_use_the_pool():
    with_pool = nbcli.cross_validate(sheet(30), 3)
    without = nbcli.cross_validate(sheet(30, "few.csv", slice(30)), 3)
    given = nbcli.cross_validate("few.csv", 3, unlabelled=sheet(0, rows=slice(30, None)))
    assert with_pool.documents == 30 and with_pool.accuracy > without.accuracy + 0.1
    assert given.log_loss == with_pool.log_loss


def test_a_held_out_label_does_not_reach_the_model_that_tests_it():
    def confidence(last):
        labelled = zip(TEXTS[:32], [*LABELS[:24], *last], strict=True)
        write("few.csv", "\n".join(["text,label", *map(",".join, labelled)]))
        result = nbcli.cross_validate("few.csv", hold_out=0.25, unlabelled=sheet(0))
        return sorted(mistake.confidence for mistake in result.most_confidently_wrong)

    assert len(confidence("xxxxyyyy")) == 8 and confidence("xxxxyyyy") == confidence("xyxyxyxy")


@pytest.mark.parametrize("kind", [int, object, str])
def test_the_estimator_takes_minus_one_for_no_label(kind):
    names = np.array([TOPICS.index(label) for label in LABELS] if kind is int else LABELS, kind)
    y = names.copy()
    y[15:] = -1
    estimator = NaiveBayes().fit(TEXTS, y)
    assert list(estimator.classes_) == sorted(set(names)) and estimator.score(TEXTS, names) > 0.9
    assert (NaiveBayes().partial_fit(TEXTS, y).predict(TEXTS) == estimator.predict(TEXTS)).all()


@pytest.mark.parametrize("classes", [(-1, -1, 1), (-1, 0, 1)])
def test_minus_one_can_still_be_a_class(classes):
    y = [classes[TOPICS.index(label)] for label in LABELS]
    estimator = NaiveBayes().fit(TEXTS, y)
    assert set(estimator.classes_) == set(classes) and estimator.score(TEXTS, y) > 0.95


@pytest.mark.parametrize("columns", [{}, {"agent": "AB" * 300}])
def test_words_that_only_the_pool_knows_give_a_verdict(columns):
    model, known = nbcli.train(sheet(30, **columns)), " ".join(TEXTS[:30])
    logins = [text for text, label in zip(TEXTS, LABELS, strict=True) if label == "login"]
    new = sorted({word for text in logins for word in text.split()[:6] if word not in known})
    assert nbcli.classify(model, " ".join(new[:8])).label == "login"
    assert nbcli.classify(model, "nothing known").label == "unsure"
