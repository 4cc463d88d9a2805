"""Runs the scikit-learn and pandas scripts that a user would write instead: JOB INPUT MODEL."""

import pickle
import sys
from pathlib import Path


def text_model():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(), MultinomialNB())


def inputs_of(table):
    return table["text"] if "text" in table else table.drop(columns="label")


def train_table(source):
    import pandas
    from sklearn.linear_model import LogisticRegression

    table = pandas.read_csv(source, keep_default_na=False)
    return (text_model() if "text" in table else LogisticRegression()).fit(
        inputs_of(table), table["label"]
    )


def classify_table(source, model):
    """Write the rows, with a label and each class's posterior added."""
    import pandas

    table = pandas.read_csv(source, keep_default_na=False)
    posteriors = model.predict_proba(inputs_of(table))
    table["predicted"] = model.classes_[posteriors.argmax(axis=1)]
    table[list(model.classes_)] = posteriors.round(6)
    table.to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    job, source, path = sys.argv[1:]
    if job.startswith("train"):
        Path(path).write_bytes(pickle.dumps(globals()[job](source)))
        print("trained")
    else:
        globals()[job](source, pickle.loads(Path(path).read_bytes()))
