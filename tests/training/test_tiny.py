"""A model that starts from next to nothing stays whole, whatever it meets as it grows."""

import json
import os
from pathlib import Path

import pytest

import nbcli
from tests.support import SAMPLES, SPAM, generated_texts, mail, write


@pytest.fixture
def tiny():
    texts = [SPAM.decode().partition("\n\n")[2], "lunch today", "see the minutes"]
    nbcli.save(nbcli.train_texts(texts, ["spam", "ham", "ham"]), "model.json")
    for folder in ("", ".Junk"):
        for part in ("cur", "new", "tmp"):
            os.makedirs(f"Mail/{folder}/{part}")
    return "model.json"


def rows_of(name, start, stop):
    header, *rows = (SAMPLES / name).read_text().splitlines(keepends=True)
    return write(f"{start}-{stop}.csv", "".join([header, *rows[start:stop]]))


def test_it_learns_one_mail_amid_hundreds_that_are_unread(tiny):
    for number in range(300):
        write(f"Mail/new/{number}", mail(f"note{number}"))
    write("Mail/.Junk/cur/a:2,S", SPAM)
    change = nbcli.learn(tiny, account="Mail")
    assert (change.added, change.unread) == (1, 300)
    assert nbcli.load(tiny).documents == {"ham": 2, "spam": 2}


def test_it_still_grows_into_the_default_model_after_a_sweep(tiny):
    write("Mail/new/a", b"Subject: offer\n\n" + SPAM.partition(b"\n\n")[2])
    _, moved = nbcli.sweep(tiny, account="Mail", min_confidence=0.6)
    assert len(moved) == 1
    texts = [f"minutes of meeting{number}" for number in range(20)]
    assert nbcli.learn(tiny, documents=texts, label="ham").model.variant == "weighted"


def test_a_sheet_that_grows_gets_the_columns_that_train_chooses():
    for size in (4, 19, 40):
        grown = nbcli.learn("model.json", sheet := rows_of("tickets.csv", 0, size)).model
    assert grown.settings.columns == nbcli.train(sheet).settings.columns


def test_a_first_row_of_whole_numbers_does_not_shut_out_measurements():
    nbcli.learn("model.json", write("a.csv", "weight_g,width_cm,height_cm,label\n218,8,8,apple\n"))
    assert nbcli.learn("model.json", rows_of("fruit.csv", 0, 2)).added == 2


def test_sheets_that_start_a_model_together_count_their_common_rows_once():
    sheets = [rows_of("fruit.csv", 0, 30), rows_of("fruit.csv", 10, 40)]
    assert nbcli.learn("model.json", sheets).added == 40


@pytest.mark.parametrize("times", [0, 2])
def test_a_memory_that_disagrees_with_the_counts_is_damage(tiny, times):
    saved = json.loads(Path(tiny).read_text())
    saved["memory"]["documents"] *= times
    with pytest.raises(nbcli.ModelError, match="damaged"):
        nbcli.load(write("damaged.json", json.dumps(saved)))


def test_what_unlabelled_texts_taught_outlasts_pruning_and_the_next_label():
    texts, labels = generated_texts(300)
    pruned = nbcli.prune(nbcli.train_texts(texts, [*labels[:12], *[None] * 288]))
    assert pruned.pool_weights
    assert nbcli.learn(pruned, documents=texts[12:13], label=labels[12]).model.pool_weights
