import subprocess
import sys

import numpy as np
import pandas
import pytest

import nbcli
from tests.support import SAMPLES, write

UNCHANGED = """
import csv, gc, os, signal, sys, warnings
import numpy
def state():
    handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGPIPE)
    limits = csv.field_size_limit(), gc.get_threshold(), sys.getrecursionlimit()
    return dict(os.environ), numpy.geterr(), list(warnings.filters), handlers, limits
before = state()
import nbcli
from nbcli import *
classify(train(sys.argv[1]), "my parcel is late")
assert state() == before
assert not {"click", "rich"} & set(sys.modules)
"""


def test_importing_and_using_it_changes_no_global_state():
    subprocess.run([sys.executable, "-c", UNCHANGED, SAMPLES / "tickets.csv"], check=True)


def test_rows_may_lack_keys_and_hold_numpy_values():
    model = nbcli.train(SAMPLES / "fruit.csv")
    assert (
        nbcli.classify(model, {"weight_g": np.int64(120), "width_cm": np.float32(5.6)}).label
        == "lemon"
    )
    assert nbcli.classify(model, {"weight_g": None}).label == "unsure"
    with pytest.raises(nbcli.InputError, match="reads tables with the columns weight_g"):
        nbcli.classify(model, "a text")


def test_one_prediction_for_each_document(textbook):
    assert [one.label for one in nbcli.classify_many(textbook, ["free", None, b"meeting"])] == [
        "spam",
        "unsure",
        "ham",
    ]
    rows = [{"text": "free"}, {"text": ""}, {}]
    assert [one.label for one in nbcli.classify_many(textbook, rows)] == [
        "spam",
        "unsure",
        "unsure",
    ]
    with pytest.raises(nbcli.InputError, match="PDF"):
        list(nbcli.classify_files(textbook, write("a.pdf", "%PDF-")))


def test_pandas():
    frame = pandas.read_csv(SAMPLES / "fruit.csv")
    model = nbcli.train_texts(frame.drop(columns="label"), frame["label"])
    from_file = nbcli.classify_files(nbcli.train(SAMPLES / "fruit.csv"), SAMPLES / "fruit.csv")
    assert [one[1:] for one in nbcli.classify_many(model, frame)] == [one[1:] for one in from_file]
    assert nbcli.train_texts(
        ["a", "b", "c"], pandas.Series([1, None, 0], dtype="Int64")
    ).labels == ("0", "1")


def test_misuse(textbook):
    with pytest.raises(nbcli.InputError, match="one label for each"):
        nbcli.train_texts(["a", "b"], ["x"])
    with pytest.raises(nbcli.OptionError, match="--variant"):
        nbcli.train("corpus", variant="best")
    with pytest.raises(TypeError, match="alhpa"):
        nbcli.train("corpus", alhpa=2)
    with pytest.raises(TypeError, match="put it in a list"):
        nbcli.classify_many(textbook, "free")
